//! Reading shapes back out of an index.

use super::Snapshot;
use crate::Result;
use crate::segment::{Reader, Record};
use crate::shape::{Metadata, Outline};
use crate::storage::Row;

/// Shapes asked of the disk at a time.
pub(super) const BATCH: usize = 1024;

/// A shape as an index holds it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoredShape {
    /// Its name.
    pub id: String,
    /// Its class.
    pub label: Option<String>,
    /// The file that it came from.
    pub source: Option<String>,
    /// Its fields.
    pub metadata: Metadata,
    /// Its signature, channel after channel.
    pub series: Vec<f32>,
    /// If it came as an outline, in the source's coordinates: its vertices, or 512 evenly spaced points if
    /// it had more.
    pub outline: Option<Outline>,
}

impl Snapshot {
    /// The shape with this id.
    pub fn get(&self, id: &str) -> Result<Option<StoredShape>> {
        let found = self.find(id, &[])?.filter(|&(segment, row)| !self.hidden(segment).contains(row));
        found.map(|(segment, row)| self.stored(self.reader(segment, None), row)).transpose()
    }

    /// The shape with this id, whatever a filter says of it. It is an error if there is none.
    pub fn require(&self, id: &str) -> Result<StoredShape> {
        let (segment, row) = self.find(id, &[])?.ok_or_else(|| self.unknown_id(id))?;
        self.stored(self.reader(segment, None), row)
    }

    /// Every shape, in the order in which they were added.
    pub fn shapes(&self) -> impl Iterator<Item = Result<StoredShape>> {
        self.readers(&[]).enumerate().flat_map(move |(number, reader)| {
            let (rows, failure) = match reader.shown_by_arrival(self.hidden(number)) {
                Ok(rows) => (rows, None),
                Err(error) => (Vec::new(), Some(Err(error))),
            };
            failure.into_iter().chain((0..rows.len()).map(move |index| {
                if index % BATCH == 0 {
                    let batch = &rows[index..rows.len().min(index + BATCH)];
                    batch.iter().for_each(|row| reader.prefetch_series(row.index()..row.index() + 1));
                    reader.prefetch_outlines(batch);
                }
                self.stored(reader, rows[index])
            }))
        })
    }

    pub(super) fn stored(&self, reader: Reader, row: Row) -> Result<StoredShape> {
        let (record, outline) = reader.record_and_outline(row)?;
        Ok(StoredShape {
            metadata: self.metadata(reader, row, &record)?,
            id: record.id,
            label: record.label.map(str::to_owned),
            source: record.source.map(str::to_owned),
            series: reader.series(row)?.to_vec(),
            outline: outline.map(|outline| outline.decode()),
        })
    }

    pub(super) fn metadata(&self, reader: Reader, row: Row, record: &Record) -> Result<Metadata> {
        let names = &self.state.manifest.fields;
        let named = record.fields.iter().map(|&(name, field)| Some((names.get(name)?.clone(), field.into())));
        named
            .collect::<Option<_>>()
            .ok_or_else(|| reader.damaged_record(row, "a field has no name in the manifest"))
    }
}
