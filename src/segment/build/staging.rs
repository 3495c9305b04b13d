//! The shapes of a segment to be, spooled as they come.

use std::borrow::Cow;
use std::ops::Range;

use super::partition::SortItem;
use crate::Result;
use crate::codec::Record;
use crate::codec::record::{Links, put_item, put_origin, take_item};
use crate::progress::Tally;
use crate::segment::{Reader, Region, StoredOutline, lookup};
use crate::shape::{Dims, Origin, Projection};
use crate::storage::{Row, RowSet, Spool, SpoolSite, Spooled};

/// Rows that are asked of the disk at a time.
const READ_AHEAD: usize = 4096;

/// The start of a series is asked of the memory this many series before it is used.
const SERIES_AHEAD: usize = 2;
const VALUES_PER_CACHE_LINE: usize = 16;
const CACHE_LINES_AHEAD: usize = 32;

/// Takes shapes in. After an error it must be dropped.
pub(crate) struct Staging {
    dims: Dims,
    series: Spool<f32>,
    polynomials: Spool<f32>,
    offsets: Spool<u64>,
    records: Spool<u8>,
    outlines: Spool<u8>,
    lookup_entries: usize,
    /// A file's shapes come together, so this is all it takes to store each source once.
    last_source: Option<StagedSource>,
    /// Buffers for one record, and for the items that it adds to the heap.
    body: Vec<u8>,
    items: Vec<u8>,
}

struct StagedSource {
    name: String,
    origin: Option<Origin>,
    /// With no outline.
    links: Links,
}

/// Gives the shapes back, by their position in the order of arrival.
pub(super) struct Staged {
    pub dims: Dims,
    pub series: Spooled<f32>,
    polynomials: Spooled<f32>,
    pub offsets: Spooled<u64>,
    pub records: Spooled<u8>,
    pub outlines: Spooled<u8>,
    pub lookup_entries: usize,
}

