//! The shapes of a segment to be, spooled as they come.

use std::path::Path;

use super::partition::Entry;
use super::record::{put_item, take_item};
use super::{Reader, Record, Region, StoredOutline, lookup};
use crate::Result;
use crate::progress::Tally;
use crate::shape::Dims;
use crate::storage::{Row, RowSet, Spool, Spooled};

/// Rows that are asked of the disk at a time.
const AHEAD: usize = 4096;

pub(crate) struct Draft {
    dims: Dims,
    series: Spool<f32>,
    polynomials: Spool<f32>,
    offsets: Spool<u64>,
    records: Spool<u8>,
    outlines: Spool<u8>,
    lookup_entries: usize,
    /// The last source and its place in `records`. A file's shapes come together, so this is all it takes
    /// to store each source once.
    source: Option<(String, usize)>,
    body: Vec<u8>,
    item: Vec<u8>,
}

/// A finished draft.
pub(crate) struct Arrivals {
    pub dims: Dims,
    pub(super) series: Spooled<f32>,
    polynomials: Spooled<f32>,
    pub(super) offsets: Spooled<u64>,
    pub(super) records: Spooled<u8>,
    pub(super) outlines: Spooled<u8>,
    pub(super) lookup_entries: usize,
}

impl Draft {
    pub fn new(dir: &Path, dims: Dims) -> Self {
        Self {
            dims,
            series: Spool::new(dir),
            polynomials: Spool::new(dir),
            offsets: Spool::new(dir),
            records: Spool::new(dir),
            outlines: Spool::new(dir),
            lookup_entries: 0,
            source: None,
            body: Vec::new(),
            item: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// `polynomial` is empty for every shape or for none. After an error the draft must be dropped.
    pub fn push(
        &mut self,
        series: &[f32],
        polynomial: &[f32],
        record: &Record,
        outline: Option<StoredOutline>,
    ) -> Result<()> {
        let offset = self.push_record(record, outline)?;
        self.push_series(series, polynomial, offset)
    }

    /// Returns its offset. The order of the records is the order in which shapes count as added.
    fn push_record(&mut self, record: &Record, outline: Option<StoredOutline>) -> Result<u64> {
        self.item.clear();
        if let Some(source) = record.source
            && self.source.as_ref().is_none_or(|(last, _)| last != source)
        {
            self.source = Some((source.to_owned(), self.records.len()));
            put_item(&mut self.item, source.as_bytes());
        }
        let source = record.source.and(self.source.as_ref()).map(|&(_, offset)| offset);
        self.body.clear();
        record.encode(source, outline.map(|_| self.outlines.len()), &mut self.body);
        let offset = (self.records.len() + self.item.len()) as u64;
        put_item(&mut self.item, &self.body);
        self.records.extend(&self.item)?;
        self.outlines.extend(outline.map_or(&[], |outline| outline.0))?;
        self.lookup_entries += lookup::entries(record, Row(0)).count();
        Ok(offset)
    }

    fn push_series(&mut self, series: &[f32], polynomial: &[f32], record_offset: u64) -> Result<()> {
        self.offsets.extend(&[record_offset])?;
        self.polynomials.extend(polynomial)?;
        self.series.extend(series)
    }

    /// Adds a segment's shapes but the deleted ones. Records and series are each read from front to back.
    pub fn copy(&mut self, reader: Reader, deleted: &RowSet, tally: &Tally) -> Result<()> {
        let mut offsets = vec![0; reader.layout.rows];
        for rows in reader.shown_by_arrival(deleted)?.chunks(AHEAD) {
            reader.prefetch_outlines(rows);
            for &row in rows {
                let (record, outline) = reader.record_and_outline(row)?;
                offsets[row.index()] = self.push_record(&record, outline)?;
            }
        }
        reader.prefetch_region(Region::Polynomials);
        for (row, offset) in reader.layout.all_rows().zip(offsets) {
            if row.index().is_multiple_of(AHEAD) {
                reader.prefetch_series(row.index()..(row.index() + 2 * AHEAD).min(reader.layout.rows));
                tally.add(AHEAD.min(reader.layout.rows - row.index()))?;
            }
            if !deleted.contains(row) {
                self.push_series(reader.finite_series(row)?, reader.polynomial_words(row)?, offset)?;
            }
        }
        Ok(())
    }

    /// Adds all of a draft that has copied no segment.
    pub fn append(&mut self, other: Self) -> Result<()> {
        let other = other.finish()?;
        (0..other.len()).try_for_each(|index| {
            let (record, outline) = other.record(index);
            let outline = outline.map(|offset| &other.outlines[offset..]).map(|rest| {
                StoredOutline(&rest[..StoredOutline::size(rest).expect("the draft wrote this outline")])
            });
            self.push(other.series(index), other.polynomial(index), &record, outline)
        })
    }

    pub(super) fn finish(self) -> Result<Arrivals> {
        Ok(Arrivals {
            dims: self.dims,
            series: self.series.finish()?,
            polynomials: self.polynomials.finish()?,
            offsets: self.offsets.finish()?,
            records: self.records.finish()?,
            outlines: self.outlines.finish()?,
            lookup_entries: self.lookup_entries,
        })
    }
}

impl Arrivals {
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    pub fn series(&self, index: usize) -> &[f32] {
        &self.series[index * self.dims.values()..][..self.dims.values()]
    }

    /// The series of some entries, each asked of the disk and then of the memory before it is needed.
    pub(super) fn all_series<'a>(&'a self, entries: &[Entry]) -> impl Iterator<Item = &'a [f32]> + use<'a> {
        let starts = entries.iter().map(|entry| entry.arrival as usize * self.dims.values());
        let places: Vec<_> = starts.map(|start| start..start + self.dims.values()).collect();
        self.series.fetch(&places);
        let all = &*self.series;
        (0..places.len()).map(move |index| {
            for item in places.get(index + 2).cloned().unwrap_or_default().step_by(16).take(32) {
                prefetch_index::prefetch_index(all, item);
            }
            &all[places[index].clone()]
        })
    }

    pub fn polynomial(&self, index: usize) -> &[f32] {
        let words = self.polynomials.len() / self.len();
        &self.polynomials[index * words..][..words]
    }

    /// The record, and the offset of its outline.
    pub fn record(&self, index: usize) -> (Record<'_>, Option<usize>) {
        let record = Record::decode(self.offsets[index] as usize, |offset| {
            Ok(take_item(&mut &self.records[offset..]))
        });
        record.ok().flatten().expect("the draft wrote this record")
    }
}
