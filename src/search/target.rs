//! What is searched: segments, and the rows of them that may be returned.

use crate::segment::Reader;
use crate::storage::{Row, RowSet};

/// A stored shape, by where it lies. It is far cheaper than an id to keep, compare and search from.
///
/// It holds only for the [`Snapshot`](crate::Snapshot) that gave it, and for others that are filtered from the same
/// one. Addresses sort in the order of the files, where like shapes lie together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowAddress {
    segment: u32,
    pub(crate) row: Row,
}

impl RowAddress {
    pub(crate) fn new(segment: usize, row: Row) -> Self {
        Self { segment: segment as u32, row }
    }

    /// The segment's position in the snapshot.
    pub(crate) fn segment(self) -> usize {
        self.segment as usize
    }
}

/// A segment to search.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    /// Its position among the targets.
    pub number: usize,
    pub reader: Reader<'a>,
    /// Deleted, or filtered out.
    pub hidden: &'a RowSet,
    /// The query itself, if it is stored here.
    pub query_row: Option<Row>,
}

impl Target<'_> {
    /// Whether a row may be returned.
    pub(super) fn shows(&self, row: Row) -> bool {
        !self.hidden.contains(row) && self.query_row != Some(row)
    }

    pub(super) fn shows_every_row(&self) -> bool {
        self.hidden.is_empty() && self.query_row.is_none()
    }

    /// A bit for each of sixteen rows that may be returned.
    pub(super) fn shows_sixteen(&self, first: Row) -> u16 {
        let query_bit = self.query_row.and_then(|row| 1_u16.checked_shl(row.0.wrapping_sub(first.0)));
        !(self.hidden.sixteen_from(first) | query_bit.unwrap_or(0))
    }

    pub(super) fn address(&self, row: Row) -> RowAddress {
        RowAddress::new(self.number, row)
    }
}
