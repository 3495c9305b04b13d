//! The PAA bound, for the distances that a spectrum says little about.
//!
//! The mean of some differences is no larger than their Lp mean, so the gaps between a stored PAA and the query's
//! means bound an Lp distance. The gaps to the means of the query's envelope bound DTW.

use fearless_simd::{f32x16, prelude::*};

use super::paa_query::{Piece, QueryMeans, WEDGE_VECTORS};
use crate::codec::{Paa, PaaRow};
use crate::distance::abandon::{bit_reversed, first_lanes, fold_within};
use crate::distance::{Envelope, F32_UNDERFLOW, Metric, QueryTraits, Scorer};
use crate::shape::MAX_CHANNELS;
use crate::vector::{LANES, load, vectorised};

/// The difference of two `f32`s is rounded by half an `ε`.
const DIFFERENCE_ROUNDING: f64 = f32::EPSILON as f64;

/// LB_Yi and the distance itself each add up to 2¹⁵ squares in `f64`, in different orders. That parts them by under 10⁻¹¹.
const SUM_ROUNDING: f64 = 1e-9;

/// Bounds one query's distance to the shapes that have these PAAs, one for each channel.
pub(crate) struct PaaBound {
    piece_length: usize,
    /// The shifts that count.
    shifts: usize,
    /// The norm in which gaps are added up.
    norm: Metric,
    /// The least that the distance is, for each unit of that norm.
    factor: f64,
    /// The pieces between two looks at the limit. A greatest gap passes it sooner than a sum does.
    pieces_per_look: usize,
    /// In the order in which they are compared.
    pieces: Vec<Piece>,
    /// For the plain query, and the mirrored one if that counts.
    sides: Vec<QueryMeans>,
    /// Each channel of the query, sorted.
    sorted_query: Vec<Vec<f32>>,
    traits: QueryTraits,
    is_warped: bool,
    /// Each mean of the shape in hand lies between these.
    stored_lows: [[f32; Paa::PIECES]; MAX_CHANNELS],
    stored_highs: [[f32; Paa::PIECES]; MAX_CHANNELS],
}

impl PaaBound {
    pub fn new(scorer: &Scorer) -> Self {
        let dims = scorer.dims();
        let comparison = scorer.comparison();
        let piece_length = Paa::piece_length(dims.length);
        let per_channel = dims.length / piece_length;
        let piece = |index: usize| Piece {
            channel: (index / per_channel) as u8,
            number: (index % per_channel) as u8,
        };
        let pieces: Vec<Piece> = bit_reversed(per_channel * dims.channels).map(piece).collect();

        // For m gaps and r ≤ p, ‖g‖_p ≥ m^(1/p - 1/r) · ‖g‖_r, and always ‖g‖_p ≥ ‖g‖_∞.
        let p = comparison.metric.p();
        let norm = match p {
            ..2.0 => Metric::L1,
            ..8.0 => Metric::L2,
            _ => Metric::LINF,
        };
        let between_norms =
            if norm == Metric::LINF { 1.0 } else { (pieces.len() as f64).powf(p.recip() - norm.p().recip()) };

        let envelope = Envelope::around(scorer.query(), dims.length, comparison.band);
        let side = |&mirrored: &bool| QueryMeans::new(scorer, &envelope, &pieces, mirrored);
        let sorted = |channel: &[f32]| {
            let mut sorted = channel.to_vec();
            sorted.sort_unstable_by(f32::total_cmp);
            sorted
        };
        Self {
            piece_length,
            shifts: (2 * comparison.max_shift.min(dims.length / 2) + 1).min(dims.length),
            norm,
            factor: (piece_length as f64).powf(p.recip())
                * between_norms
                * (1.0 - Metric::f32_rounding(dims)),
            pieces_per_look: if norm == Metric::LINF { 8 } else { 16 },
            sides: comparison.sides().iter().map(side).collect(),
            pieces,
            sorted_query: scorer.query().chunks(dims.length).map(sorted).collect(),
            traits: scorer.traits().clone(),
            is_warped: comparison.is_warped(),
            stored_lows: [[0.0; Paa::PIECES]; MAX_CHANNELS],
            stored_highs: [[0.0; Paa::PIECES]; MAX_CHANNELS],
        }
    }

    /// What no shift and no warping can hide: the largest gap between the two series' extremes.
    pub fn lb_kim(&self, stored: &[Paa]) -> f64 {
        let gaps = self.sorted_query.iter().zip(stored).map(|(query, stored)| {
            let between_lows = (query[0] - stored.low).abs();
            let between_highs = (query[query.len() - 1] - stored.high).abs();
            between_lows.max(between_highs)
        });
        f64::from(gaps.fold(0.0, f32::max)) * (1.0 - DIFFERENCE_ROUNDING)
    }

    /// A lower bound of the distance, or `None` if that is beyond `limit`.
    pub fn lower_bound(&mut self, stored: PaaRow, limit: f64) -> Option<f64> {
        if stored.traits.is_empty() {
            return self.bound_on_channels(stored.channels, limit);
        }
        let gap = self.traits.gap_within(stored.traits, limit)?;
        let on_channels = self.bound_on_channels(stored.channels, gap.rest_of(limit))?;
        Some(gap.with_channels(on_channels.max(0.0)) * (1.0 - SUM_ROUNDING))
    }

