//! Finds the columns that hold x and y, and those that tell one outline from the next.

use std::collections::{BTreeSet, HashSet};

use super::cells::number;
use super::description::Stray;
use super::headings::{LABELS, Words, is_generic};
use super::sample::Table;
use super::{TableReader, breaks};
use crate::input::Format;
use crate::input::coordinates::Coordinates;
use crate::input::rings::Point;
use crate::{Frame, Result};

/// Headings of x and of y, and what they declare.
struct Axes {
    x: &'static [&'static str],
    y: &'static [&'static str],
    frame: Frame,
}

const AXES: [Axes; 3] = [
    Axes { x: &["x", "easting", "xcoord"], y: &["y", "northing", "ycoord"], frame: Frame::Planar },
    Axes { x: &["col", "column"], y: &["row"], frame: Frame::Image },
    Axes { x: &["lon", "long", "lng", "longitude"], y: &["lat", "latitude"], frame: Frame::LonLat },
];

/// Words that tell apart two measurements of one coordinate.
const UNITS: [&str; 12] =
    ["px", "pixel", "pixels", "m", "cm", "mm", "um", "µm", "local", "global", "raw", "scaled"];

/// With more columns than this that change from row to row, a table lists objects, and not an outline.
const MOST_MEASURES: usize = 3;

/// A table with more columns than this holds no points.
const WIDEST: usize = 1000;

/// A value that lasts for fewer rows than an outline has is a slip.
pub(super) const SHORTEST_RUN: usize = 3;

pub(super) enum Found {
    Columns(PointColumns),
    Stray(Stray),
    Nothing,
}

pub(super) struct PointColumns {
    pub xy: [usize; 2],
    pub coordinates: Coordinates,
    /// Those whose cells together are an outline's key. With none, empty rows part the outlines.
    pub key: Vec<usize>,
    /// Those that stay the same along an outline, the key's among them.
    pub steady: Vec<usize>,
    /// Those of them that are filled on an outline's first row only, as merged cells are saved.
    pub sparse: Vec<usize>,
    pub label: Option<usize>,
    /// One that counts the points, and so starts again with each outline.
    pub counter: Option<usize>,
    /// napari's.
    pub shape_type: Option<usize>,
}

impl PointColumns {
    pub fn find(table: &Table, reader: &TableReader) -> Result<Found> {
        let told = &reader.options.columns;
        if table.width() > WIDEST && told.xy.is_none() {
            return Ok(Found::Nothing);
        }
        let survey = Survey::new(table);
        if told.xy.is_none() && table.find(&["axis-0"]).is_some() {
            return Ok(survey.napari());
        }
        let xy = match &told.xy {
            Some([x, y]) => [table.require(x)?, table.require(y)?],
            None => match survey.headed_axes().or_else(|| survey.unheaded_axes()) {
                Some(xy) => xy,
                None => return Ok(Found::Nothing),
            },
        };
        let others = (0..table.width().min(WIDEST)).filter(|column| !xy.contains(column));
        let (steady, mut changing): (Vec<_>, Vec<_>) = others.partition(|&column| survey.is_steady(column));
        let counter = changing.iter().copied().find(|&column| survey.counts_rows(column));
        let has_ids = steady.iter().any(|&column| survey.words(column).names_outlines());
        changing.retain(|&column| !survey.words(column).belongs_to_points());
        if told.xy.is_none() && reader.format != Format::Points {
            let stray = |why| Ok(Found::Stray(Stray { why, remedy: Some(["columns", "x=A,y=B"]) }));
            if survey.has_rival_axes() {
                return stray("several pairs of x and y columns; put each outline below the last");
            } else if changing
                .iter()
                .any(|&column| survey.words(column).any_of(&["area", "perimeter", "perim"]))
            {
                return stray("a table of measurements, with a row for each object");
            } else if changing.len() > MOST_MEASURES && !has_ids {
                return Ok(Found::Nothing);
            }
        }

        let label = told.label.as_deref().map(|name| table.require(name)).transpose()?;
        let named = |name: Option<&str>| table.find(name.as_slice());
        let mut key = told.id.iter().map(|name| table.require(name)).collect::<Result<Vec<_>>>()?;
        let chosen: Vec<usize> = key
            .iter()
            .copied()
            .chain(label)
            .chain(named(reader.naming_fields.label))
            .chain(named(reader.naming_fields.id))
            .collect();
        let steady = survey.of_whole_outlines(steady, &chosen, xy);
        if key.is_empty() {
            survey.check_sorted(&changing, &steady)?;
            key =
                survey.key(&steady, label.or(named(reader.naming_fields.label)).or(table.find(&LABELS)), xy);
        }
        let frame =
            AXES.iter().find(|axes| survey.words(xy[0]).any_of(axes.x) && survey.words(xy[1]).any_of(axes.y));
        Ok(Found::Columns(Self {
            xy,
            coordinates: Coordinates::of(frame.map_or(Frame::Planar, |axes| axes.frame)),
            sparse: steady.iter().copied().filter(|&column| survey.is_sparse(column)).collect(),
            key,
            steady,
            label,
            counter,
            shape_type: None,
        }))
    }

