//! A table of metadata, joined to shapes by id or by file name.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::input::Inputs;
use crate::input::PassedOver;
use crate::input::discovery::InputFile;
use crate::input::table::cells::Field;
use crate::input::table::rows::Table;
use crate::input::text::Text;
use crate::{Error, Result, Shape, Value};

/// The headings of a column that says which shape a row is about, in order of preference. Without any of
/// them the first column does.
const KEYS: [&str; 7] = ["id", "file", "filename", "file_name", "file name", "path", "source"];

pub(super) struct Join {
    name: String,
    headings: Vec<String>,
    rows: Vec<JoinRow>,
    by_key: HashMap<String, usize>,
}

struct JoinRow {
    line: u64,
    key: String,
    /// By column. An empty cell, and the key's, is `None`.
    values: Vec<Option<Value>>,
    /// The source of the first shape that it matched.
    matched: Option<String>,
}

impl Join {
    pub fn load(path: &Path, inputs: &Inputs, files: &[InputFile]) -> Result<Self> {
        let name = path.display().to_string();
        let (mut table, mut lines) = (Table::open(Text::open(path, &name)?), Vec::new());
        while let Some(row) = table.next()? {
            lines.push((row.line, row.owned()));
        }
        // A table that joins anything has at least two columns. A title has one, unless it holds a comma.
        let is_key = |cell: &String| KEYS.iter().any(|key| cell.eq_ignore_ascii_case(key));
        let wide = (0..lines.len()).filter(|&row| lines[row].1.len() > 1);
        let header = wide.clone().take(3).find(|&row| is_key(&lines[row].1[0])).or(wide.min());
        let header = header.ok_or_else(|| {
            Error::input(&name, "a metadata table needs a header, a column of ids or file names, and a field")
        })?;
        let (header_line, headings) = lines.drain(..=header).next_back().unwrap_or_default();
        let at = |line: u64| format!("{name}, line {line}");
        let mut seen = HashSet::new();
        if let Some(twice) = headings.iter().find(|heading| !heading.is_empty() && !seen.insert(*heading)) {
            return Err(Error::input(at(header_line), format!("two columns are called {twice:?}")));
        }
        if let Some((line, cells)) = lines.iter().find(|(_, cells)| cells.len() > headings.len()) {
            return Err(Error::input(
                at(*line),
                format!(
                    "the row has {} cells, and the header on line {header_line} has {}",
                    cells.len(),
                    headings.len()
                ),
            ));
        }
        let key = key_column(&headings, &lines, files);

        let row = |(line, cells): &(u64, Vec<String>)| JoinRow {
            line: *line,
            key: cells
                .get(key)
                .map(|key| key.strip_prefix("./").unwrap_or(key).to_owned())
                .unwrap_or_default(),
            values: vec![None; cells.len()],
            matched: None,
        };
        let mut rows: Vec<JoinRow> = lines.iter().map(row).collect();
        for (column, heading) in
            headings.iter().enumerate().filter(|&(column, heading)| column != key && !heading.is_empty())
        {
            let filled = lines.iter().enumerate().filter_map(|(row, (_, cells))| {
                Some((row, cells.get(column).filter(|cell| !cell.is_empty())?.as_str()))
            });
            let (filled, cells): (Vec<usize>, Vec<&str>) = filled.unzip();
            let values = Field::new(heading, table.separator, inputs)
                .values(&cells)
                .map_err(|doubt| Error::input(format!("{name}, column {heading:?}"), doubt))?;
            filled.into_iter().zip(values).for_each(|(row, value)| rows[row].values[column] = value);
        }
        let mut by_key = HashMap::new();
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| !row.key.is_empty()) {
            if let Some(earlier) = by_key.insert(row.key.clone(), index) {
                return Err(Error::input(
                    at(row.line),
                    format!("{:?} is on line {} too", row.key, rows[earlier].line),
                ));
            }
        }
        Ok(Self { name, headings, rows, by_key })
    }

    /// Gives a shape the fields of its file's row and then of its own. A column called `label` is its label.
    pub fn apply(&mut self, shape: &mut Shape, prefix: &str) -> Result<()> {
        let source = shape.source.clone().unwrap_or_default();
        let (path, id) = (
            source.strip_prefix(prefix).unwrap_or(&source),
            shape.id.strip_prefix(prefix).unwrap_or(&shape.id),
        );
        let stem = Path::new(path).file_stem().and_then(|stem| stem.to_str());
        let of_file = endings(path).chain(stem).find_map(|key| self.by_key.get(key));
        let of_shape =
            [shape.id.as_str()].into_iter().chain(endings(id)).find_map(|key| self.by_key.get(key));
        for index in [of_file, of_shape].map(Option::<&usize>::copied).into_iter().flatten() {
            let row = &mut self.rows[index];
            let first = row.matched.get_or_insert_with(|| source.to_string());
            if **first != *source {
                let cause = format!("{:?} could be {first} or {source}; give more of the path", row.key);
                return Err(Error::input(format!("{}, line {}", self.name, row.line), cause));
            }
            for (heading, value) in self
                .headings
                .iter()
                .zip(&row.values)
                .filter_map(|(heading, value)| Some((heading, value.as_ref()?)))
            {
                if heading.eq_ignore_ascii_case("label") {
                    shape.label = Some(value.to_string());
                } else {
                    shape.metadata.insert(heading.clone(), value.clone());
                }
            }
        }
        Ok(())
    }

    pub fn unmatched(self) -> PassedOver {
        let mut unmatched = PassedOver::default();
        for row in self.rows.iter().filter(|row| row.matched.is_none()) {
            unmatched.add(format_args!("{} (line {})", row.key, row.line));
        }
        unmatched
    }
}

/// The column that says which shape a row is about. Bare numbers could match files called `1.png` and `2.png` by
/// chance, so they give way to a column that names the files, and the row numbers of R and pandas are never used.
fn key_column(headings: &[String], lines: &[(u64, Vec<String>)], files: &[InputFile]) -> usize {
    let is_numbers = |column: usize| {
        lines.iter().filter_map(|(_, cells)| cells.get(column)).all(|cell| cell.parse::<u64>().is_ok())
    };
    let named = |key: &&str| headings.iter().position(|heading| heading.eq_ignore_ascii_case(key));
    let key = KEYS.iter().find_map(named).unwrap_or(usize::from(headings[0].is_empty() && is_numbers(0)));
    if !is_numbers(key) {
        return key;
    }
    let names: HashSet<&str> = files.iter().flat_map(|file| endings(&file.name)).collect();
    let is_name = |cell: &String| names.contains(cell.trim_start_matches("./"));
    lines.iter().find_map(|(_, cells)| cells.iter().position(is_name)).unwrap_or(key)
}

/// A path, then each of its endings that follows a separator.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once(std::path::is_separator)?.1))
}
