use std::path::PathBuf;

use serde_json::{Value, json};

use super::output::{self, Printing};
use crate::{Index, Result};

/// Show an index's size and settings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx info leaves.ridx --format json")]
pub(super) struct Info {
    /// The index
    index: PathBuf,

    #[command(flatten)]
    printing: Printing,
}

impl Info {
    pub fn run(self) -> Result<()> {
        output::print(&output::object(
            self.printing.format,
            &describe(&Index::open(&self.index)?.snapshot()?.info()),
        ))
    }
}

pub(super) fn describe(info: &crate::Info) -> Value {
    json!({
        "shapes": info.shapes,
        "deleted": info.deleted,
        "segments": info.segments,
        "bytes": info.bytes,
        "pages": info.pages,
        "signature": info.signature.map(|signature| signature.name()),
        "length": info.length,
        "channels": info.channels,
        "metric": info.metric.to_string(),
        "polynomial": info.polynomial,
    "fields": info.fields,
    })
}
