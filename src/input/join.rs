//! A table of metadata, joined to shapes by id or by file name.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::naming::{NamingFields, set_field};
use super::picture;
use super::source::Source;
use super::table::{self, Field, OwnedRow};
use crate::{Error, Metadata, Position, Result, Shape, Value};

/// The headings of a column that says which shape a row is about, in order of preference. Without any of
/// them the first column does.
const KEYS: [&str; 7] = ["id", "file", "filename", "file_name", "file name", "path", "source"];

/// The headings of a column that holds the values of a label mask, as ridx, scikit-image and CellProfiler call it.
const VALUES: [&str; 3] = ["value", "label", "objectnumber"];

/// The header is one of this many rows at the top.
const TOP_ROWS: usize = 10;

pub(super) struct Join {
    name: String,
    rows: Vec<JoinRow>,
    by_key: HashMap<String, usize>,
    /// The headings of the columns that hold options for pictures.
    option_columns: Vec<String>,
}

struct JoinRow {
    position: Position,
    key: String,
    fields: Metadata,
    /// The source of the first shape that it matched.
    matched: Option<String>,
}

impl JoinRow {
    fn new(position: Position, key: &str, fields: Metadata) -> Self {
        Self { position, key: plain_path(key), fields, matched: None }
    }
}

impl Join {
    /// `files` are the names of the inputs.
    pub fn load(path: &Path, options: &table::Options, naming: NamingFields, files: &[&str]) -> Result<Self> {
        let source = Source::file(path, path.display().to_string())?;
        let (mut rows, delimiter) = table::read_whole(&source)?;
        let header = header_row(&rows).ok_or_else(|| {
            source.error("a metadata table needs a header, a column of ids or file names, and a field")
        })?;
        let OwnedRow { line: header_line, cells: mut headings } =
            rows.drain(..=header).next_back().expect("it is a row");
        rows.retain(|row| row.cells != headings);
        // R writes no heading over its row names.
        if rows.iter().any(|row| row.cells.len() > headings.len())
            && rows.iter().zip(1..).all(|(row, number): (_, u64)| row.cell(0) == number.to_string())
        {
            headings.insert(0, String::new());
        }
        let mut seen = HashSet::new();
        if let Some(twice) = headings.iter().find(|heading| !heading.is_empty() && !seen.insert(*heading)) {
            return Err(
                source.error_at(Position::Line(header_line), format!("two columns are called {twice:?}"))
            );
        }
        if let Some(wide) = rows.iter().find(|row| row.cells.len() > headings.len()) {
            let cause = format!(
                "the row has {} cells, and the header on line {header_line} has {}",
                wide.cells.len(),
                headings.len()
            );
            return Err(source.error_at(Position::Line(wide.line), cause));
        }

        let key = key_column(&headings, &rows, files);
        let keyed = |row: &OwnedRow| JoinRow::new(Position::Line(row.line), row.cell(key), Metadata::new());
        let mut joined: Vec<JoinRow> = rows.iter().map(keyed).collect();
        for (column, heading) in
            headings.iter().enumerate().filter(|&(column, heading)| column != key && !heading.is_empty())
        {
            let cells = rows.iter().map(|row| row.cell(column));
            // A point such as `320,240` is no number with a decimal comma.
            let option = heading.to_ascii_lowercase();
            if matches!(&*option, "pick" | "crop")
                && cells.clone().any(|cell| picture::Options::takes(&option, cell))
            {
                for (row, cell) in joined.iter_mut().zip(cells).filter(|(_, cell)| !cell.is_empty()) {
                    row.fields.insert(heading.clone(), cell.into());
                }
                continue;
            }
            let field =
                Field::of(heading, cells.clone(), delimiter, options.decimal, naming).map_err(|doubt| {
                    Error::undecided(
                        format!("{}, column {heading:?}", source.name),
                        doubt,
                        "decimal",
                        &[".", ","],
                    )
                })?;
            for (row, cell) in joined.iter_mut().zip(cells) {
                row.fields.extend(field.value(cell).map(|value| (heading.clone(), value)));
            }
        }
        // The regions of one mask need no column for its name.
        if let [only] = files
            && VALUES.iter().any(|name| headings[key].eq_ignore_ascii_case(name))
            && joined.iter().all(|row| row.key.parse::<u32>().is_ok())
        {
            for row in &mut joined {
                let frame = whole_number(&row.fields, "frame").map(|frame| format!("#{frame}"));
                row.key = format!("{}{}#{}", plain_path(only), frame.unwrap_or_default(), row.key);
            }
        }
        Self::new(source.name.to_string(), joined)
    }

