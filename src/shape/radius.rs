//! An outline's distance from its centroid, which the `radius`, `zscore` and `raw` signatures scale in their own ways.

use std::f64::consts::TAU;

use realfft::num_complex::Complex64 as Point;

use super::harmonics::Harmonics;
use super::outline::KEPT_POINTS;
use super::path::upright_start;
use crate::vector::sum_by;

/// Each value is a mean under a Gaussian with this deviation, in steps of the series. With less, a notch would count by
/// whether a point falls in it. With more, corners would be lost.
const SMOOTHING: f64 = 0.5;

/// The radius is measured at least this many times for each step of the series.
const OVERSAMPLING: usize = 4;

/// The points that [`smoothed`] needs.
pub(super) fn fine_points(length: usize) -> usize {
    (OVERSAMPLING * length).next_power_of_two().max(KEPT_POINTS)
}

/// The radius of each point.
pub(super) fn at_points(points: &[Point]) -> Vec<f64> {
    points.iter().map(|point| point.norm_sqr().sqrt()).collect()
}

/// The radius at `length` points from a steady start, rolled upright.
pub(super) fn smoothed(fine: &[Point], length: usize) -> Vec<f64> {
    let width = length as f64 / (TAU * SMOOTHING);
    let harmonics = Harmonics::of(&mut at_points(fine)).faded(OVERSAMPLING * length / 2, width, 1.0);
    harmonics.sample(upright_start(fine, harmonics.steady_start(length), length), length)
}

/// The share of its full size that a z-normalised series of `radii` should have. It is 1, unless most of the outline's
/// variation is too fine for the series, as the teeth of a gear may be: the little that is left must not be blown up.
pub(super) fn share_resolved(radii: &[f64], fine: &[Point]) -> f64 {
    /// A series that keeps this much of the standard deviation has its full size.
    const ENOUGH: f64 = 0.5;

    (deviation(radii) / (ENOUGH * deviation(&at_points(fine)))).min(1.0)
}

fn deviation(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = sum_by(values, |&value| value) / count;
    (sum_by(values, |value| (value - mean).powi(2)) / count).sqrt()
}
