//! A temporary folder that is removed however the command ends.

use std::path::{Path, PathBuf};

use super::unfinished;
use crate::Result;
use crate::error::At;

#[derive(Debug)]
pub(crate) struct TemporaryFolder(PathBuf);

impl TemporaryFolder {
    /// Other users cannot look into it.
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut unfinished = unfinished::hold();
        let path = builder.prefix("ridx-").tempdir().at(&std::env::temp_dir())?.keep();
        unfinished.add(&path);
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let mut unfinished = unfinished::hold();
        // Windows keeps files that are mapped. The folder then stays on the list, and goes when the command ends.
        if std::fs::remove_dir_all(&self.0).is_ok() {
            unfinished.forget(&self.0);
        }
    }
}
