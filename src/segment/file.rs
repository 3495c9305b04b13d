//! An open segment.

use std::path::Path;

use super::header::Header;
use super::{Reader, Region};
use crate::Result;
use crate::codec::Axes;
use crate::error::At;
use crate::storage::{Disk, FileName, PAGE_SIZE, PageLog, PageNo, Pages, SegmentEntry, Settings, Version};

pub(crate) struct Segment {
    pages: Pages,
    pub(super) header: Header,
}

impl Segment {
    /// Reads the header, the axes and one page of checksums, whatever the segment's size.
    pub fn open(disk: &dyn Disk, dir: &Path, entry: &SegmentEntry, settings: &Settings) -> Result<Self> {
        let path = FileName::Segment(entry.number).within(dir);
        let map = disk.map(&path).at(&path)?;
        let pages = Pages::new(path, map, entry.pages)?;
        let first_page = pages.read(0..PAGE_SIZE, None)?;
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
        let header = Header::decode(first_page)
            .filter(is_as_named)
            .ok_or_else(|| damaged("the header does not describe this segment"))?;
        let mut segment = Self { pages, header };
        segment.header.heads.axes = segment.read_axes()?;
        Ok(segment)
    }

    fn read_axes(&self) -> Result<Option<Axes>> {
        let reader = self.reader(None);
        let weights = reader.array(Region::Axes, 0..reader.len_of::<f32>(Region::Axes))?;
        if weights.is_empty() {
            return Ok(None);
        }
        let axes = Axes::new(reader.layout.dims, weights.to_vec());
        axes.map(Some).ok_or_else(|| reader.damaged(Region::Axes, 0, "the axes are out of range"))
    }

    /// Whether an earlier version of the format wrote it.
    pub fn is_outdated(&self) -> bool {
        self.header.version < Version::CURRENT
    }

    pub fn pages(&self) -> &Pages {
        &self.pages
    }

    /// A reader that notes in `log` every page that it uses.
    pub fn reader<'a>(&'a self, log: Option<&'a PageLog>) -> Reader<'a> {
        Reader {
            pages: &self.pages,
            layout: &self.header.layout,
            heads: &self.header.heads,
            log,
            field_numbers: None,
        }
    }
}
