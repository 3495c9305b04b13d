//! One segment's side of the default search. Each bound is dearer than the last, and sees fewer shapes:
//! the cell's box, the ring, the leaf's box, magnitudes, the brief sketch, the full sketch.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::Target;
use super::auto::Shared;
use super::nearest::Ordered;
use super::walk::Walk;
use crate::Result;
use crate::distance::{
    Batch, Brief, Comparison, Full, LANES, Metric, Probe, Scorer, Span, Sweep, magnitudes,
};
use crate::segment::{Cell, Fence, MAX_LEAF_BLOCKS, Node, Run};
use crate::storage::Row;

/// How far `h²` may dip unseen between the shifts that are tried. For brief sketches this is a share of the
/// squared radius; for the others, and while there is no radius, a share of the query's energy.
const BRIEF_DIP: f32 = 0.4;
const FIRST_DIP: f32 = 0.015;
const CENTRE_DIP: f32 = 0.02;
const FULL_DIP: f32 = 0.001;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Branch {
    Cell(Cell),
    Node(Node),
}

/// Converts between distances and the `f32` Euclidean bounds on them, rounding outward.
#[derive(Clone, Copy)]
struct Scale {
    /// The most that the Euclidean distance can be, for each unit of the index's.
    factor: f64,
    slack: f64,
}

impl Scale {
    fn radius(self, distance: f64) -> f32 {
        (distance * self.factor + self.slack) as f32
    }

    fn lower(self, bound: f32) -> Ordered {
        Ordered::new((f64::from(bound) - self.slack) / self.factor)
    }

    /// For the Euclidean metric only.
    fn upper(self, bound: f32) -> f64 {
        f64::from(bound) * self.factor + self.slack
    }
}

