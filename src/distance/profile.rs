//! Profiles: sketches along the series, for the distances that a spectrum says little about.
//!
//! A channel's profile is its least value, its greatest, and the means of up to 32 stretches of equal length
//! as bytes between the two. The mean of some differences is no larger than their Lp mean, so the gaps
//! between a profile and the query's means bound an Lp distance. The gaps to the means of the query's
//! envelope bound DTW.

use fearless_simd::{f32x16, prelude::*};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::envelope::{self, Envelope};
use super::lanes::{self, Lanes, abandoning, load};
use super::{LANES, Metric, Scorer, UNDERFLOW};
use crate::shape::{Dims, MAX_CHANNELS};
use crate::vector::{greatest_by, least, rounded, sum_by, vectorised};

const STRETCHES: usize = 32;

/// One channel of one series.
#[derive(Clone, Copy, Debug, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Profile {
    low: f32,
    high: f32,
    means: [u8; STRETCHES],
}

/// The points in a stretch. Those after the last whole stretch are in none.
fn stretch(length: usize) -> usize {
    length.div_ceil(STRETCHES)
}

impl Profile {
    pub fn of(channel: &[f32]) -> Self {
        vectorised!(_simd => Self::kernel(channel))
    }

    #[inline(always)]
    fn kernel(channel: &[f32]) -> Self {
        let (low, high) = (least(channel, channel[0]), greatest_by(channel, channel[0], |&value| value));
        let (width, mut sums) = (stretch(channel.len()), [0.0; STRETCHES]);
        for (sum, points) in sums.iter_mut().zip(channel.chunks_exact(width)) {
            let (fours, rest) = points.as_chunks();
            let above = |value: &f32| f64::from(value - low);
            let four = |[a, b, c, d]: &[f32; 4]| f64::from((a - low + (c - low)) + (b - low + (d - low)));
            *sum = fours.iter().map(four).chain(rest.iter().map(above)).sum();
        }
        let per_step =
            if low < high { 255.0 / (f64::from(high) - f64::from(low)) / width as f64 } else { 0.0 };
        let means = sums.map(|sum| rounded(sum * per_step) as u8);
        Self { low, high, means }
    }

    /// Each mean lies between the two values given for it.
    #[inline(always)]
    fn decode(&self, [lows, highs]: [&mut [f32; STRETCHES]; 2]) {
        let step = (self.high - self.low) * (1.0 / 255.0);
        let rounding = 4.0 * f32::EPSILON * (self.low.abs() + self.high.abs()) + 256.0 * f32::MIN_POSITIVE;
        let error = 0.501 * step + rounding;
        for ((low, high), &code) in lows.iter_mut().zip(highs).zip(&self.means) {
            let mean = self.low + f32::from(code) * step;
            (*low, *high) = (mean - error, mean + error);
        }
    }
}

/// The range in which the query's mean lies, for every place at which a stretch can come to lie.
struct Corridor {
    /// Stretch `j`, shifted by `s - reach`, meets entry `j · stretch + s` of its channel.
    shifts: Envelope,
    /// The same for wedges of `stretch` shifts each: `[floor, ceiling]` of every wedge, for each of `places`.
    wedges: Vec<[[Lanes<f32>; 2]; STRETCHES / LANES]>,
}

/// Bounds one query's distance to the shapes that have these profiles.
pub(crate) struct Profiler {
    stretch: usize,
    /// The shifts within reach.
    count: usize,
    /// The norm in which gaps are added up, and the least that the distance is for each unit of it.
    norm: Metric,
    factor: f64,
    /// The stretches between two looks at the limit. A greatest gap passes it sooner than a sum does.
    glance: usize,
    /// For each stretch, in leaping order: its channel and its number there.
    places: Vec<[u8; 2]>,
    sides: Vec<Corridor>,
    /// Each channel of the query, sorted.
    sorted: Vec<Vec<f32>>,
    is_warped: bool,
    means: [[[f32; STRETCHES]; MAX_CHANNELS]; 2],
}

impl Profiler {
    /// A channel's entries in a corridor, in stretches: a lap, the shifts, and room to load a whole vector.
    const PITCH: usize = 2 * STRETCHES + LANES;

