//! A table's form and its first rows, and the walk over all its rows of data.

use std::collections::HashSet;

use super::cells::{Field, Numbers, number};
use super::rows::{OwnedRow, Row, Rows};
use super::{Decimal, Delimiter, Options, top};
use crate::input::Summary;
use crate::input::naming::NamingFields;
use crate::input::source::Source;
use crate::input::text::{SAMPLE, Text};
use crate::{Metadata, Result};

/// A cell of the sample is cut to this many bytes.
const LONGEST_CELL: usize = 256;

/// The sample has at least this many rows, however long they are.
const FEWEST_ROWS: usize = 3;

/// Words that start a row of statistics under a table.
const STATISTICS: [&str; 12] =
    ["sum", "mean", "average", "avg", "median", "min", "max", "sd", "std", "count", "summe", "gesamt"];

pub(super) struct Table<'a> {
    pub source: &'a Source,
    pub delimiter: Delimiter,
    pub numbers: Numbers,
    /// Empty if there is none.
    pub headings: Vec<String>,
    pub header_line: Option<u64>,
    /// The first rows of data, of which there is at least one.
    pub sample: Vec<OwnedRow>,
    /// Whether the sample is all of them.
    pub is_whole: bool,
    told_decimal: Option<Decimal>,
    naming: NamingFields<'a>,
}

/// A column of metadata.
pub(super) struct FieldColumn {
    pub column: usize,
    pub name: String,
    pub field: Field,
}

impl<'a> Table<'a> {
    /// `None` if the source is no table of numbers or geometries. Its decimal mark is not yet settled.
    pub fn open(
        source: &'a Source,
        delimiter: Delimiter,
        options: &Options,
        naming: NamingFields<'a>,
    ) -> Result<Option<Self>> {
        let mut reader = Rows::open(source, delimiter)?;
        let mut rows = Vec::new();
        let mut comments = Vec::new();
        let mut bytes = 0;
        let mut failure = None;
        let mut is_whole = false;
        while (bytes < SAMPLE || rows.len() < FEWEST_ROWS) && !is_whole && failure.is_none() {
            match reader.next() {
                Ok(Some(row)) => rows.push(row.to_owned(LONGEST_CELL)),
                Ok(None) => is_whole = true,
                Err(error) => failure = Some(error),
            }
            comments.push(reader.comment.take());
            bytes += reader.bytes();
        }
        let Some(top) = top::find(&rows, options.header, delimiter) else {
            return failure
                .map_or(Ok(None), |failure| if is_prose(source)? { Ok(None) } else { Err(failure) });
        };
        let mut sample = rows.split_off(top.first);
        let width = sample[0].cells.len();
        let mut headings = match (top.header, &comments[top.first]) {
            (Some(header), _) => rows[header].cells.clone(),
            (None, Some(comment)) if options.header.is_none() => headings_in_comment(comment, width),
            (None, _) => Vec::new(),
        };
        sample.retain(|row| row.cells != headings);
        // R writes no heading over its row names.
        if !headings.is_empty() && headings.len() + 1 == width {
            headings.insert(0, String::new());
        }
        let header_line = top.header.map(|header| rows[header].line);
        let told_decimal = options.decimal;
        let numbers = Numbers::WITH_POINTS;
        let mut table = Self {
            source,
            delimiter,
            numbers,
            headings,
            header_line,
            sample,
            is_whole,
            told_decimal,
            naming,
        };
        table.drop_footer_from_sample();
        Ok((!table.sample.is_empty()).then_some(table))
    }

    fn drop_footer_from_sample(&mut self) {
        let first_line = self.sample.first().map(|row| row.line);
        let source = self.source;
        let mut footer = Footer::default();
        let mut data = HashSet::new();
        for row in &self.sample {
            let keep = |row: &Row| Ok(_ = data.insert(row.line));
            footer.take(&row.borrowed(source), keep).expect("keeping a line cannot fail");
        }
        self.sample.retain(|row| data.contains(&row.line) || Some(row.line) == first_line);
    }

    /// Settles the decimal mark by the cells of the columns that hold the shapes.
    pub fn settle_decimal(&mut self, is_measured: impl Fn(usize) -> bool) -> Result<()> {
        let cells = self.sample.iter().flat_map(|row| row.cells.iter().enumerate());
        let cells = cells.filter(|&(column, _)| is_measured(column)).map(|(_, cell)| cell.as_str());
        self.numbers = match self.told_decimal {
            Some(told) => Numbers::told(told),
            None => Numbers::of(cells, self.delimiter)
                .map_err(|doubt| self.source.undecided(doubt, "decimal", &[".", ","]))?,
        };
        Ok(())
    }

    pub fn width(&self) -> usize {
        self.sample[0].cells.len().max(self.headings.len())
    }

    pub fn heading(&self, column: usize) -> &str {
        self.headings.get(column).map_or("", String::as_str)
    }

    /// Its heading, or else its number from 1.
    pub fn name(&self, column: usize) -> String {
        match self.heading(column) {
            "" => (column + 1).to_string(),
            heading => heading.to_owned(),
        }
    }

