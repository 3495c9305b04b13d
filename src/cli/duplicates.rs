use serde_json::json;

use super::console::Console;
use super::output::{self, Format};
use super::searched::{Collection, Searching};
use crate::Result;
use crate::analysis::Group;
use crate::report::Page;
use crate::text::{counted, short};

/// Find the groups of shapes that are copies of one another
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx duplicates leaves.ridx --mirror --html copies.html")]
pub(super) struct Duplicates {
    #[command(flatten)]
    collection: Collection,

    /// Join shapes this near [default: one outline redrawn or rescanned; 0.04 for multiscale]
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    radius: Option<f64>,

    #[command(flatten)]
    searching: Searching,
}

impl Duplicates {
    pub fn run(self, console: &Console) -> Result<()> {
        let snapshot = self.searching.snapshot(&self.collection, console)?;
        let format = self.searching.printing.format;
        let query = self.searching.comparing.query(&snapshot).watched(console);
        let radius = self.radius.map_or_else(|| query.copy_radius(), Ok)?;
        let groups = query.radius(radius).duplicates()?;
        console.say(format!("Found {} within {}.", counted(groups.len(), "group"), short(radius)));
        self.searching.drawing.save(console, || Page::duplicates(&snapshot, &groups, radius))?;

        let mut rows = Vec::new();
        for (number, Group { members, .. }) in (1..).zip(&groups) {
            if format == Format::Json {
                let ids: Vec<&String> = members.iter().map(|hit| &hit.id).collect();
                let distances: Vec<f64> = members.iter().map(|hit| hit.distance).collect();
                rows.push(json!({"ids": ids, "distances": distances}));
            } else {
                rows.extend(
                    members
                        .iter()
                        .map(|hit| json!({"group": number, "distance": hit.distance, "id": hit.id})),
                );
            }
        }
        output::print(&output::rows(format, &["group", "distance", "id"], &rows))
    }
}