    pub fn new(scorer: &Scorer) -> Self {
        let (dims, comparison) = (scorer.dims(), scorer.comparison());
        let (width, reach) = (stretch(dims.length), comparison.reach.min(dims.length / 2));
        let (stretches, p) = (dims.length / width, comparison.metric.p());
        let all = (stretches * dims.channels) as f64;
        // For r ≤ p, ‖g‖_p ≥ m^(1/p - 1/r) · ‖g‖_r, and always ‖g‖_p ≥ ‖g‖_∞.
        let (norm, share) = match p {
            ..2.0 => (Metric::L1, all.powf(p.recip() - 1.0)),
            ..8.0 => (Metric::L2, all.powf(p.recip() - 0.5)),
            _ => (Metric::LINF, 1.0),
        };
        let (query, origin) = scorer.query();
        let envelope = envelope::around(query, dims.length, comparison.band);

        let place = |index: usize| [(index / stretches) as u8, (index % stretches) as u8];
        let places: Vec<_> = lanes::leaping(stretches * dims.channels).map(place).collect();
        let corridor = |&mirrored: &bool| Corridor::new(dims, &envelope, &places, reach, origin, mirrored);
        let sort = |channel: &[f32]| {
            let mut sorted = channel.to_vec();
            sorted.sort_unstable_by(f32::total_cmp);
            sorted
        };
        Self {
            stretch: width,
            count: (2 * reach + 1).min(dims.length),
            norm,
            factor: (width as f64).powf(p.recip()) * share * (1.0 - norm.tolerance(dims)),
            glance: if norm == Metric::LINF { 8 } else { 16 },
            sides: comparison.sides().iter().map(corridor).collect(),
            places,
            sorted: query.chunks(dims.length).map(sort).collect(),
            is_warped: comparison.band > 0,
            means: [[[0.0; STRETCHES]; MAX_CHANNELS]; 2],
        }
    }

    /// What no shift and no warping can hide (LB_Kim): the largest gap between the two series' extremes.
    pub fn by_extremes(&self, profiles: &[Profile]) -> f64 {
        let gaps = self.sorted.iter().zip(profiles).map(|(query, stored)| {
            (query[0] - stored.low).abs().max((query[query.len() - 1] - stored.high).abs())
        });
        f64::from(gaps.fold(0.0, f32::max)) * (1.0 - f64::from(f32::EPSILON))
    }

