//! Searches under DTW. It is no metric, and neither magnitudes nor RL and DL bound it, so these go through
//! every shape's PAA and read series in order of the bound that it gives.

use super::nearest::{Ordered, Queue};
use super::{Nearest, RowAddress, Search, best_first};
use crate::Result;
use crate::bound::PaaBound;
use crate::codec::PaaRow;
use crate::distance::Scorer;
use crate::segment::Region;

/// Euclidean neighbours that are tried beyond the k that are wanted.
const SPARE_SEEDS: usize = 8;

/// Seeds save nothing unless there are this many shapes for each hit that is wanted.
const ROWS_PER_HIT: usize = 4;

/// The PAAs that are tried between two looks at whether to stop.
const ROWS_PER_STEP: usize = 1024;

/// Euclidean neighbours are cheap to find and seldom far under DTW, so they set the first radius.
pub(super) fn seeded(search: &mut Search) -> Result<()> {
    let rows: usize = search.targets.iter().map(|target| target.reader.layout.rows).sum();
    let mut seeds =
        if search.nearest.k() < rows / ROWS_PER_HIT { euclidean_neighbours(search)? } else { Vec::new() };
    for &seed in &seeds {
        search.measure(seed, Scorer::best)?;
    }
    if search.nearest.is_satisfied() {
        return Ok(());
    }
    seeds.sort_unstable();
    by_paa(search, &seeds, PaaBound::lower_bound)
}

/// The published search has only the extremes to go by.
pub(super) fn by_extremes(search: &mut Search) -> Result<()> {
    by_paa(search, &[], |bound, stored, _| Some(bound.lb_kim(stored.channels)))
}

/// For a search that has yet to start, and so takes over the statistics.
fn euclidean_neighbours(search: &mut Search) -> Result<Vec<RowAddress>> {
    let k = search.nearest.k();
    let nearest = if search.nearest.accepts_any() {
        // DTW is never more than the Euclidean distance.
        Nearest::any(k, search.nearest.radius())
    } else {
        Nearest::new(k + SPARE_SEEDS, f64::INFINITY)
    };
    let mut euclidean = Search::new(search.targets, search.scorer.unwarped(), nearest);
    best_first::search(&mut euclidean)?;
    let found = euclidean.finish()?;
    search.stats = found.stats;
    Ok(found.matches.iter().map(|found| found.address).collect())
}

/// Passes over the shapes in `measured`, which is sorted.
fn by_paa(
    search: &mut Search,
    measured: &[RowAddress],
    lower_bound: impl Fn(&mut PaaBound, PaaRow, f64) -> Option<f64>,
) -> Result<()> {
    let mut paa_bound = PaaBound::new(&search.scorer);
    let mut survivors = Queue::new();
    for target in search.targets {
        let rows = target.reader.layout.rows;
        target.reader.prefetch_region(Region::Profiles);
        for first in (0..rows).step_by(ROWS_PER_STEP) {
            search.scorer.stop().check()?;
            for (row, paa) in target.reader.paa_of_rows(first..rows.min(first + ROWS_PER_STEP))? {
                if target.shows(row)
                    && let Some(bound) = lower_bound(&mut paa_bound, paa, search.nearest.radius())
                    && measured.binary_search(&target.address(row)).is_err()
                {
                    survivors.push(Ordered::new(bound), target.address(row));
                }
            }
        }
        search.stats.profile_bounds += rows as u64;
    }
    while let Some(survivor) = survivors.pop()
        && survivor.bound.get() <= search.nearest.radius()
    {
        if let Some(next) = survivors.peek() {
            search.prefetch(next.item);
        }
        search.measure(survivor.item, Scorer::best)?;
    }
    Ok(())
}
