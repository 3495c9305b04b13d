//! Standard output: results as a table, CSV or JSON.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use serde_json::Value;

use super::Console;
use crate::formats::Destination;
use crate::report::Page;
use crate::text::{short, spreadsheet_text, terminal_text};
use crate::{Error, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Table,
    Csv,
    Json,
}

/// On every command that prints results.
#[derive(Args)]
pub(super) struct Printing {
    /// How to print the results
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = "General")]
    pub format: Format,
}

/// On every command that can draw its results.
#[derive(Args)]
pub(super) struct Drawing {
    /// Also draw the shapes, on one page that works offline
    #[arg(long, value_name = "FILE", help_heading = "General")]
    html: Option<PathBuf>,
}

impl Drawing {
    pub fn is_wanted(&self) -> bool {
        self.html.is_some()
    }

    /// Fails now if the page could not be saved.
    pub fn check(&self, source: &Path) -> Result<()> {
        self.html.iter().try_for_each(|path| Destination::for_page(path)?.apart_from(source).map(drop))
    }

    pub fn save(&self, console: &Console, page: impl FnOnce() -> Result<Page>) -> Result<()> {
        let Some(path) = &self.html else { return Ok(()) };
        page()?.save(path).map(|()| console.say(format!("Drew {}.", path.display())))
    }
}

pub(super) fn print(text: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text)
        .and_then(|()| out.flush())
        .map_err(|cause| Error::Io { path: "standard output".into(), cause })
}

pub(super) fn json_line(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).expect("results have only text for keys");
    line.push(b'\n');
    line
}

pub(super) fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("results have only text for keys")
}

/// Each cell is what JSON would have there, so the two formats cannot disagree.
pub(super) fn csv_line<'a>(cells: impl IntoIterator<Item = &'a Value>) -> Vec<u8> {
    let mut line = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    let written =
        line.write_record(cells.into_iter().map(|cell| spreadsheet_text(&plain(cell)).into_owned()));
    written.ok().and_then(|()| line.into_inner().ok()).expect("writing to memory cannot fail")
}

/// Text without its quotes, and nothing for null.
pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Aligned columns. Those in `numeric` are flush right.
pub(super) fn table(rows: impl IntoIterator<Item = Vec<String>>, numeric: &[usize]) -> Vec<u8> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    for row in rows {
        table.add_row(row.iter().map(|cell| terminal_text(cell)));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if numeric.contains(&index) {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    (table.trim_fmt() + "\n").into_bytes()
}

/// Objects with these keys, a line each.
pub(super) fn rows(format: Format, keys: &[&str], objects: &[Value]) -> Vec<u8> {
    let names: Vec<Value> = keys.iter().map(|&key| key.into()).collect();
    match (format, objects.first()) {
        (Format::Json, _) => objects.iter().flat_map(json_line).collect(),
        (Format::Csv, _) => csv_line(&names)
            .into_iter()
            .chain(objects.iter().flat_map(|object| csv_line(keys.iter().map(|&key| &object[key]))))
            .collect(),
        (Format::Table, None) => Vec::new(),
        (Format::Table, Some(first)) => {
            let cell =
                |value: &Value| value.as_f64().filter(|_| value.is_f64()).map_or_else(|| plain(value), short);
            let body = objects.iter().map(|object| keys.iter().map(|&key| cell(&object[key])).collect());
            let numeric: Vec<usize> =
                (0..keys.len()).filter(|&column| first[keys[column]].is_number()).collect();
            table([names.iter().map(plain).collect()].into_iter().chain(body), &numeric)
        }
    }
}

/// One object, in any format.
pub(super) fn object(format: Format, object: &Value) -> Vec<u8> {
    let fields = object.as_object().into_iter().flatten();
    let readable = |value: &Value| {
        value
            .as_array()
            .map_or_else(|| plain(value), |items| items.iter().map(plain).collect::<Vec<_>>().join(", "))
    };
    match format {
        Format::Json => json_line(object),
        Format::Table => table(fields.map(|(name, value)| vec![name.clone(), readable(value)]), &[]),
        Format::Csv => {
            let (names, values): (Vec<Value>, Vec<&Value>) =
                fields.map(|(name, value)| (name.as_str().into(), value)).unzip();
            [csv_line(&names), csv_line(values)].concat()
        }
    }
}
