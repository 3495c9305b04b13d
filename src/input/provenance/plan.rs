//! Sorts the inputs for an index into groups that are read alike, and notes what the index is to remember.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::identity::{File, Lost, Recogniser};
use super::memory::Memory;
use super::place::RealPaths;
use super::recall::{KnownFolders, Recalled};
use crate::index::StoredSource;
use crate::input::discovery::{Group, Item, STANDARD_INPUT, Whereabouts};
use crate::input::naming::Leniency;
use crate::input::settings::{self, ID_PREFIX, KEY, METADATA, Settings};
use crate::input::{Format, Inputs, Summary};
use crate::{Error, Result, Snapshot, Writer};

/// The most files that a reading with no key names. Every commit writes their places again.
const NOTED_FILES: usize = 1000;

pub(in crate::input) struct Planner<'a> {
    given: &'a Inputs,
    index: Snapshot,
    memory: Memory,
    known_folders: KnownFolders,
    real_paths: RealPaths,
    /// The readings that this run uses, each with the one that it recalls.
    used: BTreeSet<(usize, Option<usize>)>,
    /// The places of the folders that it was given, each with the readings of its files.
    folders: BTreeMap<String, BTreeSet<usize>>,
}

/// An input, with what is known of it.
#[derive(Clone)]
struct Entry<'a> {
    item: Item<'a>,
    /// `None` if it is no file.
    real: Option<PathBuf>,
    stored: Option<StoredSource>,
    /// Whether it is to take the place of that, under a name of its own.
    has_moved: bool,
    recalled: Recalled,
}

impl Entry<'_> {
    fn file(&self) -> Option<File<'_>> {
        Some(File { source: &self.item.source, real: self.real.as_ref()? })
    }
}

impl<'a> Planner<'a> {
    pub fn new(given: &'a Inputs, index: &Snapshot) -> Result<Self> {
        let memory = Memory::of(index)?;
        Ok(Self {
            given,
            index: index.clone(),
            known_folders: KnownFolders::of(&memory),
            memory,
            real_paths: RealPaths::default(),
            used: BTreeSet::new(),
            folders: BTreeMap::new(),
        })
    }

