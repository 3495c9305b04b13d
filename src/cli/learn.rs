use std::path::PathBuf;

use serde_json::json;

use super::Console;
use super::options::Comparing;
use super::output::{self, Format, Printing};
use crate::analysis::Learning;
use crate::text::counted;
use crate::{Index, Result, Writer};

/// Fit the distance to the labels, and rewrite the index if that names more shapes rightly
///
/// The gain is judged by ten-fold cross-validation. Later shapes and queries use what was learned.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ridx learn leaves.ridx --mirror\n  ridx learn leaves.ridx --group plant"
)]
pub(super) struct Learn {
    /// The index
    index: PathBuf,

    /// Judge each shape without any that shares its value of this field
    #[arg(long, value_name = "FIELD")]
    group: Option<String>,

    /// Go back to the standard distance
    #[arg(long, conflicts_with_all = ["group", "conditions"])]
    forget: bool,

    #[command(flatten)]
    comparing: Comparing,

    #[command(flatten)]
    printing: Printing,
}

impl Learn {
    pub fn run(self, console: &Console) -> Result<()> {
        let mut writer = console.writer(&Index::open(&self.index)?)?;
        if self.forget {
            return self.forget(writer, console);
        }
        let snapshot = writer.before().filter(&self.comparing.filter.conditions)?;
        let learning = self.comparing.query(&snapshot).watched(console).learn(self.group.as_deref())?;
        // Windows removes no file that is mapped.
        drop(snapshot);
        console.clear();
        if let Some(weights) = &learning.weights {
            writer.learn(weights)?;
            writer.commit()?;
            console.say(format!("Rewrote {} with what was learned.", self.index.display()));
        } else {
            console.say(format!("There is no gain, so {} is as it was.", self.index.display()));
        }
        output::print(&self.render(&learning))
    }

    fn forget(&self, mut writer: Writer, console: &Console) -> Result<()> {
        if writer.before().is_learned() {
            writer.forget()?;
            writer.commit()?;
            console.say(format!("Rewrote {} with the standard distance.", self.index.display()));
        } else {
            console.say(format!("{} has learned nothing, and is as it was.", self.index.display()));
        }
        Ok(())
    }

    fn render(&self, learning: &Learning) -> Vec<u8> {
        let Learning { before, after, judged, weights, .. } = learning;
        if self.printing.format == Format::Table {
            let shapes = counted(*judged, "shape");
            let [before, after] = [before, after].map(|share| format!("{:.1}%", 100.0 * share));
            return format!("Of {shapes}, {before} are named rightly before learning, and {after} after.\n")
                .into_bytes();
        }
        let object =
            json!({"before": before, "after": after, "judged": judged, "changed": weights.is_some()});
        output::object(self.printing.format, &object)
    }
}
