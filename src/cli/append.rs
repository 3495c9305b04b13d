use std::path::PathBuf;

use super::console::Console;
use super::options::Reading;
use crate::text::counted;
use crate::{Index, Result, Writer};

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

    #[command(flatten)]
    reading: Reading,
}

impl Append {
    pub fn run(self, console: &Console) -> Result<()> {
        let mut writer = console.writer(&Index::open(&self.index)?)?;
        let insert = if self.replace { Writer::replace_all } else { Writer::add_all };
        let summary =
            console.read(&self.reading.inputs(&self.inputs), |shapes| insert(&mut writer, shapes))?;
        summary.empty.iter().filter(|_| self.replace).try_for_each(|source| writer.delete_source(source))?;
        let replaced = writer.removed();
        writer.commit()?;
        console.stored(&summary, &self.index);
        if self.replace {
            console.say(format!("They replace {}.", counted(replaced, "shape")));
        }
        Ok(())
    }
}
