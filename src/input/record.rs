//! What a reader finds, before it is a shape.

use super::rings::{Point, Ring};
use crate::{Metadata, Position};

/// The most points in one ring.
pub(super) const MOST_POINTS: usize = 1 << 24;

/// All that a file says of a shape, but for its geometry.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub key: Key,
    pub position: Option<Position>,
    pub label: Option<String>,
    pub metadata: Metadata,
    /// Why it has no rings, if there is more to say than that.
    pub why_empty: Option<&'static str>,
}

/// What follows the path in an id.
#[derive(Clone, Default)]
pub(super) enum Key {
    /// The record's number in its file, from 0.
    #[default]
    Ordinal,
    /// The id that the file gives it.
    Own(String),
    /// Its value in a label mask, which means nothing outside its picture.
    Value(u32),
    /// Nothing: the file is the record.
    File,
}

impl Record {
    pub fn at(position: Position) -> Self {
        Self { position: Some(position), ..Self::default() }
    }

    /// Takes a key of its own, unless that is missing or empty.
    pub fn named(self, key: Option<impl ToString>) -> Self {
        let own = key.map(|key| key.to_string()).filter(|key| !key.is_empty());
        Self { key: own.map_or(Key::Ordinal, Key::Own), ..self }
    }

    /// Takes the fields, of which one called `label`, or else `class`, is the label.
    pub fn with_fields(mut self, fields: Metadata) -> Self {
        self.metadata = fields;
        let named = |wanted: &str| self.metadata.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        let label = ["label", "class", "classification.name"].into_iter().find_map(named);
        self.label = label.map(|(_, value)| value.to_string());
        self.metadata.remove("label");
        self
    }
}

/// One piece of a record, whose rings are sound.
#[derive(Clone, Default)]
pub(super) struct Part {
    pub outer: Ring,
    pub holes: Vec<Ring>,
    /// For a part that was traced, the area of its pixels.
    pub counted_area: Option<f64>,
    /// Fields of this part alone.
    pub fields: Metadata,
}

impl Part {
    pub fn new(outer: Ring, holes: Vec<Ring>) -> Self {
        Self { outer, holes, ..Self::default() }
    }

    pub fn map_points(&mut self, map: impl Fn(Point) -> Point) {
        self.holes.iter_mut().flatten().chain(&mut self.outer).for_each(|point| *point = map(*point));
    }
}
