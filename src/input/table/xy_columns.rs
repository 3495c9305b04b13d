//! Finds the columns of a table that hold x and y, and those that tell one outline from the next.

use std::collections::HashSet;

use crate::input::sink::Sink;
use crate::input::table::cells::number;
use crate::input::table::columns::Preview;
use crate::input::table::series_table::LABELS;
use crate::input::table::xy::is_unfinished;
use crate::{Frame, Result};

/// The headings of x and of y, and what they imply.
const AXES: [(&[&str], &[&str], Frame); 3] = [
    (&["x", "easting", "xcoord"], &["y", "northing", "ycoord"], Frame::Planar),
    (&["col", "column"], &["row"], Frame::Image),
    (&["lon", "long", "lng", "longitude"], &["lat", "latitude"], Frame::LonLat),
];

/// Words in the heading of a column that may number the points of an outline.
const POINT_WORDS: [&str; 12] =
    ["coord", "point", "pt", "vertex", "index", "idx", "order", "seq", "landmark", "node", "t", "z"];

/// Any other word that ends so, such as `cellid`, heads an id.
const NOT_IDS: [&str; 5] = ["centroid", "hybrid", "valid", "solid", "grid"];

/// Words that tell apart two measurements of one coordinate.
const UNITS: [&str; 12] =
    ["px", "pixel", "pixels", "m", "cm", "mm", "um", "µm", "local", "global", "raw", "scaled"];

/// With more columns than this that change from row to row, a table lists objects, and not an outline.
const MOST_MEASURES: usize = 3;

/// Only so many columns are looked at closely.
const WIDEST: usize = 64;

/// Every row is compared with its outline's first in each of the steady columns, so there may be only so many.
const MOST_STEADY: usize = 1000;

pub(in crate::input) enum Found {
    Outlines(Columns),
    /// Columns of x and y that cannot be read as outlines, and why.
    Unusable(&'static str),
    Nothing,
}

pub(in crate::input) struct Columns {
    pub xy: [usize; 2],
    pub frame: Frame,
    /// Those that stay the same along an outline.
    pub steady: Vec<usize>,
    /// Those of them that make its key.
    pub key: Vec<usize>,
    /// Whether they are filled on an outline's first row only, as merged cells are saved.
    pub is_sparse: bool,
}

impl Columns {
    pub fn find(preview: &Preview, sink: &Sink) -> Result<Found> {
        let survey = Survey::new(preview);
        let Some((xy, frame)) = survey.named_axes().or_else(|| survey.guessed_axes()) else {
            return Ok(Found::Nothing);
        };
        if survey.has_rival_axes() {
            return Ok(Found::Unusable("several pairs of x and y columns; put each outline below the last"));
        }
        let others = (0..preview.width()).filter(|column| !xy.contains(column));
        let (steady, mut changing): (Vec<_>, Vec<_>) =
            others.partition(|&column| survey.starts_steady(column));
        changing.retain(|&column| !survey.numbers_points(column));
        if changing
            .iter()
            .any(|&column| survey.has_word(column, |word| ["area", "perimeter", "perim"].contains(&word)))
        {
            return Ok(Found::Unusable("a table of measurements, with a row for each object"));
        } else if changing.len() > MOST_MEASURES || steady.len() > MOST_STEADY {
            return Ok(Found::Nothing);
        }
        let repeats =
            |column: usize| preview.column(column).collect::<HashSet<_>>().len() < preview.rows.len() / 2;
        let shuffled = changing.iter().find(|&&column| survey.is_id(column) && repeats(column));
        if let Some(&column) = shuffled.filter(|_| steady.iter().all(|&column| survey.numbers_points(column)))
        {
            let name = preview.name(column);
            return Err(sink
                .file
                .error(format!("the rows of one outline must come together; sort them by {name:?}")));
        }

        let is_sparse = steady.iter().any(|&column| survey.is_sparse(column));
        let [label, id] =
            [&sink.inputs.label, &sink.inputs.id_from].map(|name| preview.find(name.as_deref().as_slice()));
        let steady = survey.naming(steady, [label, id], xy);
        let label = label.or(preview.find(&LABELS));
        Ok(Found::Outlines(Self { xy, frame, key: survey.key(&steady, label, xy), steady, is_sparse }))
    }
}

/// The start of a table, with the words of each heading in lower case: `X (px)` and `x_coord` both start with `x`.
struct Survey<'a> {
    preview: &'a Preview,
    words: Vec<Vec<String>>,
}

