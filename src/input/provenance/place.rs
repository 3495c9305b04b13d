//! Where files really are, said so that it still holds when a folder moves with its index.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::error::At;

/// The real path of the folder that holds an index, or is about to.
pub(super) fn home_of(index: &Path) -> Result<PathBuf> {
    let real = index.canonicalize().or_else(|_| RealPaths::default().of(index))?;
    Ok(real.parent().unwrap_or(&real).to_owned())
}

/// The way from `home` to a real path, with `/` between folders. To another drive, it is the whole path.
pub(super) fn place_of(real: &Path, home: &Path) -> String {
    let is_on_same_drive = real.components().next() == home.components().next();
    let way = pathdiff::diff_paths(real, home).filter(|_| is_on_same_drive);
    way.as_deref().unwrap_or(real).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The real path of a place. It needs no folder on the way to exist, as `home` may not.
pub(super) fn path_of(place: &str, home: &Path) -> PathBuf {
    let mut real = home.to_owned();
    for step in Path::new(place).components() {
        match step {
            std::path::Component::ParentDir => _ = real.pop(),
            step => real.push(step),
        }
    }
    real
}

/// Follows the links among a file's folders, once for each folder. A link that is the file itself is not followed:
/// tools that keep versions of data point it elsewhere at each change, and it is still the same input.
#[derive(Default)]
pub(super) struct RealPaths {
    folders: HashMap<PathBuf, PathBuf>,
}

impl RealPaths {
    pub fn of(&mut self, file: &Path) -> Result<PathBuf> {
        Ok(self.of_folder(file.parent().unwrap_or(file))?.join(file.file_name().unwrap_or_default()))
    }

    pub fn of_folder(&mut self, folder: &Path) -> Result<&Path> {
        if !self.folders.contains_key(folder) {
            let real = Path::new(".").join(folder).canonicalize().at(folder)?;
            self.folders.insert(folder.to_owned(), real);
        }
        Ok(&self.folders[folder])
    }
}

/// The two folders that paths part at, from their ends: what has moved, if one file has become the other.
pub(super) fn move_between<'a>(mut from: &'a Path, mut to: &'a Path) -> [&'a Path; 2] {
    while from.file_name() == to.file_name()
        && let Some(folders) = from.parent().zip(to.parent())
    {
        (from, to) = folders;
    }
    [from, to]
}
