//! One writer's hold on a directory, and the steps that publish its work. format-spec.md argues why a
//! crash between any two of them is safe.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::Lock;
use super::{Disk, DiskFile, FileName, Manifest, manifest_codec};
use crate::error::At;
use crate::{Error, Result};

/// POSIX promises that a failed `rename` changed nothing, unless it failed with this.
const EIO: i32 = 5;

/// Dropped without a commit, it removes what it wrote.
pub(crate) struct Transaction {
    disk: Arc<dyn Disk>,
    /// The index.
    home: PathBuf,
    /// Where files are written: `home`, or a sibling of it while the index is being created.
    dir: PathBuf,
    next_segment: u64,
    /// Files that no manifest names yet.
    unpublished: Vec<FileName>,
    _lock: Lock,
}

impl Transaction {
    /// Starts a new index, which appears at `home` only when it is whole.
    pub fn create(disk: Arc<dyn Disk>, home: &Path) -> Result<Self> {
        let vacant = match disk.list(home) {
            Ok(names) => names.is_empty(),
            Err(error) if error.kind() == ErrorKind::NotADirectory => false,
            Err(error) if error.kind() == ErrorKind::NotFound => true,
            Err(error) => return Err(error).at(home),
        };
        let name =
            home.file_name().filter(|_| vacant).ok_or_else(|| Error::Exists { path: home.to_owned() })?;

        // A checksum of the name, because the name itself may already be as long as a name can be.
        let prefix = format!(".ridx-{:08x}-", crc32fast::hash(name.as_encoded_bytes()));
        let parent = parent_of(home);
        for sibling in disk.list(parent).at(parent)?.iter().filter(|sibling| sibling.starts_with(&prefix)) {
            let abandoned = parent.join(sibling);
            if let Ok(Some(_unused)) = disk.lock(&FileName::Lock.within(&abandoned), false) {
                let _ = disk.remove_dir(&abandoned);
            }
        }
        let dir = parent.join(format!("{prefix}{:016x}", fastrand::u64(..)));
        let lock = disk.create_dir(&dir, home).and_then(|()| wait_for(&*disk, &dir));
        let _lock = lock.inspect_err(|_| drop(disk.remove_dir(&dir))).at(home)?;
        Ok(Self { disk, home: home.to_owned(), dir, next_segment: 1, unpublished: Vec::new(), _lock })
    }

    /// Takes the lock of an index, calling `on_wait` first if another writer has it, and clears away what
    /// a crashed writer left.
    pub fn begin(
        disk: Arc<dyn Disk>,
        home: &Path,
        on_wait: impl FnOnce() -> Result<()>,
    ) -> Result<(Self, Manifest)> {
        let path = FileName::Lock.within(home);
        let _lock = match disk.lock(&path, false).at(&path)? {
            Some(lock) => lock,
            None => {
                on_wait()?;
                wait_for(&*disk, home).at(&path)?
            }
        };
        let manifest = Manifest::load(&*disk, home)?;

        // The last writer may have died between a rename and its sync. What we see must be durable before
        // we build on it, or remove files that the manifest before it needs.
        if manifest.generation == 1 {
            let parent = home.join("..");
            let synced = disk.sync_dir(&parent);
            synced
                .or_else(
                    |error| if error.kind() == ErrorKind::PermissionDenied { Ok(()) } else { Err(error) },
                )
                .at(&parent)?;
        }
        let dead = dead_files(&*disk, home, &manifest).at(home)?;
        if !dead.is_empty() {
            disk.sync_dir(home).at(home)?;
        }
        let mut next_segment = manifest.next_segment;
        for file in dead {
            if let FileName::Segment(number @ ..0x1000_0000_0000_0000) = file {
                next_segment = next_segment.max(number + 1);
            }
            disk.remove(&file.within(home)).at(&file.within(home))?;
        }
        let (home, dir) = (home.to_owned(), home.to_owned());
        Ok((Self { disk, home, dir, next_segment, unpublished: Vec::new(), _lock }, manifest))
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

    /// A file for a new segment, and its number. The caller syncs it.
    pub fn new_segment(&mut self) -> Result<(u64, Box<dyn DiskFile>)> {
        let number = self.next_segment;
        self.next_segment += 1;
        Ok((number, self.create_file(FileName::Segment(number))?))
    }

    /// Makes `manifest` the index's next generation.
    pub fn commit(mut self, manifest: &mut Manifest) -> Result<()> {
        let creating = self.dir != self.home;
        (manifest.generation, manifest.next_segment) = (manifest.generation + 1, self.next_segment);
        // No manifest may name a segment whose own name could still be lost.
        if !creating && !self.unpublished.is_empty() {
            self.disk.sync_dir(&self.dir).at(&self.dir)?;
        }
        let (next, current) =
            (FileName::NextManifest.within(&self.dir), FileName::Manifest.within(&self.dir));
        let mut file = self.create_file(FileName::NextManifest)?;
        file.write_at(0, &manifest_codec::encode(manifest)).and_then(|()| file.sync()).at(&next)?;

        let home = self.home.clone();
        if creating {
            self.disk.rename(&next, &current).and_then(|()| self.disk.sync_dir(&self.dir)).at(&home)?;
            self.publish(&self.dir.clone(), &home, parent_of(&home))?;
        } else {
            self.publish(&next, &current, &home)?;
        }
        // The change is made. Whatever cannot be removed now, the next writer removes.
        for file in dead_files(&*self.disk, &home, manifest).unwrap_or_default() {
            let _ = self.disk.remove(&file.within(&home));
        }
        Ok(())
    }

    /// The rename that is the commit, and the sync that makes it last.
    fn publish(&mut self, from: &Path, to: &Path, dir: &Path) -> Result<()> {
        let renamed = match self.disk.rename(from, to) {
            Err(error) if error.raw_os_error() != Some(EIO) => {
                return match error.kind() {
                    ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists | ErrorKind::NotADirectory => {
                        Err(Error::Exists { path: to.to_owned() })
                    }
                    _ => Err(error).at(to),
                };
            }
            renamed => renamed,
        };
        // From here on a manifest may name our files, so they stay.
        self.unpublished.clear();
        self.dir = self.home.clone();
        let synced = renamed.and_then(|()| self.disk.sync_dir(dir));
        synced.map_err(|cause| Error::CommitUncertain { path: self.home.clone(), cause })
    }

    fn create_file(&mut self, name: FileName) -> Result<Box<dyn DiskFile>> {
        let path = name.within(&self.dir);
        let file = self.disk.create(&path).at(&path)?;
        self.unpublished.push(name);
        Ok(file)
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if self.dir != self.home {
            let _ = self.disk.remove_dir(&self.dir);
        } else {
            self.unpublished.iter().for_each(|file| drop(self.disk.remove(&file.within(&self.dir))));
        }
    }
}

fn wait_for(disk: &dyn Disk, dir: &Path) -> io::Result<Lock> {
    disk.lock(&FileName::Lock.within(dir), true)?.ok_or_else(|| ErrorKind::WouldBlock.into())
}

fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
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
