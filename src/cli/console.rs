//! Standard error: progress, summaries and errors.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};

use crate::formats::{Inputs, PassedOver, Summary};
use crate::text::{counted, terminal_text};
use crate::{Error, Index, Progress, Result, Shape, Watcher, Writer};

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
        let Error::Unreadable(errors) = error else { return self.print(&format!("error: {error}")) };
        self.print(&format!(
            "{} could not be read (--skip-unreadable goes on without):",
            counted(errors.len(), "file")
        ));
        errors.iter().for_each(|error| self.error(error));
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

    /// Reads inputs, counting their shapes on the screen.
    pub fn read(
        &self,
        inputs: &Inputs,
        mut take: impl FnMut(&[Shape]) -> Result<()> + Send,
    ) -> Result<Summary> {
        let mut count = 0;
        inputs.read(|shapes| {
            count += shapes.len();
            self.count("reading", count);
            take(&shapes)
        })
    }

    pub fn stored(&self, summary: &Summary, index: &Path) {
        let files: Vec<_> = summary
            .files
            .iter()
            .map(|(format, count)| format!("{} as {format}", counted(*count, "file")))
            .collect();
        if !files.is_empty() {
            self.say(format!("Read {}.", files.join(", ")));
        }
        self.left_out(summary);
        self.say(format!("Stored {} in {}.", counted(summary.shapes, "shape"), index.display()));
    }

    /// Says what a run did not use.
    pub fn left_out(&self, summary: &Summary) {
        for (why, passed) in &summary.passed_over {
            self.say(format!("Passed over {} ({why}): {}", passed.count, listed(passed)));
        }
        summary.unreadable.iter().for_each(|error| self.say(format!("Skipped {error}")));
        let counts =
            [(summary.objects, "further object"), (summary.parts, "further part"), (summary.holes, "hole")];
        let left: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|&(count, noun)| counted(count, noun))
            .collect();
        if !left.is_empty() {
            let advice = if summary.objects + summary.parts > 0 {
                " --objects all takes every object and part."
            } else {
                ""
            };
            self.say(format!("Left out {}.{advice}", left.join(", ")));
        }
        if summary.unmatched.count > 0 {
            self.say(format!(
                "{} of the metadata matched no shape: {}",
                counted(summary.unmatched.count, "row"),
                listed(&summary.unmatched)
            ));
        }
    }
}

fn listed(passed: &PassedOver) -> String {
    match passed.count - passed.names.len() {
        0 => passed.names.join(", "),
        more => format!("{} and {more} more", passed.names.join(", ")),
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
