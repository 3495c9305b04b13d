//! The bounds on single shapes, for one segment. Each is dearer than the last, and sees fewer shapes:
//! magnitudes, the brief sketch, and the full sketch or the profile.

use std::cmp::Reverse;
use std::ops::Range;

use super::Target;
use super::auto::Shared;
use super::nearest::Ordered;
use crate::Result;
use crate::distance::{Brief, Comparison, Full, LANES, Probe, Scorer, Span, Sweep, Sweeper, Tagged};
use crate::segment::{Fence, Leaf, MAX_LEAF_BLOCKS};
use crate::storage::Row;

/// How far `h²` may dip unseen between the shifts that are tried: this share of the squared radius...
const BRIEF_DIP: f32 = 0.3;
const CAREFUL_DIP: f32 = 0.1;
const FULL_DIP: f32 = 0.02;
/// ...or, while there is no radius and for centres, this share of the query's energy...
const FIRST_DIP: f32 = 0.015;
/// ...and at least this share of it.
const LEAST_DIP: f32 = 0.001;

/// Sketches are judged by this many shapes, and by eight more for each hit that is wanted.
const TRIAL: usize = 1024;
/// While they dismiss next to nothing, as in noise, they are tried on only one leaf in this many.
const RETRY: usize = 24;

/// Converts between distances and the `f32` Euclidean bounds on them, rounding outward.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// The most that such a bound can be, for each unit of the index's distance.
    factor: f64,
    per_factor: f64,
    slack: f64,
}

impl Scale {
    pub fn radius(self, distance: f64) -> f32 {
        (distance * self.factor + self.slack) as f32
    }

    pub fn lower(self, bound: f32) -> Ordered {
        Ordered::new((f64::from(bound) - self.slack) * self.per_factor)
    }

    /// For the Euclidean metric only.
    fn upper(self, bound: f32) -> f64 {
        f64::from(bound) * self.factor + self.slack
    }
}

