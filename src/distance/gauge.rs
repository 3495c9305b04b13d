//! A head's magnitudes straight from a series, in a fraction of an FFT's time. They are rough, so they only
//! decide which shapes share a cell.

use std::f64::consts::TAU;

use fearless_simd::{f32x16, prelude::*};

use super::lanes::{Lanes, load};
use super::{Head, LANES};
use crate::vector::{sum_by, vectorised};

pub(crate) struct Gauge<'a> {
    head: &'a Head,
    /// For each coefficient, its cosine and sine along the series, scaled as a spectrum is and padded with zeros.
    waves: Vec<Vec<[Lanes<f32>; 2]>>,
}

impl<'a> Gauge<'a> {
    pub fn new(head: &'a Head) -> Self {
        let n = head.dims().length;
        let wave = |k: usize| {
            let scale = (if 2 * k == n { 1.0 } else { 2.0 } / n as f64).sqrt();
            let at = |t: usize, side: fn(f64) -> f64| {
                if t < n { (scale * side(TAU * (k * t % n) as f64 / n as f64)) as f32 } else { 0.0 }
            };
            let block = |first: usize| {
                [f64::cos, f64::sin].map(|side| Lanes(std::array::from_fn(|lane| at(first + lane, side))))
            };
            (0..n).step_by(LANES).map(block).collect()
        };
        Self { head, waves: head.coefficients().iter().map(|c| wave(c.harmonic.into())).collect() }
    }

    /// About what [`Head::magnitudes`] gives for each series.
    pub fn measure<'s>(&self, all: impl Iterator<Item = &'s [f32]>) -> Vec<f32> {
        let (mut centred, mut out) = (vec![0.0; self.head.dims().values() + LANES], Vec::new());
        vectorised!(simd => for series in all {
            self.kernel(simd, series, &mut centred, &mut out);
        });
        out
    }

    #[inline(always)]
    fn kernel<S: Simd>(&self, simd: S, series: &[f32], centred: &mut [f32], out: &mut Vec<f32>) {
        let n = self.head.dims().length;
        let (mut levels, mut tail) = (self.head.baseline(), 0.0);
        for ((channel, centred), level) in series.chunks(n).zip(centred.chunks_mut(n)).zip(&mut levels) {
            let mean = sum_by(channel, |&value| value.into()) / n as f64;
            centred.iter_mut().zip(channel).for_each(|(centred, value)| *centred = value - mean as f32);
            *level = mean * (n as f64).sqrt() - *level;
            tail += *level * *level + sum_by(centred, |&value| (value * value).into());
        }
        for (coefficient, wave) in self.head.coefficients().iter().zip(&self.waves) {
            let channel = usize::from(coefficient.channel);
            let mut sums = [f32x16::splat(simd, 0.0); 2];
            for (block, sides) in centred[channel * n..].chunks_exact(LANES).zip(wave) {
                for (sum, side) in sums.iter_mut().zip(sides) {
                    *sum = load(simd, block, 0).mul_add(load(simd, &side.0, 0), *sum);
                }
            }
            let (re, im) = (f64::from(sums[0].reduce_sum()), f64::from(sums[1].reduce_sum()));
            let magnitude =
                if coefficient.harmonic == 0 { levels[channel] } else { (re * re + im * im).sqrt() };
            tail -= magnitude * magnitude;
            out.push(magnitude as f32);
        }
        out.push(tail.max(0.0).sqrt() as f32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distance::{Fourier, Heads};
    use crate::shape::Dims;

    #[test]
    fn it_is_close_to_the_spectrum() {
        let mut random = fastrand::Rng::with_seed(1);
        for (length, channels) in [(8, 1), (13, 3), (128, 6), (251, 1)] {
            let dims = Dims { length, channels };
            let all: Vec<Vec<f32>> =
                (0..9).map(|_| (0..dims.values()).map(|_| 5.0 + random.f32()).collect()).collect();
            let mut transformer = Fourier::new(dims).transformer();
            let spectra: Vec<_> = all.iter().map(|series| transformer.spectrum(series)).collect();
            let head = Heads::choose(dims, &spectra).brief;
            let rough = Gauge::new(&head).measure(all.iter().map(Vec::as_slice));
            assert_eq!(rough.len(), all.len() * head.width());
            for (rough, spectrum) in rough.chunks(head.width()).zip(&spectra) {
                assert!(
                    head.magnitudes(&head.project(spectrum)).zip(rough).all(|(a, b)| (a - b).abs() < 2e-3)
                );
            }
        }
    }
}
