//! Delimited text as rows of cells. A cell in quotation marks, and one of WKT, may hold the delimiter and go on
//! over several lines.

use std::borrow::Cow;
use std::ops::Range;

use super::Delimiter;
use crate::input::source::Source;
use crate::input::text::{NOT_UTF8, Text};
use crate::input::vector::wkt;
use crate::{Error, Position, Result};

/// The most cells in a row.
const MOST_CELLS: usize = 1 << 20;

pub(super) struct Rows<'a> {
    text: Text<'a>,
    delimiter: Delimiter,
    /// The line on which the row starts.
    line: u64,
    bytes: Vec<u8>,
    spans: Vec<Span>,
    /// The last comment before the row, without its `#`.
    pub comment: Option<String>,
}

struct Span {
    bytes: Range<usize>,
    has_doubled_quotes: bool,
}

/// A row that is neither empty nor a comment. Its cells are trimmed, and the empty ones at its end are gone.
pub(super) struct Row<'a> {
    pub source: &'a Source,
    pub line: u64,
    pub cells: Vec<Cow<'a, str>>,
    /// How many cells it had with those.
    pub written: usize,
}

#[derive(Clone)]
pub(in crate::input) struct OwnedRow {
    pub line: u64,
    pub cells: Vec<String>,
}

impl Row<'_> {
    pub fn position(&self) -> Position {
        Position::Line(self.line)
    }

    pub fn error(&self, cause: impl ToString) -> Error {
        self.source.error_at(self.position(), cause)
    }

    /// Empty past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    /// With each cell cut to about `longest` bytes.
    pub fn to_owned(&self, longest: usize) -> OwnedRow {
        let cut = |cell: &str| {
            let end = (longest..cell.len()).find(|&end| cell.is_char_boundary(end));
            cell[..end.unwrap_or(cell.len())].to_owned()
        };
        OwnedRow { line: self.line, cells: self.cells.iter().map(|cell| cut(cell)).collect() }
    }
}

impl OwnedRow {
    /// Empty past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub(super) fn borrowed<'a>(&'a self, source: &'a Source) -> Row<'a> {
        Row {
            source,
            line: self.line,
            written: self.cells.len(),
            cells: self.cells.iter().map(|cell| Cow::Borrowed(&**cell)).collect(),
        }
    }
}

impl<'a> Rows<'a> {
    pub fn open(source: &'a Source, delimiter: Delimiter) -> Result<Self> {
        let text = Text::open(source)?;
        Ok(Self { text, delimiter, line: 0, bytes: Vec::new(), spans: Vec::new(), comment: None })
    }

