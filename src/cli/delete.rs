use std::path::PathBuf;

use super::console::Console;
use super::options::Filter;
use crate::text::counted;
use crate::{Index, Result};

/// Remove shapes from an index
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ridx delete leaves.ridx photos/oak/12.png\n  ridx delete leaves.ridx --where 'area<40'"
)]
pub(super) struct Delete {
    /// The index
    index: PathBuf,

    /// The shapes; if any is unknown, none is deleted
    #[arg(value_name = "ID", required_unless_present = "conditions", conflicts_with = "conditions")]
    ids: Vec<String>,

    #[command(flatten)]
    filter: Filter,
}

impl Delete {
    pub fn run(self, console: &Console) -> Result<()> {
        let mut writer = console.writer(&Index::open(&self.index)?)?;
        match self.ids.is_empty() {
            true => writer.delete_where(&self.filter.conditions)?,
            false => self.ids.iter().try_for_each(|id| writer.delete(id))?,
        }
        let deleted = writer.removed();
        writer.commit()?;
        console.say(format!("Deleted {} from {}.", counted(deleted, "shape"), self.index.display()));
        Ok(())
    }
}
