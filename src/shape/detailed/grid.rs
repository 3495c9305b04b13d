//! Evenly spaced points in the form that loops over them vectorise best in.

use realfft::num_complex::{Complex32 as Point, Complex64};

use crate::shape::path::centre_and_size;
use crate::vector::{each, sum};

/// A smoothed outline smaller than this, where the shape's size was 1, is nothing but rounding.
const LEAST_SIZE: f64 = 1e-9;

/// Added to a length before dividing by it, so that two points which coincide give zero.
pub(super) const LEAST_LENGTH: f32 = 1e-6;

/// About its centroid, with a mean square radius of 1. It holds the points three times over, so that any shift is a slice.
pub(super) struct Grid<const N: usize> {
    x: [[f32; N]; 3],
    y: [[f32; N]; 3],
}

/// The two chords that meet at a point: from some steps before it, and on to as many after.
#[derive(Clone, Copy)]
pub(super) struct Chords {
    pub arriving: Point,
    pub onward: Point,
}

impl<const N: usize> Grid<N> {
    #[inline(always)]
    pub fn normalised(points: &[Complex64; N]) -> Option<Self> {
        let (centre, size) = centre_and_size(points);
        let per_size = size.recip();
        let unit = |t: usize| (points[t] - centre) * per_size;
        (size > LEAST_SIZE)
            .then(|| Self { x: [each(|t| unit(t).re as f32); 3], y: [each(|t| unit(t).im as f32); 3] })
    }

    /// The ring from `steps` on, which may be up to a lap either way.
    #[inline(always)]
    pub fn shifted(&self, steps: isize) -> impl Fn(usize) -> Point {
        let first = N.wrapping_add_signed(steps);
        let x = &self.x.as_flattened()[first..first + N];
        let y = &self.y.as_flattened()[first..first + N];
        #[inline(always)]
        move |t| Point::new(x[t], y[t])
    }

    #[inline(always)]
    pub fn measure(&self, span: isize, measure: impl Fn(usize, Chords) -> f32) -> [f32; N] {
        let before = self.shifted(-span);
        let here = self.shifted(0);
        let after = self.shifted(span);
        each(
            #[inline(always)]
            |t| measure(t, Chords { arriving: here(t) - before(t), onward: after(t) - here(t) }),
        )
    }

    /// The mean distance from one point to the next.
    #[inline(always)]
    pub fn step(&self) -> f32 {
        mean(&self.measure(1, |_, chords| norm(chords.onward)), |length| length)
    }
}

impl Chords {
    /// The cosine and the sine of the angle by which the outline turns left here.
    #[inline(always)]
    pub fn turn(self) -> Point {
        let turn = self.arriving.conj() * self.onward;
        turn * (norm(turn) + LEAST_LENGTH * LEAST_LENGTH).recip()
    }
}

#[inline(always)]
pub(super) fn mean<const N: usize>(values: &[f32; N], term: impl Fn(f32) -> f32) -> f32 {
    sum(&each::<f32, N>(|t| term(values[t]))) / N as f32
}

#[inline(always)]
pub(super) fn norm(point: Point) -> f32 {
    point.norm_sqr().sqrt()
}

/// As [`f32::max`], whose care for NaN costs more than the comparison.
#[inline(always)]
pub(super) fn greater(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}
