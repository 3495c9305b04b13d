//! What every exact search keeps, and the one way in which it reads and measures a series.

use super::{Match, Nearest, RowAddress, Stats, Target, TurnLimit};
use crate::Result;
use crate::distance::{Alignment, Scorer};

/// One query's search, with one shrinking radius across all segments.
pub(crate) struct Search<'a> {
    pub(super) targets: &'a [Target<'a>],
    pub(super) scorer: Scorer,
    pub(super) turn_limit: Option<TurnLimit>,
    pub(super) nearest: Nearest,
    pub(super) stats: Stats,
}

/// What a search gives.
pub(crate) struct Found {
    /// The nearest shapes and all that tie with the last of them, in no order.
    pub matches: Vec<Match>,
    pub stats: Stats,
}

impl<'a> Search<'a> {
    pub fn new(targets: &'a [Target<'a>], scorer: Scorer, nearest: Nearest) -> Self {
        Self { targets, scorer, turn_limit: None, nearest, stats: Stats::default() }
    }

    /// The scorer must try the limit's widest shift.
    pub fn limited_by(self, turn_limit: Option<TurnLimit>) -> Self {
        Self { turn_limit, ..self }
    }

    pub(super) fn finish(mut self) -> Result<Found> {
        self.scorer.stop().check()?;
        self.stats.inner_distances += self.scorer.work.inner_distances;
        self.stats.primitive_ops += self.scorer.work.primitive_ops;
        Ok(Found { matches: self.nearest.finish(), stats: self.stats })
    }

    /// Every series that a search reads comes through here.
    pub(super) fn read(&mut self, address: RowAddress) -> Result<&'a [f32]> {
        self.scorer.stop().check()?;
        self.stats.series_read += 1;
        self.targets[address.segment()].reader.series(address.row)
    }

    /// Starts reading a series that may be needed soon.
    pub(super) fn prefetch(&self, address: RowAddress) {
        self.targets[address.segment()].reader.prefetch_series(address.row.as_range());
    }

    /// Reads a series, and keeps it if `score` finds it within the radius.
    pub(super) fn measure(
        &mut self,
        address: RowAddress,
        score: impl FnOnce(&mut Scorer, &[f32], f64) -> Option<Alignment>,
    ) -> Result<()> {
        if self.nearest.is_satisfied() {
            return Ok(());
        }
        let series = self.read(address)?;
        self.stats.rotation_distances += 1;
        let radius = self.nearest.radius();
        let mut found =
            score(&mut self.scorer, series, radius).map(|alignment| Match::new(address, alignment));
        if let (Some(limit), Some(best)) = (&mut self.turn_limit, found) {
            found = limit.allow(&mut self.scorer, best, self.targets[address.segment()].reader, radius)?;
        }
        if let Some(found) = found {
            self.nearest.insert(found);
        }
        Ok(())
    }
}
