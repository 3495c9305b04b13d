//! Tells from its first rows whether a table holds WKT, x and y, or series.

use std::collections::{HashMap, HashSet};

use crate::input::Inputs;
use crate::input::discovery;
use crate::input::sink::Sink;
use crate::input::table::cells::{Field, is_missing, number};
use crate::input::table::rows::{Table, TableRow};
use crate::input::table::series_table;
use crate::input::table::wkt;
use crate::input::table::xy;
use crate::input::table::xy_columns::{Columns, Found};
use crate::input::text::Text;
use crate::{Metadata, Result};

/// The most rows that may stand above the data.
const MOST_TITLES: usize = 40;

/// The start of a table.
pub(in crate::input) struct Preview {
    /// Empty if there is none.
    pub header: Vec<String>,
    /// The first rows of data, of which there is at least one.
    pub rows: Vec<Vec<String>>,
    /// The line of the first.
    first_line: u64,
    pub separator: u8,
}

impl Preview {
    /// The data starts at the first row that `is_data`, and its header is the best of the rows above that fit.
    fn new(rows: &[(u64, Vec<String>)], separator: u8, is_data: impl Fn(usize) -> bool) -> Option<Self> {
        let first = (0..rows.len().min(MOST_TITLES)).find(|&row| is_data(row))?;
        let width = rows[first].1.len();
        let fitting = rows[..first]
            .iter()
            .map(|(_, cells)| cells)
            .filter(|cells| cells.len() >= width || (cells.len() + 1 == width && width > 2))
            .filter(|cells| {
                cells.len() <= width || width > 4 || cells.iter().all(|cell| number(cell).is_none())
            });
        let mut header =
            fitting.max_by_key(|cells| (cells.len() <= width, headings(cells))).cloned().unwrap_or_default();
        // R writes no heading over its row names.
        if !header.is_empty() && header.len() < width {
            header.insert(0, String::new());
        }
        let data = rows[first..].iter().map(|(_, cells)| cells.clone());
        Some(Self { header, rows: data.collect(), first_line: rows[first].0, separator })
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

    pub fn field(&self, column: usize, inputs: &Inputs) -> Field {
        Field::new(&self.name(column), self.separator, inputs)
    }

    /// A row's cells in those of these columns that have headings.
    pub fn metadata(&self, row: &TableRow, columns: &[usize], inputs: &Inputs) -> Metadata {
        let entry = |&column: &usize| {
            let heading = self.header.get(column).filter(|_| !self.is_row_name(column))?;
            Some((heading.clone(), self.field(column, inputs).values_or_texts(&[row.cell(column)]).pop()??))
        };
        columns.iter().filter_map(entry).collect()
    }

    /// `numpy.savetxt` writes its header as a comment.
    fn take_header_from_comment(&mut self, sample: &str) {
        let above = sample.lines().take(self.first_line as usize - 1).last();
        let words =
            above.and_then(|line| line.strip_prefix('#')).unwrap_or_default().split([' ', '\t', ',', ';']);
        let names: Vec<String> = words.filter(|word| !word.is_empty()).map(str::to_owned).collect();
        let has = |axis: &&str| names.iter().any(|name| name.eq_ignore_ascii_case(axis));
        if self.header.is_empty() && names.len() == self.width() && ["x", "y"].iter().all(has) {
            self.header = names;
        }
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

pub(in crate::input) fn read(text: Text, sink: &mut Sink) -> Result<()> {
    let (rows, separator) = Table::preview(&text);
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
            &Preview {
                header: header.unwrap_or_default(),
                rows: data.collect(),
                first_line: rows[first].0,
                separator,
            },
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
    // A title may hold numbers too. It is then followed by a header, or is wider than the table and mostly words.
    let is_word = |cell: &String| !is_missing(cell) && number(cell).is_none();
    let is_title = |row: usize, next: &[String]| {
        let (cells, above) = (&rows[row].1, rows[..row].iter().map(|(_, cells)| cells.len()));
        let words = cells.iter().filter(|cell| is_word(cell)).count();
        (words > 0 && next.len() == width && next.iter().all(is_word))
            || (cells.len() > above.fold(width, usize::max) && 2 * words >= cells.len())
    };
    let is_data = |row: usize| {
        let (cells, next) = (&rows[row].1, rows.get(row + 1).map_or(&[][..], |(_, cells)| cells));
        let follows_header =
            rows[..row].last().is_some_and(|(_, above)| above.len() == width && above.iter().all(is_word));
        2 * cells.len() > width.min(16)
            && (numbers(cells) >= width.min(2)
                || (numbers(cells) > 0 && (follows_header || cells.iter().all(|cell| is_botched(cell)))))
            && !series_table::is_numbered_header(cells, next)
            && !is_pandas_header(cells)
            && !is_title(row, next)
    };
    let Some(mut preview) = Preview::new(&rows, separator, is_data) else {
        return sink.stray(discovery::UNKNOWN);
    };
    preview.take_header_from_comment(&text.sample);
    let is_table = |row: &&Vec<String>| numbers(row) >= width.min(2);
    if 2 * preview.rows.iter().filter(is_table).count() < preview.rows.len() {
        return sink.stray(discovery::UNKNOWN);
    }
    match Columns::find(&preview, sink)? {
        Found::Outlines(columns) => xy::read(text, &preview, &columns, sink),
        Found::Unusable(why) => sink.stray(why),
        Found::Nothing => series_table::read(text, &preview, sink),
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
