use std::path::PathBuf;

use super::Console;
use super::options::Reading;
use super::output::{self, Drawing, Format, Printing};
use crate::report::Page;
use crate::text::counted;
use crate::{Error, Result};

/// Say what each file is read as, and store nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ridx inspect photos/ --html traces.html")]
pub(super) struct Inspect {
    /// Files, and folders to read recursively
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    printing: Printing,

    #[command(flatten)]
    drawing: Drawing,
}

impl Inspect {
    pub fn run(self, console: &Console) -> Result<()> {
        self.inputs.iter().try_for_each(|input| self.drawing.check(input))?;
        let inputs = self.reading.inputs(&self.inputs)?.watched(console.clone());
        let inspection = inputs.inspect(self.drawing.is_wanted())?;
        console.clear();

        let mut lines: Vec<_> = inspection.lines.iter().map(output::to_json).collect();
        if self.printing.format == Format::Table {
            // A table's description is too long for a column, and the summary has it.
            for (line, inspected) in lines.iter_mut().zip(&inspection.lines) {
                line["read_as"] = inspected.read_as.split(':').next().into();
            }
        }
        output::print(&output::rows(
            self.printing.format,
            &["id", "read_as", "coordinates", "doubt"],
            &lines,
        ))?;
        console.account(&inspection.summary);
        console.say(format!("Found {}, and stored nothing.", counted(inspection.summary.shapes, "shape")));
        self.drawing.save(console, || Ok(Page::inspection(&inspection)))?;
        if inspection.damaged.is_empty() || self.reading.skip_unreadable {
            return Ok(());
        }
        Err(Error::Unreadable(inspection.damaged))
    }
}
