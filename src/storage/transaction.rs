//! One writer's hold on a directory, and the steps that publish its work. format-spec.md argues why a
//! crash between any two of them is safe.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::{DEVICE_ERROR, Lock};
use super::unfinished::{self, Unfinished};
use super::{Disk, DiskFile, FileName, Manifest, PageWriter, SpoolSite, manifest_codec};
use crate::error::At;
use crate::{Error, Result};

/// A left-over file with a higher number than this is no segment of ours, and does not move the count on.
const LARGEST_SEGMENT_NUMBER: u64 = 1 << 60;

/// Dropped without a commit, it removes what it wrote.
pub(crate) struct Transaction {
    disk: Arc<dyn Disk>,
    /// The index.
    home: PathBuf,
    /// Where files are written: `home`, or a hidden sibling of it while the index is being created.
    dir: PathBuf,
    next_segment: u64,
    /// Files that no manifest names yet.
    unpublished: Vec<FileName>,
    /// Is given up early only to move or remove the hidden sibling, in which its file lies.
    lock: Option<Lock>,
    /// A forked child must leave its parent's files alone.
    process: u32,
}

/// A segment that is being written.
pub(crate) struct NewSegment {
    pub number: u64,
    pub writer: PageWriter,
}

impl Transaction {
    /// Starts a new index, which appears at `home` only when it is whole.
    pub fn create(disk: Arc<dyn Disk>, home: &Path) -> Result<Self> {
        let is_vacant = match disk.list(home) {
            Ok(names) => names.is_empty(),
            Err(error) if error.kind() == ErrorKind::NotADirectory => false,
            Err(error) if error.kind() == ErrorKind::NotFound => true,
            Err(error) => return Err(error).at(home),
        };
        let Some(name) = home.file_name().filter(|_| is_vacant) else {
            return Err(Error::Exists { path: home.to_owned() });
        };
        // A checksum of the name, because the name itself may already be as long as a name can be.
        let prefix = format!(".ridx-{:08x}-", crc32fast::hash(name.as_encoded_bytes()));
        let parent = parent_of(home);
        remove_abandoned(&*disk, parent, &prefix).at(parent)?;

        let mut transaction = Self::new(disk, home, &random_path(parent, &prefix), None);
        transaction.make_hidden_dir().at(home)?;
        Ok(transaction)
    }

    /// Takes the lock of an index, calling `on_wait` first if another writer has it, and clears away what
    /// a crashed writer left.
    pub fn begin(
        disk: Arc<dyn Disk>,
        home: &Path,
        on_wait: impl FnOnce() -> Result<()>,
    ) -> Result<(Self, Manifest)> {
        let lock_path = FileName::Lock.within(home);
        let mut lock = disk.lock(&lock_path, false).at(&lock_path)?;
        if lock.is_none() {
            on_wait()?;
            lock = disk.lock(&lock_path, true).at(&lock_path)?;
        }
        let manifest = Manifest::load(&*disk, home)?;
        let mut transaction = Self::new(disk, home, home, lock);
        transaction.recover(&manifest)?;
        Ok((transaction, manifest))
    }

    fn new(disk: Arc<dyn Disk>, home: &Path, dir: &Path, lock: Option<Lock>) -> Self {
        let process = std::process::id();
        Self {
            disk,
            home: home.to_owned(),
            dir: dir.to_owned(),
            next_segment: 1,
            unpublished: Vec::new(),
            lock,
            process,
        }
    }

    fn make_hidden_dir(&mut self) -> io::Result<()> {
        let mut unfinished = unfinished::hold();
        unfinished.add(&self.dir);
        self.disk.create_dir(&self.dir, &self.home)?;
        self.lock = self.disk.lock(&FileName::Lock.within(&self.dir), true)?;
        Ok(())
    }

