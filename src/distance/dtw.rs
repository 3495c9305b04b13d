//! Dynamic time warping (DTW) within a band: the root of the least sum of squares along a path from the two
//! first points to the two last, which all channels share.
//!
//! The cost matrix has a row `i` for each point of the query, and a column `j` for each stored point. Entry `(i, j)`
//! is kept in slot `j + band - i`, so one row of slots serves: an entry replaces the one diagonally before it.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::Envelope;
use super::abandon::{bit_reversed, first_lanes, fold_within};
use super::doubled::DoubledSeries;
use super::metric::SUM_ROUNDING;
use crate::shape::Dims;
use crate::vector::{Aligned, LANES, load, vectorised};

/// Rows of the reverse LB_Keogh between two looks at the limit.
const ROWS_PER_LOOK: usize = 8;

/// Where a query's paths start: at the largest value of its first channel. Among several, the values that
/// follow decide, so that turning the query changes nothing.
pub(super) fn origin(dims: Dims, query: &[f32]) -> usize {
    let values_from = |start: usize| {
        query.chunks(dims.length).flat_map(move |channel| channel[start..].iter().chain(&channel[..start]))
    };
    let mut best = 0;
    for start in 1..dims.length {
        if values_from(start).gt(values_from(best)) {
            best = start;
        }
    }
    best
}

/// The query's envelope at one point, and where that point's partner lies in a [`DoubledSeries`].
struct EnvelopePoint {
    offset: u32,
    low: f32,
    high: f32,
}

/// Warps stored series onto one query, which starts at its origin.
pub(super) struct DtwKernel {
    dims: Dims,
    band: usize,
    /// Point after point, each with all its channels.
    query: Vec<f32>,
    /// In the order in which they are compared.
    query_envelope: Vec<EnvelopePoint>,
    /// Of the series in hand, if `has_stored_envelope`.
    stored_envelope: Envelope,
    has_stored_envelope: bool,
    scratch: Vec<f32>,
    slots: Vec<Aligned<f32>>,
    /// Of this row and the next, by turns.
    costs: [Vec<f32>; 2],
    /// For each row, the least that the rows after it will cost.
    remaining: Vec<Aligned<f32>>,
}

impl DtwKernel {
    pub fn new(dims: Dims, query: &[f32], band: usize) -> Self {
        let Envelope { lows, highs } = Envelope::around(query, dims.length, band);
        let envelope_point = |index: usize| EnvelopePoint {
            offset: DoubledSeries::offset(dims, index),
            low: lows[index],
            high: highs[index],
        };
        let by_point = (0..dims.points()).map(|i| query[i % dims.channels * dims.length + i / dims.channels]);
        Self {
            dims,
            band,
            query: by_point.collect(),
            query_envelope: bit_reversed(dims.points()).map(envelope_point).collect(),
            stored_envelope: Envelope::default(),
            has_stored_envelope: false,
            scratch: Vec::new(),
            slots: vec![Aligned([0.0; LANES]); 2 * band + 2],
            costs: std::array::from_fn(|_| vec![0.0; 2 * band + 2 * LANES]),
            remaining: vec![Aligned([0.0; LANES]); dims.length],
        }
    }

    /// The columns of row `i` that lie in the band.
    fn columns(&self, i: usize) -> Range<usize> {
        i.saturating_sub(self.band)..(i + self.band + 1).min(self.dims.length)
    }

    /// The distance in `f64`, or `None` once it is sure to pass `limit`. Counts its work in `ops`.
    pub fn distance(&self, channels: &[&[f32]], limit: f64, ops: &mut u64) -> Option<f64> {
        let squared_limit = limit * limit * SUM_ROUNDING;
        let lesser = |a: f64, b: f64| if b < a { b } else { a };
        let mut slots = vec![f64::INFINITY; 2 * self.band + 2];
        slots[self.band] = 0.0;
        for (i, point) in self.query.chunks(self.dims.channels).enumerate() {
            let mut left = f64::INFINITY;
            let mut least = f64::INFINITY;
            for j in self.columns(i) {
                let squares =
                    point.iter().zip(channels).map(|(&q, x)| (f64::from(q) - f64::from(x[j])).powi(2));
                let slot = j + self.band - i;
                left = squares.sum::<f64>() + lesser(lesser(slots[slot], slots[slot + 1]), left);
                slots[slot] = left;
                least = lesser(least, left);
            }
            *ops += (self.columns(i).len() * point.len()) as u64;
            if least > squared_limit {
                return None;
            }
        }
        Some(slots[self.band].sqrt())
    }

    /// Must be called before the first [`Self::distances`] of each series.
    pub fn forget_series(&mut self) {
        self.has_stored_envelope = false;
    }

