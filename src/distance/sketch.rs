//! Sketches: projections rounded to small integers, with the size of the rounding kept beside them.
//!
//! A sketch is a pair of codes for each coefficient, then the pair `[tail, error]`. Times the sketch's
//! scale, the coefficients and the tail are within `error / ERROR_STEPS` of the true ones, as a vector.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Projection;
use crate::vector::{greatest_by, rounded};

/// The codes of a brief sketch, which is stored in a run.
pub(crate) type Brief = i8;

/// The codes of a full sketch.
pub(crate) type Full = i16;

/// Sixteen bytes of codes, which a kernel loads at once. A stored sketch is padded to whole ones.
pub(crate) type Quad = [i32; 4];

/// An integer that sketches are made of.
pub(crate) trait Code: Copy + Default + Into<f64> + FromBytes + IntoBytes + Immutable {
    const BITS: u32;
    const LARGEST: f64 = ((1 << (Self::BITS - 1)) - 1) as f64;
    /// Rounding moves each of at most 256 codes by half a step, so the error is at most 8 steps.
    const ERROR_STEPS: f64 = 15.0;

    /// From a number that fits.
    fn narrow(value: i32) -> Self;

    /// The size of a stored sketch with this many pairs.
    fn quads(width: usize) -> usize {
        (width * size_of::<[Self; 2]>()).div_ceil(size_of::<Quad>())
    }

    /// The smallest scale at which these projections fit.
    fn scale<'a>(projections: impl IntoIterator<Item = &'a Projection>) -> f32 {
        let largest = projections
            .into_iter()
            .fold(0.0, |most, pairs| greatest_by(pairs.as_flattened(), most, |value| value.abs()));
        ((largest / Self::LARGEST) as f32).next_up().max(f32::MIN_POSITIVE)
    }

    fn encode(projection: &Projection, scale: f32) -> Vec<[Self; 2]> {
        let per_step = f64::from(scale).recip();
        let round = |value: f64| Self::narrow(rounded(value * per_step));
        let mut sketch: Vec<[Self; 2]> = projection.iter().map(|pair| pair.map(round)).collect();
        let error = Self::true_error(&sketch, scale, projection) * per_step;
        sketch[projection.len() - 1][1] = Self::narrow((error * Self::ERROR_STEPS) as i32 + 1);
        sketch
    }

    /// How far a sketch is from a projection.
    fn true_error(sketch: &[[Self; 2]], scale: f32, projection: &Projection) -> f64 {
        let gap = |code: Self, value: f64| (code.into() * f64::from(scale) - value).powi(2);
        let (last, pairs) = (projection.len() - 1, sketch.iter().zip(projection));
        let head: f64 =
            pairs.take(last).map(|(codes, pair)| gap(codes[0], pair[0]) + gap(codes[1], pair[1])).sum();
        (head + gap(sketch[last][0], projection[last][0])).sqrt()
    }

    /// How far a sketch says that it may be from its projection.
    fn stated_error(sketch: &[[Self; 2]], scale: f32) -> f64 {
        sketch.last().map_or(0.0, |pair| pair[1].into() * f64::from(scale) / Self::ERROR_STEPS)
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