    /// Rows that a program holds. `None` if no field of theirs names the files or the `ids`.
    pub fn of_rows(rows: &[Metadata], files: &[&str], ids: Option<&[String]>) -> Result<Option<Self>> {
        let headings: HashSet<&String> = rows.iter().flat_map(Metadata::keys).collect();
        let named = |key: &str| headings.iter().copied().find(|heading| heading.eq_ignore_ascii_case(key));
        let file_names: HashSet<&str> = files.iter().flat_map(|file| names_of(file)).collect();
        let ids: HashSet<&str> = ids.into_iter().flatten().map(String::as_str).collect();
        let values = |heading: &String| {
            rows.iter()
                .filter_map(|row| row.get(heading))
                .map(|value| plain_path(&value.to_string()))
                .collect::<Vec<_>>()
        };
        // Bare numbers under `id` could match files called `1.png` and `2.png` by chance.
        let names_a_file = |value: &String| {
            value.parse::<u64>().is_err() && file_names.contains(value.split('#').next().unwrap_or_default())
        };
        let is_key = |heading: &&String| match heading.eq_ignore_ascii_case("id") {
            true => {
                values(heading).iter().any(names_a_file)
                    || values(heading).iter().all(|value| ids.contains(&**value))
            }
            false if heading.eq_ignore_ascii_case("source") => values(heading).iter().any(names_a_file),
            false => !files.is_empty(),
        };
        let Some(key) = KEYS.into_iter().filter_map(named).find(is_key) else { return Ok(None) };
        let keyed = |(row, number): (&Metadata, u64)| {
            JoinRow::new(
                Position::Row(number),
                &row.get(key).map(ToString::to_string).unwrap_or_default(),
                row.clone(),
            )
        };
        Self::new("the metadata".to_owned(), rows.iter().zip(0..).map(keyed).collect()).map(Some)
    }

    fn new(name: String, mut rows: Vec<JoinRow>) -> Result<Self> {
        key_by_region(&mut rows);
        let mut by_key = HashMap::new();
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| !row.key.is_empty()) {
            if let Some(earlier) = by_key.insert(row.key.clone(), index) {
                let cause = format!("{:?} is on {} too", row.key, rows[earlier].position);
                return Err(Error::input(format!("{name}, {}", row.position), cause));
            }
        }
        let is_option = |(heading, value): &(&String, &Value)| {
            let option = picture::COLUMNS.into_iter().find(|option| heading.eq_ignore_ascii_case(option));
            option.is_some_and(|option| picture::Options::takes(option, &value.to_string()))
        };
        let options = rows.iter().flat_map(|row| &row.fields).filter(is_option);
        let option_columns = options.map(|(heading, _)| heading.clone()).collect::<BTreeSet<_>>();
        Ok(Self { name, rows, by_key, option_columns: option_columns.into_iter().collect() })
    }

    /// These options, with those that a file's row gives.
    pub fn picture_options(&self, file: &str, options: picture::Options) -> Result<picture::Options> {
        if self.option_columns.is_empty() {
            return Ok(options);
        }
        let path = plain_path(file);
        let Some(row) = names_of(&path).find_map(|key| Some(&self.rows[*self.by_key.get(key)?])) else {
            return Ok(options);
        };
        let place = || format!("{}, {}", self.name, row.position);
        options.for_row(&row.fields, &self.option_columns).map_err(|cause| Error::input(place(), cause))
    }

    /// Gives a shape the fields of its file's row, of its frame's and its value's, and then of its own.
    pub fn apply(&mut self, shape: &mut Shape, prefix: &str) -> Result<()> {
        let source = shape.source.clone().unwrap_or_default();
        let path = plain_path(source.strip_prefix(prefix).unwrap_or(&source));
        let id = plain_path(shape.id.strip_prefix(prefix).unwrap_or(&shape.id));
        let of_file = names_of(&path).find_map(|key| self.by_key.get(key).copied());
        let of_shape =
            [&*shape.id].into_iter().chain(endings(&id)).find_map(|key| self.by_key.get(key).copied());
        let mut of_regions = Vec::new();
        let mut region = String::new();
        for number in ["frame", "value"].into_iter().filter_map(|name| whole_number(&shape.metadata, name)) {
            region += &format!("#{number}");
            of_regions.extend(names_of(&path).find_map(|file| self.by_key.get(&format!("{file}{region}"))));
        }
        for index in of_file.into_iter().chain(of_regions).chain(of_shape) {
            let row = &mut self.rows[index];
            let first = row.matched.get_or_insert_with(|| source.to_string());
            if **first != *source {
                let cause = format!("{:?} could be {first} or {source}; give more of the path", row.key);
                return Err(Error::input(format!("{}, {}", self.name, row.position), cause));
            }
            row.fields.iter().for_each(|(name, value)| set_field(shape, name, value));
        }
        Ok(())
    }

    pub fn rows(&self) -> impl Iterator<Item = &Metadata> {
        self.rows.iter().map(|row| &row.fields)
    }

    /// The key and the position of each row that has matched no shape.
    pub fn unmatched(&self) -> impl Iterator<Item = String> {
        self.rows
            .iter()
            .filter(|row| row.matched.is_none())
            .map(|row| format!("{} ({})", row.key, row.position))
    }
}