    pub(super) fn bound_on_channels(&mut self, stored: &[Paa], limit: f64) -> Option<f64> {
        if self.lb_kim(stored) > limit {
            return None;
        }
        let by_ranges = if self.is_warped { self.lb_yi(stored, limit)? } else { 0.0 };
        let norm_limit = ((limit + F32_UNDERFLOW) / self.factor) as f32;
        let least_norm = vectorised!(simd => self.least_norm(simd, stored, norm_limit))?;
        let by_means = f64::from(least_norm) * self.factor - F32_UNDERFLOW;
        Some(by_means.max(by_ranges))
    }

    /// Every point of the query is on a path, and pays at least its gap to the stored range.
    pub(super) fn lb_yi(&self, stored: &[Paa], limit: f64) -> Option<f64> {
        let square = |a: f32, b: f32| (f64::from(a) - f64::from(b)).powi(2);
        let mut sum = 0.0;
        for (query, &Paa { low, high, .. }) in self.sorted_query.iter().zip(stored) {
            let below = query.iter().take_while(|&&value| value < low).map(|&value| square(value, low));
            let above =
                query.iter().rev().take_while(|&&value| value > high).map(|&value| square(value, high));
            for square in below.chain(above) {
                sum += square * (1.0 - SUM_ROUNDING);
                if sum > limit * limit {
                    return None;
                }
            }
        }
        Some(sum.sqrt())
    }

    /// The least norm of the gaps over all shifts, if it is within `limit`.
    #[inline(always)]
    fn least_norm<S: Simd>(&mut self, simd: S, stored: &[Paa], limit: f32) -> Option<f32> {
        for ((paa, lows), highs) in stored.iter().zip(&mut self.stored_lows).zip(&mut self.stored_highs) {
            paa.decode(lows, highs);
        }
        match self.norm {
            Metric::L1 => self.least_total(
                simd,
                limit,
                #[inline(always)]
                |sum, gap| sum + gap.max(0.0),
            ),
            Metric::L2 => {
                let squared_limit = (limit * limit).max(f32::MIN_POSITIVE);
                let least = self.least_total(
                    simd,
                    squared_limit,
                    #[inline(always)]
                    |sum, gap| gap.max(0.0).mul_add(gap, sum),
                );
                least.map(f32::sqrt)
            }
            _ => self.least_total(
                simd,
                limit,
                #[inline(always)]
                |most, gap| most.max(gap),
            ),
        }
    }

    /// The least total over all shifts, if it is within `limit`. Most shifts fall with their wedge.
    #[inline(always)]
    fn least_total<S: Simd>(
        &self,
        simd: S,
        mut limit: f32,
        add: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S> + Copy,
    ) -> Option<f32> {
        let every_wedge = (1 << self.shifts.div_ceil(self.piece_length)) - 1;
        let mut least = None;
        for side in &self.sides {
            let mut wedges = self.wedges_within(simd, side, limit, add) & every_wedge;
            let mut untried = 0;
            while wedges != 0 {
                let first = untried.max(wedges.trailing_zeros() as usize * self.piece_length);
                if let Some(totals) = self.totals(simd, side, first, limit, add) {
                    limit = limit.min(totals.reduce_min());
                    least = Some(limit);
                }
                untried = first + LANES;
                wedges &= if untried < self.shifts { u64::MAX << (untried / self.piece_length) } else { 0 };
            }
        }
        least
    }

    /// A bit for each wedge whose total is within `limit`.
    #[inline(always)]
    fn wedges_within<S: Simd>(
        &self,
        simd: S,
        side: &QueryMeans,
        limit: f32,
        add: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S>,
    ) -> u64 {
        let mut totals = [f32x16::splat(simd, 0.0); WEDGE_VECTORS];
        let mut within = 0;
        let looks = self.pieces.chunks(self.pieces_per_look).zip(side.by_wedge.chunks(self.pieces_per_look));
        for (pieces, wedges) in looks {
            for (&piece, wedges) in pieces.iter().zip(wedges) {
                for (total, ranges) in totals.iter_mut().zip(wedges) {
                    *total = add(*total, self.gap(piece, ranges.lows.load(simd), ranges.highs.load(simd)));
                }
            }
            let [front, back] = totals;
            within = front.simd_le(limit).to_bitmask() | back.simd_le(limit).to_bitmask() << LANES;
            if within == 0 {
                break;
            }
        }
        within
    }

    /// The totals of up to sixteen shifts from `first` on, unless all pass `limit`.
    #[inline(always)]
    fn totals<S: Simd>(
        &self,
        simd: S,
        side: &QueryMeans,
        first: usize,
        limit: f32,
        add: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S>,
    ) -> Option<f32x16<S>> {
        // Of one length, so that one check of an index serves both.
        let lows = &side.by_shift.lows[first..];
        let highs = &side.by_shift.highs[first..][..lows.len()];
        fold_within(
            &self.pieces,
            first_lanes(simd, self.shifts - first),
            f32x16::splat(simd, limit),
            &mut 0,
            #[inline(always)]
            |total, &piece| {
                let start = piece.position() * self.piece_length;
                add(total, self.gap(piece, load(simd, lows, start), load(simd, highs, start)))
            },
        )
    }

    /// From a stored mean to the query's ranges. Negative where they overlap.
    #[inline(always)]
    fn gap<S: Simd>(&self, piece: Piece, query_lows: f32x16<S>, query_highs: f32x16<S>) -> f32x16<S> {
        // The remainders change nothing, and spare the checks of the indices.
        let channel = usize::from(piece.channel) % MAX_CHANNELS;
        let number = usize::from(piece.number) % Paa::PIECES;
        (query_lows - self.stored_highs[channel][number])
            .max(-query_highs + self.stored_lows[channel][number])
    }
}
