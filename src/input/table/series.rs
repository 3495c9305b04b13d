//! Reads a series from each row, or one from a column.

use super::cells::is_missing;
use super::sample::Table;
use super::series_columns::RowColumns;
use crate::Result;
use crate::input::record::Record;
use crate::input::sink::Sink;
use crate::shape::resampled;

/// `length` is that of the series in the index, if it is settled.
pub(super) fn read(
    table: &Table,
    columns: &RowColumns,
    length: Option<usize>,
    sink: &mut Sink,
) -> Result<()> {
    let fields = columns.fields(table);
    let footer = table.each_measured_row(|row| {
        let mut values = columns.values(table, row)?;
        if values.is_empty() {
            let is_blank = row.cells.iter().all(|cell| is_missing(cell));
            return if is_blank { Ok(()) } else { Err(row.error("the row has no values")) };
        }
        if columns.is_padded(row) && columns.channels == 1 {
            let place = table.source.place(Some(row.position()));
            values = stretched(&values, length.unwrap_or(columns.count()), &place, sink);
        }
        sink.push_series(columns.record(row, &fields), values, columns.channels)
    })?;
    sink.summary.merge(footer);
    Ok(())
}

/// A series that is padded with NaN says that it is a whole cycle, of fewer points than the others.
pub(in crate::input) fn stretched(values: &[f64], length: usize, place: &str, sink: &mut Sink) -> Vec<f64> {
    sink.summary.mend(place, "Took NaN at the end of a series for padding, and resampled the rest,");
    if values.is_empty() { Vec::new() } else { resampled(values, length).collect() }
}

pub(super) fn read_column(table: &Table, column: usize, sink: &mut Sink) -> Result<()> {
    let mut values = Vec::new();
    let footer = table.each_measured_row(|row| {
        if row.cells.len() > column + 1 {
            return Err(row.error("the row has more cells than those above"));
        }
        values.push(table.numbers.require(row.cell(column), column).map_err(|cause| row.error(cause))?);
        Ok(())
    })?;
    sink.summary.merge(footer);
    sink.push_series(Record::default(), values, 1)
}
