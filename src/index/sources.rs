//! The sources that an index's shapes came from, found by name or by place.

use super::Snapshot;
use crate::Result;
use crate::codec::Record;
use crate::segment::Reader;
use crate::shape::Origin;
use crate::storage::Row;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StoredSource {
    pub name: String,
    /// `None` if it was no file, or was stored in format 1.
    pub origin: Option<Origin>,
}

impl Snapshot {
    pub(crate) fn sources_named(&self, name: &str) -> Result<Vec<StoredSource>> {
        self.sources_of(|reader| reader.find_source(name))
    }

    pub(crate) fn sources_at(&self, place: &str) -> Result<Vec<StoredSource>> {
        self.sources_of(|reader| reader.find_place(place))
    }

    /// All of them, whatever the snapshot's filter. One may come more than once.
    pub(crate) fn sources(&self) -> Result<Vec<StoredSource>> {
        self.sources_of(|reader| reader.rows_as_added(&Default::default()))
    }

    fn sources_of(&self, rows_of: impl Fn(Reader) -> Result<Vec<Row>>) -> Result<Vec<StoredSource>> {
        let mut sources = Vec::<StoredSource>::new();
        for (reader, entry) in self.readers(&[]).zip(&self.state.manifest.segments) {
            for row in rows_of(reader)?.into_iter().filter(|&row| !entry.deleted.contains(row)) {
                let Record { source: Some(name), origin, .. } = reader.record(row)? else { continue };
                let is_same = |last: &StoredSource| {
                    last.name == name && last.origin.as_ref().map(Origin::borrowed) == origin
                };
                if !sources.last().is_some_and(is_same) {
                    sources.push(StoredSource { name: name.to_owned(), origin: origin.map(Origin::owned) });
                }
            }
        }
        Ok(sources)
    }
}
