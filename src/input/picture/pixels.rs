//! A picture as it looks: eight bits of grey or of colour, and perhaps of opacity.

use crate::input::picture::plane::{Plane, Window, quantile};
use crate::vector::vectorised;

/// Red, green and blue.
pub(in crate::input) type Colour = [u8; 3];

/// The greatest difference in any channel.
pub(in crate::input) fn difference(a: Colour, b: Colour) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

pub(in crate::input) fn brightness([red, green, blue]: Colour) -> f32 {
    0.3 * f32::from(red) + 0.55 * f32::from(green) + 0.15 * f32::from(blue)
}

/// The median of each channel. There must be at least one colour.
pub(in crate::input) fn median_colour(colours: impl Iterator<Item = Colour>) -> Colour {
    let mut channels = [Vec::new(), Vec::new(), Vec::new()];
    for colour in colours {
        for (channel, value) in channels.iter_mut().zip(colour) {
            channel.push(value);
        }
    }
    channels.map(|mut channel| quantile(&mut channel, 0.5))
}

/// The bytes that a pixel has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::input) enum Channels {
    Grey = 1,
    Rgb = 3,
    Rgba = 4,
}

pub(in crate::input) struct Pixels {
    pub width: usize,
    pub height: usize,
    pub channels: Channels,
    pub bytes: Vec<u8>,
}

impl Pixels {
    pub fn grey(plane: Plane<u8>) -> Self {
        Self { width: plane.width, height: plane.height(), channels: Channels::Grey, bytes: plane.values }
    }

    pub fn rgb(plane: Plane<Colour>) -> Self {
        let height = plane.height();
        Self { width: plane.width, height, channels: Channels::Rgb, bytes: plane.values.into_flattened() }
    }

    pub fn rgba(plane: Plane<[u8; 4]>) -> Self {
        let height = plane.height();
        Self { width: plane.width, height, channels: Channels::Rgba, bytes: plane.values.into_flattened() }
    }

    pub fn whole(&self) -> Window {
        Window::whole(self.width, self.height)
    }

    /// A pixel's colour and opacity.
    #[inline]
    pub fn at(&self, [x, y]: [usize; 2]) -> (Colour, u8) {
        let pixel = &self.bytes[(y * self.width + x) * self.channels as usize..];
        match self.channels {
            Channels::Grey => ([pixel[0]; 3], u8::MAX),
            Channels::Rgb => ([pixel[0], pixel[1], pixel[2]], u8::MAX),
            Channels::Rgba => ([pixel[0], pixel[1], pixel[2]], pixel[3]),
        }
    }

    #[inline]
    pub fn colour(&self, pixel: [usize; 2]) -> Colour {
        self.at(pixel).0
    }

    /// A value from each pixel's colour and opacity.
    pub fn map<T>(&self, value: impl Fn(Colour, u8) -> T) -> Plane<T> {
        let values = match self.channels {
            Channels::Grey => self.bytes.iter().map(|&grey| value([grey; 3], u8::MAX)).collect(),
            Channels::Rgb => self.bytes.as_chunks().0.iter().map(|&colour| value(colour, u8::MAX)).collect(),
            Channels::Rgba => {
                self.bytes.as_chunks().0.iter().map(|&[r, g, b, opacity]| value([r, g, b], opacity)).collect()
            }
        };
        Plane { width: self.width, values }
    }

    fn row(&self, window: Window, y: usize) -> &[u8] {
        let size = self.channels as usize;
        &self.bytes[(y * self.width + window.left) * size..][..window.width * size]
    }

    pub fn cropped(&self, window: Window) -> Self {
        let mut bytes = Vec::with_capacity(window.area() * self.channels as usize);
        for y in window.top..window.bottom() {
            bytes.extend_from_slice(self.row(window, y));
        }
        Self { width: window.width, height: window.height, channels: self.channels, bytes }
    }

    /// The mean colour of each square of `factor` pixels a side. Those at the right and bottom may be smaller.
    pub fn reduced(&self, factor: usize) -> Plane<Colour> {
        if factor == 1 {
            return self.map(|colour, _| colour);
        }
        vectorised!(_simd => match self.channels {
            Channels::Grey => self.reduced_by::<1>(factor),
            Channels::Rgb => self.reduced_by::<3>(factor),
            Channels::Rgba => self.reduced_by::<4>(factor),
        })
    }

