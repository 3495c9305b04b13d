//! Writes a file of checksummed pages, several regions at a time.

use std::io;
use std::path::PathBuf;

use zerocopy::IntoBytes;

use super::background::Background;
use super::pages::SUMS_PER_PAGE;
use super::{DiskFile, PAGE_SIZE, PageNo};
use crate::Result;
use crate::error::At;

/// A region gathers this much before it goes to the file.
const BUFFER: usize = 1 << 20;

/// A large file goes to the disk after this many batches, while it is still being written, so that its last sync is short.
const BATCHES_PER_SYNC: usize = 16;

/// Page 0 is the header. Each region fills its own pages after it, from front to back.
pub(crate) struct PageWriter {
    path: PathBuf,
    file: Box<dyn DiskFile>,
    regions: Vec<OpenRegion>,
    checksums: Vec<u32>,
    sync_after_bytes: usize,
    unsynced_bytes: usize,
    early_sync: Option<Background<()>>,
}

#[derive(Default)]
struct OpenRegion {
    next_page: PageNo,
    /// What waits for that page and those after it.
    buffer: Vec<u8>,
}

impl PageWriter {
    /// `batch_bytes` is the disk's.
    pub(super) fn new(path: PathBuf, file: Box<dyn DiskFile>, batch_bytes: usize) -> Self {
        Self {
            path,
            file,
            regions: Vec::new(),
            checksums: Vec::new(),
            sync_after_bytes: BATCHES_PER_SYNC * batch_bytes,
            unsynced_bytes: 0,
            early_sync: None,
        }
    }

    /// Says where each region starts, and where the last one ends.
    pub fn with_regions(self, starts: &[PageNo], data_pages: usize) -> Self {
        let regions = starts.iter().map(|&next_page| OpenRegion { next_page, buffer: Vec::new() }).collect();
        Self { regions, checksums: vec![0; data_pages], ..self }
    }

    pub fn append(&mut self, region: usize, bytes: &[u8]) -> Result<()> {
        for piece in bytes.chunks(BUFFER) {
            self.regions[region].buffer.extend_from_slice(piece);
            if self.regions[region].buffer.len() >= BUFFER {
                self.flush(region)?;
            }
        }
        Ok(())
    }

    /// Writes the header, which `header` makes from a digest of every other page, then the checksums, and
    /// syncs. Returns the header's checksum, which so stands for the whole file.
    pub fn finish(mut self, header: impl FnOnce(u32) -> Vec<u8>) -> Result<u32> {
        for region in 0..self.regions.len() {
            let buffer = &mut self.regions[region].buffer;
            buffer.resize(buffer.len().next_multiple_of(PAGE_SIZE), 0);
            self.flush(region)?;
        }
        let mut header = header(crc32fast::hash(self.checksums[1..].as_bytes()));
        header.resize(PAGE_SIZE, 0);
        self.write(PageNo(0), &header)?;

        let mut table = Vec::new();
        for sums in self.checksums.chunks(SUMS_PER_PAGE) {
            let mut page = [0; SUMS_PER_PAGE + 1];
            page[..sums.len()].copy_from_slice(sums);
            page[SUMS_PER_PAGE] = crc32fast::hash(page[..SUMS_PER_PAGE].as_bytes());
            table.extend_from_slice(page.as_bytes());
        }
        self.file.write_at((self.checksums.len() * PAGE_SIZE) as u64, &table).at(&self.path)?;
        self.finish_early_sync().at(&self.path)?;
        self.file.sync().at(&self.path)?;
        Ok(self.checksums[0])
    }

    /// Writes a region's whole pages.
    fn flush(&mut self, region: usize) -> Result<()> {
        let OpenRegion { next_page, mut buffer } = std::mem::take(&mut self.regions[region]);
        let pages = buffer.len() / PAGE_SIZE;
        if pages > 0 {
            self.write(next_page, &buffer[..pages * PAGE_SIZE])?;
            buffer.drain(..pages * PAGE_SIZE);
        }
        self.regions[region] = OpenRegion { next_page: PageNo(next_page.0 + pages), buffer };
        Ok(())
    }

    fn write(&mut self, first: PageNo, pages: &[u8]) -> Result<()> {
        for (sum, page) in self.checksums[first.0..].iter_mut().zip(pages.chunks(PAGE_SIZE)) {
            *sum = crc32fast::hash(page);
        }
        self.file.write_at(first.bytes().start as u64, pages).at(&self.path)?;
        self.unsynced_bytes += pages.len();
        if self.unsynced_bytes >= self.sync_after_bytes
            && self.early_sync.as_ref().is_none_or(Background::is_done)
        {
            self.finish_early_sync().at(&self.path)?;
            self.early_sync = Some(self.file.start_early_sync().at(&self.path)?);
            self.unsynced_bytes = 0;
        }
        Ok(())
    }

    fn finish_early_sync(&mut self) -> io::Result<()> {
        self.early_sync.take().map_or(Ok(()), Background::wait)
    }
}
