//! From a ring of vertices to evenly spaced points that do not depend on how the ring was written down.

use std::f64::consts::{FRAC_PI_2, TAU};

use realfft::num_complex::Complex64 as Point;

use super::{Chart, Frame};
use crate::vector::{greatest_by, vectorised};

/// A closed outline. The last vertex joins the first, whether or not it repeats it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outline {
    /// The vertices, as `[x, y]`.
    pub points: Vec<[f64; 2]>,
    /// What the coordinates mean.
    pub frame: Frame,
}

/// An outline as evenly spaced points: anticlockwise with y upward, about its centroid, and from its
/// farthest vertex on, which no turn of the shape changes.
#[derive(Clone, Debug)]
pub(crate) struct Contour {
    /// In units of `size`.
    pub points: Vec<Point>,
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
        let extent = greatest_by(&offsets, 0.0, Point::l1_norm);
        // Away from the poles, a small shape that is plump in degrees is plump on the ground.
        let is_small = self.frame == Frame::LonLat && extent < 1.0 && y0.abs() < 88.0 && x0.abs() < 359.0;
        (is_small && areas(&offsets)[1] > 1e-4 * extent.max(1e-6) * extent) || self.area().is_some()
    }

    /// Evenly spaced points as they are seen, y upward, about the centroid and within 1 of it. `None` if
    /// there is no [`area`](Self::area).
    pub fn normalised(&self, points: usize) -> Option<Vec<[f64; 2]>> {
        Some(self.contour(points.max(1)).ok()?.upright().iter().map(|point| [point.re, point.im]).collect())
    }

    fn ring(&self) -> Result<Ring, String> {
        let (chart, mut points) = Chart::flatten(self.frame, &self.points)?;
        let extent = greatest_by(&points, f64::MIN_POSITIVE, Point::l1_norm);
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

    /// Resamples to `length` points. A turned, scaled, moved or restarted copy gives the same points, turned.
    pub(crate) fn contour(&self, length: usize) -> Result<Contour, String> {
        let Ring { chart, points: mut ring, extent, area } = self.ring()?;
        if area.is_sign_negative() {
            ring.reverse();
        }
        let path = Path::about_centroid(ring);
        let farthest = greatest_by(&path.ring, 0.0, Point::norm_sqr).sqrt();
        let mut points = path.resample_from_landmark(farthest, length);
        points.iter_mut().for_each(|point| *point *= farthest.recip());
        let scaled = |points: &[Point]| points.iter().map(|point| point * farthest.recip()).collect();
        let kept = match path.ring.len() - 1 {
            ..=KEPT_POINTS => scaled(&path.ring[1..]),
            _ if length == KEPT_POINTS => points.clone(),
            _ => scaled(&path.resample_from_landmark(farthest, KEPT_POINTS)),
        };
        Ok(Contour {
            points,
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
    /// The points, rolled so that a shift of them is a turn of the shape.
    pub fn upright(&self) -> Vec<Point> {
        let (front, back) = self.points.split_at(upward_steps(&self.points, self.points.len()));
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
        let (mut arcs, mut arc, mut moment) = (vec![0.0; ring.len()], 0.0, Point::ZERO);
        let edges = ring.iter().zip(&ring[1..]);
        vectorised!(_simd => for (step, (from, to)) in arcs[1..].iter_mut().zip(edges.clone()) {
            *step = (to - from).norm_sqr().sqrt();
        });
        for (step, (from, to)) in arcs[1..].iter_mut().zip(edges) {
            moment += (from + to) * *step;
            arc += *step;
            *step = arc;
        }
        let centroid = moment / (2.0 * arc);
        ring.iter_mut().for_each(|point| *point -= centroid);
        Self { ring, arcs, centroid }
    }

    fn perimeter(&self) -> f64 {
        self.arcs[self.arcs.len() - 1]
    }

    /// Evenly spaced points from a share of the way round.
    pub fn resample<const N: usize>(&self, start: f64) -> [Point; N] {
        let mut points = [Point::ZERO; N];
        self.fill(&mut points, start * self.perimeter());
        points
    }

    /// Spaces `points` evenly from the arc length `start`.
    fn fill(&self, points: &mut [Point], start: f64) {
        let step = self.perimeter() / points.len() as f64;
        let first_lap = (((self.perimeter() - start) / step).ceil() as usize).min(points.len());
        let (front, back) = points.split_at_mut(first_lap);
        for (points, start) in [(front, start), (back, start + first_lap as f64 * step - self.perimeter())] {
            let mut edge = self.arcs[1..self.arcs.len() - 1].partition_point(|&arc| arc <= start);
            for (t, point) in (0_u32..).zip(points) {
                let arc = start + f64::from(t) * step;
                while edge + 2 < self.arcs.len() && self.arcs[edge + 1] <= arc {
                    edge += 1;
                }
                *point = self.point_on(edge, arc);
            }
        }
    }

    /// Resamples from the farthest vertex. In a rectangle several tie and rounding must not choose, so
    /// the largest `Σ t·r[t]` does, which no turn of the shape changes.
    fn resample_from_landmark(&self, farthest: f64, length: usize) -> Vec<Point> {
        let (tied, step) = ((farthest * (1.0 - TIE)).powi(2), self.perimeter() / length as f64);
        let starts: Vec<_> =
            (0..self.ring.len() - 1).filter(|&vertex| self.ring[vertex].norm_sqr() >= tied).collect();
        // Each sample only moves forward as the start does, so a circle, where every vertex ties, takes
        // linear time.
        let mut edges = vec![0; length];
        let key = |start: usize| {
            let mut edge = start;
            let terms = edges.iter_mut().enumerate().map(|(t, reached)| {
                edge = edge.max(*reached);
                let point = self.point_at(self.arcs[start] + t as f64 * step, &mut edge);
                *reached = edge;
                t as f64 * point.norm_sqr().sqrt()
            });
            (terms.sum::<f64>(), start)
        };
        let start = match starts[..] {
            [only] => only,
            _ => starts
                .into_iter()
                .map(key)
                .reduce(|a, b| if b.0 > a.0 { b } else { a })
                .map_or(0, |best| best.1),
        };
        let mut points = vec![Point::ZERO; length];
        self.fill(&mut points, self.arcs[start]);
        points
    }

    #[inline]
    fn point_on(&self, edge: usize, arc: f64) -> Point {
        let ((from, to), span) =
            ((self.ring[edge], self.ring[edge + 1]), self.arcs[edge + 1] - self.arcs[edge]);
        if span > 0.0 { from + (to - from) * ((arc - self.arcs[edge]) / span) } else { from }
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
        if *edge < count {
            self.point_on(*edge, arc)
        } else {
            self.point_on(*edge - count, arc - self.perimeter())
        }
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
