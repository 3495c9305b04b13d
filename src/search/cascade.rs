//! The cascade of bounds on single shapes, for one segment. Each is dearer than the last, and sees fewer shapes:
//! magnitudes, the brief sketch, and the full sketch or the PAA.

use std::ops::Range;

use super::nearest::{Bounded, Ordered, Queue};
use super::{Nearest, RowAddress, Stats, Target};
use crate::Result;
use crate::bound::{Margin, PaaBound, ShiftGrid, SketchBound, Tagged, magnitudes};
use crate::codec::{Brief, Code, Full, Truncations};
use crate::distance::{Interval, Scorer};
use crate::progress::MaybeStop;
use crate::segment::{Leaf, MAX_LEAF_GROUPS};
use crate::storage::Row;
use crate::vector::LANES;

/// How much of a squared bound may be lost between the shifts of a grid. These change the cost, never the hits.
mod tolerance {
    /// Shares of the squared radius.
    pub const BRIEF: f32 = 0.3;
    pub const CAREFUL_BRIEF: f32 = 0.1;
    pub const FULL: f32 = 0.02;
    /// Shares of the query's energy: while there is no radius and for centres, and the least that is ever used.
    pub const WITHOUT_RADIUS: f32 = 0.015;
    pub const LEAST: f32 = 0.001;
}

/// Once more than one shape in this many passes its brief sketch, a finer grid is cheaper than their full sketches.
const CAREFUL_ABOVE_ONE_IN: u64 = 16;

/// Below L2, a head bounds a distance better without its tail, unless its factor is above this.
const LARGEST_USEFUL_HEAD_FACTOR: f64 = 0.8;

/// What the cascades of all segments share.
pub(super) struct Shared<'a> {
    pub nearest: &'a mut Nearest,
    pub stats: &'a mut Stats,
    /// Under a limit on the turn, the largest shift that is sure to count. Upper bounds come from no other.
    pub strict_shift: Option<usize>,
    /// For a metric other than L2, whose last bound is the PAA and not the full sketch.
    pub paa_bound: Option<&'a mut PaaBound>,
    /// The shapes that have passed every bound.
    pub survivors: &'a mut Queue<RowAddress>,
    pub stop: &'a MaybeStop,
}

/// Notices data, such as noise, on which the sketches dismiss next to nothing.
#[derive(Default)]
struct Trial {
    /// The shapes that the sketches have seen, and let through, since they last dismissed enough.
    seen: usize,
    passed: usize,
    leaves: usize,
}

impl Trial {
    /// Sketches are judged by this many shapes, and by a few more for each hit that is wanted.
    const SHAPES: usize = 1024;
    const SHAPES_PER_HIT: usize = 8;
    /// They pay if they dismiss one shape in this many.
    const DISMISS_ONE_IN: usize = 8;
    /// While they do not, they are tried on one leaf in this many.
    const RETRY_ONE_IN: usize = 24;

    /// Counts a leaf, and says whether its series are quicker to read at once. `undecided` shapes have been seen, but
    /// have not met their last bound.
    fn skips_next_leaf(&mut self, undecided: usize, k: usize) -> bool {
        self.leaves += 1;
        let dismissed = self.seen.saturating_sub(self.passed + undecided);
        if Self::DISMISS_ONE_IN * dismissed > self.seen.min(Self::SHAPES) {
            self.seen = undecided;
            self.passed = 0;
        }
        let has_failed = self.seen >= k.saturating_mul(Self::SHAPES_PER_HIT).saturating_add(Self::SHAPES);
        has_failed && !self.leaves.is_multiple_of(Self::RETRY_ONE_IN)
    }
}

pub(super) struct Cascade<'a> {
    target: Target<'a>,
    max_shift: usize,
    pub margin: Margin,
    /// The query's.
    pub magnitudes: Vec<f32>,
    brief_bound: SketchBound<'a, Brief>,
    full_bound: SketchBound<'a, Full>,
    /// The shapes that have passed their magnitudes, with their brief sketches.
    after_magnitudes: Vec<Tagged<'a, Row>>,
    /// Those that have passed their brief sketch too, with its bound.
    after_brief: Vec<Bounded<Row>>,
    /// Up to sixteen of those, with their full sketches.
    full_batch: Vec<Tagged<'a, Bounded<Row>>>,
    trial: Trial,
}

