//! One segment's side of the default search: finds the leaves that may hold a hit, nearest cell first, by
//! the cell's box, the ring about its centre, and the leaf's box.

use std::collections::VecDeque;

use super::Target;
use super::cascade::{Cascade, Shared};
use super::nearest::{Bounded, Ordered, Queue};
use super::walk::Walk;
use crate::Result;
use crate::bound::{Tagged, magnitudes};
use crate::distance::{Interval, Metric, Scorer};
use crate::segment::{Cell, Fence, Node, Reader};
use crate::vector::LANES;

/// A run with more leaves is a whole index with few centres. Its walk may stop far short of its ends, so its leaves
/// are not asked for ahead.
const LONGEST_PREFETCHED_RUN: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Branch {
    Cell(Cell),
    Node(Node),
}

/// A cell that is about to be walked.
#[derive(Clone, Copy)]
struct NextCell {
    cell: Cell,
    bound: Ordered,
    /// The query's distance to its centre.
    to_centre: Interval,
}

pub(super) struct Cursor<'a> {
    reader: Reader<'a>,
    /// Whether keys are Euclidean, so that a centre's sketch places the query among them.
    has_rings: bool,
    pub cascade: Cascade<'a>,
    /// The parts of the directory that are yet to be opened.
    branches: Queue<Branch>,
    next_cells: VecDeque<NextCell>,
    leaves_read: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(target: Target<'a>, scorer: &Scorer) -> Self {
        let mut branches = Queue::new();
        branches.push(Ordered::new(0.0), Branch::Node(target.reader.root()));
        Self {
            reader: target.reader,
            has_rings: scorer.comparison().metric == Metric::L2,
            cascade: Cascade::new(target, scorer),
            branches,
            next_cells: VecDeque::new(),
            leaves_read: 0,
        }
    }

    /// No shape in a cell that is still to be walked is nearer than this.
    pub fn frontier(&self) -> Option<Ordered> {
        match self.next_cells.front() {
            Some(next) => Some(next.bound),
            None => self.branches.peek().map(|branch| branch.bound),
        }
    }

    /// Walks the next cell, or finds the next few.
    pub fn step(&mut self, shared: &mut Shared) -> Result<()> {
        if let Some(next) = self.next_cells.pop_front() {
            return self.walk(next, shared);
        }
        let radius = shared.nearest.radius();
        self.find_cells(radius)?;
        if self.has_rings {
            self.measure_centres()?;
        }
        self.prefetch_leaves(radius)
    }

    /// Takes the nearest cells from the directory. The first come singly, while the radius is still falling fast.
    fn find_cells(&mut self, radius: f64) -> Result<()> {
        let wanted = (self.leaves_read / 2).clamp(1, LANES);
        while self.next_cells.len() < wanted
            && let Some(Bounded { bound, item }) = self.branches.pop()
        {
            match item {
                _ if bound.get() > radius => self.branches.clear(),
                Branch::Node(node) => self.open(node, bound, radius)?,
                Branch::Cell(cell) => {
                    self.next_cells.push_back(NextCell { cell, bound, to_centre: Interval::UNKNOWN })
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, node: Node, bound: Ordered, radius: f64) -> Result<()> {
        let children = self.reader.children(node)?;
        let squares = magnitudes::to_boxes(&self.cascade.magnitudes, children.boxes);
        for (number, squared) in children.numbers.zip(squares) {
            let child = match node.level.checked_sub(1) {
                Some(level) => Branch::Node(Node { level, index: number as u32 }),
                None => Branch::Cell(Cell(number)),
            };
            let bound = bound.max(Ordered::new(self.cascade.margin.least_distance(squared.sqrt())));
            if bound.get() <= radius {
                self.branches.push(bound, child);
            }
        }
        Ok(())
    }

    fn measure_centres(&mut self) -> Result<()> {
        let mut centres = Vec::with_capacity(self.next_cells.len());
        for (position, next) in self.next_cells.iter().enumerate() {
            centres.push(Tagged { sketch: self.reader.centre_sketch(next.cell)?, tag: position });
        }
        self.cascade
            .measure_centres(&centres, |position, distance| self.next_cells[position].to_centre = distance);
        Ok(())
    }

    fn prefetch_leaves(&self, radius: f64) -> Result<()> {
        for next in &self.next_cells {
            let run = self.reader.run(next.cell);
            if run.leaves > LONGEST_PREFETCHED_RUN {
                continue;
            }
            for index in (0..run.leaves).filter(|&index| run.is_unread(index)) {
                let fence = run.fence(index)?;
                if fence.keys().gap(next.to_centre) <= radius && self.is_box_within(fence, radius) {
                    run.prefetch_leaf(index);
                }
            }
        }
        Ok(())
    }

    fn is_box_within(&self, fence: Fence, radius: f64) -> bool {
        let squared = magnitudes::to_box(&self.cascade.magnitudes, fence.lows(), fence.highs());
        squared.sqrt() <= self.cascade.margin.radius(radius)
    }

    /// Walks a run outward from the query's position in it, a leaf at a time.
    fn walk(&mut self, NextCell { cell, to_centre, .. }: NextCell, shared: &mut Shared) -> Result<()> {
        let run = self.reader.run(cell);
        let keys = |index: usize| run.fence(index).map(Fence::keys);
        let mut walk = Walk::new(run.leaves, to_centre, run.leaf_position(to_centre)?, keys)?;
        while let Some(index) = walk.next(shared.nearest.radius())? {
            shared.stop.check()?;
            let fence = run.fence(index)?;
            if !self.is_box_within(fence, shared.nearest.radius()) {
                continue;
            }
            self.cascade.advance(shared)?;
            let leaf = run.leaf_under(fence, index)?;
            self.cascade.admit(&leaf, leaf.ring(to_centre, shared.nearest.radius()), shared);
            self.leaves_read += 1;
            // Full vectors are cheapest, but early on a smaller radius is worth more.
            if self.leaves_read.is_power_of_two() {
                self.cascade.flush(shared)?;
            }
        }
        Ok(())
    }
}