    /// `N` is the number of channels.
    #[inline(always)]
    fn reduced_by<const N: usize>(&self, factor: usize) -> Plane<Colour> {
        // Reading a large photograph from memory is the main cost. Three or four rows of a square give its mean well.
        let row_step = (factor / 3).max(1);
        let length = self.width * N;
        let mut reduced = Plane::filled(self.width.div_ceil(factor), self.height.div_ceil(factor), [0; 3]);
        // The last channel of the last pixel can be read as a group of four, like the rest.
        let mut columns = vec![0_u16; length + 3];
        for (y, rows) in self.bytes.chunks(factor * length).enumerate() {
            columns.fill(0);
            let rows = rows.chunks(length).step_by(row_step);
            let height = rows.len();
            for row in rows {
                for (sum, &byte) in columns.iter_mut().zip(row) {
                    *sum += u16::from(byte);
                }
            }
            for (x, mean) in reduced.row_mut(y).iter_mut().enumerate() {
                let square = x * factor..self.width.min((x + 1) * factor);
                let share = ((square.len() * height) as f32).recip();
                let mut sums = [0_u32; 4];
                for column in square {
                    for (sum, &value) in sums.iter_mut().zip(&columns[column * N..column * N + 4]) {
                        *sum += u32::from(value);
                    }
                }
                let means = sums.map(|sum| to_byte(sum as i32 as f32 * share));
                *mean = [means[0], means[1 % N], means[2 % N]];
            }
        }
        reduced
    }

    /// How far each pixel is from a colour.
    pub fn differences(&self, from: Colour) -> Plane<u8> {
        if self.channels == Channels::Grey {
            return Plane {
                width: self.width,
                values: self.bytes.iter().map(|grey| grey.abs_diff(from[0])).collect(),
            };
        }
        self.map(|colour, _| difference(colour, from))
    }

    /// The mean colour of a window.
    pub fn mean(&self, window: Window) -> Colour {
        let mut sums = [0_u32; 3];
        for y in window.top..window.bottom() {
            for x in window.left..window.right() {
                for (sum, value) in sums.iter_mut().zip(self.colour([x, y])) {
                    *sum += u32::from(value);
                }
            }
        }
        let share = (window.area() as f32).recip();
        sums.map(|sum| (sum as f32 * share + 0.5) as u8)
    }

    /// Whether tones are made of dots: many pixels are far lighter, or far darker, than those on both sides of
    /// them, both across and down.
    pub fn is_dithered(&self) -> bool {
        const SAMPLES: usize = 512;
        const STEP: f32 = 24.0;
        const SMALLEST: usize = 32;
        if self.width.min(self.height) < SMALLEST {
            return false;
        }
        let is_dot = |&[x, y]: &[usize; 2]| {
            let own = brightness(self.colour([x, y]));
            let steps = [[x - 1, y], [x + 1, y], [x, y - 1], [x, y + 1]]
                .map(|neighbour| brightness(self.colour(neighbour)) - own);
            steps.iter().all(|&step| step > STEP) || steps.iter().all(|&step| step < -STEP)
        };
        let inner = Window { left: 1, top: 1, width: self.width - 2, height: self.height - 2 };
        inner.sample(SAMPLES).filter(is_dot).count() * 64 > SAMPLES
    }

    /// Blurs it by the weights 1, 2, 1, across and down.
    pub fn blur(&mut self) {
        let size = self.channels as usize;
        let length = self.width * size;
        let mut above = self.bytes[..length].to_vec();
        let mut sums = vec![0_u16; length + 2 * size];
        for y in 0..self.height {
            let row = &self.bytes[y * length..][..length];
            let below = &self.bytes[(y + 1).min(self.height - 1) * length..][..length];
            for (((sum, &above), &own), &below) in sums[size..].iter_mut().zip(&above).zip(row).zip(below) {
                *sum = u16::from(above) + 2 * u16::from(own) + u16::from(below);
            }
            sums.copy_within(size..2 * size, 0);
            sums.copy_within(length..length + size, length + size);
            above.copy_from_slice(row);
            let row = &mut self.bytes[y * length..][..length];
            for (((byte, left), own), right) in
                row.iter_mut().zip(&sums).zip(&sums[size..]).zip(&sums[2 * size..])
            {
                *byte = ((left + 2 * own + right + 8) / 16) as u8;
            }
        }
    }
}

/// The nearest byte. Adding 2²³ leaves the whole part in the low bits, and that vectorises where `as u8` does not.
#[inline(always)]
pub(in crate::input) fn to_byte(value: f32) -> u8 {
    (value.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as u8
}
