//! Dynamic time warping (DTW) within a band: the root of the least sum of squares along a path from the two
//! first points to the two last, which all channels share.

use fearless_simd::{f32x16, prelude::*};

use super::envelope::{self, Envelope};
use super::lanes::{self, Lanes, abandoning, load};
use super::laps::Laps;
use super::metric::ROUNDING;
use super::{LANES, vectorised};
use crate::shape::Dims;

/// Where a query's paths start: at the largest value of its first channel. Among several, the values that
/// follow decide, so that turning the query changes nothing.
pub(super) fn origin(dims: Dims, query: &[f32]) -> usize {
    let from = |start: usize| {
        query.chunks(dims.length).flat_map(move |channel| channel[start..].iter().chain(&channel[..start]))
    };
    let later = |best: usize, start: usize| if from(start).gt(from(best)) { start } else { best };
    (1..dims.length).fold(0, later)
}

/// Warps stored series onto one query, which starts at its origin.
pub(super) struct Warper {
    dims: Dims,
    band: usize,
    /// Point after point, each with all its channels.
    query: Vec<f32>,
    /// Each point's value, and the ends of the query's envelope there.
    points: Vec<(u32, [f32; 3])>,
    /// The envelope of the series in hand, and whether it is known yet.
    stored: Envelope,
    is_stored: bool,
    scratch: Vec<f32>,
    row: Vec<Lanes<f32>>,
    /// What the rows after each will cost at least.
    rest: Vec<Lanes<f32>>,
}

impl Warper {
    pub fn new(dims: Dims, query: &[f32], band: usize) -> Self {
        let [lows, highs] = envelope::around(query, dims.length, band);
        let by_point = (0..dims.values()).map(|i| query[i % dims.channels * dims.length + i / dims.channels]);
        Self {
            dims,
            band,
            query: by_point.collect(),
            points: lanes::scattered(dims, |index| [query[index], lows[index], highs[index]]),
            stored: Envelope::default(),
            is_stored: false,
            scratch: Vec::new(),
            row: vec![Lanes([0.0; LANES]); 2 * band + 2],
            rest: vec![Lanes([0.0; LANES]); dims.length],
        }
    }

    /// The columns of row `i` that lie in the band.
    fn columns(&self, i: usize) -> std::ops::Range<usize> {
        i.saturating_sub(self.band)..(i + self.band + 1).min(self.dims.length)
    }

    /// The distance in `f64`, or `None` once it is sure to pass `limit`. Adds its cells to `ops`.
    pub fn distance(&self, channels: &[&[f32]], limit: f64, ops: &mut u64) -> Option<f64> {
        // Cell (i, j) lies at j + band - i, so one row serves: a cell replaces the one diagonally before it.
        let (mut row, limit) = (vec![f64::INFINITY; 2 * self.band + 2], limit * limit * ROUNDING);
        row[self.band] = 0.0;
        let lesser = |a: f64, b: f64| if b < a { b } else { a };
        for (i, point) in self.query.chunks(self.dims.channels).enumerate() {
            let (mut left, mut least) = (f64::INFINITY, f64::INFINITY);
            for j in self.columns(i) {
                let gaps = point.iter().zip(channels).map(|(&q, x)| (f64::from(q) - f64::from(x[j])).powi(2));
                let slot = j + self.band - i;
                left = gaps.sum::<f64>() + lesser(lesser(row[slot], row[slot + 1]), left);
                (row[slot], least) = (left, lesser(least, left));
            }
            *ops += (self.columns(i).len() * point.len()) as u64;
            if least > limit {
                return None;
            }
        }
        Some(row[self.band].sqrt())
    }

    /// The distances at up to sixteen starts, or `None` if all pass `limit`. One that passes may be too
    /// large. Each series' blocks must come in order, from start 0.
    pub fn distances(
        &mut self,
        laps: &Laps,
        starts: std::ops::Range<usize>,
        limit: f32,
        ops: &mut u64,
    ) -> Option<[f32; LANES]> {
        self.is_stored &= starts.start > 0;
        vectorised!(simd => {
            let limit = f32x16::splat(simd, (limit * limit).max(f32::MIN_POSITIVE));
            let open = self.by_envelopes(laps, &starts, limit, ops)?;
            Some(self.paths(&laps.values[starts.start..], open, limit, ops)?.sqrt().to_array())
        })
    }

