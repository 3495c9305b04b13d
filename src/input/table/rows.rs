//! Delimited text as rows of cells.

use std::io::{Read, Take};

use csv::{ByteRecord, ReaderBuilder};

use crate::input::table::cells::number;
use crate::input::table::wkt;
use crate::input::text::{LONGEST_TEXT, NOT_UTF8, Text};
use crate::{Error, Position, Result};

/// The most cells in a row.
const MOST_CELLS: usize = 1 << 20;

/// Stands for a separator where each line is one cell.
const NONE: u8 = 0x1f;

pub(in crate::input) struct Table {
    name: String,
    pub separator: u8,
    reader: csv::Reader<Take<Box<dyn Read>>>,
    record: ByteRecord,
}

/// A row that is neither empty nor a comment. Its cells are trimmed, and the empty ones at its end are gone.
pub(in crate::input) struct TableRow<'a> {
    name: &'a str,
    pub line: u64,
    pub cells: Vec<&'a str>,
}

impl<'a> TableRow<'a> {
    pub fn position(&self) -> Position {
        Position::Line(self.line)
    }

    pub fn error(&self, cause: impl ToString) -> Error {
        Error::input(format!("{}, {}", self.name, self.position()), cause)
    }

    /// Empty past the end of the row.
    pub fn cell(&self, column: usize) -> &'a str {
        self.cells.get(column).copied().unwrap_or_default()
    }

    pub fn owned(&self) -> Vec<String> {
        self.cells.iter().map(|&cell| cell.to_owned()).collect()
    }
}

impl Table {
    pub fn open(text: Text) -> Self {
        Self::new(text.name, separator(&text.sample), Box::new(text.reader))
    }

    /// The rows of a text's sample, each with its line, and their separator.
    pub fn preview(text: &Text) -> (Vec<(u64, Vec<String>)>, u8) {
        let separator = separator(&text.sample);
        (Self::rows(&text.sample, separator, usize::MAX), separator)
    }

    fn new(name: String, separator: u8, text: Box<dyn Read>) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.take(0));
        Self { name, separator, reader, record: ByteRecord::new() }
    }

    fn rows(sample: &str, separator: u8, most: usize) -> Vec<(u64, Vec<String>)> {
        let mut table =
            Self::new(String::new(), separator, Box::new(std::io::Cursor::new(format!("{sample}\n"))));
        std::iter::from_fn(|| table.next().ok()?.map(|row| (row.line, row.owned()))).take(most).collect()
    }

    pub fn next(&mut self) -> Result<Option<TableRow<'_>>> {
        let line = loop {
            let start = self.reader.position().line();
            let error = |cause: String| Error::input(format!("{}, line {start}", self.name), cause);
            self.reader.get_mut().set_limit(LONGEST_TEXT as u64);
            if !self.reader.read_byte_record(&mut self.record).map_err(|cause| error(cause.to_string()))? {
                return Ok(None);
            }
            if self.reader.get_ref().limit() == 0 || self.record.len() > MOST_CELLS {
                return Err(error(format!(
                    "the row has more than {LONGEST_TEXT} bytes or {MOST_CELLS} cells"
                )));
            }
            // The reader passes over empty lines unsaid, so the row's line is counted back from its end.
            let bytes = self.record.as_slice();
            let breaks =
                if bytes.contains(&b'\n') { bytes.iter().filter(|&&byte| byte == b'\n').count() } else { 0 };
            let Some(line) =
                (self.reader.position().line() - 1).checked_sub(breaks as u64).filter(|&line| line >= start)
            else {
                return Err(error("a quotation mark is never closed".to_owned()));
            };

            match bytes.trim_ascii() {
                [] => {}
                [b'#', ..]
                    if self.record.len() == 1 || bytes.starts_with(b"# ") || self.separator == b' ' => {}
                _ => break line,
            }
        };
        let mut row = TableRow { name: &self.name, line, cells: Vec::with_capacity(self.record.len()) };
        for cell in &self.record {
            let cell = str::from_utf8(cell).map_err(|_| row.error(NOT_UTF8))?.trim();
            if !(self.separator == b' ' && cell.is_empty()) {
                row.cells.push(cell);
            }
        }
        row.cells.truncate(row.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        Ok(Some(row))
    }
}

/// The first that parts most rows. Commas are last but for spaces, since they mark decimals too, and they give
/// way where spaces part the numbers that they stand in.
fn separator(sample: &str) -> u8 {
    let is_bare_wkt = |line: &str| wkt::recognises(line.trim()) && line.trim_end().ends_with(')');
    if sample.lines().filter(|line| line.contains('(')).take(1).any(is_bare_wkt) {
        return NONE;
    }
    let runs_on = |cell: &String| {
        cell.contains(' ')
            && cell.split_whitespace().all(|word| {
                word.bytes().all(|byte| byte.is_ascii_digit())
                    || word.starts_with('-') && number(word).is_some()
            })
    };
    let parts = |&separator: &u8| {
        let rows = Table::rows(sample, separator, 60);
        let is_parted =
            |cells: &[String]| cells.len() > 1 && !(separator == b',' && cells.iter().any(runs_on));
        2 * rows.iter().filter(|(_, cells)| is_parted(cells)).count()
            > rows.len() - usize::from(rows.len() == 2)
    };
    [b'\t', b';', b'|', b',', b' ']
        .iter()
        .find(|separator| parts(separator))
        .map_or(b'\t', |&separator| separator)
}
