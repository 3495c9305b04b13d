//! A segment's principal axes: for each harmonic, an orthogonal mix of the channels, in which a head holds far more.
//!
//! The channels of an outline say much the same, and so do its traits. A real orthogonal mix of them changes no Euclidean
//! distance, and commutes with shifting and mirroring. So every bound holds for the mixed spectra as it stands.

use realfft::num_complex::Complex64;

use crate::distance::Spectrum;
use crate::shape::Dims;
use crate::vector::vectorised;

/// The harmonics below this are mixed. A head seldom has a higher one.
const HARMONICS: usize = 24;

/// A matrix stretches no vector by over half of this share, which a bound's margin for each unit of distance covers.
/// Rounding an orthogonal one to `f32` leaves a third of it at most.
const ORTHOGONALITY: f64 = 5e-6;

#[derive(Debug)]
pub(crate) struct Axes {
    dims: Dims,
    /// A square matrix for each harmonic, row after row. A row says what one channel adds to each axis.
    weights: Vec<f32>,
}

impl Axes {
    /// The order of each harmonic's matrix. That of harmonic 0 takes in the traits.
    pub fn orders(dims: Dims) -> impl Iterator<Item = usize> {
        let higher = HARMONICS.min(dims.harmonics()) - 1;
        std::iter::once(dims.channels + dims.traits).chain(std::iter::repeat_n(dims.channels, higher))
    }

    /// `None` unless there are as many weights as the matrices have, and none is out of range.
    pub fn new(dims: Dims, weights: Vec<f32>) -> Option<Self> {
        let count: usize = Self::orders(dims).map(|order| order * order).sum();
        (weights.len() == count && weights.iter().all(|weight| weight.abs() <= 1.0))
            .then_some(Self { dims, weights })
    }

    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// Whether `‖M·Mᵀ - I‖` is small enough for every matrix.
    pub fn are_orthogonal(&self) -> bool {
        self.matrices().all(|(order, matrix)| {
            let mut squared_error = 0.0;
            for (i, row) in matrix.chunks(order).enumerate() {
                for (j, other) in matrix.chunks(order).enumerate() {
                    let product: f64 =
                        row.iter().zip(other).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
                    squared_error += (product - f64::from(i == j)).powi(2);
                }
            }
            squared_error.sqrt() <= ORTHOGONALITY
        })
    }

    /// The spectrum along these axes. Harmonic 0 is turned about the `baseline`.
    pub fn mix(&self, spectrum: &Spectrum, baseline: &[f64]) -> Spectrum {
        let mut mixed = spectrum.clone();
        let mut sums = vec![Complex64::ZERO; baseline.len()];
        vectorised!(_simd => for (harmonic, (order, matrix)) in self.matrices().enumerate() {
            let origin = |channel: usize| if harmonic == 0 { baseline[channel] } else { 0.0 };
            sums.fill(Complex64::ZERO);
            for (channel, row) in matrix.chunks_exact(order).enumerate() {
                let bin = spectrum.bins[self.dims.bin(channel, harmonic)] - origin(channel);
                for (sum, &weight) in sums.iter_mut().zip(row) {
                    *sum += bin * f64::from(weight);
                }
            }
            for (axis, sum) in sums[..order].iter().enumerate() {
                mixed.bins[self.dims.bin(axis, harmonic)] = sum + origin(axis);
            }
        });
        mixed
    }

    fn matrices(&self) -> impl Iterator<Item = (usize, &[f32])> {
        let mut rest = &self.weights[..];
        Self::orders(self.dims)
            .map(move |order| (order, rest.split_off(..order * order).expect("the size was checked")))
    }
}
