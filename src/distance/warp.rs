//! Dynamic time warping (DTW) within a band: the root of the least sum of squares along a path from the two
//! first points to the two last, which all channels share.

use fearless_simd::{f32x16, prelude::*};

use super::LANES;
use super::envelope::{self, Envelope};
use super::lanes::{self, Lanes, abandoning, load};
use super::laps::Laps;
use super::metric::ROUNDING;
use crate::shape::Dims;
use crate::vector::vectorised;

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
    /// The ends of the query's envelope at each point.
    points: Vec<(u32, [f32; 2])>,
    /// The envelope of the series in hand, and whether it is known yet.
    stored: Envelope,
    is_stored: bool,
    scratch: Vec<f32>,
    row: Vec<Lanes<f32>>,
    /// Of this row and the next, by turns.
    costs: [Vec<f32>; 2],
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
            points: lanes::scattered(dims, |index| [lows[index], highs[index]]),
            stored: Envelope::default(),
            is_stored: false,
            scratch: Vec::new(),
            row: vec![Lanes([0.0; LANES]); 2 * band + 2],
            costs: [0, 1].map(|_| vec![0.0; 2 * band + 2 * LANES]),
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
            |sum, &(place, [low, high])| {
                let x = load(simd, values, place as usize);
                let gap = x - x.max(low).min(high);
                gap.mul_add(gap, sum)
            },
        )?;
        if !std::mem::replace(&mut self.is_stored, true) {
            laps.envelope(self.band, &mut self.stored, &mut self.scratch);
        }
        let [lows, highs] = self.stored.each_ref().map(|side| &side[starts.start..]);
        let (pitch, open) = (Laps::pitch(self.dims), still_open(forward, limit));
        let (zero, mut backward) = (f32x16::splat(simd, 0.0), open);
        for (i, (point, rest)) in self.query.chunks(self.dims.channels).zip(&mut self.rest).enumerate().rev()
        {
            let mut row = zero;
            for (channel, &value) in point.iter().enumerate() {
                let at = channel * pitch + i;
                let gap = load(simd, lows, at).max(value).min(load(simd, highs, at)) - value;
                row = gap.mul_add(gap, row);
            }
            (rest.0, backward) = (backward.to_array(), backward + row);
            *ops += (point.len() * LANES) as u64;
            if i % 8 == 0 && backward.simd_gt(limit).all_true() {
                return None;
            }
        }
        Some(still_open(backward, limit))
    }

    /// What each cell of row `i` costs, if there is such a row. One shift's cell is the next shift's
    /// neighbour, so all sixteen share one list.
    #[inline(always)]
    fn cost_row<S: Simd>(&mut self, simd: S, laps: &[f32], i: usize) {
        let Some(point) = self.query.get(i * self.dims.channels..(i + 1) * self.dims.channels) else {
            return;
        };
        let (columns, pitch) = (self.columns(i), Laps::pitch(self.dims));
        let blocks = self.costs[i % 2].as_chunks_mut::<LANES>().0.iter_mut();
        for (block, j) in blocks.zip((columns.start..columns.end + LANES - 1).step_by(LANES)) {
            let mut cost = f32x16::splat(simd, 0.0);
            for (channel, &value) in point.iter().enumerate() {
                let gap = load(simd, laps, channel * pitch + j) - value;
                cost = gap.mul_add(gap, cost);
            }
            *block = cost.to_array();
        }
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
        let (simd, infinity) = (limit.simd, f32x16::splat(limit.simd, f32::INFINITY));
        self.row.fill(Lanes(infinity.to_array()));
        self.row[self.band].0 = open.to_array();
        self.cost_row(simd, laps, 0);
        for i in 0..self.dims.length {
            // A row ahead, so that the costs have left the processor's store queue when they are loaded.
            self.cost_row(simd, laps, i + 1);
            let (columns, mut left, mut least) = (self.columns(i), infinity, infinity);
            let row = &mut self.row[columns.start + self.band - i..][..columns.len() + 1];
            let mut diagonal = f32x16::load_array_ref(simd, &row[0].0);
            for (slot, cost) in self.costs[i % 2].windows(LANES).take(columns.len()).enumerate() {
                let above = f32x16::load_array_ref(simd, &row[slot + 1].0);
                left = f32x16::from_slice(simd, cost) + diagonal.min(above).min(left);
                (row[slot].0, least, diagonal) = (left.to_array(), least.min(left), above);
            }
            *ops += ((columns.len() + LANES - 1) * self.dims.channels) as u64;
            if (least + f32x16::load_array_ref(simd, &self.rest[i].0)).simd_gt(limit).all_true() {
                return None;
            }
        }
        Some(f32x16::load_array_ref(simd, &self.row[self.band].0))
    }
}

#[inline(always)]
fn still_open<S: Simd>(bound: f32x16<S>, limit: f32x16<S>) -> f32x16<S> {
    let simd = bound.simd;
    bound.simd_gt(limit).select(f32x16::splat(simd, f32::INFINITY), f32x16::splat(simd, 0.0))
}