impl Staging {
    pub fn new(site: &SpoolSite, dims: Dims) -> Self {
        Self {
            dims,
            series: Spool::new(site),
            polynomials: Spool::new(site),
            offsets: Spool::new(site),
            records: Spool::new(site),
            outlines: Spool::new(site),
            lookup_entries: 0,
            last_source: None,
            body: Vec::new(),
            items: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// `polynomial` is empty for every shape or for none.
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
        self.items.clear();
        let to_source = record.source.map(|name| self.links_to(name, record.origin)).unwrap_or_default();
        let links = Links { outline_offset: outline.map(|_| self.outlines.len()), ..to_source };
        self.body.clear();
        record.encode(links, &mut self.body);
        let offset = self.records.len() + self.items.len();
        put_item(&mut self.items, &self.body);
        self.records.extend(&self.items)?;
        if let Some(outline) = outline {
            self.outlines.extend(outline.0)?;
        }
        self.lookup_entries += lookup::entries(record, Row(0)).count();
        Ok(offset as u64)
    }

    /// Adds items for the source and its origin, unless the last record had the same.
    fn links_to(&mut self, name: &str, origin: Option<Origin<&str>>) -> Links {
        if let Some(last) = &self.last_source
            && last.name == name
            && last.origin.as_ref().map(Origin::borrowed) == origin
        {
            return last.links;
        }
        let mut links = Links { source_offset: Some(self.records.len()), ..Links::default() };
        put_item(&mut self.items, name.as_bytes());
        if let Some(origin) = origin {
            links.origin_offset = Some(self.records.len() + self.items.len());
            put_origin(&mut self.items, origin);
        }
        self.last_source =
            Some(StagedSource { name: name.to_owned(), origin: origin.map(Origin::owned), links });
        links
    }

    fn push_series(&mut self, series: &[f32], polynomial: &[f32], record_offset: u64) -> Result<()> {
        self.offsets.extend(&[record_offset])?;
        self.polynomials.extend(polynomial)?;
        self.series.extend(series)
    }

    /// Adds a segment's shapes but the deleted ones. Records and series are each read from front to back. With a
    /// `projection`, their traits are made afresh.
    pub fn copy(
        &mut self,
        reader: Reader,
        deleted: &RowSet,
        projection: Option<&Projection>,
        tally: &Tally,
    ) -> Result<()> {
        let count = reader.layout.rows;
        let mut new_offsets = vec![0; count];
        // Damage that was copied would get a new checksum, and never be found again.
        reader.forget_checks();
        for rows in reader.rows_as_added(deleted)?.chunks(READ_AHEAD) {
            reader.prefetch_outlines(rows);
            for &row in rows {
                let record = reader.record(row)?;
                new_offsets[row.index()] = self.push_record(&record, reader.outline(&record)?)?;
            }
            tally.check()?;
        }
        reader.prefetch_region(Region::Polynomials);
        for first in (0..count).step_by(READ_AHEAD) {
            reader.prefetch_series(first..(first + 2 * READ_AHEAD).min(count));
            let rows = first..(first + READ_AHEAD).min(count);
            tally.add(rows.len())?;
            for row in rows.map(|row| Row(row as u32)).filter(|&row| !deleted.contains(row)) {
                let mut series = Cow::from(reader.finite_series(row)?);
                if let Some(projection) = projection {
                    series = self.reprojected(&series, &projection.traits(&reader.statistics(row)?)).into();
                }
                self.push_series(&series, reader.polynomial_words(row)?, new_offsets[row.index()])?;
            }
        }
        Ok(())
    }

    /// A signature with other projected traits. Those of the holes and the size, which follow them, stay.
    fn reprojected(&self, series: &[f32], projected: &[f64]) -> Vec<f32> {
        let others = &series[series.len() - (self.dims.traits - projected.len())..];
        let mut changed = series[..self.dims.points()].to_vec();
        changed.extend(projected.iter().map(|&value| value as f32));
        changed.extend(others);
        changed
    }

    /// Adds all the shapes of another that has copied no segment.
    pub fn append(&mut self, other: Self, tally: &Tally) -> Result<()> {
        let other = other.finish()?;
        for arrival in 0..other.len() {
            if arrival.is_multiple_of(READ_AHEAD) {
                tally.check()?;
            }
            let record = other.record(arrival);
            self.push(other.series(arrival), other.polynomial(arrival), &record, other.outline(&record))?;
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Staged> {
        Ok(Staged {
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

impl Staged {
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    pub fn series(&self, arrival: usize) -> &[f32] {
        &self.series[self.values_of(arrival)]
    }

    fn values_of(&self, arrival: usize) -> Range<usize> {
        arrival * self.dims.values()..(arrival + 1) * self.dims.values()
    }

    /// The series of some items, each asked of the disk and then of the memory before it is needed.
    pub fn series_of<'a>(&'a self, items: &[SortItem]) -> impl Iterator<Item = &'a [f32]> + use<'a> {
        let ranges: Vec<_> = items.iter().map(|item| self.values_of(item.arrival as usize)).collect();
        self.series.fetch(&ranges);
        let values = &*self.series;
        (0..ranges.len()).map(move |index| {
            if let Some(ahead) = ranges.get(index + SERIES_AHEAD) {
                for value in ahead.clone().step_by(VALUES_PER_CACHE_LINE).take(CACHE_LINES_AHEAD) {
                    prefetch_index::prefetch_index(values, value);
                }
            }
            &values[ranges[index].clone()]
        })
    }

    pub fn polynomial(&self, arrival: usize) -> &[f32] {
        let words = self.polynomials.len() / self.len();
        &self.polynomials[arrival * words..][..words]
    }

    pub fn record(&self, arrival: usize) -> Record<'_> {
        let item = |offset: usize| Ok(take_item(&mut &self.records[offset..]));
        let record = Record::decode(self.offsets[arrival] as usize, item);
        record.ok().flatten().expect("this record was staged")
    }

    fn outline(&self, record: &Record) -> Option<StoredOutline<'_>> {
        let bytes = &self.outlines[record.outline_offset?..];
        let size = StoredOutline::size(bytes).expect("this outline was staged");
        Some(StoredOutline(&bytes[..size]))
    }
}
