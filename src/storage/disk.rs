//! All that ridx asks of a file system, so that tests can put one that crashes in its place.
//!
//! Its users keep to the stricter rules of Windows: they rename or remove nothing that they hold open or mapped, and
//! allow for others who do.

use std::any::Any;
use std::io;
use std::path::Path;

use super::background::Background;
use super::map::Mapping;

/// The code of an error in the device itself: `EIO`, or Windows's `ERROR_IO_DEVICE`.
pub(super) const DEVICE_ERROR: i32 = if cfg!(windows) { 1117 } else { 5 };

/// Holds a lock until it is dropped, or its process dies.
pub(crate) type Lock = Box<dyn Any + Send + Sync>;

pub(crate) trait Disk: Send + Sync {
    /// Creates a file, and fails if the name is taken.
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>>;
    /// Creates a file in `dir` that goes when it is closed.
    fn create_scratch(&self, dir: &Path) -> io::Result<Box<dyn ScratchFile>>;
    /// The whole of a small file, which is closed again at once.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    fn map(&self, path: &Path) -> io::Result<Mapping>;
    fn list(&self, dir: &Path) -> io::Result<Vec<String>>;
    /// Replaces any file at `to`.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Whether a rename replaces an empty directory too.
    fn renames_over_directories(&self) -> bool;
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Creates a directory, with the permissions of `like` if that exists.
    fn create_dir(&self, path: &Path, like: &Path) -> io::Result<()>;
    fn remove_empty_dir(&self, path: &Path) -> io::Result<()>;
    /// Removes a directory and the files in it.
    fn remove_dir(&self, path: &Path) -> io::Result<()>;
    /// Makes the names in a directory durable.
    #[cfg_attr(test, track_caller)]
    fn sync_dir(&self, dir: &Path) -> io::Result<()>;
    /// Locks a file, creating it if need be. `None` if another holds it and `wait` is false.
    fn lock(&self, path: &Path, wait: bool) -> io::Result<Option<Lock>>;
    /// The bytes that are worth one write in the background.
    fn batch_bytes(&self) -> usize;
}

/// A file that is being written.
pub(crate) trait DiskFile: Send {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()>;
    /// Starts sending what has been written to the disk. The kernel reports a lost write to one sync only, so the result
    /// must not be dropped.
    fn start_early_sync(&mut self) -> io::Result<Background<()>>;
    /// Makes the contents durable. After a failure they are lost, so there is no second try.
    #[cfg_attr(test, track_caller)]
    fn sync(self: Box<Self>) -> io::Result<()>;
}

/// A file that is written from front to back, and then read as one slice.
pub(crate) trait ScratchFile: Send {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()>;
    fn into_map(self: Box<Self>) -> io::Result<Mapping>;
}
