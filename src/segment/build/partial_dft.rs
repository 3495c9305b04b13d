//! A head's magnitudes straight from a series, in a fraction of an FFT's time. They are rough, so they only
//! decide which shapes share a cell.

use std::f64::consts::TAU;

use fearless_simd::{f32x16, prelude::*};

use crate::codec::Head;
use crate::vector::{Aligned, LANES, load, sum_by, vectorised};

/// Sixteen points of a harmonic's two basis functions, scaled as a spectrum is.
struct BasisBlock {
    cos: Aligned<f32>,
    sin: Aligned<f32>,
}

pub(super) struct PartialDft<'a> {
    head: &'a Head,
    /// For each coefficient, along the series and padded with zeros.
    bases: Vec<Vec<BasisBlock>>,
}

impl<'a> PartialDft<'a> {
    pub fn new(head: &'a Head) -> Self {
        let length = head.dims().length;
        let bases = head
            .coefficients()
            .iter()
            .map(|coefficient| basis(coefficient.harmonic.into(), length))
            .collect();
        Self { head, bases }
    }

    /// About what [`Head::magnitudes`] gives for each series.
    pub fn magnitudes<'s>(&self, all_series: impl Iterator<Item = &'s [f32]>) -> Vec<f32> {
        let mut centred = vec![0.0; self.head.dims().values() + LANES];
        let mut magnitudes = Vec::new();
        vectorised!(simd => for series in all_series {
            self.kernel(simd, series, &mut centred, &mut magnitudes);
        });
        magnitudes
    }

    #[inline(always)]
    fn kernel<S: Simd>(&self, simd: S, series: &[f32], centred: &mut [f32], out: &mut Vec<f32>) {
        let n = self.head.dims().length;
        let (series, traits) = series.split_at(self.head.dims().points());
        let mut levels = self.head.baseline().to_vec();
        let mut tail_energy = 0.0;
        for ((channel, centred), level) in series.chunks(n).zip(centred.chunks_mut(n)).zip(&mut levels) {
            let mean = sum_by(channel, |&value| value.into()) / n as f64;
            for (centred, value) in centred.iter_mut().zip(channel) {
                *centred = value - mean as f32;
            }
            *level = mean * (n as f64).sqrt() - *level;
            tail_energy += *level * *level + sum_by(centred, |&value| (value * value).into());
        }
        for (&value, level) in traits.iter().zip(&mut levels[self.head.dims().channels..]) {
            *level = f64::from(value) - *level;
            tail_energy += *level * *level;
        }
        for (coefficient, basis) in self.head.coefficients().iter().zip(&self.bases) {
            let channel = usize::from(coefficient.channel);
            let magnitude = match coefficient.harmonic {
                0 => levels[channel],
                _ => harmonic_magnitude(simd, &centred[channel * n..], basis),
            };
            tail_energy -= magnitude * magnitude;
            out.push(magnitude as f32);
        }
        out.push(tail_energy.max(0.0).sqrt() as f32);
    }
}

#[inline(always)]
fn harmonic_magnitude<S: Simd>(simd: S, centred: &[f32], basis: &[BasisBlock]) -> f64 {
    let mut re = f32x16::splat(simd, 0.0);
    let mut im = re;
    for (values, block) in centred.chunks_exact(LANES).zip(basis) {
        let values = load(simd, values, 0);
        re = values.mul_add(block.cos.load(simd), re);
        im = values.mul_add(block.sin.load(simd), im);
    }
    let re = f64::from(re.reduce_sum());
    let im = f64::from(im.reduce_sum());
    (re * re + im * im).sqrt()
}

fn basis(harmonic: usize, length: usize) -> Vec<BasisBlock> {
    let copies = if 2 * harmonic == length { 1.0 } else { 2.0 };
    let scale = (copies / length as f64).sqrt();
    let angle = |t: usize| TAU * (harmonic * t % length) as f64 / length as f64;
    let lanes = |first: usize, wave: fn(f64) -> f64| {
        let value = |t: usize| if t < length { (scale * wave(angle(t))) as f32 } else { 0.0 };
        Aligned(std::array::from_fn(|lane| value(first + lane)))
    };
    let block = |first: usize| BasisBlock { cos: lanes(first, f64::cos), sin: lanes(first, f64::sin) };
    (0..length).step_by(LANES).map(block).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distance::Fourier;
    use crate::segment::build::heads;
    use crate::shape::Dims;
    use crate::vector::at_every_width;

    fn check(dims: Dims) {
        let mut random = fastrand::Rng::with_seed(1);
        let all: Vec<Vec<f32>> =
            (0..9).map(|_| (0..dims.values()).map(|_| 5.0 + random.f32()).collect()).collect();
        let mut transformer = Fourier::new(dims).transformer();
        let spectra: Vec<_> = all.iter().map(|series| transformer.spectrum(series)).collect();
        let head = heads::for_sample(dims, &spectra, false).brief;
        let rough = PartialDft::new(&head).magnitudes(all.iter().map(Vec::as_slice));
        assert_eq!(rough.len(), all.len() * head.width());
        for (rough, spectrum) in rough.chunks(head.width()).zip(&spectra) {
            assert!(head.magnitudes(&head.truncate(spectrum)).zip(rough).all(|(a, b)| (a - b).abs() < 2e-3));
        }
    }

    #[test]
    fn it_is_close_to_the_spectrum() {
        for (length, channels, traits) in [(8, 1, 0), (13, 3, 9), (128, 6, 24), (251, 1, 0)] {
            at_every_width(|| check(Dims { length, channels, traits }));
        }
    }
}
