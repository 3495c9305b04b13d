//! Tells from its first rows whether a table holds WKT, x and y, or series.

use std::collections::{HashMap, HashSet};

use super::cells::{is_missing, number};
use super::decode::Text;
use super::sink::Sink;
use super::table::{Table, TableRow};
use super::{files, series_table, wkt, xy};
use crate::Result;

/// The most rows that may stand above the data.
const MOST_TITLES: usize = 40;

/// The start of a table.
pub(super) struct Preview {
    /// Empty if there is none.
    pub header: Vec<String>,
    /// The first rows of data, of which there is at least one.
    pub rows: Vec<Vec<String>>,
    /// The line of the first.
    first_line: u64,
}

impl Preview {
    /// The data starts at the first row that `is_data`, and its header is the best of the rows above that fit.
    fn new(rows: &[(u64, Vec<String>)], is_data: impl Fn(&[String]) -> bool) -> Option<Self> {
        let first = rows.iter().take(MOST_TITLES).position(|(_, cells)| is_data(cells))?;
        let width = rows[first].1.len();
        let fitting = rows[..first]
            .iter()
            .map(|(_, cells)| cells)
            .filter(|cells| cells.len() >= width || (cells.len() + 1 == width && width > 2));
        let mut header =
            fitting.max_by_key(|cells| (cells.len() <= width, headings(cells))).cloned().unwrap_or_default();
        // R writes no heading over its row names.
        if !header.is_empty() && header.len() < width {
            header.insert(0, String::new());
        }
        let data = rows[first..].iter().map(|(_, cells)| cells.clone());
        Some(Self { header, rows: data.collect(), first_line: rows[first].0 })
    }

    pub fn width(&self) -> usize {
        self.rows[0].len().max(self.header.len())
    }

    /// Its number, from 1, if it has no heading.
    pub fn name(&self, column: usize) -> String {
        self.header
            .get(column)
            .filter(|name| !name.is_empty())
            .cloned()
            .unwrap_or_else(|| (column + 1).to_string())
    }

    /// The first of these headings that the table has, in any letter case.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        names
            .iter()
            .find_map(|name| self.header.iter().position(|heading| heading.eq_ignore_ascii_case(name)))
    }

    /// Whether a column holds the row names that pandas and R write first, with no heading.
    pub fn is_row_name(&self, column: usize) -> bool {
        column == 0 && self.header.first().is_some_and(|name| name.is_empty() || name == "Unnamed: 0")
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |row| row.get(column).map_or("", String::as_str))
    }

    /// Gives `each` the rows of data. A header that is repeated, as where files were joined, is passed over.
    pub fn each_row(&self, text: Text, mut each: impl FnMut(&TableRow) -> Result<()>) -> Result<()> {
        let mut table = Table::open(text);
        while let Some(row) = table.next()? {
            if row.line >= self.first_line && row.cells != self.header {
                each(&row)?;
            }
        }
        Ok(())
    }
}

pub(super) fn read(text: Text, sink: &mut Sink) -> Result<()> {
    let rows = Table::preview(&text);
    let has_wkt = |cells: &[String]| cells.iter().any(|cell| wkt::recognises(cell));
    if let Some(first) = rows.iter().position(|(_, cells)| has_wkt(cells)) {
        // The first rows of data may have no geometry, so of rows that look alike the first is the header.
        let width = rows[first].1.iter().rposition(|cell| wkt::recognises(cell)).unwrap_or(0) + 1;
        let header = (0..first)
            .rev()
            .filter(|&row| rows[row].1.len() >= width)
            .max_by_key(|&row| headings(&rows[row].1));
        let is_units = |cells: &[String]| {
            cells.iter().all(|cell| number(cell).is_none()) && 2 * headings(cells) < cells.len()
        };
        let first = header
            .and_then(|header| (header + 1..first).find(|&row| !is_units(&rows[row].1)))
            .unwrap_or(first);
        let (header, data) =
            (header.map(|row| rows[row].1.clone()), rows[first..].iter().map(|(_, cells)| cells.clone()));
        return wkt::read(
            text,
            &Preview { header: header.unwrap_or_default(), rows: data.collect(), first_line: rows[first].0 },
            sink,
        );
    }

    let width = usual_width(&rows);
    let numbers = |cells: &[String]| cells.iter().filter(|cell| number(cell).is_some()).count();
    // A row with a number that has gone wrong is data, to be refused by name, and no header.
    let is_botched =
        |cell: &str| is_missing(cell) || cell.starts_with('#') || cell.contains(char::is_numeric);
    let has_fractions =
        rows.iter().skip(1).take(9).all(|(_, cells)| cells.last().is_some_and(|cell| cell.contains('.')));
    let is_pandas_header = |cells: &[String]| {
        let names: Vec<&str> = cells.iter().map(String::as_str).collect();
        matches!(names[..], ["", "0"] | ["", "0", "1"])
            || (has_fractions && matches!(names[..], ["0"] | ["0", "1"]))
    };
    let is_data = |cells: &[String]| {
        2 * cells.len() > width.min(16)
            && (numbers(cells) >= width.min(2)
                || (numbers(cells) > 0 && cells.iter().all(|cell| is_botched(cell))))
            && !series_table::is_numbered_header(cells)
            && !is_pandas_header(cells)
    };
    let Some(preview) = Preview::new(&rows, is_data) else { return sink.stray(files::UNKNOWN) };
    let is_table = |row: &&Vec<String>| numbers(row) >= width.min(2);
    if 2 * preview.rows.iter().filter(is_table).count() < preview.rows.len() {
        return sink.stray(files::UNKNOWN);
    }
    match xy::Columns::find(&preview, sink)? {
        Some(columns) => xy::read(text, &preview, &columns, sink),
        None => series_table::read(text, &preview, sink),
    }
}

/// How many different names a row has. A row of units, or of headings over groups of columns, has fewer than
/// the header.
fn headings(cells: &[String]) -> usize {
    let is_name =
        |cell: &&String| !cell.is_empty() && !cell.starts_with(['(', '[']) && number(cell).is_none();
    cells.iter().filter(is_name).collect::<HashSet<_>>().len()
}

/// The width of most rows.
fn usual_width(rows: &[(u64, Vec<String>)]) -> usize {
    let mut counts = HashMap::<usize, usize>::new();
    rows.iter().for_each(|(_, cells)| *counts.entry(cells.len()).or_default() += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).map_or(1, |(width, _)| width)
}
