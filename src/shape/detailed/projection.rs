//! From statistics to traits.

use std::sync::LazyLock;

use super::{LEARNED_TRAITS, STANDARD_TRAITS, STATISTICS, weights};
use crate::vector::vectorised;

/// A weight is within this, so that traits stay far within what the bounds can square.
const LARGEST_WEIGHT: f32 = 1e6;

/// A linear map. It has a row for each statistic, with what one unit of that adds to each trait.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Projection(Vec<f32>);

impl Projection {
    /// From [`LEARNED_TRAITS`] weights for each statistic. `None` if one is out of range.
    pub fn learned(weights: Vec<f32>) -> Option<Self> {
        debug_assert_eq!(weights.len(), STATISTICS * LEARNED_TRAITS);
        weights.iter().all(|weight| weight.abs() <= LARGEST_WEIGHT).then_some(Self(weights))
    }

    /// The one that serves all data, until an index learns its own.
    pub fn standard() -> &'static Self {
        static STANDARD: LazyLock<Projection> = LazyLock::new(|| {
            Projection(
                weights::ROWS.as_flattened().iter().map(|&weight| weight as f32 * weights::UNIT).collect(),
            )
        });
        &STANDARD
    }

    /// The traits that the standard projection gives, or a learned one.
    pub fn width(is_learned: bool) -> usize {
        if is_learned { LEARNED_TRAITS } else { STANDARD_TRAITS }
    }

    pub fn columns(&self) -> usize {
        self.0.len() / STATISTICS
    }

    /// Row after row.
    pub fn weights(&self) -> &[f32] {
        &self.0
    }

    pub fn traits(&self, statistics: &[f32]) -> Vec<f64> {
        let mut traits = vec![0.0; self.columns()];
        vectorised!(_simd => for (&statistic, row) in statistics.iter().zip(self.0.chunks_exact(traits.len())) {
            for (sum, &weight) in traits.iter_mut().zip(row) {
                *sum += f64::from(statistic) * f64::from(weight);
            }
        });
        traits
    }
}
