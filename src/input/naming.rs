//! Gives each shape its id, its label, and the fields that the user has for it.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;

use super::discovery::{Item, Kind};
use super::join::Join;
use super::record::Key;
use super::sink::Found;
use super::{Summary, picture, table};
use crate::index::StoredSource;
use crate::shape::Origin;
use crate::{Error, Metadata, Result, Shape, Snapshot, Value};

#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    pub label: Option<String>,
    pub id_from: Option<String>,
    pub key: Option<String>,
    pub id_prefix: String,
    pub metadata: Option<PathBuf>,
    pub rows: Option<Arc<[Metadata]>>,
    pub ids: Option<Arc<[String]>>,
    pub labels: Option<Arc<[Option<String>]>>,
    pub leniency: Leniency,
    /// The index that the shapes are stored in. Numbers go on from its shapes.
    pub index: Option<Snapshot>,
    /// The fields that were joined to that index's shapes. Those that are not joined again are carried over.
    pub carried: BTreeSet<String>,
}

/// Which options were not given for these very inputs, and so need not suit them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Leniency {
    /// A shape may lack the field that is to name it.
    pub id: bool,
    /// All may lack the one that is to label them.
    pub label: bool,
    /// Rows of the table may match no shape.
    pub table: bool,
}

impl Leniency {
    pub fn or(self, other: Self) -> Self {
        Self { id: self.id || other.id, label: self.label || other.label, table: self.table || other.table }
    }
}

/// The fields that the user has chosen to name shapes by, which a table's reader must not take for values.
#[derive(Clone, Copy, Default)]
pub(super) struct NamingFields<'a> {
    pub label: Option<&'a str>,
    pub id: Option<&'a str>,
}

impl Options {
    pub fn fields(&self) -> NamingFields<'_> {
        NamingFields { label: self.label.as_deref(), id: self.key.as_deref().or(self.id_from.as_deref()) }
    }

    /// With the prefix. `None` if the item is no file.
    pub fn source_name(&self, item: &Item) -> Option<Arc<str>> {
        matches!(item.kind, Kind::File).then(|| match &*self.id_prefix {
            "" => item.source.name.clone(),
            prefix => format!("{prefix}{}", item.source.name).into(),
        })
    }

    pub fn may_go_in_turn(&self) -> bool {
        self.ids.is_some() || self.labels.is_some() || self.rows.is_some()
    }

    fn numbers_records(&self) -> bool {
        self.id_from.as_deref() == Some("position")
    }

    /// A column's number, or `none`, is for the reader of series.
    fn label_field(&self) -> Option<&str> {
        self.label.as_deref().filter(|name| *name != "none" && name.parse::<usize>().is_err())
    }
}

pub(super) struct Namer<'a> {
    options: &'a Options,
    joins: Vec<Join>,
    /// The rows that go to the shapes in turn.
    rows: Option<&'a [Metadata]>,
    /// The names of all the fields that the user has for the shapes.
    pub joined: BTreeSet<String>,
    /// The shapes so far.
    count: usize,
    next_number: usize,
    source: SourceState,
    /// Until a shape has had the field that is to be the label: the fields that there were.
    fields_without_label: Option<BTreeSet<String>>,
}

/// What is known of the source that is being read.
#[derive(Default)]
struct SourceState {
    /// With the prefix. `None` if it is no file.
    name: Option<Arc<str>>,
    origin: Option<Arc<Origin>>,
    /// What the index has of it.
    stored: Option<StoredSource>,
    /// For pixels that have no name: their frame, and the number that stands for it.
    numbered_frame: Option<(Option<usize>, String)>,
    /// The record whose parts are being named.
    record: Option<CurrentRecord>,
    seen: Seen,
}

struct CurrentRecord {
    ordinal: u64,
    /// Its id by its file alone.
    own_id: String,
    is_repeat: Option<bool>,
}

/// The ids in one source, as hashes. While all are positions, which cannot repeat, it keeps only their count.
#[derive(Default)]
struct Seen {
    positions: u64,
    hashes: HashSet<u64>,
    hasher: RandomState,
}

