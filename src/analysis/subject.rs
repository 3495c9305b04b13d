//! What a search asks about: a new shape, or a stored one.

use crate::{Answer, Measurer, Query, Result, RowAddress, Shape, Snapshot};

#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    New(&'a Shape),
    /// By its id. It is never its own hit.
    Stored(&'a str),
}

impl Subject<'_> {
    pub fn search(self, query: Query) -> Result<Answer> {
        match self {
            Self::New(shape) => query.search(shape),
            Self::Stored(id) => query.search_id(id),
        }
    }

    pub fn measurer(self, query: Query) -> Result<Measurer> {
        match self {
            Self::New(shape) => query.measure_from_shape(shape),
            Self::Stored(id) => query.measure_from(query.snapshot().address_of(id)?),
        }
    }

    pub fn address(self, snapshot: &Snapshot) -> Result<Option<RowAddress>> {
        match self {
            Self::New(_) => Ok(None),
            Self::Stored(id) => snapshot.address_of(id).map(Some),
        }
    }
}
