//! For a table with a shape in each row: which columns hold its values, its id and its label.

use std::collections::{HashMap, HashSet};

use super::cells::{is_missing, number};
use super::headings::{IDS, LABELS, Numbered};
use super::rows::Row;
use super::sample::{FieldColumn, Table, metadata};
use super::{TableReader, cells};
use crate::input::Format;
use crate::input::record::Record;
use crate::{LENGTHS, Result};

pub(super) struct RowColumns {
    /// In the order of the points.
    values: Vec<usize>,
    /// The columns that hold no values, in order. A row may go on past the table's width, with more values.
    others: Vec<usize>,
    pub channels: usize,
    /// Whether the values are headed x1, y1 and so on. They are then in that order.
    pub has_xy_headings: bool,
    id: Vec<usize>,
    pub label: Option<usize>,
}

impl RowColumns {
    /// `None` if the rows have too few values.
    pub fn find(table: &Table, reader: &TableReader) -> Result<Option<Self>> {
        let told = &reader.options.columns;
        let mut id = told.id.iter().map(|name| table.require(name)).collect::<Result<Vec<_>>>()?;
        if id.is_empty() {
            id.extend(table.find(&IDS));
        }
        let is_text = |column: usize| {
            let mut cells = table.column(column).filter(|cell| !is_missing(cell)).take(50).peekable();
            cells.peek().is_some() && cells.all(|cell| number(cell).is_none())
        };
        if id.is_empty() && table.is_row_name(0) && is_text(0) {
            id.push(0);
        }
        let is_named = |column: usize| table.find(reader.naming_fields.id.as_slice()) == Some(column);
        let mut label = told_label(table, reader)?.flatten();
        let may_be_value = |&column: &usize| {
            !(id.contains(&column)
                || label == Some(column)
                || table.is_row_name(column)
                || is_named(column)
                || is_text(column))
        };
        let order = Order::of(&table.headings, (0..table.width()).filter(may_be_value).collect());
        let mut values = order.columns;
        let fewest =
            if order.has_xy_headings || reader.format == Format::Outlines { 6 } else { *LENGTHS.start() };
        if values.len() < fewest {
            return Ok(None);
        }
        if told_label(table, reader)?.is_none() {
            let is_free = |&column: &usize| !id.contains(&column) && !table.is_row_name(column);
            label = [0, table.width() - 1].into_iter().filter(is_free).find(|&column| is_text(column));
            if label.is_none() && !order.is_numbered && is_free(&0) {
                label = numeric_label(table, reader)?;
                values.retain(|&column| Some(column) != label);
            }
        }
        let mut sorted = values.clone();
        sorted.sort_unstable();
        let others = (0..table.width()).filter(|column| sorted.binary_search(column).is_err()).collect();
        let channels = order.channels;
        Ok((values.len() >= fewest).then_some(Self {
            values,
            others,
            channels,
            has_xy_headings: order.has_xy_headings,
            id,
            label,
        }))
    }

    pub fn is_value(&self, column: usize) -> bool {
        self.others.binary_search(&column).is_err()
    }

    /// How many values a full row has.
    pub fn count(&self) -> usize {
        self.values.len()
    }

    pub fn fields(&self, table: &Table) -> Vec<FieldColumn> {
        table.fields(self.others.iter().copied())
    }

    pub fn record(&self, row: &Row, fields: &[FieldColumn]) -> Record {
        let id: Vec<&str> = self.id.iter().map(|&column| row.cell(column)).collect();
        let mut record = Record::at(row.position())
            .named(Some(id.join("/")))
            .with_fields(metadata(fields, |column| row.cell(column)));
        record.label =
            self.label.map(|label| cells::class(row.cell(label))).filter(|label| !label.is_empty());
        record
    }

    /// A row's values, without the missing ones that pad it at its end.
    pub fn values(&self, table: &Table, row: &Row) -> Result<Vec<f64>> {
        let width = self.values.len() + self.others.len();
        if row.cells.len() > width && (!table.headings.is_empty() || self.label == Some(width - 1)) {
            return Err(
                row.error(format!("the row has {} cells, and the first has {width}", row.cells.len()))
            );
        }
        let columns = || self.values.iter().copied().chain(width..row.cells.len());
        let padding = columns().rev().take_while(|&column| is_missing(row.cell(column))).count();
        let count = self.values.len() + row.cells.len().saturating_sub(width) - padding;
        let mut values = Vec::with_capacity(count);
        for column in columns().take(count) {
            values.push(table.numbers.require(row.cell(column), column).map_err(|cause| row.error(cause))?);
        }
        Ok(values)
    }