    /// Every point of either series is on the path, with a partner within the band. So (LB_Keogh)
    /// `Σ gap(x[i], envelope(q)[i])² ≤ DTW²`, and likewise the other way round.
    ///
    /// Gives zero for the shifts that pass both, and infinity for the others.
    #[inline(always)]
    fn by_envelopes<S: Simd>(
        &mut self,
        laps: &Laps,
        starts: &std::ops::Range<usize>,
        limit: f32x16<S>,
        ops: &mut u64,
    ) -> Option<f32x16<S>> {
        let (simd, values) = (limit.simd, &laps.values[starts.start..]);
        let forward = abandoning(
            &self.points,
            lanes::first_lanes(simd, starts.len()),
            limit,
            ops,
            #[inline(always)]
            |sum, &(place, [_, low, high])| {
                let x = load(simd, values, place as usize);
                let gap = x - x.max(low).min(high);
                gap.mul_add(gap, sum)
            },
        )?;
        if !std::mem::replace(&mut self.is_stored, true) {
            laps.envelope(self.band, &mut self.stored, &mut self.scratch);
        }
        let [lows, highs] = self.stored.each_ref().map(|side| &side[starts.start..]);
        let backward = abandoning(
            &self.points,
            still_open(forward, limit),
            limit,
            ops,
            #[inline(always)]
            |sum, &(place, [value, ..])| outside(lows, highs, place as usize, value, sum),
        )?;

        let (pitch, mut sum) = (Laps::pitch(self.dims), f32x16::splat(simd, 0.0));
        for (i, (point, rest)) in self.query.chunks(self.dims.channels).zip(&mut self.rest).enumerate().rev()
        {
            rest.0 = sum.to_array();
            for (channel, &value) in point.iter().enumerate() {
                sum = outside(lows, highs, channel * pitch + i, value, sum);
            }
        }
        *ops += (self.query.len() * LANES) as u64;
        Some(still_open(backward, limit))
    }

    /// The squared distances, by the same steps as [`Self::distance`].
    #[inline(always)]
    fn paths<S: Simd>(
        &mut self,
        laps: &[f32],
        open: f32x16<S>,
        limit: f32x16<S>,
        ops: &mut u64,
    ) -> Option<f32x16<S>> {
        let (simd, pitch) = (limit.simd, Laps::pitch(self.dims));
        let (zero, infinity) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, f32::INFINITY));
        self.row.fill(Lanes(infinity.to_array()));
        self.row[self.band].0 = open.to_array();
        for (i, point) in self.query.chunks(self.dims.channels).enumerate() {
            let (columns, mut left, mut least) = (self.columns(i), infinity, infinity);
            let row = &mut self.row[columns.start + self.band - i..][..columns.len() + 1];
            let mut diagonal = f32x16::load_array_ref(simd, &row[0].0);
            for (slot, j) in columns.clone().enumerate() {
                let mut cost = zero;
                for (channel, &value) in point.iter().enumerate() {
                    let gap = load(simd, laps, channel * pitch + j) - value;
                    cost = gap.mul_add(gap, cost);
                }
                let above = f32x16::load_array_ref(simd, &row[slot + 1].0);
                left = cost + diagonal.min(above).min(left);
                (row[slot].0, least, diagonal) = (left.to_array(), least.min(left), above);
            }
            *ops += (columns.len() * point.len() * LANES) as u64;
            if (least + f32x16::load_array_ref(simd, &self.rest[i].0)).simd_gt(limit).all_true() {
                return None;
            }
        }
        Some(f32x16::load_array_ref(simd, &self.row[self.band].0))
    }
}

/// Adds the squared gap between `value` and an envelope to `sum`.
#[inline(always)]
fn outside<S: Simd>(lows: &[f32], highs: &[f32], at: usize, value: f32, sum: f32x16<S>) -> f32x16<S> {
    let gap = load(sum.simd, lows, at).max(value).min(load(sum.simd, highs, at)) - value;
    gap.mul_add(gap, sum)
}

#[inline(always)]
fn still_open<S: Simd>(bound: f32x16<S>, limit: f32x16<S>) -> f32x16<S> {
    let simd = bound.simd;
    bound.simd_gt(limit).select(f32x16::splat(simd, f32::INFINITY), f32x16::splat(simd, 0.0))
}
