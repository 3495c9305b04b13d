//! The shapes of a segment to be, spooled in the order in which they came.

use std::path::Path;

use super::record::{put_item, take_item};
use super::{Reader, Record, StoredOutline, lookup};
use crate::Result;
use crate::shape::Dims;
use crate::storage::{Row, Spool, Spooled};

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
    series: Spooled<f32>,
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
        self.offsets.extend(&[(self.records.len() + self.item.len()) as u64])?;
        put_item(&mut self.item, &self.body);
        self.records.extend(&self.item)?;
        self.outlines.extend(outline.map_or(&[], |outline| outline.0))?;
        self.lookup_entries += lookup::entries(record, Row(0)).count();
        self.polynomials.extend(polynomial)?;
        self.series.extend(series)
    }

    /// Adds a shape from a segment.
    pub fn copy(&mut self, reader: Reader, row: Row) -> Result<()> {
        let (record, outline) = reader.record_and_outline(row)?;
        self.push(reader.finite_series(row)?, reader.polynomial_words(row)?, &record, outline)
    }

    /// Adds all of another draft's shapes.
    pub fn append(&mut self, other: Self) -> Result<()> {
        let other = other.finish()?;
        (0..other.len()).try_for_each(|index| {
            let (record, outline) = other.record(index);
            let outline = outline
                .map(|offset| &other.outlines[offset..])
                .map(|rest| StoredOutline(&rest[..StoredOutline::size(rest)]));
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
