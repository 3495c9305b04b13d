//! The few shifts at which a sketch is tried, and the greatest correlation among them.
//!
//! A head changes slowly as it turns, so most shifts can be skipped at a known cost to the lower bound.

use std::f32::consts::PI;

use fearless_simd::{f32x16, prelude::*};

use crate::codec::Head;
use crate::vector::Aligned;

/// However smooth the query, this many shifts are tried in a whole turn.
const FEWEST_SHIFTS: usize = 8;

/// One harmonic of the cross-spectrum of the query with each of sixteen sketches.
#[derive(Clone, Copy)]
pub(super) struct CrossTerm {
    pub re: Aligned<f32>,
    pub im: Aligned<f32>,
}

/// Every `stride`-th shift from 0, and `last`. Each stands for its negative too.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShiftGrid {
    stride: usize,
    last: usize,
    /// Whether each shift also stands for those half a turn on.
    is_folded: bool,
    /// Between two shifts of the grid, the squared distance of the heads can be lower than at either by this much,
    /// times the speeds of the query and the sketch. A speed is `√(Σ k²|X_k|²)`: how fast a head moves as it turns.
    pub(super) error_per_speeds: f32,
}

impl ShiftGrid {
    /// The fewest shifts within `max_shift` either way that lose about `tolerance` of the squared distance to a
    /// sketch that is as fast as the query.
    pub(super) fn new(length: usize, max_shift: usize, query_speed: f32, tolerance: f32) -> Self {
        let widest_stride = (length as f32 / PI * tolerance.sqrt() / query_speed) as usize;
        let stride = widest_stride.clamp(1, length.div_ceil(FEWEST_SHIFTS));
        let is_folded = max_shift >= length / 2 && length.is_multiple_of(2);
        let last = if is_folded { length.div_ceil(4) } else { max_shift.min(length / 2) };
        // The squared distance's second derivative in the angle is at most 2 Σ k²|Q_k||X_k|, and by Cauchy-Schwarz
        // that sum is at most the product of the two speeds. No shift is over half a stride from the grid.
        let half_stride = PI * stride as f32 / length as f32;
        let error_per_speeds = if stride == 1 { 0.0 } else { half_stride.powi(2) };
        Self { stride, last, is_folded, error_per_speeds }
    }

    /// At angle θ the correlation is `Σ re·cos kθ - im·sin kθ`. The sines change sign at -θ and the odd harmonics at
    /// θ + π, so four partial sums give four angles.
    #[inline(always)]
    pub(super) fn greatest_correlation<S: Simd>(
        self,
        simd: S,
        head: &Head,
        cross: &[CrossTerm],
    ) -> f32x16<S> {
        let twiddles = head.twiddles();
        let count = cross.len();
        let evens = head.harmonics().partition_point(|harmonic| harmonic.number % 2 == 0);
        let (even_cross, odd_cross) = cross.split_at(evens);
        let twiddles_at = |shift: usize| twiddles[shift.min(self.last) * count..][..count].split_at(evens);

        let mut greatest = f32x16::splat(simd, f32::NEG_INFINITY);
        // Two shifts at a time, so that the multiply-adds do not wait for each other.
        let mut shift = 0;
        loop {
            let (first_even, first_odd) = twiddles_at(shift);
            let (second_even, second_odd) = twiddles_at(shift + self.stride);
            let even = partial_sums(simd, even_cross, first_even, second_even);
            let odd = partial_sums(simd, odd_cross, first_odd, second_odd);
            greatest = greatest.max(self.best_of_angles(even[0], odd[0]));
            greatest = greatest.max(self.best_of_angles(even[1], odd[1]));
            if shift + self.stride >= self.last {
                return greatest;
            }
            shift += 2 * self.stride;
        }
    }

    /// The greatest correlation among the angles that one shift stands for.
    #[inline(always)]
    fn best_of_angles<S: Simd>(self, even: PartialSums<S>, odd: PartialSums<S>) -> f32x16<S> {
        if self.is_folded {
            let backward = even.cos + even.sin + (odd.cos + odd.sin).abs();
            let forward = even.cos - even.sin + (odd.cos - odd.sin).abs();
            backward.max(forward)
        } else {
            even.cos + odd.cos + (even.sin + odd.sin).abs()
        }
    }
}

/// `Σ re·cos kθ` and `Σ im·sin kθ` over some harmonics.
#[derive(Clone, Copy)]
struct PartialSums<S: Simd> {
    cos: f32x16<S>,
    sin: f32x16<S>,
}

/// For two shifts, from their twiddles.
#[inline(always)]
fn partial_sums<S: Simd>(
    simd: S,
    cross: &[CrossTerm],
    first: &[[f32; 2]],
    second: &[[f32; 2]],
) -> [PartialSums<S>; 2] {
    let zero = f32x16::splat(simd, 0.0);
    let mut at_first = PartialSums { cos: zero, sin: zero };
    let mut at_second = at_first;
    for ((term, &[first_cos, first_sin]), &[second_cos, second_sin]) in cross.iter().zip(first).zip(second) {
        let re = term.re.load(simd);
        let im = term.im.load(simd);
        at_first.cos = re.mul_add(first_cos, at_first.cos);
        at_first.sin = im.mul_add(first_sin, at_first.sin);
        at_second.cos = re.mul_add(second_cos, at_second.cos);
        at_second.sin = im.mul_add(second_sin, at_second.sin);
    }
    [at_first, at_second]
}
