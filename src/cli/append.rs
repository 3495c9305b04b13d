use std::path::PathBuf;

use super::console::Console;
use super::options::Reading;
use crate::text::counted;
use crate::{Index, Result};

/// Add shapes to an index: all of them, or none
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx append leaves.ridx photos/oak/ --replace")]
pub(super) struct Append {
    /// The index
    index: PathBuf,

    /// Files, and folders to read recursively
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// Replace all shapes from the same files, and any with the same ids
    #[arg(long)]
    replace: bool,

    /// Read by the options given here alone, and not as the index remembers that files were read
    #[arg(long)]
    afresh: bool,

    #[command(flatten)]
    reading: Reading,
}

impl Append {
    pub fn run(self, console: &Console) -> Result<()> {
        let inputs = self.reading.inputs(&self.inputs)?.afresh(self.afresh).watched(console.clone());
        let mut writer = console.writer(&Index::open(&self.index)?)?;
        let summary = inputs.store(&mut writer, self.replace)?;
        let replaced = writer.removed();
        let counts_holes = writer.counts_holes();
        writer.commit()?;
        console.stored(&summary, counts_holes, &self.index);
        if self.replace {
            console.say(format!("They replace {}.", counted(replaced, "shape")));
        }
        Ok(())
    }
}
