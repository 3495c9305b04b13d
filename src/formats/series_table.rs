//! Series as the UCR archive keeps them: a row each, with its label first.

use super::sink::Sink;
use super::table::{Numbers, Table, TableRow};
use crate::{Geometry, Position, Result};

pub(super) fn read(sink: &mut Sink) -> Result<()> {
    let file = sink.file;
    let (mut table, mut numbers, mut count) = (Table::open(&file.path, &file.name)?, Numbers::default(), 0);
    while let Some(row) = table.next()? {
        if row.cells.is_empty() || (count == 0 && is_heading(&row)) {
            continue;
        }
        let value = |(column, cell): (usize, &&str)| {
            let number = numbers.parse(cell).filter(|number| number.is_finite());
            number.ok_or_else(|| {
                row.error(format!(
                    "column {} holds {cell:?}; every value must be a finite number",
                    column + 1
                ))
            })
        };
        let values = row.cells.iter().enumerate().skip(1).map(value).collect::<Result<_>>()?;
        let mut shape = sink.shape(Some(&count), Geometry::Series { values, channels: 1 });
        shape.position = Some(Position::Line(row.line));
        shape.label = label(row.cells[0]).or(shape.label);
        sink.push(shape)?;
        count += 1;
    }
    sink.read_as("table of series");
    numbers.doubt().map_or(Ok(()), |doubt| Err(file.error(doubt)))
}

/// A title, or the names of the columns, which may be their numbers.
fn is_heading(row: &TableRow) -> bool {
    let numbers: Vec<f64> = row.cells[1..].iter().filter_map(|cell| Numbers::default().parse(cell)).collect();
    let counts_up = numbers.first().is_some_and(|&first| first <= 1.0)
        && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    2 * numbers.len() < row.cells.len() || (counts_up && Numbers::default().parse(row.cells[0]).is_none())
}

/// Old files write the class 1 as `1.0000000e+00`.
fn label(cell: &str) -> Option<String> {
    let whole =
        Numbers::default().parse(cell).filter(|number| number.fract() == 0.0 && cell.contains(['.', ',']));
    whole.map(|number| number.to_string()).or_else(|| (!cell.is_empty()).then(|| cell.to_owned()))
}
