//! Sketches: truncated spectra rounded to small integers, with the size of the rounding kept beside them.
//!
//! A sketch is a pair of codes for each coefficient, then the pair `[tail, error]`. Times the sketch's
//! scale, the coefficients and the tail are within `error / ERROR_STEPS` of the true ones, as a vector.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::TruncatedSpectrum;
use crate::vector::{greatest_by, rounded};

/// The codes of a brief sketch, which is stored in a leaf.
pub(crate) type Brief = i8;

/// The codes of a full sketch.
pub(crate) type Full = i16;

/// Sixteen bytes of codes, which a kernel loads at once. A stored sketch is padded to whole ones.
pub(crate) type Quad = [i32; 4];

/// A sketch as it is stored.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Sketch<'a> {
    pub quads: &'a [Quad],
    pub scale: f32,
}

impl<'a> Sketch<'a> {
    /// Its first `width` pairs, if it has that many.
    pub fn pairs<C: Code>(self, width: usize) -> Option<&'a [[C; 2]]> {
        let (pairs, _padding) = <[[C; 2]]>::ref_from_prefix_with_elems(self.quads.as_bytes(), width).ok()?;
        Some(pairs)
    }
}

/// An integer that sketches are made of.
pub(crate) trait Code: Copy + Default + Into<f64> + FromBytes + IntoBytes + Immutable {
    const BITS: u32;
    const LARGEST: f64 = ((1 << (Self::BITS - 1)) - 1) as f64;
    /// Rounding moves each of at most 256 codes by half a step, so the error is at most 8 steps, and 15 times
    /// that fits in any code.
    const ERROR_STEPS: f64 = 15.0;

    /// From a number that fits.
    fn narrow(value: i32) -> Self;

    /// The size of a stored sketch with this many pairs.
    fn quads(width: usize) -> usize {
        (width * size_of::<[Self; 2]>()).div_ceil(size_of::<Quad>())
    }

    /// The smallest scale at which these spectra fit.
    fn scale<'a>(spectra: impl IntoIterator<Item = &'a TruncatedSpectrum>) -> f32 {
        let mut largest = 0.0;
        for spectrum in spectra {
            largest = greatest_by(spectrum.pairs().as_flattened(), largest, |value| value.abs());
        }
        ((largest / Self::LARGEST) as f32).next_up().max(f32::MIN_POSITIVE)
    }

    fn encode(spectrum: &TruncatedSpectrum, scale: f32) -> Vec<[Self; 2]> {
        let per_step = f64::from(scale).recip();
        let round = |value: f64| Self::narrow(rounded(value * per_step));
        let mut pairs: Vec<[Self; 2]> = spectrum.pairs().iter().map(|pair| pair.map(round)).collect();
        let error_in_steps = Self::true_error(&pairs, scale, spectrum) * per_step;
        let [_tail, error] = &mut pairs[spectrum.coefficients().len()];
        *error = Self::narrow((error_in_steps * Self::ERROR_STEPS) as i32 + 1);
        pairs
    }

    /// How far a sketch is from a spectrum.
    fn true_error(pairs: &[[Self; 2]], scale: f32, spectrum: &TruncatedSpectrum) -> f64 {
        let squared_gap = |code: Self, value: f64| (code.into() * f64::from(scale) - value).powi(2);
        let coefficients = pairs.iter().zip(spectrum.coefficients());
        let in_head: f64 = coefficients
            .map(|(codes, pair)| squared_gap(codes[0], pair[0]) + squared_gap(codes[1], pair[1]))
            .sum();
        let [tail, _error] = pairs[spectrum.coefficients().len()];
        (in_head + squared_gap(tail, spectrum.tail())).sqrt()
    }

    /// How far a sketch says that it may be from its spectrum.
    fn stated_error(pairs: &[[Self; 2]], scale: f32) -> f64 {
        pairs.last().map_or(0.0, |&[_tail, error]| error.into() * f64::from(scale) / Self::ERROR_STEPS)
    }
}

impl Code for Brief {
    const BITS: u32 = Self::BITS;

    fn narrow(value: i32) -> Self {
        value as Self
    }
}

impl Code for Full {
    const BITS: u32 = Self::BITS;

    fn narrow(value: i32) -> Self {
        value as Self
    }
}