impl<'a> Cascade<'a> {
    pub fn new(target: Target<'a>, scorer: &Scorer) -> Self {
        let heads = target.reader.heads;
        let comparison = scorer.comparison();
        let metric = comparison.metric;
        let head_factor = metric.head_factor(scorer.dims(), heads.widest_channel());
        let with_tail = metric.p() >= 2.0 || head_factor > LARGEST_USEFUL_HEAD_FACTOR;
        let factor = if with_tail { metric.euclidean_factor(scorer.dims()) } else { head_factor };

        let Truncations { brief, full } = heads.truncate(scorer.spectrum());
        let full_bound = SketchBound::new(&heads.full, &full, comparison.mirror, true);
        let dimensions = brief.coefficients().len() + usize::from(with_tail);
        Self {
            target,
            max_shift: comparison.max_shift,
            margin: Margin::new(factor, full_bound.query_energy(), &heads.full),
            magnitudes: heads.brief.magnitudes(&brief).take(dimensions).collect(),
            brief_bound: SketchBound::new(&heads.brief, &brief, comparison.mirror, with_tail),
            full_bound,
            after_magnitudes: Vec::new(),
            after_brief: Vec::new(),
            full_batch: Vec::new(),
            trial: Trial::default(),
        }
    }

    /// Whether shapes are part of the way through.
    pub fn holds_shapes(&self) -> bool {
        !self.after_magnitudes.is_empty() || !self.after_brief.is_empty()
    }

    /// Gives `each` the Euclidean `RD` from the query to each of these centres. Keys are distances over all shifts,
    /// whatever the query's limit. A mirrored query has two positions in a run, and the interval covers both.
    pub fn measure_centres<Tag: Copy>(
        &mut self,
        centres: &[Tagged<Tag>],
        mut each: impl FnMut(Tag, Interval),
    ) {
        let margin = self.margin;
        let grid =
            self.full_bound.grid(usize::MAX, tolerance::WITHOUT_RADIUS * self.full_bound.query_energy());
        self.full_bound.on_both_sides(grid, centres, |tag, bounds| {
            let low = margin.least_distance(bounds.lower).max(0.0);
            each(tag, Interval { low, high: margin.greatest_distance(bounds.upper) });
        });
    }

    /// Takes in those of a leaf's slots in `ring` that pass by their magnitudes.
    pub fn admit(&mut self, leaf: &Leaf<'a>, ring: Range<usize>, shared: &mut Shared) {
        let waiting = self.after_magnitudes.len();
        self.try_magnitudes(leaf, ring.clone(), shared);
        if self.trial.skips_next_leaf(self.after_brief.len(), shared.nearest.k()) {
            self.target.reader.prefetch_series(leaf.rows(ring));
            for shape in self.after_magnitudes.drain(waiting..) {
                shared.survivors.push(Ordered::new(0.0), self.target.address(shape.tag));
            }
        }
    }

    /// Takes whole vectors of the waiting shapes a step on. The last step comes first, so that the sketches
    /// which are asked for now have time to arrive.
    pub fn advance(&mut self, shared: &mut Shared) -> Result<()> {
        let whole_vectors = |count: usize| count / LANES * LANES;
        self.try_last_bound(whole_vectors(self.after_brief.len()), shared)?;
        if self.after_magnitudes.len() >= 2 * LANES {
            self.try_brief_sketches(whole_vectors(self.after_magnitudes.len()), shared);
        }
        Ok(())
    }

    /// Takes every waiting shape through. The likeliest go first, since their upper bounds may dismiss the rest unread.
    pub fn flush(&mut self, shared: &mut Shared) -> Result<()> {
        self.try_brief_sketches(self.after_magnitudes.len(), shared);
        if self.after_brief.len() > LANES {
            self.after_brief.sort_unstable();
        }
        self.try_last_bound(self.after_brief.len(), shared)
    }

    #[inline(always)]
    fn try_magnitudes(&mut self, leaf: &Leaf<'a>, ring: Range<usize>, shared: &mut Shared) {
        const GROUPS_PER_WORD: usize = u64::BITS as usize / LANES;
        const WORDS: usize = MAX_LEAF_GROUPS.div_ceil(GROUPS_PER_WORD);

        let groups = ring.start / LANES..ring.end.div_ceil(LANES);
        let radius = self.margin.radius(shared.nearest.radius());
        let blocks = leaf.magnitudes(groups.clone());
        let mut passed = [0; WORDS * GROUPS_PER_WORD];
        magnitudes::filter(leaf.fence.grid(), &self.magnitudes, radius, blocks, &mut passed[groups.clone()]);
        shared.stats.magnitude_bounds += ring.len() as u64;
        if !self.target.shows_every_row() {
            for group in groups {
                passed[group] = self.target.shown_of_sixteen(leaf.row(group * LANES), passed[group]);
            }
        }

        let words: [u64; WORDS] = zerocopy::transmute!(passed);
        for (first_slot, word) in (0..).step_by(u64::BITS as usize).zip(words) {
            let slots_below =
                |end: usize| 1_u64.unbounded_shl(end.saturating_sub(first_slot) as u32).wrapping_sub(1);
            let mut bits = word & slots_below(ring.end) & !slots_below(ring.start);
            self.after_magnitudes.extend((0..bits.count_ones()).map(move |_| {
                let slot = first_slot + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                Tagged { sketch: leaf.sketch(slot), tag: leaf.row(slot) }
            }));
        }
    }