    /// Whether a row says that its last value is missing, and does not just stop.
    pub fn is_padded(&self, row: &Row) -> bool {
        self.values.last().is_some_and(|&last| last < row.written && is_missing(row.cell(last)))
    }

    pub fn describe(&self, table: &Table) -> String {
        let [first, last] =
            [self.values[0], self.values[self.values.len() - 1]].map(|column| table.name(column));
        let mut text = format!("in columns {first} to {last}");
        if !self.id.is_empty() {
            let names: Vec<String> = self.id.iter().map(|&column| table.name(column)).collect();
            text += &format!(", id={}", names.join("+"));
        }
        text + &self.label.map_or(", no label".to_owned(), |label| format!(", label={}", table.name(label)))
    }
}

/// The columns of a table with these headings in the order of their numbers, if the headings alone show that all are
/// the values of one series, as `t0`, `t1` and so on do. A program that holds such a table can give it as an array.
pub fn series_columns(headings: &[String]) -> Option<Vec<usize>> {
    let order = Order::of(headings, (0..headings.len()).collect());
    let is_plain = order.is_numbered && !order.has_xy_headings && order.channels == 1;
    (is_plain && order.columns.len() == headings.len() && headings.len() >= *LENGTHS.start())
        .then_some(order.columns)
}

/// The columns that hold a shape's values, in order.
struct Order {
    columns: Vec<usize>,
    channels: usize,
    /// Whether their headings number them.
    is_numbered: bool,
    has_xy_headings: bool,
}

impl Order {
    /// If nearly all the `candidates` are numbered, only those are values, and their numbers order them.
    fn of(headings: &[String], candidates: Vec<usize>) -> Self {
        let mut by_stem = HashMap::<String, Vec<(f64, usize)>>::new();
        for &column in &candidates {
            if let Some(Numbered { stem, number }) =
                headings.get(column).and_then(|heading| Numbered::of(heading))
            {
                by_stem.entry(stem).or_default().push((number, column));
            }
        }
        let is_most = |count: usize| 4 * count > 3 * candidates.len();
        let in_order =
            |stem: &str| by_stem.get(stem).map(|numbered| by_number(numbered, headings)).unwrap_or_default();
        let numbered =
            |columns: Vec<usize>| Self { columns, channels: 1, is_numbered: true, has_xy_headings: false };

        let [xs, ys] = ["x", "y"].map(in_order);
        if xs.len() == ys.len() && xs.len() >= 3 && 4 * xs.len() > candidates.len() {
            let columns = xs.into_iter().zip(ys).flat_map(|(x, y)| [x, y]).collect();
            return Self { has_xy_headings: true, ..numbered(columns) };
        }
        // As `export` heads them: c0t0, c0t1 and so on.
        let channels: Vec<Vec<usize>> = (0..)
            .map(|channel| in_order(&format!("c{channel}t")))
            .take_while(|columns| !columns.is_empty())
            .collect();
        if !channels.is_empty() {
            return Self { channels: channels.len(), ..numbered(channels.concat()) };
        }
        if let Some((stem, _)) = by_stem.iter().find(|(_, columns)| is_most(columns.len())) {
            return numbered(in_order(stem));
        }
        // Several stems, as in `Jan-31, Feb-1`, say no more of the order than the table does.
        let mut all: Vec<usize> = by_stem.values().flatten().map(|&(_, column)| column).collect();
        all.sort_unstable();
        if is_most(all.len()) { numbered(all) } else { Self { is_numbered: false, ..numbered(candidates) } }
    }
}

/// Measured values that fall, as wavenumbers do, keep their order. A count never does, unless it could be of negative
/// numbers, whose signs a heading hides.
fn by_number(numbered: &[(f64, usize)], headings: &[String]) -> Vec<usize> {
    let mut numbered = numbered.to_vec();
    let falls = numbered.is_sorted_by(|(a, _), (b, _)| a > b);
    let counts_down = numbered.is_sorted_by(|(a, _), (b, _)| a - b == 1.0);
    let has_sign = |&(_, column): &(f64, usize)| {
        headings[column].trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(['-', '\u{2212}', '.'])
    };
    let repeats =
        numbered.iter().map(|(number, _)| number.to_bits()).collect::<HashSet<_>>().len() < numbered.len();
    if !repeats && (!falls || (counts_down && !has_sign(&numbered[0]))) {
        numbered.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    }
    numbered.into_iter().map(|(_, column)| column).collect()
}