    /// The last writer may have died between a rename and its sync. What we see must be durable before we build on it,
    /// or remove files that the manifest before it needs.
    fn recover(&mut self, manifest: &Manifest) -> Result<()> {
        if manifest.generation == 1 {
            let parent = self.home.join("..");
            match self.disk.sync_dir(&parent) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
                synced => synced.at(&parent)?,
            }
        }
        let dead = dead_files(&*self.disk, &self.home, manifest).at(&self.home)?;
        if !dead.is_empty() {
            self.disk.sync_dir(&self.home).at(&self.home)?;
        }
        self.next_segment = manifest.next_segment;
        for file in dead {
            let path = file.within(&self.home);
            let removed = self.disk.remove(&path);
            match file {
                // Windows keeps a segment that a reader has mapped. It is in nobody's way, and a later writer removes it.
                FileName::Segment(number @ ..LARGEST_SEGMENT_NUMBER) => {
                    self.next_segment = self.next_segment.max(number + 1);
                }
                _ => removed.at(&path)?,
            }
        }
        Ok(())
    }

    pub fn disk(&self) -> &dyn Disk {
        &*self.disk
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn spool_site(&self) -> SpoolSite {
        SpoolSite { disk: self.disk.clone(), dir: self.dir.clone() }
    }

    pub fn new_segment(&mut self) -> Result<NewSegment> {
        let number = self.next_segment;
        self.next_segment += 1;
        let name = FileName::Segment(number);
        let writer =
            PageWriter::new(name.within(&self.home), self.create_file(name)?, self.disk.batch_bytes());
        Ok(NewSegment { number, writer })
    }

    /// Makes `manifest` the index's next generation. The caller must hold none of this transaction's files open.
    pub fn commit(mut self, mut manifest: Manifest) -> Result<()> {
        manifest.generation += 1;
        manifest.next_segment = self.next_segment;
        // No manifest may name a segment whose own name could still be lost.
        if !self.is_creating() && !self.unpublished.is_empty() {
            self.disk.sync_dir(&self.dir).at(&self.dir)?;
        }
        let next = FileName::NextManifest.within(&self.dir);
        let current = FileName::Manifest.within(&self.dir);
        let mut file = self.create_file(FileName::NextManifest)?;
        file.write_at(0, &manifest_codec::encode(&manifest)).at(&next)?;
        file.sync().at(&next)?;

        let mut unfinished = unfinished::hold();
        if self.is_creating() {
            self.disk.rename(&next, &current).at(&self.home)?;
            self.disk.sync_dir(&self.dir).at(&self.home)?;
            // Once it has its name, another writer may be at work in it.
            remove_dead_files(&*self.disk, &self.dir, &manifest);
            self.lock = None;
            self.make_room()?;
            self.publish(&self.dir.clone(), &self.home.clone(), &mut unfinished)
        } else {
            self.publish(&next, &current, &mut unfinished)?;
            remove_dead_files(&*self.disk, &self.home, &manifest);
            Ok(())
        }
    }

    fn is_creating(&self) -> bool {
        self.dir != self.home
    }

    /// Removes an empty directory that the new index is to replace, where a rename would not.
    fn make_room(&self) -> Result<()> {
        if self.disk.renames_over_directories() {
            return Ok(());
        }
        match self.disk.remove_empty_dir(&self.home) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(refusal(error, &self.home)),
            _ => Ok(()),
        }
    }

    /// The rename that is the commit, and the sync that makes it last.
    fn publish(&mut self, from: &Path, to: &Path, unfinished: &mut Unfinished) -> Result<()> {
        let renamed = match self.disk.rename(from, to) {
            Err(error) if self.has_surely_failed(&error, from) => return Err(refusal(error, to)),
            renamed => renamed,
        };
        // From here on a manifest may name our files, so they stay.
        unfinished.forget(&self.dir);
        self.unpublished.clear();
        self.dir = self.home.clone();
        let synced = renamed.and_then(|()| self.disk.sync_dir(parent_of(to)));
        synced.map_err(|cause| Error::CommitUncertain { path: self.home.clone(), cause })
    }

    /// POSIX promises that a failed rename changed nothing, unless the device failed. But NFS can do a rename, lose the
    /// reply, and fail when it is asked again.
    fn has_surely_failed(&self, error: &io::Error, from: &Path) -> bool {
        let is_from = |name: &String| Some(name.as_ref()) == from.file_name();
        let is_still_there = || self.disk.list(parent_of(from)).is_ok_and(|names| names.iter().any(is_from));
        error.raw_os_error() != Some(DEVICE_ERROR) && is_still_there()
    }

    fn create_file(&mut self, name: FileName) -> Result<Box<dyn DiskFile>> {
        let path = name.within(&self.dir);
        let mut unfinished = unfinished::hold();
        let file = self.disk.create(&path).at(&path)?;
        unfinished.add(&path);
        self.unpublished.push(name);
        Ok(file)
    }
}

/// Whatever cannot be removed here, the next writer removes.
impl Drop for Transaction {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            return;
        }
        let mut unfinished = unfinished::hold();
        if self.is_creating() {
            self.lock = None;
            let _ = self.disk.remove_dir(&self.dir);
        } else {
            for file in &self.unpublished {
                let _ = self.disk.remove(&file.within(&self.dir));
            }
        }
        unfinished.forget(&self.dir);
    }
}

/// Why a name could not be taken.
fn refusal(error: io::Error, path: &Path) -> Error {
    match error.kind() {
        ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists | ErrorKind::NotADirectory => {
            Error::Exists { path: path.to_owned() }
        }
        _ => Error::Io { path: path.to_owned(), cause: error },
    }
}

fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn random_path(parent: &Path, prefix: &str) -> PathBuf {
    // Forked children draw the same numbers, so the process is in the name too.
    parent.join(format!("{prefix}{:016x}", fastrand::u64(..) ^ u64::from(std::process::id())))
}

/// Removes the hidden directories of creators that died.
///
/// A live creator is without its lock for a moment, just before it renames its directory into place. So each is first
/// renamed here too: only one rename can succeed, and no half-removed directory can become an index.
fn remove_abandoned(disk: &dyn Disk, parent: &Path, prefix: &str) -> io::Result<()> {
    for name in disk.list(parent)?.iter().filter(|name| name.starts_with(prefix)) {
        let abandoned = parent.join(name);
        let is_unlocked = matches!(disk.lock(&FileName::Lock.within(&abandoned), false), Ok(Some(_)));
        let claimed = random_path(parent, prefix);
        if is_unlocked && disk.rename(&abandoned, &claimed).is_ok() {
            let _ = disk.remove_dir(&claimed);
        }
    }
    Ok(())
}

/// The files of ours that `manifest` has no use for.
fn dead_files(disk: &dyn Disk, dir: &Path, manifest: &Manifest) -> io::Result<Vec<FileName>> {
    let mut files = FileName::list(disk, dir)?;
    files.retain(|file| match *file {
        FileName::Segment(number) => manifest.segments.iter().all(|segment| segment.number != number),
        FileName::NextManifest => true,
        FileName::Manifest | FileName::Lock => false,
    });
    Ok(files)
}

/// Whatever cannot be removed now, the next writer removes.
fn remove_dead_files(disk: &dyn Disk, dir: &Path, manifest: &Manifest) {
    for file in dead_files(disk, dir, manifest).unwrap_or_default() {
        let _ = disk.remove(&file.within(dir));
    }
}