impl<'a> Survey<'a> {
    fn new(preview: &'a Preview) -> Self {
        let words = |heading: &String| {
            let words = heading.split(|c: char| !c.is_alphanumeric());
            words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
        };
        Self { preview, words: preview.header.iter().take(WIDEST).map(words).collect() }
    }

    fn has_word(&self, column: usize, wanted: impl Fn(&str) -> bool) -> bool {
        self.words.get(column).is_some_and(|words| words.iter().any(|word| wanted(word)))
    }

    fn numbers_points(&self, column: usize) -> bool {
        self.has_word(column, |word| POINT_WORDS.contains(&word.strip_suffix("id").unwrap_or(word)))
    }

    fn is_id(&self, column: usize) -> bool {
        self.has_word(column, |word| word == "specimen" || (word.ends_with("id") && !NOT_IDS.contains(&word)))
            && !self.numbers_points(column)
    }

    /// The columns that have just one of these headings, or else those that have it as a word.
    fn headed(&self, names: &[&str]) -> Vec<usize> {
        let header = &self.preview.header;
        let exactly = |name: &&str| {
            let columns = (0..header.len()).filter(|&column| header[column].eq_ignore_ascii_case(name));
            Some(columns.collect::<Vec<_>>()).filter(|columns| !columns.is_empty())
        };
        let loosely = |&column: &usize| {
            self.has_word(column, |word| names.contains(&word))
                && !self.has_word(column, |word| number(word).is_some())
        };
        names.iter().find_map(exactly).unwrap_or_else(|| (0..self.words.len()).filter(loosely).collect())
    }

    fn named_axes(&self) -> Option<([usize; 2], Frame)> {
        let first = |names| self.headed(names).into_iter().min_by_key(|&column| self.starts_steady(column));
        AXES.iter()
            .find_map(|&(xs, ys, frame)| Some(([first(xs)?, first(ys)?], frame)).filter(|([x, y], _)| x != y))
    }

    /// Whether outlines stand side by side. Pairs that name different units are taken for one outline.
    fn has_rival_axes(&self) -> bool {
        let several = |names| {
            let mut columns = self.headed(names);
            columns.retain(|&column| !self.starts_steady(column));
            let units = |&column: &usize| UNITS.map(|unit| self.has_word(column, |word| word == unit));
            columns.iter().take(WIDEST).map(units).collect::<HashSet<_>>().len() < columns.len()
        };
        AXES.iter().any(|&(xs, ys, _)| several(xs) && several(ys))
    }

    /// Without headings, x and y are the last two that move, and any others must number or name something.
    fn guessed_axes(&self) -> Option<([usize; 2], Frame)> {
        let preview = self.preview;
        if preview.width() > 4
            || preview.rows.len() < 3
            || !preview.header.iter().all(|name| is_generic(name))
        {
            return None;
        }
        let may_be_axis =
            |&column: &usize| !preview.is_row_name(column) && (preview.width() == 2 || self.moves(column));
        let mut moving = (0..preview.width()).rev().filter(may_be_axis);
        let (y, x) = (moving.next()?, moving.next()?);
        let counts = |column: usize| {
            let mut cells = preview.column(column).take(3).zip(0..);
            cells.all(|(cell, row)| [row, row + 1].iter().any(|&n| number(cell) == Some(n.into())))
        };
        moving.all(|column| self.starts_steady(column) || counts(column)).then_some(([x, y], Frame::Planar))
    }

    fn moves(&self, column: usize) -> bool {
        let values = self.preview.column(column).take(40).map(number);
        values.clone().zip(values.skip(1)).any(|(a, b)| a.zip(b).is_some_and(|(a, b)| a != b))
    }

    fn is_sparse(&self, column: usize) -> bool {
        self.preview.column(column).take(3).map(str::is_empty).eq([false, true, true])
    }

    /// Whether it is the same in the first three rows, or but for a slip in the first few.
    fn starts_steady(&self, column: usize) -> bool {
        let cells: Vec<_> = self.preview.column(column).take(8).collect();
        let repeats = |cells: &[&str]| cells.windows(2).filter(|pair| pair[0] == pair[1]).count();
        cells.iter().take(3).all(|cell| *cell == cells[0]) || repeats(&cells) >= 5 || self.is_sparse(column)
    }

