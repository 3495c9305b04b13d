//! The regions of a segment, and the table that says where each lies.

use std::ops::{Index, IndexMut, Range};

use crate::Result;
use crate::storage::{PAGE_SIZE, PageLog, PageNo, PageWriter};

/// The parts of a segment file, in their order. Each starts on a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Region {
    /// The sizes of the others.
    Header,
    /// The mixes of the channels that the sketches are of.
    Axes,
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
    /// Each shape's extremes and piecewise means (its PAA), for DTW and the metrics other than L2.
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
    pub const ALL: [Self; 16] = [
        Self::Header,
        Self::Axes,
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

    /// What stands for the region in a header's table. A code is never changed or reused, wherever in the file a
    /// later region is put.
    pub(super) fn code(self) -> u64 {
        match self {
            Self::Header => 0,
            Self::Directory => 1,
            Self::Centres => 2,
            Self::Fences => 3,
            Self::Leaves => 4,
            Self::Sketches => 5,
            Self::Profiles => 6,
            Self::Series => 7,
            Self::SignKeys => 8,
            Self::Polynomials => 9,
            Self::Offsets => 10,
            Self::Records => 11,
            Self::Outlines => 12,
            Self::Lookup => 13,
            Self::Axes => 14,
            Self::Checksums => 15,
        }
    }

    /// The regions that a table may list: all but the header and the checksums, whose sizes follow from the rest.
    pub(super) fn listed() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|region| !matches!(region, Self::Header | Self::Checksums))
    }
}

/// The bytes in each region, without padding. A region that a segment lacks has none.
#[derive(Clone, Default, PartialEq)]
pub(super) struct RegionSizes([usize; Region::ALL.len()]);

impl Index<Region> for RegionSizes {
    type Output = usize;

    fn index(&self, region: Region) -> &usize {
        &self.0[region as usize]
    }
}

impl IndexMut<Region> for RegionSizes {
    fn index_mut(&mut self, region: Region) -> &mut usize {
        &mut self.0[region as usize]
    }
}

/// Where each region lies in the file.
#[derive(Default)]
pub(crate) struct RegionTable([Range<usize>; Region::ALL.len()]);

impl RegionTable {
    /// Lays the regions end to end after the header, each on a new page.
    pub(super) fn new(sizes: &RegionSizes) -> Self {
        let mut start = 0;
        Self(Region::ALL.map(|region| {
            let size = if region == Region::Header { PAGE_SIZE } else { sizes[region] };
            let bytes = start..start + size;
            start += size.next_multiple_of(PAGE_SIZE);
            bytes
        }))
    }

    pub fn bytes(&self, region: Region) -> Range<usize> {
        self.0[region as usize].clone()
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
        let is_within = items.start <= items.end && items.end <= region.len() / item_size;
        is_within.then(|| region.start + items.start * item_size..region.start + items.end * item_size)
    }

    /// The pages before the checksums.
    pub(super) fn data_pages(&self) -> usize {
        self.bytes(Region::Checksums).start / PAGE_SIZE
    }

    /// How many of a log's pages lie in each region that has any.
    pub fn count_pages(&self, log: &PageLog) -> impl Iterator<Item = (Region, u64)> {
        let mut counts = [0; Region::ALL.len()];
        let mut region = 0;
        for page in log.pages() {
            while self.0.get(region + 1).is_some_and(|next| next.start <= page.bytes().start) {
                region += 1;
            }
            counts[region] += 1;
        }
        Region::ALL.into_iter().zip(counts).filter(|&(_, count)| count > 0)
    }
}

/// Fills each region of a new segment from front to back, several at a time.
pub(super) struct RegionWriter(PageWriter);

impl RegionWriter {
    pub fn new(writer: PageWriter, table: &RegionTable) -> Self {
        let starts = Region::ALL.map(|region| PageNo::holding(table.bytes(region).start));
        Self(writer.with_regions(&starts, table.data_pages()))
    }

    pub fn append(&mut self, region: Region, bytes: &[u8]) -> Result<()> {
        self.0.append(region as usize, bytes)
    }

    /// As [`PageWriter::finish`].
    pub fn finish(self, header: impl FnOnce(u32) -> Vec<u8>) -> Result<u32> {
        self.0.finish(header)
    }
}
