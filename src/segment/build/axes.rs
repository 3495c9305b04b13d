//! Finds a segment's principal axes, from a sample of its shapes.

use nalgebra::DMatrix;

use crate::codec::Axes;
use crate::distance::Spectrum;
use crate::shape::Dims;

/// Far more than a matrix of this size needs to converge.
const MOST_ITERATIONS: usize = 10_000;

/// Every shape has one vote, however large its values.
pub(super) fn principal(dims: Dims, baseline: &[f64], sample: &[Spectrum]) -> Option<Axes> {
    let per_norm = |spectrum: &Spectrum| {
        let about_baseline: f64 =
            spectrum.levels(dims).zip(baseline).map(|(level, base)| (level - base).powi(2)).sum();
        (spectrum.energy + about_baseline).max(f64::MIN_POSITIVE).sqrt().recip()
    };
    let per_norms: Vec<f64> = sample.iter().map(per_norm).collect();

    let mut weights = Vec::new();
    for (harmonic, order) in Axes::orders(dims).enumerate() {
        // Two columns for each shape: the real parts, and the imaginary ones.
        let parts = DMatrix::from_fn(order, 2 * sample.len(), |channel, column| {
            let origin = if harmonic == 0 { baseline[channel] } else { 0.0 };
            let bin = (sample[column / 2].bins[dims.bin(channel, harmonic)] - origin) * per_norms[column / 2];
            [bin.re, bin.im][column % 2]
        });
        let eigen = (&parts * parts.transpose()).try_symmetric_eigen(f64::EPSILON, MOST_ITERATIONS)?;
        weights.extend(eigen.eigenvectors.transpose().iter().map(|&weight| weight as f32));
    }
    Axes::new(dims, weights).filter(Axes::are_orthogonal)
}
