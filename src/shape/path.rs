//! A ring by arc length, and evenly spaced points on it that do not depend on how it was written down.

use std::f64::consts::{FRAC_PI_2, TAU};

use realfft::num_complex::Complex64 as Point;

use crate::vector::{sum_by, vectorised};

/// Vertices whose distances from the centroid agree this closely tie for farthest.
const TIE: f64 = 1e-7;

/// A closed ring about its centroid, with the arc length at each vertex.
pub(super) struct Path {
    pub ring: Vec<Point>,
    arcs: Vec<f64>,
    pub centroid: Point,
}

impl Path {
    pub fn about_centroid(mut ring: Vec<Point>) -> Self {
        let mut arcs = vec![0.0; ring.len()];
        let edges = ring.iter().zip(&ring[1..]);
        vectorised!(_simd => for (step, (from, to)) in arcs[1..].iter_mut().zip(edges.clone()) {
            *step = (to - from).norm_sqr().sqrt();
        });
        let mut arc = 0.0;
        let mut moment = Point::ZERO;
        for (step, (from, to)) in arcs[1..].iter_mut().zip(edges) {
            moment += (from + to) * *step;
            arc += *step;
            *step = arc;
        }
        let centroid = moment / (2.0 * arc);
        ring.iter_mut().for_each(|point| *point -= centroid);
        Self { ring, arcs, centroid }
    }

    pub fn perimeter(&self) -> f64 {
        self.arcs[self.arcs.len() - 1]
    }

    /// Evenly spaced points from a share of the way round.
    pub fn resample<const N: usize>(&self, start: f64) -> [Point; N] {
        let mut points = [Point::ZERO; N];
        self.fill(&mut points, start * self.perimeter(), |edge, arc| self.point_on(edge, arc));
        points
    }

    /// Evenly spaced points from the arc length `start`.
    pub fn points_from(&self, start: f64, length: usize) -> Vec<Point> {
        let mut points = vec![Point::ZERO; length];
        self.fill(&mut points, start, |edge, arc| self.point_on(edge, arc));
        points
    }

    /// The same, but each is the mean of the ring for half a step either way, so that no detail falls between two.
    pub fn means_from(&self, start: f64, length: usize) -> Vec<Point> {
        // Twice the integral of the ring up to each vertex. About the centroid, a whole lap adds nothing.
        let mut integrals = Vec::with_capacity(self.ring.len());
        let mut integral = Point::ZERO;
        for (ends, arcs) in self.ring.windows(2).zip(self.arcs.windows(2)) {
            integrals.push(integral);
            integral += (ends[0] + ends[1]) * (arcs[1] - arcs[0]);
        }
        let integral_to = |edge: usize, arc: f64| {
            integrals[edge] + (self.ring[edge] + self.point_on(edge, arc)) * (arc - self.arcs[edge])
        };
        let step = self.perimeter() / length as f64;
        let mut bounds = vec![Point::ZERO; length + 1];
        self.fill(&mut bounds[..length], (start - step / 2.0).rem_euclid(self.perimeter()), integral_to);
        bounds[length] = bounds[0];
        let per_two_steps = (2.0 * step).recip();
        bounds.windows(2).map(|bounds| (bounds[1] - bounds[0]) * per_two_steps).collect()
    }

