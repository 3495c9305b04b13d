//! From a ring of vertices to evenly spaced points that do not depend on how the ring was written down.

use std::f64::consts::{FRAC_PI_2, TAU};

use realfft::num_complex::Complex64 as Point;

/// A closed outline. The last vertex joins the first, whether or not it repeats it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outline {
    /// The vertices, as `[x, y]`.
    pub points: Vec<[f64; 2]>,
    /// What the coordinates mean.
    pub frame: Frame,
}

/// What an outline's coordinates mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frame {
    /// x to the right and y upward.
    Planar,
    /// x to the right and y downward.
    Image,
}

/// An outline as evenly spaced points: anticlockwise with y upward, about its centroid, and rolled so
/// that a shift of the points is a turn of the shape.
#[derive(Clone, Debug)]
pub(crate) struct Contour {
    /// In units of `size`.
    pub points: Vec<Point>,
    /// The distance from the centroid to the farthest vertex.
    pub size: f64,
    /// The centroid by arc length, in the source's coordinates.
    pub centre: [f64; 2],
    /// What one unit of `points` is along each of the source's axes.
    pub scale: [f64; 2],
    pub area: f64,
    pub perimeter: f64,
}

/// Vertices whose distances from the centroid agree this closely tie for farthest.
const TIE: f64 = 1e-7;

/// A ring is flat if its area is below this share of its squared size.
const FLAT: f64 = 1e-12;

/// Keeps areas within `f64`.
const LARGEST_COORDINATE: f64 = 1e100;

impl Outline {
    /// An outline through `points`.
    pub fn new(points: Vec<[f64; 2]>, frame: Frame) -> Self {
        Self { points, frame }
    }

    /// Resamples to `length` points. A turned, scaled, moved or restarted copy gives the same points,
    /// turned and rolled.
    pub(crate) fn contour(&self, length: usize) -> Result<Contour, String> {
        let unusable = |value: &f64| value.is_nan() || value.abs() > LARGEST_COORDINATE;
        if let Some(index) = self.points.iter().position(|point| point.iter().any(unusable)) {
            let [x, y] = self.points[index];
            return Err(format!(
                "point {index} is ({x:e}, {y:e}); coordinates must be numbers within ±1e100"
            ));
        }
        let no_area = || "the outline has no area".to_owned();
        let up = if self.frame == Frame::Image { -1.0 } else { 1.0 };

        // Differences from a vertex are exact for a small shape far from the origin.
        let [x0, y0] = *self.points.first().ok_or_else(no_area)?;
        let mut ring: Vec<Point> =
            self.points.iter().map(|[x, y]| Point::new(x - x0, (y - y0) * up)).collect();
        let extent = ring.iter().map(|point| point.l1_norm()).fold(0.0, f64::max);
        if extent < f64::MIN_POSITIVE {
            return Err(no_area());
        }
        ring.iter_mut().for_each(|point| *point /= extent);
        ring.push(ring[0]);

        // The unsigned sum tells a flat ring from a figure of eight, whose halves cancel.
        let (area, unsigned) = ring.windows(2).fold((0.0, 0.0), |(area, unsigned), edge| {
            let triangle = (edge[0].conj() * edge[1]).im / 2.0;
            (area + triangle, unsigned + triangle.abs())
        });
        if unsigned <= FLAT {
            return Err(no_area());
        }
        if area < 0.0 {
            ring.reverse();
        }

        let path = Path::about_centroid(ring);
        let farthest = path.ring.iter().map(Point::norm_sqr).fold(0.0, f64::max).sqrt();
        let mut points = path.resample_from_landmark(farthest, length);
        points.iter_mut().for_each(|point| *point /= farthest);
        point_upward(&mut points);
        let size = farthest * extent;
        Ok(Contour {
            points,
            size,
            centre: [x0 + path.centroid.re * extent, y0 + path.centroid.im * extent * up],
            scale: [size, size * up],
            area: area.abs() * extent * extent,
            perimeter: path.perimeter() * extent,
        })
    }
}

/// A closed ring about its centroid, with the arc length at each vertex.
struct Path {
    ring: Vec<Point>,
    arcs: Vec<f64>,
    centroid: Point,
}

impl Path {
    fn about_centroid(mut ring: Vec<Point>) -> Self {
        let (mut arcs, mut arc, mut moment) = (vec![0.0], 0.0, Point::ZERO);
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

    /// Resamples from the farthest vertex. In a rectangle several tie and rounding must not choose, so
    /// the largest `Σ t·r[t]` does, which no turn of the shape changes.
    fn resample_from_landmark(&self, farthest: f64, length: usize) -> Vec<Point> {
        let tied = (farthest * (1.0 - TIE)).powi(2);
        let step = self.perimeter() / length as f64;
        // Each sample only moves forward as the start does, so a circle, where every vertex ties, takes
        // linear time.
        let mut edges = vec![0; length];
        let (mut best, mut best_key, mut trial) = (Vec::new(), f64::NEG_INFINITY, Vec::new());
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
    fn point_at(&self, arc: f64, edge: &mut usize) -> Point {
        let count = self.ring.len() - 1;
        let arc_at = |vertex: usize| {
            if vertex <= count { self.arcs[vertex] } else { self.perimeter() + self.arcs[vertex - count] }
        };
        while *edge + 1 < 2 * count && arc_at(*edge + 1) <= arc {
            *edge += 1;
        }
        let (from, to) = (self.ring[*edge % count], self.ring[*edge % count + 1]);
        let span = arc_at(*edge + 1) - arc_at(*edge);
        if span > 0.0 { from + (to - from) * ((arc - arc_at(*edge)) / span) } else { from }
    }
}

/// Rolls by whole steps until the first complex harmonic points straight up at index 0. Then a shift is
/// an angle, and reversing about index 0 is a left-right mirror.
fn point_upward(points: &mut [Point]) {
    let length = points.len() as f64;
    let back = Point::cis(-TAU / length);
    let harmonic = points.iter().rev().fold(Point::ZERO, |sum, point| sum * back + point);
    let steps = ((FRAC_PI_2 - harmonic.arg()) / TAU * length).round().rem_euclid(length);
    points.rotate_left(steps as usize);
}
