//! The baselines, which read every shape.

use super::Search;
use crate::Result;
use crate::distance::{Alignment, Scorer};
use crate::storage::Row;

/// About how many bytes of series are asked of the disk ahead of the scan.
const AHEAD: usize = 2 << 20;

impl Search<'_> {
    pub(super) fn scan(
        &mut self,
        score: impl Fn(&mut Scorer, &[f32], f64) -> Option<Alignment>,
    ) -> Result<()> {
        let step = AHEAD.div_ceil(4 * self.scorer.dims().values());
        for target in self.targets {
            let rows = target.reader.layout.rows;
            let batch = |first: usize| first.min(rows)..(first + step).min(rows);
            target.reader.prefetch_series(batch(0));
            for first in (0..rows).step_by(step) {
                target.reader.prefetch_series(batch(first + step));
                for row in batch(first).map(|row| Row(row as u32)).filter(|&row| target.shows(row)) {
                    self.measure(target.place(row), &score)?;
                }
            }
        }
        Ok(())
    }
}

pub(super) fn abandon(scorer: &mut Scorer, series: &[f32], limit: f64) -> Option<Alignment> {
    scorer.load(series);
    let mut best = None;
    scorer.poses().for_each(|pose| scorer.improve(&mut best, pose, limit));
    best
}

pub(super) fn brute(scorer: &mut Scorer, series: &[f32], limit: f64) -> Option<Alignment> {
    scorer.load(series);
    let mut best = None;
    for pose in scorer.poses() {
        let distance = scorer.inner(pose, f64::INFINITY);
        scorer.consider(&mut best, pose, distance, limit);
    }
    best
}
