//! What every command that compares shapes takes: the collection, how to compare, and how to show the result.

use std::path::{Path, PathBuf};

use super::console::Console;
use super::options::{Comparing, Fixed, Reading};
use super::output::{Drawing, Printing};
use crate::storage::TemporaryFolder;
use crate::text::counted;
use crate::{Error, Result, Shards, Snapshot, Writer};

const MOST_STRAYS_NAMED: usize = 5;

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
            account_for_strays(index, console)?;
            Snapshot::open(index)?
        } else {
            return Err(Error::Usage(format!(
                "{} is an index, so its signature, length, metric, centres, trim, holes, weight of size and polynomials are fixed",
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
        let counts_holes = writer.counts_holes();
        writer.commit()?;
        console.account(&summary);
        console.holes(&summary, counts_holes);
        let shapes = counted(summary.shapes, "shape");
        console.say(format!(
            "Using {shapes} from {}. `ridx create` keeps an index for next time.",
            path.display()
        ));
        Ok(Snapshot::open(index)?.named(path))
    }
}

/// Several indexes in a folder are shards, whatever else lies there. One index beside files of shapes may as well have
/// been made from them, so that the folder could mean either.
fn account_for_strays(folder: &Path, console: &Console) -> Result<()> {
    let Some(shards) = Shards::find(folder) else { return Ok(()) };
    let listing = shards.list()?;
    let may_be_input = |stray: &&PathBuf| stray.is_dir() || crate::input::may_hold_shapes(stray);
    let strays: Vec<String> =
        listing.strays.iter().filter(may_be_input).map(|stray| stray.display().to_string()).collect();
    let Some(stray) = strays.first() else { return Ok(()) };
    if let [index] = &listing.shards[..] {
        let cause = format!(
            "it holds both the index {} and {stray}, so either could be meant; name the index, or move one of them out",
            index.display()
        );
        return Err(Error::input(folder.display(), cause));
    }
    let named = strays[..strays.len().min(MOST_STRAYS_NAMED)].join(", ");
    let more = if strays.len() > MOST_STRAYS_NAMED { " and more" } else { "" };
    console.say(format!("Using {}, and passing over {named}{more}.", counted(listing.shards.len(), "shard")));
    Ok(())
}
