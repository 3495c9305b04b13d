//! A series written out round and round, so that any shift of it is a slice, and sixteen shifts a vector.

use std::ops::Range;

use super::LANES;
use crate::shape::Dims;

/// The slice that begins at `start` is the series shifted by `reach - start`, so the shifts within reach
/// are the first starts.
pub(super) struct Laps {
    dims: Dims,
    reach: usize,
    pub values: Vec<f32>,
}

impl Laps {
    pub fn new(dims: Dims, reach: usize) -> Self {
        Self { dims, reach: reach.min(dims.length / 2), values: Vec::new() }
    }

    /// The values that each channel takes up.
    pub fn pitch(dims: Dims) -> usize {
        2 * dims.length + LANES
    }

    pub fn load(&mut self, series: &[f32], mirrored: bool) {
        let n = self.dims.length;
        self.values.clear();
        for channel in series.chunks(n) {
            let start = self.values.len();
            if mirrored {
                let (front, back) = channel.split_at(self.reach + 1);
                self.values.extend(front.iter().rev().chain(back.iter().rev()));
            } else {
                self.values.extend_from_slice(&channel[n - self.reach..]);
                self.values.extend_from_slice(&channel[..n - self.reach]);
            }
            while self.values.len() < start + Self::pitch(self.dims) {
                let missing = start + Self::pitch(self.dims) - self.values.len();
                self.values.extend_from_within(start..start + missing.min(n));
            }
        }
    }

    /// The shift of a start. It is also the start of a shift.
    pub fn shift(&self, start: usize) -> usize {
        (self.reach + self.dims.length - start) % self.dims.length
    }

    /// The channels, shifted.
    #[inline(always)]
    pub fn rolled(&self, shift: usize) -> impl Iterator<Item = &[f32]> + Clone {
        let start = self.shift(shift);
        self.values.chunks(Self::pitch(self.dims)).map(move |channel| &channel[start..][..self.dims.length])
    }

    /// The starts within reach, up to sixteen at a time.
    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let count = (2 * self.reach + 1).min(self.dims.length);
        (0..count).step_by(LANES).map(move |start| start..(start + LANES).min(count))
    }
}
