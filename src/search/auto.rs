//! The default search: best first, over cells not yet walked and shapes not yet read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::cursor::Cursor;
use super::nearest::Ordered;
use super::{Nearest, Place, Search, Stats};
use crate::Result;
use crate::distance::{Metric, Profiler, Scorer};

/// With no upper bounds to shrink the radius, a shape is read at once if its bound is this share of it.
const PROMISING: f64 = 0.6;

/// What the cursors of all segments share.
pub(super) struct Shared<'a> {
    pub nearest: &'a mut Nearest,
    pub stats: &'a mut Stats,
    /// For a metric other than L2, whose last bound is the profile and not the full sketch.
    pub profiler: Option<&'a mut Profiler>,
    /// The shapes that have passed every bound, by their lower bound.
    pub survivors: &'a mut BinaryHeap<Reverse<(Ordered, Place)>>,
}

impl Search<'_> {
    /// Under L2 a series is read only when no other shape, walked or not, could be nearer. So whatever order
    /// the cells come in, no series is read whose bound is beyond the last hit.
    pub(super) fn auto(&mut self) -> Result<()> {
        let mut cursors: Vec<_> =
            self.targets.iter().map(|target| Cursor::new(*target, &self.scorer)).collect();
        let mut survivors = BinaryHeap::new();
        let mut profiler =
            (self.scorer.comparison().metric != Metric::L2).then(|| Profiler::new(&self.scorer));
        while !self.nearest.is_satisfied() {
            let radius = Ordered::new(self.nearest.radius());
            let survivor =
                survivors.peek().map(|&Reverse(survivor)| survivor).filter(|&(bound, _)| bound <= radius);
            let horizon = survivor.map_or(radius, |(bound, _): (Ordered, Place)| bound);
            let is_promising = profiler.is_some() && horizon.get() <= PROMISING * radius.get();
            let is_urgent = survivor.is_some() && (is_promising || self.nearest.is_hasty());
            let mut shared = Shared {
                nearest: &mut self.nearest,
                stats: &mut self.stats,
                profiler: profiler.as_mut(),
                survivors: &mut survivors,
            };

            let open = cursors.iter_mut().filter_map(|cursor| Some((cursor.frontier()?, cursor)));
            if !is_urgent
                && let Some((_, cursor)) =
                    open.filter(|&(bound, _)| bound <= horizon).min_by_key(|&(bound, _)| bound)
            {
                cursor.step(&mut shared)?;
            } else if !is_urgent
                && let Some(cursor) = cursors.iter_mut().find(|cursor| cursor.sieve.holds_shapes())
            {
                cursor.sieve.flush(&mut shared)?;
            } else if let Some((_, place)) = survivor {
                survivors.pop();
                self.measure(place, Scorer::best)?;
            } else {
                break;
            }
        }
        Ok(())
    }
}
