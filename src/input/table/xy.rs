//! Points in a table: one outline, outlines with empty rows between them, or a long table with an id column.

use crate::Result;
use crate::input::record::{MOST_POINTS, Part, Record};
use crate::input::sink::Sink;
use crate::input::table::cells::{Numbers, class, is_missing};
use crate::input::table::columns::Preview;
use crate::input::table::rows::TableRow;
use crate::input::table::xy_columns::Columns;
use crate::input::text::Text;

/// The outline that is being read.
struct Open {
    record: Record,
    /// The cells of its first row.
    cells: Vec<String>,
    points: Vec<[f64; 2]>,
}

impl Open {
    fn new(row: &TableRow, preview: &Preview, columns: &Columns, sink: &Sink) -> Self {
        let key: Vec<_> = columns.key.iter().map(|&column| class(row.cell(column))).collect();
        let fields = preview.metadata(row, &columns.steady, sink.inputs);
        let record = Record::at(row.position()).named(Some(key.join("/"))).with_fields(fields);
        Self { record, cells: row.owned(), points: Vec::new() }
    }

    /// A new key always starts another outline. Any other change, or a gap where there is no key, does so if the
    /// ring looks complete.
    fn takes(&self, row: &TableRow, point: [f64; 2], follows_gap: bool, columns: &Columns) -> bool {
        let is_same = |&column: &usize| {
            let cell = row.cell(column);
            cell == self.cells.get(column).map_or("", String::as_str)
                || (columns.is_sparse && cell.is_empty())
        };
        let may_end = (follows_gap && columns.key.is_empty()) || !columns.steady.iter().all(is_same);
        columns.key.iter().all(is_same) && (!may_end || is_unfinished(&self.points, point))
    }

    fn close(self, columns: &Columns, sink: &mut Sink) -> Result<()> {
        sink.push_parts(self.record, vec![Part::new(self.points, 0)], columns.frame)
    }
}

pub(in crate::input) fn read(
    text: Text,
    preview: &Preview,
    columns: &Columns,
    sink: &mut Sink,
) -> Result<()> {
    let (mut numbers, mut open) = (Numbers::between(preview.separator), None::<Open>);
    // Some files have an empty line after every row.
    let (mut last_line, mut spacing) = (None, u64::MAX);
    // MATLAB and R put a row of NaN between outlines. Within one, it is an error.
    let mut missing = None;
    preview.each_row(text, |row| {
        if row.cells.len() > preview.width() {
            let (cells, width) = (row.cells.len(), preview.width());
            return Err(row.error(format!("the row has {cells} cells, and the first has {width}")));
        }
        let [x, y] = columns
            .xy
            .map(|column| numbers.require(row.cell(column), column).map_err(|cause| row.error(cause)));
        if columns.xy.iter().all(|&column| is_missing(row.cell(column))) {
            missing = x.err();
            return Ok(());
        }
        let (point, step) = ([x?, y?], last_line.replace(row.line).map_or(u64::MAX, |last| row.line - last));
        spacing = spacing.min(step);
        if let Some(whole) = open.take_if(|open| !open.takes(row, point, step != spacing, columns)) {
            whole.close(columns, sink)?;
        }
        missing.take().filter(|_| open.is_some()).map_or(Ok(()), Err)?;
        let Open { points, .. } = open.get_or_insert_with(|| Open::new(row, preview, columns, sink));
        points.push(point);
        match points.len() > MOST_POINTS {
            true => Err(row.error(format!("an outline has more than {MOST_POINTS} points"))),
            false => Ok(()),
        }
    })?;
    open.map_or(Ok(()), |last| last.close(columns, sink))?;
    sink.read_as("x, y text");
    numbers.doubt().map_or(Ok(()), |doubt| Err(sink.file.error(doubt)))
}

/// Whether a ring goes on past what might have ended it: the ring so far is too short to be one, or is far from closed while
/// the next point is an ordinary step on.
pub(in crate::input) fn is_unfinished(points: &[[f64; 2]], next: [f64; 2]) -> bool {
    let apart = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]);
    let [first, _, .., last] = *points else { return true };
    // The last few steps tell, and looking no further keeps this linear.
    let step = points.windows(2).rev().take(64).map(|edge| apart(edge[0], edge[1])).fold(0.0, f64::max);
    let (closing, onward) = (apart(last, first), apart(last, next));
    onward <= 2.0 * step && closing > 1.5 * step.max(onward)
}
