//! The one place that hands out a segment's bytes. It checks each page that has not been checked lately, and logs it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::map::Mapping;
use super::page_set::PageSet;
use super::{PAGE_SIZE, PageLog, PageNo};
use crate::{Error, Result};

/// A checksum page holds this many pages' checksums, and then its own.
pub(super) const SUMS_PER_PAGE: usize = PAGE_SIZE / size_of::<u32>() - 1;

/// How long a check is trusted. The kernel may drop a page at any time and read it from the disk again, and does not
/// say so. A check takes under a microsecond, so even 100,000 pages in constant use cost under 1% of one core.
const CHECK_LIFETIME: Duration = Duration::from_secs(10);

/// A check that takes longer than this has waited for the disk.
const DISK_WAIT: Duration = Duration::from_micros(25);

/// After this many that have not, asking for a page or two costs more than it saves.
const WARM_STREAK: u64 = 200;

const CACHE_LINE: usize = 64;

/// A mapped file of data pages, followed by the pages that hold their checksums.
pub(crate) struct Pages {
    path: PathBuf,
    map: Mapping,
    data_pages: usize,
    /// Those that have passed their check since the checks were last forgotten.
    checked: PageSet,
    opened: Instant,
    /// When that was, in milliseconds after `opened`.
    forgotten_at: AtomicU64,
    /// How many checks in a row have found their page in memory.
    warm_streak: AtomicU64,
}

impl Pages {
    /// The size of a file with this many data pages.
    pub fn with_checksums(data_pages: usize) -> usize {
        data_pages + data_pages.div_ceil(SUMS_PER_PAGE)
    }

    /// Takes a file that should be `pages` long.
    pub fn new(path: PathBuf, map: Mapping, pages: u64) -> Result<Self> {
        let expected = pages.saturating_mul(PAGE_SIZE as u64);
        let count = map.len() / PAGE_SIZE;
        let data_pages = count - count.div_ceil(SUMS_PER_PAGE + 1);
        if map.len() as u64 != expected || Self::with_checksums(data_pages) != count {
            let cause = format!("the file is {} bytes long, and should be {expected}", map.len());
            return Err(Error::damaged(&path, None, cause));
        }
        map.expect_random_access();
        Ok(Self {
            path,
            map,
            data_pages,
            checked: PageSet::new(count),
            opened: Instant::now(),
            forgotten_at: AtomicU64::new(0),
            warm_streak: AtomicU64::new(0),
        })
    }

    pub fn data_pages(&self) -> usize {
        self.data_pages
    }

    /// An empty log for this file.
    pub fn new_log(&self) -> PageLog {
        PageLog::new(self.map.len() / PAGE_SIZE)
    }

    pub fn damaged(&self, page: PageNo, cause: impl ToString) -> Error {
        Error::damaged(&self.path, Some(page.0 as u64), cause)
    }

    /// Has every page be checked again when it is next read.
    pub fn forget_checks(&self) {
        self.forgotten_at.store(self.opened.elapsed().as_millis() as u64, Relaxed);
        self.checked.clear();
    }

    /// The same, if any check may have outlived its time.
    pub fn forget_old_checks(&self) {
        if self.opened.elapsed() >= Duration::from_millis(self.forgotten_at.load(Relaxed)) + CHECK_LIFETIME {
            self.forget_checks();
        }
    }

    /// Some bytes of the data pages.
    #[inline]
    pub fn read(&self, bytes: Range<usize>, log: Option<&PageLog>) -> Result<&[u8]> {
        let Some(found) = self.map[..self.data_pages * PAGE_SIZE].get(bytes.clone()) else {
            return Err(Error::damaged(&self.path, None, "a region reaches past the end of the file"));
        };
        for page in PageNo::all_holding(bytes) {
            if let Some(log) = log {
                log.insert(page);
                log.insert(self.checksum_page(page));
            }
            if !self.is_checked(page) {
                self.check(page)?;
            }
        }
        Ok(found)
    }

    /// Asks the kernel for the pages of a range that have not been used lately.
    #[inline]
    pub fn prefetch(&self, bytes: Range<usize>) {
        if bytes.len() <= PAGE_SIZE && self.warm_streak.load(Relaxed) >= WARM_STREAK {
            return;
        }
        let mut unused =
            PageNo::all_holding(bytes).filter(|&page| page.0 < self.data_pages && !self.is_checked(page));
        if let Some(first) = unused.next() {
            let last = unused.next_back().unwrap_or(first);
            self.map.prefetch(first.bytes().start..last.bytes().end);
        }
    }

    /// Asks the processor for a few bytes that will be read in a moment.
    #[inline]
    pub fn warm(&self, bytes: Range<usize>) {
        for line in bytes.start / CACHE_LINE..bytes.end.div_ceil(CACHE_LINE) {
            prefetch_index::prefetch_index(&*self.map, CACHE_LINE * line);
        }
    }

    /// The checksum that the file records for a data page.
    pub fn checksum(&self, page: PageNo) -> Result<u32> {
        let holder = self.checksum_page(page);
        let (sums, _) = self.map[holder.bytes()].as_chunks();
        if !self.is_checked(holder) {
            self.accept(
                holder,
                sums[..SUMS_PER_PAGE].as_flattened(),
                u32::from_le_bytes(sums[SUMS_PER_PAGE]),
            )?;
        }
        Ok(u32::from_le_bytes(sums[page.0 % SUMS_PER_PAGE]))
    }

    fn checksum_page(&self, page: PageNo) -> PageNo {
        PageNo(self.data_pages + page.0 / SUMS_PER_PAGE)
    }

    /// Whether a page has been used lately.
    #[inline]
    pub fn is_checked(&self, page: PageNo) -> bool {
        self.checked.contains(page)
    }

    #[cold]
    fn check(&self, page: PageNo) -> Result<()> {
        let start = Instant::now();
        self.accept(page, &self.map[page.bytes()], self.checksum(page)?)?;
        // Threads may lose each other's counts, which only delays a hint.
        let streak = self.warm_streak.load(Relaxed);
        if start.elapsed() > DISK_WAIT {
            self.warm_streak.store(0, Relaxed);
        } else if streak < WARM_STREAK {
            self.warm_streak.store(streak + 1, Relaxed);
        }
        Ok(())
    }

    fn accept(&self, page: PageNo, bytes: &[u8], checksum: u32) -> Result<()> {
        if crc32fast::hash(bytes) != checksum {
            return Err(self.damaged(page, "the page does not match its checksum"));
        }
        self.checked.insert(page);
        Ok(())
    }
}
