//! Many addresses, packed so that a snapshot can hide them all at once.

use crate::RowAddress;

/// A set of stored shapes, for [`Snapshot::hide_all`](crate::Snapshot::hide_all). It is smallest and quickest if
/// its addresses are inserted in their order.
#[derive(Clone, Debug, Default)]
pub struct AddressSet {
    pub(super) words: Vec<Word>,
}

/// Some of 64 rows that lie together: a bit for each, and the address of the last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word {
    pub last: RowAddress,
    pub bits: u64,
}

impl Word {
    /// Which 64 rows of its segment it stands for.
    pub fn index(self) -> usize {
        self.last.row.index() / 64
    }
}

impl AddressSet {
    /// Adds a shape.
    pub fn insert(&mut self, address: RowAddress) {
        let new = Word { last: address, bits: 1 << (address.row.0 % 64) };
        match self.words.last_mut() {
            Some(word) if word.last.segment() == address.segment() && word.index() == new.index() => {
                word.last = word.last.max(address);
                word.bits |= new.bits;
            }
            _ => self.words.push(new),
        }
    }
}
