use std::path::PathBuf;

use super::Console;
use super::options::{Fixed, Reading};
use crate::{Result, Writer};

/// Build an index from files and folders of shapes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx create leaves.ridx photos/")]
pub(super) struct Create {
    /// The directory to make; nothing is ever overwritten
    index: PathBuf,

    /// Files, and folders to read recursively
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    #[command(flatten)]
    fixed: Fixed,

    #[command(flatten)]
    reading: Reading,
}

impl Create {
    pub fn run(self, console: &Console) -> Result<()> {
        let inputs = self.reading.inputs(&self.inputs)?.watched(console.clone());
        let mut writer = Writer::create(&self.index, &self.fixed.options())?.watched(console.clone());
        let summary = inputs.store(&mut writer, false)?;
        let counts_holes = writer.counts_holes();
        writer.commit()?;
        console.stored(&summary, counts_holes, &self.index);
        Ok(())
    }
}
