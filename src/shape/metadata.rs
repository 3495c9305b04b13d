//! The fields that a shape carries beside its id and label.

use std::collections::BTreeMap;
use std::fmt;

/// A shape's fields, by name.
pub type Metadata = BTreeMap<String, Value>;

/// The value of a field.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Any text.
    Text(String),
    /// A whole number, kept exactly.
    Integer(i64),
    /// A finite number.
    Number(f64),
    /// True or false.
    Bool(bool),
}

impl Value {
    /// Every whole number up to this size is an exact `f64`.
    pub(crate) const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Integer(integer) => integer.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Bool(flag) => flag.fmt(f),
        }
    }
}

impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Text(ref text) => serializer.serialize_str(text),
            Self::Integer(integer) => serializer.serialize_i64(integer),
            Self::Number(number) if number.fract() == 0.0 && number.abs() <= Self::EXACT_INTEGERS => {
                serializer.serialize_i64(number as i64)
            }
            Self::Number(number) => serializer.serialize_f64(number),
            Self::Bool(flag) => serializer.serialize_bool(flag),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(&str => Text, String => Text, bool => Bool);
value_from!(i32 => Integer, u32 => Integer, i64 => Integer, f64 => Number);
