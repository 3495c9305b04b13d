//! The default search: best first, over cells not yet walked and shapes not yet read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::cursor::Cursor;
use super::nearest::Ordered;
use super::{Nearest, Place, Search, Stats};
use crate::Result;
use crate::distance::Scorer;

/// What the cursors of all segments share.
pub(super) struct Shared<'a> {
    pub nearest: &'a mut Nearest,
    pub stats: &'a mut Stats,
    /// The shapes that have passed every bound, by their lower bound.
    pub survivors: &'a mut BinaryHeap<Reverse<(Ordered, Place)>>,
}

impl Search<'_> {
    /// A series is read only when no other shape, walked or not, could be nearer. So whatever order the
    /// cells come in, no series is read whose bound is beyond the last hit.
    pub(super) fn auto(&mut self) -> Result<()> {
        let mut cursors: Vec<_> =
            self.targets.iter().map(|target| Cursor::new(*target, &self.scorer)).collect();
        let mut survivors = BinaryHeap::new();
        loop {
            let radius = Ordered::new(self.nearest.radius());
            let survivor =
                survivors.peek().map(|&Reverse(survivor)| survivor).filter(|&(bound, _)| bound <= radius);
            let horizon = survivor.map_or(radius, |(bound, _): (Ordered, Place)| bound);
            let mut shared =
                Shared { nearest: &mut self.nearest, stats: &mut self.stats, survivors: &mut survivors };

            let open = cursors.iter_mut().filter_map(|cursor| Some((cursor.frontier()?, cursor)));
            if let Some((_, cursor)) =
                open.filter(|&(bound, _)| bound <= horizon).min_by_key(|&(bound, _)| bound)
            {
                cursor.step(&mut shared)?;
            } else if let Some(cursor) = cursors.iter_mut().find(|cursor| cursor.holds_shapes()) {
                cursor.flush(&mut shared)?;
            } else if let Some((_, place)) = survivor {
                survivors.pop();
                self.measure(place, Scorer::best)?;
            } else {
                return Ok(());
            }
        }
    }
}
