//! Standard output: results as a table, CSV or JSON.

use std::io::{self, Write};

use clap::{Args, ValueEnum};
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use serde_json::Value;

use crate::formats::{spreadsheet_text, terminal_text};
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

/// A number with about four digits, for people.
pub(super) fn short(number: f64) -> String {
    match number.abs() {
        size if size != 0.0 && !(1e-3..1e9).contains(&size) => format!("{number:.2e}"),
        size if size >= 1000.0 => format!("{number:.0}"),
        size if size >= 10.0 => format!("{number:.2}"),
        _ => format!("{number:.4}"),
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
