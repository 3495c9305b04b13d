//! Keeps raw series apart that lie far from zero.
//!
//! A signature is stored in `f32`, whose steps at 10⁹ are 64 wide, so series of 10⁹ ± 5 would all become one. Taking the
//! same number off every series changes no distance, and brings them to where the steps are fine.

use super::MAX_CHANNELS;
use crate::vector::{greatest_by, least, sum_by, vectorised};

/// An index takes offsets if rounding would move its first series by more than this share of its range.
const NOTICEABLE_SHARE: f64 = 1e-4;

/// A series is not stored if rounding would move it by more than this share of its range, and of the first series'.
const INTOLERABLE_SHARE: f64 = 1e-2;

/// An offset may lie this many ranges from the mean, which leaves a rounding of 6·10⁻⁶ ranges.
const FARTHEST_OFFSET: f64 = 100.0;

/// A range below this share of the values' size is a few hundred roundings of `f64`, and counts as none.
const CONSTANT_SHARE: f64 = 1e-13;

/// What the first series of a raw index settles. By default nothing is taken off.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Offsets {
    pub by_channel: [f64; MAX_CHANNELS],
    /// The range of the first series' widest channel, as the scale of what the index holds.
    pub first_range: f64,
}

impl Offsets {
    /// For an index whose first series has these channels, of finite values.
    pub(super) fn choose(series: &[f64], length: usize) -> Self {
        let mut offsets = Self { first_range: widest_range(series, length), ..Self::default() };
        let range = offsets.first_range;
        for (offset, channel) in offsets.by_channel.iter_mut().zip(series.chunks(length)) {
            if range > 0.0 && rounding(channel) > NOTICEABLE_SHARE * range {
                let mean = sum_by(channel, |value| value / length as f64);
                *offset = roundest_near(mean, FARTHEST_OFFSET * range);
            }
        }
        offsets
    }

    pub fn is_zero(&self) -> bool {
        self.by_channel.iter().all(|&offset| offset == 0.0)
    }

    /// Takes the offsets off. Returns how far `f32` would then move a value, if that is too far for it to be stored.
    pub(super) fn subtract_from(&self, series: &mut [f64], length: usize) -> Option<f64> {
        let scale = widest_range(series, length).max(self.first_range);
        for (channel, offset) in
            series.chunks_mut(length).zip(self.by_channel).filter(|&(_, offset)| offset != 0.0)
        {
            for value in channel {
                *value -= offset;
            }
        }
        let rounding = rounding(series);
        (scale > 0.0 && rounding > INTOLERABLE_SHARE * scale).then_some(rounding)
    }
}

/// The most that a value moves when it becomes an `f32`.
fn rounding(values: &[f64]) -> f64 {
    vectorised!(_simd => greatest_by(values, 0.0, |&value| (value - f64::from(value as f32)).abs()))
}

/// The greatest difference between two values of one channel.
fn widest_range(series: &[f64], length: usize) -> f64 {
    let range = |channel: &[f64]| {
        let low = vectorised!(_simd => least(channel, channel[0]));
        let high = vectorised!(_simd => greatest_by(channel, channel[0], |&value| value));
        let range = (high - low).min(f64::MAX);
        if range > CONSTANT_SHARE * low.abs() { range } else { 0.0 }
    };
    series.chunks(length).map(range).fold(0.0, f64::max)
}

/// The number with the fewest digits within `distance` of `value`. Indexes of like data so come to the same one.
fn roundest_near(value: f64, distance: f64) -> f64 {
    let with_decimals = |decimals: usize| format!("{value:.decimals$e}").parse().unwrap_or(value);
    let mut candidates = std::iter::once(0.0).chain((0..f64::DIGITS as usize).map(with_decimals));
    candidates.find(|candidate: &f64| (candidate - value).abs() <= distance).unwrap_or(value)
}
