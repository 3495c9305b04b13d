//! A segment's header, and the place of everything else, which follows from it.

use std::ops::Range;

use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

use super::{directory, run, series, sketches};
use crate::distance::{Coefficient, Head, Heads, Profile};
use crate::shape::{DEGREES, Dims, MAX_CHANNELS, Polynomial, SignKey};
use crate::storage::{FORMAT_VERSION, PAGE_SIZE, PageLog, Row, SegmentEntry};

const MAGIC: [u8; 8] = *b"RIDXSEGM";

/// The parts of a segment file, in their order. Each starts on a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Region {
    /// The sizes of the others.
    Header,
    /// A tree of magnitude boxes over the cells.
    Directory,
    /// A sketch of each cell's centre.
    Centres,
    /// The range of keys and the magnitude box of each leaf.
    Fences,
    /// The runs: each shape's key, magnitudes and brief sketch.
    Leaves,
    /// Each shape's full sketch.
    Sketches,
    /// Each shape's extremes and coarse means, for DTW and the metrics other than L2.
    Profiles,
    /// Each shape's series and its distances to its own shifts.
    Series,
    /// The signs of each shape's polynomial, if the index keeps one.
    SignKeys,
    /// Those polynomials.
    Polynomials,
    /// Where each shape's record starts.
    Offsets,
    /// Ids, labels and metadata.
    Records,
    /// Resampled outlines.
    Outlines,
    /// Rows by the hash of their id or source.
    Lookup,
    /// A CRC-32 of every other page.
    Checksums,
}

impl Region {
    /// Every region, in file order.
    pub const ALL: [Self; 15] = [
        Self::Header,
        Self::Directory,
        Self::Centres,
        Self::Fences,
        Self::Leaves,
        Self::Sketches,
        Self::Profiles,
        Self::Series,
        Self::SignKeys,
        Self::Polynomials,
        Self::Offsets,
        Self::Records,
        Self::Outlines,
        Self::Lookup,
        Self::Checksums,
    ];
}

/// The counts that vary from one segment to the next.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct Counts {
    pub rows: u32,
    /// The rows in every cell but the last.
    pub cell_rows: u32,
    pub lookup_entries: u32,
    /// The degree of each row's polynomial, or 0 if there are none.
    pub degree: u32,
    pub record_bytes: u64,
    pub outline_bytes: u64,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Header {
    magic: [u8; 8],
    version: u32,
    /// The CRC-32 of the checksums of the data pages after this one.
    pub digest: u32,
    counts: Counts,
    length: u16,
    channels: u16,
    brief_count: u16,
    full_count: u16,
    baseline: [f64; MAX_CHANNELS],
    brief: [Coefficient; Heads::MAX_BRIEF_WIDTH - 1],
    full: [Coefficient; Heads::MAX_FULL_WIDTH - 1],
}

impl Header {
    pub fn new(counts: Counts, heads: &Heads, digest: u32) -> Self {
        let (dims, brief, full) = (heads.full.dims(), heads.brief.coefficients(), heads.full.coefficients());
        let mut header = Self {
            magic: MAGIC,
            version: FORMAT_VERSION,
            digest,
            counts,
            length: dims.length as u16,
            channels: dims.channels as u16,
            brief_count: brief.len() as u16,
            full_count: full.len() as u16,
            baseline: heads.full.baseline(),
            ..Self::new_zeroed()
        };
        header.brief[..brief.len()].copy_from_slice(brief);
        header.full[..full.len()].copy_from_slice(full);
        header
    }

