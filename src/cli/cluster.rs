use std::path::PathBuf;

use serde_json::json;

use super::console::Console;
use super::output::{self, Format};
use super::searched::{Collection, Searching};
use crate::analysis::Linkage;
use crate::report::Page;
use crate::text::counted;
use crate::{Result, formats};

/// Sort shapes into a tree of families
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ridx cluster leaves.ridx --clusters 6 --newick leaves.tree --html families.html"
)]
pub(super) struct Cluster {
    #[command(flatten)]
    collection: Collection,

    /// The distance between two clusters: average, complete, single or ward
    #[arg(long, value_name = "L", default_value = "average")]
    linkage: Linkage,

    /// Cut the tree into this many [default: at its widest gap]
    #[arg(long, value_name = "N", value_parser = super::options::positive())]
    clusters: Option<usize>,

    /// Write the whole tree to this file
    #[arg(long, value_name = "FILE")]
    newick: Option<PathBuf>,

    #[command(flatten)]
    searching: Searching,
}

impl Cluster {
    pub fn run(self, console: &Console) -> Result<()> {
        if let Some(path) = &self.newick {
            formats::Destination::for_tree(path)?.apart_from(&self.collection.index)?;
        }
        let snapshot = self.searching.snapshot(&self.collection, console)?;
        let format = self.searching.printing.format;
        let tree =
            self.searching.comparing.query(&snapshot).watched(console).distances()?.cluster(self.linkage);
        let count = self.clusters.unwrap_or_else(|| tree.suggested_clusters()).min(tree.ids.len());
        console.say(format!("Cut the tree into {}.", counted(count, "cluster")));
        if let Some(path) = &self.newick {
            formats::export_tree(&tree, path)?;
        }
        self.searching.drawing.save(console, || Page::clusters(&snapshot, &tree, count))?;

        let mut shapes: Vec<_> = tree.clusters(count).into_iter().zip(&tree.ids).collect();
        if format == Format::Table {
            shapes.sort_by_key(|&(cluster, _)| cluster);
        }
        let rows: Vec<_> = shapes.iter().map(|(cluster, id)| json!({"id": id, "cluster": cluster})).collect();
        output::print(&output::rows(format, &["id", "cluster"], &rows))
    }
}
