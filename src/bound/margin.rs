//! Converts between an index's distances and the `f32` Euclidean bounds on them, rounding outward.
//!
//! A stored bound is good to a few `f32` roundings of `‖x‖`, and `‖x‖ ≤ ‖q‖ + D(q, x)`. So a margin has a part that
//! grows with the query's norm, and a part that grows with the distance.

use crate::codec::Head;

/// About 17 `ε`: the roundings of a stored value, of the query's, and of a norm over 24 of their differences.
const PER_QUERY_NORM: f64 = 2e-6;

/// The same roundings for the part of `‖x‖` that is the distance, those of the conversions here, and the
/// 2.5·10⁻⁶ by which axes may stretch a distance, with room to spare.
const PER_DISTANCE: f64 = 1e-5;

/// Harmonic 0 is a sum in `f64` of up to 4,096 values, from which the baseline is taken: 4,096 `ε` of the baseline.
const PER_BASELINE: f64 = 1e-12;

/// A sketch's kernel allows 10⁻³⁰ for squares that underflow. This is its root, and serves the magnitudes too.
const UNDERFLOW: f64 = 1e-15;

#[derive(Clone, Copy)]
pub(crate) struct Margin {
    /// The most that a bound can be, for each unit of the index's distance.
    factor: f64,
    per_factor: f64,
    slack: f64,
}

impl Margin {
    /// `factor` is the most that an exact bound can be, for each unit of the index's distance. `query_energy` is
    /// `‖q‖²` without the head's baseline.
    pub fn new(factor: f64, query_energy: f32, head: &Head) -> Self {
        let factor = factor * (1.0 + PER_DISTANCE);
        let baseline: f64 = head.baseline().iter().map(|base| base.abs()).sum();
        let slack = PER_QUERY_NORM * f64::from(query_energy.sqrt()) + PER_BASELINE * baseline + UNDERFLOW;
        Self { factor, per_factor: factor.recip(), slack }
    }

    /// The largest lower bound that a shape at this distance can have.
    pub fn radius(self, distance: f64) -> f32 {
        (distance * self.factor + self.slack) as f32
    }

    /// The least distance of a shape with this lower bound. It may be negative.
    pub fn least_distance(self, lower: f32) -> f64 {
        (f64::from(lower) - self.slack) * self.per_factor
    }

    /// The greatest distance of a shape with this upper bound, under the Euclidean metric only.
    pub fn greatest_distance(self, upper: f32) -> f64 {
        f64::from(upper) * self.factor + self.slack
    }
}
