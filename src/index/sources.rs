//! The sources that an index's shapes came from, found by name, by place or by fingerprint.

use super::Snapshot;
use crate::Result;
use crate::codec::Record;
use crate::segment::Reader;
use crate::shape::Origin;
use crate::storage::{Row, RowSet};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StoredSource {
    pub name: String,
    /// `None` if it was no file, or was stored in format 1.
    pub origin: Option<Origin>,
}

impl Snapshot {
    pub(crate) fn sources_named(&self, name: &str) -> Result<Vec<StoredSource>> {
        self.live_sources(|reader| reader.find_source(name))
    }

    pub(crate) fn sources_at(&self, place: &str) -> Result<Vec<StoredSource>> {
        self.live_sources(|reader| reader.find_place(place))
    }

    pub(crate) fn sources_with(&self, fingerprint: u32) -> Result<Vec<StoredSource>> {
        self.live_sources(|reader| reader.find_fingerprint(fingerprint))
    }

    /// All of them, even of shapes that are deleted or filtered out. One may come more than once.
    pub(crate) fn sources(&self) -> Result<Vec<StoredSource>> {
        self.sources_of(|reader, _| reader.rows_as_added(&RowSet::default()))
    }

    fn live_sources(&self, find: impl Fn(Reader) -> Result<Vec<Row>>) -> Result<Vec<StoredSource>> {
        self.sources_of(|reader, deleted| {
            Ok(find(reader)?.into_iter().filter(|&row| !deleted.contains(row)).collect())
        })
    }

    fn sources_of(&self, rows_of: impl Fn(Reader, &RowSet) -> Result<Vec<Row>>) -> Result<Vec<StoredSource>> {
        let mut sources = Vec::<StoredSource>::new();
        for (reader, entry) in self.readers(&[]).zip(&self.state.manifest.segments) {
            for row in rows_of(reader, &entry.deleted)? {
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
