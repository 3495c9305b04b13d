use std::path::PathBuf;

use super::Console;
use crate::{Index, Result};

/// Merge an index into one segment, and drop deleted shapes from the disk
///
/// Small segments merge by themselves, so this is never needed for speed.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx compact leaves.ridx")]
pub(super) struct Compact {
    /// The index
    index: PathBuf,
}

impl Compact {
    pub fn run(self, console: &Console) -> Result<()> {
        let mut writer = console.writer(&Index::open(&self.index)?)?;
        writer.compact();
        writer.commit()?;
        console.say(format!("Compacted {}.", self.index.display()));
        Ok(())
    }
}
