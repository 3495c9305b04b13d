//! Early abandon for kernels that try sixteen shifts at once.

use fearless_simd::{f32x16, prelude::*};

use crate::vector::{LANES, load};

/// Points summed between two looks at the limit.
const BLOCK: usize = 8;

/// The numbers below `count`, in the order of their reversed bits. Neighbouring points say much the same, so in
/// this order a bad shift shows early.
pub(crate) fn bit_reversed(count: usize) -> impl Iterator<Item = usize> {
    let bits = count.next_power_of_two().ilog2();
    let reversed = move |index: usize| index.reverse_bits().unbounded_shr(usize::BITS - bits);
    (0..1 << bits).map(reversed).filter(move |&index| index < count)
}

/// Folds `points` into `total`, or gives `None` once every lane has passed `limit`. Counts in `ops`.
#[inline(always)]
pub(crate) fn fold_within<S: Simd, P>(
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
pub(crate) fn first_lanes<S: Simd>(simd: S, count: usize) -> f32x16<S> {
    const STEP: [[f32; LANES]; 2] = [[0.0; LANES], [f32::INFINITY; LANES]];
    load(simd, STEP.as_flattened(), LANES.saturating_sub(count))
}
