//! How a segment's rows are cut into cells and leaves, and the size of each region that follows from that.

use std::ops::Range;

use super::Region;
use super::region::{RegionSizes, RegionTable};
use crate::codec::polynomial::{self, SignKey};
use crate::codec::{BoxSides, Brief, Code, Full, Heads, MagnitudeGrid, Paa, Quad};
use crate::shape::Dims;
use crate::storage::{PAGE_SIZE, Row};
use crate::vector::LANES;

/// The bytes in the numbers that fences, sketches, series and polynomials are made of.
pub(super) const WORD: usize = size_of::<f32>();

/// The most groups of sixteen entries in a leaf.
pub(crate) const MAX_LEAF_GROUPS: usize = 10;

/// The words of a fence before its box.
pub(super) const FENCE_SCALARS: usize = 4;

/// For a brief head of this width.
pub(super) fn fence_words(width: usize) -> usize {
    FENCE_SCALARS + 2 * width
}

/// The scale, then the codes of a full head of this width.
pub(super) fn sketch_words(width: usize) -> usize {
    1 + Full::quads(width) * size_of::<Quad>() / WORD
}

/// A PAA for each channel, and the traits.
pub(super) fn paa_words(dims: Dims) -> usize {
    dims.channels * size_of::<Paa>() / WORD + dims.traits
}

/// A DL stores each shift less one, in a byte if that is enough.
pub(super) fn shift_bytes(dims: Dims) -> usize {
    if dims.length / 2 <= 1 << u8::BITS { 1 } else { 2 }
}

/// The values, the DL's step, and its entries: each a distance in steps, and a shift.
pub(super) fn series_words(dims: Dims) -> usize {
    let list_bytes = dims.length / 2 * (size_of::<u16>() + shift_bytes(dims));
    dims.values() + 1 + list_bytes.div_ceil(WORD)
}

/// The number of nodes at each level of the directory, from the bottom.
pub(super) fn directory_levels(cells: usize) -> Vec<usize> {
    let above = |&nodes: &usize| (nodes > 1).then(|| nodes.div_ceil(LANES));
    std::iter::successors(Some(cells.div_ceil(LANES)), above).collect()
}

/// How a leaf's page is shared out. Each entry also has one byte for its key.
pub(super) struct LeafColumns {
    /// The entries that there is room for.
    pub rows: usize,
    /// For each entry.
    pub magnitude_bytes: usize,
    pub sketch_bytes: usize,
}

impl LeafColumns {
    /// For a brief head of this width.
    pub fn new(width: usize) -> Self {
        let magnitude_bytes = width.next_multiple_of(MagnitudeGrid::PER_BLOCK);
        let sketch_bytes = Brief::quads(width) * size_of::<Quad>();
        let groups = PAGE_SIZE / (magnitude_bytes + sketch_bytes + 1) / LANES;
        Self { rows: groups.min(MAX_LEAF_GROUPS) * LANES, magnitude_bytes, sketch_bytes }
    }
}

/// The counts that vary from one segment to the next.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub rows: usize,
    /// The rows in every cell but the last.
    pub cell_rows: usize,
    /// The degree of each row's polynomial, or 0 if there are none.
    pub degree: usize,
}

/// A cell's position in its segment.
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
            leaf_rows: LeafColumns::new(heads.brief.width()).rows,
            levels: directory_levels(rows.div_ceil(cell_rows)),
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
        let nodes: usize = self.levels.iter().sum();
        let leaves = self.leaves_of(Cell(self.cells() - 1)).end;
        let sketch = WORD * sketch_words(heads.full.width());
        Some(match region {
            Region::Directory => nodes * heads.brief.width() * size_of::<BoxSides>(),
            Region::Centres => self.cells() * sketch,
            Region::Fences => leaves * WORD * fence_words(heads.brief.width()),
            Region::Leaves => leaves * PAGE_SIZE,
            Region::Sketches => self.rows * sketch,
            Region::Profiles => self.rows * WORD * paa_words(self.dims),
            Region::Series => self.rows * WORD * series_words(self.dims),
            Region::SignKeys if self.degree == 0 => 0,
            Region::SignKeys => self.rows * size_of::<SignKey>(),
            Region::Polynomials => self.rows * WORD * polynomial::words(self.degree),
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

    pub fn centre_of(&self, cell: Cell) -> Row {
        Row(self.rows_of(cell).start as u32)
    }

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
}