impl Seen {
    /// Returns whether the id is new.
    fn insert(&mut self, id: &str, ordinal: u64, is_position: bool) -> bool {
        if is_position && self.hashes.is_empty() {
            self.positions = ordinal + 1;
            return true;
        }
        let number = id.rsplit('#').next().and_then(|last| last.parse::<u64>().ok());
        self.hashes.insert(self.hasher.hash_one(id)) && number.is_none_or(|number| number >= self.positions)
    }
}

impl<'a> Namer<'a> {
    pub fn new(options: &'a Options, tables: &table::Options, items: &[Item]) -> Result<Self> {
        let files: Vec<&str> = items
            .iter()
            .filter(|item| matches!(item.kind, Kind::File))
            .map(|item| &*item.source.name)
            .collect();
        let mut joins = Vec::new();
        if let Some(path) = &options.metadata {
            joins.push(Join::load(path, tables, options.fields(), &files)?);
        }
        let mut rows = options.rows.as_deref();
        if let Some(join) =
            rows.map(|rows| Join::of_rows(rows, &files, options.ids.as_deref())).transpose()?.flatten()
        {
            joins.push(join);
            rows = None;
        }
        let in_rows =
            rows.into_iter().flatten().chain(joins.iter().flat_map(Join::rows)).flat_map(Metadata::keys);
        let in_labels = options.labels.as_ref().map(|_| "label");
        let joined: BTreeSet<&str> = in_rows.map(String::as_str).chain(in_labels).collect();
        Ok(Self {
            options,
            joined: joined.into_iter().map(str::to_owned).collect(),
            joins,
            rows,
            count: 0,
            next_number: options.index.as_ref().map_or(0, Snapshot::rows),
            source: SourceState::default(),
            fields_without_label: Some(BTreeSet::new()),
        })
    }

    /// The options for a picture, where a table has its own word on it.
    pub fn picture_options(&self, file: &str, general: picture::Options) -> Result<picture::Options> {
        self.joins.iter().try_fold(general, |options, join| join.picture_options(file, options))
    }

    /// Whether anything is given to the shapes by their order alone.
    pub fn goes_in_turn(&self) -> bool {
        self.options.ids.is_some() || self.options.labels.is_some() || self.rows.is_some()
    }

    pub fn begin(&mut self, item: &Item) {
        self.source = SourceState {
            name: self.options.source_name(item),
            origin: item.origin().map(Arc::new),
            stored: item.whereabouts.as_ref().and_then(|whereabouts| whereabouts.stored.clone()),
            ..SourceState::default()
        };
    }

    /// The source of the shapes that are being named.
    pub fn source(&self) -> Option<&str> {
        self.source.name.as_deref()
    }

    /// `None` once the ids that were given have run out. The rest are only counted, for the error.
    pub fn name(&mut self, item: &Item, found: Found, summary: &mut Summary) -> Result<Option<Shape>> {
        let turn = self.count;
        self.count += 1;
        let given_id = match self.options.ids.as_ref().map(|ids| ids.get(turn)) {
            Some(None) => return Ok(None),
            given => given.flatten(),
        };
        let own_id = self.own_id(&found)?;
        let Found { mut shape, key, ordinal, part, .. } = found;
        let with_part = |id: &str| part.map_or_else(|| id.to_owned(), |part| format!("{id}#{part}"));
        shape.source = self.source.name.clone();
        shape.origin = self.source.origin.clone();
        shape.label = shape.label.or_else(|| item.label.clone());
        shape.id = with_part(&own_id);
        if let Some(row) = self.rows.and_then(|rows| rows.get(turn)) {
            row.iter().for_each(|(name, value)| set_field(&mut shape, name, value));
        }
        // A table is joined both before and after a shape is renamed, so that it can go by either name, and can
        // itself give the new one.
        self.join(&mut shape)?;
        let mut is_position = false;
        if let Some(id) = given_id {
            shape.id.clone_from(id);
            self.join(&mut shape)?;
        } else {
            let renamed = self.id_from_field(&shape, &key)?;
            is_position =
                renamed.is_none() && (matches!(key, Key::Ordinal) || self.options.numbers_records());
            let mut id = renamed.unwrap_or(own_id);
            if self.is_repeat(&id, ordinal, is_position) {
                // A later file finds its shape by the key alone.
                if self.options.key.is_some() {
                    return Err(shape.error(format!("an earlier record has the key {id:?} too")));
                }
                id = format!("{id}@{ordinal}");
                if part.is_none_or(|part| part == 0) {
                    summary.mend(&id, "Told a repeated id apart by its position");
                }
            }
            if with_part(&id) != shape.id {
                shape.id = with_part(&id);
                self.join(&mut shape)?;
            }
        }
        self.carry_over(&mut shape, is_position)?;
        self.label(&mut shape, turn);
        Ok(Some(shape))
    }

