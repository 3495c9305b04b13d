//! Exact distances, and the sketches and bounds that spare most of them: pure functions on slices.
//!
//! `D` is the inner distance between two series as they lie. `RD`, the rotation distance, is the least
//! `D` over all shifts of one of them. If `D` is a metric, `RD` obeys the triangle inequality too.

mod envelope;
mod gauge;
mod head;
mod lanes;
mod laps;
mod lp;
pub(crate) mod magnitudes;
mod metric;
mod profile;
mod scorer;
mod sketch;
mod spectrum;
mod sweep;
mod warp;

pub(crate) use gauge::Gauge;
pub(crate) use head::{Coefficient, Head, Heads, Projection};
pub use metric::Metric;
pub(crate) use profile::{Profile, Profiler};
pub(crate) use scorer::{Alignment, Comparison, Pose, Scorer, self_distances};
pub(crate) use sketch::{Brief, Code, Full, Quad};
pub(crate) use spectrum::{Fourier, Spectrum, Transformer};
pub(crate) use sweep::{Probe, Sweep, Sweeper, Tagged};

/// How many shapes, or shifts, a kernel takes at once: one AVX-512 vector, two of AVX2, four of NEON.
pub(crate) const LANES: usize = 16;

/// Distances below this may have underflowed in `f32`.
const UNDERFLOW: f64 = 1e-16;

/// A distance that is only known to lie between two values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub fn around(value: f64, error: f64) -> Self {
        Self { low: value - error, high: value + error }
    }

    /// The least difference between a value here and a value there.
    ///
    /// With both measured from one centre, `|RD(Q, C) - RD(X, C)| ≤ RD(Q, X)`.
    pub fn gap(self, other: Self) -> f64 {
        (self.low - other.high).max(other.low - self.high).max(0.0)
    }
}
