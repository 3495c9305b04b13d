//! From a ring of vertices to evenly spaced points that do not depend on how the ring was written down.

use std::f64::consts::{FRAC_PI_2, TAU};

use realfft::num_complex::Complex64 as Point;

use super::{Chart, Frame};

/// A closed outline. The last vertex joins the first, whether or not it repeats it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outline {
    /// The vertices, as `[x, y]`.
    pub points: Vec<[f64; 2]>,
    /// What the coordinates mean.
    pub frame: Frame,
}

/// An outline as evenly spaced points: anticlockwise with y upward, about its centroid, and rolled so
/// that a shift of the points is a turn of the shape.
#[derive(Clone, Debug)]
pub(crate) struct Contour {
    /// In units of `size`.
    pub points: Vec<Point>,
    /// The steps by which they were rolled from the farthest vertex.
    pub roll: usize,
    /// The distance from the centroid to the farthest vertex.
    pub size: f64,
    /// The centroid by arc length, on the chart.
    pub centre: Point,
    pub chart: Chart,
    /// What is kept of the outline, in the same units: its vertices, or [`KEPT_POINTS`] evenly spaced points
    /// if they are more.
    pub kept: Vec<Point>,
    pub area: f64,
    pub perimeter: f64,
}

/// The most points of an outline that an index keeps.
pub(crate) const KEPT_POINTS: usize = 512;

/// Vertices whose distances from the centroid agree this closely tie for farthest.
const TIE: f64 = 1e-7;

/// A ring is flat if its area is below this share of its squared size.
const FLAT: f64 = 1e-12;

impl Outline {
    /// An outline through `points`.
    pub fn new(points: Vec<[f64; 2]>, frame: Frame) -> Self {
        Self { points, frame }
    }

    /// The area within it, in square metres for longitude and latitude. `None` if the ring is flat, or a
    /// coordinate is out of range.
    pub fn area(&self) -> Option<f64> {
        Some(self.ring().ok()?.area.abs())
    }

    /// Whether there is an [`area`](Self::area), which for most outlines is plain without measuring it.
    pub fn has_area(&self) -> bool {
        let [x0, y0] = self.points.first().copied().unwrap_or_default();
        let offsets: Vec<Point> = self.points.iter().map(|[x, y]| Point::new(x - x0, y - y0)).collect();
        let extent = offsets.iter().map(|point| point.l1_norm()).fold(0.0, f64::max);
        // Away from the poles, a small shape that is plump in degrees is plump on the ground.
        let is_small = self.frame == Frame::LonLat && extent < 1.0 && y0.abs() < 88.0 && x0.abs() < 359.0;
        (is_small && areas(&offsets)[1] > 1e-4 * extent.max(1e-6) * extent) || self.area().is_some()
    }

    /// Evenly spaced points as they are seen, y upward, about the centroid and within 1 of it. `None` if
    /// there is no [`area`](Self::area).
    pub fn normalised(&self, points: usize) -> Option<Vec<[f64; 2]>> {
        Some(self.contour(points.max(1)).ok()?.points.iter().map(|point| [point.re, point.im]).collect())
    }

    fn ring(&self) -> Result<Ring, String> {
        let (chart, mut points) = Chart::flatten(self.frame, &self.points)?;
        let extent = points.iter().map(|point| point.l1_norm()).fold(f64::MIN_POSITIVE, f64::max);
        points.dedup();
        points.iter_mut().for_each(|point| *point *= extent.recip());
        if points.first() != points.last() {
            points.push(points[0]);
        }
        match areas(&points) {
            [area, unsigned] if unsigned > FLAT + chart.rounding() / extent => {
                Ok(Ring { chart, points, extent, area: area * extent * extent })
            }
            _ => Err("the outline has no area".to_owned()),
        }
    }

    /// Resamples to `length` points. A turned, scaled, moved or restarted copy gives the same points,
    /// turned and rolled.
    pub(crate) fn contour(&self, length: usize) -> Result<Contour, String> {
        let Ring { chart, points: mut ring, extent, area } = self.ring()?;
        if area.is_sign_negative() {
            ring.reverse();
        }
        let path = Path::about_centroid(ring);
        let farthest = path.ring.iter().map(Point::norm_sqr).fold(0.0, f64::max).sqrt();
        let mut points = path.resample_from_landmark(farthest, length);
        points.iter_mut().for_each(|point| *point *= farthest.recip());
        let steps = upward_steps(&points, length);
        points.rotate_left(steps);
        let scaled = |points: &[Point]| points.iter().map(|point| point * farthest.recip()).collect();
        let kept = match path.ring.len() - 1 {
            ..=KEPT_POINTS => scaled(&path.ring[1..]),
            _ if length == KEPT_POINTS => points.clone(),
            _ => scaled(&path.resample_from_landmark(farthest, KEPT_POINTS)),
        };
        Ok(Contour {
            points,
            roll: steps,
            size: farthest * extent,
            centre: path.centroid * extent,
            chart,
            kept,
            area: area.abs(),
            perimeter: path.perimeter() * extent,
        })
    }
}

