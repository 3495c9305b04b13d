//! Writes a file of checksummed pages, several regions at a time.

use std::path::PathBuf;

use zerocopy::IntoBytes;

use super::pages::SUMS_PER_PAGE;
use super::{DiskFile, PAGE_SIZE, PageNo};
use crate::Result;
use crate::error::At;

/// A region gathers this much before it goes to the file.
const BUFFER: usize = 1 << 20;

/// Page 0 is the header. Each region fills its own pages after it, from front to back.
pub(crate) struct PageWriter {
    path: PathBuf,
    file: Box<dyn DiskFile>,
    /// Each region's next unwritten page, and the bytes that wait for it.
    regions: Vec<(PageNo, Vec<u8>)>,
    checksums: Vec<u32>,
}

impl PageWriter {
    pub fn new(path: PathBuf, file: Box<dyn DiskFile>, region_starts: &[PageNo], data_pages: usize) -> Self {
        let regions = region_starts.iter().map(|&start| (start, Vec::new())).collect();
        Self { path, file, regions, checksums: vec![0; data_pages] }
    }

    pub fn append(&mut self, region: usize, bytes: &[u8]) -> Result<()> {
        for piece in bytes.chunks(BUFFER) {
            self.regions[region].1.extend_from_slice(piece);
            if self.regions[region].1.len() >= BUFFER {
                self.flush(region)?;
            }
        }
        Ok(())
    }

    /// Writes the header, which `header` makes from a digest of every other page, then the checksums, and
    /// syncs. Returns the header's checksum, which so stands for the whole file.
    pub fn finish(mut self, header: impl FnOnce(u32) -> Vec<u8>) -> Result<u32> {
        for region in 0..self.regions.len() {
            let buffer = &mut self.regions[region].1;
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
        self.file.sync().at(&self.path)?;
        Ok(self.checksums[0])
    }

    /// Writes a region's whole pages.
    fn flush(&mut self, region: usize) -> Result<()> {
        let (next, mut buffer) = std::mem::take(&mut self.regions[region]);
        let pages = buffer.len() / PAGE_SIZE;
        if pages > 0 {
            self.write(next, &buffer[..pages * PAGE_SIZE])?;
            buffer.drain(..pages * PAGE_SIZE);
        }
        self.regions[region] = (PageNo(next.0 + pages), buffer);
        Ok(())
    }

    fn write(&mut self, first: PageNo, pages: &[u8]) -> Result<()> {
        for (sum, page) in self.checksums[first.0..].iter_mut().zip(pages.chunks(PAGE_SIZE)) {
            *sum = crc32fast::hash(page);
        }
        self.file.write_at(first.bytes().start as u64, pages).at(&self.path)
    }
}
