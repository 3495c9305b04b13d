use std::path::PathBuf;

use super::console::Console;
use super::searched::{Collection, Searching};
use crate::Result;
use crate::formats::{Destination, MatrixFile};
use crate::report::Page;
use crate::text::counted;

/// Write the distance between every two shapes, for R or SciPy
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx distances leaves.ridx leaves.csv --mirror")]
pub(super) struct Distances {
    #[command(flatten)]
    collection: Collection,

    /// .csv, with ids; or .npy, in the order in which the shapes were added
    file: PathBuf,

    #[command(flatten)]
    searching: Searching,
}

impl Distances {
    pub fn run(self, console: &Console) -> Result<()> {
        let file = MatrixFile::new(&self.file)?;
        let mut sources = self.searching.reading.metadata.iter().chain([&self.collection.index]);
        let destination = sources.try_fold(Destination::new(&self.file)?, Destination::apart_from)?;
        let snapshot = self.searching.snapshot(&self.collection, console)?;
        destination.apart_from_sources(&snapshot)?;
        let distances = self.searching.comparing.query(&snapshot).watched(console).distances()?;
        file.write(&distances)?;
        console.say(format!(
            "Wrote the distances of {} to {}.",
            counted(distances.ids.len(), "shape"),
            self.file.display()
        ));
        self.searching.drawing.save(console, || Ok(Page::distances(&distances)))
    }
}
