//! Series in a table: a row each, with or without a header and a label; or one series in one column.

use std::collections::HashMap;

use crate::input::record::Record;
use crate::input::sink::Sink;
use crate::input::table::cells::{Numbers, class, is_missing, number};
use crate::input::table::columns::Preview;
use crate::input::text::Text;
use crate::{Frame, Geometry, LENGTHS, Outline, Result};

pub(in crate::input) const LABELS: [&str; 8] =
    ["label", "class", "target", "species", "category", "group", "type", "class_val"];
const IDS: [&str; 4] = ["id", "name", "specimen", "index"];

pub(in crate::input) fn read(text: Text, preview: &Preview, sink: &mut Sink) -> Result<()> {
    let (file, mut numbers) = (sink.file, Numbers::between(preview.separator));
    let (id, label) = (preview.find(&IDS), label_column(preview, sink)?);
    let is_text = |column| {
        preview
            .column(column)
            .filter(|cell| !is_missing(cell))
            .take(50)
            .fold(None, |all, cell| Some(all != Some(false) && number(cell).is_none()))
    };
    let fields = odd_headings(&preview.header);
    let is_field = |column: usize| preview.is_row_name(column) || fields.get(column) == Some(&true);
    let is_value = |&column: &usize| {
        ![id, label].contains(&Some(column)) && is_text(column) != Some(true) && !is_field(column)
    };
    let (columns, others): (Vec<usize>, Vec<usize>) = (0..preview.width()).partition(is_value);
    let headings: Vec<String> =
        columns.iter().map(|&column| preview.name(column).to_ascii_lowercase()).collect();

    if preview.width() == 1 + usize::from(preview.is_row_name(0)) && preview.rows.len() >= *LENGTHS.start() {
        let mut values = Vec::new();
        preview.each_row(text, |row| {
            let only = if row.cells.len() <= preview.width() {
                numbers.require(row.cell(preview.width() - 1), preview.width() - 1)
            } else {
                Err("the row has more cells than those above".to_owned())
            };
            only.map(|value| values.push(value)).map_err(|cause| row.error(cause))
        })?;
        sink.push(Record::default(), Geometry::Series { values, channels: 1 })?;
        sink.read_as("one series");
    } else if columns.len() < *LENGTHS.start() {
        return sink.stray("a table with no outlines or series; for outlines, head two columns x and y");
    } else {
        if axis(&preview.header) == Some(Axis::Even) {
            sink.summary.pass_over(&file.name, "a first row in even steps, taken for the header");
        }
        // As `export` heads them: c0t0, c0t1 and so on.
        let channels =
            headings.iter().filter(|name| name.starts_with('c') && name.ends_with("t0")).count().max(1);
        let points = wide_points(&headings);
        preview.each_row(text, |row| {
            let cells =
                row.cells.iter().enumerate().filter(|(column, _)| others.binary_search(column).is_err());
            let values: Result<Vec<f64>, _> =
                cells.map(|(column, cell)| numbers.require(cell, column)).collect();
            let values = values.map_err(|cause| row.error(cause))?;
            let fields = preview.metadata(row, &others, sink.inputs);
            let mut record = Record::at(row.position()).named(id.map(|id| row.cell(id))).with_fields(fields);
            record.label = label.map(|label| class(row.cell(label))).filter(|label| !label.is_empty());
            match &points {
                Some(points) => {
                    let ring = points.iter().filter_map(|&[x, y]| Some([*values.get(x)?, *values.get(y)?]));
                    sink.push(record, Geometry::Outline(Outline::new(ring.collect(), Frame::Planar)))
                }
                None => sink.push(record, Geometry::Series { values, channels }),
            }
        })?;
        sink.read_as(match (points, label) {
            (Some(_), _) => "outlines, a row each",
            (_, Some(_)) => "series with labels",
            (_, None) => "series without labels",
        });
    }
    numbers.doubt().map_or(Ok(()), |doubt| Err(file.error(doubt)))
}

/// If nearly all headings are numbered, as t0, t1 and so on, marks the few that are not of their kind.
fn odd_headings(header: &[String]) -> Vec<bool> {
    fn stem(heading: &str) -> Option<&str> {
        let stem = if number(heading).is_some() {
            ""
        } else {
            heading.trim_end_matches(|c: char| !c.is_alphabetic())
        };
        heading.ends_with(|c: char| c.is_ascii_digit()).then_some(stem)
    }
    let mut counts = HashMap::<_, usize>::new();
    header.iter().filter_map(|heading| stem(heading)).for_each(|stem| *counts.entry(stem).or_default() += 1);
    let is_most = |count: usize| 4 * count > 3 * header.len();
    let (are_numbered, are_alike) = (is_most(counts.values().sum()), counts.values().copied().any(is_most));
    let is_odd = |heading: &String| stem(heading).map_or(are_numbered, |stem| are_alike && counts[stem] <= 2);
    header.iter().map(is_odd).collect()
}

