//! Tells whether a file is one that the index has, and names it so that it is taken for no other.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::memory::{Memory, Reading};
use super::place::{move_between, place_of};
use crate::index::StoredSource;
use crate::input::Inputs;
use crate::input::settings::{ID_PREFIX, LAYER};
use crate::input::source::Source;
use crate::{Result, Snapshot};

pub(super) struct Recogniser<'a> {
    given: &'a Inputs,
    index: &'a Snapshot,
    memory: &'a Memory,
    homes: Vec<&'a Path>,
    working_folder: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub(super) struct File<'a> {
    pub source: &'a Source,
    pub real: &'a Path,
}

/// A stored source that is no longer where it was.
pub(super) struct Lost {
    pub source: StoredSource,
    pub former: PathBuf,
}

impl<'a> Recogniser<'a> {
    pub fn new(given: &'a Inputs, index: &'a Snapshot, memory: &'a Memory) -> Self {
        let working_folder = Path::new(".").canonicalize().ok();
        Self { given, index, memory, homes: memory.homes(), working_folder }
    }

    /// The sources that a file is. It may be several, each with a prefix or a layer of its own.
    pub fn stored_as(&self, file: File) -> Result<Vec<StoredSource>> {
        let found = self.stored_at(file.real)?;
        if found.is_empty() { self.stored_by_name_alone(file).map(Vec::from_iter) } else { Ok(found) }
    }

    fn stored_at(&self, real: &Path) -> Result<Vec<StoredSource>> {
        let mut found = Vec::<StoredSource>::new();
        for &home in &self.homes {
            // The last that was stored under a name says how it is read now.
            for source in self.index.sources_at(&place_of(real, home))?.into_iter().rev() {
                let Some(origin) = &source.origin else { continue };
                let reading = self.memory.reading_of(origin)?;
                let is_here = home == self.memory.home || home == Path::new(&reading.home);
                if is_here && self.is_meant(reading) && found.iter().all(|known| known.name != source.name) {
                    found.push(source);
                }
            }
        }
        Ok(found)
    }

    /// Whether the user's prefix and layer, if there are any, are those of a reading.
    fn is_meant(&self, reading: &Reading) -> bool {
        let own_prefix = reading.settings.get(ID_PREFIX).map_or("", String::as_str);
        let prefix = &self.given.naming.id_prefix;
        let layers = self.given.layer.as_ref().zip(reading.settings.get(LAYER));
        (prefix == own_prefix || (prefix.is_empty() && !self.given.afresh))
            && layers.is_none_or(|(layer, own)| layer.eq_ignore_ascii_case(own))
    }

    /// Format 1 kept only the path that was typed, so each likely way to type this one is tried.
    fn stored_by_name_alone(&self, File { source, real }: File) -> Result<Option<StoredSource>> {
        let from_here = self.working_folder.iter().map(|folder| place_of(real, folder));
        let names = [source.name.to_string(), self.memory.place(real), real.display().to_string()];
        for name in names.into_iter().chain(from_here) {
            let sources = self.index.sources_named(&format!("{}{name}", self.given.naming.id_prefix))?;
            let Some(source) = sources.into_iter().find(|source| source.origin.is_none()) else { continue };
            let beside_index = self.memory.home.join(&name).canonicalize();
            if !beside_index.is_ok_and(|other| real.canonicalize().is_ok_and(|own| own != other)) {
                return Ok(Some(source));
            }
        }
        Ok(None)
    }

    /// For files that are not stored at their own places, the source that each was before it moved. One that is
    /// unchanged is known by its contents, and shows where its folder went.
    pub fn moved_from(&self, files: &[File]) -> Result<Vec<Option<Lost>>> {
        let fingerprint = |file: &File| self.given.check_stop().map(|()| file.source.fingerprint().ok());
        let fingerprints: Vec<Option<u32>> = files.par_iter().map(fingerprint).collect::<Result<_>>()?;
        let mut lost_by_fingerprint = HashMap::new();
        for &fingerprint in fingerprints.iter().flatten().collect::<HashSet<_>>() {
            lost_by_fingerprint.insert(fingerprint, self.lost(self.index.sources_with(fingerprint)?)?);
        }
        let mut claimed = HashSet::new();
        let mut claim = |lost: Lost| claimed.insert(lost.source.name.clone()).then_some(lost);

        let mut found: Vec<Option<Lost>> = Vec::with_capacity(files.len());
        let mut former_folders = HashMap::<PathBuf, PathBuf>::new();
        for (file, fingerprint) in files.iter().zip(fingerprints) {
            let twin = fingerprint.and_then(|fingerprint| lost_by_fingerprint.get_mut(&fingerprint)?.pop());
            let twin = twin.and_then(&mut claim);
            if let Some(twin) = &twin {
                let [from, to] = move_between(&twin.former, file.real);
                former_folders.insert(to.to_owned(), from.to_owned());
            }
            found.push(twin);
        }
        for (file, found) in files.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
            let former =
                |folder: &Path| Some(former_folders.get(folder)?.join(file.real.strip_prefix(folder).ok()?));
            if let Some(former) = file.real.ancestors().find_map(former) {
                *found = self.lost(self.stored_at(&former)?)?.pop().and_then(&mut claim);
            }
        }
        Ok(found)
    }

    pub fn lost_namesake(&self, name: &str) -> Result<Option<Lost>> {
        Ok(self.lost(self.index.sources_named(name)?)?.pop())
    }

    /// The last comes first.
    fn lost(&self, sources: Vec<StoredSource>) -> Result<Vec<Lost>> {
        let mut lost = Vec::new();
        for source in sources.into_iter().rev() {
            let Some(origin) = &source.origin else { continue };
            let reading = self.memory.reading_of(origin)?;
            let [with_index, former] = self.memory.paths(reading, &origin.place);
            if self.is_meant(reading) && !with_index.exists() && !former.exists() {
                lost.push(Lost { source, former });
            }
        }
        Ok(lost)
    }

    /// The path as it was typed, or else with its layer, or with as many more of its folders as set it apart from
    /// every name that `is_taken`.
    pub fn free_name(&self, file: File, is_taken: impl Fn(&str) -> Result<bool>) -> Result<String> {
        let typed = &*file.source.name;
        let with_layer = self.given.layer.iter().map(|layer| format!("{typed}:{layer}"));
        let with_folders = file.real.ancestors().skip(1).map(|folder| place_of(file.real, folder));
        let longer = with_folders.skip(Path::new(typed).components().count());
        let numbered = (2..).map(|number| format!("{}@{number}", file.real.display()));
        for name in [typed.to_owned()].into_iter().chain(with_layer).chain(longer).chain(numbered) {
            if !is_taken(&name)? {
                return Ok(name);
            }
        }
        unreachable!("the numbers have no end")
    }
}
