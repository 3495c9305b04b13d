//! The default search: best first, over cells not yet walked and shapes not yet read.

use super::cascade::Shared;
use super::cursor::Cursor;
use super::nearest::{Ordered, Queue};
use super::{Search, TurnLimit};
use crate::Result;
use crate::bound::PaaBound;
use crate::distance::{Metric, Scorer};

/// With no upper bounds to shrink the radius, a shape is read at once if its bound is this share of it.
const LIKELY_HIT: f64 = 0.6;

/// Under L2 a series is read only when no other shape, walked or not, could be nearer. So whatever order
/// the cells come in, no series is read whose bound is beyond the last hit.
pub(super) fn search(search: &mut Search) -> Result<()> {
    let mut cursors: Vec<Cursor> =
        search.targets.iter().map(|target| Cursor::new(*target, &search.scorer)).collect();
    let has_upper_bounds = search.scorer.comparison().metric == Metric::L2;
    let strict_shift = search.turn_limit.as_ref().map(TurnLimit::strict_shift);
    let mut paa_bound = (!has_upper_bounds).then(|| PaaBound::new(&search.scorer));
    let mut survivors = Queue::new();

    while !search.nearest.is_satisfied() {
        let radius = Ordered::new(search.nearest.radius());
        let survivor = survivors.peek().filter(|survivor| survivor.bound <= radius);
        let is_urgent = survivor.is_some_and(|survivor| {
            search.nearest.accepts_any()
                || (!has_upper_bounds && survivor.bound.get() <= LIKELY_HIT * radius.get())
        });
        if !is_urgent {
            let mut shared = Shared {
                nearest: &mut search.nearest,
                stats: &mut search.stats,
                strict_shift,
                paa_bound: paa_bound.as_mut(),
                survivors: &mut survivors,
                stop: search.scorer.stop(),
            };
            let horizon = survivor.map_or(radius, |survivor| survivor.bound);
            if look_for_nearer(&mut cursors, horizon, &mut shared)? {
                continue;
            }
        }
        let Some(survivor) = survivor else { break };
        survivors.pop();
        search.measure(survivor.item, Scorer::best)?;
    }
    Ok(())
}

/// Takes one step toward the shapes that may be within `horizon`. Returns false if all of them are survivors already.
fn look_for_nearer(cursors: &mut [Cursor], horizon: Ordered, shared: &mut Shared) -> Result<bool> {
    let open = cursors.iter_mut().filter(|cursor| cursor.frontier().is_some_and(|bound| bound <= horizon));
    if let Some(cursor) = open.min_by_key(|cursor| cursor.frontier()) {
        cursor.step(shared)?;
    } else if let Some(cursor) = cursors.iter_mut().find(|cursor| cursor.cascade.holds_shapes()) {
        cursor.cascade.flush(shared)?;
    } else {
        return Ok(false);
    }
    Ok(true)
}