    /// The size of the last row.
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn next(&mut self) -> Result<Option<Row<'_>>> {
        let written = loop {
            self.bytes.clear();
            if !self.text.append_line(&mut self.bytes)? {
                return Ok(None);
            }
            self.line = self.text.line;
            if self.is_comment() {
                let start = self.bytes.trim_ascii()[1..].iter().take(1000).copied().collect::<Vec<_>>();
                self.comment = String::from_utf8(start).ok();
                continue;
            }
            self.split()?;
            let written = self.spans.len();
            while self.spans.pop_if(|span| self.bytes[span.bytes.clone()].trim_ascii().is_empty()).is_some() {
            }
            if !self.spans.is_empty() {
                break written;
            }
        };
        let text = str::from_utf8(&self.bytes).map_err(|_| self.error(NOT_UTF8))?;
        let cell = |span: &Span| match text[span.bytes.clone()].trim() {
            cell if span.has_doubled_quotes => Cow::Owned(cell.replace("\"\"", "\"")),
            cell => Cow::Borrowed(cell),
        };
        Ok(Some(Row {
            source: self.text.source,
            line: self.line,
            cells: self.spans.iter().map(cell).collect(),
            written,
        }))
    }

    /// A first cell such as `#12` is data.
    fn is_comment(&self) -> bool {
        match (self.bytes.trim_ascii_start(), self.delimiter) {
            ([b'#', b' ' | b'#', ..], _) | ([b'#', ..], Delimiter::Spaces) => true,
            ([b'#', b'A'..=b'Z', b'A'..=b'Z' | b'/', ..], _) if self.bytes.contains(&b'!') => false,
            (line @ [b'#', ..], Delimiter::Byte(delimiter)) => !line.contains(&delimiter),
            _ => false,
        }
    }

    fn error(&self, cause: impl ToString) -> Error {
        self.text.source.error_at(Position::Line(self.line), cause)
    }

    fn is_delimiter(&self, byte: u8) -> bool {
        match self.delimiter {
            Delimiter::Byte(delimiter) => byte == delimiter,
            Delimiter::Spaces => byte == b' ' || byte == b'\t',
        }
    }

    /// The first byte from `start` on that is `wanted`, or else the end.
    fn find(&self, start: usize, wanted: impl Fn(u8) -> bool) -> usize {
        self.bytes[start..]
            .iter()
            .position(|&byte| wanted(byte))
            .map_or(self.bytes.len(), |offset| start + offset)
    }

    fn split(&mut self) -> Result<()> {
        self.spans.clear();
        let mut at = 0;
        while at < self.bytes.len() {
            let is_blank = |byte: u8| byte == b' ' || (byte == b'\t' && self.delimiter != Delimiter::TAB);
            let start = self.find(at, |byte| !is_blank(byte));
            let body_end = match self.bytes.get(start) {
                Some(b'"') => self.closing_quote(start)? + 1,
                Some(b'A'..) if wkt::starts(&self.bytes[start..]) => self.closing_bracket(start)?,
                _ => start,
            };
            let end = self.find(body_end, |byte| self.is_delimiter(byte));
            let is_quoted =
                self.bytes.get(start) == Some(&b'"') && self.bytes[body_end..end].trim_ascii().is_empty();
            let bytes = if is_quoted { start + 1..body_end - 1 } else { start..end };
            let has_doubled_quotes = is_quoted && memchr::memchr(b'"', &self.bytes[bytes.clone()]).is_some();
            self.spans.push(Span { bytes, has_doubled_quotes });
            if self.spans.len() > MOST_CELLS {
                return Err(self.error(format!("the row has more than {MOST_CELLS} cells")));
            }
            at = end + 1;
        }
        Ok(())
    }

    /// Reads the next line onto the row, for the sake of something that is still open.
    fn go_on(&mut self, open: &str) -> Result<()> {
        match self.text.append_line(&mut self.bytes)? {
            true => Ok(()),
            false => Err(self.error(format!("{open} is never closed"))),
        }
    }

    fn closing_quote(&mut self, opening: usize) -> Result<usize> {
        let mut at = opening + 1;
        loop {
            match memchr::memchr(b'"', &self.bytes[at..]).map(|offset| at + offset) {
                Some(quote) if self.bytes.get(quote + 1) == Some(&b'"') => at = quote + 2,
                Some(quote) => return Ok(quote),
                None => {
                    at = self.bytes.len();
                    self.go_on("a quotation mark")?;
                }
            }
        }
    }

    /// Where the WKT that starts here ends.
    fn closing_bracket(&mut self, start: usize) -> Result<usize> {
        if let Some(length) = wkt::empty_length(&self.bytes[start..]) {
            return Ok(start + length);
        }
        let mut at = start;
        let mut depth = 0_usize;
        loop {
            let Some(offset) = memchr::memchr2(b'(', b')', &self.bytes[at..]) else {
                at = self.bytes.len();
                self.go_on("a bracket of the WKT")?;
                continue;
            };
            at += offset + 1;
            depth = if self.bytes[at - 1] == b'(' { depth + 1 } else { depth.saturating_sub(1) };
            if depth == 0 {
                return Ok(at);
            }
        }
    }
}
