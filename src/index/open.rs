//! Opens a path for reading, whether it holds one index or a folder of shards, and follows its commits.

use std::path::Path;

use super::{Index, Shards, Snapshot};
use crate::Result;
use crate::storage::RealDisk;

impl Snapshot {
    /// The last commit of an index, or of all the [`Shards`] in a folder as if they were one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        match Shards::find(&path) {
            Some(shards) => shards.snapshot(),
            None => Self::load(&RealDisk, path.as_ref(), None),
        }
    }

    /// Whether `path` is an index or a folder of shards, even a damaged one.
    pub fn exists(path: impl AsRef<Path>) -> bool {
        Index::exists(&path) || Shards::find(&path).is_some()
    }

    /// Whether nothing has been committed at its path since it was taken. This reads a few bytes of each manifest, and
    /// goes by no clock.
    pub fn is_current(&self) -> bool {
        let shards = &self.state.shards;
        if shards.is_empty() {
            return self.state.manifest.is_still_in(self.path());
        }
        let is_known = |path: &Path| shards.binary_search_by(|shard| shard.path().cmp(path)).is_ok();
        let listing = Shards::list_in(self.path(), is_known);
        let has_same_shards =
            listing.is_ok_and(|listing| listing.shards.iter().eq(shards.iter().map(Self::path)));
        has_same_shards && shards.iter().all(Self::is_current)
    }

    /// The last commit at the same path, without a filter. Segments that are still there stay open.
    pub fn refreshed(&self) -> Result<Self> {
        match Shards::find(self.path()) {
            Some(shards) => shards.snapshot_after(&self.state.shards),
            None => Self::load(&RealDisk, self.path(), Some(self).filter(|_| self.state.shards.is_empty())),
        }
    }
}