    /// The distances at up to sixteen starts, or `None` if all pass `limit`. One that passes may be too large.
    pub fn distances(
        &mut self,
        stored: &DoubledSeries,
        starts: Range<usize>,
        limit: f32,
        ops: &mut u64,
    ) -> Option<[f32; LANES]> {
        vectorised!(simd => {
            let limit = f32x16::splat(simd, (limit * limit).max(f32::MIN_POSITIVE));
            let values = &stored.values[starts.start..];
            let forward = self.lb_keogh(values, starts.len(), limit, ops)?;
            let reverse = self.reverse_lb_keogh(stored, starts.start, zero_within(forward, limit), limit, ops)?;
            Some(self.best_paths(values, zero_within(reverse, limit), limit, ops)?.sqrt().to_array())
        })
    }

    /// Every stored point is on the path, with a partner within the band. So
    /// `Σ gap(x[j], envelope(q)[j])² ≤ DTW²`.
    #[inline(always)]
    fn lb_keogh<S: Simd>(
        &self,
        stored: &[f32],
        shifts: usize,
        limit: f32x16<S>,
        ops: &mut u64,
    ) -> Option<f32x16<S>> {
        let simd = limit.simd;
        fold_within(
            &self.query_envelope,
            first_lanes(simd, shifts),
            limit,
            ops,
            #[inline(always)]
            |sum, point| {
                let x = load(simd, stored, point.offset as usize);
                let gap = x - x.max(point.low).min(point.high);
                gap.mul_add(gap, sum)
            },
        )
    }

    /// Likewise `Σ gap(q[i], envelope(x)[i])² ≤ DTW²`. It is summed from the last row, which fills `remaining`.
    #[inline(always)]
    fn reverse_lb_keogh<S: Simd>(
        &mut self,
        stored: &DoubledSeries,
        start: usize,
        mut total: f32x16<S>,
        limit: f32x16<S>,
        ops: &mut u64,
    ) -> Option<f32x16<S>> {
        if !self.has_stored_envelope {
            stored.envelope(self.band, &mut self.stored_envelope, &mut self.scratch);
            self.has_stored_envelope = true;
        }
        let simd = limit.simd;
        let lows = &self.stored_envelope.lows[start..];
        let highs = &self.stored_envelope.highs[start..];
        let stride = DoubledSeries::stride(self.dims);
        let rows = self.query.chunks(self.dims.channels).zip(&mut self.remaining);
        for (i, (point, remaining)) in rows.enumerate().rev() {
            let mut cost = f32x16::splat(simd, 0.0);
            for (channel, &value) in point.iter().enumerate() {
                let offset = channel * stride + i;
                let gap = load(simd, lows, offset).max(value).min(load(simd, highs, offset)) - value;
                cost = gap.mul_add(gap, cost);
            }
            *remaining = Aligned::of(total);
            total += cost;
            *ops += (point.len() * LANES) as u64;
            if i % ROWS_PER_LOOK == 0 && total.simd_gt(limit).all_true() {
                return None;
            }
        }
        Some(total)
    }

    /// What each entry of row `i` costs, if there is such a row. One shift's entry is the next shift's
    /// neighbour, so all sixteen share one list.
    #[inline(always)]
    fn fill_costs<S: Simd>(&mut self, simd: S, stored: &[f32], i: usize) {
        let Some(point) = self.query.get(i * self.dims.channels..(i + 1) * self.dims.channels) else {
            return;
        };
        let columns = self.columns(i);
        let stride = DoubledSeries::stride(self.dims);
        let (blocks, _) = self.costs[i % 2].as_chunks_mut::<LANES>();
        for (block, j) in blocks.iter_mut().zip((columns.start..columns.end + LANES - 1).step_by(LANES)) {
            let mut cost = f32x16::splat(simd, 0.0);
            for (channel, &value) in point.iter().enumerate() {
                let gap = load(simd, stored, channel * stride + j) - value;
                cost = gap.mul_add(gap, cost);
            }
            *block = cost.to_array();
        }
    }

