//! Where a reader puts what it finds in one source. Every ring is checked here, a batch at a time.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::coordinates::Coordinates;
use super::record::{Key, Part, Record};
use super::rings::{self, Edges, Figure, Flaw, Mending};
use super::source::Source;
use super::{Preview, Summary};
use crate::vector::first_unfinite;
use crate::{Error, Geometry, Metadata, Outline, Progress, Result, Shape, Watcher};

/// A batch is handed on once it has this many numbers, so that it stays in the processor's cache.
const BATCH: usize = 1 << 18;

/// A record's fields weigh about as much as this many numbers.
const LIGHTEST_RECORD: usize = 128;

/// A format's reader. Each holds only the options that it needs.
pub(super) trait Reader {
    /// Gives the sink every record of the source, in order.
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()>;
}

/// A shape that has no id yet, with what its id is made of.
pub(super) struct Found {
    pub shape: Shape,
    pub key: Key,
    /// Its record's number in the source, from 0.
    pub ordinal: u64,
    /// The page or plane of a stack.
    pub frame: Option<usize>,
    /// Its number among its record's parts, if those are numbered.
    pub part: Option<usize>,
}

pub(super) type HandOn<'a> = dyn FnMut(Vec<Found>) -> Result<()> + Send + 'a;

/// What a sink does with every record.
#[derive(Clone, Copy)]
pub(super) struct Policy<'a> {
    /// Whether each part of a record is a shape, or only its largest.
    pub takes_all_parts: bool,
    /// Whether a record that gives no shape is an error, as where shapes are known only by their order.
    pub needs_every_record: bool,
    /// Whether all that is passed over is named.
    pub is_inspected: bool,
    /// Whether pictures are kept to be drawn.
    pub wants_previews: bool,
    pub watcher: &'a dyn Watcher,
    /// The size of the sources before this one.
    pub bytes_before: u64,
    /// The size of all sources.
    pub bytes: u64,
}

pub(super) struct Sink<'a> {
    pub summary: Summary,
    /// The page or plane of a stack that the next records are in.
    pub frame: Option<usize>,
    /// Whether the records are of a drawing or a map, whose holes are meant.
    pub is_drawing: bool,
    source: &'a Source,
    policy: Policy<'a>,
    records: u64,
    waiting: Vec<Waiting>,
    /// The numbers in `waiting`.
    size: usize,
    last_coordinates: Option<Coordinates>,
    hand_on: &'a mut HandOn<'a>,
}

struct Waiting {
    heading: Heading,
    content: Content,
}

/// A record, with its place among the others.
struct Heading {
    record: Record,
    ordinal: u64,
    frame: Option<usize>,
}

enum Content {
    Series(Geometry),
    Figure(Figure, Coordinates),
    Traced(Vec<Part>, Coordinates),
}

/// What the check made of a record.
enum Checked {
    Series(Geometry),
    Pieces { pieces: Vec<Piece>, mending: Mending },
    PassedOver(&'static str),
    Refused(String),
}

struct Piece {
    outline: Outline,
    fields: Metadata,
}

impl<'a> Sink<'a> {
    pub fn new(source: &'a Source, policy: Policy<'a>, hand_on: &'a mut HandOn<'a>) -> Self {
        Self {
            summary: if policy.is_inspected { Summary::detailed() } else { Summary::default() },
            frame: None,
            is_drawing: false,
            source,
            policy,
            records: 0,
            waiting: Vec::new(),
            size: 0,
            last_coordinates: None,
            hand_on,
        }
    }

    /// Records what the source turned out to be.
    pub fn read_as(&mut self, format: &'static str) {
        self.summary.files = [(format, 1)].into();
    }

    /// Records how a table is read.
    pub fn describe(&mut self, description: String) {
        self.summary.descriptions.entry(description).or_default().add(&self.source.name);
    }

    /// Passes over the whole source.
    pub fn stray(&mut self, why: &str) -> Result<()> {
        self.summary.pass_over(&self.source.name, if self.source.size == 0 { "an empty file" } else { why });
        Ok(())
    }

    /// Passes over a record, which keeps its number.
    pub fn pass_over(&mut self, record: Record, why: &str) {
        let heading = self.heading(record);
        self.summary.pass_over(self.name_of(&heading), why);
    }

    /// Counts a record that has become part of another, so that the later ones keep their numbers.
    pub fn skip(&mut self) {
        self.records += 1;
    }

    pub fn wants_previews(&self) -> bool {
        self.policy.wants_previews
    }

    pub fn show(&mut self, preview: Preview) {
        if let Some(details) = &mut self.summary.details {
            details.previews.push(preview);
        }
    }

