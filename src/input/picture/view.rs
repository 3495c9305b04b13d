//! From pixels as a file stores them to the picture as it is seen.
//!
//! Outlines are turned, and pixels never are: an outline is far smaller.

use crate::input::picture::plane::Plane;
use crate::input::picture::polygon::Point;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::input) struct View {
    /// Rows become columns, before any flip.
    transposes: bool,
    flips: [bool; 2],
    /// A stored pixel's height over its width.
    aspect: f64,
}

impl Default for View {
    fn default() -> Self {
        Self { transposes: false, flips: [false; 2], aspect: 1.0 }
    }
}

impl View {
    /// From 1 to 8, as in TIFF and Exif. Any other number is ignored.
    pub fn oriented(self, orientation: u16) -> Self {
        let flips = [matches!(orientation, 2 | 3 | 6 | 7), matches!(orientation, 3 | 4 | 7 | 8)];
        Self { transposes: matches!(orientation, 5..=8), flips, ..self }
    }

    /// From the stored pixels to a unit of length, across and down.
    pub fn with_density(self, across: f64, down: f64) -> Self {
        /// A smaller difference comes from rounding, and a greater one from a field that was never filled in.
        const CREDIBLE: std::ops::RangeInclusive<f64> = 1.005..=16.0;
        let is_credible = CREDIBLE.contains(&f64::max(across / down, down / across));
        Self { aspect: if is_credible { across / down } else { 1.0 }, ..self }
    }

    pub fn is_upright(self) -> bool {
        !self.transposes && self.flips == [false; 2]
    }

    fn transposed<T>(self, [x, y]: [T; 2]) -> [T; 2] {
        if self.transposes { [y, x] } else { [x, y] }
    }

    fn flipped(self, point: Point, seen_size: Point) -> Point {
        [0, 1].map(|axis| if self.flips[axis] { seen_size[axis] - point[axis] } else { point[axis] })
    }

    /// The width and height as seen, in pixels.
    pub fn seen_size(self, stored_size: Point) -> Point {
        self.transposed(stored_size)
    }

    pub fn seen(self, stored: Point, stored_size: Point) -> Point {
        self.flipped(self.transposed(stored), self.seen_size(stored_size))
    }

    pub fn stored(self, seen: Point, stored_size: Point) -> Point {
        self.transposed(self.flipped(seen, self.seen_size(stored_size)))
    }

    /// A seen pixel's width and height, where the shorter is 1.
    pub fn pixel_size(self) -> Point {
        self.transposed([self.aspect.recip().max(1.0), self.aspect.max(1.0)])
    }

    /// A small plane, turned upright.
    pub fn upright<T: Copy>(self, plane: &Plane<T>) -> Plane<T> {
        let size = [plane.width as f64, plane.height() as f64];
        let [width, height] = self.transposed([plane.width, plane.height()]);
        let centres = (0..height).flat_map(|y| (0..width).map(move |x| [x as f64 + 0.5, y as f64 + 0.5]));
        Plane { width, values: centres.map(|centre| plane.nearest(self.stored(centre, size))).collect() }
    }
}
