//! For tests: made-up series, and each distance as a plain loop in `f64` that shares no code with the kernels.

use std::f64::consts::TAU;

use fastrand::Rng;

use crate::shape::Dims;

/// Odd and even lengths, below and above a vector's lanes and a PAA's pieces, with one channel and several.
pub(crate) const SIZES: [Dims; 4] = [Dims::new(9, 1), Dims::new(32, 3), Dims::new(67, 2), Dims::new(128, 1)];

/// Smooth waves with a little noise, about a level that is not zero.
pub(crate) fn series(random: &mut Rng, dims: Dims) -> Vec<f32> {
    let mut values = Vec::new();
    for _ in 0..dims.channels {
        let waves: Vec<[f64; 3]> =
            (0..6).map(f64::from).map(|k| [k, random.f64() / (1.0 + k), random.f64() * TAU]).collect();
        for t in 0..dims.length {
            let angle = TAU * t as f64 / dims.length as f64;
            let smooth: f64 = waves.iter().map(|[k, size, phase]| size * (k * angle + phase).cos()).sum();
            values.push((3.0 + smooth + 0.02 * random.f64()) as f32);
        }
    }
    values
}

/// Each channel mirrored or not, and then rolled forward.
pub(crate) fn posed(series: &[f32], length: usize, shift: usize, mirrored: bool) -> Vec<Vec<f64>> {
    let source =
        |t: usize| if mirrored { (length + shift - t) % length } else { (length + t - shift) % length };
    series
        .chunks(length)
        .map(|channel| (0..length).map(|t| f64::from(channel[source(t)])).collect())
        .collect()
}

pub(crate) fn channels(series: &[f32], length: usize) -> Vec<Vec<f64>> {
    posed(series, length, 0, false)
}

pub(crate) fn norm(gaps: impl IntoIterator<Item = f64>, p: f64) -> f64 {
    let sizes = gaps.into_iter().map(f64::abs);
    if p.is_infinite() {
        sizes.fold(0.0, f64::max)
    } else {
        sizes.map(|size| size.powf(p)).sum::<f64>().powf(1.0 / p)
    }
}

pub(crate) fn lp(a: &[Vec<f64>], b: &[Vec<f64>], p: f64) -> f64 {
    norm(a.iter().flatten().zip(b.iter().flatten()).map(|(a, b)| a - b), p)
}

pub(crate) fn dtw(a: &[Vec<f64>], b: &[Vec<f64>], band: usize) -> f64 {
    let n = a[0].len();
    let mut least = vec![vec![f64::INFINITY; n + 1]; n + 1];
    least[0][0] = 0.0;
    for i in 0..n {
        for j in (0..n).filter(|&j| i.abs_diff(j) <= band) {
            let cost: f64 = a.iter().zip(b).map(|(a, b)| (a[i] - b[j]).powi(2)).sum();
            least[i + 1][j + 1] = cost + least[i][j].min(least[i][j + 1]).min(least[i + 1][j]);
        }
    }
    least[n][n].sqrt()
}

/// How far a value lies outside the range of some others.
pub(crate) fn gap_to_range(value: f64, others: impl Iterator<Item = f64> + Clone) -> f64 {
    let low = others.clone().fold(f64::INFINITY, f64::min);
    let high = others.fold(f64::NEG_INFINITY, f64::max);
    (low - value).max(value - high).max(0.0)
}

#[track_caller]
pub(crate) fn assert_near(found: impl Into<f64>, expected: f64, tolerance: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
