//! Numbers and other values as people write them in tables.

use crate::Value;

/// Reads the numbers of one file or column, whose decimal mark may be a point or a comma, but not both.
#[derive(Default)]
pub(super) struct Numbers {
    points: bool,
    commas: bool,
    /// Whether a comma has stood where no thousands separator could.
    surely_decimal: bool,
    example: String,
}

impl Numbers {
    pub fn parse(&mut self, cell: &str) -> Option<f64> {
        if let Ok(number) = cell.parse() {
            self.points = self.points || cell.contains('.');
            return Some(number);
        }
        let number = cell.replacen(',', ".", 1).replacen('\u{2212}', "-", 1).parse().ok()?;
        if let Some((whole, fraction)) = cell.trim_start_matches(['-', '+', '\u{2212}']).split_once(',') {
            self.surely_decimal |=
                fraction.len() != 3 || !(1..=3).contains(&whole.len()) || whole.starts_with('0');
            if !std::mem::replace(&mut self.commas, true) {
                self.example = cell.to_owned();
            }
        }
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
        let example = &self.example;
        (self.commas && (self.points || !self.surely_decimal)).then(|| {
            format!("the comma in {example:?} could mark decimals or thousands; write decimal points, and no thousands separators")
        })
    }
}

/// A number by itself, whichever its decimal mark.
pub(super) fn number(cell: &str) -> Option<f64> {
    Numbers::default().parse(cell)
}

/// A column is numbers or booleans if all its cells are, but for those that say that they are missing.
/// Codes such as `007`, and whole numbers too long to keep exactly, are text.
pub(super) fn typed(cells: &[&str]) -> Result<Vec<Option<Value>>, String> {
    let is_missing = |cell: &str| {
        ["na", "n/a", "nan", "null", "#n/a", "-"].iter().any(|word| cell.eq_ignore_ascii_case(word))
    };
    let all = |parse: &mut dyn FnMut(&str) -> Option<Value>| {
        cells
            .iter()
            .map(|cell| if is_missing(cell) { Some(None) } else { parse(cell).map(Some) })
            .collect::<Option<Vec<_>>>()
    };
    let mut numbers = Numbers::default();
    let is_code = |cell: &str| {
        cell.bytes().all(|byte| byte.is_ascii_digit())
            && (cell.len() > 15 || (cell.len() > 1 && cell.starts_with('0')))
    };
    if let Some(values) = all(&mut |cell| {
        numbers.parse(cell).filter(|number| number.is_finite() && !is_code(cell)).map(Value::Number)
    }) {
        return numbers.doubt().map_or(Ok(values), Err);
    }
    let flags = all(&mut |cell| cell.to_ascii_lowercase().parse().ok().map(Value::Bool));
    Ok(flags.unwrap_or_else(|| cells.iter().map(|&cell| Some(cell.into())).collect()))
}
