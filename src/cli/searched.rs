//! What every command that compares shapes takes: the collection, how to compare, and how to show the result.

use std::path::{Path, PathBuf};

use super::console::Console;
use super::options::{Comparing, Fixed, Reading};
use super::output::{Drawing, Printing};
use super::temporary::TemporaryFolder;
use crate::text::counted;
use crate::{Error, Result, Snapshot, Writer};

#[derive(clap::Args)]
pub(super) struct Collection {
    /// An index; or a folder or file of shapes, to use through a temporary one
    pub index: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct Searching {
    #[command(flatten)]
    pub comparing: Comparing,

    #[command(flatten)]
    pub reading: Reading,

    #[command(flatten)]
    fixed: Fixed,

    #[command(flatten)]
    pub drawing: Drawing,

    #[command(flatten)]
    pub printing: Printing,
}

impl Searching {
    /// The shapes that pass the filter, for a command that has no queries.
    pub fn snapshot(&self, collection: &Collection, console: &Console) -> Result<Snapshot> {
        self.snapshot_for(&[], collection, console)
    }

    /// The same for a command that has these.
    pub fn snapshot_for(
        &self,
        queries: &[PathBuf],
        collection: &Collection,
        console: &Console,
    ) -> Result<Snapshot> {
        let index = &collection.index;
        self.drawing.check(index)?;
        // Wrong usage shows before any long work.
        let _ = self.reading.inputs(&[])?;
        let snapshot = if !Snapshot::exists(index) {
            self.temporary_index(index, queries, console)?
        } else if self.fixed == Fixed::default() {
            Snapshot::open(index)?
        } else {
            return Err(Error::Usage(format!(
                "{} is an index, so its signature, length, metric, centres, trim and polynomials are fixed",
                index.display()
            )));
        };
        snapshot.filter(&self.comparing.filter.conditions)
    }

    /// The options for reading may be meant for the collection, for the queries, or for both. So a collection that
    /// cannot be read with them is read without, if they do suit the queries.
    fn temporary_index(&self, path: &Path, queries: &[PathBuf], console: &Console) -> Result<Snapshot> {
        let suits_queries = || {
            let is_stream = queries.iter().any(|query| query == Path::new("-"));
            is_stream || self.reading.inputs(queries).is_ok_and(|inputs| inputs.read(|_| Ok(())).is_ok())
        };
        match self.build(path, &self.reading, console) {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            Err(error) if !queries.is_empty() && suits_queries() => {
                let snapshot = self.build(path, &self.reading.general(), console).map_err(|_| error)?;
                console.say(
                    "The options for reading did not suit the collection, and are for the queries alone.",
                );
                Ok(snapshot)
            }
            built => built,
        }
    }

    fn build(&self, path: &Path, reading: &Reading, console: &Console) -> Result<Snapshot> {
        // The snapshot's maps outlive the folder.
        let folder = TemporaryFolder::new()?;
        let index = folder.path().join("index");
        let mut writer = Writer::create(&index, &self.fixed.options())?.watched(console.clone());
        let summary =
            reading.inputs(&[path.to_owned()])?.watched(console.clone()).store(&mut writer, false)?;
        writer.commit()?;
        console.account(&summary);
        let shapes = counted(summary.shapes, "shape");
        console.say(format!(
            "Using {shapes} from {}. `ridx create` keeps an index for next time.",
            path.display()
        ));
        Ok(Snapshot::open(index)?.named(path))
    }
}
