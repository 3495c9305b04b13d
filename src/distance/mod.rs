//! Exact distances between series: pure functions on slices, which know nothing of what is stored.
//!
//! `D` is the inner distance between two series as they lie. `RD`, the rotation distance, is the least
//! `D` over all shifts of one of them. If `D` is a metric, `RD` obeys the triangle inequality too.

pub(crate) mod abandon;
mod comparison;
mod doubled;
mod dtw;
mod envelope;
mod interval;
mod lp;
mod metric;
#[cfg(test)]
pub(crate) mod plain;
mod scorer;
mod self_distances;
mod spectrum;
mod traits;

pub(crate) use comparison::{Alignment, Comparison, Pose};
pub(crate) use envelope::Envelope;
pub(crate) use interval::Interval;
pub(crate) use metric::F32_UNDERFLOW;
pub use metric::Metric;
pub(crate) use scorer::Scorer;
pub(crate) use self_distances::self_distances;
pub(crate) use spectrum::{Fourier, Spectrum, Transformer};
pub(crate) use traits::QueryTraits;