    /// `None` if anything is out of range, so that no arithmetic on a layout can overflow.
    pub fn parse(page: &[u8]) -> Option<(Self, Heads, Layout)> {
        let (header, _) = Self::read_from_prefix(page).ok()?;
        let (counts, dims) =
            (header.counts, Dims { length: header.length.into(), channels: header.channels.into() });
        let valid = (header.magic, header.version) == (MAGIC, FORMAT_VERSION)
            && dims.is_valid()
            && counts.degree as usize <= *DEGREES.end()
            && counts.rows <= SegmentEntry::MAX_ROWS
            && (1..=counts.rows).contains(&counts.cell_rows)
            && counts.record_bytes.max(counts.outline_bytes) < 1 << 40;
        let head =
            |all: &[Coefficient], count: u16| Head::new(dims, header.baseline, all.get(..count.into())?);
        let (brief, full) =
            (head(&header.brief, header.brief_count)?, head(&header.full, header.full_count)?);
        let heads = valid.then_some(Heads { brief, full })?;
        let layout = Layout::new(counts, &heads);
        Some((header, heads, layout))
    }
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
    /// The bytes of each region but the checksums.
    regions: Vec<Range<usize>>,
}

impl Layout {
    pub(super) fn new(counts: Counts, heads: &Heads) -> Self {
        let (dims, rows, cell_rows) = (heads.full.dims(), counts.rows as usize, counts.cell_rows as usize);
        let (brief, full) = (heads.brief.width(), heads.full.width());
        let (levels, degree) = (directory::levels(rows.div_ceil(cell_rows)), counts.degree as usize);
        let mut layout = Self {
            dims,
            rows,
            cell_rows,
            degree,
            leaf_rows: run::leaf_rows(brief),
            levels,
            regions: Vec::new(),
        };
        let leaves = layout.leaves_of(Cell(layout.cells() - 1)).end;
        let mut start = 0;
        for region in Region::ALL {
            let size = match region {
                Region::Header => PAGE_SIZE,
                Region::Directory => {
                    layout.levels.iter().sum::<usize>() * brief * size_of::<directory::Sides>()
                }
                Region::Centres => layout.cells() * 4 * sketches::words(full),
                Region::Fences => leaves * 4 * run::fence_words(brief),
                Region::Leaves => leaves * PAGE_SIZE,
                Region::Sketches => rows * 4 * sketches::words(full),
                Region::Profiles => rows * dims.channels * size_of::<Profile>(),
                Region::Series => rows * 4 * series::words(dims),
                Region::SignKeys => rows * size_of::<SignKey>() * usize::from(degree > 0),
                Region::Polynomials => rows * 4 * Polynomial::words(degree),
                Region::Offsets => rows * size_of::<u64>(),
                Region::Records => counts.record_bytes as usize,
                Region::Outlines => counts.outline_bytes as usize,
                Region::Lookup => counts.lookup_entries as usize * size_of::<u64>(),
                Region::Checksums => 0,
            };
            layout.regions.push(start..start + size);
            start += size.next_multiple_of(PAGE_SIZE);
        }
        layout
    }

    pub fn bytes(&self, region: Region) -> Range<usize> {
        self.regions[region as usize].clone()
    }

    /// The bytes of the file that hold some items of a region, if it has them.
    #[inline]
    pub(super) fn locate(
        &self,
        region: Region,
        item_size: usize,
        items: Range<usize>,
    ) -> Option<Range<usize>> {
        let region = self.bytes(region);
        let within = items.start <= items.end && items.end <= region.len() / item_size;
        within.then(|| region.start + items.start * item_size..region.start + items.end * item_size)
    }

    pub(super) fn data_pages(&self) -> usize {
        self.bytes(Region::Checksums).start / PAGE_SIZE
    }

    /// How many of a log's pages lie in each region that has any.
    pub fn count_by_region(&self, log: &PageLog) -> impl Iterator<Item = (Region, u64)> {
        let (mut counts, mut region) = ([0; Region::ALL.len()], 0);
        for page in log.pages() {
            while self.regions.get(region + 1).is_some_and(|next| next.start <= page.bytes().start) {
                region += 1;
            }
            counts[region] += 1;
        }
        Region::ALL.into_iter().zip(counts).filter(|&(_, count)| count > 0)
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
