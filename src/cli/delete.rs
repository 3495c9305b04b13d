use std::path::PathBuf;

use serde_json::json;

use super::console::Console;
use super::options::Filter;
use super::output::{self, Printing};
use crate::text::counted;
use crate::{Deletion, Error, Index, Result};

/// Remove shapes from an index
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ridx delete leaves.ridx photos/oak/12.png\n  ridx delete leaves.ridx --where 'area<40' --dry-run"
)]
pub(super) struct Delete {
    /// The index
    index: PathBuf,

    /// The shapes; if any is unknown, none is deleted
    #[arg(value_name = "ID", required_unless_present_any = ["conditions", "all"], conflicts_with_all = ["conditions", "all"])]
    ids: Vec<String>,

    #[command(flatten)]
    filter: Filter,

    /// Let the filter take every shape; by itself, delete every shape
    #[arg(long)]
    all: bool,

    /// List the shapes that would be deleted, and change nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    printing: Printing,
}

impl Delete {
    pub fn run(self, console: &Console) -> Result<()> {
        let deletion = Deletion::new().ids(&self.ids).matching(&self.filter.conditions).all(self.all);
        let outcome =
            if self.dry_run { self.list(&deletion, console) } else { self.delete(&deletion, console) };
        match outcome {
            Err(error @ Error::WouldDeleteAll { .. }) => {
                Err(Error::Usage(format!("{error}; add --all if you mean that")))
            }
            outcome => outcome,
        }
    }

    fn list(&self, deletion: &Deletion, console: &Console) -> Result<()> {
        let ids = Index::open(&self.index)?.snapshot()?.would_delete(deletion)?;
        let rows: Vec<_> = ids.iter().map(|id| json!({"id": id})).collect();
        output::print(&output::rows(self.printing.format, &["id"], &rows))?;
        console.say(format!("Would delete {} from {}.", counted(ids.len(), "shape"), self.index.display()));
        Ok(())
    }

    fn delete(&self, deletion: &Deletion, console: &Console) -> Result<()> {
        let mut writer = console.writer(&Index::open(&self.index)?)?;
        writer.delete_many(deletion)?;
        let deleted = writer.removed();
        writer.commit()?;
        console.say(format!("Deleted {} from {}.", counted(deleted, "shape"), self.index.display()));
        Ok(())
    }
}
