//! Standard error: progress, summaries and errors.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};

use super::options::spell;
use crate::formats::Summary;
use crate::text::{counted, terminal_text};
use crate::{Error, Index, Progress, Result, Watcher, Writer};

/// The steps in a progress bar.
const STEPS: f64 = 1000.0;

#[derive(Clone)]
pub(super) struct Console {
    quiet: bool,
    /// Draws nothing unless standard error is a terminal.
    bar: ProgressBar,
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, bar: if quiet { ProgressBar::hidden() } else { ProgressBar::new(STEPS as u64) } }
    }

    pub fn say(&self, line: impl AsRef<str>) {
        if !self.quiet {
            self.print(line.as_ref());
        }
    }

    pub fn error(&self, error: &Error) {
        if let Error::Unreadable(errors) = error {
            let files = counted(errors.len(), "file");
            self.print(&format!("{files} could not be read (--skip-unreadable goes on without):"));
            return errors.iter().for_each(|error| self.error(error));
        }
        let advice = if matches!(error, Error::RepeatedId { .. }) { " (--replace, --id-prefix)" } else { "" };
        self.print(&format!("error: {}{advice}", error.describe(&spell)));
    }

    fn print(&self, line: &str) {
        self.clear();
        // There is nowhere left to report a failure to write here.
        let _ = writeln!(std::io::stderr(), "{}", terminal_text(line));
    }

    /// Takes the progress bar off the screen until its next step.
    pub fn clear(&self) {
        if !self.bar.is_finished() && self.bar.position() > 0 {
            self.bar.finish_and_clear();
        }
    }

    /// For work whose size is not known until it ends.
    pub fn count(&self, stage: &'static str, shapes: usize) {
        self.show(stage, "{prefix:>9} {spinner} {human_pos} shapes", shapes as u64);
    }

    fn show(&self, stage: &'static str, template: &str, position: u64) {
        if self.bar.is_hidden() {
            return;
        }
        if self.bar.is_finished() || self.bar.prefix() != stage {
            self.bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
            self.bar.reset();
            self.bar.set_prefix(stage);
        }
        self.bar.set_position(position);
    }

    /// A writer that says so if it has to wait, and shows its progress.
    pub fn writer(&self, index: &Index) -> Result<Writer> {
        let waiting =
            || self.say(format!("Waiting for another writer to finish with {}.", index.path().display()));
        Ok(index.writer_or_wait(waiting)?.watched(self.clone()))
    }

    pub fn stored(&self, summary: &Summary, counts_holes: bool, index: &Path) {
        self.account(summary);
        self.holes(summary, counts_holes);
        self.say(format!("Stored {} in {}.", counted(summary.shapes, "shape"), index.display()));
    }

    /// Says how inputs were read, and what of them was not used.
    pub fn account(&self, summary: &Summary) {
        let lines = [summary.remembered(spell), summary.reading(), summary.notes(spell)];
        lines.concat().into_iter().for_each(|line| self.say(line));
    }

    pub fn holes(&self, summary: &Summary, do_count: bool) {
        if summary.holes > 0 {
            let fate = if do_count { "holes count in the distance" } else { "only outer edges are compared" };
            self.say(format!("Found {}; {fate}.", counted(summary.holes, "hole")));
        }
    }
}

impl Watcher for Console {
    fn watch(&self, progress: Progress) -> ControlFlow<()> {
        self.show(
            progress.stage,
            "{prefix:>9} {bar:40} {percent:>3}%  {eta} left",
            (progress.done * STEPS) as u64,
        );
        ControlFlow::Continue(())
    }
}