    /// Fails if the user has asked for the work to stop.
    pub fn check_stop(&self) -> Result<()> {
        if self.stop_signal()() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Tells the same, for work that goes on while the sink is in use. Once it has said so, it goes on saying so.
    pub fn stop_signal(&self) -> impl Fn() -> bool + Sync + use<'a> {
        let Policy { watcher, bytes_before, bytes, .. } = self.policy;
        let source = self.source;
        let was_stopped = AtomicBool::new(false);
        move || {
            let done = (bytes_before + source.progress()) as f64 / bytes.max(1) as f64;
            let is_stopped =
                was_stopped.load(Relaxed) || watcher.watch(Progress { stage: "reading", done }).is_break();
            was_stopped.store(is_stopped, Relaxed);
            is_stopped
        }
    }

    /// `values` are the channels, one after another.
    pub fn push_series(&mut self, record: Record, values: Vec<f64>, channels: usize) -> Result<()> {
        if let Some(index) = first_unfinite(&values) {
            let cause = format!("value {index} is {}; every value must be a finite number", values[index]);
            return Err(Error::input(self.source.place(record.position), cause));
        }
        self.push(record, values.len(), Content::Series(Geometry::Series { values, channels }))
    }

    /// A record of any number of rings, as its source wrote them.
    pub fn push_figure(&mut self, record: Record, figure: Figure, coordinates: &Coordinates) -> Result<()> {
        self.note(coordinates);
        self.push(record, 2 * figure.points().count(), Content::Figure(figure, coordinates.clone()))
    }

    /// A record that was traced in pixels, whose rings cannot be other than sound.
    pub fn push_traced(&mut self, record: Record, parts: Vec<Part>, coordinates: &Coordinates) -> Result<()> {
        self.note(coordinates);
        let size = parts.iter().map(|part| 2 * part.outer.len()).sum();
        self.push(record, size, Content::Traced(parts, coordinates.clone()))
    }

    pub fn finish(mut self) -> Result<Summary> {
        self.flush()?;
        if self.summary.shapes == 0 {
            self.summary.coordinates.clear();
            if self.summary.passed_over.is_empty() {
                self.stray("no shape in it")?;
            }
        }
        Ok(self.summary)
    }

    fn note(&mut self, coordinates: &Coordinates) {
        if self.last_coordinates.as_ref() != Some(coordinates) {
            self.summary.coordinates.insert(coordinates.to_string(), 1);
            self.last_coordinates = Some(coordinates.clone());
        }
    }

    fn heading(&mut self, record: Record) -> Heading {
        self.records += 1;
        Heading { record, ordinal: self.records - 1, frame: self.frame }
    }