    pub fn describe(&self, table: &Table) -> String {
        let [x, y] = self.xy.map(|column| table.name(column));
        let key: Vec<String> = self.key.iter().map(|&column| table.name(column)).collect();
        match key.is_empty() {
            true => format!("columns x={x},y={y}, and an empty row between outlines"),
            false => format!("columns x={x},y={y},id={}", key.join("+")),
        }
    }
}

struct Survey<'a> {
    table: &'a Table<'a>,
    /// For each column.
    words: Vec<Words>,
}

impl<'a> Survey<'a> {
    fn new(table: &'a Table) -> Self {
        Self { table, words: (0..table.width()).map(|column| Words::of(table.heading(column))).collect() }
    }

    fn words(&self, column: usize) -> &Words {
        &self.words[column]
    }

    /// napari lists its axes from the slowest to the fastest, so that x is last.
    fn napari(&self) -> Found {
        let table = self.table;
        let axes: Vec<usize> = (0..).map_while(|axis| table.find(&[&format!("axis-{axis}")])).collect();
        let (Some(index), Some(shape_type), [planes @ .., y, x]) =
            (table.find(&["index"]), table.find(&["shape-type"]), &axes[..])
        else {
            return Found::Stray(Stray { why: "a napari layer that is not shapes", remedy: None });
        };
        Found::Columns(PointColumns {
            xy: [*x, *y],
            coordinates: Coordinates::PIXELS,
            key: vec![index],
            steady: [&[index, shape_type], planes].concat(),
            sparse: Vec::new(),
            label: None,
            counter: None,
            shape_type: Some(shape_type),
        })
    }

    /// The columns that have just one of these headings, or else those that have it as a word.
    fn headed(&self, names: &[&str]) -> Vec<usize> {
        let all = || 0..self.table.width();
        let exactly = |name: &&str| {
            let columns = all().filter(|&column| self.table.heading(column).eq_ignore_ascii_case(name));
            Some(columns.collect::<Vec<_>>()).filter(|columns| !columns.is_empty())
        };
        let loosely = |&column: &usize| self.words(column).any_of(names) && !self.words(column).has_number();
        names.iter().find_map(exactly).unwrap_or_else(|| all().filter(loosely).collect())
    }

    /// `centre_x` stays the same along an outline, and so gives way to `x_mm`.
    fn headed_axes(&self) -> Option<[usize; 2]> {
        let first = |names| self.headed(names).into_iter().min_by_key(|&column| self.is_steady(column));
        AXES.iter().find_map(|axes| Some([first(axes.x)?, first(axes.y)?]).filter(|[x, y]| x != y))
    }

    /// Whether outlines stand side by side. Pairs that name different units are taken for one outline.
    fn has_rival_axes(&self) -> bool {
        let are_several = |names| {
            let mut columns = self.headed(names);
            columns.retain(|&column| !self.is_steady(column));
            let units = |&column: &usize| UNITS.map(|unit| self.words(column).any_of(&[unit]));
            columns.iter().map(units).collect::<HashSet<_>>().len() < columns.len()
        };
        AXES.iter().any(|axes| are_several(axes.x) && are_several(axes.y))
    }

    /// Without headings, x and y are the only two columns of numbers that neither count rows nor name outlines.
    fn unheaded_axes(&self) -> Option<[usize; 2]> {
        let table = self.table;
        if table.width() > 4 || table.sample.len() < 3 || !table.headings.iter().all(|name| is_generic(name))
        {
            return None;
        }
        let counts = |column: usize| self.counts_rows(column);
        let is_numbers = |column: usize| table.column(column).take(3).any(|cell| number(cell).is_some());
        let mut columns: Vec<usize> =
            (0..table.width()).filter(|&column| !table.is_row_name(column) && is_numbers(column)).collect();
        for is_no_axis in [&(|column| self.is_steady(column)) as &dyn Fn(usize) -> bool, &counts] {
            while let Some(place) =
                columns.iter().position(|&column| is_no_axis(column)).filter(|_| columns.len() > 2)
            {
                columns.remove(place);
            }
        }
        columns.try_into().ok()
    }

    /// Whether a column starts 0, 1, 2 or 1, 2, 3.
    fn counts_rows(&self, column: usize) -> bool {
        let start: Vec<_> = self.table.column(column).take(3).map(number).collect();
        [0.0, 1.0].iter().any(|first| start == [Some(*first), Some(first + 1.0), Some(first + 2.0)])
    }

    fn is_sparse(&self, column: usize) -> bool {
        self.table.column(column).take(3).map(str::is_empty).eq([false, true, true])
    }

    /// Whether it keeps its value from row to row, in at least three rows of five.
    fn is_steady(&self, column: usize) -> bool {
        5 * self.changes(column, 1).len() < 2 * self.table.sample.len()
    }

