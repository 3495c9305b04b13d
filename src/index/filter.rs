//! Filters: conditions on ids, labels and metadata, applied before a search.

use std::cmp::Ordering;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::Snapshot;
use super::number::Number;
use crate::segment::{Field, Record};
use crate::storage::{Row, RowSet};
use crate::{Error, Result};

/// A test of a shape's `id`, its `label` or a field, with one of `=`, `!=`, `<`, `<=`, `>` and `>=`.
///
/// Numbers compare as numbers, and so does text where both sides are numbers, except that `=` and `!=` take
/// text to the letter. A value may be in quotation marks. A shape that lacks the field passes only `!=`.
///
/// ```
/// let large: ridx::Condition = "area>40".parse()?;
/// # Ok::<(), ridx::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    field: String,
    /// The outcomes of comparing the shape's value with ours that pass.
    passes: &'static [Ordering],
    text: String,
    number: Option<Number>,
}

/// Longer signs first, so that `<=` is not read as `<`.
const OPERATORS: [(&str, &[Ordering]); 7] = [
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("==", &[Ordering::Equal]),
    ("=", &[Ordering::Equal]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
];

impl FromStr for Condition {
    type Err = Error;

    fn from_str(condition: &str) -> Result<Self> {
        let parsed = condition.char_indices().find_map(|(at, _)| {
            let (sign, passes) = OPERATORS.iter().find(|(sign, _)| condition[at..].starts_with(sign))?;
            Some((condition[..at].trim(), *passes, condition[at + sign.len()..].trim()))
        });
        let wrong = |advice: &str| {
            Error::Usage(format!(
                "a filter is a field, one of = != < <= > >=, and a value, as in area>40; not {condition:?}{advice}"
            ))
        };
        let (field, passes, value) =
            parsed.filter(|(field, ..)| !field.is_empty()).ok_or_else(|| wrong(""))?;
        // Taken as text, a second condition would pass every shape by `!=`, and so delete them all.
        let quoted = ['"', '\''].iter().find_map(|&mark| {
            value.strip_prefix(mark)?.strip_suffix(mark).filter(|text| !text.contains(mark))
        });
        if quoted.is_none()
            && (value.starts_with(['=', '<', '>'])
                || (value.contains(['=', '<', '>']) && value.contains([' ', '&', ',', '|'])))
        {
            return Err(wrong(
                ". Give each condition by itself, and put quotation marks round a value that has signs in it",
            ));
        }
        let text = quoted.unwrap_or(value);
        Ok(Self { field: field.to_owned(), passes, text: text.to_owned(), number: Number::parse(text) })
    }
}

impl Condition {
    fn suits(&self, value: Field) -> bool {
        match value {
            Field::Integer(_) | Field::Number(_) => self.number.is_some(),
            Field::Bool(_) => ["true", "false"].iter().any(|word| self.text.eq_ignore_ascii_case(word)),
            Field::Text(_) => true,
        }
    }

    fn holds(&self, value: Option<Field>) -> bool {
        let by_size = self.passes.contains(&Ordering::Less) != self.passes.contains(&Ordering::Greater);
        let order = value.and_then(|value| match value {
            Field::Integer(value) => Number::Integer(value).compare(self.number?),
            Field::Number(value) => Number::Float(value).compare(self.number?),
            Field::Bool(value) => Some(value.cmp(&self.text.to_ascii_lowercase().parse().ok()?)),
            Field::Text(value) => match self.number {
                Some(ours) if by_size => Number::parse(value)?.compare(ours),
                _ => Some(value.cmp(&self.text)),
            },
        });
        order
            .map_or(!by_size && !self.passes.contains(&Ordering::Equal), |order| self.passes.contains(&order))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Id,
    Label,
    Source,
    Field(usize),
}

impl Subject {
    pub fn of<'a>(self, record: &'a Record) -> Option<Field<'a>> {
        match self {
            Self::Id => Some(Field::Text(&record.id)),
            Self::Label => record.label.map(Field::Text),
            Self::Source => record.source.map(Field::Text),
            Self::Field(wanted) => {
                record.fields.iter().find(|&&(name, _)| name == wanted).map(|&(_, field)| field)
            }
        }
    }
}

impl Snapshot {
    /// A snapshot of only the shapes that meet every condition. This reads all records once, so keep the
    /// result for as many queries as need it.
    pub fn filter(&self, conditions: &[Condition]) -> Result<Self> {
        if conditions.is_empty() {
            return Ok(self.clone());
        }
        let subjects =
            conditions.iter().map(|condition| self.subject(&condition.field)).collect::<Result<Vec<_>>>()?;
        // For each condition, whether it has met a value that it cannot be compared with, and one that it can.
        let met: Vec<[AtomicBool; 2]> = conditions.iter().map(|_| Default::default()).collect();
        let filtered = self.keeping(|record| {
            let tests = conditions.iter().zip(&subjects).zip(&met);
            tests.fold(true, |all, ((test, subject), met)| {
                let value = subject.of(record);
                if let Some(flag) =
                    value.map(|value| &met[usize::from(test.suits(value))]).filter(|flag| !flag.load(Relaxed))
                {
                    flag.store(true, Relaxed);
                }
                all && test.holds(value)
            })
        })?;
        match conditions
            .iter()
            .zip(&met)
            .find(|(_, [unsuited, suited])| unsuited.load(Relaxed) && !suited.load(Relaxed))
        {
            Some((test, _)) => Err(Error::Usage(format!(
                "the field {:?} holds numbers, or true and false, and {:?} is no such value",
                test.field, test.text
            ))),
            None => Ok(filtered),
        }
    }

    /// A snapshot of only the shapes that have a label. It is an error if none has.
    pub(crate) fn labelled(&self) -> Result<Self> {
        let none = || {
            Error::input(
                self.path().display(),
                "no shape has a label; put each class in a subfolder, or name a field as the label",
            )
        };
        Some(self.keeping(|record| record.label.is_some())?)
            .filter(|labelled| !labelled.is_empty())
            .ok_or_else(none)
    }

    fn keeping(&self, passes: impl Fn(&Record) -> bool + Sync) -> Result<Self> {
        let hide = |number: usize| {
            let (reader, mut hidden) = (self.reader(number, None), self.hidden(number).clone());
            let fails =
                |row: Row| reader.record(row).map(|record| (!passes(&record)).then_some(row)).transpose();
            let rows = reader.shown_by_arrival(&hidden)?;
            for row in
                rows.into_par_iter().with_min_len(4096).filter_map(fails).collect::<Result<Vec<_>>>()?
            {
                hidden.insert(row);
            }
            Ok(hidden)
        };
        let filtered = (0..self.state.segments.len()).map(hide).collect::<Result<Vec<RowSet>>>()?;
        Ok(Self { state: self.state.clone(), filtered: Some(filtered.into()) })
    }

    pub(crate) fn subject(&self, name: &str) -> Result<Subject> {
        let fields = &self.state.manifest.fields;
        match (name, fields.iter().position(|field| field == name)) {
            ("id", _) => Ok(Subject::Id),
            ("label", _) => Ok(Subject::Label),
            ("source", _) => Ok(Subject::Source),
            (_, Some(position)) => Ok(Subject::Field(position)),
            (_, None) => {
                let own = ["id", "label", "source"].map(str::to_owned);
                let known =
                    own.iter().chain(fields.iter().filter(|field| !own.contains(field))).cloned().collect();
                Err(Error::UnknownField { path: self.state.path.clone(), field: name.to_owned(), known })
            }
        }
    }
}
