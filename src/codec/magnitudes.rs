//! Magnitudes as they are stored: boxes round many shapes, and a byte for each magnitude of one shape.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::vector::LANES;

/// One dimension of sixteen boxes.
#[derive(Clone, Copy, PartialEq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct BoxSides {
    pub lows: [f32; LANES],
    pub highs: [f32; LANES],
}

/// Four magnitudes, a byte each, for each of sixteen shapes.
pub(crate) type MagnitudeBlock = [u8; MagnitudeGrid::PER_BLOCK * LANES];

/// The steps across a box. One less than a byte has, so that rounding at the far side still fits.
const STEPS: f32 = 254.0;

/// The grid on which a leaf stores magnitudes: whole steps from its box's low corner.
#[derive(Clone, Copy)]
pub(crate) struct MagnitudeGrid<'a> {
    pub lows: &'a [f32],
    pub step: f32,
}

impl MagnitudeGrid<'_> {
    /// The dimensions in a block.
    pub const PER_BLOCK: usize = 4;

    /// The step at which a box fits in a byte.
    pub fn step_for(lows: &[f32], highs: &[f32]) -> f32 {
        let steps = lows.iter().zip(highs).map(|(low, high)| (high - low) / STEPS);
        steps.fold(f32::MIN_POSITIVE, f32::max)
    }

    /// The blocks that sixteen shapes take up.
    pub fn blocks_per_group(width: usize) -> usize {
        width.div_ceil(Self::PER_BLOCK)
    }

    /// Where a shape's magnitude lies among the bytes of a leaf's blocks.
    pub fn position(self, slot: usize, dimension: usize) -> usize {
        let block = slot / LANES * Self::blocks_per_group(self.lows.len()) + dimension / Self::PER_BLOCK;
        block * size_of::<MagnitudeBlock>() + slot % LANES * Self::PER_BLOCK + dimension % Self::PER_BLOCK
    }

    pub fn code(self, dimension: usize, magnitude: f32) -> u8 {
        ((magnitude - self.lows[dimension]) / self.step + 0.5) as u8
    }
}