pub(super) struct Sieve<'a> {
    target: Target<'a>,
    comparison: Comparison,
    pub scale: Scale,
    /// The query's.
    pub magnitudes: Vec<f32>,
    brief: (Probe<'a>, Sweeper<Brief>),
    full: (Probe<'a>, Sweeper<Full>),
    /// Shapes that have passed their magnitudes.
    briefs: Vec<Tagged<'a, Row>>,
    /// Shapes that have passed their brief sketch too, with its bound.
    pending: Vec<(Ordered, Row)>,
    fulls: Vec<Tagged<'a, (Ordered, Row)>>,
    /// How many shapes the sketches have seen, and let through, since they last dismissed an eighth.
    streak: [usize; 2],
    leaves: usize,
}

impl<'a> Sieve<'a> {
    pub fn new(target: Target<'a>, scorer: &Scorer) -> Self {
        let (heads, spectrum, comparison) = (target.reader.heads, scorer.spectrum(), scorer.comparison());
        // Below L2 the whole spectrum bounds a distance far more loosely than its head does alone.
        let head_factor = comparison.metric.head_factor(scorer.dims(), heads.brief.widest_channel());
        let with_tail = comparison.metric.p() >= 2.0 || head_factor > 0.8;
        let factor = if with_tail { comparison.metric.euclidean_factor(scorer.dims()) } else { head_factor };
        let (projection, full) =
            (heads.brief.project(spectrum), Probe::new(&heads.full, &heads.full.project(spectrum), true));
        // Stored bounds are good to a few `f32` roundings of ‖x‖, which is at most ‖q‖ and the distance.
        // Taking off the baseline adds an `f64` rounding of the offset.
        let offset = heads.full.baseline().iter().map(|base| base.abs()).sum::<f64>();
        let (factor, slack) =
            (factor * (1.0 + 1e-5), 2e-6 * f64::from(full.energy().sqrt()) + 1e-12 * offset + 1e-15);
        Self {
            target,
            comparison,
            scale: Scale { factor, per_factor: factor.recip(), slack },
            magnitudes: heads
                .brief
                .magnitudes(&projection)
                .take(projection.len() - usize::from(!with_tail))
                .collect(),
            brief: (Probe::new(&heads.brief, &projection, with_tail), Sweeper::new(&heads.brief)),
            full: (full, Sweeper::new(&heads.full)),
            briefs: Vec::new(),
            pending: Vec::new(),
            fulls: Vec::new(),
            streak: [0; 2],
            leaves: 0,
        }
    }

    /// Whether shapes are part of the way through.
    pub fn holds_shapes(&self) -> bool {
        !self.briefs.is_empty() || !self.pending.is_empty()
    }

    /// Gives `each` the Euclidean `RD` from the query to each of these centres. Keys are distances over all
    /// shifts, whatever the query's reach. A mirrored query has two places in a run, and the span covers both.
    pub fn measure_centres<Tag: Copy>(&mut self, centres: &[Tagged<Tag>], mut each: impl FnMut(Tag, Span)) {
        let ((probe, sweeper), scale) = (&mut self.full, self.scale);
        let sweep =
            probe.sweep(usize::MAX, self.comparison.mirror, FIRST_DIP * probe.energy()).for_each_side();
        sweeper.sift(probe, sweep, centres, f32::INFINITY, |tag, [lower, upper]| {
            each(tag, Span { low: scale.lower(lower).get(), high: scale.upper(upper) });
        });
    }

    /// Takes in those of a leaf's entries in `ring` that pass by their magnitudes.
    pub fn pour(&mut self, leaf: &Leaf<'a>, fence: Fence, ring: Range<usize>, shared: &mut Shared) {
        let (blocks, radius) =
            (ring.start / LANES..ring.end.div_ceil(LANES), self.scale.radius(shared.nearest.radius()));
        let mut passed = [0; MAX_LEAF_BLOCKS.next_multiple_of(4)];
        fence.grid().sift(
            &self.magnitudes,
            radius,
            leaf.magnitudes(blocks.clone()),
            &mut passed[blocks.clone()],
        );
        shared.stats.magnitude_bounds += ring.len() as u64;
        if !self.target.hidden.is_empty() || self.target.own.is_some() {
            blocks.for_each(|block| passed[block] &= self.target.shows_sixteen(leaf.row(block * LANES)));
        }
        let before = self.briefs.len();
        let words: [u64; MAX_LEAF_BLOCKS.div_ceil(4)] = zerocopy::transmute!(passed);
        for (first, word) in (0..).step_by(64).zip(words) {
            let below = |end: usize| 1_u64.unbounded_shl(end.saturating_sub(first) as u32).wrapping_sub(1);
            let (mut bits, scale) = (word & below(ring.end) & !below(ring.start), fence.scale());
            self.briefs.extend((0..bits.count_ones()).map(move |_| {
                let slot = first + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                Tagged { codes: leaf.sketch(slot), scale, tag: leaf.row(slot) }
            }));
        }
        self.leaves += 1;
        if self.is_futile(shared.nearest.k()) && !self.leaves.is_multiple_of(RETRY) {
            self.target.reader.prefetch_series(leaf.row(ring.start).index()..leaf.row(ring.end).index());
            let unbounded = |shape: Tagged<Row>| Reverse((Ordered::new(0.0), self.target.place(shape.tag)));
            shared.survivors.extend(self.briefs.drain(before..).map(unbounded));
        }
    }

    /// Whether reading each series at once would be quicker than trying its sketches first.
    fn is_futile(&mut self, k: usize) -> bool {
        let [seen, passed] = self.streak;
        let dismissed = seen.saturating_sub(passed + self.pending.len());
        if 8 * dismissed > seen.min(TRIAL) {
            self.streak = [self.pending.len(), 0];
        }
        self.streak[0] >= k.saturating_mul(8).saturating_add(TRIAL)
    }

    /// Takes whole vectors of the waiting shapes a step on. The last step comes first, so that the sketches
    /// which are asked for now have time to arrive.
    pub fn shake(&mut self, shared: &mut Shared) -> Result<()> {
        self.try_pending(self.pending.len() / LANES * LANES, shared)?;
        if self.briefs.len() >= 2 * LANES {
            self.try_briefs(self.briefs.len() / LANES * LANES, shared);
        }
        Ok(())
    }

    /// Takes every waiting shape through. The most promising go first, since their upper bounds may dismiss
    /// the rest unread.
    pub fn flush(&mut self, shared: &mut Shared) -> Result<()> {
        self.try_briefs(self.briefs.len(), shared);
        if self.pending.len() > LANES {
            self.pending.sort_unstable();
        }
        self.try_pending(self.pending.len(), shared)
    }

    fn sweep(&self, probe: &Probe, radius: f32, share: f32) -> Sweep {
        let dip = if radius.is_finite() { share * radius * radius } else { FIRST_DIP * probe.energy() };
        probe.sweep(self.comparison.reach, self.comparison.mirror, dip.max(LEAST_DIP * probe.energy()))
    }

    fn try_briefs(&mut self, count: usize, shared: &mut Shared) {
        let (radius, before) = (self.scale.radius(shared.nearest.radius()), self.pending.len());
        // Where many pass, a finer sweep is cheaper than their full sketches.
        let dip =
            if 16 * shared.stats.full_bounds > shared.stats.brief_bounds { CAREFUL_DIP } else { BRIEF_DIP };
        let (sweep, (probe, sweeper)) = (self.sweep(&self.brief.0, radius, dip), &mut self.brief);
        sweeper.sift(probe, sweep, &self.briefs[..count], radius, |row, [lower, _]| {
            self.pending.push((self.scale.lower(lower), row))
        });
        self.briefs.drain(..count);
        shared.stats.brief_bounds += count as u64;
        self.streak[0] += count;
        // With no radius, most of these will be dismissed unread.
        for &(_, row) in self.pending[before..].iter().filter(|_| radius.is_finite()) {
            match shared.profiler {
                Some(_) => self.target.reader.prefetch_profile(row),
                None => self.target.reader.prefetch_sketch(row),
            }
        }
    }

    fn try_pending(&mut self, count: usize, shared: &mut Shared) -> Result<()> {
        let (reader, before) = (self.target.reader, shared.survivors.len());
        for index in 0..count {
            let (bound, row) = self.pending[index];
            match &mut shared.profiler {
                _ if bound.get() > shared.nearest.radius() => {}
                Some(profiler) => {
                    shared.stats.profile_bounds += 1;
                    if let Some(closer) = profiler.bound(reader.profile(row)?, shared.nearest.radius()) {
                        shared
                            .survivors
                            .push(Reverse((bound.max(Ordered::new(closer)), self.target.place(row))));
                    }
                }
                None => {
                    let (codes, scale) = reader.sketch(row)?;
                    self.fulls.push(Tagged { codes, scale, tag: (bound, row) });
                }
            }
            if self.fulls.len() == LANES || (index + 1 == count && !self.fulls.is_empty()) {
                self.try_fulls(shared);
            }
        }
        self.pending.drain(..count);
        self.streak[1] += shared.survivors.len() - before;
        Ok(())
    }

    fn try_fulls(&mut self, shared: &mut Shared) {
        let radius = self.scale.radius(shared.nearest.radius());
        let sweep = self.sweep(&self.full.0, if radius.is_finite() { radius } else { 0.0 }, FULL_DIP);
        let (probe, sweeper) = &mut self.full;
        sweeper.sift(probe, sweep, &self.fulls, radius, |(bound, row), [lower, upper]| {
            shared.survivors.push(Reverse((bound.max(self.scale.lower(lower)), self.target.place(row))));
            shared.nearest.promise(self.scale.upper(upper));
        });
        shared.stats.full_bounds += self.fulls.len() as u64;
        self.fulls.clear();
    }
}
