//! Delimited text as rows of cells, and numbers as people write them.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytes;

use crate::error::At;
use crate::{Error, Result};

/// The bytes from which the separator is told.
const SAMPLE: u64 = 1 << 16;

pub(super) struct Table {
    name: String,
    reader: csv::Reader<Box<dyn Read>>,
    record: ByteRecord,
    spaced: bool,
}

/// A row that is not empty. Its cells are trimmed, and the empty ones at its end are gone.
pub(super) struct TableRow<'a> {
    name: &'a str,
    pub line: u64,
    pub cells: Vec<&'a str>,
}

impl TableRow<'_> {
    pub fn error(&self, cause: impl ToString) -> Error {
        Error::input(format!("{}, line {}", self.name, self.line), cause)
    }
}

impl Table {
    pub fn open(path: &Path, name: &str) -> Result<Self> {
        let (mut text, mut sample) = (DecodeReaderBytes::new(File::open(path).at(path)?), Vec::new());
        text.by_ref().take(SAMPLE).read_to_end(&mut sample).at(path)?;
        let separator =
            csv_nose::Sniffer::new().sniff_bytes(&sample).map_or(b',', |found| found.dialect.delimiter);
        let text: Box<dyn Read> = Box::new(Cursor::new(sample).chain(text));
        let reader =
            ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text);
        Ok(Self { name: name.to_owned(), reader, record: ByteRecord::new(), spaced: separator == b' ' })
    }

    pub fn next(&mut self) -> Result<Option<TableRow<'_>>> {
        loop {
            if !self
                .reader
                .read_byte_record(&mut self.record)
                .map_err(|error| Error::input(&self.name, error))?
            {
                return Ok(None);
            }
            if !self.record.as_slice().trim_ascii().is_empty() {
                break;
            }
        }
        let line = self.record.position().map_or(0, csv::Position::line);
        let mut row = TableRow { name: &self.name, line, cells: Vec::with_capacity(self.record.len()) };
        for cell in &self.record {
            let cell = str::from_utf8(cell)
                .map_err(|_| row.error("the text is not UTF-8; save the file as UTF-8"))?
                .trim();
            if !(self.spaced && cell.is_empty()) {
                row.cells.push(cell);
            }
        }
        row.cells.truncate(row.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        Ok(Some(row))
    }
}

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

    /// Why the numbers that were read cannot be trusted, if they cannot.
    pub fn doubt(&self) -> Option<String> {
        let example = &self.example;
        (self.commas && (self.points || !self.surely_decimal)).then(|| {
            format!("the comma in {example:?} could mark decimals or thousands; write decimal points, and no thousands separators")
        })
    }
}
