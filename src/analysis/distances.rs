//! The distance between every two shapes.

use rayon::prelude::*;

use crate::{Error, Query, Result, RowAddress};

/// A symmetric matrix with zeros on its diagonal.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Distances {
    /// The rows and columns, in the order in which the shapes were added.
    pub ids: Vec<String>,
    /// What lies above the diagonal, row after row, as SciPy's `pdist` gives it.
    pub condensed: Vec<f64>,
}

impl Distances {
    /// The most shapes, whose matrix takes 1.6 GB.
    pub const MOST_SHAPES: usize = 20_000;
    /// The most under DTW, where a pair takes about a hundred times as long.
    pub const MOST_WARPED: usize = 5_000;

    /// The greatest that is finite, or 0.
    pub fn greatest(&self) -> f64 {
        self.condensed.iter().copied().filter(|distance| distance.is_finite()).fold(0.0, f64::max)
    }

    /// The distance between two shapes, by their positions in `ids`.
    pub fn get(&self, a: usize, b: usize) -> f64 {
        if a == b {
            return 0.0;
        }
        let row = a.min(b);
        let column = a.max(b);
        let row_start = row * (2 * self.ids.len() - row - 1) / 2;
        self.condensed[row_start + column - row - 1]
    }
}

impl Query<'_> {
    /// Every distance. Under DTW it is the smaller of the two directions. It is infinite between two shapes if neither is
    /// [within the size](Self::size_within) of the other.
    pub fn distances(&self) -> Result<Distances> {
        let snapshot = self.snapshot();
        let count = snapshot.len();
        let most = if self.is_warped() { Distances::MOST_WARPED } else { Distances::MOST_SHAPES };
        if count > most {
            let cause = format!(
                "{count} shapes are too many to compare in pairs, which is for up to {most}; choose fewer with a \
                 filter, or use duplicates, outliers or query, which take any number"
            );
            return Err(Error::input(snapshot.path().display(), cause));
        }
        let pairs = count * count.saturating_sub(1) / 2;
        let tally = super::begin(self, pairs)?;
        let addresses = snapshot.addresses_as_added()?;

        let mut condensed = vec![0.0; pairs];
        let mut unassigned = &mut condensed[..];
        let rows: Vec<&mut [f64]> =
            (1..count).filter_map(|row| unassigned.split_off_mut(..count - row)).collect();
        rows.into_par_iter().enumerate().with_max_len(1).try_for_each(|(row, distances)| {
            self.fill_row(addresses[row], &addresses[row + 1..], distances)?;
            tally.add(distances.len())
        })?;
        Ok(Distances { ids: snapshot.ids_at(&addresses)?, condensed })
    }

    fn fill_row(&self, from: RowAddress, others: &[RowAddress], distances: &mut [f64]) -> Result<()> {
        let is_warped = self.is_warped();
        let mut measurer = self.measure_from(from)?;
        for (&other, distance) in others.iter().zip(distances) {
            if !self.is_within_size(from, other)? && !self.is_within_size(other, from)? {
                *distance = f64::INFINITY;
                continue;
            }
            *distance = measurer.to(other)?.distance;
            if is_warped && let Some(back) = self.measure_from(other)?.within(from, *distance)? {
                *distance = back.distance;
            }
        }
        Ok(())
    }
}
