//! A reading that stores nothing, and says what each thing was read as.

use serde::Serialize;

use super::coordinates::Coordinates;
use super::{Preview, Summary};
use crate::{Error, Geometry, Shape};

/// The most pictures that are kept to be drawn, of those with a doubt and of those without.
const MOST_PREVIEWS: usize = 300;

/// The most other shapes that are kept, and the most points in them all.
const MOST_SHAPES: usize = 600;
const MOST_POINTS: usize = 1 << 22;

/// What [`Inputs::inspect`](super::Inputs::inspect) found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Inspection {
    /// A line for each shape, each thing that was passed over and each damaged file, in order.
    pub lines: Vec<Inspected>,
    /// The account that storing would give.
    pub summary: Summary,
    /// How many pictures there were.
    pub pictures: usize,
    /// If drawings were asked for: the first few hundred pictures that have a doubt or nothing in them, and then the
    /// first few hundred of the rest.
    pub previews: Vec<Preview>,
    /// And the first few hundred shapes that come from no picture.
    pub shapes: Vec<Shape>,
    /// The error of each damaged file.
    pub damaged: Vec<Error>,
}

/// A shape, or something that gave none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Inspected {
    /// A shape's id, or else the name of the file or record.
    pub id: String,
    /// Its format, with a table's description. Or [`Inspected::PASSED_OVER`], or [`Inspected::UNREADABLE`].
    pub read_as: String,
    /// What an outline's coordinates were taken to mean.
    pub coordinates: Option<String>,
    /// Why it may not be what was wanted, or why it gave no shape.
    pub doubt: Option<String>,
}

impl Inspected {
    /// What something that holds no shape is read as.
    pub const PASSED_OVER: &str = "passed over";
    /// What a damaged file is read as.
    pub const UNREADABLE: &str = "unreadable";

    /// Whether it would be stored.
    pub fn is_shape(&self) -> bool {
        ![Self::PASSED_OVER, Self::UNREADABLE].contains(&&*self.read_as)
    }

    pub(super) fn no_shape(id: impl ToString, read_as: &str, why: impl ToString) -> Self {
        Self {
            id: id.to_string(),
            read_as: read_as.to_owned(),
            coordinates: None,
            doubt: Some(why.to_string()),
        }
    }
}

/// Gathers an inspection, one source after another.
#[derive(Default)]
pub(super) struct Inspector {
    pub draws: bool,
    found: Inspection,
    /// The previews with no doubt.
    sure: Vec<Preview>,
    /// The lines and shapes of the source that is being read. What it is read as is known only at its end.
    lines: Vec<Inspected>,
    shapes: Vec<Shape>,
    points: usize,
}

impl Inspector {
    pub fn new(draws: bool) -> Self {
        Self { draws, ..Self::default() }
    }

    pub fn note_shape(&mut self, shape: &Shape) {
        let (coordinates, points) = match &shape.geometry {
            Geometry::Outline(outline) => {
                (Some(Coordinates::of_outline(outline).to_string()), outline.points.len())
            }
            Geometry::Series { values, .. } => (None, values.len()),
        };
        let doubt = shape.metadata.get("doubt").map(ToString::to_string);
        self.lines.push(Inspected { id: shape.id.clone(), read_as: String::new(), coordinates, doubt });
        if self.draws
            && self.found.shapes.len() + self.shapes.len() < MOST_SHAPES
            && self.points < MOST_POINTS
        {
            self.points += points;
            self.shapes.push(shape.clone());
        }
    }

    /// Notes what was found before any source was opened.
    pub fn note_listing(&mut self, summary: &mut Summary, damaged: &[Error]) {
        self.note_source(summary);
        for error in damaged {
            let name = if let Error::Input { place, .. } = error { place } else { "" };
            self.note_damage(name, error);
        }
    }

    /// Ends a source that was read to its end.
    pub fn note_source(&mut self, summary: &mut Summary) {
        let format = summary.files.keys().map(ToString::to_string);
        let read_as = format.chain(summary.descriptions.keys().cloned()).collect::<Vec<_>>().join(": ");
        let lines = self.lines.drain(..).map(|line| Inspected { read_as: read_as.clone(), ..line });
        self.found.lines.extend(lines);

        let details = summary.details.take().unwrap_or_default();
        self.found.lines.extend(details.passed_over);
        self.found.pictures += details.previews.len();
        let shapes = std::mem::take(&mut self.shapes);
        if details.previews.is_empty() {
            self.found.shapes.extend(shapes);
        }
        for preview in details.previews {
            let is_sure = preview.doubt().is_none() && !preview.taken.is_empty();
            let kept = if is_sure { &mut self.sure } else { &mut self.found.previews };
            if kept.len() < MOST_PREVIEWS {
                kept.push(preview);
            }
        }
    }

    /// Ends a source that is damaged, and forgets its shapes.
    pub fn note_damage(&mut self, name: &str, error: &Error) {
        self.lines.clear();
        self.shapes.clear();
        self.found.lines.push(Inspected::no_shape(name, Inspected::UNREADABLE, error));
    }

    pub fn finish(mut self, summary: Summary, damaged: Vec<Error>) -> Inspection {
        self.found.previews.append(&mut self.sure);
        Inspection { summary, damaged, ..self.found }
    }
}
