//! An open index, which gives snapshots and writers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Info, Options, Snapshot, Writer};
use crate::storage::{Disk, FileName, RealDisk, Transaction};
use crate::{Error, Result};

/// A directory of shapes. Any number of threads and processes can read it while one writes.
pub struct Index {
    disk: Arc<dyn Disk>,
    path: PathBuf,
    /// The last snapshot, whose open segments the next one shares.
    latest: Mutex<Snapshot>,
}

impl Index {
    /// Creates an empty index where nothing is, or an empty directory is. To create one that appears
    /// together with its shapes or not at all, use [`Writer::create`].
    pub fn create(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Writer::create(&path, options)?.commit()?;
        Self::open(path)
    }

    /// Opens an index. This reads the manifest and a few pages of each segment, and writes nothing.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_on(Arc::new(RealDisk), path.as_ref())
    }

    pub(super) fn open_on(disk: Arc<dyn Disk>, path: &Path) -> Result<Self> {
        let latest = Mutex::new(Snapshot::load(&*disk, path, None)?);
        Ok(Self { disk, path: path.to_owned(), latest })
    }

    /// Whether `path` is a directory with any of an index's files in it. A damaged index is an index.
    pub fn exists(path: impl AsRef<Path>) -> bool {
        FileName::list(&RealDisk, path.as_ref()).is_ok_and(|files| !files.is_empty())
    }

    /// The directory.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The index as of its last commit, by any process. This never waits for a writer.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let previous = self.latest.lock().clone();
        let snapshot = Snapshot::load(&*self.disk, &self.path, Some(&previous))?;
        *self.latest.lock() = snapshot.clone();
        Ok(snapshot)
    }

    /// Starts a change. If another writer is at work, in this process or another, waits for it to finish.
    pub fn writer(&self) -> Result<Writer> {
        self.writer_or_wait(|| ())
    }

    /// The same, but calls `on_wait` first if it has to wait.
    pub fn writer_or_wait(&self, on_wait: impl FnOnce()) -> Result<Writer> {
        self.begin(|| {
            on_wait();
            Ok(())
        })
    }

    /// The same, but gives `None` if it would have to wait.
    pub fn try_writer(&self) -> Result<Option<Writer>> {
        match self.begin(|| Err(Error::Interrupted)) {
            Err(Error::Interrupted) => Ok(None),
            begun => begun.map(Some),
        }
    }

    fn begin(&self, on_wait: impl FnOnce() -> Result<()>) -> Result<Writer> {
        let (transaction, manifest) = Transaction::begin(self.disk.clone(), &self.path, on_wait)?;
        let previous = self.latest.lock().clone();
        let before = Snapshot::of_manifest(&*self.disk, &self.path, manifest, Some(&previous))?;
        *self.latest.lock() = before.clone();
        Ok(Writer::new(transaction, before))
    }

    /// Reads the whole index afresh, and [verifies](Snapshot::verify) it.
    pub fn verify(&self) -> Result<Info> {
        Snapshot::load(&*self.disk, &self.path, None)?.verify(&())
    }
}

impl std::fmt::Debug for Index {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Index").field(&self.path).finish()
    }
}