/// The places of x and y for each point, under headings such as x1, y1, x2, y2.
fn wide_points(headings: &[String]) -> Option<Vec<[usize; 2]>> {
    let axis = |letter: char| {
        let is_axis = move |name: &str| {
            name.strip_prefix(letter)
                .is_some_and(|rest| rest.trim_start_matches(['_', '.']).parse::<u32>().is_ok())
        };
        (0..headings.len()).filter(|&index| is_axis(&headings[index])).collect::<Vec<_>>()
    };
    let (xs, ys) = (axis('x'), axis('y'));
    (xs.len() == ys.len() && 2 * xs.len() == headings.len())
        .then(|| xs.into_iter().zip(ys).map(|(x, y)| [x, y]).collect())
}

/// The column that the user chose, that is headed as a label, or that stands at either end and holds text or
/// whole numbers beside fractions.
fn label_column(preview: &Preview, sink: &Sink) -> Result<Option<usize>> {
    let (chosen, last) = (sink.inputs.label.as_deref(), preview.width() - 1);
    let numbered = chosen.and_then(|name| name.parse::<usize>().ok()?.checked_sub(1));
    let headed = numbered.or(preview.find(chosen.as_slice())).or(preview.find(&LABELS));
    if chosen == Some("none") || last == 0 {
        return Ok(None);
    } else if let Some(column) = headed.filter(|&column| column > last) {
        return Err(sink.file.error(format!(
            "--label is column {}, and the table has {}",
            column + 1,
            last + 1
        )));
    } else if headed.is_some() {
        return Ok(headed);
    }
    let is_free = |column: usize| {
        preview.find(&IDS) != Some(column) && preview.header.get(column).is_none_or(|name| !name.is_empty())
    };
    let is_text = |column: &usize| {
        preview.column(*column).any(|cell| !is_missing(cell))
            && preview.column(*column).all(|cell| number(cell).is_none())
    };
    let is_whole = |column: usize| {
        preview.column(column).all(|cell| number(cell).is_some_and(|number| number.fract() == 0.0))
    };
    let varies = |column: usize| preview.column(column).any(|cell| cell != preview.rows[0][0]);
    let is_plain =
        |column: usize| is_whole(column) && preview.column(column).all(|cell| !cell.contains(['.', ',']));

    let name = sink.file.path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_ucr = ["_train", "_test"].iter().any(|part| name.contains(part)) && preview.header.is_empty();
    let all_whole = (1..last.min(64)).all(is_whole);
    let doubt = |column: usize| {
        let (end, number) = (if column == 0 { "first" } else { "last" }, column + 1);
        Err(sink.file.error(format!(
            "the {end} column could be labels or values; give --label {number} or --label none"
        )))
    };
    // A series that starts or ends at rest has a bare 0 there.
    let unless_zeros =
        |column: usize| match preview.rows.len() > 1 && preview.column(column).all(|cell| cell == "0") {
            true => doubt(column),
            false => Ok(Some(column)),
        };
    match [0, last].into_iter().filter(|&column| is_free(column)).find(is_text) {
        Some(column) => Ok(Some(column)),
        None if !is_free(0) => Ok(None),
        None if is_whole(0) && (is_ucr || ((all_whole || is_plain(0)) && name.ends_with(".tsv"))) => {
            Ok(Some(0))
        }
        None if is_whole(0) && preview.header.is_empty() && (all_whole || !(is_plain(0) || varies(0))) => {
            doubt(0)
        }
        None if all_whole => Ok(None),
        None if is_plain(0) || (is_whole(0) && varies(0)) => unless_zeros(0),
        None if is_plain(last) => unless_zeros(last),
        None => Ok(None),
    }
}

/// How plainly a row of numbers is an axis, such as the times or angles that head columns.
#[derive(PartialEq)]
enum Axis {
    /// It counts from 0 or 1, as pandas and spreadsheets do, or stands beside a heading such as `id`.
    Plain,
    /// It only moves in even steps.
    Even,
}

fn axis(cells: &[String]) -> Option<Axis> {
    let numbers: Vec<f64> = cells.iter().filter_map(|cell| number(cell)).collect();
    let [first, .., last] = numbers[..] else { return None };
    let step = (last - first) / (numbers.len() - 1) as f64;
    if numbers.len() < *LENGTHS.start() || !numbers.windows(2).all(|pair| (pair[1] - pair[0]) * step > 0.0) {
        return None;
    }
    let is_even =
        numbers.iter().zip(0..).all(|(number, t)| ((number - first) / step - f64::from(t)).abs() < 0.02);
    let counts = is_even && (first == 0.0 || first == 1.0) && step == 1.0 && !cells.concat().contains('.');
    let is_heading = |cell: &String| {
        IDS.iter().chain(&["label", "class", "species"]).any(|name| cell.eq_ignore_ascii_case(name))
    };
    if counts || cells.iter().any(is_heading) { Some(Axis::Plain) } else { is_even.then_some(Axis::Even) }
}

/// Whether a row of numbers heads the table.
pub(in crate::input) fn is_numbered_header(cells: &[String], next: &[String]) -> bool {
    axis(cells).is_some_and(|kind| kind == Axis::Plain || (!next.is_empty() && axis(next).is_none()))
}