    /// Spaces `points` evenly from the arc length `start`. `at` is given an edge, and an arc length on it.
    fn fill(&self, points: &mut [Point], start: f64, at: impl Fn(usize, f64) -> Point) {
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
                *point = at(edge, arc);
            }
        }
    }

    /// The arc length at the farthest vertex. In a rectangle several tie and rounding must not choose, so
    /// the largest `Σ t·r[t]` over `length` points does, which no turn of the shape changes.
    pub fn landmark(&self, farthest: f64, length: usize) -> f64 {
        let tied = (farthest * (1.0 - TIE)).powi(2);
        let step = self.perimeter() / length as f64;
        let starts: Vec<_> =
            (0..self.ring.len() - 1).filter(|&vertex| self.ring[vertex].norm_sqr() >= tied).collect();
        // Each sample only moves forward as the start does, so a circle, where every vertex ties, takes
        // linear time.
        let mut edges = vec![0; length];
        let mut key = |start: usize| {
            let mut edge = start;
            let terms = edges.iter_mut().enumerate().map(|(t, reached)| {
                edge = edge.max(*reached);
                let point = self.point_at(self.arcs[start] + t as f64 * step, &mut edge);
                *reached = edge;
                t as f64 * point.norm_sqr().sqrt()
            });
            terms.sum::<f64>()
        };
        let mut start = starts.first().copied().unwrap_or(0);
        if starts.len() > 1 {
            let mut largest = f64::NEG_INFINITY;
            for candidate in starts {
                let key = key(candidate);
                if key > largest {
                    largest = key;
                    start = candidate;
                }
            }
        }
        self.arcs[start]
    }

    #[inline]
    fn point_on(&self, edge: usize, arc: f64) -> Point {
        let from = self.ring[edge];
        let to = self.ring[edge + 1];
        let span = self.arcs[edge + 1] - self.arcs[edge];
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

/// The mean of some points, and their root mean square distance from it.
#[inline(always)]
pub(super) fn centre_and_size(points: &[Point]) -> (Point, f64) {
    let count = points.len() as f64;
    let centre = Point::new(sum_by(points, |point| point.re), sum_by(points, |point| point.im)) / count;
    (centre, (sum_by(points, |point| (point - centre).norm_sqr()) / count).sqrt())
}

/// The points under a Gaussian whose width is a `share` of their number, with the first again at the end. They come out
/// larger by the sum of its weights, which is [`blur_gain`].
pub(super) fn blurred(points: &[Point], share: f64) -> Vec<Point> {
    let weights = gaussian(share * points.len() as f64);
    let reach = weights.len() / 2;
    let wrapped = [&points[points.len() - reach..], points, &points[..=reach]].concat();
    let mut sums = vec![Point::ZERO; points.len() + 1];
    vectorised!(_simd => for (first, weight) in weights.iter().enumerate() {
        for (sum, point) in sums.iter_mut().zip(&wrapped[first..]) {
            *sum += point * weight;
        }
    });
    sums
}

pub(super) fn blur_gain(points: usize, share: f64) -> f64 {
    gaussian(share * points as f64).iter().sum()
}

fn gaussian(width: f64) -> Vec<f64> {
    let reach = (4.0 * width) as usize;
    (0..=2 * reach).map(|i| (-0.5 * ((i as f64 - reach as f64) / width).powi(2)).exp()).collect()
}

/// The steps, of `length` to a lap, by which to roll these points so that their first complex harmonic points
/// straight up at index 0. Then a shift is an angle, and reversing about index 0 is a left-right mirror.
pub(super) fn upward_steps(points: &[Point], length: usize) -> usize {
    (upward_share(points) * length as f64).round().rem_euclid(length as f64) as usize
}

/// A `start`, as a share of the way round, moved on by as many whole steps as [`upward_steps`] would roll from it.
pub(super) fn upright_start(points: &[Point], start: f64, length: usize) -> f64 {
    start + ((upward_share(points) - start) * length as f64).round() / length as f64
}

/// The share of the way round at which the first complex harmonic of these points is straight up. It may be negative.
pub(super) fn upward_share(points: &[Point]) -> f64 {
    let back = Point::cis(-TAU / points.len() as f64);
    // Horner's rule in four interleaved sums, so that the products do not wait for each other.
    let mut sums = [Point::ZERO; 4];
    let stride = back.powu(4);
    for block in points.chunks(4).rev() {
        sums.iter_mut().zip(block).for_each(|(sum, point)| *sum = *sum * stride + point);
    }
    let harmonic = sums.iter().rev().fold(Point::ZERO, |sum, part| sum * back + part);
    (FRAC_PI_2 - harmonic.arg()) / TAU
}
