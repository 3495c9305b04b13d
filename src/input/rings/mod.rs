//! The one check that every ring passes, whatever its source. It gives the parts that a person would see.
//!
//! 1. Marks for missing points are dropped.
//! 2. A ring that meets itself loses its bridges of no width, and is then either a tangle, which is refused, or is
//!    replaced by the edge of what it covers.
//! 3. A ring within another of its polygon is a hole.
//! 4. Parts that overlap or share an edge are joined.
//!
//! A ring that needs none of this, as most do, keeps every bit of its points.

mod antimeridian;
mod bounds;
mod bridges;
mod chain;
mod cover;
mod edge_tree;
mod marks;
mod nest;
mod order;
mod sets;

use std::f64::consts::TAU;

pub(super) use bounds::Bounds;
pub(super) use chain::{Curve, join};
use edge_tree::EdgeTree;
pub(super) use nest::containers;

use super::record::{MOST_POINTS, Part};
use crate::Frame;

pub(super) type Point = [f64; 2];

/// Its last point joins its first.
pub(super) type Ring = Vec<Point>;

/// The points of an ellipse.
const ELLIPSE_POINTS: u32 = 256;

/// What falls off a ring is no part, if it is below this share of the largest piece.
const SPECK: f64 = 0.002;

/// What a ring's crossings enclose is no hole, if it is below this share of the ring.
const SLIVER: f64 = 1e-4;

/// A record's rings, as its source wrote them.
pub(super) struct Figure {
    /// Each is an outer ring and its holes, or any number of both, in any order.
    pub polygons: Vec<Vec<Ring>>,
    pub edges: Edges,
    /// What the points are to be multiplied by, once the marks among them are found.
    pub scale: f64,
}

/// What a source says of the lines between its points.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edges {
    /// Nothing: it lists points, and their order is taken on trust.
    Implied,
    /// They bound a polygon, as on a map.
    Declared,
    /// They are drawn, and may cross one another as a five-pointed star's do.
    Drawn,
    /// They run through the middles of pixels, so a line that comes back along itself is one pixel wide.
    Pixels,
}

pub(super) enum Flaw {
    OutOfOrder,
    Unusable(String),
}

/// What the check changed.
#[derive(Clone, Copy, Default)]
pub(super) struct Mending {
    dropped_marks: bool,
    cut_bridges: bool,
    cut_loops: bool,
    joined_overlaps: bool,
    pub has_flat_ring: bool,
}

impl Mending {
    pub fn sentences(self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.dropped_marks, "Dropped marks for missing points"),
            (self.cut_bridges, "Took out lines of no width"),
            (self.cut_loops, "Took the outer edge of a ring that crosses itself"),
            (self.joined_overlaps, "Joined parts that overlap"),
        ];
        all.into_iter().filter_map(|(was_done, sentence)| was_done.then_some(sentence))
    }
}

impl Figure {
    pub fn new(polygons: Vec<Vec<Ring>>, edges: Edges) -> Self {
        Self { polygons, edges, scale: 1.0 }
    }

    pub fn ring(points: Ring, edges: Edges) -> Self {
        Self::new(vec![vec![points]], edges)
    }

    pub fn declared(polygons: Vec<Vec<Ring>>) -> Self {
        Self::new(polygons, Edges::Declared)
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.polygons.iter().flatten().flatten().copied()
    }
}

/// The parts keep the order of their rings.
pub(super) fn check(figure: Figure, frame: Frame) -> Result<(Vec<Part>, Mending), Flaw> {
    let Figure { mut polygons, edges, scale } = figure;
    let mut mending = Mending::default();
    for ring in polygons.iter_mut().flatten() {
        if ring.len() > MOST_POINTS {
            return Err(Flaw::Unusable(too_many_points(ring.len())));
        }
        mending.dropped_marks |= edges == Edges::Implied && marks::drop_missing(ring)?;
        ring.as_flattened_mut().iter_mut().for_each(|value| *value *= scale);
        frame.check(ring).map_err(Flaw::Unusable)?;
        ring.dedup();
        if ring.len() > 1 && ring.first() == ring.last() {
            ring.pop();
        }
    }
    if frame == Frame::LonLat && !antimeridian::unwrap(&mut polygons) {
        // Degrees are no plane round a pole, so the rings stand as they are declared.
        let part = |mut rings: Vec<Ring>| (!rings.is_empty()).then(|| Part::new(rings.remove(0), rings));
        let parts = polygons.into_iter().filter_map(part).filter(|part| !part.outer.is_empty());
        return Ok((parts.collect(), mending));
    }

    let mut parts = Vec::new();
    for polygon in polygons {
        let is_one_ring = polygon.len() == 1;
        let mut rings = Vec::with_capacity(polygon.len());
        for ring in polygon.into_iter().filter(|ring| !ring.is_empty()) {
            let before = rings.len();
            untangle(ring, edges, &mut rings, &mut mending)?;
            mending.has_flat_ring |= rings.len() == before;
        }
        let mut own_parts = nest::parts(rings)?;
        if matches!(edges, Edges::Implied | Edges::Pixels) && is_one_ring {
            drop_specks(&mut own_parts);
        }
        for part in &mut own_parts {
            mending.joined_overlaps |= cover::join_holes(part)?;
        }
        parts.extend(own_parts);
    }
    let count = parts.len();
    let parts = cover::join_overlapping(parts)?;
    mending.joined_overlaps |= parts.len() < count;
    Ok((parts, mending))
}

