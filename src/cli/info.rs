use std::path::PathBuf;

use serde_json::{Value, json};

use super::Console;
use super::output::{self, Drawing, Printing};
use crate::report::Page;
use crate::{Result, Snapshot};

/// Show an index's size and settings, or draw a contact sheet of its shapes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx info leaves.ridx --html sheet.html")]
pub(super) struct Info {
    /// The index
    index: PathBuf,

    #[command(flatten)]
    drawing: Drawing,

    #[command(flatten)]
    printing: Printing,
}

impl Info {
    pub fn run(self, console: &Console) -> Result<()> {
        let snapshot = Snapshot::open(&self.index)?;
        self.drawing.check(&self.index)?;
        self.drawing.save(console, || Page::contact_sheet(&snapshot))?;
        output::print(&output::object(self.printing.format, &describe(&snapshot.info())))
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
        "traits": info.traits,
        "metric": info.metric.to_string(),
        "polynomial": info.polynomial,
        "trim": info.trim,
        "holes": info.holes,
        "size_weight": info.size_weight,
        "learned": info.learned,
        "offsets": info.offsets,
        "fields": info.fields,
        "format": info.format,
        "crs": info.crs.as_ref().map(ToString::to_string),
        "units": info.units.map(|units| units.to_string()),
    })
}