    pub fn plan<'b>(
        &mut self,
        items: Vec<Item<'b>>,
        replace: bool,
        summary: &mut Summary,
    ) -> Result<Vec<Group<'b>>> {
        let mut entries = self.locate(items, summary)?;
        if !self.index.is_empty() {
            entries = self.recognise(entries, replace)?;
            self.name(&mut entries, summary)?;
        }
        self.label(&mut entries, summary);
        // What goes to the shapes in turn needs them in one group.
        let of_first =
            entries.first().map(|first| first.recalled).filter(|_| self.given.naming.may_go_in_turn());
        let mut groups = BTreeMap::<Recalled, Vec<Entry>>::new();
        groups.extend(entries.is_empty().then(|| (Recalled::Nothing, Vec::new())));
        for entry in entries {
            groups.entry(of_first.unwrap_or(entry.recalled)).or_default().push(entry);
        }
        groups.into_iter().map(|(recalled, entries)| self.group(recalled, entries, summary)).collect()
    }

    /// Has the index remember this run, in which these fields were joined to the shapes.
    pub fn save(mut self, joined: &BTreeSet<String>, writer: &mut Writer) {
        for &(number, recalled) in &self.used {
            let carried = recalled.map(|recalled| self.memory.readings[recalled].joined.clone());
            self.memory.readings[number]
                .joined
                .extend(joined.iter().cloned().chain(carried.into_iter().flatten()));
        }
        for (number, reading) in self.memory.readings.iter_mut().enumerate() {
            reading.folders.retain(|place| !self.folders.contains_key(place));
            let own = self.folders.iter().filter(|(_, readings)| readings.contains(&number));
            reading.folders.extend(own.map(|(place, _)| place.clone()));
        }
        self.memory.save(writer);
    }

    fn locate<'b>(&mut self, items: Vec<Item<'b>>, summary: &mut Summary) -> Result<Vec<Entry<'b>>> {
        let mut seen = HashSet::new();
        let mut entries = Vec::with_capacity(items.len());
        for item in items {
            let real = item.source.path().map(|path| self.real_paths.of(path)).transpose()?;
            if real.as_ref().is_some_and(|real| !seen.insert(real.clone()))
                && !self.given.naming.may_go_in_turn()
            {
                summary.pass_over(&item.source.name, "given twice");
            } else {
                entries.push(Entry {
                    recalled: self.recalled_for_new(real.as_deref()),
                    item,
                    real,
                    stored: None,
                    has_moved: false,
                });
            }
        }
        Ok(entries)
    }

    fn recalled_for_new(&self, file: Option<&Path>) -> Recalled {
        if self.given.afresh || self.memory.readings.is_empty() {
            return Recalled::Nothing;
        }
        file.and_then(|file| self.known_folders.reading_of(file))
            .map_or(Recalled::General, Recalled::OfFolder)
    }

    /// Finds the sources that each file is: at its own place, or else moved from another.
    fn recognise<'b>(&self, entries: Vec<Entry<'b>>, replace: bool) -> Result<Vec<Entry<'b>>> {
        let recogniser = Recogniser::new(self.given, &self.index, &self.memory);
        let mut recognised = Vec::with_capacity(entries.len());
        for mut entry in entries {
            self.given.check_stop()?;
            if replace {
                self.check_stream(&entry)?;
            }
            let mut sources =
                entry.file().map(|file| recogniser.stored_as(file)).transpose()?.unwrap_or_default();
            entry.stored = sources.pop();
            let others = sources.into_iter().filter(|_| !self.given.naming.may_go_in_turn());
            recognised.extend(others.map(|source| Entry { stored: Some(source), ..entry.clone() }));
            recognised.push(entry);
        }

        let is_new = |entry: &Entry| entry.real.is_some() && entry.stored.is_none();
        let new_files: Vec<File> =
            recognised.iter().filter(|entry| is_new(entry)).filter_map(Entry::file).collect();
        let moves = recogniser.moved_from(&new_files)?;
        for (entry, lost) in recognised.iter_mut().filter(|entry| is_new(entry)).zip(moves) {
            // Unless it is to replace that, a copy under another name is a file of its own.
            let is_same = |lost: &Lost| {
                replace || lost.former.file_name() == entry.real.as_deref().and_then(Path::file_name)
            };
            if let Some(lost) = lost.filter(is_same).filter(|_| self.given.naming.ids.is_none()) {
                entry.stored = Some(lost.source);
                entry.has_moved = replace;
            } else if replace
                && let Some(namesake) =
                    recogniser.lost_namesake(&format!("{}{}", self.prefix(entry), entry.item.source.name))?
                && !self.has_key(entry.recalled)
            {
                return Err(moved_or_other(entry, &namesake));
            }
        }
        for entry in recognised.iter_mut().filter(|_| !self.given.afresh) {
            if let Some(origin) = entry.stored.as_ref().and_then(|stored| stored.origin.as_ref()) {
                entry.recalled = Recalled::Own(origin.reading);
            }
        }
        Ok(recognised)
    }

    /// Standard input has one name whatever it holds, so without a key or a prefix it stands for nothing that is stored.
    fn check_stream(&self, entry: &Entry) -> Result<()> {
        let source = &entry.item.source;
        let is_unnamed =
            entry.real.is_none() && *source.name == *STANDARD_INPUT && self.prefix(entry).is_empty();
        if is_unnamed
            && !self.has_key(entry.recalled)
            && !self.index.sources_named(STANDARD_INPUT)?.is_empty()
        {
            let cause = format!(
                "the index has shapes from an earlier standard input, which may have held other data. To replace them, \
                 first delete where source={STANDARD_INPUT}. Or keep both"
            );
            return Err(source.undecided(cause, ID_PREFIX, &["TEXT"]));
        }
        Ok(())
    }

    fn prefix(&self, entry: &Entry) -> &str {
        let reading = entry.recalled.reading().map(|number| &self.memory.readings[number].settings);
        let holds = |settings: &&Settings| {
            entry.recalled != Recalled::General || settings::is_general(ID_PREFIX, settings)
        };
        match &*self.given.naming.id_prefix {
            "" => {
                reading.filter(holds).and_then(|settings| settings.get(ID_PREFIX)).map_or("", String::as_str)
            }
            given => given,
        }
    }

    /// A file that the index has keeps its name unless it has moved, and no other file gets that name.
    fn name(&self, entries: &mut [Entry], summary: &mut Summary) -> Result<()> {
        let recogniser = Recogniser::new(self.given, &self.index, &self.memory);
        let mut taken = HashSet::new();
        for entry in entries {
            let Some(file) = entry.file() else { continue };
            let prefix = self.prefix(entry);
            let own = entry.stored.as_ref().map(|stored| &*stored.name);
            let is_taken = |name: &str| {
                let whole = format!("{prefix}{name}");
                Ok(own != Some(&whole)
                    && (taken.contains(&whole) || !self.index.sources_named(&whole)?.is_empty()))
            };
            let name = match own.filter(|_| !entry.has_moved) {
                Some(own) => own.strip_prefix(prefix).unwrap_or(own).to_owned(),
                None => recogniser.free_name(file, is_taken)?,
            };
            if entry.has_moved {
                summary.moved.add(&name);
            } else if own.is_none() && *name != *file.source.name {
                summary.renamed.add(&name);
            }
            if !self.given.naming.may_go_in_turn() {
                taken.insert(format!("{prefix}{name}"));
            }
            entry.item.source.name = name.into();
        }
        Ok(())
    }

    /// Labels the files whose folders would be labels, had they been reached as those before them were.
    fn label(&self, entries: &mut [Entry], summary: &mut Summary) {
        let with_subfolders: HashSet<_> = entries
            .iter()
            .filter(|entry| entry.item.label.is_some())
            .map(|entry| entry.item.folder.clone())
            .collect();
        for Entry { item, real, recalled, .. } in entries {
            let Some(folder) = real.as_deref().and_then(Path::parent).filter(|_| item.label.is_none()) else {
                continue;
            };
            let is_label = match *recalled {
                Recalled::Nothing => false,
                Recalled::Own(number) => self.memory.readings[number].labels_by_folder,
                Recalled::OfFolder(_) | Recalled::General => {
                    let is_given_alone = item.folder.is_some() && !with_subfolders.contains(&item.folder);
                    self.known_folders.is_label(folder, is_given_alone)
                }
            };
            if let Some(name) = folder.file_name().filter(|_| is_label) {
                item.label = Some(name.to_string_lossy().into());
                summary.labelled_as_before += 1;
            }
        }
    }

    /// The remembered settings that still hold. A table that has gone is left out.
    fn remembered(&self, recalled: Recalled) -> Settings {
        let Some(reading) = recalled.reading().map(|number| &self.memory.readings[number]) else {
            return Settings::new();
        };
        let mut remembered = reading.settings.clone();
        remembered.remove(METADATA);
        remembered.extend(
            self.memory.table_of(reading).map(|table| (METADATA.to_owned(), table.display().to_string())),
        );
        let given = self.given.settings();
        remembered.retain(|option, _| {
            !settings::is_overridden(option, &given)
                && (recalled != Recalled::General || settings::is_general(option, &reading.settings))
        });
        remembered
    }

    fn has_key(&self, recalled: Recalled) -> bool {
        self.given.naming.key.is_some() || self.remembered(recalled).contains_key(KEY)
    }

    fn group<'b>(
        &mut self,
        recalled: Recalled,
        entries: Vec<Entry<'b>>,
        summary: &mut Summary,
    ) -> Result<Group<'b>> {
        let remembered = self.remembered(recalled);
        let mut options = self.given.clone().set_all(&remembered)?;
        let is_remembered = |option: &str| remembered.contains_key(option);
        options.naming.leniency = options.naming.leniency.or(Leniency {
            id: is_remembered("id_from"),
            label: is_remembered("label"),
            table: is_remembered(METADATA),
        });
        options.coordinates.is_crs_presumed = is_remembered("crs") && !matches!(recalled, Recalled::Own(_));
        if let Some(number) = recalled.reading() {
            options.naming.carried = self.memory.readings[number].joined.clone();
        }
        let mut to_remember = options.settings();
        if let Some(table) = &options.naming.metadata {
            to_remember.insert(METADATA.to_owned(), self.memory.place(&self.real_paths.of(table)?));
        }

        let mut items = Vec::with_capacity(entries.len());
        for Entry { mut item, real, stored, .. } in entries {
            if is_remembered("format") {
                item.read_as(options.format);
            }
            if let Some(real) = real {
                let reading = self.memory.number_of(&to_remember, item.label.is_some());
                self.note_folder(&item, &real, reading)?;
                let place = self.memory.place(&real);
                let files = &mut self.memory.readings[reading].files;
                let has_room = options.naming.key.is_some() || files.len() < NOTED_FILES;
                if item.format != Some(Format::Picture) && has_room {
                    files.insert(place.clone());
                }
                self.used.insert((reading, recalled.reading()));
                item.whereabouts = Some(Whereabouts::new(place, reading, stored));
            }
            items.push(item);
        }
        summary.recalled.extend(Some(remembered).filter(|remembered| !remembered.is_empty()));
        Ok(Group { options, items })
    }

    /// A folder that labels its own files is not noted, so that it still counts as a subfolder.
    fn note_folder(&mut self, item: &Item, file: &Path, reading: usize) -> Result<()> {
        let Some(folder) = &item.folder else { return Ok(()) };
        let folder = self.real_paths.of_folder(folder)?;
        if item.label.is_none() || file.parent() != Some(folder) {
            self.folders.entry(self.memory.place(folder)).or_default().insert(reading);
        }
        Ok(())
    }
}

fn moved_or_other(entry: &Entry, namesake: &Lost) -> Error {
    let name = &namesake.source.name;
    let cause = format!(
        "the index has a file of this name from {}, where it no longer is, and with other contents. To replace it, first \
         delete where source={name:?}. Or keep both",
        namesake.former.parent().unwrap_or(&namesake.former).display()
    );
    entry.item.source.undecided(cause, ID_PREFIX, &["TEXT"])
}