impl Contour {
    /// The points from the farthest vertex on, which no turn of the shape changes.
    pub fn unrolled(&self) -> Vec<Point> {
        let (front, back) = self.points.split_at(self.points.len() - self.roll);
        [back, front].concat()
    }
}

/// An outline on its chart, closed, in units of `extent`.
struct Ring {
    chart: Chart,
    points: Vec<Point>,
    extent: f64,
    /// Negative if it runs clockwise.
    area: f64,
}

/// The signed area of a closed ring, and the same sum without signs. That tells a flat ring from a figure of
/// eight, whose halves cancel.
pub(super) fn areas(ring: &[Point]) -> [f64; 2] {
    ring.windows(2).fold([0.0; 2], |[area, unsigned], edge| {
        let triangle = ((edge[0] - ring[0]).conj() * (edge[1] - ring[0])).im / 2.0;
        [area + triangle, unsigned + triangle.abs()]
    })
}

/// A closed ring about its centroid, with the arc length at each vertex.
pub(super) struct Path {
    ring: Vec<Point>,
    arcs: Vec<f64>,
    centroid: Point,
}

impl Path {
    pub fn about_centroid(mut ring: Vec<Point>) -> Self {
        let (mut arcs, mut arc, mut moment) = (Vec::with_capacity(ring.len()), 0.0, Point::ZERO);
        arcs.push(0.0);
        for edge in ring.windows(2) {
            let step = (edge[1] - edge[0]).norm_sqr().sqrt();
            moment += (edge[0] + edge[1]) * (step / 2.0);
            arc += step;
            arcs.push(arc);
        }
        let centroid = moment / arc;
        ring.iter_mut().for_each(|point| *point -= centroid);
        Self { ring, arcs, centroid }
    }

    fn perimeter(&self) -> f64 {
        self.arcs[self.arcs.len() - 1]
    }

    /// Evenly spaced points from a share of the way round.
    pub fn resample<const N: usize>(&self, start: f64) -> [Point; N] {
        let mut edge = 0;
        std::array::from_fn(|t| self.point_at((start + t as f64 / N as f64) * self.perimeter(), &mut edge))
    }

    /// Resamples from the farthest vertex. In a rectangle several tie and rounding must not choose, so
    /// the largest `Σ t·r[t]` does, which no turn of the shape changes.
    fn resample_from_landmark(&self, farthest: f64, length: usize) -> Vec<Point> {
        let tied = (farthest * (1.0 - TIE)).powi(2);
        let step = self.perimeter() / length as f64;
        // Each sample only moves forward as the start does, so a circle, where every vertex ties, takes
        // linear time.
        let mut edges = vec![0; length];
        let (mut best, mut best_key, mut trial) = (Vec::new(), f64::NEG_INFINITY, Vec::with_capacity(length));
        for start in (0..self.ring.len() - 1).filter(|&vertex| self.ring[vertex].norm_sqr() >= tied) {
            trial.clear();
            let mut edge = start;
            for (t, reached) in edges.iter_mut().enumerate() {
                edge = edge.max(*reached);
                trial.push(self.point_at(self.arcs[start] + t as f64 * step, &mut edge));
                *reached = edge;
            }
            let key = trial.iter().enumerate().map(|(t, point)| t as f64 * point.norm_sqr().sqrt()).sum();
            if key > best_key {
                best_key = key;
                std::mem::swap(&mut best, &mut trial);
            }
        }
        best
    }

    /// The point at `arc`, which may be on a second lap. Advances `edge` to the edge that holds it.
    #[inline]
    fn point_at(&self, arc: f64, edge: &mut usize) -> Point {
        let count = self.ring.len() - 1;
        let arc_at = |vertex: usize| {
            if vertex <= count { self.arcs[vertex] } else { self.perimeter() + self.arcs[vertex - count] }
        };
        while *edge + 1 < 2 * count && arc_at(*edge + 1) <= arc {
            *edge += 1;
        }
        let vertex = if *edge < count { *edge } else { *edge - count };
        let (from, to) = (self.ring[vertex], self.ring[vertex + 1]);
        let span = arc_at(*edge + 1) - arc_at(*edge);
        if span > 0.0 { from + (to - from) * ((arc - arc_at(*edge)) / span) } else { from }
    }
}

/// The steps, of `length` to a lap, by which to roll these points so that their first complex harmonic points
/// straight up at index 0. Then a shift is an angle, and reversing about index 0 is a left-right mirror.
pub(super) fn upward_steps(points: &[Point], length: usize) -> usize {
    let back = Point::cis(-TAU / points.len() as f64);
    // Horner's rule in four interleaved sums, so that the products do not wait for each other.
    let (mut sums, stride) = ([Point::ZERO; 4], back.powu(4));
    for block in points.chunks(4).rev() {
        sums.iter_mut().zip(block).for_each(|(sum, point)| *sum = *sum * stride + point);
    }
    let harmonic = sums.iter().rev().fold(Point::ZERO, |sum, part| sum * back + part);
    ((FRAC_PI_2 - harmonic.arg()) / TAU * length as f64).round().rem_euclid(length as f64) as usize
}
