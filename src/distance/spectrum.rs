//! The real DFT, and the Euclidean distance at every shift that it gives in `n log n`.

use std::f64::consts::SQRT_2;
use std::sync::Arc;

use realfft::num_complex::Complex64;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use crate::shape::Dims;
use crate::vector::{sum_by, vectorised};

/// The harmonics of each channel, scaled so that `Σ|X_k|² = ‖x‖²`. Shifting by `s` turns `X_k` by
/// `-2πks/n`, and mirroring conjugates it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spectrum {
    /// Channel after channel, from harmonic 0 to `n / 2`, and then the traits.
    pub bins: Vec<Complex64>,
    /// `Σ|X_k|²` without harmonic 0.
    pub energy: f64,
}

impl Spectrum {
    /// Harmonic 0 of each channel: its mean times `√n`. Then the traits, if the series had them.
    pub fn levels(&self, dims: Dims) -> impl Iterator<Item = f64> {
        dims.level_bins().map_while(|bin| self.bins.get(bin)).map(|bin| bin.re)
    }
}

/// FFT plans for one size of signature. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Fourier {
    dims: Dims,
    forward: Arc<dyn RealToComplex<f64>>,
    inverse: Arc<dyn ComplexToReal<f64>>,
}

/// [`Fourier`] with the buffers that one thread needs to use it.
pub(crate) struct Transformer {
    plans: Fourier,
    points: Vec<f64>,
    cross: Vec<Complex64>,
    scratch: Vec<Complex64>,
}

impl Fourier {
    /// An FFT's error in a squared distance is below this share of the two energies. The usual bound is a
    /// few `ε·log n`, about 1e-14.
    pub const ROUNDING: f64 = 1e-12;

    pub fn new(dims: Dims) -> Self {
        let mut planner = RealFftPlanner::new();
        Self {
            dims,
            forward: planner.plan_fft_forward(dims.length),
            inverse: planner.plan_fft_inverse(dims.length),
        }
    }

    pub fn dims(&self) -> Dims {
        self.dims
    }

    pub fn transformer(&self) -> Transformer {
        let scratch = self.forward.get_scratch_len().max(self.inverse.get_scratch_len());
        Transformer {
            plans: self.clone(),
            points: vec![0.0; self.dims.length],
            cross: vec![Complex64::ZERO; self.dims.harmonics()],
            scratch: vec![Complex64::ZERO; scratch],
        }
    }
}

impl Transformer {
    pub(super) fn plans(&self) -> &Fourier {
        &self.plans
    }

    pub fn dims(&self) -> Dims {
        self.plans.dims
    }

    pub fn spectrum(&mut self, series: &[f32]) -> Spectrum {
        let mut spectrum = Spectrum::default();
        self.transform(series, &mut spectrum);
        spectrum
    }

    pub fn transform(&mut self, series: &[f32], spectrum: &mut Spectrum) {
        vectorised!(_simd => self.transform_kernel(series, spectrum));
    }

    #[inline(always)]
    fn transform_kernel(&mut self, series: &[f32], spectrum: &mut Spectrum) {
        let dims = self.plans.dims;
        let root = (dims.length as f64).sqrt();
        let (series, traits) = series.split_at(dims.points());
        spectrum.bins.resize(dims.channels * dims.harmonics(), Complex64::ZERO);
        spectrum.energy = 0.0;
        for (channel, bins) in series.chunks(dims.length).zip(spectrum.bins.chunks_mut(dims.harmonics())) {
            // The mean comes off first, so that a large offset cannot drown the shape in rounding.
            let mean = sum_by(channel, |&value| value.into()) / dims.length as f64;
            for (point, &value) in self.points.iter_mut().zip(channel) {
                *point = f64::from(value) - mean;
            }
            spectrum.energy += sum_by(&self.points, |point| point * point);
            let forward = self.plans.forward.process_with_scratch(&mut self.points, bins, &mut self.scratch);
            forward.expect("the buffers were made for this plan");
            for bin in bins.iter_mut() {
                *bin *= SQRT_2 / root;
            }
            bins[0] = Complex64::from(mean * root);
            if dims.length.is_multiple_of(2) {
                bins[dims.length / 2] /= SQRT_2;
            }
        }
        spectrum.bins.extend(traits.iter().map(|&value| Complex64::from(f64::from(value))));
    }

    /// `D²(a, roll(b, s))` for each shift `s`, leaving out the means, which no shift changes.
    pub fn squared_distances(&mut self, a: &Spectrum, b: &Spectrum, mirrored: bool) -> &[f64] {
        vectorised!(_simd => self.distances_kernel(a, b, mirrored));
        &self.points
    }

    #[inline(always)]
    fn distances_kernel(&mut self, a: &Spectrum, b: &Spectrum, mirrored: bool) {
        let dims = self.plans.dims;
        let sign = if mirrored { 1.0 } else { -1.0 };
        self.cross.fill(Complex64::ZERO);
        for (a, b) in a.bins.chunks(dims.harmonics()).zip(b.bins.chunks(dims.harmonics())).take(dims.channels)
        {
            for ((cross, a), b) in self.cross.iter_mut().zip(a).zip(b) {
                *cross += a * Complex64::new(b.re, sign * b.im);
            }
        }
        // The inverse counts every bin twice but the last of an even length, and wants that one real.
        self.cross[0] = Complex64::ZERO;
        if dims.length.is_multiple_of(2) {
            self.cross[dims.length / 2] = Complex64::from(2.0 * self.cross[dims.length / 2].re);
        }
        let inverse =
            self.plans.inverse.process_with_scratch(&mut self.cross, &mut self.points, &mut self.scratch);
        inverse.expect("the buffers were made for this plan, and the end bins are real");
        for point in &mut self.points {
            *point = a.energy + b.energy - *point;
        }
    }
}
