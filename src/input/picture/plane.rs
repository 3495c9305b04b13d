//! A grid of values, one for each pixel.

use std::ops::{Index, IndexMut};

/// Values by row. Pixel `[x, y]` is the square from `(x, y)` to `(x + 1, y + 1)`.
#[derive(Clone)]
pub(in crate::input) struct Plane<T> {
    pub width: usize,
    pub values: Vec<T>,
}

impl<T: Copy> Plane<T> {
    pub fn filled(width: usize, height: usize, value: T) -> Self {
        Self { width, values: vec![value; width * height] }
    }

    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn row(&self, y: usize) -> &[T] {
        &self.values[y * self.width..][..self.width]
    }

    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.values[y * self.width..][..self.width]
    }

    /// The value of the pixel that holds a point, or of the pixel nearest to it.
    pub fn nearest(&self, [x, y]: [f64; 2]) -> T {
        self[[(x as usize).min(self.width - 1), (y as usize).min(self.height() - 1)]]
    }

    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Plane<U> {
        Plane { width: self.width, values: self.values.iter().map(|&value| change(value)).collect() }
    }

    pub fn cropped(&self, window: Window) -> Self {
        let mut values = Vec::with_capacity(window.width * window.height);
        for y in window.top..window.bottom() {
            values.extend_from_slice(&self.row(y)[window.left..window.right()]);
        }
        Self { width: window.width, values }
    }
}

impl<T> Index<[usize; 2]> for Plane<T> {
    type Output = T;

    fn index(&self, [x, y]: [usize; 2]) -> &T {
        &self.values[y * self.width + x]
    }
}

impl<T> IndexMut<[usize; 2]> for Plane<T> {
    fn index_mut(&mut self, [x, y]: [usize; 2]) -> &mut T {
        &mut self.values[y * self.width + x]
    }
}

/// A rectangle of whole pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::input) struct Window {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
}

impl Window {
    pub fn whole(width: usize, height: usize) -> Self {
        Self { left: 0, top: 0, width, height }
    }

    pub fn right(self) -> usize {
        self.left + self.width
    }

    pub fn bottom(self) -> usize {
        self.top + self.height
    }

    pub fn area(self) -> usize {
        self.width * self.height
    }

    /// The pixels along its four sides. Each corner comes twice.
    pub fn border(self) -> impl Iterator<Item = [usize; 2]> + Clone {
        let across = (self.left..self.right()).flat_map(move |x| [[x, self.top], [x, self.bottom() - 1]]);
        let down = (self.top..self.bottom()).flat_map(move |y| [[self.left, y], [self.right() - 1, y]]);
        across.chain(down)
    }

    /// About `count` pixels, spread evenly and in no pattern that a picture is likely to share.
    pub fn sample(self, count: usize) -> impl Iterator<Item = [usize; 2]> + Clone {
        // Steps by the inverse powers of the plastic number cover a square most evenly.
        const STEPS: [u32; 2] = [3_242_174_889, 2_447_445_414];
        let place = |step: u32, number: usize, length: usize| {
            ((u64::from(step.wrapping_mul(number as u32)) * length as u64) >> 32) as usize
        };
        (1..=count).map(move |number| {
            [self.left + place(STEPS[0], number, self.width), self.top + place(STEPS[1], number, self.height)]
        })
    }
}

/// The value that this share of the values lie below. There must be at least one.
pub(in crate::input) fn quantile<T: Copy + PartialOrd>(values: &mut [T], share: f64) -> T {
    let rank = ((values.len() as f64 * share) as usize).min(values.len() - 1);
    *values.select_nth_unstable_by(rank, |a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal)).1
}
