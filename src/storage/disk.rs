//! All that ridx asks of a file system, so that tests can put one that crashes in its place.

use std::any::Any;
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use memmap2::Mmap;

use super::background::Background;

/// Holds a lock until it is dropped, or its process dies.
pub(crate) type Lock = Box<dyn Any + Send + Sync>;

pub(crate) trait Disk: Send + Sync {
    /// Creates a file, and fails if the name is taken.
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>>;
    fn map(&self, path: &Path) -> io::Result<Mmap>;
    fn list(&self, dir: &Path) -> io::Result<Vec<String>>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Creates a directory, with the permissions of `like` if that exists.
    fn create_dir(&self, path: &Path, like: &Path) -> io::Result<()>;
    /// Removes a directory and the files in it.
    fn remove_dir(&self, path: &Path) -> io::Result<()>;
    /// Makes the names in a directory durable.
    #[cfg_attr(test, track_caller)]
    fn sync_dir(&self, dir: &Path) -> io::Result<()>;
    /// Locks a file, creating it if need be. `None` if another holds it and `wait` is false.
    fn lock(&self, path: &Path, wait: bool) -> io::Result<Option<Lock>>;
}

/// A file that is being written.
pub(crate) trait DiskFile: Send {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()>;
    /// Makes the contents durable. After a failure they are lost, so there is no second try.
    #[cfg_attr(test, track_caller)]
    fn sync(self: Box<Self>) -> io::Result<()>;
}

pub(crate) struct RealDisk;

impl Disk for RealDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(RealFile { file: File::create_new(path)?, unsynced: 0, syncing: None }))
    }

    fn map(&self, path: &Path) -> io::Result<Mmap> {
        // Opening a named pipe would wait for ever.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        super::map::map(&File::open(path)?)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn create_dir(&self, path: &Path, like: &Path) -> io::Result<()> {
        fs::create_dir(path)?;
        fs::metadata(like).map_or(Ok(()), |like| fs::set_permissions(path, like.permissions()))
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir_all(path)
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        // Only Unix lets `File::open` open a directory.
        if cfg!(unix) { File::open(dir)?.sync_all() } else { Ok(()) }
    }

    fn lock(&self, path: &Path, wait: bool) -> io::Result<Option<Lock>> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if wait => file.lock()?,
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        Ok(Some(Box::new(file)))
    }
}

/// A large file goes to the disk while it is still being written, so that its last sync is short.
struct RealFile {
    file: File,
    unsynced: usize,
    syncing: Option<Background<()>>,
}

impl RealFile {
    const SYNC_EVERY: usize = 64 << 20;

    /// The kernel reports a lost write to one sync only, so this result must not be dropped.
    fn wait(&mut self) -> io::Result<()> {
        self.syncing.take().map_or(Ok(()), Background::wait)
    }
}

/// Drops a huge file's later pages from the cache, where they would push out the spool that they are made from.
/// The regions that every query reads come first, and stay.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn uncache(file: &File) {
    // Advice that fails only costs speed.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, 2 << 30, None, rustix::fs::Advice::DontNeed);
}

impl DiskFile for RealFile {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.write_all(bytes)?;
        self.unsynced += bytes.len();
        if self.unsynced >= Self::SYNC_EVERY && self.syncing.as_ref().is_none_or(Background::is_done) {
            let file = self.wait().and_then(|()| self.file.try_clone())?;
            (self.unsynced, self.syncing) =
                (0, Some(Background::start(move || file.sync_data().map(|()| uncache(&file)))?));
        }
        Ok(())
    }

    fn sync(mut self: Box<Self>) -> io::Result<()> {
        self.wait()?;
        self.file.sync_all()
    }
}
