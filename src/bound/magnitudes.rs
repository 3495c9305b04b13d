//! The magnitude bound, `‖magnitudes(Q) - magnitudes(X)‖ ≤ RD(Q, X)`, on boxes and on single shapes.

use fearless_simd::{f32x16, i16x32, i32x16, prelude::*, u8x64, u32x16};

use crate::codec::{BoxSides, Heads, MagnitudeBlock, MagnitudeGrid};
use crate::vector::{LANES, vectorised};

/// In steps of the grid. Bringing a distant query this near only lowers its bound, and keeps the sum of 24 squared
/// gaps within `i32`.
const FARTHEST: f32 = 4000.0;

/// The squared distance from `query` to each of sixteen boxes.
pub(crate) fn to_boxes(query: &[f32], boxes: &[BoxSides]) -> [f32; LANES] {
    vectorised!(simd => boxes_kernel(simd, query, boxes))
}

#[inline(always)]
fn boxes_kernel<S: Simd>(simd: S, query: &[f32], boxes: &[BoxSides]) -> [f32; LANES] {
    let mut sum = f32x16::splat(simd, 0.0);
    for (&value, sides) in query.iter().zip(boxes) {
        let lows = f32x16::load_array_ref(simd, &sides.lows);
        let highs = f32x16::load_array_ref(simd, &sides.highs);
        let gap = lows.max(value).min(highs) - value;
        sum = gap.mul_add(gap, sum);
    }
    sum.to_array()
}

/// The squared distance from `query` to one box.
pub(crate) fn to_box(query: &[f32], lows: &[f32], highs: &[f32]) -> f32 {
    let sides = lows.iter().zip(highs);
    query.iter().zip(sides).map(|(value, (&low, &high))| (value.max(low).min(high) - value).powi(2)).sum()
}

/// Sets a bit in `passed` for each shape whose bound may be within `radius`. The query may leave out the last
/// dimensions.
pub(crate) fn filter(
    grid: MagnitudeGrid,
    query: &[f32],
    radius: f32,
    blocks: &[MagnitudeBlock],
    passed: &mut [u16],
) {
    vectorised!(simd => filter_kernel(simd, grid, query, radius, blocks, passed));
}

/// Two of the query's codes, as the halves of a lane, and the mask that takes the matching bytes of a stored lane.
#[derive(Clone, Copy)]
struct CodePair {
    codes: u32,
    mask: u32,
}

#[inline(always)]
fn filter_kernel<S: Simd>(
    simd: S,
    grid: MagnitudeGrid,
    query: &[f32],
    radius: f32,
    blocks: &[MagnitudeBlock],
    passed: &mut [u16],
) {
    const PER_BLOCK: usize = MagnitudeGrid::PER_BLOCK;
    let width = grid.lows.len();
    let per_step = grid.step.recip();
    let mut codes = [0; Heads::MAX_BRIEF_WIDTH];
    for ((code, value), low) in codes.iter_mut().zip(query).zip(grid.lows) {
        *code = ((value - low) * per_step).clamp(-FARTHEST, FARTHEST).round_ties_even() as i16 as u16;
    }
    // Each lane of a block splits into its even bytes and its odd ones, as pairs of `i16`.
    let halves = |low: u16, high: u16| u32::from(low) | u32::from(high) << 16;
    let mask = |dimension: usize| if dimension < query.len() { 0xff } else { 0 };
    let pair = |first: usize| CodePair {
        codes: halves(codes[first], codes[first + 2]),
        mask: halves(mask(first), mask(first + 2)),
    };
    let pairs: [[CodePair; 2]; Heads::MAX_BRIEF_WIDTH / PER_BLOCK] =
        std::array::from_fn(|block| [pair(PER_BLOCK * block), pair(PER_BLOCK * block + 1)]);

    // Both sides were rounded by half a step in each dimension.
    let rounding = (width as f32).sqrt();
    let limit = (radius * per_step + rounding).powi(2).ceil() as i32;
    for (group, passed) in blocks.chunks_exact(MagnitudeGrid::blocks_per_group(width)).zip(passed) {
        let mut sum = i32x16::splat(simd, 0);
        for (block, [even, odd]) in group.iter().zip(pairs) {
            let bytes: u32x16<S> = u8x64::load_array_ref(simd, block).bitcast();
            for (stored, pair) in [(bytes, even), (bytes >> 8, odd)] {
                let stored: i16x32<S> = (stored & pair.mask).bitcast();
                let gap = stored - u32x16::splat(simd, pair.codes).bitcast::<i16x32<S>>();
                sum += gap.pairwise_dot_product(gap);
            }
        }
        *passed = sum.simd_le(limit).to_bitmask() as u16;
    }
}
