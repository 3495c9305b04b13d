//! Decides what a table holds, and says so in words.

use std::fmt;

use super::geometries::GeometryColumns;
use super::point_columns::{Found, PointColumns};
use super::sample::Table;
use super::series_columns::RowColumns;
use super::{Decimal, Delimiter, TableReader, delimiter, outline_rows, yolo};
use crate::input::Format;
use crate::input::source::Source;
use crate::{LENGTHS, Result};

pub(super) struct Description<'a> {
    pub table: Table<'a>,
    pub layout: Layout,
}

pub(super) enum Layout {
    /// A point in each row.
    Points(PointColumns),
    Geometries(GeometryColumns),
    /// A series in each row.
    Series(RowColumns),
    OneSeries {
        column: usize,
    },
    /// An outline in each row. Its values are x, y, x, y and so on.
    Outlines(RowColumns),
    Yolo,
    Cellpose,
}

/// Why a file is passed over, and the option and value with which it might be read.
pub(super) struct Stray {
    pub why: &'static str,
    pub remedy: Option<[&'static str; 2]>,
}

const NO_COLUMNS: Stray = Stray {
    why: "a table with no outlines or series; for outlines, head two columns x and y",
    remedy: Some(["columns", "x=A,y=B"]),
};

impl<'a> Description<'a> {
    pub fn of(source: &'a Source, reader: &TableReader<'a>) -> Result<Result<Self, Stray>> {
        let options = reader.options;
        let open = |delimiter| Table::open(source, delimiter, options, reader.naming_fields);
        let delimiter = options.delimiter.map_or_else(|| delimiter::of(source), Ok)?;
        let Some(mut table) = open(delimiter)? else {
            return Ok(Err(Stray { why: "text with no rows of numbers or of geometries", remedy: None }));
        };
        let is_told = options.delimiter.is_some()
            || options.columns.xy.is_some()
            || options.decimal == Some(Decimal::Point);
        if !is_told && reader.format != Format::Points && is_one_column(&table, options.decimal)? {
            table = open(Delimiter::TAB)?.unwrap_or(table);
        }
        let layout = match Layout::of(&table, reader)? {
            Ok(layout) => layout,
            Err(stray) => return Ok(Err(stray)),
        };
        match &layout {
            Layout::Points(columns) => table.settle_decimal(|column| columns.xy.contains(&column)),
            Layout::Series(columns) | Layout::Outlines(columns) => {
                table.settle_decimal(|column| columns.is_value(column))
            }
            Layout::Geometries(_) => table.settle_decimal(|_| false),
            Layout::OneSeries { .. } | Layout::Yolo | Layout::Cellpose => table.settle_decimal(|_| true),
        }?;
        Ok(Ok(Self { table, layout }))
    }
}

impl Layout {
    fn of(table: &Table, reader: &TableReader) -> Result<Result<Self, Stray>> {
        let may_be = |format: Format| reader.format == Format::Table || reader.format == format;
        let has_told_axes = reader.options.columns.xy.is_some();
        if !has_told_axes
            && may_be(Format::Wkt)
            && let Some(columns) = GeometryColumns::find(table, reader.options)?
        {
            return Ok(Ok(Self::Geometries(columns)));
        }
        if reader.format == Format::Yolo || (may_be(Format::Yolo) && !has_told_axes && yolo::fits(table)) {
            return Ok(Ok(Self::Yolo));
        }
        if reader.format == Format::Cellpose || (may_be(Format::Cellpose) && outline_rows::is_cellpose(table))
        {
            return Ok(Ok(Self::Cellpose));
        }
        if may_be(Format::Points) {
            match PointColumns::find(table, reader)? {
                Found::Columns(columns) => return Ok(Ok(Self::Points(columns))),
                Found::Stray(stray) => return Ok(Err(stray)),
                Found::Nothing => {}
            }
        }
        let last = table.width() - 1;
        if may_be(Format::Series)
            && last == usize::from(table.is_row_name(0))
            && table.sample.len() >= *LENGTHS.start()
        {
            return Ok(Ok(Self::OneSeries { column: last }));
        }
        let Some(columns) = RowColumns::find(table, reader)? else { return Ok(Err(NO_COLUMNS)) };
        Ok(Ok(match reader.format {
            Format::Series => Self::Series(columns),
            Format::Table | Format::Outlines if columns.has_xy_headings => Self::Outlines(columns),
            Format::Outlines => Self::Outlines(columns),
            Format::Table if outline_rows::zigzags(table, |column| columns.is_value(column)) => {
                let cause = "every other value in a row follows the same curve, as x and y do; the rows could be outlines";
                return Err(table.source.undecided(cause, "format", &["outlines", "series"]));
            }
            Format::Table => Self::Series(columns),
            _ => return Ok(Err(NO_COLUMNS)),
        }))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Points(columns) if columns.shape_type.is_some() => "napari shapes",
            Self::Points(_) => "x, y text",
            Self::Geometries(_) => "WKT",
            Self::Series(RowColumns { label: Some(_), .. }) => "series with labels",
            Self::Series(_) => "series without labels",
            Self::OneSeries { .. } => "one series",
            Self::Outlines(_) => "outlines, a row each",
            Self::Yolo => "YOLO polygons",
            Self::Cellpose => "Cellpose outlines",
        }
    }
}

