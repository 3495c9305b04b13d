//! Marks for missing points: NaN, and numbers such as (-1, -1) and (-999, -999) far from the outline.

use super::{Bounds, Flaw, Point, Ring, distance, steps};

/// What digitisers and statistics packages write for both coordinates of a point that is missing.
const MARKS: [f64; 10] = [0.0, -1.0, -9.0, -99.0, -999.0, -9999.0, -99999.0, 999.0, 9999.0, 99999.0];

/// A mark is this many times farther from its neighbours than any true step is long.
const LEAP: f64 = 3.0;

/// With fewer points than this, a long step may be a corner.
const FEWEST_POINTS: usize = 12;

/// The share of a ring that may be missing, and be bridged by straight lines.
const MOST_MISSING: f64 = 0.05;

/// Returns whether any point was missing. NaN after the last point only pads a row or an array.
pub(super) fn drop_missing(ring: &mut Ring) -> Result<bool, Flaw> {
    let is_nan = |point: &Point| point[0].is_nan() && point[1].is_nan();
    while ring.pop_if(|last| is_nan(last)).is_some() {}
    let is_mark = |&[x, y]: &Point| x == y && MARKS.contains(&x);
    if !ring.iter().any(|point| is_nan(point) || is_mark(point)) {
        return Ok(false);
    }

    let is_known = |point: &Point| !is_nan(point) && !is_mark(point);
    let known: Ring = ring.iter().copied().filter(is_known).collect();
    let bounds = Bounds::of(&known);
    let longest_step = ring.split(|point| !is_known(point)).flat_map(steps).fold(0.0, f64::max);
    let is_far = |mark: f64| {
        let mark = [mark; 2];
        // A wedge may have its tip at the origin, so (0, 0) must lie well clear of the whole outline.
        let is_clear = mark[0] != 0.0 || distance(mark, nearest_in(&bounds, mark)) > 2.0 * bounds.diagonal();
        known.len() >= FEWEST_POINTS
            && is_clear
            && known.iter().all(|&point| distance(point, mark) > LEAP * longest_step)
    };
    let far: Vec<f64> = MARKS.into_iter().filter(|&mark| is_far(mark)).collect();
    let is_missing = |point: &Point| is_nan(point) || (is_mark(point) && far.contains(&point[0]));

    let missing = ring.iter().filter(|point| is_missing(point)).count();
    // Points that are missing take up a step each. A wider gap lies between two rings.
    let mut gaps = ring.chunk_by(|a, b| is_missing(a) || is_missing(b)).filter(|gap| gap.len() > 2);
    let is_wide = |gap: &[Point]| {
        let ends = [gap[0], gap[gap.len() - 1]];
        !ends.iter().any(is_missing)
            && distance(ends[0], ends[1]) > 2.0 * longest_step * (gap.len() - 1) as f64
    };
    if missing as f64 > MOST_MISSING * ring.len() as f64 || gaps.any(is_wide) {
        let first = ring.iter().position(is_missing).unwrap_or(0);
        let [x, y] = ring[first];
        return Err(Flaw::Unusable(format!(
            "{missing} of its {} points are missing, and the gap is too wide to bridge; the first is point {first}, ({x}, {y})",
            ring.len()
        )));
    }
    ring.retain(|point| !is_missing(point));
    Ok(missing > 0)
}

fn nearest_in(bounds: &Bounds, point: Point) -> Point {
    [0, 1].map(|axis| point[axis].max(bounds.low[axis]).min(bounds.high[axis]))
}