    /// On the first `count` shapes that wait for them.
    fn try_brief_sketches(&mut self, count: usize, shared: &mut Shared) {
        let radius = self.margin.radius(shared.nearest.radius());
        let many_pass = CAREFUL_ABOVE_ONE_IN * shared.stats.full_bounds > shared.stats.brief_bounds;
        let share = if many_pass { tolerance::CAREFUL_BRIEF } else { tolerance::BRIEF };
        let tolerance = match radius.is_finite() {
            true => share * radius * radius,
            false => tolerance::WITHOUT_RADIUS * self.brief_bound.query_energy(),
        };
        let grid = shift_grid(&self.brief_bound, self.max_shift, tolerance);

        let waiting = self.after_brief.len();
        self.brief_bound.filter(grid, &self.after_magnitudes[..count], radius, |row, bounds| {
            let bound = Ordered::new(self.margin.least_distance(bounds.lower));
            self.after_brief.push(Bounded { bound, item: row });
        });
        self.after_magnitudes.drain(..count);
        shared.stats.brief_bounds += count as u64;
        self.trial.seen += count;

        // With no radius, most of these will be dismissed unread.
        if radius.is_finite() {
            for shape in &self.after_brief[waiting..] {
                match shared.paa_bound {
                    Some(_) => self.target.reader.warm_paa(shape.item),
                    None => self.target.reader.warm_sketch(shape.item),
                }
            }
        }
    }

    /// On the first `count` shapes that wait for it.
    fn try_last_bound(&mut self, count: usize, shared: &mut Shared) -> Result<()> {
        let reader = self.target.reader;
        let survivors_before = shared.survivors.len();
        for index in 0..count {
            let shape = self.after_brief[index];
            let radius = shared.nearest.radius();
            if shape.bound.get() > radius {
                continue;
            }
            if let Some(paa_bound) = &mut shared.paa_bound {
                shared.stats.profile_bounds += 1;
                if let Some(bound) = paa_bound.lower_bound(reader.paa(shape.item)?, radius) {
                    shared
                        .survivors
                        .push(shape.bound.max(Ordered::new(bound)), self.target.address(shape.item));
                }
            } else {
                self.full_batch.push(Tagged { sketch: reader.sketch(shape.item)?, tag: shape });
                if self.full_batch.len() == LANES {
                    self.try_full_sketches(shared);
                }
            }
        }
        if !self.full_batch.is_empty() {
            self.try_full_sketches(shared);
        }
        self.after_brief.drain(..count);
        self.trial.passed += shared.survivors.len() - survivors_before;
        Ok(())
    }

    fn try_full_sketches(&mut self, shared: &mut Shared) {
        let radius = self.margin.radius(shared.nearest.radius());
        let tolerance = if radius.is_finite() { tolerance::FULL * radius * radius } else { 0.0 };
        let grid = shift_grid(&self.full_bound, self.max_shift, tolerance);
        let survivors_before = shared.survivors.len();
        self.full_bound.filter(grid, &self.full_batch, radius, |shape, bounds| {
            let bound = Ordered::new(self.margin.least_distance(bounds.lower));
            shared.survivors.push(shape.bound.max(bound), self.target.address(shape.item));
            if shared.strict_shift.is_none() {
                shared.nearest.note_upper_bound(self.margin.greatest_distance(bounds.upper));
            }
        });
        if let Some(strict_shift) = shared.strict_shift.filter(|_| shared.survivors.len() > survivors_before)
        {
            let grid = shift_grid(&self.full_bound, strict_shift, tolerance);
            self.full_bound.filter(grid, &self.full_batch, radius, |_, bounds| {
                shared.nearest.note_upper_bound(self.margin.greatest_distance(bounds.upper));
            });
        }
        shared.stats.full_bounds += self.full_batch.len() as u64;
        self.full_batch.clear();
    }
}

fn shift_grid<C: Code>(bound: &SketchBound<C>, max_shift: usize, tolerance: f32) -> ShiftGrid {
    bound.grid(max_shift, tolerance.max(tolerance::LEAST * bound.query_energy()))
}
