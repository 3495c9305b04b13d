use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::console::Console;
use super::output::{self, Format};
use super::searched::{Collection, Searching};
use crate::analysis::Ranking;
use crate::report::{Asked, BY_CONTEXT, Page};
use crate::text::{short, terminal_text};
use crate::{Answer, Hit, Method, Result, Snapshot, Stats};

/// Find the stored shapes most like each shape of the inputs
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ridx query leaves.ridx mystery.png -k 5 --mirror\n  ridx query leaves.ridx --id photos/oak/12.png\n  ridx query leaves.ridx mystery.png -k 3 --per label\n  ridx query photos/ mystery.png"
)]
pub(super) struct Query {
    #[command(flatten)]
    collection: Collection,

    /// Files and folders; every shape in them is a query
    #[arg(value_name = "INPUT", required_unless_present = "id", conflicts_with = "id")]
    inputs: Vec<PathBuf>,

    /// Search for a stored shape, and leave it out of the hits
    #[arg(long)]
    id: Option<String>,

    /// The most hits for each query [default: 10, or all within --radius]
    #[arg(short, value_parser = super::options::positive())]
    k: Option<usize>,

    /// Only hits at this distance or nearer
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    radius: Option<f64>,

    /// Only the best hit for each value of this field, such as label; -k then counts the values
    #[arg(long, value_name = "FIELD")]
    per: Option<String>,

    /// Choose and order the hits by their neighbours' neighbours, and no longer by distance alone
    #[arg(long)]
    context: bool,

    /// auto; paper, scan, abandon or brute, which give the same hits; or polynomial, which is approximate
    #[arg(long, value_name = "M", default_value_t)]
    method: Method,

    /// For --method polynomial: how many shapes to rank [default: 10 for each hit, and at least 100]
    #[arg(long, value_name = "N", value_parser = super::options::positive())]
    candidates: Option<usize>,

    /// Report each query's time, pages and arithmetic
    #[arg(long)]
    stats: bool,

    #[command(flatten)]
    searching: Searching,
}

const HIT_COLUMNS: [&str; 7] = ["id", "distance", "shift", "angle", "mirrored", "label", "metadata"];
const STATS_COLUMNS: [&str; 6] =
    ["micros", "pages_read", "series_read", "rotation_distances", "inner_distances", "primitive_ops"];

impl Query {
    pub fn run(self, console: &Console) -> Result<()> {
        let snapshot = self.searching.snapshot_for(&self.inputs, &self.collection, console)?;
        let query = self.ranking(&snapshot)?;
        let remark = match self.method {
            Method::Polynomial => "Approximate:",
            _ if self.context => BY_CONTEXT,
            _ => "",
        };
        let Some(id) = &self.id else {
            return self.searching.answer_all(&snapshot, &self.inputs, console, self.header(), |shape| {
                let answer = query.search(shape)?;
                Ok((self.render(&shape.id, &answer), answer.hits, remark.to_owned()))
            });
        };
        let answer = query.search_id(id)?;
        output::print(&[self.header(), self.render(id, &answer)].concat())?;
        self.searching.drawing.save(console, || {
            Page::hits(&snapshot, &[(Asked::Stored(id.clone()), answer.hits, remark.to_owned())], 1)
        })
    }

    fn ranking<'a>(&self, snapshot: &'a Snapshot) -> Result<Ranking<'a>> {
        let mut query = self.searching.comparing.query(snapshot).method(self.method);
        if let Some(k) = self.k {
            query = query.k(k);
        }
        if let Some(candidates) = self.candidates {
            query = query.candidates(candidates);
        }
        if let Some(radius) = self.radius {
            query = query.radius(radius);
        }
        let ranking = query.ranking().context(self.context);
        match &self.per {
            Some(field) => ranking.per(field),
            None => Ok(ranking),
        }
    }

    fn stats_columns(&self) -> &'static [&'static str] {
        if self.stats { &STATS_COLUMNS } else { &[] }
    }

    fn header(&self) -> Vec<u8> {
        let names = ["query"].iter().chain(&HIT_COLUMNS).chain(self.stats_columns());
        let names = names.chain((self.method == Method::Polynomial).then_some(&"approximate"));
        let names = names.chain(self.context.then_some(&"order"));
        match self.searching.printing.format {
            Format::Csv => output::csv_line(&names.map(|&name| name.into()).collect::<Vec<Value>>()),
            Format::Table | Format::Json => Vec::new(),
        }
    }

    fn render(&self, query: &str, answer: &Answer) -> Vec<u8> {
        #[derive(Serialize)]
        struct Line<'a> {
            query: &'a str,
            hits: &'a [Hit],
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            approximate: bool,
            #[serde(skip_serializing_if = "Option::is_none")]
            order: Option<&'a Value>,
            #[serde(skip_serializing_if = "Option::is_none")]
            stats: Option<&'a Stats>,
        }
        let hits = &answer.hits[..];
        let stats = self.stats.then_some(&answer.stats);
        let approximate = self.method == Method::Polynomial;
        let order = self.context.then(|| Value::from("context"));
        let order = order.as_ref();
        match self.searching.printing.format {
            Format::Json => output::json_line(&Line { query, hits, approximate, order, stats }),
            Format::Table if approximate => table(&format!("{query} (approximate)"), hits, stats),
            Format::Table if self.context => {
                table(&format!("{query} (in order of context, not of distance)"), hits, stats)
            }
            Format::Table => table(query, hits, stats),
            Format::Csv => {
                let query = Value::from(query);
                let stats = output::to_json(&stats);
                let row = |hit: Value| {
                    let cells = HIT_COLUMNS
                        .iter()
                        .map(|&name| &hit[name])
                        .chain(self.stats_columns().iter().map(|&name| &stats[name]));
                    let marks = approximate.then_some(&Value::Bool(true)).into_iter().chain(order);
                    output::csv_line([&query].into_iter().chain(cells).chain(marks))
                };
                hits.iter().map(output::to_json).flat_map(row).collect()
            }
        }
    }
}

/// Columns that no hit has anything in are left out.
fn table(query: &str, hits: &[Hit], stats: Option<&Stats>) -> Vec<u8> {
    let row = |(index, hit): (usize, &Hit)| {
        let mirrored = if hit.mirrored { "yes" } else { "" }.to_owned();
        [
            (index + 1).to_string(),
            short(hit.distance),
            format!("{:.1}°", (10.0 * hit.angle).round() / 10.0 + 0.0),
            mirrored,
            hit.label.clone().unwrap_or_default(),
            hit.id.clone(),
        ]
    };
    let rows: Vec<_> = hits.iter().enumerate().map(row).collect();
    let used: Vec<usize> = (0..6).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
    let header = ["#", "distance", "angle", "mirrored", "label", "id"].map(str::to_owned);
    let body = match hits {
        [] => b"no hits\n".to_vec(),
        _ => output::table(
            [&header]
                .into_iter()
                .chain(&rows)
                .map(|row| used.iter().map(|&column| row[column].clone()).collect()),
            &[0, 1, 2],
        ),
    };
    let cost = stats.map_or(String::new(), |stats| {
        let Stats { micros, pages_read, series_read, rotation_distances, inner_distances, primitive_ops, .. } = stats;
        format!(
            "{micros:.0} µs; read {pages_read} pages and {series_read} series; {rotation_distances} rotation distances, \
             {inner_distances} inner distances, {primitive_ops} operations\n"
        )
    });
    [terminal_text(query).as_bytes(), b"\n", &body, cost.as_bytes(), b"\n"].concat()
}