pub(super) struct Cursor<'a> {
    target: Target<'a>,
    comparison: Comparison,
    scale: Scale,
    magnitudes: Vec<f32>,
    brief: Probe<'a>,
    full: Probe<'a>,
    /// Parts of the directory, by their lower bound.
    branches: BinaryHeap<Reverse<(Ordered, Branch)>>,
    /// The next cells, each with its lower bound and the query's distance to its centre.
    cells: VecDeque<(Ordered, Cell, Span)>,
    /// Shapes that have passed their magnitudes, and wait for the batch to fill.
    briefs: Batch<Brief, Row>,
    /// Shapes that have passed their brief sketch, with its bound.
    pending: Vec<(Ordered, Row)>,
    fulls: Batch<Full, (Ordered, Row)>,
    centres: Batch<Full, (Ordered, Cell)>,
    leaves_read: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(target: Target<'a>, scorer: &Scorer) -> Self {
        let (heads, spectrum, comparison) = (target.reader.heads, scorer.spectrum(), scorer.comparison());
        let projection = heads.brief.project(spectrum);
        // Below L2 the whole spectrum bounds a distance far more loosely than its head does alone.
        let head_factor = comparison.metric.head_factor(scorer.dims(), heads.brief.widest_channel());
        let with_tail = comparison.metric.p() >= 2.0 || head_factor > 0.8;
        let factor = if with_tail { comparison.metric.euclidean_factor(scorer.dims()) } else { head_factor };
        let brief = Probe::new(&heads.brief, &projection, with_tail);
        let full = Probe::new(&heads.full, &heads.full.project(spectrum), true);
        // Stored bounds are good to a few `f32` roundings of ‖x‖, which is at most ‖q‖ and the distance.
        // Taking off the baseline adds an `f64` rounding of the offset.
        let offset = heads.full.baseline().iter().map(|base| base.abs()).sum::<f64>();
        let slack = 2e-6 * f64::from(full.energy().sqrt()) + 1e-12 * offset + 1e-15;
        Self {
            target,
            comparison,
            scale: Scale { factor: factor * (1.0 + 1e-5), slack },
            magnitudes: heads
                .brief
                .magnitudes(&projection)
                .take(projection.len() - usize::from(!with_tail))
                .collect(),
            brief,
            full,
            branches: [Reverse((Ordered::new(0.0), Branch::Node(target.reader.root())))].into(),
            cells: VecDeque::new(),
            briefs: Batch::new(&heads.brief),
            pending: Vec::new(),
            fulls: Batch::new(&heads.full),
            centres: Batch::new(&heads.full),
            leaves_read: 0,
        }
    }

    /// No shape in a cell that is still to be walked is nearer than this.
    pub fn frontier(&self) -> Option<Ordered> {
        self.cells
            .front()
            .map(|&(bound, ..)| bound)
            .or(self.branches.peek().map(|&Reverse((bound, _))| bound))
    }

    /// Whether shapes are part of the way through the bounds.
    pub fn holds_shapes(&self) -> bool {
        !self.briefs.tags().is_empty() || !self.pending.is_empty()
    }

    /// Walks the next cell, or finds the next few.
    pub fn step(&mut self, shared: &mut Shared) -> Result<()> {
        match self.cells.pop_front() {
            Some((_, cell, centre)) => self.walk(self.target.reader.run(cell), centre, shared),
            None => self.find_cells(shared.nearest.radius()),
        }
    }

    /// Takes every waiting shape through the rest of the bounds.
    pub fn flush(&mut self, shared: &mut Shared) -> Result<()> {
        self.try_briefs(shared);
        self.try_pending(shared)
    }

    /// Takes the nearest cells from the directory, places the query in their runs, and asks the disk for
    /// their leaves. The first come singly, while the radius is still falling fast.
    fn find_cells(&mut self, distance: f64) -> Result<()> {
        let (reader, within) = (self.target.reader, Ordered::new(distance));
        self.centres.clear();
        while self.centres.tags().len() < (self.leaves_read / 2).clamp(1, LANES) {
            match self.branches.pop() {
                Some(Reverse((bound, _))) if bound > within => self.branches.clear(),
                Some(Reverse((bound, Branch::Node(node)))) => {
                    let (children, boxes) = reader.children(node)?;
                    for (index, squared) in children.zip(magnitudes::to_boxes(&self.magnitudes, boxes)) {
                        let child =
                            node.level.checked_sub(1).map(|level| Node { level, index: index as u32 });
                        let bound = bound.max(self.scale.lower(squared.sqrt()));
                        if bound <= within {
                            self.branches.push(Reverse((
                                bound,
                                child.map_or(Branch::Cell(Cell(index)), Branch::Node),
                            )));
                        }
                    }
                }
                Some(Reverse((bound, Branch::Cell(cell)))) => {
                    let (sketch, scale) = reader.centre_sketch(cell)?;
                    self.centres.push((bound, cell), sketch, scale);
                }
                None => break,
            }
        }
        // Keys are distances over all shifts, whatever the query's reach. With mirror images the query has
        // two places in a run, and the span covers both.
        let sweep = self.full.sweep(usize::MAX, CENTRE_DIP * self.full.energy());
        let bounds = self.centres.spans(&self.full, sweep, self.comparison.mirror);
        for (lane, &(bound, cell)) in self.centres.tags().iter().enumerate() {
            let centre = match self.comparison.metric {
                Metric::L2 => Span {
                    low: self.scale.lower(bounds.lower[lane]).get(),
                    high: self.scale.upper(bounds.upper[lane]),
                },
                _ => Span { low: 0.0, high: f64::INFINITY },
            };
            self.cells.push_back((bound, cell, centre));
            let run = reader.run(cell);
            // A long run is a whole index with few centres, and its walk may stop far short of its ends.
            for index in (0..run.leaves).filter(|_| run.leaves <= 4) {
                let fence = run.fence(index)?;
                if fence.keys().gap(centre) <= distance && self.reaches(fence, distance) {
                    run.prefetch(index..index + 1);
                }
            }
        }
        Ok(())
    }

    fn reaches(&self, fence: Fence, distance: f64) -> bool {
        magnitudes::to_box(&self.magnitudes, fence.grid().lows, fence.highs()).sqrt()
            <= self.scale.radius(distance)
    }

    /// Walks a run outward from the query's place in it, a leaf at a time.
    fn walk(&mut self, run: Run, centre: Span, shared: &mut Shared) -> Result<()> {
        let mut walk =
            Walk::new(run.leaves, centre, run.leaf_position(centre)?, |index| Ok(run.fence(index)?.keys()))?;
        while let Some(index) = walk.next(shared.nearest.radius())? {
            let fence = run.fence(index)?;
            if self.reaches(fence, shared.nearest.radius()) {
                self.sift(run, index, fence, centre, shared)?;
                self.leaves_read += 1;
                // Full batches are cheapest, but early on a smaller radius is worth more.
                if self.leaves_read.is_power_of_two() {
                    self.flush(shared)?;
                } else if self.pending.len() >= LANES - 2 {
                    self.try_pending(shared)?;
                }
            }
        }
        Ok(())
    }

    /// Tries a leaf's entries by their keys and their magnitudes.
    fn sift(
        &mut self,
        run: Run,
        index: usize,
        fence: Fence,
        centre: Span,
        shared: &mut Shared,
    ) -> Result<()> {
        let (leaf, distance) = (run.leaf(index)?, shared.nearest.radius());
        let ring = leaf.ring(fence, centre, distance);
        let blocks = ring.start / LANES..ring.end.div_ceil(LANES);
        let mut passed = [0; MAX_LEAF_BLOCKS.next_multiple_of(4)];
        fence.grid().sift(
            &self.magnitudes,
            self.scale.radius(distance),
            leaf.magnitudes(blocks.clone()),
            &mut passed[blocks.clone()],
        );
        shared.stats.magnitude_bounds += ring.len() as u64;
        if !self.target.hidden.is_empty() || self.target.own.is_some() {
            blocks.for_each(|block| passed[block] &= self.target.shows_sixteen(leaf.row(block * LANES)));
        }
        let words: [u64; MAX_LEAF_BLOCKS.div_ceil(4)] = zerocopy::transmute!(passed);
        for (first, word) in (0..).step_by(64).zip(words) {
            let below = |end: usize| 1_u64.unbounded_shl(end.saturating_sub(first) as u32).wrapping_sub(1);
            let mut bits = word & below(ring.end) & !below(ring.start);
            while bits != 0 {
                let slot = first + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                self.briefs.push(leaf.row(slot), leaf.sketch(slot), fence.scale());
                if self.briefs.is_full() {
                    self.try_briefs(shared);
                }
            }
        }
        Ok(())
    }

    fn sweep(&self, probe: &Probe, dip: f32) -> Sweep {
        probe.sweep(self.comparison.reach, dip)
    }

    fn try_briefs(&mut self, shared: &mut Shared) {
        if self.briefs.tags().is_empty() {
            return;
        }
        let radius = self.scale.radius(shared.nearest.radius());
        let dip =
            if radius.is_finite() { BRIEF_DIP * radius * radius } else { FIRST_DIP * self.brief.energy() };
        let sweep = self.sweep(&self.brief, dip.max(FULL_DIP * self.brief.energy()));
        let bounds = self.briefs.bounds(&self.brief, sweep, self.comparison.mirror);
        for (&row, lower) in self.briefs.tags().iter().zip(bounds.lower) {
            if lower <= radius {
                self.pending.push((self.scale.lower(lower), row));
            }
        }
        shared.stats.brief_bounds += self.briefs.tags().len() as u64;
        self.briefs.clear();
    }

    fn try_pending(&mut self, shared: &mut Shared) -> Result<()> {
        let Some(profiler) = &mut shared.profiler else { return self.try_fulls(shared) };
        let reader = self.target.reader;
        self.pending.iter().for_each(|&(_, row)| reader.prefetch_profile(row));
        shared.stats.profile_bounds += self.pending.len() as u64;
        for (earlier, row) in self.pending.drain(..) {
            if let Some(bound) = profiler.bound(reader.profile(row)?, shared.nearest.radius()) {
                shared.survivors.push(Reverse((earlier.max(Ordered::new(bound)), self.target.place(row))));
            }
        }
        Ok(())
    }

    /// The most promising go first, since their upper bounds may dismiss the rest unread.
    fn try_fulls(&mut self, shared: &mut Shared) -> Result<()> {
        let (reader, sweep) = (self.target.reader, self.sweep(&self.full, FULL_DIP * self.full.energy()));
        self.pending.sort_unstable();
        for batch in self.pending.chunks(LANES) {
            let within = Ordered::new(shared.nearest.radius());
            let batch = &batch[..batch.partition_point(|&(bound, _)| bound <= within)];
            if batch.is_empty() {
                break;
            }
            batch.iter().for_each(|&(_, row)| reader.prefetch_sketch(row));
            self.fulls.clear();
            for &(bound, row) in batch {
                let (sketch, scale) = reader.sketch(row)?;
                self.fulls.push((bound, row), sketch, scale);
            }
            let bounds = self.fulls.bounds(&self.full, sweep, self.comparison.mirror);
            shared.stats.full_bounds += batch.len() as u64;
            for (lane, &(bound, row)) in self.fulls.tags().iter().enumerate() {
                let bound = bound.max(self.scale.lower(bounds.lower[lane]));
                if bound.get() <= shared.nearest.radius() {
                    shared.survivors.push(Reverse((bound, self.target.place(row))));
                    shared.nearest.promise(self.scale.upper(bounds.upper[lane]));
                }
            }
        }
        self.pending.clear();
        Ok(())
    }
}
