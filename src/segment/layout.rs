//! How a segment's rows are cut into cells and leaves, and the size of each region that follows from that.

use std::ops::Range;

use super::region::{RegionSizes, RegionTable};
use super::{Region, directory, run, series, sketches};
use crate::distance::{Heads, Profile};
use crate::shape::{Dims, Polynomial, SignKey};
use crate::storage::{PAGE_SIZE, Row};

/// The counts that vary from one segment to the next.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub rows: usize,
    /// The rows in every cell but the last.
    pub cell_rows: usize,
    /// The degree of each row's polynomial, or 0 if there are none.
    pub degree: usize,
}

/// A cell's place in its segment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cell(pub usize);

pub(crate) struct Layout {
    pub dims: Dims,
    pub rows: usize,
    pub cell_rows: usize,
    /// Of the polynomials, or 0 if there are none.
    pub degree: usize,
    /// The most rows in a leaf.
    pub leaf_rows: usize,
    /// The number of nodes at each level of the directory, from the one above the cells to the root.
    pub(super) levels: Vec<usize>,
    pub regions: RegionTable,
}

impl Layout {
    /// `given` has the sizes that do not follow from the counts and the heads. Its others are ignored.
    pub(super) fn new(counts: Counts, heads: &Heads, given: &RegionSizes) -> Self {
        let Counts { rows, cell_rows, degree } = counts;
        let mut layout = Self {
            dims: heads.full.dims(),
            rows,
            cell_rows,
            degree,
            leaf_rows: run::leaf_rows(heads.brief.width()),
            levels: directory::levels(rows.div_ceil(cell_rows)),
            regions: RegionTable::default(),
        };
        let mut sizes = RegionSizes::default();
        for region in Region::listed() {
            sizes[region] = layout.implied_size(region, heads).unwrap_or(given[region]);
        }
        layout.regions = RegionTable::new(&sizes);
        layout
    }

    /// The bytes that a region must have. `None` if it has as many as the header says, and so may be absent: every
    /// region that a later version adds is of this kind, since earlier segments lack it.
    fn implied_size(&self, region: Region, heads: &Heads) -> Option<usize> {
        const WORD: usize = size_of::<f32>();
        let nodes: usize = self.levels.iter().sum();
        let leaves = self.leaves_of(Cell(self.cells() - 1)).end;
        let sketch = WORD * sketches::words(heads.full.width());
        Some(match region {
            Region::Directory => nodes * heads.brief.width() * size_of::<directory::Sides>(),
            Region::Centres => self.cells() * sketch,
            Region::Fences => leaves * WORD * run::fence_words(heads.brief.width()),
            Region::Leaves => leaves * PAGE_SIZE,
            Region::Sketches => self.rows * sketch,
            Region::Profiles => self.rows * self.dims.channels * size_of::<Profile>(),
            Region::Series => self.rows * WORD * series::words(self.dims),
            Region::SignKeys if self.degree == 0 => 0,
            Region::SignKeys => self.rows * size_of::<SignKey>(),
            Region::Polynomials => self.rows * WORD * Polynomial::words(self.degree),
            Region::Offsets => self.rows * size_of::<u64>(),
            _ => return None,
        })
    }

    pub fn cells(&self) -> usize {
        self.rows.div_ceil(self.cell_rows)
    }

    pub fn all_rows(&self) -> impl Iterator<Item = Row> + use<> {
        (0..self.rows as u32).map(Row)
    }

    /// The first row of a cell is its centre.
    pub fn rows_of(&self, cell: Cell) -> Range<usize> {
        cell.0 * self.cell_rows..((cell.0 + 1) * self.cell_rows).min(self.rows)
    }

    pub fn leaves_of(&self, cell: Cell) -> Range<usize> {
        let first = cell.0 * self.cell_rows.div_ceil(self.leaf_rows);
        first..first + self.rows_of(cell).len().div_ceil(self.leaf_rows)
    }

    /// The rows of leaf number `index` in a cell's run.
    pub fn rows_of_leaf(&self, cell: Cell, index: usize) -> Range<usize> {
        let rows = self.rows_of(cell);
        let first = rows.start + index * self.leaf_rows;
        first..(first + self.leaf_rows).min(rows.end)
    }

    /// Every leaf, as its cell and its number in that cell's run.
    pub fn all_leaves(&self) -> impl Iterator<Item = (Cell, usize)> {
        (0..self.cells())
            .map(Cell)
            .flat_map(|cell| (0..self.leaves_of(cell).len()).map(move |index| (cell, index)))
    }
}
