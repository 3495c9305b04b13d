//! Numbers and other values as people write them in tables.

use crate::Value;
use crate::input::Inputs;

/// Reads the numbers of one file or column, whose decimal mark may be a point or a comma, but not both.
#[derive(Default)]
pub(in crate::input) struct Numbers {
    point: Mark,
    comma: Mark,
    /// Whether a whole number of three digits has come, which is how thousands with a point would mix.
    hundreds: bool,
    /// Those who write thousands with a point do not part their cells with commas.
    is_between_commas: bool,
}

/// What has been seen of a point, or of a comma.
#[derive(Default)]
struct Mark {
    example: Option<String>,
    /// Whether it has stood where no thousands separator could.
    is_decimal: bool,
}

impl Mark {
    fn note(&mut self, cell: &str, mark: char) {
        if !self.is_decimal
            && let Some((whole, fraction)) = cell.trim_start_matches(['-', '+', '\u{2212}']).split_once(mark)
        {
            self.is_decimal =
                fraction.len() != 3 || !(1..=3).contains(&whole.len()) || whole.starts_with('0');
            self.example.get_or_insert_with(|| cell.to_owned());
        }
    }
}

impl Numbers {
    /// For a table with this separator.
    pub fn between(separator: u8) -> Self {
        Self { is_between_commas: separator == b',', ..Self::default() }
    }

    pub fn parse(&mut self, cell: &str) -> Option<f64> {
        if let Ok(number) = cell.parse::<f64>() {
            self.point.note(cell, '.');
            self.hundreds |= cell.len() == 3 && number >= 100.0 && !self.is_between_commas;
            return Some(number);
        }
        // Of two different marks the last is the decimal one. Any other must stand before three digits.
        let mark = cell.chars().rfind(|c| matches!(c, '.' | ',')).unwrap_or('.');
        let (whole, fraction) = cell.rsplit_once(mark).unwrap_or((cell, ""));
        let groups: Vec<&str> = whole
            .split(|c| c != mark && matches!(c, '.' | ',' | ' ' | '\'' | '\u{a0}' | '\u{202f}'))
            .collect();
        let is_grouped = groups[1..].iter().all(|group| group.len() == 3);
        let number = format!("{}.{fraction}", groups.concat())
            .replacen('\u{2212}', "-", 1)
            .parse()
            .ok()
            .filter(|_| is_grouped)?;
        if mark == ',' { &mut self.comma } else { &mut self.point }.note(cell, mark);
        Some(number)
    }

    /// A number that must be there, in a column that is counted from 0.
    pub fn require(&mut self, cell: &str, column: usize) -> Result<f64, String> {
        let number = self.parse(cell).filter(|number| number.is_finite());
        number.ok_or_else(|| {
            format!("column {} holds {cell:?}; every value must be a finite number", column + 1)
        })
    }

    /// Why the numbers that were read cannot be trusted, if they cannot.
    pub fn doubt(&self) -> Option<String> {
        let (name, example) = match (&self.point.example, &self.comma.example) {
            (point, Some(example)) if point.is_some() || !self.comma.is_decimal => ("comma", example),
            (Some(example), None) if !self.point.is_decimal && self.hundreds => ("point", example),
            _ => return None,
        };
        Some(format!(
            "the {name} in {example:?} could mark decimals or thousands; write every number with a decimal point, and no thousands separators"
        ))
    }
}

/// Whether a cell says that its value is missing.
pub(in crate::input) fn is_missing(cell: &str) -> bool {
    ["", "na", "n/a", "nan", "null", "#n/a", "-", "?"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// A number by itself, whichever its decimal mark.
pub(in crate::input) fn number(cell: &str) -> Option<f64> {
    Numbers::default().parse(cell)
}

/// Old files write the class 1 as `1.0000000e+00`.
pub(in crate::input) fn class(cell: &str) -> String {
    let whole = number(cell).filter(|number| number.fract() == 0.0 && cell.contains(['.', ',']));
    whole.map_or_else(|| cell.to_owned(), |number| (number + 0.0).to_string())
}

/// Gives the cells of one column of metadata their type.
pub(in crate::input) struct Field {
    separator: u8,
    /// Whether it names shapes or classes, so that `1.1` and `1.10` must stay apart.
    is_name: bool,
}

impl Field {
    pub fn new(heading: &str, separator: u8, inputs: &Inputs) -> Self {
        let names =
            [Some("id"), Some("label"), Some("class"), inputs.label.as_deref(), inputs.id_from.as_deref()];
        Self {
            separator,
            is_name: names.into_iter().flatten().any(|name| name.eq_ignore_ascii_case(heading)),
        }
    }

    /// A column is numbers or booleans if all its cells are, but for those that say that they are missing.
    /// Codes such as `007`, and whole numbers too long to keep exactly, are text.
    pub fn values(&self, cells: &[&str]) -> Result<Vec<Option<Value>>, String> {
        let all = |parse: &mut dyn FnMut(&str) -> Option<Value>| {
            cells
                .iter()
                .map(|cell| if is_missing(cell) { Some(None) } else { parse(cell).map(Some) })
                .collect::<Option<Vec<_>>>()
        };
        let mut numbers = Numbers::between(self.separator);
        let is_code = |cell: &str, number: f64| {
            let is_inexact = cell.len() > 15 || (cell.len() > 1 && cell.starts_with('0'));
            (is_inexact && cell.bytes().all(|byte| byte.is_ascii_digit()))
                || (self.is_name && class(cell).replace(',', ".") != number.to_string())
        };
        if let Some(values) = all(&mut |cell| {
            numbers
                .parse(cell)
                .filter(|&number| number.is_finite() && !is_code(cell, number))
                .map(Value::Number)
        }) {
            return numbers.doubt().map_or(Ok(values), Err);
        }
        let flags = all(&mut |cell| cell.to_ascii_lowercase().parse().ok().map(Value::Bool));
        Ok(flags.unwrap_or_else(|| texts(cells)))
    }

    /// The same, but numbers that are in doubt stay as they were written.
    pub fn values_or_texts(&self, cells: &[&str]) -> Vec<Option<Value>> {
        self.values(cells).unwrap_or_else(|_| texts(cells))
    }
}

fn texts(cells: &[&str]) -> Vec<Option<Value>> {
    cells.iter().map(|&cell| Some(cell.into())).collect()
}
