//! The files and folders that this process has begun and not finished, so that a signal can clear them away.
//!
//! Whoever makes, publishes or removes such a path holds the list meanwhile. So a signal finds every path that exists,
//! and never one that an index has come to need. Nothing is listed until a program asks for it, since a library that
//! is forked must hold no lock.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::{Mutex, MutexGuard};

static IS_KEPT: AtomicBool = AtomicBool::new(false);
static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The list. While this lives, a signal waits.
pub(crate) struct Unfinished(Option<MutexGuard<'static, Vec<PathBuf>>>);

/// It must not be held already by this thread.
pub(crate) fn hold() -> Unfinished {
    Unfinished(IS_KEPT.load(SeqCst).then(|| PATHS.lock()))
}

/// Has paths be listed from now on.
#[cfg(feature = "cli")]
pub(crate) fn start_listing() {
    IS_KEPT.store(true, SeqCst);
}

impl Unfinished {
    pub fn add(&mut self, path: &Path) {
        if let Some(paths) = &mut self.0 {
            paths.push(path.to_owned());
        }
    }

    /// Takes a path, and all below it, off the list.
    pub fn forget(&mut self, path: &Path) {
        if let Some(paths) = &mut self.0 {
            paths.retain(|listed| !listed.starts_with(path));
        }
    }

    /// Removes from the disk all that it can of what is listed.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn remove_all(&mut self) {
        for path in self.0.iter_mut().flat_map(|paths| paths.drain(..)) {
            let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
    }
}
