//! Reads records and outlines, which lie in the order in which the shapes were added.

use rayon::slice::ParallelSliceMut;

use super::{Reader, Region, StoredOutline};
use crate::codec::Record;
use crate::codec::record::{LONGEST_LENGTH, take_number};
use crate::shape::Ring;
use crate::storage::{Row, RowSet, SegmentEntry};
use crate::{Error, Result};

impl<'a> Reader<'a> {
    pub fn record(self, row: Row) -> Result<Record<'a>> {
        let decoded = Record::decode(self.record_offset(row)?, |offset| self.item(offset))?;
        let mut record = decoded.ok_or_else(|| self.damaged_record(row, "a record is malformed"))?;
        if let Some(numbers) = self.field_numbers {
            for field in &mut record.fields {
                field.number = numbers.get(field.number).copied().unwrap_or(usize::MAX);
            }
        }
        Ok(record)
    }

    /// The outline of one of this segment's records, if it has one.
    pub fn outline(self, record: &Record) -> Result<Option<StoredOutline<'a>>> {
        let Some(offset) = record.outline_offset else { return Ok(None) };
        let bytes = |size: usize| self.array(Region::Outlines, offset..offset.saturating_add(size));
        let Some(size) = StoredOutline::size(bytes(StoredOutline::PREFIX)?) else {
            return Err(self.damaged(
                Region::Outlines,
                offset,
                "an outline has an unknown frame, or too few points",
            ));
        };
        Ok(Some(StoredOutline(bytes(size)?)))
    }

    /// The same, ready to be fitted to another, and flipped if `mirrored`.
    pub fn ring(self, record: &Record, mirrored: bool) -> Result<Option<Ring>> {
        Ok(self.outline(record)?.and_then(|outline| outline.ring(mirrored)))
    }

    /// Starts reading every record.
    pub fn prefetch_records(self) {
        self.prefetch_region(Region::Offsets);
        self.prefetch_region(Region::Records);
    }

    /// Of a row in an index with the `detailed` signature.
    pub fn statistics(self, row: Row) -> Result<Vec<f32>> {
        let statistics = self.outline(&self.record(row)?)?.and_then(StoredOutline::statistics);
        statistics.ok_or_else(|| self.damaged_record(row, "a shape lacks its statistics"))
    }

    /// The rows that are not hidden, in the order in which the shapes were added. That is the order of their
    /// records too, so this starts reading those.
    pub fn rows_as_added(self, hidden: &RowSet) -> Result<Vec<Row>> {
        const ROW_BITS: u32 = SegmentEntry::MAX_ROWS.ilog2();
        self.prefetch_records();
        let offsets: &[u64] = self.array(Region::Offsets, 0..self.layout.rows)?;
        // An offset has at most 40 bits and a row 24, so one number sorts by the first and carries the second.
        let pack = |row: Row| offsets[row.index()] << ROW_BITS | u64::from(row.0);
        let mut packed = Vec::with_capacity(self.layout.rows - hidden.len());
        packed.extend(self.layout.all_rows().filter(|&row| !hidden.contains(row)).map(pack));
        packed.par_sort_unstable();
        Ok(packed.iter().map(|&packed| Row(packed as u32 % SegmentEntry::MAX_ROWS)).collect())
    }

    /// Starts reading the outlines of some rows that are in the order in which they were added.
    pub fn prefetch_outlines(self, rows: &[Row]) {
        let offset = |&row: &Row| self.record(row).ok()?.outline_offset;
        if self.len_of::<u8>(Region::Outlines) > 0
            && let Some(first) = rows.iter().find_map(offset)
            && let Some(last) = rows.iter().rev().find_map(offset)
        {
            self.prefetch::<u8>(Region::Outlines, first..last.saturating_add(StoredOutline::PREFIX));
        }
    }

    /// Blames the page that holds a row's record.
    pub fn damaged_record(self, row: Row, cause: impl ToString) -> Error {
        match self.record_offset(row) {
            Ok(offset) => self.damaged(Region::Records, offset, cause),
            Err(error) => error,
        }
    }

    /// Rises with the order in which shapes were added.
    pub fn record_offset(self, row: Row) -> Result<usize> {
        Ok(self.array::<u64>(Region::Offsets, row.as_range())?[0] as usize)
    }

    /// `None` if its length is malformed.
    fn item(self, offset: usize) -> Result<Option<&'a [u8]>> {
        let prefix_end = offset.saturating_add(LONGEST_LENGTH).min(self.len_of::<u8>(Region::Records));
        let mut prefix: &[u8] = self.array(Region::Records, offset..prefix_end)?;
        let Some(length) = take_number(&mut prefix) else { return Ok(None) };
        let start = prefix_end - prefix.len();
        self.array(Region::Records, start..start.saturating_add(length)).map(Some)
    }
}
