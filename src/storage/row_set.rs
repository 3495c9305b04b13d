//! Rows, and sets of them.

use std::ops::Range;

/// A shape's position in its segment. Rows run through the cells in order, and through each cell's run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Row(pub u32);

impl Row {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// This row alone.
    pub fn as_range(self) -> Range<usize> {
        self.index()..self.index() + 1
    }
}

/// A bit for each row, which a search can lay over a leaf sixteen rows at a time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RowSet {
    words: Vec<u64>,
    len: usize,
}

impl RowSet {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn contains(&self, row: Row) -> bool {
        self.sixteen_from(row) & 1 != 0
    }

    /// Returns whether the row is new to the set.
    pub fn insert(&mut self, row: Row) -> bool {
        let before = self.len;
        self.insert_word(row.index() / 64, 1 << (row.0 % 64));
        self.len > before
    }

    /// The bits of `first` and the fifteen rows after it.
    pub fn sixteen_from(&self, first: Row) -> u16 {
        let word = |index: usize| u128::from(self.words.get(index).copied().unwrap_or(0));
        let index = first.index() / 64;
        let two_words = word(index + 1) << 64 | word(index);
        (two_words >> (first.0 % 64)) as u16
    }

    /// Adds the rows `64 · index + bit`.
    pub fn insert_word(&mut self, index: usize, bits: u64) {
        self.words.resize(self.words.len().max(index + 1), 0);
        self.len += (bits & !self.words[index]).count_ones() as usize;
        self.words[index] |= bits;
    }

    /// The words that have a bit set, with their indices.
    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        self.words.iter().copied().enumerate().filter(|&(_, bits)| bits != 0)
    }
}
