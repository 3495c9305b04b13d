//! The operating system's file system.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::Duration;

use super::background::Background;
use super::disk::{Lock, ScratchFile};
use super::lock::FileLock;
use super::map::Mapping;
use super::{Disk, DiskFile, sync};

pub(crate) struct RealDisk;

impl RealDisk {
    /// Opening a named pipe would wait for ever.
    pub(super) fn open_regular(path: &Path) -> io::Result<File> {
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        File::open(path)
    }
}

impl Disk for RealDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(File::create_new(path)?))
    }

    fn create_scratch(&self, dir: &Path) -> io::Result<Box<dyn ScratchFile>> {
        Ok(Box::new(tempfile::tempfile_in(dir)?))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        outlasting_other_users(|| Self::open_regular(path))?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn map(&self, path: &Path) -> io::Result<Mapping> {
        Mapping::of_file(&Self::open_regular(path)?)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        outlasting_other_users(|| fs::rename(from, to))
    }

    fn renames_over_directories(&self) -> bool {
        cfg!(unix)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn create_dir(&self, path: &Path, like: &Path) -> io::Result<()> {
        fs::create_dir(path)?;
        match fs::metadata(like) {
            Ok(like) => fs::set_permissions(path, like.permissions()),
            Err(_) => Ok(()),
        }
    }

    fn remove_empty_dir(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir(path)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir_all(path)
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        sync::directory(dir)
    }

    fn lock(&self, path: &Path, wait: bool) -> io::Result<Option<Lock>> {
        Ok(FileLock::take(path, wait)?.map(|lock| Box::new(lock) as Lock))
    }

    fn batch_bytes(&self) -> usize {
        4 << 20
    }
}

/// Windows may refuse a name for a moment while another program uses it: a reader of the manifest, a writer that is
/// replacing it, or a virus scanner. This tries again for about a second.
fn outlasting_other_users<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const ERROR_SHARING_VIOLATION: i32 = 32;
    const LONGEST_PAUSE: Duration = Duration::from_millis(512);
    let is_busy = |error: &io::Error| {
        error.kind() == ErrorKind::PermissionDenied || error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)
    };
    let mut pause = Duration::from_millis(1);
    loop {
        match attempt() {
            Err(error) if cfg!(windows) && is_busy(&error) && pause <= LONGEST_PAUSE => {
                std::thread::sleep(pause)
            }
            outcome => return outcome,
        }
        pause *= 2;
    }
}

impl DiskFile for File {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.seek(SeekFrom::Start(offset))?;
        self.write_all(bytes)
    }

    fn start_early_sync(&mut self) -> io::Result<Background<()>> {
        let file = self.try_clone()?;
        Background::start(move || {
            sync::file_data(&file)?;
            uncache_later_pages(&file);
            Ok(())
        })
    }

    fn sync(self: Box<Self>) -> io::Result<()> {
        sync::file(&self)
    }
}

/// Drops a huge file's later pages from the cache, where they would push out the spool that they are made from.
/// The regions that every query reads come first, and stay.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn uncache_later_pages(file: &File) {
    #[cfg(target_os = "linux")]
    {
        const KEPT_BYTES: u64 = 2 << 30;
        // Advice that fails only costs speed.
        let _ = rustix::fs::fadvise(file, KEPT_BYTES, None, rustix::fs::Advice::DontNeed);
    }
}

impl ScratchFile for File {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.write_all(bytes)
    }

    fn into_map(self: Box<Self>) -> io::Result<Mapping> {
        Mapping::of_file(&self)
    }
}
