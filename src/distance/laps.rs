//! A series written out round and round, so that any shift of it is a slice, and sixteen shifts a vector.

use std::ops::Range;

use super::LANES;
use super::envelope::{self, Envelope};
use crate::shape::Dims;

/// The slice that begins at `start` is the series shifted by `reach - start`, so the shifts within reach
/// are the first starts.
pub(super) struct Laps {
    dims: Dims,
    reach: usize,
    /// The point of the shifted series with which each slice begins.
    origin: usize,
    pub values: Vec<f32>,
}

impl Laps {
    pub fn new(dims: Dims, reach: usize, origin: usize) -> Self {
        Self { dims, reach: reach.min(dims.length / 2), origin, values: Vec::new() }
    }

    /// The values that each channel takes up.
    pub fn pitch(dims: Dims) -> usize {
        2 * (dims.length + LANES)
    }

    pub fn load(&mut self, series: &[f32], mirrored: bool) {
        let n = self.dims.length;
        let first = (self.origin + n - self.reach) % n;
        self.values.clear();
        for channel in series.chunks(n) {
            let start = self.values.len();
            if mirrored {
                let (front, back) = channel.split_at((n - first) % n + 1);
                self.values.extend(front.iter().rev().chain(back.iter().rev()));
            } else {
                self.values.extend_from_slice(&channel[first..]);
                self.values.extend_from_slice(&channel[..first]);
            }
            while self.values.len() < start + Self::pitch(self.dims) {
                let missing = start + Self::pitch(self.dims) - self.values.len();
                self.values.extend_from_within(start..start + missing.min(n));
            }
        }
    }

    /// The extremes within `band` points of each value, all the way round.
    #[inline(always)]
    pub fn envelope(&self, band: usize, envelope: &mut Envelope, scratch: &mut Vec<f32>) {
        let (n, pitch) = (self.dims.length, Self::pitch(self.dims));
        // A window that is a lap wide holds every value.
        envelope::slide(&self.values, (2 * band + 1).min(n), envelope, scratch);
        for channel in envelope.iter_mut().flat_map(|side| side.chunks_mut(pitch)) {
            // The window about point t starts at t - band, or a lap on. A window that began in the first lap
            // ended within the channel.
            channel.copy_within(..n, n);
            channel.copy_within(n - band..2 * n - band, 0);
            channel.copy_within(..n, n);
            for t in 2 * n..pitch {
                channel[t] = channel[t - n];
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
