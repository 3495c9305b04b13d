//! The k nearest so far, the radius that they allow, and the shapes that may yet join them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::RowAddress;
use crate::distance::Alignment;

/// A distance that can be a key. The bits of floats that are not negative sort as the floats do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ordered(u64);

impl Ordered {
    /// Zero for a distance that is negative or NaN.
    pub fn new(distance: f64) -> Self {
        Self(if distance > 0.0 { distance.to_bits() } else { 0 })
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// Something with a lower bound on its distance, by which it sorts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bounded<T> {
    pub bound: Ordered,
    pub item: T,
}

/// Gives its items back from the least bound up.
pub(super) struct Queue<T>(BinaryHeap<Reverse<Bounded<T>>>);

impl<T: Copy + Ord> Queue<T> {
    pub fn new() -> Self {
        Self(BinaryHeap::new())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn push(&mut self, bound: Ordered, item: T) {
        self.0.push(Reverse(Bounded { bound, item }));
    }

    pub fn peek(&self) -> Option<Bounded<T>> {
        self.0.peek().map(|&Reverse(first)| first)
    }

    pub fn pop(&mut self) -> Option<Bounded<T>> {
        self.0.pop().map(|Reverse(first)| first)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// A stored shape that has been measured.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub address: RowAddress,
    pub alignment: Alignment,
    /// For a copy whose shift is beyond a limit on the turn: its true turn, which is not.
    pub angle: Option<f64>,
}

impl Match {
    pub fn new(address: RowAddress, alignment: Alignment) -> Self {
        Self { address, alignment, angle: None }
    }
}

pub(crate) struct Nearest {
    k: usize,
    radius: f64,
    /// Whether any k within the radius will do.
    accepts_any: bool,
    /// The k least exact distances.
    distances: BinaryHeap<Ordered>,
    /// The k least upper bounds, each for another shape.
    upper_bounds: BinaryHeap<Ordered>,
    matches: Vec<Match>,
}

impl Nearest {
    /// `k` must be at least 1.
    pub fn new(k: usize, radius: f64) -> Self {
        Self {
            k,
            radius,
            accepts_any: false,
            distances: BinaryHeap::new(),
            upper_bounds: BinaryHeap::new(),
            matches: Vec::new(),
        }
    }

    /// Stops at the first `k` that are within the radius, which need not be the nearest.
    pub fn any(k: usize, radius: f64) -> Self {
        Self { accepts_any: true, ..Self::new(k, radius) }
    }

    pub(super) fn accepts_any(&self) -> bool {
        self.accepts_any
    }

    pub(super) fn is_satisfied(&self) -> bool {
        self.accepts_any && self.matches.len() >= self.k
    }

    pub(super) fn k(&self) -> usize {
        self.k
    }

    /// No shape farther than this can be a hit. One exactly this far can, so prune on `>` only.
    pub(super) fn radius(&self) -> f64 {
        self.radius
    }

    /// Notes that a shape which may be returned is no farther than this. Once for each shape.
    pub(super) fn note_upper_bound(&mut self, distance: f64) {
        if distance < self.radius && !self.accepts_any {
            self.radius = self.radius.min(kth_least(&mut self.upper_bounds, self.k, distance));
        }
    }

    /// Keeps a shape that is within the radius. Once for each shape.
    pub(super) fn insert(&mut self, found: Match) {
        self.matches.push(found);
        self.radius = self.radius.min(kth_least(&mut self.distances, self.k, found.alignment.distance));
    }

    pub(super) fn finish(mut self) -> Vec<Match> {
        self.matches.retain(|found| found.alignment.distance <= self.radius);
        self.matches
    }
}

/// Adds a distance to the k least, and returns the k-th: infinity while there are fewer.
fn kth_least(least: &mut BinaryHeap<Ordered>, k: usize, distance: f64) -> f64 {
    least.push(Ordered::new(distance));
    if least.len() > k {
        least.pop();
    }
    match least.peek() {
        Some(kth) if least.len() == k => kth.get(),
        _ => f64::INFINITY,
    }
}
