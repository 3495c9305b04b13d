//! How a plane of numbers looks. In a picture each value is like those beside and below it. Series need not be.

use std::io;

use super::{Array, Element};

/// The pairs of rows that are looked at.
const PAIRS: usize = 16;

/// In a mask, more than this share of the values are just the same as their neighbours.
const FLAT: f64 = 0.6;

/// Values are like their neighbours if they differ from them by less than this share of how they differ from the mean.
const ALIKE: f64 = 0.3;

/// A value is at one end of the range if it is within this share of it.
const NEAR_END: f64 = 0.1;

/// A soft mask has more than this share of its values there.
const AT_ENDS: f64 = 0.8;

#[derive(Clone, Copy)]
pub(super) enum Texture {
    /// Flat patches, as a mask has.
    Patches,
    /// Alike in both directions, and nearly all dark or light, as a model's probabilities are.
    TwoTones,
    /// Alike in both directions, as a photograph is, and as series are that are nearly copies.
    Smooth,
    /// Each row by itself.
    Rows,
}

impl Texture {
    /// The plane has at least two rows and two columns.
    pub fn of(plane: &dyn Array) -> io::Result<Self> {
        let [height, width] = [plane.shape()[0], plane.shape()[1]];
        // Each value, with those to its right and below it. NaN stands for the background, or for padding.
        let mut corners: Vec<[f64; 3]> = Vec::new();
        for top in (0..PAIRS).map(|pair| pair * (height - 2) / (PAIRS - 1)) {
            let rows = plane.read(top..top + 2, width)?;
            let corner = |(pair, &below): (&[f64], &f64)| {
                [pair[0], pair[1], below].map(|value| if value.is_finite() { value } else { 0.0 })
            };
            corners.extend(rows[0].windows(2).zip(&rows[1]).map(corner));
        }
        let mean_of = |term: &dyn Fn([f64; 3]) -> f64| {
            corners.iter().map(|&corner| term(corner)).sum::<f64>() / corners.len() as f64
        };
        let mean = mean_of(&|[value, ..]| value);
        let spread = mean_of(&|[value, ..]| (value - mean).abs());
        let [along, down] = [1, 2].map(|side| mean_of(&|corner| (corner[side] - corner[0]).abs()));
        let is_alike = along.max(down) <= ALIKE * spread;
        let is_flat = mean_of(&|[value, right, below]| f64::from(value == right && value == below)) > FLAT;
        let low = corners.iter().map(|corner| corner[0]).fold(f64::INFINITY, f64::min);
        let high = corners.iter().map(|corner| corner[0]).fold(f64::NEG_INFINITY, f64::max);
        let at_ends =
            mean_of(&|[value, ..]| f64::from((value - low).min(high - value) <= NEAR_END * (high - low)));
        // Small objects are mostly edge, but their values are whole. Series that are padded with zeros have fractions.
        let are_whole =
            plane.element() != Element::Float || corners.iter().all(|corner| corner[0].fract() == 0.0);
        Ok(match is_alike {
            _ if is_flat && (is_alike || are_whole) => Self::Patches,
            true if at_ends > AT_ENDS => Self::TwoTones,
            true => Self::Smooth,
            false => Self::Rows,
        })
    }
}
