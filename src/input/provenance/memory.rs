//! What an index remembers of how its files were read. It is a note in the manifest, as JSON.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::place::{home_of, path_of, place_of};
use crate::input::settings::{METADATA, Settings};
use crate::shape::Origin;
use crate::{Error, Result, Snapshot, Writer};

const NOTE: &str = "readings";

/// One way in which files were read.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Reading {
    /// The folder that then held the index. Every place is from there.
    pub home: String,
    /// The table of metadata is a place.
    pub settings: Settings,
    pub labels_by_folder: bool,
    /// The places of the folders that were given.
    pub folders: BTreeSet<String>,
    /// The places of its files but for pictures, so that no output replaces one whose shapes have all gone.
    #[serde(default)]
    pub files: BTreeSet<String>,
    /// The fields that did not come from the files.
    pub joined: BTreeSet<String>,
}

pub(super) struct Memory {
    /// The folder that holds the index now.
    pub home: PathBuf,
    /// An origin names one by its position, so none is ever taken out.
    pub readings: Vec<Reading>,
    index: PathBuf,
}

impl Memory {
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let index = snapshot.path();
        let readings = snapshot.note(NOTE).map(serde_json::from_str).transpose();
        let readings = readings.map_err(|cause| {
            Error::damaged(index, None, format!("its note of readings is malformed: {cause}"))
        })?;
        Ok(Self { home: home_of(index)?, readings: readings.unwrap_or_default(), index: index.to_owned() })
    }

    pub fn save(&self, writer: &mut Writer) {
        if !self.readings.is_empty() {
            writer.set_note(NOTE, serde_json::to_string(&self.readings).expect("they are text and flags"));
        }
    }

    pub fn reading_of(&self, origin: &Origin) -> Result<&Reading> {
        let missing = || Error::damaged(&self.index, None, "a source names a reading that is not noted");
        self.readings.get(origin.reading).ok_or_else(missing)
    }

    /// The position of the reading with these settings, from where the index is now. It is added if it is new.
    pub fn number_of(&mut self, settings: &Settings, labels_by_folder: bool) -> usize {
        let home = self.home.to_string_lossy();
        let is_same = |known: &Reading| {
            known.home == home && known.settings == *settings && known.labels_by_folder == labels_by_folder
        };
        self.readings.iter().position(is_same).unwrap_or_else(|| {
            let home = home.into_owned();
            self.readings.push(Reading {
                home,
                settings: settings.clone(),
                labels_by_folder,
                ..Reading::default()
            });
            self.readings.len() - 1
        })
    }

    /// The folders that have held the index, the present one first.
    pub fn homes(&self) -> Vec<&Path> {
        let former: BTreeSet<&Path> = self.readings.iter().map(|reading| Path::new(&reading.home)).collect();
        [&*self.home].into_iter().chain(former.into_iter().filter(|&home| home != self.home)).collect()
    }

    pub fn place(&self, real: &Path) -> String {
        place_of(real, &self.home)
    }

    /// Where a place of this reading is if it has moved with the index, and where if it has not.
    pub fn paths(&self, reading: &Reading, place: &str) -> [PathBuf; 2] {
        [&*self.home, Path::new(&reading.home)].map(|home| path_of(place, home))
    }

    /// The table that a reading joined, if it is still there.
    pub fn table_of(&self, reading: &Reading) -> Option<PathBuf> {
        self.paths(reading, reading.settings.get(METADATA)?).into_iter().find(|path| path.is_file())
    }
}
