//! How records, and each summary of a series, are encoded. Any change here is a change to format-spec.md, and needs a new version.
//!
//! `segment` lays these codes out in regions, and `bound` turns them into bounds on distances.

mod axes;
mod head;
mod magnitudes;
mod paa;
pub(crate) mod polynomial;
pub(crate) mod record;
mod sketch;

pub(crate) use axes::Axes;
pub(crate) use head::{Baseline, Coefficient, Head, Heads, TruncatedSpectrum, Truncations};
pub(crate) use magnitudes::{BoxSides, MagnitudeBlock, MagnitudeGrid};
pub(crate) use paa::{Paa, PaaRow};
pub(crate) use record::{Field, Record, ValueRef};
pub(crate) use sketch::{Brief, Code, Full, Quad, Sketch};
