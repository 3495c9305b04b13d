//! What every command that compares shapes takes: the collection, how to compare, and how to show the result.

use std::path::PathBuf;

use super::console::Console;
use super::options::{Comparing, Fixed, Reading};
use super::output::{Drawing, Printing};
use crate::text::counted;
use crate::{Error, Result, Snapshot, Writer};

#[derive(clap::Args)]
pub(super) struct Collection {
    /// An index; or a folder or file of shapes, to use through a temporary one
    pub index: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct Searching {
    #[command(flatten)]
    pub comparing: Comparing,

    #[command(flatten)]
    pub reading: Reading,

    #[command(flatten)]
    fixed: Fixed,

    #[command(flatten)]
    pub drawing: Drawing,

    #[command(flatten)]
    pub printing: Printing,
}

impl Searching {
    /// The shapes that pass the filter.
    pub fn snapshot(&self, Collection { index }: &Collection, console: &Console) -> Result<Snapshot> {
        self.drawing.check(index)?;
        let snapshot = match Snapshot::exists(index) {
            true if self.fixed == Fixed::default() => Snapshot::open(index)?,
            true => {
                return Err(Error::Usage(format!(
                    "{} is an index, so its signature, length, metric, centres and polynomials are fixed",
                    index.display()
                )));
            }
            false => {
                // The snapshot's maps outlive the folder, so nothing is left behind however the work ends.
                let folder =
                    private_folder().map_err(|cause| Error::Io { path: std::env::temp_dir(), cause })?;
                let mut writer = Writer::create(folder.path().join("index"), &self.fixed.options())?
                    .watched(console.clone());
                let summary = console.read(&self.reading.inputs(std::slice::from_ref(index)), |shapes| {
                    writer.add_all(shapes)
                })?;
                writer.commit()?;
                console.left_out(&summary);
                console.say(format!(
                    "Using {} from {}. `ridx create` keeps an index for next time.",
                    counted(summary.shapes, "shape"),
                    index.display()
                ));
                Snapshot::open(folder.path().join("index"))?.named(index)
            }
        };
        snapshot.filter(&self.comparing.filter.conditions)
    }
}

/// A temporary folder that other users cannot look into.
fn private_folder() -> std::io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("ridx-").tempdir()
}
