//! The magnitude bound, `‖magnitudes(Q) - magnitudes(X)‖ ≤ RD(Q, X)`, on boxes and on single shapes.

use fearless_simd::{f32x16, i16x32, i32x16, prelude::*, u8x64, u32x16};

use super::{Heads, LANES};
use crate::vector::vectorised;

/// Four magnitudes, a byte each, for each of sixteen shapes.
pub(crate) type Block = [u8; 4 * LANES];

/// The squared distance from `query` to each of sixteen boxes, given as `[lows, highs]` by dimension.
pub(crate) fn to_boxes(query: &[f32], boxes: &[[[f32; LANES]; 2]]) -> [f32; LANES] {
    vectorised!(simd => boxes_kernel(simd, query, boxes))
}

#[inline(always)]
fn boxes_kernel<S: Simd>(simd: S, query: &[f32], boxes: &[[[f32; LANES]; 2]]) -> [f32; LANES] {
    let mut sum = f32x16::splat(simd, 0.0);
    for (&value, [lows, highs]) in query.iter().zip(boxes) {
        let gap =
            f32x16::load_array_ref(simd, lows).max(value).min(f32x16::load_array_ref(simd, highs)) - value;
        sum = gap.mul_add(gap, sum);
    }
    sum.to_array()
}

/// The squared distance from `query` to one box.
pub(crate) fn to_box(query: &[f32], lows: &[f32], highs: &[f32]) -> f32 {
    query
        .iter()
        .zip(lows)
        .zip(highs)
        .map(|((value, low), high)| (value.max(*low).min(*high) - value).powi(2))
        .sum()
}

/// The grid on which a leaf stores magnitudes: whole steps from its box's low corner.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a> {
    pub lows: &'a [f32],
    pub step: f32,
}

/// Bringing a distant query this near only lowers its bound, and keeps the sums within `i32`.
const FARTHEST: f32 = 4000.0;

impl Grid<'_> {
    /// The step at which a box fits in a byte.
    pub fn step_for(lows: &[f32], highs: &[f32]) -> f32 {
        lows.iter().zip(highs).fold(f32::MIN_POSITIVE, |step, (low, high)| step.max((high - low) / 254.0))
    }

    /// Where a shape's magnitude lies in a leaf's blocks.
    pub fn position(self, slot: usize, dimension: usize) -> (usize, usize) {
        (slot / LANES * self.lows.len().div_ceil(4) + dimension / 4, slot % LANES * 4 + dimension % 4)
    }

    pub fn code(self, dimension: usize, magnitude: f32) -> u8 {
        ((magnitude - self.lows[dimension]) / self.step + 0.5) as u8
    }

    /// Sets a bit in `passed` for each shape whose bound may be within `radius`. The query may leave out the
    /// last dimensions.
    pub fn sift(self, query: &[f32], radius: f32, blocks: &[Block], passed: &mut [u16]) {
        vectorised!(simd => self.sift_kernel(simd, query, radius, blocks, passed));
    }

    #[inline(always)]
    fn sift_kernel<S: Simd>(self, simd: S, query: &[f32], radius: f32, blocks: &[Block], passed: &mut [u16]) {
        let (width, per_step) = (self.lows.len(), self.step.recip());
        let mut codes = [0; Heads::MAX_BRIEF_WIDTH];
        for ((code, value), low) in codes.iter_mut().zip(query).zip(self.lows) {
            *code = ((value - low) * per_step).clamp(-FARTHEST, FARTHEST).round_ties_even() as i16 as u16;
        }
        // Each lane of a block splits into its even bytes and its odd ones, as pairs of `i16`.
        let pair = |a: u16, b: u16| u32::from(a) | u32::from(b) << 16;
        let kept = |dimension: usize| if dimension < query.len() { 0xff } else { 0 };
        let pairs: [[[u32; 2]; 2]; Heads::MAX_BRIEF_WIDTH / 4] = std::array::from_fn(|i| {
            [4 * i, 4 * i + 1].map(|at| [pair(codes[at], codes[at + 2]), pair(kept(at), kept(at + 2))])
        });

        // Both sides were rounded by half a step in each dimension.
        let limit = (radius * per_step + (width as f32).sqrt()).powi(2).ceil() as i32;
        for (blocks, passed) in blocks.chunks_exact(width.div_ceil(4)).zip(passed) {
            let mut sum = i32x16::splat(simd, 0);
            for (block, pairs) in blocks.iter().zip(pairs) {
                let bytes: u32x16<S> = u8x64::load_array_ref(simd, block).bitcast();
                for (stored, [pair, mask]) in [(bytes, pairs[0]), (bytes >> 8, pairs[1])] {
                    let gap = (stored & mask).bitcast::<i16x32<S>>()
                        - u32x16::splat(simd, pair).bitcast::<i16x32<S>>();
                    sum += gap.pairwise_dot_product(gap);
                }
            }
            *passed = sum.simd_le(limit).to_bitmask() as u16;
        }
    }
}
