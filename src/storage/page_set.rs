//! Pages by number, and sets of them that threads can share.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::PAGE_SIZE;

/// A page's position in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PageNo(pub usize);

impl PageNo {
    pub fn holding(byte: usize) -> Self {
        Self(byte / PAGE_SIZE)
    }

    /// Those that hold any of some bytes.
    pub(super) fn all_holding(bytes: Range<usize>) -> impl DoubleEndedIterator<Item = Self> {
        let end = if bytes.is_empty() { 0 } else { bytes.end.div_ceil(PAGE_SIZE) };
        (bytes.start / PAGE_SIZE..end).map(Self)
    }

    pub fn bytes(self) -> Range<usize> {
        self.0 * PAGE_SIZE..(self.0 + 1) * PAGE_SIZE
    }
}

const WORD_BITS: usize = u64::BITS as usize;

/// A bit for each page of a file.
pub(super) struct PageSet(Vec<AtomicU64>);

impl PageSet {
    pub fn new(pages: usize) -> Self {
        Self((0..pages.div_ceil(WORD_BITS)).map(|_| AtomicU64::new(0)).collect())
    }

    #[inline]
    pub fn contains(&self, page: PageNo) -> bool {
        self.word(page).load(Relaxed) & bit(page) != 0
    }

    pub fn insert(&self, page: PageNo) {
        self.word(page).fetch_or(bit(page), Relaxed);
    }

    pub fn clear(&self) {
        for word in &self.0 {
            word.store(0, Relaxed);
        }
    }

    #[inline]
    fn word(&self, page: PageNo) -> &AtomicU64 {
        &self.0[page.0 / WORD_BITS]
    }
}

#[inline]
fn bit(page: PageNo) -> u64 {
    1 << (page.0 % WORD_BITS)
}

/// The distinct pages of one file that one query has used. A page's checksum page counts with it, even if
/// an earlier query did the check, so the log does not depend on what came before.
pub(crate) struct PageLog(PageSet);

impl PageLog {
    pub(super) fn new(pages: usize) -> Self {
        Self(PageSet::new(pages))
    }

    #[inline]
    pub(super) fn insert(&self, page: PageNo) {
        // One thread runs a query, so this need not be one atomic step.
        let word = self.0.word(page);
        word.store(word.load(Relaxed) | bit(page), Relaxed);
    }

    /// In file order.
    pub fn pages(&self) -> impl Iterator<Item = PageNo> {
        let Self(PageSet(words)) = self;
        let used = words.iter().map(|word| word.load(Relaxed)).enumerate().filter(|&(_, bits)| bits != 0);
        used.flat_map(|(index, mut bits)| {
            (0..bits.count_ones()).map(move |_| {
                let page = PageNo(WORD_BITS * index + bits.trailing_zeros() as usize);
                bits &= bits - 1;
                page
            })
        })
    }
}
