//! Reads an outline from each row: x, y, x, y and so on.

use super::Delimiter;
use super::cells::number;
use super::rows::{OwnedRow, Row};
use super::sample::Table;
use super::series_columns::RowColumns;
use crate::Result;
use crate::input::coordinates::Coordinates;
use crate::input::record::Record;
use crate::input::rings::{Edges, Figure, Ring};
use crate::input::sink::Sink;
use crate::input::vector::pixel_chain;

/// Values zigzag if steps of two are shorter than this share of steps of one. In a smooth series they are twice as
/// long, and in noise as long.
const ZIGZAG: f64 = 0.6;

/// With fewer values than this, noise may zigzag by chance.
const FEWEST_VALUES: usize = 24;

pub(super) fn read(
    table: &Table,
    columns: &RowColumns,
    told: Option<&Coordinates>,
    sink: &mut Sink,
) -> Result<()> {
    let fields = columns.fields(table);
    let footer = table.each_measured_row(|row| {
        let figure = Figure::ring(pairs(&columns.values(table, row)?, row)?, Edges::Implied);
        sink.push_figure(columns.record(row, &fields), figure, told.unwrap_or(&Coordinates::PLANAR))
    })?;
    sink.summary.merge(footer);
    Ok(())
}

/// Whether the sample's values look like x and y by turns.
pub(super) fn zigzags(table: &Table, is_value: impl Fn(usize) -> bool) -> bool {
    let mut count = 0;
    let mut travel = [0.0; 2];
    for row in &table.sample {
        let cells = row.cells.iter().enumerate().filter(|&(column, _)| is_value(column));
        let values: Vec<f64> = cells.filter_map(|(_, cell)| number(cell)).collect();
        count += values.len();
        for three in values.windows(3) {
            travel[0] += (three[1] - three[0]).abs();
            travel[1] += (three[2] - three[0]).abs();
        }
    }
    count >= FEWEST_VALUES && travel[1] < ZIGZAG * travel[0]
}

/// Cellpose writes every pixel of each cell's edge, in a file whose name ends in `_cp_outlines.txt`.
pub(super) fn is_cellpose(table: &Table) -> bool {
    let is_chain = |row: &OwnedRow| {
        let values: Option<Vec<i64>> =
            row.cells.iter().map(|cell| cell.parse::<u32>().ok().map(i64::from)).collect();
        values.is_some_and(|values| {
            values.len() % 2 == 0 && values.windows(3).all(|three| (three[2] - three[0]).abs() <= 1)
        })
    };
    let is_named = table.source.file_name().ends_with("_cp_outlines.txt");
    let could_be = table.headings.is_empty() && table.delimiter == Delimiter::COMMA;
    could_be
        && (is_named || (table.width() > 4 && table.sample.iter().all(is_chain) && zigzags(table, |_| true)))
}

pub(super) fn read_cellpose(table: &Table, sink: &mut Sink) -> Result<()> {
    table.each_row(|row| {
        let pixels = pairs(&numbers(table, row, 0)?, row)?;
        pixel_chain::push(Record::at(row.position()), pixels, 1.0, &Coordinates::PIXELS, sink)
    })
}

/// Every cell from a column on.
pub(super) fn numbers(table: &Table, row: &Row, first: usize) -> Result<Vec<f64>> {
    let number =
        |column: usize| table.numbers.require(row.cell(column), column).map_err(|cause| row.error(cause));
    (first..row.cells.len()).map(number).collect()
}

fn pairs(values: &[f64], row: &Row) -> Result<Ring> {
    match values.as_chunks() {
        (points, []) => Ok(points.to_vec()),
        _ => Err(row.error("the last x has no y")),
    }
}
