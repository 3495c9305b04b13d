//! Answers every shape of some inputs on all cores, and prints the answers in order as they come.

use std::io::IsTerminal;
use std::path::PathBuf;

use rayon::prelude::*;

use super::console::Console;
use super::output;
use super::searched::Searching;
use crate::report::{Asked, MOST_DRAWINGS, Page};
use crate::{Hit, Result, Shape, Snapshot};

/// What to print for one shape, and the hits and the remark that its part of a page would have.
pub(super) type Reply = (Vec<u8>, Vec<Hit>, String);

impl Searching {
    /// `header` waits for the first answer, so that a failed run prints nothing.
    pub fn answer_all(
        &self,
        snapshot: &Snapshot,
        inputs: &[PathBuf],
        console: &Console,
        mut header: Vec<u8>,
        answer: impl Fn(&Shape) -> Result<Reply> + Sync,
    ) -> Result<()> {
        let (mut drawn, mut answered, shares_screen) = (Vec::new(), 0, std::io::stdout().is_terminal());
        let inputs = self.reading.inputs(inputs)?.suiting(snapshot).loosely_named();
        let summary = inputs.read(|shapes| {
            for batch in shapes.chunks(256 * rayon::current_num_threads()) {
                let mut text = std::mem::take(&mut header);
                let is_drawn = self.drawing.is_wanted() && answered < MOST_DRAWINGS;
                // Dropping the hits early keeps a large `k` from filling the memory.
                let reply = |shape| {
                    answer(shape).map(|(text, hits, remark)| (text, is_drawn.then_some((hits, remark))))
                };
                for (shape, reply) in
                    batch.iter().zip(batch.par_iter().with_max_len(1).map(reply).collect::<Vec<_>>())
                {
                    let (printed, kept) = reply?;
                    text.extend(printed);
                    drawn.extend(kept.map(|(hits, remark)| (Asked::Shape(shape.clone()), hits, remark)));
                }
                output::print(&text)?;
                answered += batch.len();
                if !shares_screen {
                    console.count("searching", answered);
                }
            }
            Ok(())
        })?;
        console.clear();
        if !summary.descriptions.is_empty() {
            summary.reading().into_iter().for_each(|line| console.say(line));
        }
        summary.notes(super::options::spell).into_iter().for_each(|line| console.say(line));
        self.drawing.save(console, || Page::hits(snapshot, &drawn, answered))
    }
}
