//! Lp distances at sixteen shifts at once, abandoned as soon as all sixteen have passed the limit.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::lanes::{self, abandoning, load};
use super::laps::Laps;
use super::{LANES, Metric};
use crate::shape::Dims;
use crate::vector::vectorised;

/// A query's points, each with its place in [`Laps`].
pub(super) struct Scattered(Vec<(u32, f32)>);

impl Scattered {
    pub fn new(dims: Dims, query: &[f32]) -> Self {
        Self(lanes::scattered(dims, |index| query[index]))
    }

    /// The distances from sixteen starts on, or `None` if all pass `limit`. Counts its work in `ops`.
    pub fn distances(
        &self,
        metric: Metric,
        laps: &Laps,
        start: usize,
        limit: f32,
        ops: &mut u64,
    ) -> Option<[f32; LANES]> {
        vectorised!(simd => self.kernel(simd, metric, &laps.values[start..], limit, ops))
    }

    #[inline(always)]
    fn kernel<S: Simd>(
        &self,
        simd: S,
        metric: Metric,
        laps: &[f32],
        limit: f32,
        ops: &mut u64,
    ) -> Option<[f32; LANES]> {
        let limit = f32x16::splat(simd, limit);
        if metric == Metric::L1 {
            return Some(
                self.fold(
                    laps,
                    limit,
                    ops,
                    #[inline(always)]
                    |sum, gap| sum + gap,
                )?
                .to_array(),
            );
        }
        let largest = self.fold(
            laps,
            limit,
            ops,
            #[inline(always)]
            |most, gap| most.max(gap),
        )?;
        if metric == Metric::LINF {
            return Some(largest.to_array());
        }
        // In units of each shift's largest difference, no power overflows and their sum is at least 1.
        let (p, unit) = (metric.p().min(1e30) as f32, largest.max(f32::MIN_POSITIVE));
        let (per_unit, most) = (unit.recip(), power(limit / unit, p) * 1.001);
        let most = limit.simd_ge(unit).select(most, f32x16::splat(simd, 1.001));
        let sum = self.fold(
            laps,
            most,
            ops,
            #[inline(always)]
            |sum, gap| sum + power((gap * per_unit).min(1.0), p),
        )?;
        Some((largest * power(sum.max(1.0), p.recip())).to_array())
    }

    #[inline(always)]
    fn fold<S: Simd>(
        &self,
        laps: &[f32],
        limit: f32x16<S>,
        ops: &mut u64,
        step: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S>,
    ) -> Option<f32x16<S>> {
        abandoning(
            &self.0,
            f32x16::splat(limit.simd, 0.0),
            limit,
            ops,
            #[inline(always)]
            |total, &(place, value)| step(total, (load(limit.simd, laps, place as usize) - value).abs()),
        )
    }
}

/// `base^p` for a base that is not negative, held within `2^±100`. Its p-th root is good to a few `ε`.
#[inline(always)]
fn power<S: Simd>(base: f32x16<S>, p: f32) -> f32x16<S> {
    // base = 2^exponent · m with m near 1, and ln m = 2·atanh((m - 1) / (m + 1)).
    let bits: i32x16<S> = base.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits().cast_signed()) >> 23;
    let m: f32x16<S> = (bits - (exponent << 23)).bitcast();
    let z = (m - 1.0) / (m + 1.0);
    let ln = z * polynomial(z * z, &[2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]);
    let log = (ln.mul_add(LOG2_E, exponent.to_float::<f32x16<S>>()) * p).max(-100.0).min(100.0);

    let whole = log.round_ties_even();
    let fraction =
        polynomial((log - whole) * LN_2, &[1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    (fraction.bitcast::<i32x16<S>>() + (whole.to_int::<i32x16<S>>() << 23)).bitcast()
}

/// By Horner's rule, from the highest coefficient.
#[inline(always)]
fn polynomial<S: Simd>(x: f32x16<S>, coefficients: &[f32]) -> f32x16<S> {
    let mut sum = f32x16::splat(x.simd, coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}
