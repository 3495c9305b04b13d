//! Points in a table: one outline, outlines with empty rows between them, or a long table with an id column.

use std::collections::HashSet;

use super::cells::{Numbers, number, typed};
use super::columns::Preview;
use super::decode::Text;
use super::record::{MOST_POINTS, Part, Record};
use super::series_table::{LABELS, class};
use super::sink::Sink;
use crate::{Frame, Result};

/// Words in the heading of a column that numbers the points of an outline.
const POINT_WORDS: [&str; 12] =
    ["coord", "point", "pt", "vertex", "index", "idx", "order", "seq", "landmark", "node", "t", "z"];

/// With more columns than this that change from row to row, a table lists objects, and not an outline.
const MOST_MEASURES: usize = 3;

pub(super) struct Columns {
    xy: [usize; 2],
    frame: Frame,
    /// Those that stay the same along an outline.
    steady: Vec<usize>,
    /// Those of them that make its key.
    key: Vec<usize>,
}

/// The words of a heading, in lower case: `X (px)` and `x_coord` both start with `x`.
fn words(heading: &str) -> Vec<String> {
    heading
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// Whether a heading says nothing, as `0`, `V1` and `Column 2` do.
fn is_generic(heading: &str) -> bool {
    let word =
        heading.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, ' ' | '_' | '.')).to_lowercase();
    ["", "v", "var", "column", "id"].contains(&&*word)
}

impl Columns {
    pub fn find(preview: &Preview, sink: &Sink) -> Result<Option<Self>> {
        let headings: Vec<_> = preview.header.iter().take(64).map(|heading| words(heading)).collect();
        let headed = |names: &[&str]| {
            let is_named = |words: &Vec<String>| {
                words.iter().any(|word| names.contains(&&**word))
                    && words.iter().all(|word| number(word).is_none())
            };
            let exact = preview.find(names);
            exact.or_else(|| headings.iter().position(is_named))
        };
        let pair = |xs: &[&str], ys: &[&str], frame| {
            Some(([headed(xs)?, headed(ys)?], frame)).filter(|([x, y], _)| x != y)
        };
        let named = pair(&["x", "easting", "xcoord"], &["y", "northing", "ycoord"], Frame::Planar)
            .or_else(|| pair(&["col", "column"], &["row"], Frame::Image))
            .or_else(|| pair(&["lon", "long", "lng", "longitude"], &["lat", "latitude"], Frame::LonLat));
        let is_steady = |column: usize| {
            preview.column(column).take(3).all(|cell| Some(cell) == preview.column(column).next())
        };
        let moves = |&column: &usize| {
            let values = preview.column(column).take(40).map(number);
            let steps: Vec<_> = values.clone().zip(values.skip(1)).map(|(a, b)| Some(b? - a?)).collect();
            steps.iter().any(|step| step.is_some_and(|step| step != 0.0))
        };
        // Without headings, x and y are the last two that move, and any others must number or name something.
        let guessed = || {
            let mut moving = (0..preview.width())
                .rev()
                .filter(|column| !preview.is_row_name(*column) && (preview.width() == 2 || moves(column)));
            let (y, x) = (moving.next()?, moving.next()?);
            let counts = |column: usize| {
                preview
                    .column(column)
                    .take(3)
                    .zip(0..)
                    .all(|(cell, row)| [row, row + 1].iter().any(|&n| number(cell) == Some(n.into())))
            };
            (preview.rows.len() >= 3 && moving.all(|column| is_steady(column) || counts(column)))
                .then_some(([x, y], Frame::Planar))
        };
        let Some((xy, frame)) = named.or_else(|| {
            (preview.width() <= 4 && preview.header.iter().all(|heading| is_generic(heading)))
                .then(guessed)?
        }) else {
            return Ok(None);
        };

        let has_word = |column: usize, wanted: &dyn Fn(&str) -> bool| {
            headings.get(column).is_some_and(|words| words.iter().any(|word| wanted(word)))
        };
        let numbers_points = |column: usize| {
            has_word(column, &|word| POINT_WORDS.contains(&word.strip_suffix("id").unwrap_or(word)))
        };
        let is_id = |column: &usize| has_word(*column, &|word| word.ends_with("id") || word == "specimen");
        let others = (0..preview.width()).filter(|&column| !xy.contains(&column) && !numbers_points(column));
        let (mut steady, changing): (Vec<usize>, Vec<usize>) = others.partition(|&column| is_steady(column));
        if changing.len() > MOST_MEASURES {
            return Ok(None);
        }
        // A third coordinate that never changes says nothing.
        steady.retain(|&column| {
            !preview.header.is_empty()
                || column < xy[0]
                || number(&preview.rows[0][column.min(preview.rows[0].len() - 1)]).is_none()
        });
        let repeats =
            |column: &&usize| preview.column(**column).collect::<HashSet<_>>().len() < preview.rows.len() / 2;
        let mut key: Vec<usize> = steady.iter().copied().filter(is_id).collect();
        if let Some(&column) =
            changing.iter().filter(|column| is_id(column) && steady.is_empty()).find(repeats)
        {
            let name = preview.name(column);
            return Err(sink
                .file
                .error(format!("the rows of one outline must come together; sort them by {name:?}")));
        }
        if key.len() != 1
            || steady
                .iter()
                .any(|&column| has_word(column, &|word| ["image", "file", "frame", "slice"].contains(&word)))
        {
            key.clone_from(&steady);
            // An id should outlast a change of label.
            let label = preview.find(sink.inputs.label.as_deref().as_slice()).or(preview.find(&LABELS));
            key.retain(|&column| steady.len() == 1 || Some(column) != label);
        }
        Ok(Some(Self { xy, frame, steady, key }))
    }
}

