//! A series written out twice over, so that any shift of it is a slice, and sixteen shifts a vector.

use std::ops::Range;

use super::Envelope;
use crate::shape::Dims;
use crate::vector::LANES;

/// The slice that begins at `start` is the series shifted by `max_shift - start`, so the shifts that count
/// are the first starts.
pub(super) struct DoubledSeries {
    dims: Dims,
    max_shift: usize,
    /// The point of the shifted series with which each slice begins.
    origin: usize,
    pub values: Vec<f32>,
}

impl DoubledSeries {
    pub fn new(dims: Dims, max_shift: usize, origin: usize) -> Self {
        Self { dims, max_shift: max_shift.min(dims.length / 2), origin, values: Vec::new() }
    }

    /// The values that each channel takes up.
    pub fn stride(dims: Dims) -> usize {
        2 * (dims.length + LANES)
    }

    /// Where the value that has this index in a plain series lies in the first slice.
    pub fn offset(dims: Dims, index: usize) -> u32 {
        (index / dims.length * Self::stride(dims) + index % dims.length) as u32
    }

    pub fn load(&mut self, series: &[f32], mirrored: bool) {
        let n = self.dims.length;
        let first = (self.origin + n - self.max_shift) % n;
        self.values.clear();
        for channel in series.chunks(n) {
            let start = self.values.len();
            let end = start + Self::stride(self.dims);
            if mirrored {
                let (front, back) = channel.split_at((n - first) % n + 1);
                self.values.extend(front.iter().rev().chain(back.iter().rev()));
            } else {
                self.values.extend_from_slice(&channel[first..]);
                self.values.extend_from_slice(&channel[..first]);
            }
            while self.values.len() < end {
                let missing = end - self.values.len();
                self.values.extend_from_within(start..start + missing.min(n));
            }
        }
    }

    /// The extremes within `band` points of each value, all the way round.
    #[inline(always)]
    pub fn envelope(&self, band: usize, envelope: &mut Envelope, scratch: &mut Vec<f32>) {
        let n = self.dims.length;
        let stride = Self::stride(self.dims);
        // A window of `n` points holds every value.
        envelope.slide(&self.values, (2 * band + 1).min(n), scratch);
        for channel in envelope.lows.chunks_mut(stride).chain(envelope.highs.chunks_mut(stride)) {
            // The window about point t starts at t - band, or `n` points on. Only the windows that start among
            // the first `n` points are sure to end within the channel, so all are copied from those.
            channel.copy_within(..n, n);
            channel.copy_within(n - band..2 * n - band, 0);
            channel.copy_within(..n, n);
            for t in 2 * n..stride {
                channel[t] = channel[t - n];
            }
        }
    }

    /// The shift of the slice that begins at `start`.
    pub fn shift_at(&self, start: usize) -> usize {
        (self.max_shift + self.dims.length - start) % self.dims.length
    }

    /// The channels, shifted.
    #[inline(always)]
    pub fn shifted(&self, shift: usize) -> impl Iterator<Item = &[f32]> + Clone {
        let start = (self.max_shift + self.dims.length - shift) % self.dims.length;
        self.values.chunks(Self::stride(self.dims)).map(move |channel| &channel[start..][..self.dims.length])
    }

    /// The starts of the shifts that count, up to sixteen at a time.
    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let count = (2 * self.max_shift + 1).min(self.dims.length);
        (0..count).step_by(LANES).map(move |start| start..(start + LANES).min(count))
    }
}
