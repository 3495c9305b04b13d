//! Numbers and other values as people write them in tables.

use std::collections::HashSet;

use super::{Decimal, Delimiter};
use crate::Value;
use crate::input::naming::NamingFields;

/// Reads numbers that all have one decimal mark.
#[derive(Clone, Copy)]
pub(in crate::input) struct Numbers {
    pub decimal: Decimal,
    /// Whether the user chose the mark, so that the other one in `1,234` must part thousands.
    is_told: bool,
}

impl Numbers {
    pub const WITH_POINTS: Self = Self { decimal: Decimal::Point, is_told: false };

    pub fn told(decimal: Decimal) -> Self {
        Self { decimal, is_told: true }
    }

    /// By the mark that stands where no separator of thousands could. The error says why that leaves a doubt.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, delimiter: Delimiter) -> Result<Self, String> {
        let mut points = Evidence::default();
        let mut commas = Evidence::default();
        let mut has_hundreds = false;
        for cell in cells {
            match cell.rfind(['.', ',']) {
                None => {
                    has_hundreds |= cell.len() == 3 && cell.parse::<u16>().is_ok_and(|whole| whole >= 100)
                }
                Some(at) if cell.as_bytes()[at] == b'.' => points.note(cell, at, Decimal::Point),
                Some(at) => commas.note(cell, at, Decimal::Comma),
            }
        }
        // 1.234 beside 567 is how thousands with a point look. Those who write them do not part cells with commas.
        let doubtful_point = points.doubtful.filter(|_| has_hundreds && delimiter != Delimiter::COMMA);
        let decimal = match commas.doubtful.or(doubtful_point) {
            _ if commas.certain > points.certain => Decimal::Comma,
            Some(cell) if points.certain == 0 => {
                return Err(format!("the mark in {cell:?} could part decimals or thousands"));
            }
            _ => Decimal::Point,
        };
        Ok(Self { decimal, is_told: false })
    }

    pub fn parse(self, cell: &str) -> Option<f64> {
        let (mark, other) = if self.decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
        if (mark == '.' || !cell.contains('.'))
            && let Ok(number) = cell.parse()
        {
            return Some(number);
        }
        if !cell.starts_with(|c: char| c.is_ascii_digit() || "+-\u{2212}.,".contains(c)) {
            return None;
        }
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
        let mut digits = String::with_capacity(cell.len() + 1);
        let mut groups = 0;
        for group in whole.split([other, ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}']) {
            if groups > 0 && group.len() != 3 {
                return None;
            }
            digits.push_str(group);
            groups += 1;
        }
        // With nothing else to tell, `1,234` among decimal points is as likely a slip as a thousand.
        if groups == 2 && fraction.is_empty() && whole.contains(other) && !self.is_told {
            return None;
        }
        digits.extend([".", fraction]);
        if digits.is_ascii() { digits.parse().ok() } else { digits.replace('\u{2212}', "-").parse().ok() }
    }

    /// A number that must be there, in a column that is counted from 0.
    pub fn require(self, cell: &str, column: usize) -> Result<f64, String> {
        self.parse(cell).filter(|number| number.is_finite()).ok_or_else(|| {
            let shown: String = cell.chars().take(60).collect();
            match number(cell).filter(|number| number.is_finite()) {
                Some(_) => format!(
                    "column {} holds {shown:?}, and the decimal mark was taken to be a {}",
                    column + 1,
                    self.decimal
                ),
                None => format!("column {} holds {shown:?}; every value must be a finite number", column + 1),
            }
        })
    }
}

/// The numbers in which one mark comes last.
#[derive(Default)]
struct Evidence<'a> {
    /// How many have it where no separator of thousands could be.
    certain: usize,
    doubtful: Option<&'a str>,
}

impl<'a> Evidence<'a> {
    fn note(&mut self, cell: &'a str, mark_at: usize, decimal: Decimal) {
        if Numbers::told(decimal).parse(cell).is_none() {
            return;
        }
        let whole = cell[..mark_at].trim_start_matches(['-', '+', '\u{2212}']);
        if cell.len() - mark_at == 4 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') {
            self.doubtful.get_or_insert(cell);
        } else {
            self.certain += 1;
        }
    }
}

