//! Finds the header, and the first row of data below any titles and units.

use std::collections::{HashMap, HashSet};

use super::cells::{is_missing, number};
use super::geometries::is_geometry;
use super::headings::{IDS, LABELS};
use super::rows::OwnedRow;
use super::{Delimiter, Header};
use crate::LENGTHS;

/// The most rows that may stand above the data.
const MOST_TITLES: usize = 40;

/// The rows from which the measured columns are told.
const SURVEYED: usize = 100;

/// By their places among the first rows.
pub(super) struct Top {
    pub header: Option<usize>,
    pub first: usize,
}

/// `None` if the rows are no table of numbers or geometries.
pub(super) fn find(rows: &[OwnedRow], told: Option<Header>, delimiter: Delimiter) -> Option<Top> {
    let top = match told {
        Some(Header::None) => Top { header: None, first: 0 },
        Some(Header::Line(line)) => {
            let first = rows.iter().position(|row| row.line > line)?;
            Top { header: first.checked_sub(1).filter(|&header| rows[header].line == line), first }
        }
        None => Survey::of(rows).find(rows, delimiter)?,
    };
    (top.first < rows.len()).then_some(top)
}

/// What most rows are like.
struct Survey {
    width: usize,
    /// The columns of geometry, or else those of numbers.
    measured: Vec<usize>,
    has_geometry: bool,
}

impl Survey {
    fn of(rows: &[OwnedRow]) -> Self {
        let with_geometry =
            rows.iter().filter_map(|row| row.cells.iter().position(|cell| is_geometry(cell))).min();
        if let Some(column) = with_geometry {
            return Self { width: column + 1, measured: vec![column], has_geometry: true };
        }
        let rows = &rows[..rows.len().min(SURVEYED)];
        let width = usual_width(rows);
        let full: Vec<&OwnedRow> = rows.iter().filter(|row| is_full(row, width)).collect();
        let is_measured = |&column: &usize| {
            let cells =
                full[full.len() / 2..].iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
            let numbers = cells.clone().filter(|cell| number(cell).is_some()).count();
            numbers > 0 && 2 * numbers >= cells.count()
        };
        Self { width, measured: (0..width).filter(is_measured).collect(), has_geometry: false }
    }

    fn cells<'a>(&self, row: &'a OwnedRow) -> impl Iterator<Item = &'a str> + Clone {
        self.measured.iter().filter_map(|&column| row.cells.get(column).map(String::as_str))
    }

    fn is_measure(&self, cell: &str) -> bool {
        if self.has_geometry { is_geometry(cell) } else { number(cell).is_some() }
    }

    fn is_word(&self, cell: &str) -> bool {
        !is_missing(cell) && !self.is_measure(cell)
    }

    fn is_like_data(&self, row: &OwnedRow) -> bool {
        let cells = self.cells(row);
        is_full(row, self.width)
            && cells.clone().any(|cell| self.is_measure(cell))
            && 2 * cells.clone().filter(|cell| self.is_word(cell)).count() < cells.count()
    }

    /// Whether a row has only words over the measured columns.
    fn is_wordy(&self, row: &OwnedRow) -> bool {
        // A spreadsheet's error, or a number that has gone wrong, is data. It is refused by name.
        let is_botched =
            |cell: &str| cell.starts_with('#') && cell.len() > 1 && !cell.contains(char::is_lowercase);
        self.cells(row).any(|cell| self.is_word(cell))
            && !self.cells(row).any(|cell| self.is_measure(cell) || is_botched(cell))
    }

    fn find(&self, rows: &[OwnedRow], delimiter: Delimiter) -> Option<Top> {
        let is_numbered = |row: usize| !self.has_geometry && is_numbered_header(&rows[row..]);
        // A title may hold numbers too, but a header then follows it.
        let is_title = |row: usize| {
            rows.get(row + 1).is_some_and(|next| {
                next.cells.len() >= self.width
                    && self.is_wordy(next)
                    && row + 2 < rows.len()
                    && !self.has_geometry
            })
        };
        let searched = if self.has_geometry { rows.len() } else { rows.len().min(MOST_TITLES) };
        let plain = (0..searched)
            .find(|&row| self.is_like_data(&rows[row]) && !is_numbered(row) && !is_title(row))?;
        let body = &rows[plain..rows.len().min(plain + SURVEYED)];
        if !self.has_geometry && 2 * body.iter().filter(|row| self.is_like_data(row)).count() < body.len() {
            return None;
        }

        let width = rows[plain].cells.len();
        let fits = |row: usize| {
            let cells = rows[row].cells.len();
            // R writes no heading over its row names. Rows may end in empty cells, unless spaces part them.
            let is_as_wide = cells == width
                || (cells + 1 == width && width > 2)
                || (cells > width && delimiter != Delimiter::Spaces);
            (is_as_wide || (self.has_geometry && cells >= self.width && width > 1))
                && (self.is_wordy(&rows[row]) || is_numbered(row))
        };
        let header = (0..plain)
            .filter(|&row| fits(row))
            .max_by_key(|&row| (rows[row].cells.len() <= width, names(&rows[row])));
        // What is neither a title nor units is data, however it has gone wrong.
        let first = match header {
            Some(header) => (header + 1..plain).find(|&row| !self.is_wordy(&rows[row]) && !is_numbered(row)),
            None => (0..plain)
                .rev()
                .take_while(|&row| rows[row].cells.len() == width && !self.is_wordy(&rows[row]))
                .last(),
        };
        Some(Top { header, first: first.unwrap_or(plain) })
    }
}

