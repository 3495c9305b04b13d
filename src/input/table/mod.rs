//! Delimited text. A look at the first rows gives a description, which is printed, and a strict reader follows it.
//!
//! Nothing past the description guesses: a row that does not fit it is an error that names its line.

mod breaks;
mod cells;
mod delimiter;
mod description;
mod geometries;
mod headings;
mod options;
mod outline_rows;
mod point_columns;
mod points;
mod rows;
mod sample;
mod series;
mod series_columns;
mod sktime;
mod top;
mod yolo;

pub(super) use cells::{Field, Numbers};
use description::{Description, Layout};
pub use options::{Columns, Decimal, Delimiter, Header};
pub(super) use options::{Options, parse_size};
pub(super) use rows::OwnedRow;
use rows::Rows;
pub(super) use series::stretched;
pub use series_columns::series_columns;
pub(super) use sktime::{SktimeReader, is_sktime};

use super::Format;
use super::locate::Placing;
use super::naming::NamingFields;
use super::sink::{Reader, Sink};
use super::source::Source;
use crate::Result;

pub(super) struct TableReader<'a> {
    /// [`Format::Table`], unless the user has said what the table holds.
    pub format: Format,
    pub options: &'a Options,
    pub naming_fields: NamingFields<'a>,
    pub placing: Placing,
    /// Of the series in the index that the table is for.
    pub length: Option<usize>,
}

impl Reader for TableReader<'_> {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        let description = match Description::of(source, self)? {
            Ok(description) => description,
            Err(stray) => {
                sink.summary.remedy = stray.remedy;
                return sink.stray(stray.why);
            }
        };
        sink.read_as(description.layout.name());
        sink.describe(description.to_string());
        let Description { table, layout } = &description;
        match layout {
            Layout::Points(columns) => {
                let first =
                    columns.xy.map(|column| cells::number(table.sample[0].cell(column)).unwrap_or_default());
                points::read(table, columns, self.placing.of_points(first), sink)
            }
            Layout::Geometries(columns) => geometries::read(table, columns, &self.placing, sink),
            Layout::Series(columns) => series::read(table, columns, self.length, sink),
            Layout::OneSeries { column } => series::read_column(table, *column, sink),
            Layout::Outlines(columns) => outline_rows::read(table, columns, self.placing.told.as_ref(), sink),
            Layout::Yolo => yolo::read(table, self.options.image_size, sink),
            Layout::Cellpose => outline_rows::read_cellpose(table, sink),
        }
    }
}

/// Every row of a table, and what parts its cells.
pub(super) fn read_whole(source: &Source) -> Result<(Vec<OwnedRow>, Delimiter)> {
    let delimiter = delimiter::of(source)?;
    let mut rows = Rows::open(source, delimiter)?;
    let mut all = Vec::new();
    while let Some(row) = rows.next()? {
        all.push(row.to_owned(usize::MAX));
    }
    Ok((all, delimiter))
}
