//! Reading shapes back out of an index.

use super::Snapshot;
use super::space::PLACE_MARK;
use crate::codec::Record;
use crate::segment::StoredOutline;
use crate::{Metadata, Outline, Result, RowAddress};

/// Shapes asked of the disk at a time.
const READ_AHEAD: usize = 1024;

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
    /// The traits that follow those channels, if the signature has any.
    pub traits: Vec<f32>,
    /// What the traits of the `detailed` signature are made from. Learning does not change these.
    pub statistics: Vec<f32>,
    /// If it came as an outline, in the source's coordinates or on the index's map: its vertices, or 512 evenly spaced points if
    /// it had more. So too for each hole.
    pub outline: Option<Outline>,
}

impl Snapshot {
    /// The shape with this id.
    pub fn get(&self, id: &str) -> Result<Option<StoredShape>> {
        match self.find(id, &[])? {
            Some(address) if !self.hidden(address.segment()).contains(address.row) => {
                self.stored(address).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The shape with this id, whatever a filter says of it. It is an error if there is none.
    pub fn require(&self, id: &str) -> Result<StoredShape> {
        self.stored(self.find_known(id, &[])?)
    }

    /// Every shape, in the order in which they were added.
    pub fn shapes(&self) -> impl Iterator<Item = Result<StoredShape>> {
        (0..self.state.segments.len()).flat_map(|segment| self.shapes_of(segment))
    }

    fn shapes_of(&self, segment: usize) -> impl Iterator<Item = Result<StoredShape>> {
        let reader = self.reader(segment, None);
        let (rows, failure) = match reader.rows_as_added(self.hidden(segment)) {
            Ok(rows) => (rows, None),
            Err(error) => (Vec::new(), Some(Err(error))),
        };
        let shapes = (0..rows.len()).map(move |index| {
            if index.is_multiple_of(READ_AHEAD) {
                let batch = &rows[index..rows.len().min(index + READ_AHEAD)];
                for row in batch {
                    reader.prefetch_series(row.as_range());
                }
                reader.prefetch_outlines(batch);
            }
            self.stored(RowAddress::new(segment, rows[index]))
        });
        failure.into_iter().chain(shapes)
    }

    pub(super) fn stored(&self, address: RowAddress) -> Result<StoredShape> {
        self.stop.check()?;
        let reader = self.reader(address.segment(), None);
        let record = reader.record(address.row)?;
        let metadata = self.metadata(address, &record)?;
        let place_mark = metadata.get(PLACE_MARK).map(ToString::to_string);
        let outline = reader.outline(&record)?;
        let (series, traits) = reader.series(address.row)?.split_at(self.points());
        Ok(StoredShape {
            statistics: outline.and_then(StoredOutline::statistics).unwrap_or_default(),
            outline: outline.map(|outline| self.space().show(outline.decode(), place_mark)),
            metadata,
            id: record.id,
            label: record.label.map(str::to_owned),
            source: record.source.map(str::to_owned),
            series: series.to_vec(),
            traits: traits.to_vec(),
        })
    }

    /// The fields of the record that lies at `address`, by name.
    pub(super) fn metadata(&self, address: RowAddress, record: &Record) -> Result<Metadata> {
        let mut metadata = Metadata::new();
        for field in &record.fields {
            let Some(name) = self.state.manifest.fields.get(field.number) else {
                let reader = self.reader(address.segment(), None);
                return Err(reader.damaged_record(address.row, "a field has no name in the manifest"));
            };
            metadata.insert(name.clone(), field.value.into());
        }
        Ok(metadata)
    }
}
