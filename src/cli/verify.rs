use std::path::PathBuf;

use super::console::Console;
use super::output::{self, Format, Printing};
use crate::text::counted;
use crate::{Result, Snapshot};

/// Check every checksum and every stored bound of an index
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx verify leaves.ridx")]
pub(super) struct Verify {
    /// The index
    index: PathBuf,

    #[command(flatten)]
    printing: Printing,
}

impl Verify {
    pub fn run(self, console: &Console) -> Result<()> {
        let info = Snapshot::open(&self.index)?.verify(console)?;
        let shapes = counted(info.shapes, "shape");
        let pages = counted(info.pages as usize, "page");
        console.say(format!("{} is sound: {shapes} in {pages}.", self.index.display()));
        match self.printing.format {
            Format::Table => Ok(()),
            format => output::print(&output::object(format, &super::info::describe(&info))),
        }
    }
}
