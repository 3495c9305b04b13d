//! The distances from a series to its own shifts.

use super::doubled::DoubledSeries;
use super::lp::LpKernel;
use super::{Metric, Spectrum, Transformer};
use crate::vector::{LANES, vectorised};

/// `D(x, roll(x, s))` for each shift from 1 to `n / 2`, to within [`Metric::f32_rounding`].
pub(crate) fn self_distances(
    metric: Metric,
    series: &[f32],
    spectrum: &Spectrum,
    transformer: &mut Transformer,
) -> Vec<f64> {
    let dims = transformer.dims();
    let half = dims.length / 2;
    if metric == Metric::L2 {
        let mut distances = transformer.squared_distances(spectrum, spectrum, false)[1..=half].to_vec();
        vectorised!(_simd => for distance in &mut distances {
            *distance = distance.max(0.0).sqrt();
        });
        return distances;
    }
    let channels = &series[..dims.points()];
    // With a `max_shift` of 0, a start is a shift backward, which is as far as the same shift forward.
    let mut doubled = DoubledSeries::new(dims, 0, 0);
    doubled.load(channels, false);
    let kernel = LpKernel::new(metric, dims, channels);
    let block = |start: usize| kernel.distances(&doubled, start, f32::INFINITY, &mut 0);
    (1..=half).step_by(LANES).filter_map(block).flatten().take(half).map(f64::from).collect()
}
