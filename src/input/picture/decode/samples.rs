//! From a format's samples to a picture.

use crate::input::picture::decode::{Numbers, Picture};
use crate::input::picture::pixels::{Channels, Pixels};
use crate::input::picture::plane::Plane;

/// Red, green, blue and opacity for each index.
pub(super) type Palette = [[u8; 4]; 256];

impl Picture {
    /// Grey, grey and opacity, colour, or colour and opacity, by the number of `channels`.
    pub(super) fn from_bytes(width: usize, channels: usize, bytes: Vec<u8>) -> Self {
        let height = bytes.len() / channels / width;
        let pixels = match channels {
            1 => Pixels { width, height, channels: Channels::Grey, bytes },
            2 => {
                let pixels = bytes.as_chunks().0.iter().map(|&[grey, opacity]| [grey, grey, grey, opacity]);
                Pixels::rgba(Plane { width, values: pixels.collect() })
            }
            3 => Pixels { width, height, channels: Channels::Rgb, bytes },
            _ => Pixels { width, height, channels: Channels::Rgba, bytes },
        };
        Self::new(pixels)
    }

    pub(super) fn from_indices(indices: Plane<u8>, palette: &Palette) -> Self {
        let last = indices.values.iter().copied().max().unwrap_or(0);
        let used = &palette[..=last.into()];
        let entry = |index: u8| palette[usize::from(index)];
        let pixels = if used.iter().any(|&[.., opacity]| opacity != u8::MAX) {
            Pixels::rgba(indices.map(entry))
        } else if used.iter().any(|&[red, green, blue, _]| red != green || green != blue) {
            Pixels::rgb(indices.map(|index| [0, 1, 2].map(|channel| entry(index)[channel])))
        } else if (0..=last).all(|index| entry(index)[0] == index) {
            return Self::new(Pixels::grey(indices));
        } else if let [[first, ..], [second, ..]] = *used {
            // Unlike a look-up, this vectorises.
            Pixels::grey(indices.map(|index| if index == 0 { first } else { second }))
        } else {
            Pixels::grey(indices.map(|index| entry(index)[0]))
        };
        Self { numbers: Some(Numbers::Indices { indices, first: palette[0] }), ..Self::new(pixels) }
    }

    /// One number for each pixel, whose range is stretched from black to white. Negative labels are background.
    pub fn from_values(width: u32, height: u32, values: impl Iterator<Item = f64> + Clone) -> Self {
        let width = width as usize;
        let (low, high) = range(values.clone(), width * height as usize);
        let scale = 255.0 / (high - low);
        let tones = values.clone().map(|value| ((value - low) * scale + 0.5) as u8);
        let whole = |value: f64| {
            let is_label =
                value.is_nan() || value == f64::from(value as u32) || (value < 0.0 && value.fract() == 0.0);
            is_label.then_some(value as u32)
        };
        let mut numbers = Vec::with_capacity(width * height as usize);
        numbers.extend(values.map_while(whole));
        let is_inexact = numbers.len() < width * height as usize;
        let numbers = (!is_inexact).then_some(Numbers::Wide(Plane { width, values: numbers }));
        Self { is_inexact, numbers, ..Self::new(Pixels::grey(Plane { width, values: tones.collect() })) }
    }

    /// For a grey picture in which white is zero.
    pub(super) fn inverted(mut self) -> Self {
        if self.numbers.is_none() && !self.is_inexact {
            let stored = Plane { width: self.pixels.width, values: self.pixels.bytes.clone() };
            self.numbers = Some(Numbers::Inverted(stored));
        }
        for tone in &mut self.pixels.bytes {
            *tone = !*tone;
        }
        self
    }
}

/// The values that become black and white. A hot or a dead pixel does not set them, as its neighbour is unlike it.
pub(super) fn range(values: impl Iterator<Item = f64> + Clone, count: usize) -> (f64, f64) {
    /// Nor do this many pairs of them at each end.
    const STRAYS: usize = 8;
    // Of a large picture, about a million pairs are looked at. An odd step meets every column alike.
    let step = count >> 20 | 1;
    let pairs = values.clone().step_by(step).zip(values.clone().skip(1).step_by(step));
    let pairs = pairs.filter(|(one, next)| one.is_finite() && next.is_finite());
    let (mut lesser, mut greater): (Vec<f64>, Vec<f64>) =
        pairs.map(|(one, next)| (one.min(next), one.max(next))).unzip();
    if lesser.len() > 2 * STRAYS {
        let low = *greater.select_nth_unstable_by(STRAYS, f64::total_cmp).1;
        let high = *lesser.select_nth_unstable_by(STRAYS, |a, b| b.total_cmp(a)).1;
        if low < high {
            return (low, high);
        }
    }
    let finite = values.filter(|value| value.is_finite());
    let low = finite.clone().fold(f64::INFINITY, f64::min);
    let high = finite.fold(f64::NEG_INFINITY, f64::max);
    if low < high { (low, high) } else { (0.0, high.max(1.0)) }
}

/// A byte for each sample of 1, 2 or 4 bits. Each row starts on a new byte.
pub(super) fn unpacked(packed: &[u8], samples_in_row: usize, bits: usize) -> Vec<u8> {
    let row_bytes = (samples_in_row * bits).div_ceil(8);
    let mut samples = Vec::with_capacity(packed.len() / row_bytes * samples_in_row);
    for row in packed.chunks(row_bytes) {
        samples.extend((0..samples_in_row).map(|x| row[x * bits / 8] << (x * bits % 8) >> (8 - bits)));
    }
    samples
}