/// Rows of outlines may differ in length, so a row is full once it is long.
fn is_full(row: &OwnedRow, width: usize) -> bool {
    2 * row.cells.len() > width.min(12)
}

/// The width of most rows.
fn usual_width(rows: &[OwnedRow]) -> usize {
    let mut counts = HashMap::<usize, usize>::new();
    rows.iter().for_each(|row| *counts.entry(row.cells.len()).or_default() += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).map_or(1, |(width, _)| width)
}

/// How many different names a row has. A row of units, or of headings over groups of columns, has fewer than
/// the header.
fn names(row: &OwnedRow) -> usize {
    let is_name = |cell: &&String| !cell.is_empty() && !cell.starts_with(['(', '[']);
    row.cells.iter().filter(is_name).collect::<HashSet<_>>().len()
}

/// Whether the first of these rows, though it is numbers, heads the others.
fn is_numbered_header(rows: &[OwnedRow]) -> bool {
    let [row, below @ ..] = rows else { return false };
    let numbers = numbers_in(row);
    if numbers.len() < *LENGTHS.start() {
        return is_short_pandas_header(row, below);
    }
    let mut sorted = numbers.clone();
    sorted.sort_by(f64::total_cmp);
    let counts = sorted[0].abs() <= 1.0 && sorted.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
    let has_heading = |cell: &String| IDS.iter().chain(&LABELS).any(|name| cell.eq_ignore_ascii_case(name));
    let is_plain = row.cells.iter().any(has_heading) || (counts && !row.cells.concat().contains(['.', ',']));
    below
        .first()
        .is_some_and(|next| is_plain || (has_even_steps(&numbers) && !has_even_steps(&numbers_in(next))))
}

fn numbers_in(row: &OwnedRow) -> Vec<f64> {
    row.cells.iter().filter_map(|cell| number(cell)).collect()
}

/// As times, angles and wavelengths do, to within their rounding or a spectrometer's slow drift.
fn has_even_steps(numbers: &[f64]) -> bool {
    let [first, .., last] = *numbers else { return false };
    let step = (last - first) / (numbers.len() - 1) as f64;
    numbers.windows(2).all(|pair| ((pair[1] - pair[0]) / step - 1.0).abs() < 0.15)
}

/// pandas heads two columns `0,1`. As a point, that would lack the others' decimals or lie far from them.
fn is_short_pandas_header(row: &OwnedRow, below: &[OwnedRow]) -> bool {
    let cells: Vec<&str> = row.cells.iter().map(String::as_str).collect();
    let below = &below[..below.len().min(9)];
    let have_fractions =
        below.iter().all(|row| row.cells.last().is_some_and(|cell| cell.contains(['.', ','])));
    let firsts = || below.iter().map(|row| numbers_in(row).iter().map(|value| value.abs()).sum::<f64>());
    let are_far = firsts().fold(f64::INFINITY, f64::min) > 20.0
        && firsts().fold(0.0, f64::max) < 2.0 * firsts().fold(f64::INFINITY, f64::min);
    match cells[..] {
        ["", "0"] | ["", "0", "1"] => true,
        ["0"] => have_fractions,
        ["0", "1"] => below.len() == 9 && (have_fractions || are_far),
        _ => false,
    }
}
