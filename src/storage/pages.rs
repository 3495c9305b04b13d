//! The one place that hands out a segment's bytes. It checks each page on first use, and logs it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use std::time::{Duration, Instant};

use memmap2::Mmap;
use zerocopy::FromBytes;

use super::{PAGE_SIZE, map};
use crate::{Error, Result};

/// A checksum page holds this many pages' checksums, and then its own.
pub(super) const SUMS_PER_PAGE: usize = PAGE_SIZE / 4 - 1;

/// A first use that takes longer than this has waited for the disk.
const DISK_WAIT: Duration = Duration::from_micros(25);

/// After this many that have not, asking for a page or two costs more than it saves.
const WARM_STREAK: u64 = 200;

/// A page's place in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PageNo(pub usize);

impl PageNo {
    pub fn holding(byte: usize) -> Self {
        Self(byte / PAGE_SIZE)
    }

    pub fn bytes(self) -> Range<usize> {
        self.0 * PAGE_SIZE..(self.0 + 1) * PAGE_SIZE
    }

    fn bit(self) -> (usize, u64) {
        (self.0 / 64, 1 << (self.0 % 64))
    }
}

/// A mapped file of data pages, followed by the pages that hold their checksums.
pub(crate) struct Pages {
    path: PathBuf,
    map: Mmap,
    data_pages: usize,
    /// A bit for each page that has passed its check in this process.
    checked: Vec<AtomicU64>,
    /// How many first uses in a row have found their page in memory.
    warm_streak: AtomicU64,
}

impl Pages {
    /// The size of a file with this many data pages.
    pub fn with_checksums(data_pages: usize) -> usize {
        data_pages + data_pages.div_ceil(SUMS_PER_PAGE)
    }

    /// Takes a file that should be `pages` long.
    pub fn new(path: PathBuf, map: Mmap, pages: u64) -> Result<Self> {
        let expected = pages.saturating_mul(PAGE_SIZE as u64);
        let count = map.len() / PAGE_SIZE;
        let data_pages = count - count.div_ceil(SUMS_PER_PAGE + 1);
        if map.len() as u64 != expected || Self::with_checksums(data_pages) != count {
            let cause = format!("the file is {} bytes long, and should be {expected}", map.len());
            return Err(Error::damaged(&path, None, cause));
        }
        map::expect_random_access(&map);
        let checked = (0..count.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        Ok(Self { path, map, data_pages, checked, warm_streak: AtomicU64::new(0) })
    }

    pub fn data_pages(&self) -> usize {
        self.data_pages
    }

    pub fn damaged(&self, page: PageNo, cause: impl ToString) -> Error {
        Error::damaged(&self.path, Some(page.0 as u64), cause)
    }

    /// Some bytes of the data pages.
    #[inline]
    pub fn read(&self, bytes: Range<usize>, log: Option<&PageLog>) -> Result<&[u8]> {
        let Some(found) = self.map[..self.data_pages * PAGE_SIZE].get(bytes.clone()) else {
            return Err(Error::damaged(&self.path, None, "a region reaches past the end of the file"));
        };
        for page in pages_of(bytes) {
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

    /// Asks the kernel for the pages of a range that this process has yet to use.
    #[inline]
    pub fn prefetch(&self, bytes: Range<usize>) {
        if bytes.len() <= PAGE_SIZE && self.warm_streak.load(Relaxed) >= WARM_STREAK {
            return;
        }
        let mut unused = pages_of(bytes).filter(|&page| page.0 < self.data_pages && !self.is_checked(page));
        if let Some(first) = unused.next() {
            map::prefetch(&self.map, first.bytes().start..unused.next_back().unwrap_or(first).bytes().end);
        }
    }

    /// Asks the processor for a few bytes that will be read in a moment.
    #[inline]
    pub fn warm(&self, bytes: Range<usize>) {
        (bytes.start / 64..bytes.end.div_ceil(64))
            .for_each(|line| prefetch_index::prefetch_index(&self.map, 64 * line));
    }

    /// The checksum that the file records for a data page.
    pub fn checksum(&self, page: PageNo) -> Result<u32> {
        let holder = self.checksum_page(page);
        let sum = |slot: usize| {
            u32::read_from_prefix(&self.map[holder.bytes()][4 * slot..]).map_or(0, |read| read.0)
        };
        if !self.is_checked(holder) {
            self.accept(holder, &self.map[holder.bytes()][..4 * SUMS_PER_PAGE], sum(SUMS_PER_PAGE))?;
        }
        Ok(sum(page.0 % SUMS_PER_PAGE))
    }

    fn checksum_page(&self, page: PageNo) -> PageNo {
        PageNo(self.data_pages + page.0 / SUMS_PER_PAGE)
    }

    /// Whether this process has used a page.
    pub fn is_checked(&self, page: PageNo) -> bool {
        let (word, bit) = page.bit();
        self.checked[word].load(Relaxed) & bit != 0
    }

    #[cold]
    fn check(&self, page: PageNo) -> Result<()> {
        let start = Instant::now();
        self.accept(page, &self.map[page.bytes()], self.checksum(page)?)?;
        // Threads may lose each other's counts, which only delays a hint.
        match self.warm_streak.load(Relaxed) {
            _ if start.elapsed() > DISK_WAIT => self.warm_streak.store(0, Relaxed),
            streak @ ..WARM_STREAK => self.warm_streak.store(streak + 1, Relaxed),
            _ => {}
        }
        Ok(())
    }

    fn accept(&self, page: PageNo, bytes: &[u8], checksum: u32) -> Result<()> {
        if crc32fast::hash(bytes) != checksum {
            return Err(self.damaged(page, "the page does not match its checksum"));
        }
        let (word, bit) = page.bit();
        self.checked[word].fetch_or(bit, Relaxed);
        Ok(())
    }
}

fn pages_of(bytes: Range<usize>) -> impl DoubleEndedIterator<Item = PageNo> {
    let end = if bytes.is_empty() { 0 } else { bytes.end.div_ceil(PAGE_SIZE) };
    (bytes.start / PAGE_SIZE..end).map(PageNo)
}

/// The distinct pages of one file that one query has used. A page's checksum page counts with it, even if
/// an earlier query did the check, so the log does not depend on what came before.
pub(crate) struct PageLog(Vec<AtomicU64>);

impl PageLog {
    pub fn new(pages: &Pages) -> Self {
        Self(pages.checked.iter().map(|_| AtomicU64::new(0)).collect())
    }

    fn insert(&self, page: PageNo) {
        let (word, bit) = page.bit();
        // One thread runs a query, so this need not be one atomic step.
        self.0[word].store(self.0[word].load(Relaxed) | bit, Relaxed);
    }

    /// In file order.
    pub fn pages(&self) -> impl Iterator<Item = PageNo> {
        self.0.iter().map(|word| word.load(Relaxed)).enumerate().filter(|&(_, bits)| bits != 0).flat_map(
            |(word, bits)| {
                std::iter::successors(Some(bits), |bits| Some(bits & (bits - 1)).filter(|&rest| rest != 0))
                    .map(move |bits| PageNo(64 * word + bits.trailing_zeros() as usize))
            },
        )
    }
}
