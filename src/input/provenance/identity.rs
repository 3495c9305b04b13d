//! Tells whether a file is one that the index has, and names it so that it is taken for no other.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::memory::Memory;
use super::place::{move_between, place_of};
use crate::index::StoredSource;
use crate::input::settings::ID_PREFIX;
use crate::input::source::Source;
use crate::{Result, Snapshot};

pub(super) struct Recogniser<'a> {
    index: &'a Snapshot,
    memory: &'a Memory,
    homes: Vec<&'a Path>,
    working_folder: Option<PathBuf>,
}

/// A stored source that has a file's name, and that is no longer where it was.
pub(super) struct Namesake {
    pub source: StoredSource,
    /// The folder that would have had to move, and where to, for it to be that file.
    pub shift: [PathBuf; 2],
    pub has_same_contents: bool,
}

impl<'a> Recogniser<'a> {
    pub fn new(index: &'a Snapshot, memory: &'a Memory) -> Self {
        let working_folder = Path::new(".").canonicalize().ok();
        Self { index, memory, homes: memory.homes(), working_folder }
    }

    /// The source that this file is. One file may be several, each under its own prefix; `prefix` is the user's.
    pub fn stored_as(
        &self,
        file: &Source,
        real: &Path,
        prefix: Option<&str>,
    ) -> Result<Option<StoredSource>> {
        let mut found = Vec::new();
        for &home in &self.homes {
            for source in self.index.sources_at(&place_of(real, home))? {
                let Some(origin) = &source.origin else { continue };
                let reading = self.memory.reading_of(origin)?;
                let own_prefix = reading.settings.get(ID_PREFIX).map(String::as_str);
                let is_here = home == self.memory.home || home == Path::new(&reading.home);
                if is_here && (prefix.is_none() || prefix == own_prefix) {
                    found.push((own_prefix, source));
                }
            }
        }
        match found.into_iter().min_by_key(|&(own_prefix, _)| own_prefix) {
            Some((_, source)) => Ok(Some(source)),
            None => self.stored_by_name_alone(file, real, prefix.unwrap_or_default()),
        }
    }

    /// Format 1 kept only the path that was typed, so each likely way to type this one is tried.
    fn stored_by_name_alone(&self, file: &Source, real: &Path, prefix: &str) -> Result<Option<StoredSource>> {
        let from_here = self.working_folder.iter().map(|folder| place_of(real, folder));
        let names = [file.name.to_string(), self.memory.place(real), real.display().to_string()];
        for name in names.into_iter().chain(from_here) {
            let beside_index = self.memory.home.join(&name).canonicalize();
            if beside_index.is_ok_and(|other| real.canonicalize().is_ok_and(|own| own != other)) {
                continue;
            }
            let sources = self.index.sources_named(&format!("{prefix}{name}"))?;
            if let Some(source) = sources.into_iter().find(|source| source.origin.is_none()) {
                return Ok(Some(source));
            }
        }
        Ok(None)
    }

    /// For a file that is not stored at its own place.
    pub fn lost_namesake(&self, file: &Source, real: &Path, prefix: &str) -> Result<Option<Namesake>> {
        for source in self.index.sources_named(&format!("{prefix}{}", file.name))? {
            let Some(origin) = &source.origin else { continue };
            let [with_index, former] = self.memory.paths(self.memory.reading_of(origin)?, &origin.place);
            if !with_index.exists() && !former.exists() {
                return Ok(Some(Namesake {
                    shift: move_between(&former, real).map(Path::to_owned),
                    has_same_contents: file.fingerprint()? == origin.fingerprint,
                    source,
                }));
            }
        }
        Ok(None)
    }

    /// The path as it was typed, or else with as many more of its folders as set it apart from the index's sources
    /// and from those that are `taken`.
    pub fn free_name(
        &self,
        typed: &str,
        real: &Path,
        prefix: &str,
        taken: &HashSet<String>,
    ) -> Result<String> {
        let with_folders = real.ancestors().skip(1).map(|folder| place_of(real, folder));
        let longer = with_folders.skip(Path::new(typed).components().count());
        let numbered = (2..).map(|number| format!("{}@{number}", real.display()));
        for name in [typed.to_owned()].into_iter().chain(longer).chain(numbered) {
            let whole = format!("{prefix}{name}");
            if !taken.contains(&whole) && self.index.sources_named(&whole)?.is_empty() {
                return Ok(name);
            }
        }
        unreachable!("the numbers have no end")
    }
}
