use std::path::PathBuf;

use serde_json::json;

use super::console::Console;
use super::output::{self, Format};
use super::searched::{Collection, Searching};
use crate::analysis::Confusion;
use crate::report::Page;
use crate::text::{counted, short, terminal_text};
use crate::{Result, Shape};

/// Name shapes by the labels of their nearest neighbours
///
/// Without inputs, names each stored shape from the others, and reports the mistakes.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ridx classify leaves.ridx unknown/ -k 3\n  ridx classify leaves.ridx --group plant --html check.html"
)]
pub(super) struct Classify {
    #[command(flatten)]
    collection: Collection,

    /// Files and folders of shapes to name
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// How many neighbours vote; a tie goes to the nearest
    #[arg(short, default_value_t = 1, value_parser = super::options::positive())]
    k: usize,

    /// Leave out with each shape all that share its value of this field
    #[arg(long, value_name = "FIELD", conflicts_with = "inputs")]
    group: Option<String>,

    #[command(flatten)]
    searching: Searching,
}

impl Classify {
    pub fn run(self, console: &Console) -> Result<()> {
        let (searching, format) = (&self.searching, self.searching.printing.format);
        let snapshot = searching.snapshot_for(&self.inputs, &self.collection, console)?;
        let classifier = searching.comparing.query(&snapshot).k(self.k).watched(console).classifier()?;
        if self.inputs.is_empty() {
            let confusion = classifier.leave_one_out(self.group.as_deref())?;
            console.clear();
            searching.drawing.save(console, || Page::confusion(&snapshot, &confusion))?;
            return output::print(&render(&confusion, format));
        }
        let header = match format {
            Format::Table => format!("{:>9}  {:<16}  query\n", "distance", "label").into_bytes(),
            _ => output::rows(format, &["query", "label", "distance"], &[]),
        };
        searching.answer_all(&snapshot, &self.inputs, console, header, |shape: &Shape| {
            let vote = classifier.classify(shape)?;
            let (label, line) = (
                vote.label.as_deref().unwrap_or("nothing"),
                json!({"query": shape.id, "label": vote.label, "distance": vote.distance}),
            );
            let text = match format {
                Format::Json => output::json_line(&line),
                Format::Csv => output::csv_line(line.as_object().into_iter().flat_map(|line| line.values())),
                Format::Table => format!(
                    "{:>9}  {:<16}  {}\n",
                    vote.distance.map(short).unwrap_or_default(),
                    terminal_text(label),
                    terminal_text(&shape.id)
                )
                .into_bytes(),
            };
            let remark = format!("Named {label} by");
            Ok((text, vote.hits, remark))
        })
    }
}

fn render(Confusion { total, counts, mistakes, .. }: &Confusion, format: Format) -> Vec<u8> {
    let cells = counts.iter().flat_map(|(own, given)| {
        given.iter().map(move |(given, count)| json!({"label": own, "given": given, "count": count}))
    });
    let row = |(own, given): (&String, &std::collections::BTreeMap<String, usize>)| {
        let mut wrong: Vec<_> = given.iter().filter(|(label, _)| *label != own).collect();
        wrong.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let others: Vec<_> = wrong
            .iter()
            .map(|(label, count)| format!("{} ({count})", if label.is_empty() { "nothing" } else { label }))
            .collect();
        json!({"label": own, "shapes": given.values().sum::<usize>(), "errors": wrong.iter().map(|(_, count)| **count).sum::<usize>(), "taken for": others.join(", ")})
    };
    match format {
        Format::Json => {
            output::json_line(&json!({"total": total, "errors": mistakes.len(), "confusion": counts}))
        }
        Format::Csv => output::rows(format, &["label", "given", "count"], &cells.collect::<Vec<_>>()),
        Format::Table => {
            let table = output::rows(
                format,
                &["label", "shapes", "errors", "taken for"],
                &counts.iter().map(row).collect::<Vec<_>>(),
            );
            let share = 100.0 * mistakes.len() as f64 / *total as f64;
            [
                table,
                format!(
                    "\n{} in {} ({share:.2}%)\n",
                    counted(mistakes.len(), "error"),
                    counted(*total, "shape")
                )
                .into_bytes(),
            ]
            .concat()
        }
    }
}
