//! The cell directory: a tree of magnitude boxes, sixteen to a node, with no pointers.
//!
//! Child `i` of node `j` is number `16·j + i` one level down, or at level 0 the cell of that number.

use std::ops::Range;

use super::layout::directory_levels;
use super::{Reader, Region};
use crate::Result;
use crate::codec::BoxSides;
use crate::vector::LANES;

/// The least and the greatest of some shapes' magnitudes, in each dimension.
#[derive(Clone, Default)]
pub(super) struct BoundingBox {
    pub lows: Vec<f32>,
    pub highs: Vec<f32>,
}

impl BoundingBox {
    pub fn of_point(magnitudes: &[f32]) -> Self {
        Self { lows: magnitudes.to_vec(), highs: magnitudes.to_vec() }
    }

    pub fn around(boxes: &[Self]) -> Self {
        let Some((first, others)) = boxes.split_first() else { return Self::default() };
        let mut union = first.clone();
        for other in others {
            union.include(&other.lows, &other.highs);
        }
        union
    }

    pub fn include(&mut self, lows: &[f32], highs: &[f32]) {
        for (low, &other) in self.lows.iter_mut().zip(lows) {
            *low = low.min(other);
        }
        for (high, &other) in self.highs.iter_mut().zip(highs) {
            *high = high.max(other);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Node {
    pub level: u32,
    pub index: u32,
}

/// What lies under a node.
pub(crate) struct Children<'a> {
    /// One level down, or among the cells.
    pub numbers: Range<usize>,
    /// By dimension.
    pub boxes: &'a [BoxSides],
}

/// The nodes above the cells that have these boxes, level by level from the bottom.
pub(super) fn encode(mut boxes: Vec<BoundingBox>) -> Vec<BoxSides> {
    let mut nodes = Vec::new();
    for _ in directory_levels(boxes.len()) {
        for children in boxes.chunks(LANES) {
            for dimension in 0..children[0].lows.len() {
                let mut sides = BoxSides { lows: [0.0; LANES], highs: [0.0; LANES] };
                for (lane, child) in children.iter().enumerate() {
                    sides.lows[lane] = child.lows[dimension];
                    sides.highs[lane] = child.highs[dimension];
                }
                nodes.push(sides);
            }
        }
        boxes = boxes.chunks(LANES).map(BoundingBox::around).collect();
    }
    nodes
}

impl<'a> Reader<'a> {
    pub fn root(self) -> Node {
        Node { level: self.layout.levels.len() as u32 - 1, index: 0 }
    }

    pub fn children(self, node: Node) -> Result<Children<'a>> {
        let levels_below = &self.layout.levels[..node.level as usize];
        let width = self.heads.brief.width();
        let start = (levels_below.iter().sum::<usize>() + node.index as usize) * width;
        let boxes = self.array(Region::Directory, start..start + width)?;

        let count_below = levels_below.last().copied().unwrap_or(self.layout.cells());
        let first = node.index as usize * LANES;
        Ok(Children { numbers: first..(first + LANES).min(count_below), boxes })
    }
}
