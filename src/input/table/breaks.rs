//! Whether points look as if one outline ends and the next begins. This never changes what is read. It only finds
//! that a table says one thing and its points another, which is then an error.

use crate::input::rings::{Bounds, Point, distance, steps};

/// A step is ordinary up to this many times the longest.
const ORDINARY: f64 = 2.0;

/// A ring is plainly open if its ends are this many steps apart.
const OPEN: f64 = 1.5;

/// A leap is this many times the longest step.
const LEAP: f64 = 3.0;

/// With fewer points than this, a ring that does not repeat its first cannot be told from a corner.
const FEWEST_OPEN_ENDED: usize = 8;

/// Whether the line plainly goes on from one run of points to the next: by an ordinary step, and from or to a run
/// that is no ring by itself.
pub(super) fn goes_on(before: &[Point], after: &[Point]) -> bool {
    let (Some(&last), Some(&next)) = (before.last(), after.first()) else { return false };
    let onward = distance(last, next);
    let rings = [before, after].into_iter().filter(|run| run.len() >= 3);
    let ordinary = ORDINARY * rings.flat_map(steps).fold(0.0, f64::max);
    let is_no_ring = |run: &[Point], other: &[Point]| match run.len() {
        // A scale bar has a long step of its own, and a ring that ends where it starts is complete.
        ..3 => steps(run).all(|step| step <= ordinary) && gap(other) > 0.0,
        count => gap(run) > OPEN * onward.max(steps(run).sum::<f64>() / (count - 1) as f64),
    };
    onward <= ordinary && (is_no_ring(before, after) || is_no_ring(after, before))
}

/// Whether a run's ends are much farther apart than any two of its neighbours.
pub(super) fn is_open(run: &[Point]) -> bool {
    run.len() < 3 || gap(run) > ORDINARY * OPEN * steps(run).fold(0.0, f64::max)
}

/// Where a second ring starts that is no hole of the first: after a return to the first point, or a leap from beside it.
/// A line that ends where it began has only crossed a bridge.
pub(super) fn second_ring(points: &[Point]) -> Option<usize> {
    let mut longest = 0_f64;
    let end = steps(points).enumerate().position(|(last, step)| {
        let is_leap = last >= FEWEST_OPEN_ENDED && step > LEAP * longest;
        let is_closed = points[last] == points[0] || (is_leap && gap(&points[..=last]) <= ORDINARY * longest);
        longest = longest.max(step);
        is_closed && last >= 3
    })?;
    let (first, rest) = points.split_at(end + 1);
    let is_beside = !Bounds::of(first).contains(&Bounds::of(rest));
    (rest.len() > FEWEST_OPEN_ENDED && gap(points) > 0.0 && is_beside && !is_open(first)).then_some(end + 1)
}

fn gap(run: &[Point]) -> f64 {
    distance(run[0], run[run.len() - 1])
}