/// The column of labels, or that there is none, if the user or a heading says.
fn told_label(table: &Table, reader: &TableReader) -> Result<Option<Option<usize>>> {
    Ok(match (&reader.options.columns.label, reader.naming_fields.label) {
        (Some(name), _) => Some(Some(table.require(name)?)),
        (None, Some("none")) => Some(None),
        (None, Some(name)) if name.parse::<usize>().is_ok_and(|number| number > table.width()) => {
            Some(Some(table.require(name)?))
        }
        (None, Some(name)) if name.parse::<usize>().is_ok() => {
            Some(name.parse::<usize>().ok().and_then(|number| number.checked_sub(1)))
        }
        (None, name) => table.find(name.as_slice()).or(table.find(&LABELS)).map(Some),
    })
}

/// The first or the last column, if it holds whole numbers beside fractions.
fn numeric_label(table: &Table, reader: &TableReader) -> Result<Option<usize>> {
    let last = table.width() - 1;
    let is_whole = |column: usize| {
        table.column(column).all(|cell| number(cell).is_some_and(|number| number.fract() == 0.0))
    };
    let is_bare =
        |column: usize| is_whole(column) && table.column(column).all(|cell| !cell.contains(['.', ',']));
    let have_fractions = || {
        !(1..last.min(64)).all(|column| {
            table.column(column).all(|cell| number(cell).is_none_or(|number| number.fract() == 0.0))
        })
    };
    let name = table.source.file_name();
    let is_ucr = ["_train", "_test"].iter().any(|part| name.contains(part)) && table.headings.is_empty();
    let column = match [is_whole(0), is_bare(last)] {
        [true, _] if is_ucr => return Ok(Some(0)),
        [true, _] => 0,
        [false, true] => last,
        [false, false] => return Ok(None),
    };
    let ask = || {
        let cause =
            format!("the {} column could be labels or values", if column == 0 { "first" } else { "last" });
        Err(table.source.undecided(cause, "label", &[&(column + 1).to_string(), "none"]))
    };
    if reader.format == Format::Outlines {
        return Ok((table.width() % 2 == 1).then_some(column));
    }
    let constant = constant_in(table, column)?;
    match (reader.length, constant) {
        (_, None) if have_fractions() => Ok(Some(column)),
        // The index that the series are for says how long they are.
        (Some(length), _) if length == table.width() => Ok(None),
        (Some(length), _) if length == last => Ok(Some(column)),
        _ if !have_fractions() && !table.headings.is_empty() => Ok(None),
        (_, None) if name.ends_with(".tsv") => Ok(Some(column)),
        // A series that is divided by its first value starts with 1, and one that starts at rest with 0.
        (_, Some(1.0)) if have_fractions() && is_in_line(table, column) => Ok(None),
        (_, Some(value))
            if have_fractions() && value > 1.0 && is_bare(column) && !is_in_line(table, column) =>
        {
            Ok(Some(column))
        }
        _ => ask(),
    }
}

/// The value of a column that has only one. A table that is sorted by its labels must be read on to tell.
fn constant_in(table: &Table, column: usize) -> Result<Option<f64>> {
    let first = table.sample[0].cell(column);
    let mut is_constant = table.column(column).all(|cell| cell == first);
    if is_constant && !table.is_whole {
        table.each_measured_row(|row| {
            is_constant &= row.cell(column) == first;
            Ok(())
        })?;
    }
    Ok(number(first).filter(|_| is_constant))
}

/// Whether, in every row, the step to an end column is no longer than the series' own steps make likely.
fn is_in_line(table: &Table, column: usize) -> bool {
    table.sample.iter().all(|row| {
        let mut values: Vec<f64> = row.cells.iter().filter_map(|cell| number(cell)).collect();
        if column > 0 {
            values.reverse();
        }
        let mut steps = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        steps.next().is_some_and(|first| first <= 2.0 * steps.fold(0.0, f64::max))
    })
}