/// Adds the rings, none of which crosses itself, that bound what this one covers.
fn untangle(ring: Ring, edges: Edges, rings: &mut Vec<Ring>, mending: &mut Mending) -> Result<(), Flaw> {
    if ring.len() < 3 {
        return Ok(());
    }
    if edges != Edges::Drawn && order::is_sorted_zigzag(&ring) {
        return Err(Flaw::OutOfOrder);
    }
    let contacts = EdgeTree::new(&ring).contacts();
    let is_one_pixel_wide = || edges == Edges::Pixels || order::steps_from_pixel_to_pixel(&ring);
    if contacts.crossings == 0 && (!contacts.touches || is_one_pixel_wide()) {
        rings.push(ring);
        return Ok(());
    }
    let count = ring.len();
    let loops = bridges::cut(ring);
    mending.cut_bridges |= loops.iter().map(Vec::len).sum::<usize>() < count;
    for ring in loops {
        let contacts = EdgeTree::new(&ring).contacts();
        if order::is_tangle(&ring, contacts, edges) {
            return Err(Flaw::OutOfOrder);
        } else if contacts.crossings == 0 && !contacts.touches || contacts.gave_up {
            rings.push(ring);
            continue;
        }
        let covered = cover::edge_of(&ring);
        if edges == Edges::Implied && order::winds_both_ways(&ring, &covered) {
            return Err(Flaw::OutOfOrder);
        }
        mending.cut_loops |= contacts.crossings > 0;
        for Part { outer, mut holes, .. } in covered {
            let least = SLIVER * signed_area(&outer).abs();
            holes.retain(|hole| signed_area(hole).abs() >= least);
            rings.extend([outer].into_iter().chain(holes));
        }
    }
    Ok(())
}

/// A tracer that follows a hair out of an object, and back, may ring a pixel or two at its end.
fn drop_specks(parts: &mut Vec<Part>) {
    if parts.len() > 1 {
        let area = |part: &Part| signed_area(&part.outer).abs();
        let largest = parts.iter().map(area).fold(0.0, f64::max);
        parts.retain(|part| area(part) >= SPECK * largest);
    }
}

pub(super) fn too_many_points(count: usize) -> String {
    format!("there are {count} points, and ridx reads up to {MOST_POINTS} in one record")
}

/// Positive if the ring runs anticlockwise, with y upward.
pub(crate) fn signed_area(ring: &[Point]) -> f64 {
    ring.windows(2).map(|edge| turn(ring[0], edge[0], edge[1])).sum::<f64>() / 2.0
}

/// Twice the signed area of a triangle: positive if `c` lies to the left of the line from `a` to `b`.
fn turn(a: Point, b: Point, c: Point) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

pub(super) fn distance(a: Point, b: Point) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

/// The length of each step along a line.
pub(super) fn steps(line: &[Point]) -> impl DoubleEndedIterator<Item = f64> {
    line.windows(2).map(|edge| distance(edge[0], edge[1]))
}

/// An ellipse, from its centre and its two half axes.
pub(super) fn ellipse(centre: Point, [a, b]: [Point; 2]) -> Ring {
    let point = |step: u32| {
        let (sin, cos) = (TAU * f64::from(step) / f64::from(ELLIPSE_POINTS)).sin_cos();
        [0, 1].map(|axis| centre[axis] + a[axis] * cos + b[axis] * sin)
    };
    (0..ELLIPSE_POINTS).map(point).collect()
}

/// An upright rectangle, from two opposite corners.
pub(super) fn rectangle([x0, y0]: Point, [x1, y1]: Point) -> Ring {
    vec![[x0, y0], [x1, y0], [x1, y1], [x0, y1]]
}
