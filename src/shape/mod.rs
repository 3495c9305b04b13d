//! Shapes as users give them, and the geometry that turns them into signatures.

mod crs;
mod detailed;
mod fit;
mod frame;
mod harmonics;
mod metadata;
mod multiscale;
mod offsets;
mod origin;
mod outline;
mod path;
mod plane;
mod polynomial;
mod radius;
mod recipe;
mod signature;
mod trim;

use std::borrow::Cow;
use std::sync::Arc;

pub use crs::Crs;
pub(crate) use detailed::{Example, LEARNED_TRAITS, Projection, STATISTICS};
pub(crate) use fit::{Ring, Turns, angle_of_shift};
pub use frame::{Frame, Units};
pub use metadata::{Metadata, Value};
pub(crate) use offsets::Offsets;
pub(crate) use origin::Origin;
pub(crate) use outline::Contour;
pub use outline::Outline;
pub(crate) use plane::LocalPlane;
pub(crate) use polynomial::check_degree;
pub use polynomial::{DEGREES, Polynomial};
#[cfg(feature = "formats")]
pub(crate) use recipe::resampled;
pub(crate) use recipe::{Choices, LARGEST_VALUE, Measured, MeasuredOutline, Recipe, SIZE_WEIGHTS};
pub(crate) use signature::{Dims, SignatureVersion};
pub use signature::{LENGTHS, MAX_CHANNELS, Signature};
pub(crate) use trim::TRIMS;

use crate::Error;

/// A shape to store or to search for.
///
/// ```
/// use ridx::Shape;
///
/// let shed = Shape::outline("shed", [[0.0, 0.0], [4.0, 0.0], [4.0, 3.0], [0.0, 3.0]])
///     .with_label("outbuilding")
///     .with_field("built", 1962);
/// let wave = Shape::series("wave", (0..64).map(|t| (f64::from(t) / 5.0).sin()));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shape {
    /// Its name, unique within an index.
    pub id: String,
    /// Its class.
    pub label: Option<String>,
    /// The file that it came from. [`Writer::replace`](crate::Writer::replace) goes by this too.
    pub source: Option<Arc<str>>,
    pub(crate) origin: Option<Arc<Origin>>,
    /// Where it is in that file, for error messages.
    pub position: Option<Position>,
    /// Anything else to keep with it.
    pub metadata: Metadata,
    /// The shape itself.
    pub geometry: Geometry,
}

/// What a shape is made of.
#[derive(Clone, Debug)]
pub enum Geometry {
    /// A cyclic series.
    Series {
        /// The channels, one after another.
        values: Vec<f64>,
        /// How many there are.
        channels: usize,
    },
    /// A closed outline.
    Outline(Outline),
}

impl Geometry {
    /// Its outline, if it is one.
    pub fn outline(&self) -> Option<&Outline> {
        match self {
            Self::Outline(outline) => Some(outline),
            Self::Series { .. } => None,
        }
    }
}

/// A place in an input file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// A line of text, counted from 1.
    Line(u64),
    /// A row of an array, counted from 0.
    Row(u64),
    /// A feature, annotation or specimen, counted from 0.
    Record(u64),
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Row(row) => write!(f, "row {row}"),
            Self::Record(record) => write!(f, "record {record}"),
        }
    }
}

impl Shape {
    /// A shape with nothing but an id and its geometry.
    pub fn new(id: impl Into<String>, geometry: Geometry) -> Self {
        Self {
            id: id.into(),
            label: None,
            source: None,
            origin: None,
            position: None,
            metadata: Metadata::new(),
            geometry,
        }
    }

    /// A cyclic series with one channel.
    pub fn series(id: impl Into<String>, values: impl IntoIterator<Item: Into<f64>>) -> Self {
        Self::channels(id, 1, values)
    }

    /// A cyclic series with several channels, given one after another.
    pub fn channels(
        id: impl Into<String>,
        channels: usize,
        values: impl IntoIterator<Item: Into<f64>>,
    ) -> Self {
        Self::new(id, Geometry::Series { values: values.into_iter().map(Into::into).collect(), channels })
    }

    /// A closed outline with y upward. It may start anywhere and run either way.
    pub fn outline(id: impl Into<String>, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self::new(id, Geometry::Outline(Outline::new(points.into_iter().collect(), Frame::Planar)))
    }

    /// Sets the label.
    #[must_use]
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Sets the source.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Arc<str>>) -> Self {
        self.source = Some(source.into());
        self
    }

    /// Sets a field of the metadata.
    #[must_use]
    pub fn with_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.metadata.insert(name.into(), value.into());
        self
    }

    /// Its outline, trimmed as an index would. No polynomial depends on place or size, so those need not be kept.
    pub(crate) fn outline_for_polynomial(&self, trim: Option<f64>) -> Result<Cow<'_, Outline>, Error> {
        let outline = self
            .geometry
            .outline()
            .ok_or_else(|| self.error("this is a series, and a polynomial needs an outline"))?;
        if trim.is_none() {
            return Ok(Cow::Borrowed(outline));
        }
        let contour =
            outline.trimmed_contour(outline::KEPT_POINTS, trim).map_err(|cause| self.error(cause))?;
        let points = contour.kept.iter().map(|point| [point.re, point.im]).collect();
        Ok(Cow::Owned(Outline::new(points, Frame::Planar)))
    }

    /// An error that says where this shape came from.
    pub(crate) fn error(&self, cause: impl ToString) -> Error {
        let place = match (&self.source, self.position) {
            (Some(source), Some(position)) => format!("{source}, {position}"),
            _ => self.id.clone(),
        };
        Error::input(place, cause)
    }
}
