//! The k nearest so far, and the radius that they allow.

use std::collections::BinaryHeap;

use super::Place;
use crate::distance::Alignment;

/// A distance that can be a key. The bits of floats that are not negative sort as the floats do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ordered(u64);

impl Ordered {
    pub fn new(distance: f64) -> Self {
        Self(if distance > 0.0 { distance.to_bits() } else { 0 })
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

pub(crate) struct Nearest {
    k: usize,
    radius: f64,
    /// Whether any k within the radius will do.
    is_hasty: bool,
    /// The k least exact distances.
    exact: BinaryHeap<Ordered>,
    /// The k least upper bounds, each for another shape.
    promised: BinaryHeap<Ordered>,
    found: Vec<(Place, Alignment)>,
}

impl Nearest {
    /// `k` must be at least 1.
    pub fn new(k: usize, radius: f64) -> Self {
        Self {
            k,
            radius,
            is_hasty: false,
            exact: BinaryHeap::new(),
            promised: BinaryHeap::new(),
            found: Vec::new(),
        }
    }

    /// Stops at the first `k` that are within the radius, which need not be the nearest.
    pub fn any(k: usize, radius: f64) -> Self {
        Self { is_hasty: true, ..Self::new(k, radius) }
    }

    pub(super) fn is_hasty(&self) -> bool {
        self.is_hasty
    }

    pub(super) fn is_satisfied(&self) -> bool {
        self.is_hasty && self.found.len() >= self.k
    }

    pub(super) fn k(&self) -> usize {
        self.k
    }

    /// No shape farther than this can be a hit. One exactly this far can, so prune on `>` only.
    pub(super) fn radius(&self) -> f64 {
        self.radius
    }

    /// Notes that a shape which may be returned is no farther than this. Once for each shape.
    pub(super) fn promise(&mut self, distance: f64) {
        if distance < self.radius && !self.is_hasty {
            self.radius = self.radius.min(kth(&mut self.promised, self.k, distance));
        }
    }

    /// Keeps a shape that is within the radius. Once for each shape.
    pub(super) fn offer(&mut self, place: Place, alignment: Alignment) {
        self.found.push((place, alignment));
        self.radius = self.radius.min(kth(&mut self.exact, self.k, alignment.distance));
    }

    pub(super) fn finish(mut self) -> Vec<(Place, Alignment)> {
        self.found.retain(|(_, alignment)| alignment.distance <= self.radius);
        self.found
    }
}

/// Adds a distance to the k least, and returns the k-th.
fn kth(least: &mut BinaryHeap<Ordered>, k: usize, distance: f64) -> f64 {
    least.push(Ordered::new(distance));
    if least.len() > k {
        least.pop();
    }
    least.peek().filter(|_| least.len() == k).map_or(f64::INFINITY, |kth| kth.get())
}
