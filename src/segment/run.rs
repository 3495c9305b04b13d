//! A cell's run: its leaves in the order of their keys, under an array of fences.

use std::ops::Range;

use super::layout::fence_words;
use super::{Cell, Fence, Leaf, Reader, Region, partition_point};
use crate::Result;
use crate::distance::Interval;
use crate::storage::PageNo;

#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    reader: Reader<'a>,
    cell: Cell,
    first_leaf: usize,
    pub leaves: usize,
}

impl<'a> Reader<'a> {
    pub fn run(self, cell: Cell) -> Run<'a> {
        let leaves = self.layout.leaves_of(cell);
        Run { reader: self, cell, first_leaf: leaves.start, leaves: leaves.len() }
    }
}

impl<'a> Run<'a> {
    pub fn fence(self, index: usize) -> Result<Fence<'a>> {
        let words = fence_words(self.reader.heads.brief.width());
        let start = (self.first_leaf + index) * words;
        self.reader.array(Region::Fences, start..start + words).map(Fence)
    }

    pub fn leaf(self, index: usize) -> Result<Leaf<'a>> {
        self.leaf_under(self.fence(index)?, index)
    }

    /// The same, for a caller that has read the leaf's fence.
    pub fn leaf_under(self, fence: Fence<'a>, index: usize) -> Result<Leaf<'a>> {
        let page = self.reader.array(Region::Leaves, self.leaf_bytes(index))?;
        let rows = self.reader.layout.rows_of_leaf(self.cell, index);
        Ok(Leaf::decode(fence, page, rows, self.reader.heads.brief.width()))
    }

    /// The key of one entry, counted along the whole run.
    pub fn key(self, entry: usize) -> Result<Interval> {
        let leaf_rows = self.reader.layout.leaf_rows;
        let leaf = self.leaf(entry / leaf_rows)?;
        Ok(leaf.fence.key(leaf.keys[entry % leaf_rows]))
    }

    /// The leaf in which a distance to the centre belongs, by binary search over the fences.
    pub fn leaf_position(self, query: Interval) -> Result<usize> {
        let middle = query.low.midpoint(query.high);
        partition_point(self.leaves - 1, |index| Ok(self.fence(index)?.keys().high < middle))
    }

    /// The entry before which it belongs.
    pub fn entry_position(self, query: Interval) -> Result<usize> {
        let index = self.leaf_position(query)?;
        let leaf = self.leaf(index)?;
        let slot = leaf.keys.partition_point(|&code| leaf.fence.key(code).high < query.low);
        Ok(index * self.reader.layout.leaf_rows + slot)
    }

    pub fn prefetch_leaf(self, index: usize) {
        self.reader.prefetch::<u8>(Region::Leaves, self.leaf_bytes(index));
    }

    /// Whether a leaf has not been read lately.
    pub fn is_unread(self, index: usize) -> bool {
        let start = self.reader.layout.regions.bytes(Region::Leaves).start + self.leaf_bytes(index).start;
        !self.reader.pages.is_checked(PageNo::holding(start))
    }

    /// Where a leaf lies in its region.
    pub(super) fn leaf_bytes(self, index: usize) -> Range<usize> {
        PageNo(self.first_leaf + index).bytes()
    }
}