    /// The squared distances, by the same steps as [`Self::distance`]. Each path starts with the cost `initial`.
    #[inline(always)]
    fn best_paths<S: Simd>(
        &mut self,
        stored: &[f32],
        initial: f32x16<S>,
        limit: f32x16<S>,
        ops: &mut u64,
    ) -> Option<f32x16<S>> {
        let simd = limit.simd;
        let infinity = f32x16::splat(simd, f32::INFINITY);
        self.slots.fill(Aligned::of(infinity));
        self.slots[self.band] = Aligned::of(initial);
        self.fill_costs(simd, stored, 0);
        for i in 0..self.dims.length {
            // A row ahead, so that the costs have left the processor's store queue when they are loaded.
            self.fill_costs(simd, stored, i + 1);
            let columns = self.columns(i);
            let slots = &mut self.slots[columns.start + self.band - i..][..columns.len() + 1];
            let mut left = infinity;
            let mut least = infinity;
            let mut diagonal = slots[0].load(simd);
            for (slot, cost) in self.costs[i % 2].windows(LANES).take(columns.len()).enumerate() {
                let above = slots[slot + 1].load(simd);
                left = f32x16::from_slice(simd, cost) + diagonal.min(above).min(left);
                slots[slot] = Aligned::of(left);
                least = least.min(left);
                diagonal = above;
            }
            *ops += ((columns.len() + LANES - 1) * self.dims.channels) as u64;
            if (least + self.remaining[i].load(simd)).simd_gt(limit).all_true() {
                return None;
            }
        }
        Some(self.slots[self.band].load(simd))
    }
}

/// Zero for the shifts whose bound is within the limit, and infinity for the others.
#[inline(always)]
fn zero_within<S: Simd>(bound: f32x16<S>, limit: f32x16<S>) -> f32x16<S> {
    let simd = bound.simd;
    bound.simd_gt(limit).select(f32x16::splat(simd, f32::INFINITY), f32x16::splat(simd, 0.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distance::{Metric, plain};
    use crate::vector::at_every_width;

    const BAND: usize = 3;

    /// Holds what `kernel` gives for each block of starts to what `truth` gives for the query and the posed series.
    fn check(
        kernel: impl Fn(&mut DtwKernel, &DoubledSeries, Range<usize>) -> [f32; LANES],
        truth: impl Fn(&[Vec<f64>], &[Vec<f64>]) -> f64,
    ) {
        at_every_width(|| {
            for dims in plain::SIZES {
                let mut random = fastrand::Rng::with_seed(1);
                let query = plain::series(&mut random, dims);
                let series = plain::series(&mut random, dims);
                let mut dtw = DtwKernel::new(dims, &query, BAND);
                let mut stored = DoubledSeries::new(dims, usize::MAX, 0);
                stored.load(&series, false);
                let query = plain::channels(&query, dims.length);
                for starts in stored.blocks() {
                    for (start, squared) in starts.clone().zip(kernel(&mut dtw, &stored, starts)) {
                        let posed = plain::posed(&series, dims.length, stored.shift_at(start), false);
                        let expected = truth(&query, &posed);
                        plain::assert_near(squared, expected, Metric::f32_rounding(dims) * expected);
                        assert!(expected <= plain::dtw(&query, &posed, BAND).powi(2));
                    }
                }
            }
        });
    }

    /// The squared gaps from each value of `points` to the values of `others` that `near` picks for its position.
    fn squared_gaps(points: &[Vec<f64>], others: &[Vec<f64>], near: fn(usize, usize) -> bool) -> f64 {
        let mut sum = 0.0;
        for (points, others) in points.iter().zip(others) {
            for (i, &value) in points.iter().enumerate() {
                let partners =
                    (0..others.len()).filter(|&j| near(i.abs_diff(j), others.len())).map(|j| others[j]);
                sum += plain::gap_to_range(value, partners).powi(2);
            }
        }
        sum
    }

    #[test]
    fn lb_keogh_agrees_with_a_plain_loop() {
        check(
            |dtw, stored, starts| {
                vectorised!(simd => {
                    let limit = f32x16::splat(simd, f32::INFINITY);
                    dtw.lb_keogh(&stored.values[starts.start..], starts.len(), limit, &mut 0).unwrap().to_array()
                })
            },
            |query, stored| squared_gaps(stored, query, |apart, _| apart <= BAND),
        );
    }

    /// One envelope serves every shift of the stored series, so it goes all the way round.
    #[test]
    fn reverse_lb_keogh_agrees_with_a_plain_loop() {
        check(
            |dtw, stored, starts| {
                vectorised!(simd => {
                    let limit = f32x16::splat(simd, f32::INFINITY);
                    dtw.reverse_lb_keogh(stored, starts.start, f32x16::splat(simd, 0.0), limit, &mut 0).unwrap().to_array()
                })
            },
            |query, stored| squared_gaps(query, stored, |apart, length| apart.min(length - apart) <= BAND),
        );
    }

    #[test]
    fn sixteen_paths_agree_with_a_plain_loop() {
        check(
            |dtw, stored, starts| {
                dtw.distances(stored, starts, f32::INFINITY, &mut 0).unwrap().map(|root| root * root)
            },
            |query, stored| plain::dtw(query, stored, BAND).powi(2),
        );
    }
}
