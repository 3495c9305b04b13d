//! Upright boxes round points, and which of many boxes meet.

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::{Flaw, Point, distance};

/// The most pairs of boxes that may meet, in one record or drawing.
const MOST_PAIRS: usize = 50_000_000;

#[derive(Clone, Copy, Debug)]
pub(in crate::input) struct Bounds {
    pub low: Point,
    pub high: Point,
}

impl Bounds {
    pub const EMPTY: Self = Self { low: [f64::INFINITY; 2], high: [f64::NEG_INFINITY; 2] };

    pub fn of(points: &[Point]) -> Self {
        points.iter().fold(Self::EMPTY, |bounds, &point| bounds.with(Self { low: point, high: point }))
    }

    pub fn with(self, other: Self) -> Self {
        let least = |a: f64, b: f64| if b < a { b } else { a };
        let greatest = |a: f64, b: f64| if b > a { b } else { a };
        Self {
            low: [0, 1].map(|axis| least(self.low[axis], other.low[axis])),
            high: [0, 1].map(|axis| greatest(self.high[axis], other.high[axis])),
        }
    }

    /// Whether they overlap or touch.
    pub fn meets(&self, other: &Self) -> bool {
        (self.low[0] <= other.high[0])
            & (other.low[0] <= self.high[0])
            & (self.low[1] <= other.high[1])
            & (other.low[1] <= self.high[1])
    }

    pub fn contains(&self, other: &Self) -> bool {
        (0..2).all(|axis| self.low[axis] <= other.low[axis] && other.high[axis] <= self.high[axis])
    }

    pub fn diagonal(&self) -> f64 {
        distance(self.low, self.high)
    }

    pub fn area(&self) -> f64 {
        (self.high[0] - self.low[0]) * (self.high[1] - self.low[1])
    }
}

/// Many boxes, each known by its number.
pub(super) struct BoxIndex {
    tree: RTree<GeomWithData<Rectangle<Point>, usize>>,
    pairs: usize,
}

impl BoxIndex {
    pub fn new(boxes: &[Bounds]) -> Self {
        let entry = |(number, bounds): (usize, &Bounds)| {
            GeomWithData::new(Rectangle::from_corners(bounds.low, bounds.high), number)
        };
        Self { tree: RTree::bulk_load(boxes.iter().enumerate().map(entry).collect()), pairs: 0 }
    }

    pub fn meeting(&mut self, bounds: &Bounds) -> Result<Vec<usize>, Flaw> {
        let found = self.tree.locate_in_envelope_intersecting(AABB::from_corners(bounds.low, bounds.high));
        let numbers: Vec<usize> = found.map(|entry| entry.data).collect();
        self.pairs += numbers.len();
        match self.pairs > MOST_PAIRS {
            true => {
                Err(Flaw::Unusable(format!("more than {MOST_PAIRS} pairs of rings lie over one another")))
            }
            false => Ok(numbers),
        }
    }
}