    fn push(&mut self, record: Record, size: usize, content: Content) -> Result<()> {
        let heading = self.heading(record);
        self.waiting.push(Waiting { heading, content });
        self.size += size.max(LIGHTEST_RECORD);
        if self.size >= BATCH { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.check_stop()?;
        self.size = 0;
        let waiting = std::mem::take(&mut self.waiting);
        let check = |Waiting { heading, content }| (heading, content.check());
        let is_light = waiting.len() < 2 || matches!(waiting[0].content, Content::Series(_));
        let checked: Vec<_> = match is_light {
            true => waiting.into_iter().map(check).collect(),
            false => waiting.into_par_iter().map(check).collect(),
        };
        let mut found = Vec::with_capacity(checked.len());
        for (heading, checked) in checked {
            let refusal = |cause: &str| Error::input(self.source.place(heading.record.position), cause);
            match checked {
                Checked::Series(series) => found.push(heading.into_found(series, Metadata::new(), None)),
                Checked::Pieces { pieces, mending } => {
                    for how in mending.sentences() {
                        self.summary.mend(self.name_of(&heading), how);
                    }
                    if mending.has_flat_ring {
                        self.summary.pass_over(self.name_of(&heading), NO_AREA);
                    }
                    self.choose_pieces(heading, pieces, &mut found);
                }
                Checked::PassedOver(why) if self.policy.needs_every_record => return Err(refusal(why)),
                Checked::PassedOver(why) => {
                    self.summary.pass_over(self.name_of(&heading), heading.record.why_empty.unwrap_or(why));
                }
                Checked::Refused(cause) => return Err(refusal(&cause)),
            }
        }
        self.summary.shapes += found.len();
        if found.is_empty() { Ok(()) } else { (self.hand_on)(found) }
    }

    /// Takes the largest piece, or all.
    fn choose_pieces(&mut self, mut heading: Heading, mut pieces: Vec<Piece>, found: &mut Vec<Found>) {
        let count = pieces.len();
        let is_picture = matches!(heading.record.key, Key::File);
        for (name, name_if_given) in [("parts", "given_parts"), ("holes", "given_holes")] {
            if let Some(given) = heading.record.metadata.remove(name) {
                heading.record.metadata.insert(name_if_given.to_owned(), given);
            }
        }
        heading.record.metadata.insert("parts".to_owned(), (count as i64).into());
        if count > 1 && !self.policy.takes_all_parts {
            let areas: Vec<f64> = pieces.iter().map(|piece| piece.outline.outer_area()).collect();
            let largest = (0..count).rev().max_by(|&a, &b| areas[a].total_cmp(&areas[b])).unwrap_or(0);
            pieces = vec![pieces.swap_remove(largest)];
            *if is_picture { &mut self.summary.objects } else { &mut self.summary.parts } += count - 1;
        }
        let are_numbered = self.policy.takes_all_parts && (count > 1 || is_picture);
        let Heading { record, ordinal, frame } = heading;
        let records = std::iter::repeat_n(record, pieces.len());
        for (number, (Piece { mut outline, mut fields }, record)) in
            pieces.into_iter().zip(records).enumerate()
        {
            outline.is_drawing = self.is_drawing;
            self.summary.holes += outline.holes.len();
            fields.insert("holes".to_owned(), (outline.holes.len() as i64).into());
            let heading = Heading { record, ordinal, frame };
            found.push(heading.into_found(
                Geometry::Outline(outline),
                fields,
                are_numbered.then_some(number),
            ));
        }
    }

    /// What a summary calls a record.
    fn name_of(&self, heading: &Heading) -> String {
        let name = &self.source.name;
        match &heading.record.key {
            Key::File => name.to_string(),
            Key::Own(key) => format!("{name}#{key}"),
            Key::Value(value) => format!("{name}#{value}"),
            Key::Ordinal => format!("{name}#{}", heading.ordinal),
        }
    }
}

impl Heading {
    fn into_found(self, geometry: Geometry, fields: Metadata, part: Option<usize>) -> Found {
        let Self { record, ordinal, frame } = self;
        let mut shape = Shape::new(String::new(), geometry);
        shape.position = record.position;
        shape.label = record.label;
        shape.metadata = record.metadata;
        shape.metadata.extend(fields);
        for (name, number) in [("frame", frame), ("part", part)] {
            shape.metadata.extend(number.map(|number| (name.to_owned(), (number as i64).into())));
        }
        Found { shape, key: record.key, ordinal, frame, part }
    }
}

const NO_AREA: &str = "a ring with no area";

impl Content {
    fn check(self) -> Checked {
        match self {
            Self::Series(series) => Checked::Series(series),
            Self::Traced(parts, coordinates) => pieces_of(parts, Mending::default(), &coordinates),
            Self::Figure(figure, coordinates) => check_figure(figure, &coordinates),
        }
    }
}

fn check_figure(mut figure: Figure, coordinates: &Coordinates) -> Checked {
    if coordinates.is_swapped {
        figure.polygons.iter_mut().flatten().flatten().for_each(|point| point.reverse());
    }
    // One bad feature should not keep a layer out. A list of points that is out of order was sorted, and whole.
    let is_list = figure.edges != Edges::Declared && figure.edges != Edges::Drawn;
    match rings::check(figure, coordinates.frame) {
        Ok((parts, mending)) => match parts.iter().map(|part| part.outer[0]).find(|&at| !coordinates.holds(at)) {
            Some([x, y]) => Checked::Refused(format!("({x:?}, {y:?}) lies off the map of {coordinates}")),
            None => pieces_of(parts, mending, coordinates),
        },
        Err(Flaw::OutOfOrder) if is_list => Checked::Refused(
            "the points are out of order, so that the line through them is a tangle; list them as they lie along \
             the outline"
                .to_owned(),
        ),
        Err(Flaw::OutOfOrder) => Checked::PassedOver("a ring whose points are out of order"),
        Err(Flaw::Unusable(cause)) => Checked::Refused(cause),
    }
}

fn pieces_of(parts: Vec<Part>, mut mending: Mending, coordinates: &Coordinates) -> Checked {
    let count = parts.len();
    let piece = |mut part: Part| Piece {
        fields: std::mem::take(&mut part.fields),
        outline: coordinates.outline(part),
    };
    let pieces: Vec<Piece> = parts.into_iter().map(piece).filter(|piece| piece.outline.has_area()).collect();
    mending.has_flat_ring |= pieces.len() < count;
    match pieces.is_empty() {
        true if mending.has_flat_ring => Checked::PassedOver(NO_AREA),
        true => Checked::PassedOver("no closed outline"),
        false => Checked::Pieces { pieces, mending },
    }
}
