//! Borrows parts of a segment. Each region's file adds the methods for that region.

use std::ops::Range;

use zerocopy::{FromBytes, Immutable};

use super::Region;
use super::layout::Layout;
use crate::codec::Heads;
use crate::storage::{PageLog, PageNo, Pages};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(super) pages: &'a Pages,
    pub layout: &'a Layout,
    pub heads: &'a Heads,
    pub(super) log: Option<&'a PageLog>,
    pub(super) field_numbers: Option<&'a [usize]>,
}

impl<'a> Reader<'a> {
    /// Has records give these numbers for the names of their fields, in the place of the stored ones.
    pub fn renumbering(self, field_numbers: Option<&'a [usize]>) -> Self {
        Self { field_numbers, ..self }
    }

    /// Some items of a region, seen as an array of `T`.
    #[inline]
    pub(super) fn array<T: FromBytes + Immutable>(
        self,
        region: Region,
        items: Range<usize>,
    ) -> Result<&'a [T]> {
        let Some(bytes) = self.layout.regions.locate(region, size_of::<T>(), items) else {
            return Err(self.damaged(region, 0, "something points past the end of this region"));
        };
        let bytes = self.pages.read(bytes, self.log)?;
        Ok(<[T]>::ref_from_bytes(bytes).expect("a region starts on a page, so its items are aligned"))
    }

    /// The items of type `T` that a region holds.
    pub(super) fn len_of<T>(self, region: Region) -> usize {
        self.layout.regions.bytes(region).len() / size_of::<T>()
    }

    /// Starts reading some items in the background.
    pub(super) fn prefetch<T>(self, region: Region, items: Range<usize>) {
        if let Some(bytes) = self.layout.regions.locate(region, size_of::<T>(), items) {
            self.pages.prefetch(bytes);
        }
    }

    /// The same for a few items that are about to be used, all the way into the processor's cache.
    #[inline]
    pub(super) fn warm<T>(self, region: Region, items: Range<usize>) {
        if let Some(bytes) = self.layout.regions.locate(region, size_of::<T>(), items) {
            self.pages.prefetch(bytes.clone());
            self.pages.warm(bytes);
        }
    }

    /// Has every page be checked again when it is next read.
    pub(super) fn forget_checks(self) {
        self.pages.forget_checks();
    }

    /// Starts reading the whole of a region in the background.
    pub fn prefetch_region(self, region: Region) {
        self.pages.prefetch(self.layout.regions.bytes(region));
    }

    /// Blames the page that holds a byte of a region.
    #[cold]
    pub(super) fn damaged(self, region: Region, offset: usize, cause: impl ToString) -> Error {
        let bytes = self.layout.regions.bytes(region);
        self.pages.damaged(PageNo::holding(bytes.start + offset.min(bytes.len())), cause)
    }
}

/// Binary search over items that are read one at a time, so that it touches only the pages on its way.
/// Returns the first index below `len` for which `is_before` is false.
pub(crate) fn partition_point<E>(
    len: usize,
    mut is_before: impl FnMut(usize) -> Result<bool, E>,
) -> Result<usize, E> {
    let mut low = 0;
    let mut high = len;
    while low < high {
        let middle = low.midpoint(high);
        if is_before(middle)? {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    Ok(low)
}
