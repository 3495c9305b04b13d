//! What a reader finds, before it is a shape.

use crate::{Frame, Metadata, Outline, Position};

/// The most points in one outline.
pub(super) const MOST_POINTS: usize = 1 << 24;

/// All that a file says of a shape, but for its geometry.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub key: Key,
    pub position: Option<Position>,
    pub label: Option<String>,
    pub metadata: Metadata,
}

/// What follows the path in an id.
#[derive(Clone, Default)]
pub(super) enum Key {
    /// The record's number in its file, from 0.
    #[default]
    Ordinal,
    Own(String),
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
        self.label = ["label", "class", "classification.name"]
            .into_iter()
            .find_map(named)
            .map(|(_, value)| value.to_string());
        self.metadata.remove("label");
        self
    }
}

/// One outer ring.
#[derive(Clone)]
pub(super) struct Part {
    pub outline: Outline,
    pub holes: usize,
    /// For a part that was traced in an image.
    pub touches_border: Option<bool>,
}

impl Part {
    /// Its frame is planar until it is told otherwise.
    pub fn new(points: Vec<[f64; 2]>, holes: usize) -> Self {
        Self { outline: Outline::new(points, Frame::Planar), holes, touches_border: None }
    }

    /// An outer ring and then its holes.
    pub fn polygon<Ring>(rings: &[Ring], points: impl Fn(&Ring) -> Vec<[f64; 2]>) -> Option<Self> {
        Some(Self::new(points(rings.first()?), rings.len() - 1))
    }

    /// A line is a part only if it ends where it starts.
    pub fn line(points: Vec<[f64; 2]>) -> Option<Self> {
        (points.first() == points.last()).then(|| Self::new(points, 0))
    }
}