pub(super) fn read(text: Text, preview: &Preview, columns: &Columns, sink: &mut Sink) -> Result<()> {
    let (mut numbers, mut points, mut outline) =
        (Numbers::default(), Vec::new(), None::<(Vec<String>, Record)>);
    // Some files have an empty line after every row.
    let (mut last_line, mut spacing) = (None, u64::MAX);
    preview.each_row(text, |row| {
        let step = last_line.replace(row.line).map_or(u64::MAX, |last| row.line - last);
        spacing = spacing.min(step);
        if row.cells.len() > preview.width() {
            return Err(row.error(format!(
                "the row has {} cells, and the first has {}",
                row.cells.len(),
                preview.width()
            )));
        }
        let [x, y] = columns
            .xy
            .map(|column| numbers.require(row.cell(column), column).map_err(|cause| row.error(cause)));
        let (point, key) = ([x?, y?], columns.key.iter().map(|&column| row.cell(column)));
        let goes_on = |(last, _): &(Vec<String>, Record)| {
            key.clone().eq(last) && (step == spacing || !last.is_empty() || is_unfinished(&points, point))
        };
        if !outline.as_ref().is_some_and(goes_on) {
            let key: Vec<String> = key.map(str::to_owned).collect();
            let value = |column: usize| {
                typed(&[row.cell(column)]).ok()?.pop()?.filter(|_| !row.cell(column).is_empty())
            };
            let fields = columns
                .steady
                .iter()
                .filter_map(|&column| Some((preview.header.get(column)?.clone(), value(column)?)));
            let record = Record::at(row.position())
                .named(Some(key.iter().map(|cell| class(cell)).collect::<Vec<_>>().join("/")))
                .with_fields(fields.collect());
            if let Some((_, record)) = outline.replace((key, record)) {
                sink.push_parts(record, vec![Part::new(std::mem::take(&mut points), 0)], columns.frame)?;
            }
        }
        points.push(point);
        if points.len() > MOST_POINTS {
            Err(row.error(format!("an outline has more than {MOST_POINTS} points")))
        } else {
            Ok(())
        }
    })?;
    outline
        .map_or(Ok(()), |(_, record)| sink.push_parts(record, vec![Part::new(points, 0)], columns.frame))?;
    sink.read_as("x, y text");
    numbers.doubt().map_or(Ok(()), |doubt| Err(sink.file.error(doubt)))
}

/// Whether an empty row is only a slip: the ring so far is too short to be one, or is far from closed while
/// the next point is an ordinary step on.
fn is_unfinished(points: &[[f64; 2]], next: [f64; 2]) -> bool {
    let apart = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]);
    let [first, _, .., last] = *points else { return true };
    // The last few steps tell, and looking no further keeps this linear.
    let step = points.windows(2).rev().take(64).map(|edge| apart(edge[0], edge[1])).fold(0.0, f64::max);
    let (closing, onward) = (apart(last, first), apart(last, next));
    onward <= 2.0 * step && closing > 1.5 * step.max(onward)
}
