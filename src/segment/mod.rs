//! Segments: immutable files of shapes. A builder writes the regions, and a reader borrows them.
//!
//! Shapes are split into cells by their magnitudes. A cell's *run* is its RL, the list of its shapes sorted
//! by `RD` to the cell's centre. Beside each series lies its DL, the sorted distances to its own shifts.

mod build;
mod centre;
mod directory;
mod draft;
mod header;
mod layout;
mod lookup;
mod outline;
mod partition;
mod polynomials;
mod profiles;
mod record;
mod region;
mod run;
mod series;
mod sketches;
mod verify;

use std::ops::Range;
use std::path::Path;

use zerocopy::{FromBytes, Immutable};

pub(crate) use build::build;
pub(crate) use directory::Node;
pub(crate) use draft::Draft;
pub(crate) use layout::{Cell, Layout};
pub(crate) use outline::StoredOutline;
pub(crate) use record::{Field, Record};
pub use region::Region;
pub(crate) use run::{Fence, Leaf, MAX_LEAF_BLOCKS, Run};
pub(crate) use series::DistanceList;

use self::header::Header;
use crate::distance::Heads;
use crate::error::At;
use crate::storage::{Disk, FileName, PAGE_SIZE, PageLog, PageNo, Pages, SegmentEntry, Settings, Version};
use crate::{Error, Result};

pub(crate) struct Segment {
    pages: Pages,
    layout: Layout,
    heads: Heads,
    digest: u32,
    version: Version,
}

impl Segment {
    /// Reads two pages, the header and its checksum's, whatever the segment's size.
    pub fn open(disk: &dyn Disk, dir: &Path, entry: &SegmentEntry, settings: &Settings) -> Result<Self> {
        let path = FileName::Segment(entry.number).within(dir);
        let map = disk.map(&path).at(&path)?;
        let pages = Pages::new(path, map, entry.pages)?;
        let bytes = pages.read(0..PAGE_SIZE, None)?;
        let damaged = |cause| pages.damaged(PageNo(0), cause);
        if pages.checksum(PageNo(0))? != entry.checksum {
            return Err(damaged("this is not the segment that the manifest names"));
        }
        let is_as_named = |Header { layout, .. }: &Header| {
            settings.recipe().is_some_and(|recipe| recipe.dims == layout.dims)
                && layout.degree == settings.degree.unwrap_or(0)
                && layout.rows == entry.rows as usize
                && layout.regions.data_pages() == pages.data_pages()
        };
        let Header { version, digest, heads, layout } = Header::decode(bytes)
            .filter(is_as_named)
            .ok_or_else(|| damaged("the header does not describe this segment"))?;
        Ok(Self { pages, layout, heads, digest, version })
    }

    /// Whether an earlier version of the format wrote it.
    pub fn is_outdated(&self) -> bool {
        self.version < Version::CURRENT
    }

    pub fn pages(&self) -> &Pages {
        &self.pages
    }

    /// A reader that notes in `log` every page that it uses.
    pub fn reader<'a>(&'a self, log: Option<&'a PageLog>) -> Reader<'a> {
        Reader { pages: &self.pages, layout: &self.layout, heads: &self.heads, log, field_numbers: None }
    }
}

/// Borrows parts of a segment. Each region's file adds the methods for that region.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pages: &'a Pages,
    pub layout: &'a Layout,
    pub heads: &'a Heads,
    log: Option<&'a PageLog>,
    field_numbers: Option<&'a [usize]>,
}

impl<'a> Reader<'a> {
    /// Has records give these numbers for the names of their fields, in the place of the stored ones.
    pub fn renumbering(self, field_numbers: Option<&'a [usize]>) -> Self {
        Self { field_numbers, ..self }
    }

    /// Some items of a region, seen as an array of `T`.
    #[inline]
    fn array<T: FromBytes + Immutable>(self, region: Region, items: Range<usize>) -> Result<&'a [T]> {
        let bytes = self.layout.regions.locate(region, size_of::<T>(), items);
        let bytes =
            bytes.ok_or_else(|| self.damaged(region, 0, "something points past the end of this region"))?;
        let bytes = self.pages.read(bytes, self.log)?;
        Ok(<[T]>::ref_from_bytes(bytes).expect("a region starts on a page, so its items are aligned"))
    }

    /// Starts reading the same items in the background.
    fn prefetch<T>(self, region: Region, items: Range<usize>) {
        if let Some(bytes) = self.layout.regions.locate(region, size_of::<T>(), items) {
            self.pages.prefetch(bytes);
        }
    }

    /// The same for a few items that are about to be used, all the way into the processor's cache.
    #[inline]
    fn warm<T>(self, region: Region, items: Range<usize>) {
        if let Some(bytes) = self.layout.regions.locate(region, size_of::<T>(), items) {
            self.pages.prefetch(bytes.clone());
            self.pages.warm(bytes);
        }
    }

    /// Starts reading the whole of a region in the background.
    pub fn prefetch_region(self, region: Region) {
        self.pages.prefetch(self.layout.regions.bytes(region));
    }

    /// Blames the page that holds a byte of a region.
    #[cold]
    fn damaged(self, region: Region, offset: usize, cause: impl ToString) -> Error {
        let bytes = self.layout.regions.bytes(region);
        self.pages.damaged(PageNo::holding(bytes.start + offset.min(bytes.len())), cause)
    }
}

/// Binary search over items that are read one at a time, so that it touches only the pages on its way.
/// Returns the first index below `len` for which `is_before` is false.
pub(crate) fn partition_point(len: usize, mut is_before: impl FnMut(usize) -> Result<bool>) -> Result<usize> {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low.midpoint(high);
        if is_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}
