//! The cell directory: a tree of magnitude boxes, sixteen to a node, with no pointers.
//!
//! Child `i` of node `j` is number `16·j + i` one level down, or at level 0 the cell of that number.

use std::ops::Range;

use super::{Reader, Region};
use crate::Result;
use crate::distance::LANES;

/// One dimension of a node's boxes: the lows, then the highs.
pub(super) type Sides = [[f32; LANES]; 2];

/// A box, as `[low, high]` by dimension.
pub(super) type Extent = Vec<[f32; 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Node {
    pub level: u32,
    pub index: u32,
}

/// The number of nodes at each level, from the bottom.
pub(super) fn levels(cells: usize) -> Vec<usize> {
    std::iter::successors(Some(cells.div_ceil(LANES)), |&nodes| (nodes > 1).then(|| nodes.div_ceil(LANES)))
        .collect()
}

pub(super) fn union<'a>(extents: impl IntoIterator<Item = &'a Extent>) -> Extent {
    let mut extents = extents.into_iter();
    let first = extents.next().cloned().unwrap_or_default();
    extents.fold(first, |mut union, extent| {
        union.iter_mut().zip(extent).for_each(|(a, b)| *a = [a[0].min(b[0]), a[1].max(b[1])]);
        union
    })
}

/// The nodes above these cells, level by level from the bottom.
pub(super) fn encode(mut extents: Vec<Extent>) -> Vec<Sides> {
    let mut nodes = Vec::new();
    for _ in levels(extents.len()) {
        for children in extents.chunks(LANES) {
            let side = |dimension: usize, end: usize| {
                std::array::from_fn(|lane| children.get(lane).map_or(0.0, |child| child[dimension][end]))
            };
            nodes.extend((0..children[0].len()).map(|dimension| [side(dimension, 0), side(dimension, 1)]));
        }
        extents = extents.chunks(LANES).map(union).collect();
    }
    nodes
}

impl<'a> Reader<'a> {
    pub fn root(self) -> Node {
        Node { level: self.layout.levels.len() as u32 - 1, index: 0 }
    }

    /// The numbers of a node's children, and their boxes.
    pub fn children(self, node: Node) -> Result<(Range<usize>, &'a [Sides])> {
        let (below, width) = (&self.layout.levels[..node.level as usize], self.heads.brief.width());
        let start = (below.iter().sum::<usize>() + node.index as usize) * width;
        let first = node.index as usize * LANES;
        let numbers = first..(first + LANES).min(below.last().copied().unwrap_or(self.layout.cells()));
        Ok((numbers, self.array(Region::Directory, start..start + width)?))
    }
}
