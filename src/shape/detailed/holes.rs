//! Holes: channels for how much inner edge lies near each point of the outline, and traits for what the holes are like.
//!
//! All are zero for a shape without holes, and come to zero as a hole shrinks away.

use std::f64::consts::{PI, TAU};

use realfft::num_complex::Complex64 as Point;

use super::{Channel, coarse};
use crate::shape::path::{Path, centre_and_size};
use crate::shape::plane::Areas;
use crate::vector::{each, vectorised};

/// How far each channel sees, where the outline's mean square radius is 1.
pub(super) const WIDTHS: [f32; 2] = [0.3, 0.9];
pub(super) const TRAITS: usize = 4;

const CHANNEL_WEIGHT: f32 = 0.2;
/// The wider channel also has how far the holes spread toward each point. That tells a slot along a plate from one across it.
const SPREAD_WEIGHT: f32 = 0.8;
const BANDWIDTH: f64 = 8.0;

/// A channel grows with the edge that it sees up to about this much, and then as its logarithm.
const KNEE: f32 = 0.1;

/// Rounds off the spread where it comes to nothing, as it does across a slit.
const LEAST_SPREAD: f32 = 0.05;

/// An inner edge is taken in pieces of about this length, but in no fewer or more than these.
const PIECE: f64 = 0.03;
const FEWEST_PIECES: usize = 8;
const MOST_PIECES: usize = 256;

/// A hole with this perimeter is half counted as one. Much smaller ones are specks.
const SPECK: f64 = 0.05;

/// Where the outline's mean square radius is 1.
pub(super) struct Holes {
    holes: Vec<Hole>,
    centre: Point,
    size: f64,
    outer_area: f64,
}

struct Hole {
    /// Evenly spaced on its edge.
    points: Vec<Point>,
    perimeter: f64,
    area: f64,
}

/// Of the inner edges, about the outline's centre.
struct Moments {
    xx: f32,
    xy: f32,
    yy: f32,
}

impl Holes {
    pub fn of(rings: &[Vec<Point>], outline: &[Point]) -> Self {
        let (centre, size) = centre_and_size(outline);
        let hole = |ring: &Vec<Point>| {
            let path = Path::about_centroid(
                ring.iter().chain(&ring[..1]).map(|point| (point - centre) / size).collect(),
            );
            let pieces = ((path.perimeter() / PIECE) as usize).clamp(FEWEST_PIECES, MOST_PIECES);
            Hole {
                points: path.means_from(0.0, pieces).iter().map(|point| point + path.centroid).collect(),
                perimeter: path.perimeter(),
                area: Areas::of(&path.ring).signed.abs(),
            }
        };
        let outer_area = Areas::of(outline).unsigned / (size * size);
        Self { holes: rings.iter().map(hole).collect(), centre, size, outer_area }
    }

    pub fn channels(&self, outline: &[Point; coarse::POINTS]) -> [Channel; WIDTHS.len()] {
        let x: [f32; coarse::POINTS] = each(|t| ((outline[t].re - self.centre.re) / self.size) as f32);
        let y: [f32; coarse::POINTS] = each(|t| ((outline[t].im - self.centre.im) / self.size) as f32);
        let [narrow, mut wide] = WIDTHS.map(|width| {
            let mut near = [0.0; coarse::POINTS];
            vectorised!(_simd => for hole in &self.holes {
                let mass = (hole.mass() / hole.points.len() as f64) as f32;
                for point in &hole.points {
                    for t in 0..coarse::POINTS {
                        let squared = (x[t] - point.re as f32).powi(2) + (y[t] - point.im as f32).powi(2);
                        near[t] += mass / (1.0 + squared / (width * width)).powi(2);
                    }
                }
            });
            Channel { along: each(|t| CHANNEL_WEIGHT * (near[t] / KNEE).ln_1p()), bandwidth: BANDWIDTH }
        });
        let Moments { xx, xy, yy } = self.moments();
        for t in 0..coarse::POINTS {
            let variance = xx * x[t] * x[t] + 2.0 * xy * x[t] * y[t] + yy * y[t] * y[t];
            wide.along[t] += SPREAD_WEIGHT * ((variance + LEAST_SPREAD * LEAST_SPREAD).sqrt() - LEAST_SPREAD);
        }
        [narrow, wide]
    }

    fn moments(&self) -> Moments {
        let mean = |product: fn(&Point) -> f64| {
            self.mean(|hole| hole.points.iter().map(product).sum::<f64>() / hole.points.len() as f64) as f32
        };
        Moments {
            xx: mean(|point| point.re * point.re),
            xy: mean(|point| point.re * point.im),
            yy: mean(|point| point.im * point.im),
        }
    }

    /// By mass, and less than the true mean while there is little.
    fn mean(&self, measure: impl Fn(&Hole) -> f64) -> f64 {
        let mass: f64 = self.holes.iter().map(Hole::mass).sum();
        self.holes.iter().map(|hole| hole.mass() * measure(hole)).sum::<f64>() / (mass + f64::from(KNEE))
    }

    /// Their number, their share of the area, how far out they lie, and how far from round they are.
    pub fn traits(&self) -> [f64; TRAITS] {
        let total = |measure: fn(&Hole) -> f64| self.holes.iter().map(measure).sum::<f64>();
        [
            0.2 * total(Hole::presence).ln_1p(),
            0.5 * (total(|hole| hole.area) / self.outer_area.max(f64::MIN_POSITIVE)).min(1.0).sqrt(),
            0.2 * self.mean(Hole::distance_out),
            0.5 * self.mean(|hole| 1.0 - hole.roundness()),
        ]
    }
}

impl Hole {
    /// From 0 for a speck to 1.
    fn presence(&self) -> f64 {
        self.perimeter.powi(2) / (self.perimeter.powi(2) + SPECK * SPECK)
    }

    /// The root of its radius, so that a drilled hole is not lost beside a window.
    fn mass(&self) -> f64 {
        self.presence() * (self.perimeter / TAU).sqrt()
    }

    fn distance_out(&self) -> f64 {
        (self.points.iter().map(Point::norm_sqr).sum::<f64>() / self.points.len() as f64).sqrt()
    }

    /// 1 for a circle, and 0 for a slit.
    fn roundness(&self) -> f64 {
        4.0 * PI * self.area / self.perimeter.powi(2)
    }
}