/// Whether a cell says that its value is missing.
pub(super) fn is_missing(cell: &str) -> bool {
    ["", "na", "n/a", "nan", "null", "#n/a", "-", "?"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// A number by itself, whichever its decimal mark.
pub(super) fn number(cell: &str) -> Option<f64> {
    let numbers = [Numbers::WITH_POINTS, Numbers::told(Decimal::Comma)];
    numbers.into_iter().find_map(|numbers| numbers.parse(cell)).filter(|number| !number.is_nan())
}

/// Old files write the class 1 as `1.0000000e+00`.
pub(super) fn class(cell: &str) -> String {
    let whole =
        cell.contains(['.', ',']).then(|| number(cell)).flatten().filter(|number| number.fract() == 0.0);
    whole.map_or_else(|| cell.to_owned(), |number| (number + 0.0).to_string())
}

/// The type of a column of metadata. A cell that is not of the type stays text.
#[derive(Clone, Copy)]
pub(in crate::input) enum Field {
    Numbers(Numbers),
    Flags,
    Text,
}

impl Field {
    /// A column is numbers or flags if all its cells are, but for those that say that they are missing. The error
    /// says why its decimal mark is in doubt, which `told` would settle.
    pub fn of<'a>(
        heading: &str,
        cells: impl Iterator<Item = &'a str> + Clone,
        delimiter: Delimiter,
        told: Option<Decimal>,
        naming: NamingFields,
    ) -> Result<Self, String> {
        let mut filled = cells.filter(|cell| !is_missing(cell));
        let names = [Some("id"), Some("label"), Some("class"), naming.label, naming.id];
        // In a name, `1.1` and `1.10` must stay apart.
        let is_name = names.into_iter().flatten().any(|name| name.eq_ignore_ascii_case(heading));
        let keeps_its_digits = |cell: &str, number: f64| {
            !is_name || is_integer(cell) || class(cell).replace(',', ".") == number.to_string()
        };
        let is_number =
            |cell: &str| !is_code(cell) && number(cell).is_some_and(|number| keeps_its_digits(cell, number));
        if filled.clone().all(is_number) && !are_versions(filled.clone()) {
            let numbers = Numbers::of(filled.clone(), delimiter)
                .or_else(|doubt| told.map(Numbers::told).ok_or(doubt))?;
            match filled.find(|cell| numbers.parse(cell).is_none()) {
                None => Ok(Self::Numbers(numbers)),
                Some(odd) => told
                    .map(|told| Self::Numbers(Numbers::told(told)))
                    .ok_or(format!("the mark in {odd:?} could part decimals or thousands")),
            }
        } else if filled.all(|cell| flag(cell).is_some()) {
            Ok(Self::Flags)
        } else {
            Ok(Self::Text)
        }
    }

    pub fn value(self, cell: &str) -> Option<Value> {
        let typed = match self {
            Self::Text if cell.is_empty() => return None,
            Self::Text => None,
            _ if is_missing(cell) => return None,
            Self::Flags => flag(cell).map(Value::Bool),
            Self::Numbers(_) if is_code(cell) => None,
            Self::Numbers(_) if is_integer(cell) => cell.parse().ok().map(Value::Integer),
            Self::Numbers(numbers) => {
                numbers.parse(cell).filter(|number| number.is_finite()).map(Value::Number)
            }
        };
        Some(typed.unwrap_or_else(|| cell.into()))
    }
}

/// Whether some differ only in the zeros at their ends, as the codes `1.1` and `1.10` do.
fn are_versions<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let fractions: HashSet<&str> = cells.filter(|cell| cell.contains('.')).collect();
    fractions.iter().any(|cell| cell.strip_suffix('0').is_some_and(|shorter| fractions.contains(shorter)))
}

fn flag(cell: &str) -> Option<bool> {
    [false, true].into_iter().find(|flag| cell.eq_ignore_ascii_case(if *flag { "true" } else { "false" }))
}

fn is_integer(cell: &str) -> bool {
    let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Digits that a number would lose: `007`, or more than 64 bits hold.
fn is_code(cell: &str) -> bool {
    is_integer(cell) && ((cell.len() > 1 && cell.starts_with('0')) || cell.parse::<i64>().is_err())
}
