//! What the kernels that try sixteen shifts at once have in common.

use fearless_simd::{f32x16, prelude::*};

use super::LANES;
use super::laps::Laps;
use crate::shape::Dims;

/// Points summed between two looks at the limit.
const BLOCK: usize = 8;

/// A vector at rest, on a cache line of its own.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Lanes<T>(pub [T; LANES]);

/// The numbers below `count`, in an order that leaps about. Neighbouring points say much the same, so in
/// this order a bad shift shows early.
pub(super) fn leaping(count: usize) -> impl Iterator<Item = usize> {
    let bits = count.next_power_of_two().ilog2();
    let order = (0..1_usize << bits).map(move |index| index.reverse_bits().unbounded_shr(usize::BITS - bits));
    order.filter(move |&index| index < count)
}

/// Something for each point of a query, with the point's place in [`Laps`], in leaping order.
pub(super) fn scattered<T>(dims: Dims, item: impl Fn(usize) -> T) -> Vec<(u32, T)> {
    let place = |index: usize| (index / dims.length * Laps::pitch(dims) + index % dims.length) as u32;
    leaping(dims.values()).map(|index| (place(index), item(index))).collect()
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[at..at + LANES])
}

/// Folds `points` into `total`, or gives `None` once every lane has passed `limit`. Counts in `ops`.
#[inline(always)]
pub(super) fn abandoning<S: Simd, P>(
    points: &[P],
    mut total: f32x16<S>,
    limit: f32x16<S>,
    ops: &mut u64,
    step: impl Fn(f32x16<S>, &P) -> f32x16<S>,
) -> Option<f32x16<S>> {
    for block in points.chunks(BLOCK) {
        for point in block {
            total = step(total, point);
        }
        *ops += (block.len() * LANES) as u64;
        if total.simd_gt(limit).all_true() {
            return None;
        }
    }
    Some(total)
}

/// Zero in the first `count` lanes, and in the others a total that is past any limit.
#[inline(always)]
pub(super) fn first_lanes<S: Simd>(simd: S, count: usize) -> f32x16<S> {
    const STEP: [[f32; LANES]; 2] = [[0.0; LANES], [f32::INFINITY; LANES]];
    load(simd, STEP.as_flattened(), LANES.saturating_sub(count))
}