    fn carry_over(&self, shape: &mut Shape, is_position: bool) -> Result<()> {
        let mut carried = self.options.carried.difference(&self.joined).peekable();
        let Some(index) = self.options.index.as_ref().filter(|_| carried.peek().is_some()) else {
            return Ok(());
        };
        let mut former_id = shape.id.clone();
        if let SourceState { name: Some(name), origin: Some(origin), stored: Some(stored), .. } = &self.source
        {
            former_id =
                shape.id.strip_prefix(&**name).map_or(former_id, |key| format!("{}{key}", stored.name));
            let has_changed =
                stored.origin.as_ref().is_some_and(|former| former.fingerprint != origin.fingerprint);
            if is_position && has_changed && index.get(&format!("{}#1", stored.name))?.is_some() {
                let cause = "its records have changed and have no ids, so the fields that were joined to them cannot be kept";
                return Err(Error::undecided(name, cause, "afresh", &["true"]));
            }
        }
        let Some(mut replaced) = index.get(&former_id)? else { return Ok(()) };
        for name in carried {
            let label = replaced.label.as_deref().filter(|_| name.eq_ignore_ascii_case("label"));
            if let Some(value) = label.map(Value::from).or(replaced.metadata.remove(name)) {
                set_field(shape, name, &value);
            }
        }
        Ok(())
    }

    fn join(&mut self, shape: &mut Shape) -> Result<()> {
        self.joins.iter_mut().try_for_each(|join| join.apply(shape, &self.options.id_prefix))
    }

    /// The id of a shape's record, by its source alone.
    fn own_id(&mut self, found: &Found) -> Result<String> {
        if let Some(record) = self.source.record.as_ref().filter(|record| record.ordinal == found.ordinal) {
            return Ok(record.own_id.clone());
        }
        let key = match &found.key {
            Key::Own(_) | Key::Value(_) if self.options.numbers_records() => &Key::Ordinal,
            key => key,
        };
        let own_id = match (self.source.name.clone(), key) {
            (Some(name), Key::Ordinal) => format!("{name}#{}", found.ordinal),
            (Some(name), Key::Own(key)) => format!("{name}#{key}"),
            (None, Key::Ordinal) => self.next_number()?,
            (None, Key::Own(key)) => format!("{}{key}", self.options.id_prefix),
            (_, Key::File) => self.picture_id(found.frame)?,
            (_, Key::Value(value)) => format!("{}#{value}", self.picture_id(found.frame)?),
        };
        self.source.record =
            Some(CurrentRecord { ordinal: found.ordinal, own_id: own_id.clone(), is_repeat: None });
        Ok(own_id)
    }

    fn picture_id(&mut self, frame: Option<usize>) -> Result<String> {
        match (&self.source.name, frame, &self.source.numbered_frame) {
            (Some(name), None, _) => Ok(name.to_string()),
            (Some(name), Some(frame), _) => Ok(format!("{name}#{frame}")),
            (None, _, Some((numbered, number))) if *numbered == frame => Ok(number.clone()),
            (None, ..) => {
                let number = self.next_number()?;
                self.source.numbered_frame = Some((frame, number.clone()));
                Ok(number)
            }
        }
    }

    /// Numbers go on from the shapes that there have been, and pass over any that is taken.
    fn next_number(&mut self) -> Result<String> {
        loop {
            let id = format!("{}{}", self.options.id_prefix, self.next_number);
            self.next_number += 1;
            match &self.options.index {
                Some(index) if self.options.ids.is_none() && index.get(&id)?.is_some() => {}
                _ => return Ok(id),
            }
        }
    }

