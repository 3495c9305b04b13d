//! The piecewise aggregate approximation (PAA) of a channel: its least value, its greatest, and the means of up to 32
//! pieces of equal length, as bytes between the two.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::vector::{greatest_by, least, rounded, vectorised};

/// The steps from the least value to the greatest.
const STEPS: f32 = 255.0;

/// A code is within half a step of its mean. The sums behind it are rounded in `f32`, by far less than the rest of this.
const STEP_ERROR: f32 = 0.501;

/// Decoding rounds a difference, a step, a product and a sum, each by half an `ε` of at most `|low| + |high|`.
/// This is twice that.
const DECODING_ERROR: f32 = 4.0 * f32::EPSILON;

/// A step below the least normal number has lost its precision, and a code multiplies the loss by up to 255.
const SUBNORMAL_ERROR: f32 = 256.0 * f32::MIN_POSITIVE;

/// One channel of one series.
#[derive(Clone, Copy, Debug, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Paa {
    pub low: f32,
    pub high: f32,
    means: [u8; Self::PIECES],
}

/// What stands for a whole signature.
#[derive(Clone, Copy)]
pub(crate) struct PaaRow<'a> {
    pub channels: &'a [Paa],
    pub traits: &'a [f32],
}

impl Paa {
    pub const PIECES: usize = 32;

    /// The points in a piece. Those after the last whole piece are in none.
    pub fn piece_length(length: usize) -> usize {
        length.div_ceil(Self::PIECES)
    }

    pub fn encode(channel: &[f32]) -> Self {
        vectorised!(_simd => Self::encode_kernel(channel))
    }

    #[inline(always)]
    fn encode_kernel(channel: &[f32]) -> Self {
        let low = least(channel, channel[0]);
        let high = greatest_by(channel, channel[0], |&value| value);
        let piece_length = Self::piece_length(channel.len());
        let mut sums = [0.0; Self::PIECES];
        for (sum, piece) in sums.iter_mut().zip(channel.chunks_exact(piece_length)) {
            let (fours, rest) = piece.as_chunks();
            let sum_of_four =
                |[a, b, c, d]: &[f32; 4]| f64::from((a - low + (c - low)) + (b - low + (d - low)));
            *sum = fours.iter().map(sum_of_four).chain(rest.iter().map(|value| f64::from(value - low))).sum();
        }
        let range = f64::from(high) - f64::from(low);
        let per_step = if low < high { f64::from(STEPS) / range / piece_length as f64 } else { 0.0 };
        Self { low, high, means: sums.map(|sum| rounded(sum * per_step) as u8) }
    }

    /// Sets the two values between which each mean lies.
    #[inline(always)]
    pub fn decode(&self, lows: &mut [f32; Self::PIECES], highs: &mut [f32; Self::PIECES]) {
        let step = (self.high - self.low) * (1.0 / STEPS);
        let rounding = DECODING_ERROR * (self.low.abs() + self.high.abs()) + SUBNORMAL_ERROR;
        let error = STEP_ERROR * step + rounding;
        for ((low, high), &code) in lows.iter_mut().zip(highs).zip(&self.means) {
            let mean = self.low + f32::from(code) * step;
            *low = mean - error;
            *high = mean + error;
        }
    }
}
