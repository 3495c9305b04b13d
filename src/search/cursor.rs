//! One segment's side of the default search: finds the leaves that may hold a hit, nearest cell first, by
//! the cell's box, the ring about its centre, and the leaf's box.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::Target;
use super::auto::Shared;
use super::nearest::Ordered;
use super::sieve::Sieve;
use super::walk::Walk;
use crate::Result;
use crate::distance::{LANES, Metric, Scorer, Span, Tagged, magnitudes};
use crate::segment::{Cell, Fence, Node, Reader, Run};

/// Where the query stands in a run if that is not known.
const ANYWHERE: Span = Span { low: 0.0, high: f64::INFINITY };

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Branch {
    Cell(Cell),
    Node(Node),
}

pub(super) struct Cursor<'a> {
    reader: Reader<'a>,
    /// Whether keys are Euclidean, so that a centre's sketch places the query among them.
    has_rings: bool,
    pub sieve: Sieve<'a>,
    /// Parts of the directory, by their lower bound.
    branches: BinaryHeap<Reverse<(Ordered, Branch)>>,
    /// The next cells, each with its lower bound and the query's distance to its centre.
    cells: VecDeque<(Ordered, Cell, Span)>,
    leaves_read: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(target: Target<'a>, scorer: &Scorer) -> Self {
        Self {
            reader: target.reader,
            has_rings: scorer.comparison().metric == Metric::L2,
            sieve: Sieve::new(target, scorer),
            branches: [Reverse((Ordered::new(0.0), Branch::Node(target.reader.root())))].into(),
            cells: VecDeque::new(),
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

    /// Walks the next cell, or finds the next few.
    pub fn step(&mut self, shared: &mut Shared) -> Result<()> {
        match self.cells.pop_front() {
            Some((_, cell, centre)) => self.walk(self.reader.run(cell), centre, shared),
            None => self.find_cells(shared.nearest.radius()),
        }
    }

    /// Takes the nearest cells from the directory, places the query in their runs, and asks the disk for
    /// their leaves. The first come singly, while the radius is still falling fast.
    fn find_cells(&mut self, distance: f64) -> Result<()> {
        while self.cells.len() < (self.leaves_read / 2).clamp(1, LANES) {
            match self.branches.pop() {
                Some(Reverse((bound, _))) if bound.get() > distance => self.branches.clear(),
                Some(Reverse((bound, Branch::Node(node)))) => self.open(node, bound, distance)?,
                Some(Reverse((bound, Branch::Cell(cell)))) => self.cells.push_back((bound, cell, ANYWHERE)),
                None => break,
            }
        }
        if self.has_rings {
            let sketch = |(tag, &(_, cell, _))| {
                self.reader.centre_sketch(cell).map(|(codes, scale)| Tagged { codes, scale, tag })
            };
            let centres = self.cells.iter().enumerate().map(sketch).collect::<Result<Vec<_>>>()?;
            self.sieve.measure_centres(&centres, |index, centre| self.cells[index].2 = centre);
        }
        for &(_, cell, centre) in &self.cells {
            let run = self.reader.run(cell);
            // A long run is a whole index with few centres, and its walk may stop far short of its ends.
            for index in (0..run.leaves).filter(|&index| run.leaves <= 8 && run.is_unused(index)) {
                let fence = run.fence(index)?;
                if fence.keys().gap(centre) <= distance && self.reaches(fence, distance) {
                    run.prefetch(index..index + 1);
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, node: Node, bound: Ordered, distance: f64) -> Result<()> {
        let (children, boxes) = self.reader.children(node)?;
        for (index, squared) in children.zip(magnitudes::to_boxes(&self.sieve.magnitudes, boxes)) {
            let child = node.level.checked_sub(1).map(|level| Node { level, index: index as u32 });
            let bound = bound.max(self.sieve.scale.lower(squared.sqrt()));
            if bound.get() <= distance {
                self.branches.push(Reverse((bound, child.map_or(Branch::Cell(Cell(index)), Branch::Node))));
            }
        }
        Ok(())
    }

    fn reaches(&self, fence: Fence, distance: f64) -> bool {
        magnitudes::to_box(&self.sieve.magnitudes, fence.grid().lows, fence.highs()).sqrt()
            <= self.sieve.scale.radius(distance)
    }

    /// Walks a run outward from the query's place in it, a leaf at a time.
    fn walk(&mut self, run: Run<'a>, centre: Span, shared: &mut Shared) -> Result<()> {
        let mut walk =
            Walk::new(run.leaves, centre, run.leaf_position(centre)?, |index| Ok(run.fence(index)?.keys()))?;
        while let Some(index) = walk.next(shared.nearest.radius())? {
            let fence = run.fence(index)?;
            if self.reaches(fence, shared.nearest.radius()) {
                self.sieve.shake(shared)?;
                let leaf = run.leaf(index)?;
                self.sieve.pour(&leaf, fence, leaf.ring(fence, centre, shared.nearest.radius()), shared);
                self.leaves_read += 1;
                // Full vectors are cheapest, but early on a smaller radius is worth more.
                if self.leaves_read.is_power_of_two() {
                    self.sieve.flush(shared)?;
                }
            }
        }
        Ok(())
    }
}
