//! Traits: numbers for the whole shape, which follow the channels of a signature and which no pose changes.
//!
//! A trait `t` counts as a channel would that had the value `t / √n` at each of its `n` points. So it is harmonic 0 of
//! a spectrum, and every bound on a spectrum holds for it. Only DTW sees no such channel, as there is nothing to warp.

use super::Metric;
use super::metric::SUM_ROUNDING;

/// One query's traits.
#[derive(Clone)]
pub(crate) struct QueryTraits {
    values: Vec<f32>,
    metric: Metric,
    /// The norm of a constant channel whose Euclidean norm is 1.
    weight: f64,
}

/// The part of a distance that lies between two shapes' traits.
#[derive(Clone, Copy)]
pub(crate) struct TraitGap {
    metric: Metric,
    distance: f64,
}

impl QueryTraits {
    pub fn new(values: &[f32], metric: Metric, length: usize) -> Self {
        Self { values: values.to_vec(), metric, weight: (length as f64).powf(metric.p().recip() - 0.5) }
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// `None` if the traits alone put the shape beyond `limit`.
    #[inline]
    pub fn gap_within(&self, stored: &[f32], limit: f64) -> Option<TraitGap> {
        let both = std::iter::once((&self.values[..], stored));
        let distance =
            self.weight * self.metric.distance(both, limit / self.weight * SUM_ROUNDING, &mut 0)?;
        (distance <= limit).then_some(TraitGap { metric: self.metric, distance })
    }
}

impl TraitGap {
    /// How far apart the channels may be, if the whole distance is to be within `limit`. It errs on the far side.
    pub fn rest_of(self, limit: f64) -> f64 {
        let p = self.metric.p();
        if self.distance == 0.0 || p.is_infinite() {
            return limit;
        }
        // A power multiplies the rounding of its base by its exponent.
        let share = 1.0 - (self.distance / limit).powf(p) + (SUM_ROUNDING - 1.0) * p;
        limit * share.min(1.0).powf(p.recip()) * SUM_ROUNDING
    }

    /// The whole distance, given that between the channels.
    pub fn with_channels(self, channels: f64) -> f64 {
        let larger = self.distance.max(channels);
        let smaller = self.distance.min(channels);
        match self.metric {
            _ if smaller == 0.0 => larger,
            Metric::L1 => larger + smaller,
            Metric::L2 => (larger * larger + smaller * smaller).sqrt(),
            Metric::LINF => larger,
            other => larger * (1.0 + (smaller / larger).powf(other.p())).powf(other.p().recip()),
        }
    }
}
