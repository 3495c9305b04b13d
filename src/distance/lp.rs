//! Lp distances at sixteen shifts at once, abandoned as soon as all sixteen have passed the limit.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::Metric;
use super::abandon::{bit_reversed, fold_within};
use super::doubled::DoubledSeries;
use crate::shape::Dims;
use crate::vector::{LANES, load, vectorised};

/// A larger `p` gives the same distance in `f32`, and this one times any logarithm is still finite.
const LARGEST_P: f64 = 1e30;

/// [`power`] is good to about 2·10⁻⁷ for each unit of the result's exponent, which is at most 100. A sum of powers
/// must pass its limit by this factor before it is abandoned. The limit's own slack covers the sum's rounding.
const POWER_ROUNDING: f32 = 1.001;

/// A value of the query, and where its partner lies in a [`DoubledSeries`].
struct QueryPoint {
    offset: u32,
    value: f32,
}

/// A query's points, in the order in which they are compared.
pub(super) struct LpKernel {
    metric: Metric,
    points: Vec<QueryPoint>,
}

impl LpKernel {
    pub fn new(metric: Metric, dims: Dims, query: &[f32]) -> Self {
        let point =
            |index: usize| QueryPoint { offset: DoubledSeries::offset(dims, index), value: query[index] };
        Self { metric, points: bit_reversed(dims.points()).map(point).collect() }
    }

    /// The distances from sixteen starts on, or `None` if all pass `limit`. Counts its work in `ops`.
    pub fn distances(
        &self,
        stored: &DoubledSeries,
        start: usize,
        limit: f32,
        ops: &mut u64,
    ) -> Option<[f32; LANES]> {
        let stored = &stored.values[start..];
        vectorised!(simd => Some(self.kernel(stored, f32x16::splat(simd, limit), ops)?.to_array()))
    }

    #[inline(always)]
    fn kernel<S: Simd>(&self, stored: &[f32], limit: f32x16<S>, ops: &mut u64) -> Option<f32x16<S>> {
        if self.metric == Metric::L1 {
            return self.fold_gaps(
                stored,
                limit,
                ops,
                #[inline(always)]
                |sum, gap| sum + gap,
            );
        }
        let largest = self.fold_gaps(
            stored,
            limit,
            ops,
            #[inline(always)]
            |most, gap| most.max(gap),
        )?;
        if self.metric == Metric::LINF {
            return Some(largest);
        }
        // In units of each shift's largest difference, no power overflows and their sum is at least 1.
        let p = self.metric.p().min(LARGEST_P) as f32;
        let unit = largest.max(f32::MIN_POSITIVE);
        let per_unit = unit.recip();
        let sum_limit = limit.simd_ge(unit).select(power(limit / unit, p), f32x16::splat(limit.simd, 1.0));
        let sum = self.fold_gaps(
            stored,
            sum_limit * POWER_ROUNDING,
            ops,
            #[inline(always)]
            |sum, gap| sum + power((gap * per_unit).min(1.0), p),
        )?;
        Some(largest * power(sum.max(1.0), p.recip()))
    }

    /// Folds the absolute differences, from zero.
    #[inline(always)]
    fn fold_gaps<S: Simd>(
        &self,
        stored: &[f32],
        limit: f32x16<S>,
        ops: &mut u64,
        step: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S>,
    ) -> Option<f32x16<S>> {
        let simd = limit.simd;
        fold_within(
            &self.points,
            f32x16::splat(simd, 0.0),
            limit,
            ops,
            #[inline(always)]
            |total, point| step(total, (load(simd, stored, point.offset as usize) - point.value).abs()),
        )
    }
}

/// `base^p` for a base that is not negative, held within `2^±100`. Its p-th root is good to a few `ε`.
#[inline(always)]
fn power<S: Simd>(base: f32x16<S>, p: f32) -> f32x16<S> {
    const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    /// Of `2·atanh(z) / z`, in `z²`.
    const LOG_SERIES: [f32; 4] = [2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0];
    const EXP_SERIES: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

    // base = 2^exponent · m with m near 1, and ln m = 2·atanh((m - 1) / (m + 1)).
    let bits: i32x16<S> = base.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits().cast_signed()) >> MANTISSA_BITS;
    let m: f32x16<S> = (bits - (exponent << MANTISSA_BITS)).bitcast();
    let z = (m - 1.0) / (m + 1.0);
    let ln = z * horner(z * z, &LOG_SERIES);
    let log = (ln.mul_add(LOG2_E, exponent.to_float::<f32x16<S>>()) * p).max(-100.0).min(100.0);

    let whole = log.round_ties_even();
    let fraction = horner((log - whole) * LN_2, &EXP_SERIES);
    (fraction.bitcast::<i32x16<S>>() + (whole.to_int::<i32x16<S>>() << MANTISSA_BITS)).bitcast()
}

/// A polynomial in `x`, from its highest coefficient.
#[inline(always)]
fn horner<S: Simd>(x: f32x16<S>, coefficients: &[f32]) -> f32x16<S> {
    let mut sum = f32x16::splat(x.simd, coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distance::plain;
    use crate::vector::at_every_width;

    fn check(dims: Dims, p: f64) {
        let mut random = fastrand::Rng::with_seed(1);
        let query = plain::series(&mut random, dims);
        let series = plain::series(&mut random, dims);
        let kernel = LpKernel::new(Metric::new(p).unwrap(), dims, &query);
        let mut stored = DoubledSeries::new(dims, usize::MAX, 0);
        stored.load(&series, true);
        let truth = |start: usize| {
            let posed = plain::posed(&series, dims.length, stored.shift_at(start % dims.length), true);
            plain::lp(&plain::channels(&query, dims.length), &posed, p)
        };
        for first in stored.blocks().map(|starts| starts.start) {
            let found = kernel.distances(&stored, first, f32::INFINITY, &mut 0).unwrap();
            for (start, distance) in (first..).zip(found) {
                plain::assert_near(distance, truth(start), Metric::f32_rounding(dims) * truth(start));
            }
            let least = (first..first + LANES).map(truth).fold(f64::INFINITY, f64::min) as f32;
            assert!(kernel.distances(&stored, first, 1.001 * least, &mut 0).is_some());
            assert!(kernel.distances(&stored, first, 0.1 * least, &mut 0).is_none());
        }
    }

    #[test]
    fn sixteen_shifts_agree_with_a_plain_loop() {
        for dims in plain::SIZES {
            for p in [1.0, 1.5, 3.0, 40.0, f64::INFINITY] {
                at_every_width(|| check(dims, p));
            }
        }
    }
}