    /// The rows at which a column takes a new value that lasts for at least `shortest` rows.
    fn changes(&self, column: usize, shortest: usize) -> Vec<usize> {
        let cells = self.preview.column(column).take(if column < WIDEST { usize::MAX } else { 0 });
        let (is_sparse, cells): (_, Vec<_>) = (self.is_sparse(column), cells.enumerate().collect());
        let runs = cells.chunk_by(|a, b| a.1 == b.1 || (is_sparse && b.1.is_empty()));
        let mut starts: Vec<_> = runs.filter(|run| run.len() >= shortest).map(|run| run[0]).collect();
        starts.dedup_by_key(|&mut (_, cell)| cell);
        starts.iter().skip(1).map(|&(row, _)| row).collect()
    }

    /// Of the columns that start steady, those that belong to whole outlines. `chosen` are the user's.
    fn naming(&self, mut steady: Vec<usize>, chosen: [Option<usize>; 2], xy: [usize; 2]) -> Vec<usize> {
        let point = |row: &Vec<String>| {
            xy.map(|column| row.get(column).and_then(|cell| number(cell)).unwrap_or(f64::NAN))
        };
        let points: Vec<_> = self.preview.rows.iter().map(point).collect();
        let ids: Vec<usize> = steady.iter().copied().filter(|&column| self.is_id(column)).collect();
        let starts: HashSet<usize> = ids.iter().flat_map(|&column| self.changes(column, 1)).collect();
        steady.retain(|&column| {
            chosen.contains(&Some(column))
                || self.changes(column, 1).iter().all(|row| starts.contains(row))
                || (ids.is_empty() && self.may_name(column))
                || self.changes_between_outlines(column, &points)
        });
        steady
    }

    /// Whether each of its values lasts long enough for an outline.
    fn may_name(&self, column: usize) -> bool {
        !self.numbers_points(column) && self.changes(column, 1) == self.changes(column, 3)
    }

    /// Whether it changes where rings end, if at all, but for slips. A height or a flag changes along the way.
    fn changes_between_outlines(&self, column: usize, points: &[[f64; 2]]) -> bool {
        let end_rings = |ends: &[usize]| {
            let runs = [0].iter().chain(ends).zip(ends);
            3 * runs.filter(|&(&start, &end)| is_unfinished(&points[start..end], points[end])).count()
                <= ends.len()
        };
        let lasting = self.changes(column, 3);
        end_rings(&self.changes(column, 1)) || (!lasting.is_empty() && end_rings(&lasting))
    }

    /// The one id column, or else all that could name an outline; and any others that it takes to tell outlines apart.
    fn key(&self, steady: &[usize], label: Option<usize>, [x, _]: [usize; 2]) -> Vec<usize> {
        let is_height = |column: usize| {
            let is_unnamed = self.preview.header.is_empty() && column > x;
            self.numbers_points(column)
                || (is_unnamed && self.preview.column(column).next().and_then(number).is_some())
        };
        let is_picture = |&column: &usize| {
            self.has_word(column, |word| ["image", "file", "frame", "slice"].contains(&word))
        };
        let mut key: Vec<usize> = steady.iter().copied().filter(|&column| self.is_id(column)).collect();
        if key.len() != 1 || steady.iter().any(is_picture) {
            key = steady.iter().copied().filter(|&column| !is_height(column)).collect();
            // An id should outlast a change of label.
            let is_alone = key.len() == 1;
            key.retain(|&column| is_alone || Some(column) != label);
        }
        let mut starts: HashSet<usize> = key.iter().flat_map(|&column| self.changes(column, 1)).collect();
        for &column in steady {
            let known = starts.len();
            starts.extend(self.changes(column, 1));
            key.extend((starts.len() > known).then_some(column));
        }
        // Ids may start afresh in each site or field of view.
        let cells =
            |row: usize| key.iter().map(|&column| self.preview.rows[row].get(column)).collect::<Vec<_>>();
        if starts.iter().chain(&[0]).map(|&row| cells(row)).collect::<HashSet<_>>().len() <= starts.len() {
            key.extend(steady.iter().filter(|&&column| !self.changes(column, 1).is_empty()));
        }
        key.sort_unstable();
        key.dedup();
        key
    }
}

/// Whether a heading says nothing, as `0`, `V1` and `Column 2` do.
fn is_generic(heading: &str) -> bool {
    let word =
        heading.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, ' ' | '_' | '.')).to_lowercase();
    ["", "v", "var", "column", "id"].contains(&&*word)
}
