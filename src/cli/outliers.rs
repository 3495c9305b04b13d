use serde_json::json;

use super::console::Console;
use super::output;
use super::searched::{Collection, Searching};
use crate::Result;
use crate::analysis::Outlier;
use crate::report::Page;

/// Find the shapes that are farthest from any other
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx outliers leaves.ridx -n 20 --html odd.html")]
pub(super) struct Outliers {
    #[command(flatten)]
    collection: Collection,

    /// How many
    #[arg(short, default_value_t = 10, value_parser = super::options::positive())]
    n: usize,

    #[command(flatten)]
    searching: Searching,
}

impl Outliers {
    pub fn run(self, console: &Console) -> Result<()> {
        let snapshot = self.searching.snapshot(&self.collection, console)?;
        let outliers = self.searching.comparing.query(&snapshot).watched(console).outliers(self.n)?;
        console.clear();
        self.searching.drawing.save(console, || Page::outliers(&snapshot, &outliers))?;
        let row = |Outlier { id, nearest }: &Outlier| json!({"id": id, "distance": nearest.distance, "nearest": nearest.id});
        let rows: Vec<_> = outliers.iter().map(row).collect();
        output::print(&output::rows(self.searching.printing.format, &["id", "distance", "nearest"], &rows))
    }
}
