//! Searches under DTW. It is no metric, and neither magnitudes nor RL and DL bound it, so these go through
//! every shape's profile and read series in order of the bound that it gives.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::nearest::Ordered;
use super::{Method, Nearest, Place, Search};
use crate::Result;
use crate::distance::{Profile, Profiler, Scorer};

/// Euclidean neighbours that are tried beyond the k that are wanted.
const SPARE_SEEDS: usize = 8;

impl Search<'_> {
    /// Euclidean neighbours are cheap to find and seldom far under DTW, so they set the first radius.
    pub(super) fn auto_warped(&mut self) -> Result<()> {
        let mut seeds = Vec::new();
        if self.nearest.k() < self.targets.iter().map(|target| target.reader.layout.rows).sum::<usize>() / 4 {
            let nearest = match self.nearest.is_hasty() {
                // DTW is never more than the Euclidean distance.
                true => Nearest::any(self.nearest.k(), self.nearest.radius()),
                false => Nearest::new(self.nearest.k() + SPARE_SEEDS, f64::INFINITY),
            };
            let (found, stats) =
                Search::new(self.targets, self.scorer.unwarped(), nearest).run(Method::Auto)?;
            (self.scorer.work.inner_distances, self.scorer.work.primitive_ops) =
                (stats.inner_distances, stats.primitive_ops);
            self.stats = stats;
            seeds.extend(found.iter().map(|&(place, _)| place));
        }
        seeds.iter().try_for_each(|&place| self.measure(place, Scorer::best))?;
        seeds.sort_unstable();
        if self.nearest.is_satisfied() { Ok(()) } else { self.by_profiles(&seeds, Profiler::bound) }
    }

    /// The published search has only the extremes to go by.
    pub(super) fn paper_warped(&mut self) -> Result<()> {
        self.by_profiles(&[], |profiler, profile, _| Some(profiler.by_extremes(profile)))
    }

    /// Passes over the shapes in `measured`, which is sorted.
    fn by_profiles(
        &mut self,
        measured: &[Place],
        bound: impl Fn(&mut Profiler, &[Profile], f64) -> Option<f64>,
    ) -> Result<()> {
        let (mut profiler, mut survivors) = (Profiler::new(&self.scorer), BinaryHeap::new());
        for target in self.targets {
            for (row, profile) in target.reader.profiles()? {
                if target.shows(row)
                    && let Some(bound) = bound(&mut profiler, profile, self.nearest.radius())
                    && measured.binary_search(&target.place(row)).is_err()
                {
                    survivors.push(Reverse((Ordered::new(bound), target.place(row))));
                }
            }
            self.stats.profile_bounds += target.reader.layout.rows as u64;
        }
        while let Some(Reverse((bound, place))) = survivors.pop()
            && bound.get() <= self.nearest.radius()
        {
            if let Some(&Reverse((_, next))) = survivors.peek() {
                self.prefetch(next);
            }
            self.measure(place, Scorer::best)?;
        }
        Ok(())
    }
}
