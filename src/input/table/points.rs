//! Reads a point from each row. A new key ends an outline, and so does an empty row where there is no key.

use std::collections::HashMap;

use super::breaks;
use super::cells::{class, is_missing};
use super::point_columns::{PointColumns, SHORTEST_RUN};
use super::rows::Row;
use super::sample::{FieldColumn, Table, metadata};
use crate::input::coordinates::Coordinates;
use crate::input::record::{MOST_POINTS, Record};
use crate::input::rings::{self, Edges, Figure, Point};
use crate::input::sink::Sink;
use crate::{Error, Position, Result};

pub(super) fn read(
    table: &Table,
    columns: &PointColumns,
    told: Option<&Coordinates>,
    sink: &mut Sink,
) -> Result<()> {
    let lines = table.sample.windows(2).map(|pair| pair[1].line - pair[0].line);
    let mut reader = PointReader {
        table,
        columns,
        fields: table.fields(columns.steady.iter().copied()),
        coordinates: told.filter(|_| columns.shape_type.is_none()).unwrap_or(&columns.coordinates),
        spacing: lines.min().unwrap_or(1),
        last_line: 0,
        ended: None,
        current: None,
        were_open: HashMap::new(),
        sink,
    };
    let footer = table.each_measured_row(|row| reader.take(row))?;
    reader.end_outline()?;
    reader.hand_on_ended()?;
    sink.summary.merge(footer);
    Ok(())
}

struct PointReader<'a, 'b> {
    table: &'a Table<'a>,
    columns: &'a PointColumns,
    fields: Vec<FieldColumn>,
    coordinates: &'a Coordinates,
    /// The lines from one row to the next. It is 2 in a file with an empty line after every row.
    spacing: u64,
    /// That of the last point.
    last_line: u64,
    /// An outline waits for the next, since only both can show that the break between them is a slip.
    ended: Option<Rows>,
    current: Option<Rows>,
    /// By its key, whether each outline so far was an open curve.
    were_open: HashMap<String, bool>,
    sink: &'a mut Sink<'b>,
}

/// The rows of one outline.
struct Rows {
    first_line: u64,
    last_line: u64,
    points: Vec<Point>,
    /// For each steady column, the values that it has had.
    values: Vec<Vec<Stretch>>,
}

struct Stretch {
    /// Its first point.
    start: usize,
    line: u64,
    cell: String,
}

impl PointReader<'_, '_> {
    fn take(&mut self, row: &Row) -> Result<()> {
        let PointColumns { xy, key, steady, sparse, .. } = self.columns;
        if row.cells.len() > self.table.width() {
            return Err(row.error(format!(
                "the row has {} cells, and the first has {}",
                row.cells.len(),
                self.table.width()
            )));
        }
        let coordinate = |column: usize| {
            self.table.numbers.require(row.cell(column), column).map_err(|cause| row.error(cause))
        };
        // MATLAB and R put a row of NaN between outlines. Under a key it is a point that is missing.
        let point = match xy.iter().all(|&column| is_missing(row.cell(column))) {
            true if key.iter().all(|&column| is_missing(row.cell(column))) => return Ok(()),
            true => [f64::NAN; 2],
            false => [coordinate(xy[0])?, coordinate(xy[1])?],
        };
        let is_same = |column: usize, stretches: &[Stretch]| {
            let cell = row.cell(column);
            stretches
                .last()
                .is_some_and(|last| last.cell == cell || (cell.is_empty() && sparse.contains(&column)))
        };
        let goes_on = self.current.as_ref().is_some_and(|current| match key.is_empty() {
            true => row.line - self.last_line <= self.spacing,
            false => steady
                .iter()
                .zip(&current.values)
                .all(|(column, values)| !key.contains(column) || is_same(*column, values)),
        });
        if !goes_on || self.counts_afresh(row, point) {
            self.end_outline()?;
        }
        self.last_line = row.line;
        let current = self.current.get_or_insert_with(|| Rows {
            first_line: row.line,
            last_line: row.line,
            points: Vec::new(),
            values: steady.iter().map(|_| Vec::new()).collect(),
        });
        for (&column, stretches) in steady.iter().zip(&mut current.values) {
            if !is_same(column, stretches) {
                stretches.push(Stretch {
                    start: current.points.len(),
                    line: row.line,
                    cell: row.cell(column).to_owned(),
                });
            }
        }
        current.last_line = row.line;
        current.points.push(point);
        if current.points.len() > MOST_POINTS {
            return Err(row.error(format!("an outline has more than {MOST_POINTS} points")));
        }
        Ok(())
    }

    /// Whether the count of points starts again after a whole ring, and not just to close it.
    fn counts_afresh(&self, row: &Row, point: Point) -> bool {
        let restarts = |column: usize| row.cell(column) == self.table.sample[0].cell(column);
        let is_ring = |rows: &Rows| rows.points[0] != point && !breaks::is_open(&rows.points);
        self.columns.counter.is_some_and(restarts) && self.current.as_ref().is_some_and(is_ring)
    }

    fn end_outline(&mut self) -> Result<()> {
        let Some(current) = self.current.take() else { return Ok(()) };
        if let Some(ended) = &self.ended {
            self.check_break(ended, &current)?;
        }
        self.hand_on_ended()?;
        self.check_whole(&current)?;
        self.ended = Some(current);
        Ok(())
    }

