use std::path::PathBuf;

use super::Console;
use super::options::{Fixed, Reading};
use crate::formats::Summary;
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
        let mut writer = Writer::create(&self.index, &self.fixed.options())?.watched(console.clone());
        let summary = match self.inputs.is_empty() {
            true => Summary::default(),
            false => console.read(&self.reading.inputs(&self.inputs), |shapes| writer.add_all(shapes))?,
        };
        writer.commit()?;
        console.stored(&summary, &self.index);
        Ok(())
    }
}
