use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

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
        let searching = &self.searching;
        let format = searching.printing.format;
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
            let label = vote.label.as_deref().unwrap_or("nothing");
            let line = json!({"query": shape.id, "label": vote.label, "distance": vote.distance});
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
    let errors = mistakes.len();
    match format {
        Format::Json => output::json_line(&json!({"total": total, "errors": errors, "confusion": counts})),
        Format::Csv => {
            let mut rows = Vec::new();
            for (own, given) in counts {
                rows.extend(
                    given.iter().map(|(given, count)| json!({"label": own, "given": given, "count": count})),
                );
            }
            output::rows(format, &["label", "given", "count"], &rows)
        }
        Format::Table => {
            let rows: Vec<Value> = counts.iter().map(|(own, given)| label_row(own, given)).collect();
            let mut table = output::rows(format, &["label", "shapes", "errors", "taken for"], &rows);
            let percent = 100.0 * errors as f64 / *total as f64;
            table.extend(
                format!("\n{} in {} ({percent:.2}%)\n", counted(errors, "error"), counted(*total, "shape"))
                    .bytes(),
            );
            table
        }
    }
}

/// `given` counts what the shapes with the label `own` were taken for.
fn label_row(own: &str, given: &BTreeMap<String, usize>) -> Value {
    let mut wrong: Vec<(&String, &usize)> = given.iter().filter(|&(label, _)| label != own).collect();
    wrong.sort_by_key(|&(_, count)| Reverse(count));
    let errors: usize = wrong.iter().map(|&(_, count)| count).sum();
    let described = |&(label, count): &(&String, &usize)| {
        format!("{} ({count})", if label.is_empty() { "nothing" } else { label })
    };
    let taken_for = wrong.iter().map(described).collect::<Vec<_>>().join(", ");
    json!({"label": own, "shapes": given.values().sum::<usize>(), "errors": errors, "taken for": taken_for})
}
