//! Distances that are only known to lie between two values.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// A distance of which nothing is known.
    pub const UNKNOWN: Self = Self { low: 0.0, high: f64::INFINITY };

    pub fn around(value: f64, error: f64) -> Self {
        Self { low: value - error, high: value + error }
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    /// The least difference between a value here and a value there.
    ///
    /// With both measured from one centre, `|RD(Q, C) - RD(X, C)| ≤ RD(Q, X)`.
    pub fn gap(self, other: Self) -> f64 {
        (self.low - other.high).max(other.low - self.high).max(0.0)
    }
}
