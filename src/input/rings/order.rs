//! Tells points that are plainly out of order from an outline that only has a loop in it.

use super::edge_tree::Contacts;
use super::{Bounds, Edges, Point, signed_area, steps};
use crate::input::record::Part;

/// With fewer points than this, a sorted ring may well be a true polygon.
const FEWEST_SORTED: usize = 8;

/// In a tangle, at least one edge in this many crosses another...
const EDGES_PER_CROSSING: usize = 5;
/// ...and the mean edge is longer than this share of the diagonal. Points in a random order give about 0.4.
const LONG_EDGE: f64 = 0.125;

/// A ring winds both ways if its signed area is below this share of what it covers.
const ONE_WAY: f64 = 0.6;

/// Whether the points were sorted by x or by y, so that the line leaps from one side of the shape to the other.
/// A profile above a base line is sorted too, but does not leap.
pub(super) fn is_sorted_zigzag(ring: &[Point]) -> bool {
    let is_sorted = |axis: usize| {
        ring.is_sorted_by(|a, b| a[axis] <= b[axis]) || ring.is_sorted_by(|a, b| a[axis] >= b[axis])
    };
    let leaps = |axis: usize| {
        let across = 1 - axis;
        let bounds = Bounds::of(ring);
        let half_width = (bounds.high[across] - bounds.low[across]) / 2.0;
        let is_leap = |edge: &&[Point]| (edge[1][across] - edge[0][across]).abs() > half_width;
        let is_return = |three: &&[Point]| {
            (three[1][across] - three[0][across]) * (three[2][across] - three[1][across]) < 0.0
        };
        // The teeth of a comb or a rack leap too, but have flat tips, and so do not turn straight back.
        ring.windows(2).filter(is_leap).count() >= 4.max(ring.len() / 50)
            && ring.windows(3).filter(is_return).count() >= 4.max(ring.len() / 50)
    };
    ring.len() >= FEWEST_SORTED && (0..2).any(|axis| is_sorted(axis) && leaps(axis))
}

pub(super) fn is_tangle(ring: &[Point], contacts: Contacts, edges: Edges) -> bool {
    let mean_edge = steps(ring).sum::<f64>() / ring.len() as f64;
    edges != Edges::Drawn
        && contacts.crossings >= 2.max(ring.len() / EDGES_PER_CROSSING)
        && mean_edge > LONG_EDGE * Bounds::of(ring).diagonal()
}

/// Whether much of what a ring covers is wound backward, as when its two halves both run from left to right.
pub(super) fn winds_both_ways(ring: &[Point], covered: &[Part]) -> bool {
    let area = |ring: &[Point]| signed_area(ring).abs();
    let net = |part: &Part| area(&part.outer) - part.holes.iter().map(|hole| area(hole)).sum::<f64>();
    area(ring) < ONE_WAY * covered.iter().map(net).sum::<f64>()
}

/// Whether every step goes to one of the eight pixels round the last, as a traced edge does.
pub(super) fn steps_from_pixel_to_pixel(ring: &[Point]) -> bool {
    let is_step =
        |edge: &[Point]| (0..2).all(|axis| [0.0, 1.0].contains(&(edge[1][axis] - edge[0][axis]).abs()));
    ring.windows(2).all(is_step)
}
