//! Numbers as filters compare them.

use std::cmp::Ordering;

/// A number from a field, or from the text of a condition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    /// `None` unless the text is a finite number.
    pub fn parse(text: &str) -> Option<Self> {
        match text.parse() {
            Ok(integer) => Some(Self::Integer(integer)),
            Err(_) => text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float),
        }
    }

    /// Two integers compare exactly. Beside a float, an integer counts as the float nearest to it, which is what
    /// its digits would have been stored as in that field.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(ours), Self::Integer(theirs)) => Some(ours.cmp(&theirs)),
            _ => self.to_float().partial_cmp(&other.to_float()),
        }
    }

    fn to_float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }
}