    /// A lower bound of the distance, or `None` if that is beyond `limit`.
    pub fn bound(&mut self, profiles: &[Profile], limit: f64) -> Option<f64> {
        if self.by_extremes(profiles) > limit {
            return None;
        }
        let beyond = if self.is_warped { self.beyond_extremes(profiles, limit)? } else { 0.0 };
        let within = ((limit + UNDERFLOW) / self.factor) as f32;
        let least = vectorised!(simd => match self.norm {
            Metric::L1 => self.least(simd, profiles, within, #[inline(always)] |sum, gap| sum + gap.max(0.0)),
            Metric::L2 => {
                let within = (within * within).max(f32::MIN_POSITIVE);
                self.least(simd, profiles, within, #[inline(always)] |sum, gap| gap.max(0.0).mul_add(gap, sum))
                    .map(f32::sqrt)
            }
            _ => self.least(simd, profiles, within, #[inline(always)] |most, gap| most.max(gap)),
        })?;
        Some((f64::from(least) * self.factor - UNDERFLOW).max(beyond))
    }

    /// Every point of the query is on a path, and pays at least its gap to the stored range (LB_Yi).
    fn beyond_extremes(&self, profiles: &[Profile], limit: f64) -> Option<f64> {
        let square = |a: f32, b: f32| (f64::from(a) - f64::from(b)).powi(2);
        let mut sum = 0.0;
        for (query, &Profile { low, high, .. }) in self.sorted.iter().zip(profiles) {
            let below = query.iter().take_while(|&&value| value < low).map(|&value| square(value, low));
            let above =
                query.iter().rev().take_while(|&&value| value > high).map(|&value| square(value, high));
            for square in below.chain(above) {
                sum += square * (1.0 - 1e-9);
                if sum > limit * limit {
                    return None;
                }
            }
        }
        Some(sum.sqrt())
    }

    /// The least total over all shifts, if it is within `limit`. Most shifts fall with their wedge.
    #[inline(always)]
    fn least<S: Simd>(
        &mut self,
        simd: S,
        profiles: &[Profile],
        mut limit: f32,
        add: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S> + Copy,
    ) -> Option<f32> {
        let [lows, highs] = &mut self.means;
        for ((profile, lows), highs) in profiles.iter().zip(lows).zip(highs) {
            profile.decode([lows, highs]);
        }
        let (wedges, mut least) = (self.count.div_ceil(self.stretch), None);
        for side in &self.sides {
            let mut open = self.open_wedges(simd, side, limit, add) & ((1 << wedges) - 1);
            let mut next = 0;
            while open != 0 {
                let first = next.max(open.trailing_zeros() as usize * self.stretch);
                if let Some(totals) = self.totals(simd, side, first, limit, add) {
                    limit = limit.min(totals.reduce_min());
                    least = Some(limit);
                }
                next = first + LANES;
                open &= if next < self.count { u64::MAX << (next / self.stretch) } else { 0 };
            }
        }
        least
    }

    /// A bit for each wedge whose total is within `limit`.
    #[inline(always)]
    fn open_wedges<S: Simd>(
        &self,
        simd: S,
        side: &Corridor,
        limit: f32,
        add: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S>,
    ) -> u64 {
        let (mut totals, mut open) = ([f32x16::splat(simd, 0.0); 2], 0);
        for (places, wedges) in self.places.chunks(self.glance).zip(side.wedges.chunks(self.glance)) {
            for (&place, wedges) in places.iter().zip(wedges) {
                for (total, [floor, ceiling]) in totals.iter_mut().zip(wedges) {
                    *total = add(*total, self.gap(place, load(simd, &floor.0, 0), load(simd, &ceiling.0, 0)));
                }
            }
            open = totals[0].simd_le(limit).to_bitmask() | totals[1].simd_le(limit).to_bitmask() << LANES;
            if open == 0 {
                break;
            }
        }
        open
    }

    /// The totals of up to sixteen shifts.
    #[inline(always)]
    fn totals<S: Simd>(
        &self,
        simd: S,
        side: &Corridor,
        first: usize,
        limit: f32,
        add: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S>,
    ) -> Option<f32x16<S>> {
        let [floor, ceiling] = &side.shifts;
        let (floor, ceiling) = (&floor[first..], &ceiling[first..floor.len()]);
        abandoning(
            &self.places,
            lanes::first_lanes(simd, self.count - first),
            f32x16::splat(simd, limit),
            &mut 0,
            #[inline(always)]
            |total, &place| {
                let at = (usize::from(place[0]) * Self::PITCH + usize::from(place[1])) * self.stretch;
                add(total, self.gap(place, load(simd, floor, at), load(simd, ceiling, at)))
            },
        )
    }

    /// Negative where the mean is inside the range.
    #[inline(always)]
    fn gap<S: Simd>(&self, [channel, j]: [u8; 2], floor: f32x16<S>, ceiling: f32x16<S>) -> f32x16<S> {
        let (channel, j) = (usize::from(channel) % MAX_CHANNELS, usize::from(j) % STRETCHES);
        (floor - self.means[1][channel][j]).max(-ceiling + self.means[0][channel][j])
    }
}

impl Corridor {
    /// `envelope` starts at the query's `origin`. Mirroring the query stands for mirroring the stored series.
    fn new(
        dims: Dims,
        envelope: &Envelope,
        places: &[[u8; 2]],
        reach: usize,
        origin: usize,
        mirrored: bool,
    ) -> Self {
        let (n, width) = (dims.length, stretch(dims.length));
        let side = |end: usize, outward: fn(f32) -> f32, pick: fn(f32, f32) -> f32| {
            let mut shifts = Vec::with_capacity(dims.channels * width * Profiler::PITCH);
            for channel in envelope[end].chunks(n) {
                let at = |t: usize| {
                    channel[(if mirrored { 3 * n + reach - t } else { n + t - reach } + n - origin) % n]
                };
                let lap: Vec<f32> = (0..n + width).map(at).collect();
                let mean =
                    |points: &[f32]| outward((sum_by(points, |&value| value.into()) / width as f64) as f32);
                let means: Vec<f32> = lap.windows(width).take(n).map(mean).collect();
                shifts.extend(means.iter().cycle().take(width * Profiler::PITCH));
            }
            let wedges: Vec<f32> =
                shifts.chunks(width).map(|wedge| wedge.iter().copied().fold(wedge[0], pick)).collect();
            (shifts, wedges)
        };
        let (low, high) = (side(0, f32::next_down, f32::min), side(1, f32::next_up, f32::max));
        // In wedge g, stretch j meets the entries of stretch j + g.
        let wedges = places.iter().map(|&[channel, j]| {
            let first = usize::from(channel) * Profiler::PITCH + usize::from(j);
            let lanes = |side: &[f32], block: usize| {
                Lanes(std::array::from_fn(|lane| side[first + block * LANES + lane]))
            };
            std::array::from_fn(|block| [lanes(&low.1, block), lanes(&high.1, block)])
        });
        Self { wedges: wedges.collect(), shifts: [low.0, high.0] }
    }
}