    fn id_from_field(&self, shape: &Shape, key: &Key) -> Result<Option<String>> {
        let options = self.options;
        let Some(name) = options.fields().id.filter(|_| options.key.is_some() || !options.numbers_records())
        else {
            return Ok(None);
        };
        let implied = || match (name, key) {
            ("id", Key::Own(own)) => Some(own.clone()),
            ("file", _) => Some(shape.source.as_ref()?.rsplit(std::path::is_separator).next()?.to_owned()),
            _ => None,
        };
        match (field(shape, name).or_else(implied).filter(|value| !value.is_empty()), &shape.source) {
            (Some(value), Some(source)) if options.key.is_none() => Ok(Some(format!("{source}#{value}"))),
            (Some(value), _) => Ok(Some(format!("{}{value}", options.id_prefix))),
            (None, _) if options.leniency.id => Ok(None),
            (None, _) => {
                let known = shape.metadata.keys().cloned().collect::<Vec<_>>().join(", ");
                Err(shape.error(format!("it has no field {name:?} to be named by; it has: {known}")))
            }
        }
    }

    fn is_repeat(&mut self, id: &str, ordinal: u64, is_position: bool) -> bool {
        let SourceState { record: Some(record), seen, .. } = &mut self.source else { return false };
        *record.is_repeat.get_or_insert_with(|| !seen.insert(id, ordinal, is_position))
    }

    fn label(&mut self, shape: &mut Shape, turn: usize) {
        match self.options.label_field().map(|name| field(shape, name)) {
            Some(None) => {
                if let Some(known) = &mut self.fields_without_label {
                    known.extend(shape.metadata.keys().cloned());
                }
            }
            chosen => {
                self.fields_without_label = None;
                shape.label = chosen.flatten().or(shape.label.take());
            }
        }
        if let Some(given) = self.options.labels.as_ref().and_then(|labels| labels.get(turn)) {
            let of_row = self.rows.and_then(|rows| rows.get(turn)?.get("label"));
            shape.metadata.extend(of_row.map(|label| ("given_label".to_owned(), label.clone())));
            shape.label.clone_from(given);
        }
    }

    /// The rows that have matched no shape, and that were meant to.
    pub fn unmatched(&self) -> Vec<String> {
        let is_lenient = self.options.leniency.table && self.options.metadata.is_some();
        self.joins.iter().skip(is_lenient.into()).flat_map(Join::unmatched).collect()
    }

    /// `place` is what errors call the inputs.
    pub fn finish(self, place: &str) -> Result<()> {
        let options = self.options;
        let lengths = [
            ("ids", options.ids.as_ref().map(|ids| ids.len())),
            ("labels", options.labels.as_ref().map(|labels| labels.len())),
            ("metadata", self.rows.map(<[_]>::len)),
        ];
        for (name, length) in lengths {
            if let Some(length) = length.filter(|&length| length != self.count) {
                return Err(Error::Usage(format!(
                    "there are {} shapes, and {name} for {length}",
                    self.count
                )));
            }
        }
        match (options.label_field(), self.fields_without_label) {
            (Some(name), Some(known)) if self.count > 0 && !options.leniency.label => {
                let known = Vec::from_iter(known).join(", ");
                Err(Error::input(
                    place,
                    format!("no shape has a field {name:?} to be its label; they have: {known}"),
                ))
            }
            _ => Ok(()),
        }
    }
}

/// A filter on `label` means the shape's own, so a field of that name is the label.
pub(super) fn set_field(shape: &mut Shape, name: &str, value: &Value) {
    if name.eq_ignore_ascii_case("label") {
        shape.label = Some(value.to_string());
    } else {
        shape.metadata.insert(name.to_owned(), value.clone());
    }
}

/// By its exact name if there is one, and else in any letter case.
fn field(shape: &Shape, name: &str) -> Option<String> {
    let loosely =
        || shape.metadata.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value);
    let own = || shape.label.clone().filter(|_| name.eq_ignore_ascii_case("label"));
    shape.metadata.get(name).or_else(loosely).map(Value::to_string).or_else(own)
}
