//! Opens a path for reading, whether it holds one index or a folder of shards.

use std::path::Path;

use super::{Index, Snapshot, shards};
use crate::Result;
use crate::storage::RealDisk;

impl Snapshot {
    /// The last commit of an index, or of every index in a folder of shards as if they were one. Shards must
    /// agree in their settings, and should share no id.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_after(path.as_ref(), None)
    }

    /// The last commit at the same path, without a filter. Segments that are still there stay open.
    pub fn refreshed(&self) -> Result<Self> {
        Self::open_after(self.path(), Some(self))
    }

    fn open_after(path: &Path, previous: Option<&Self>) -> Result<Self> {
        let shards = shards::list(path)?;
        if shards.is_empty() { Self::load(&RealDisk, path, previous) } else { shards::join(path, &shards) }
    }

    /// Whether `path` is an index or a folder of shards, even a damaged one.
    pub fn exists(path: impl AsRef<Path>) -> bool {
        Index::exists(&path) || shards::list(path.as_ref()).is_ok_and(|shards| !shards.is_empty())
    }
}
