use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::console::Console;
use super::output::{self, Format};
use super::searched::{Collection, Searching};
use crate::analysis::{Candidate, Confusion, Identification};
use crate::report::{Page, naming_remark};
use crate::text::{counted, percent, short, terminal_text};
use crate::{Result, Shape};

/// Name shapes by the labels of their nearest neighbours, and say how sure that is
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

    /// Where a stored shape is named from the others, as it is to calibrate, leave out all that share its value of this field
    #[arg(long, value_name = "FIELD")]
    group: Option<String>,

    /// Choose the voters by their neighbours' neighbours, and no longer by distance alone
    #[arg(long)]
    context: bool,

    #[command(flatten)]
    searching: Searching,
}

const COLUMNS: [&str; 6] = ["query", "label", "distance", "confidence", "unfamiliar", "candidates"];

impl Classify {
    pub fn run(self, console: &Console) -> Result<()> {
        let searching = &self.searching;
        let snapshot = searching.snapshot_for(&self.inputs, &self.collection, console)?;
        let query = searching.comparing.query(&snapshot).k(self.k).watched(console);
        let classifier = query.classifier()?.context(self.context);
        if self.inputs.is_empty() {
            let confusion = classifier.leave_one_out(self.group.as_deref())?;
            console.clear();
            searching.drawing.save(console, || Page::confusion(&snapshot, &confusion))?;
            return output::print(&self.render_confusion(&confusion));
        }
        let calibration = classifier.calibrate(self.group.as_deref())?;
        console.clear();
        searching.answer_all(&snapshot, &self.inputs, console, self.header(), |shape: &Shape| {
            let named = classifier.identify(shape, &calibration)?;
            Ok((self.render(&shape.id, &named), named.hits(), naming_remark(&named, self.context)))
        })
    }

    fn format(&self) -> Format {
        self.searching.printing.format
    }

    /// What a table starts with.
    fn preface(&self) -> &'static str {
        if self.context { "Neighbours vote in order of context, not of distance.\n" } else { "" }
    }

    /// The same for a line of JSON or CSV.
    fn with_order(&self, mut line: Value) -> Value {
        if self.context {
            line["order"] = "context".into();
        }
        line
    }

    fn columns(&self, names: &[&'static str]) -> Vec<&'static str> {
        names.iter().copied().chain(self.context.then_some("order")).collect()
    }

    fn header(&self) -> Vec<u8> {
        match self.format() {
            Format::Table => {
                let names = table_line("distance", "confidence", "label", "query");
                [self.preface(), &names].concat().into_bytes()
            }
            format => output::rows(format, &self.columns(&COLUMNS), &[]),
        }
    }

    fn render(&self, query: &str, named: &Identification) -> Vec<u8> {
        let Identification { vote, confidence, unfamiliar, candidates, .. } = named;
        if self.format() == Format::Table {
            let distance = vote.distance.map(short).unwrap_or_default();
            let label = vote.label.as_deref().unwrap_or("nothing");
            let rest = match named.doubts().as_str() {
                "" => query.to_owned(),
                doubts => format!("{query}  ({doubts})"),
            };
            return table_line(&distance, &percent(*confidence), label, &rest).into_bytes();
        }
        let candidate = |Candidate { label, probability, hit, .. }: &Candidate| json!({"label": label, "probability": probability, "distance": hit.distance, "id": hit.id});
        let candidates: Vec<Value> = candidates.iter().map(candidate).collect();
        let line = self.with_order(json!({
            "query": query,
            "label": vote.label,
            "distance": vote.distance,
            "confidence": confidence,
            "unfamiliar": unfamiliar,
            "candidates": candidates,
        }));
        match self.format() {
            Format::Csv => output::csv_line(self.columns(&COLUMNS).iter().map(|&name| &line[name])),
            _ => output::json_line(&line),
        }
    }

    fn render_confusion(&self, Confusion { total, counts, mistakes, .. }: &Confusion) -> Vec<u8> {
        let format = self.format();
        let errors = mistakes.len();
        match format {
            Format::Json => output::json_line(
                &self.with_order(json!({"total": total, "errors": errors, "confusion": counts})),
            ),
            Format::Csv => {
                let mut rows = Vec::new();
                for (own, given) in counts {
                    for (given, count) in given {
                        rows.push(self.with_order(json!({"label": own, "given": given, "count": count})));
                    }
                }
                output::rows(format, &self.columns(&["label", "given", "count"]), &rows)
            }
            Format::Table => {
                let rows: Vec<Value> = counts.iter().map(|(own, given)| label_row(own, given)).collect();
                let mut table = self.preface().as_bytes().to_vec();
                table.extend(output::rows(format, &["label", "shapes", "errors", "taken for"], &rows));
                let percent = 100.0 * errors as f64 / *total as f64;
                table.extend(
                    format!(
                        "\n{} in {} ({percent:.2}%)\n",
                        counted(errors, "error"),
                        counted(*total, "shape")
                    )
                    .bytes(),
                );
                table
            }
        }
    }
}

/// Lines are printed as they come, so the columns have fixed widths.
fn table_line(distance: &str, confidence: &str, label: &str, rest: &str) -> String {
    format!("{distance:>9}  {confidence:>10}  {:<16}  {}\n", terminal_text(label), terminal_text(rest))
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
