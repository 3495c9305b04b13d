//! One test of a filter: how it is written, and which values pass it.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::number::Number;
use crate::codec::ValueRef;
use crate::{Error, Result};

/// A test of a shape's `id`, `label`, `source` or another field, with one of `=`, `!=`, `<`, `<=`, `>` and `>=`.
///
/// Numbers compare as numbers, even if they are stored as text because their column also held a word. But `=` and
/// `!=` go by the letters for an id, a label, a source, a code such as `007`, and a value in quotation marks. A value
/// needs those marks if it is empty, or has a comma or starts with a sign of comparison. A shape that lacks the field
/// passes only `!=`.
///
/// ```
/// let large: ridx::Condition = "area>40".parse()?;
/// let named: ridx::Condition = "collector='Smith, J.'".parse()?;
/// assert!("label!=oak,maple".parse::<ridx::Condition>().is_err());
/// # Ok::<(), ridx::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub(super) field: String,
    pub(super) operator: Operator,
    /// The value as it was written, without quotation marks.
    pub(super) text: String,
    /// The same as a number, or as true or false, if it is one.
    pub(super) number: Option<Number>,
    flag: Option<bool>,
    /// Whether stored text that is a number is compared as one.
    reads_text_as_number: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Operator {
    /// Longer signs first, so that `<=` is not read as `<`.
    const SIGNS: [(&str, Self); 7] = [
        ("!=", Self::NotEqual),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("==", Self::Equal),
        ("=", Self::Equal),
        ("<", Self::Less),
        (">", Self::Greater),
    ];

    pub fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }

    /// `order` is that of the stored value to the condition's, if the two can be compared.
    pub fn passes(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Equal => order.is_some_and(Ordering::is_eq),
            Self::NotEqual => order.is_none_or(Ordering::is_ne),
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
        }
    }
}

impl Condition {
    /// Whether it tests the id, the label or the source, which are names even where they are made of digits.
    pub(super) fn tests_a_name(&self) -> bool {
        is_name(&self.field)
    }

    /// The order of a stored value to this condition's. `None` if they are of different kinds.
    pub(super) fn compare(&self, stored: ValueRef) -> Option<Ordering> {
        match stored {
            ValueRef::Integer(integer) => Number::Integer(integer).compare(self.number?),
            ValueRef::Number(float) => Number::Float(float).compare(self.number?),
            ValueRef::Bool(flag) => Some(flag.cmp(&self.flag?)),
            ValueRef::Text(text)
                if self.reads_text_as_number && (self.operator.is_ordering() || !is_code(text)) =>
            {
                Number::parse(text)?.compare(self.number?)
            }
            ValueRef::Text(text) => Some(text.cmp(&self.text)),
        }
    }

    /// Whether its value can only be text.
    pub(super) fn has_text_value(&self) -> bool {
        self.number.is_none() && self.flag.is_none()
    }
}

fn is_name(field: &str) -> bool {
    matches!(field, "id" | "label" | "source")
}

/// Whether some digits would lose something as a number: a leading zero, or their last few.
fn is_code(text: &str) -> bool {
    let has_leading_zero = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    has_leading_zero || (text.bytes().all(|byte| byte.is_ascii_digit()) && text.parse::<i64>().is_err())
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(condition: &str) -> Result<Self> {
        let sign_at =
            |at: usize| Operator::SIGNS.into_iter().find(|(sign, _)| condition[at..].starts_with(sign));
        let first_sign = condition.char_indices().find_map(|(at, _)| Some((at, sign_at(at)?)));
        let Some((at, (sign, operator))) = first_sign else {
            return Err(malformed(condition, "it has no sign"));
        };
        let field = condition[..at].trim();
        if field.is_empty() {
            return Err(malformed(condition, "it has no field"));
        }
        let value = condition[at + sign.len()..].trim();
        let quoted = without_quotes(value);
        if quoted.is_none()
            && let Some(fault) = fault_of_bare(value)
        {
            return Err(malformed(condition, fault));
        }

        let text = quoted.unwrap_or(value);
        let number = Number::parse(text);
        let is_literal = quoted.is_some() || is_name(field) || is_code(text);
        Ok(Self {
            field: field.to_owned(),
            operator,
            text: text.to_owned(),
            number,
            flag: text.to_ascii_lowercase().parse().ok(),
            reads_text_as_number: number.is_some() && (operator.is_ordering() || !is_literal),
        })
    }
}

fn without_quotes(value: &str) -> Option<&str> {
    let mark = value.chars().next().filter(|mark| matches!(mark, '"' | '\''))?;
    value[1..].strip_suffix(mark).filter(|text| !text.contains(mark))
}

/// What shows that a value without quotation marks is not meant as it reads. Taken as text, it would pass every shape
/// by `!=`.
fn fault_of_bare(value: &str) -> Option<&'static str> {
    const SIGNS: [char; 3] = ['=', '<', '>'];
    if value.is_empty() {
        Some("it has no value")
    } else if value.starts_with(['"', '\'']) {
        Some("its quotation marks do not close at its end")
    } else if value.starts_with(SIGNS) || (value.contains(SIGNS) && value.contains([' ', '&', '|'])) {
        Some("it has a second sign. Give each condition by itself, or put quotation marks round the value")
    } else if value.contains(',') {
        Some("its value has a comma. Give each condition by itself, or put quotation marks round the value")
    } else {
        None
    }
}

fn malformed(condition: &str, fault: impl fmt::Display) -> Error {
    Error::Usage(format!(
        "a filter is a field, one of = != < <= > >=, and a value, as in area>40; {condition:?} is not one, as {fault}"
    ))
}
