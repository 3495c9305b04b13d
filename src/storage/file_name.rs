//! The names of an index's files.

use std::io;
use std::path::{Path, PathBuf};

use super::Disk;

/// A file in an index's directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileName {
    Manifest,
    NextManifest,
    Lock,
    Segment(u64),
}

impl FileName {
    /// `None` unless ridx would spell the name exactly so.
    pub fn parse(name: &str) -> Option<Self> {
        let digits = name.strip_prefix("segment-").and_then(|rest| rest.strip_suffix(".ridx"));
        let segment = digits.and_then(|digits| digits.parse().ok()).map(Self::Segment);
        let mut candidates = [Self::Manifest, Self::NextManifest, Self::Lock].into_iter().chain(segment);
        candidates.find(|file| file.name() == name)
    }

    fn name(self) -> String {
        match self {
            Self::Manifest => "manifest.ridx".to_owned(),
            Self::NextManifest => "next-manifest.ridx".to_owned(),
            Self::Lock => "ridx.lock".to_owned(),
            Self::Segment(number) => format!("segment-{number:06}.ridx"),
        }
    }

    pub fn within(self, dir: &Path) -> PathBuf {
        dir.join(self.name())
    }

    /// Those of an index's files that a directory holds.
    pub fn list(disk: &dyn Disk, dir: &Path) -> io::Result<Vec<Self>> {
        Ok(disk.list(dir)?.iter().filter_map(|name| Self::parse(name)).collect())
    }
}