    /// Refuses a break in the middle of what is plainly one outline.
    fn check_break(&self, before: &Rows, after: &Rows) -> Result<()> {
        let is_stub = |rows: &Rows| rows.points.len() < SHORTEST_RUN;
        let source = self.table.source;
        if self.columns.key.is_empty() && breaks::goes_on(&before.points, &after.points) {
            return Err(source.error_at(
                Position::Line(before.last_line + 1),
                "an empty row or a missing point ends an outline, but the points go on past this one; take it out, \
                 or give each outline an id in a column of its own",
            ));
        }
        let stub = [before, after].into_iter().find(|rows| is_stub(rows));
        match stub
            .filter(|_| self.columns.shape_type.is_none() && breaks::goes_on(&before.points, &after.points))
        {
            Some(stub) => Err(source.error_at(
                Position::Line(stub.first_line),
                format!(
                    "{} is {:?} here, in the middle of an outline with another",
                    self.key_heading(),
                    self.key_of(stub)
                ),
            )),
            None => Ok(()),
        }
    }

    /// Refuses what is plainly two outlines under one key, or half of one.
    fn check_whole(&mut self, rows: &Rows) -> Result<()> {
        for (&column, stretches) in self.columns.steady.iter().zip(&rows.values) {
            let ends: Vec<usize> =
                stretches.iter().skip(1).map(|stretch| stretch.start).chain([rows.points.len()]).collect();
            for (pair, &end) in stretches.windows(2).zip(&ends[1..]) {
                let [before, after] =
                    [&rows.points[pair[0].start..pair[1].start], &rows.points[pair[1].start..end]];
                if !breaks::is_open(before) && !breaks::is_open(after) && !breaks::goes_on(before, after) {
                    let name = self.table.name(column);
                    let ids =
                        self.columns.key.iter().map(|&column| self.table.name(column)).chain([name.clone()]);
                    return Err(Error::undecided(
                        self.table.source.place(Some(Position::Line(pair[1].line))),
                        format!("{name} changes here, and a new ring seems to start, within one outline"),
                        "columns",
                        &[&format!("id={}", ids.collect::<Vec<_>>().join("+"))],
                    ));
                }
            }
        }
        if let Some(point) = breaks::second_ring(&rows.points).filter(|_| self.columns.shape_type.is_none()) {
            let line = rows.first_line + point as u64 * self.spacing;
            let cause = "a ring is complete here, and another starts beside it; give each outline an id in a column of its own";
            return Err(self.table.source.error_at(Position::Line(line), cause));
        }
        let is_open = breaks::is_open(&rows.points);
        if !self.columns.key.is_empty()
            && self.were_open.insert(self.key_of(rows), is_open).is_some_and(|was_open| was_open || is_open)
        {
            let cause = format!(
                "the rows of one outline must come together, and {} was {:?} before",
                self.key_heading(),
                self.key_of(rows)
            );
            return Err(self.table.source.error_at(Position::Line(rows.first_line), cause));
        }
        Ok(())
    }

    fn key_heading(&self) -> String {
        self.columns.key.iter().map(|&column| self.table.name(column)).collect::<Vec<_>>().join("+")
    }

    fn key_of(&self, rows: &Rows) -> String {
        self.columns
            .key
            .iter()
            .map(|&column| class(self.usual_cell(rows, column)))
            .collect::<Vec<_>>()
            .join("/")
    }

    /// What a steady column holds in the longest stretch of an outline, so that a slip changes nothing.
    fn usual_cell<'r>(&self, rows: &'r Rows, column: usize) -> &'r str {
        let Some(place) = self.columns.steady.iter().position(|&steady| steady == column) else { return "" };
        let stretches = &rows.values[place];
        let length = |&index: &usize| {
            stretches.get(index + 1).map_or(rows.points.len(), |next| next.start) - stretches[index].start
        };
        (0..stretches.len()).rev().max_by_key(length).map_or("", |index| &stretches[index].cell)
    }

    fn hand_on_ended(&mut self) -> Result<()> {
        let Some(rows) = self.ended.take() else { return Ok(()) };
        let cell = |column: usize| self.usual_cell(&rows, column);
        let record = Record::at(Position::Line(rows.first_line)).named(Some(self.key_of(&rows)));
        let mut record = record.with_fields(metadata(&self.fields, cell));
        record.label = self.columns.label.map(|column| class(cell(column))).or(record.label);
        let figure = match (self.columns.shape_type.map(cell), &rows.points[..]) {
            (None, _) => Figure::ring(rows.points, Edges::Implied),
            (Some("line" | "path" | "polyline"), _) => Figure::declared(Vec::new()),
            // napari gives an ellipse by the corners of its box.
            (Some("ellipse"), &[a, b, c, _]) => {
                let half = |from: Point, to: Point| [0, 1].map(|axis| (to[axis] - from[axis]) / 2.0);
                let centre = [0, 1].map(|axis| a[axis].midpoint(c[axis]));
                Figure::ring(rings::ellipse(centre, [half(a, b), half(b, c)]), Edges::Declared)
            }
            (Some(_), _) => Figure::ring(rows.points, Edges::Declared),
        };
        self.sink.push_figure(record, figure, self.coordinates)
    }
}