    /// The first of these headings that the table has, in any letter case.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        names
            .iter()
            .find_map(|name| self.headings.iter().position(|heading| heading.eq_ignore_ascii_case(name)))
    }

    /// The column that the user means by a heading, or by a number from 1.
    pub fn require(&self, name: &str) -> Result<usize> {
        let numbered = || name.parse::<usize>().ok()?.checked_sub(1).filter(|&column| column < self.width());
        self.find(&[name]).or_else(numbered).ok_or_else(|| {
            let headed = if self.headings.is_empty() {
                String::new()
            } else {
                format!(", headed {}", self.headings[..self.headings.len().min(12)].join(", "))
            };
            self.source.error(format!("there is no column {name}; the table has {}{headed}", self.width()))
        })
    }

    /// Whether a column holds the row names that pandas and R write first, with no heading.
    pub fn is_row_name(&self, column: usize) -> bool {
        column == 0 && self.headings.first().is_some_and(|name| name.is_empty() || name == "Unnamed: 0")
    }

    /// A column's cells in the sample.
    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.sample.iter().map(move |row| row.cell(column))
    }

    /// Those of these columns that have headings. Numbers whose decimal mark is in doubt stay as they were written.
    pub fn fields(&self, columns: impl IntoIterator<Item = usize>) -> Vec<FieldColumn> {
        let typed = |column: usize| {
            let name = self.heading(column).to_owned();
            let told =
                self.told_decimal.or((self.numbers.decimal == Decimal::Comma).then_some(Decimal::Comma));
            let field = Field::of(&name, self.column(column), self.delimiter, told, self.naming)
                .unwrap_or(Field::Text);
            FieldColumn { column, name, field }
        };
        columns
            .into_iter()
            .filter(|&column| !self.heading(column).is_empty() && !self.is_row_name(column))
            .map(typed)
            .collect()
    }

    /// Gives `each` every row of data. A header that is repeated, as where files were joined, is passed over.
    pub fn each_row(&self, mut each: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let headings = &self.headings[usize::from(self.is_row_name(0))..];
        let mut rows = Rows::open(self.source, self.delimiter)?;
        while let Some(row) = rows.next()? {
            let is_header =
                !headings.is_empty() && row.cells.iter().skip_while(|cell| cell.is_empty()).eq(headings);
            if row.line >= self.sample[0].line && !is_header {
                each(&row)?;
            }
        }
        Ok(())
    }

    /// The same, but for totals and for the notes under the table. Returns an account of those.
    pub fn each_measured_row(&self, mut each: impl FnMut(&Row) -> Result<()>) -> Result<Summary> {
        let mut footer = Footer::default();
        self.each_row(|row| footer.take(row, &mut each))?;
        let mut summary = Summary::default();
        for line in footer.totals.into_iter().chain(footer.held.iter().map(|row| row.line)) {
            summary.pass_over(format_args!("{}, line {line}", self.source.name), "a row of totals or notes");
        }
        Ok(summary)
    }
}

pub(super) fn metadata<'a>(fields: &[FieldColumn], cell: impl Fn(usize) -> &'a str) -> Metadata {
    let entry =
        |FieldColumn { column, name, field }: &FieldColumn| Some((name.clone(), field.value(cell(*column))?));
    fields.iter().filter_map(entry).collect()
}

/// Text with few digits is no table, and is passed over whatever is wrong with it.
fn is_prose(source: &Source) -> Result<bool> {
    let start = Text::sample(source, SAMPLE)?;
    Ok(10 * start.bytes().filter(u8::is_ascii_digit).count() < start.len() && !start.contains("(("))
}

/// `numpy.savetxt` writes its header as a comment.
fn headings_in_comment(comment: &str, width: usize) -> Vec<String> {
    let words = comment.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty());
    let names: Vec<String> = words.map(str::to_owned).collect();
    let has = |axis: &&str| names.iter().any(|name| name.eq_ignore_ascii_case(axis));
    if names.len() == width && ["x", "y"].iter().all(has) { names } else { Vec::new() }
}

/// Keeps back the rows that are no data if nothing but their like follows them.
#[derive(Default)]
struct Footer {
    /// The lines of totals, which are no data wherever they are.
    totals: Vec<u64>,
    held: Vec<OwnedRow>,
    /// The words for statistics that have started a row already, and so are some shape's name or class.
    used: HashSet<String>,
}

impl Footer {
    fn take(&mut self, row: &Row, mut each: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let first = row.cells.iter().find(|cell| !cell.is_empty()).map_or("", |cell| cell);
        if first.starts_with(|c: char| c.is_alphabetic() || "*`[=_†©".contains(c)) && number(first).is_none()
        {
            let word = first.trim_end_matches(':').to_lowercase();
            if word.rsplit(' ').next().is_some_and(|last| ["total", "totals", "subtotal"].contains(&last)) {
                self.totals.push(row.line);
                return Ok(());
            }
            let is_note = row.cells.len() == 1 && !super::cells::is_missing(first);
            if is_note || (STATISTICS.contains(&word.as_str()) && self.used.insert(word)) {
                self.held.push(row.to_owned(LONGEST_CELL));
                return Ok(());
            }
        }
        for held in self.held.drain(..) {
            each(&held.borrowed(row.source))?;
        }
        each(row)
    }
}
