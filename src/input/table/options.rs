//! The user's word on a table. Each option overrides one part of its description.

use std::fmt;
use std::str::FromStr;

use crate::error::choose;
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub(in crate::input) struct Options {
    pub delimiter: Option<Delimiter>,
    pub decimal: Option<Decimal>,
    pub header: Option<Header>,
    pub columns: Columns,
    pub geometry: Option<String>,
    pub image_size: Option<[u32; 2]>,
}

/// What parts the cells of a table. It parses from the character, or from `tab`, `space`, `comma` or `semicolon`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    /// This ASCII character.
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
}

impl Delimiter {
    pub(super) const TAB: Self = Self::Byte(b'\t');
    pub(super) const COMMA: Self = Self::Byte(b',');
}

impl FromStr for Delimiter {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_bytes() {
            b" " | b"space" | b"spaces" => Ok(Self::Spaces),
            b"\\t" | b"tab" => Ok(Self::TAB),
            b"comma" => Ok(Self::COMMA),
            b"semicolon" => Ok(Self::Byte(b';')),
            &[byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n".contains(&byte) => Ok(Self::Byte(byte)),
            _ => Err(Error::Usage(format!(
                "a delimiter is one mark, such as a comma, or tab or space; not {name:?}"
            ))),
        }
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Spaces => f.write_str("space"),
            Self::TAB => f.write_str("tab"),
            Self::COMMA => f.write_str("comma"),
            Self::Byte(b';') => f.write_str("semicolon"),
            Self::Byte(byte) => write!(f, "{}", char::from(byte)),
        }
    }
}

/// The mark before the fraction of a number. It parses from the mark, or from its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `2.5`
    Point,
    /// `2,5`
    Comma,
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [(".", Self::Point), (",", Self::Comma), ("point", Self::Point), ("comma", Self::Comma)];
        choose("decimal marks", name, &all)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Point { "point" } else { "comma" })
    }
}

/// Where a table's headings are. It parses from a line's number, or from `none`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    /// On this line, from 1. All below it is data.
    Line(u64),
    /// Nowhere: the first row is data.
    None,
}

impl FromStr for Header {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(line @ 1..) => Ok(Self::Line(line)),
            _ if text.eq_ignore_ascii_case("none") => Ok(Self::None),
            _ => {
                Err(Error::Usage(format!("a header is the number of a line, from 1, or none; not {text:?}")))
            }
        }
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => line.fmt(f),
            Self::None => f.write_str("none"),
        }
    }
}

/// Which columns hold what, each by its heading or its number from 1. It parses from text such as
/// `x=east,y=north,id=site+leaf,label=species`, in which any part may be left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Columns {
    /// Those of x and of y.
    pub xy: Option<[String; 2]>,
    /// Those that together tell one shape from the next.
    pub id: Vec<String>,
    /// That of the label.
    pub label: Option<String>,
}

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || {
            Error::Usage(format!(
                "columns are given as x=A,y=B,id=C,label=D, with both x and y or neither; not {text:?}"
            ))
        };
        let mut columns = Self::default();
        let mut xy = [None, None];
        for part in text.split(',') {
            let (role, name) =
                part.split_once('=').filter(|(_, name)| !name.trim().is_empty()).ok_or_else(wrong)?;
            let name = name.trim();
            match role.trim().to_ascii_lowercase().as_str() {
                "x" => xy[0] = Some(name.to_owned()),
                "y" => xy[1] = Some(name.to_owned()),
                "id" => columns.id.extend(name.split('+').map(str::to_owned)),
                "label" => columns.label = Some(name.to_owned()),
                _ => return Err(wrong()),
            }
        }
        columns.xy = match xy {
            [Some(x), Some(y)] if x != y => Some([x, y]),
            [None, None] => None,
            _ => return Err(wrong()),
        };
        Ok(columns)
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let xy = self.xy.iter().map(|[x, y]| format!("x={x},y={y}"));
        let id = (!self.id.is_empty()).then(|| format!("id={}", self.id.join("+")));
        let label = self.label.iter().map(|label| format!("label={label}"));
        f.write_str(&xy.chain(id).chain(label).collect::<Vec<_>>().join(","))
    }
}

/// As in `640x480`.
pub(in crate::input) fn parse_size(text: &str) -> Result<[u32; 2]> {
    let sides: Option<Vec<u32>> = text.split(['x', 'X', ',']).map(|side| side.trim().parse().ok()).collect();
    match sides.as_deref() {
        Some(&[width, height]) if width > 0 && height > 0 => Ok([width, height]),
        _ => Err(Error::Usage(format!("a picture's size is given as 640x480, not {text:?}"))),
    }
}
