//! What is searched: segments, and the rows of them that may be returned.

use std::ops::RangeInclusive;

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
    pub size_limit: Option<SizeLimit<'a>>,
}

/// The rows of a segment that are about as large as the query.
#[derive(Clone, Copy)]
pub(crate) struct SizeLimit<'a> {
    /// For each row.
    pub areas: &'a [f64],
    pub allowed: &'a RangeInclusive<f64>,
}

impl SizeLimit<'_> {
    pub fn allows(self, row: Row) -> bool {
        self.areas.get(row.index()).is_some_and(|area| self.allowed.contains(area))
    }
}

impl Target<'_> {
    /// Whether a row may be returned.
    pub(super) fn shows(&self, row: Row) -> bool {
        !self.hidden.contains(row)
            && self.query_row != Some(row)
            && self.size_limit.is_none_or(|limit| limit.allows(row))
    }

    pub(super) fn shows_every_row(&self) -> bool {
        self.hidden.is_empty() && self.query_row.is_none() && self.size_limit.is_none()
    }

    /// Of some bits for sixteen rows, those of the rows that may be returned.
    pub(super) fn shown_of_sixteen(&self, first: Row, bits: u16) -> u16 {
        let query_bit = self.query_row.and_then(|row| 1_u16.checked_shl(row.0.wrapping_sub(first.0)));
        let mut shown = bits & !(self.hidden.sixteen_from(first) | query_bit.unwrap_or(0));
        if let Some(limit) = self.size_limit {
            let mut untried = shown;
            while untried != 0 {
                let bit = untried.trailing_zeros();
                shown ^= u16::from(!limit.allows(Row(first.0 + bit))) << bit;
                untried &= untried - 1;
            }
        }
        shown
    }

    pub(super) fn address(&self, row: Row) -> RowAddress {
        RowAddress::new(self.number, row)
    }
}
