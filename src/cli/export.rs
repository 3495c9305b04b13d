use std::path::PathBuf;

use super::console::Console;
use super::options::Filter;
use crate::text::counted;
use crate::{Result, Snapshot, formats};

/// Write an index's signatures or outlines to a file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx export leaves.ridx oaks.geojsonl --where label=oak")]
pub(super) struct Export {
    /// The index
    index: PathBuf,

    /// .npy or .csv for signatures; .geojsonl or .geojson for outlines, with their metadata
    file: PathBuf,

    #[command(flatten)]
    filter: Filter,
}

impl Export {
    pub fn run(self, console: &Console) -> Result<()> {
        let snapshot = Snapshot::open(&self.index)?.filter(&self.filter.conditions)?;
        let count = formats::export(&snapshot, &self.file)?;
        console.say(format!("Wrote {} to {}.", counted(count, "shape"), self.file.display()));
        Ok(())
    }
}