    /// The rows at which a column takes a new value that lasts for at least `shortest` rows.
    fn changes(&self, column: usize, shortest: usize) -> Vec<usize> {
        let is_sparse = self.is_sparse(column);
        let cells: Vec<(usize, &str)> = self.table.column(column).enumerate().collect();
        let runs = cells.chunk_by(|(_, a), (_, b)| a == b || (is_sparse && b.is_empty()));
        let mut starts: Vec<_> = runs.filter(|run| run.len() >= shortest).map(|run| run[0]).collect();
        starts.dedup_by_key(|&mut (_, cell)| cell);
        starts.iter().skip(1).map(|&(row, _)| row).collect()
    }

    fn has_slips(&self, column: usize) -> bool {
        // The sample may end anywhere in an outline.
        let is_clear = |&row: &usize| self.table.is_whole || row + SHORTEST_RUN <= self.table.sample.len();
        !self.changes(column, 1).into_iter().filter(is_clear).eq(self.changes(column, SHORTEST_RUN))
    }

    /// Rows that are sorted by their points, and not by their outlines, have an id that comes round again.
    fn check_sorted(&self, changing: &[usize], steady: &[usize]) -> Result<()> {
        let repeats = |column: usize| {
            2 * self.table.column(column).collect::<HashSet<_>>().len() < self.table.sample.len()
        };
        let shuffled =
            changing.iter().find(|&&column| self.words(column).names_outlines() && repeats(column));
        match shuffled.filter(|_| !steady.iter().any(|&column| self.words(column).names_outlines())) {
            Some(&column) => Err(self.table.source.error(format!(
                "the rows of one outline must come together; sort them by {:?}",
                self.table.name(column)
            ))),
            None => Ok(()),
        }
    }

    /// Of the steady columns, those that belong to whole outlines, and not to stretches of one. `chosen` are the user's.
    fn of_whole_outlines(&self, steady: Vec<usize>, chosen: &[usize], xy: [usize; 2]) -> Vec<usize> {
        let point = |row: &super::OwnedRow| xy.map(|column| number(row.cell(column)).unwrap_or(f64::NAN));
        let points: Vec<Point> =
            if steady.is_empty() { Vec::new() } else { self.table.sample.iter().map(point).collect() };
        let ids: Vec<usize> =
            steady.iter().copied().filter(|&column| self.words(column).names_outlines()).collect();
        let new_ids: HashSet<usize> = ids.iter().flat_map(|&column| self.changes(column, 1)).collect();
        let ends_rings = |changes: &[usize]| {
            let limits: Vec<usize> =
                [0].into_iter().chain(changes.iter().copied()).chain([points.len()]).collect();
            let goes_on =
                |three: &&[usize]| breaks::goes_on(&points[three[0]..three[1]], &points[three[1]..three[2]]);
            3 * limits.windows(3).filter(goes_on).count() <= changes.len()
        };
        let is_whole = |&column: &usize| {
            let changes = self.changes(column, SHORTEST_RUN);
            let may_name =
                ids.is_empty() && !self.words(column).belongs_to_points() && !self.has_slips(column);
            may_name || changes.iter().all(|row| new_ids.contains(row)) || ends_rings(&changes)
        };
        steady
            .into_iter()
            .filter(is_whole)
            .chain(chosen.iter().copied())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// The one id column, or else all that could name an outline; and any others that it takes to tell outlines apart.
    fn key(&self, steady: &[usize], label: Option<usize>, [x, _]: [usize; 2]) -> Vec<usize> {
        let table = self.table;
        let is_height = |column: usize| {
            table.headings.is_empty() && column > x && table.column(column).next().and_then(number).is_some()
        };
        let is_picture = |&column: &usize| self.words(column).any_of(&["image", "file", "frame", "slice"]);
        let mut key: BTreeSet<usize> =
            steady.iter().copied().filter(|&column| self.words(column).names_outlines()).collect();
        if key.len() != 1 || steady.iter().any(is_picture) {
            let may_name = |&column: &usize| {
                !self.words(column).belongs_to_points() && !is_height(column) && !self.has_slips(column)
            };
            key.extend(steady.iter().copied().filter(may_name));
            // An id should outlast a change of label.
            if let Some(label) = label.filter(|_| key.len() > 1) {
                key.remove(&label);
            }
        }
        let mut starts: HashSet<usize> = key.iter().flat_map(|&column| self.changes(column, 1)).collect();
        for &column in steady {
            let known = starts.len();
            starts.extend(self.changes(column, SHORTEST_RUN));
            // A slip on an outline's first row makes its column seem to change a row late.
            if starts.len() > known
                && !(self.has_slips(column)
                    && self.changes(column, SHORTEST_RUN).iter().all(|row| starts.contains(&(row - 1))))
            {
                key.insert(column);
            }
        }
        // Ids may start afresh in each site or field of view.
        let cells = |row: usize| key.iter().map(|&column| table.sample[row].cell(column)).collect::<Vec<_>>();
        let firsts: HashSet<usize> =
            key.iter().flat_map(|&column| self.changes(column, SHORTEST_RUN)).chain([0]).collect();
        if firsts.iter().map(|&row| cells(row)).collect::<HashSet<_>>().len() < firsts.len() {
            key.extend(steady.iter().filter(|&&column| !self.changes(column, SHORTEST_RUN).is_empty()));
        }
        key.into_iter().collect()
    }
}
