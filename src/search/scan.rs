//! The baselines, which read every shape.

use super::Search;
use crate::Result;
use crate::distance::{Alignment, Scorer};
use crate::storage::Row;

/// About how many bytes of series are asked of the disk ahead of the scan.
const READ_AHEAD: usize = 2 << 20;

pub(super) fn search(
    search: &mut Search,
    score: impl Fn(&mut Scorer, &[f32], f64) -> Option<Alignment>,
) -> Result<()> {
    let step = READ_AHEAD.div_ceil(size_of::<f32>() * search.scorer.dims().values());
    for target in search.targets {
        let rows = target.reader.layout.rows;
        let batch = |first: usize| first.min(rows)..(first + step).min(rows);
        target.reader.prefetch_series(batch(0));
        for first in (0..rows).step_by(step) {
            target.reader.prefetch_series(batch(first + step));
            for row in batch(first).map(|row| Row(row as u32)).filter(|&row| target.shows(row)) {
                search.measure(target.address(row), &score)?;
            }
        }
    }
    Ok(())
}

pub(super) fn with_early_abandon(scorer: &mut Scorer, series: &[f32], limit: f64) -> Option<Alignment> {
    scorer.with_traits(series, limit, |scorer, channels, limit| {
        scorer.load(channels);
        let mut best = None;
        for pose in scorer.poses() {
            scorer.improve(&mut best, pose, limit);
        }
        best
    })
}

pub(super) fn by_brute_force(scorer: &mut Scorer, series: &[f32], limit: f64) -> Option<Alignment> {
    let best = scorer.with_traits(series, f64::INFINITY, |scorer, channels, limit| {
        scorer.load(channels);
        let mut best = None;
        for pose in scorer.poses() {
            if let Some(distance) = scorer.inner(pose, limit) {
                scorer.keep_better(&mut best, Alignment { distance, pose }, limit);
            }
        }
        best
    });
    best.filter(|best| best.distance <= limit)
}
