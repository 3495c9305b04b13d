//! The writer's lock.
//!
//! A lock belongs to an open file, which a forked child shares. So closing the file does not release it, and a child
//! that outlives its parent keeps it. Here the owner unlocks it outright, and a child can close its copy.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// The locked files of this process. Each has a mutex of its own that others only try, so that a child never waits for
/// a thread that it lacks.
static SLOTS: [Slot; 64] = [const { Mutex::new(None) }; 64];

type Slot = Mutex<Option<File>>;

pub(super) struct FileLock {
    holder: Holder,
    process: u32,
}

enum Holder {
    Slot(&'static Slot),
    /// All slots were in use.
    Own(File),
}

impl FileLock {
    /// Creates the file if need be. `None` if another holds it and `wait` is false.
    pub fn take(path: &Path, wait: bool) -> io::Result<Option<Self>> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if wait => file.lock()?,
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        Ok(Some(Self { holder: Holder::of(file), process: std::process::id() }))
    }
}

impl Holder {
    fn of(file: File) -> Self {
        for slot in &SLOTS {
            if let Ok(mut contents) = slot.try_lock()
                && contents.is_none()
            {
                *contents = Some(file);
                return Self::Slot(slot);
            }
        }
        Self::Own(file)
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // A child must not release its parent's lock.
        if self.process != std::process::id() {
            return;
        }
        // If unlocking fails, closing the file is all that is left to do.
        let unlock = |file: &File| drop(file.unlock());
        match &self.holder {
            Holder::Own(file) => unlock(file),
            Holder::Slot(slot) => {
                if let Some(file) = slot.lock().unwrap_or_else(PoisonError::into_inner).take() {
                    unlock(&file);
                }
            }
        }
    }
}

/// Call this first thing in a child that is forked and does not `exec`. It closes the child's copies of the parent's
/// locks, which would otherwise keep every writer waiting if the parent were killed. In the parent it must never be
/// called.
pub fn close_inherited_locks() {
    for slot in &SLOTS {
        if let Ok(mut contents) = slot.try_lock() {
            *contents = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_is_released_though_a_copy_of_its_file_stays_open() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let lock = FileLock::take(&path, false).unwrap().unwrap();
        let Holder::Slot(slot) = lock.holder else { panic!("no test takes every slot") };
        let _as_a_fork_makes = slot.lock().unwrap().as_ref().unwrap().try_clone().unwrap();
        assert!(FileLock::take(&path, false).unwrap().is_none());
        drop(lock);
        assert!(FileLock::take(&path, false).unwrap().is_some());
    }
}