/// Whether what commas part into two columns of whole numbers is one column with decimal commas.
fn is_one_column(table: &Table, told: Option<Decimal>) -> Result<bool> {
    let is_whole = |cell: &str| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
    let is_fraction = |cell: &str| is_whole(cell.split(['e', 'E']).next().unwrap_or(cell));
    let could_be = |cells: &[String]| match cells {
        [whole] => is_whole(whole.trim_start_matches('-')),
        [whole, fraction] => is_whole(whole.trim_start_matches('-')) && is_fraction(fraction),
        _ => false,
    };
    if table.delimiter != Delimiter::COMMA
        || table.headings.len() > 1
        || !table.sample.iter().all(|row| could_be(&row.cells))
    {
        return Ok(false);
    }
    // No program writes a whole number as `05` or `-0`.
    let is_padded = |cell: &str| cell.len() > 1 && cell.starts_with('0');
    let is_certain = table.column(1).any(is_padded) && !table.column(0).any(is_padded)
        || table.column(0).any(|cell| cell == "-0");
    if is_certain || told == Some(Decimal::Comma) {
        return Ok(true);
    }
    // A coordinate goes from one side of its outline to the other a few times. Digits after a comma do so all the time.
    let crossings = |column: usize| {
        let values: Vec<f64> = table.column(column).take(200).filter_map(|cell| cell.parse().ok()).collect();
        let travel: f64 = values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
        travel
            / (values.iter().copied().fold(0.0, f64::max)
                - values.iter().copied().fold(f64::INFINITY, f64::min))
    };
    let rows = table.sample.len().min(200) as f64;
    let is_erratic = crossings(1) > (rows / 8.0).max(4.0) && crossings(1) > 2.0 * crossings(0);
    let is_one_digit = table.column(1).all(|cell| cell.len() <= 1);
    if table.sample.len() >= 16 && (is_erratic || is_one_digit) {
        let cause = "the rows could be numbers with decimal commas, or whole numbers x and y (then name the delimiter)";
        return Err(table.source.undecided(cause, "decimal", &[","]));
    }
    Ok(false)
}

impl fmt::Display for Description<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = &self.table;
        if table.width() > 1 {
            write!(f, "delimiter {}, ", table.delimiter)?;
        }
        write!(f, "decimal {}, ", table.numbers.decimal)?;
        match table.header_line {
            Some(line) => write!(f, "header on line {line}")?,
            None if table.headings.is_empty() => f.write_str("no header")?,
            None => f.write_str("header in a comment")?,
        }
        if table.sample[0].line > table.header_line.unwrap_or(0) + 1 {
            write!(f, ", data from line {}", table.sample[0].line)?;
        }
        let holds = match &self.layout {
            Layout::Points(columns) => columns.describe(table),
            Layout::Geometries(columns) => columns.describe(table),
            Layout::Series(columns) => format!("a series in each row, {}", columns.describe(table)),
            Layout::Outlines(columns) => format!("an outline in each row, {}", columns.describe(table)),
            Layout::OneSeries { column } => format!("one series, in column {}", table.name(*column)),
            Layout::Yolo => "a class and a polygon in each row".to_owned(),
            Layout::Cellpose => "the pixels of an edge in each row".to_owned(),
        };
        write!(f, "; {holds}")
    }
}