/// The field of this name, in any letter case, if it is a whole number.
fn whole_number(fields: &Metadata, name: &str) -> Option<u64> {
    let (_, value) = fields.iter().find(|(heading, _)| heading.eq_ignore_ascii_case(name))?;
    value.to_string().parse().ok()
}

/// A table of region properties has many rows for one file. Each is then about a frame of it, a value of it, or both.
fn key_by_region(rows: &mut [JoinRow]) {
    let mut seen = HashSet::new();
    if rows.iter().all(|row| row.key.is_empty() || seen.insert(&row.key)) {
        return;
    }
    let is_column =
        |name: &&str| rows.iter().all(|row| row.key.is_empty() || whole_number(&row.fields, name).is_some());
    let columns = [Some("frame").filter(is_column), VALUES.into_iter().find(is_column)];
    for row in rows.iter_mut().filter(|row| !row.key.is_empty()) {
        for column in columns.into_iter().flatten() {
            row.key += &format!("#{}", whole_number(&row.fields, column).unwrap_or_default());
            row.fields.retain(|heading, _| !heading.eq_ignore_ascii_case(column));
        }
    }
}

/// A title above the header has one cell, unless it holds a comma, and is then still narrower than the table.
fn header_row(rows: &[OwnedRow]) -> Option<usize> {
    let top = &rows[..rows.len().min(TOP_ROWS)];
    let is_key = |cell: &String| KEYS.iter().any(|key| cell.eq_ignore_ascii_case(key));
    let filled = |row: &OwnedRow| row.cells.iter().filter(|cell| !cell.is_empty()).count();
    let widest = top.iter().map(|row| row.cells.len()).max()?;
    let headed = top.iter().position(|row| row.cells.len() > 1 && row.cells.iter().any(is_key));
    headed.or_else(|| top.iter().position(|row| row.cells.len() > 1 && filled(row) + 1 >= widest))
}

/// The column that says which shape a row is about. Bare numbers could match files called `1.png` and `2.png` by
/// chance, so they give way to a column that names the files, and the row numbers of R and pandas are never used.
fn key_column(headings: &[String], rows: &[OwnedRow], files: &[&str]) -> usize {
    let is_numbers = |column: usize| rows.iter().all(|row| row.cell(column).parse::<u64>().is_ok());
    let named = |key: &&str| headings.iter().position(|heading| heading.eq_ignore_ascii_case(key));
    let headed = KEYS.iter().find_map(named);
    if let Some(column) = headed.filter(|&column| !is_numbers(column)) {
        return column;
    }
    let names: HashSet<&str> = files.iter().flat_map(|file| endings(file)).collect();
    let names_a_file = |cell: &String| names.contains(&*plain_path(cell));
    let by_names = rows.iter().find_map(|row| row.cells.iter().position(names_a_file));
    by_names.or(headed).unwrap_or(usize::from(headings[0].is_empty() && is_numbers(0)))
}

/// With `/` between folders, as a table from Windows has not, and no `./` before them.
fn plain_path(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").to_owned()
}

/// What a table may call a file: its path, each ending of that, and its name without its own ending.
fn names_of(path: &str) -> impl Iterator<Item = &str> {
    endings(path).chain(Path::new(path).file_stem().and_then(|stem| stem.to_str()))
}

/// A path, then each of its endings that follows a separator.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once(std::path::is_separator)?.1))
}
