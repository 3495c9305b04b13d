//! The distance between every two shapes.

use rayon::prelude::*;

use crate::{Error, Query, Result};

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

    /// The distance between two shapes, by their places in `ids`.
    pub fn get(&self, a: usize, b: usize) -> f64 {
        let (low, high) = (a.min(b), a.max(b));
        if a == b { 0.0 } else { self.condensed[low * (2 * self.ids.len() - low - 1) / 2 + high - low - 1] }
    }
}

impl Query<'_> {
    /// Every distance. Under DTW it is the smaller of the two directions.
    pub fn distances(&self) -> Result<Distances> {
        let (snapshot, count) = (self.snapshot, self.snapshot.len());
        let is_warped = self.comparison(snapshot.info().length.unwrap_or(1)).band > 0;
        let most = if is_warped { Distances::MOST_WARPED } else { Distances::MOST_SHAPES };
        if count > most {
            let cause = format!(
                "{count} shapes are too many to compare in pairs, which is for up to {most}; choose fewer with a filter, or use duplicates, outliers or query, which take any number"
            );
            return Err(Error::input(snapshot.path().display(), cause));
        }
        let (pairs, places) = (count * count.saturating_sub(1) / 2, snapshot.places()?);
        let (tally, mut condensed) = (self.begin(pairs)?, vec![0.0; pairs]);
        let series = places.iter().map(|&place| snapshot.series(place)).collect::<Result<Vec<_>>>()?;
        let mut rest = &mut condensed[..];
        let rows: Vec<&mut [f64]> = (1..count).filter_map(|row| rest.split_off_mut(..count - row)).collect();
        rows.into_par_iter().enumerate().with_max_len(1).try_for_each(|(row, distances)| {
            let mut scorer = self.scorer(places[row])?;
            for (column, distance) in (row + 1..).zip(distances.iter_mut()) {
                *distance = scorer.distance(series[column]);
                if is_warped && let Some(back) = self.scorer(places[column])?.best(series[row], *distance) {
                    *distance = back.distance;
                }
            }
            tally.add(distances.len())
        })?;
        Ok(Distances { ids: snapshot.ids(&places)?, condensed })
    }
}
