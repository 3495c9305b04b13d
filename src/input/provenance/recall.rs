//! Which remembered reading holds for a file, and whether its folder labels it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::memory::Memory;

/// How much of a remembered reading a file takes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Recalled {
    Nothing,
    /// All of the one that read this very file.
    Own(usize),
    /// All of the one that read a folder which holds it.
    OfFolder(usize),
    /// Those settings of the index's first that any file can be read with.
    General,
}

impl Recalled {
    pub fn reading(self) -> Option<usize> {
        match self {
            Self::Nothing => None,
            Self::Own(number) | Self::OfFolder(number) => Some(number),
            Self::General => Some(0),
        }
    }
}

/// The folders that were read before, by their real paths, each with the last reading of it.
pub(super) struct KnownFolders {
    readings: HashMap<PathBuf, usize>,
    /// The names of their subfolders, if those gave labels.
    labels: Option<HashSet<std::ffi::OsString>>,
}

impl KnownFolders {
    pub fn of(memory: &Memory) -> Self {
        let mut readings = HashMap::new();
        let mut labels = None::<HashSet<_>>;
        for (number, reading) in memory.readings.iter().enumerate() {
            for folder in reading.folders.iter().flat_map(|place| memory.paths(reading, place)) {
                if reading.labels_by_folder {
                    let entries = folder.read_dir().into_iter().flatten().flatten();
                    let subfolders =
                        entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
                    labels.get_or_insert_default().extend(subfolders.map(|entry| entry.file_name()));
                }
                readings.insert(folder, number);
            }
        }
        Self { readings, labels }
    }

    /// That of the nearest known folder that holds a file.
    pub fn reading_of(&self, file: &Path) -> Option<usize> {
        file.ancestors().find_map(|folder| self.readings.get(folder).copied())
    }

    /// Whether the files in `folder` are labelled by it, though it was not reached as a subfolder. `is_given_alone` if
    /// the user gave it, and it has no subfolders.
    pub fn is_label(&self, folder: &Path, is_given_alone: bool) -> bool {
        let is_subfolder = self.reading_of(folder.parent().unwrap_or(folder)).is_some();
        let is_like_one = self.labels.as_ref().is_some_and(|labels| {
            is_given_alone || folder.file_name().is_some_and(|name| labels.contains(name))
        });
        !self.readings.contains_key(folder) && (is_subfolder || is_like_one)
    }
}
