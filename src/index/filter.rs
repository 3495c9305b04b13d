//! Filters: conditions on ids, labels and metadata, applied before a search.

use std::cmp::Ordering;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::Snapshot;
use super::number::Number;
use crate::codec::{Record, ValueRef};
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
    fn suits(&self, value: ValueRef) -> bool {
        match value {
            ValueRef::Integer(_) | ValueRef::Number(_) => self.number.is_some(),
            ValueRef::Bool(_) => ["true", "false"].iter().any(|word| self.text.eq_ignore_ascii_case(word)),
            ValueRef::Text(_) => true,
        }
    }

    fn holds(&self, value: Option<ValueRef>) -> bool {
        let by_size = self.passes.contains(&Ordering::Less) != self.passes.contains(&Ordering::Greater);
        let order = value.and_then(|value| match value {
            ValueRef::Integer(value) => Number::Integer(value).compare(self.number?),
            ValueRef::Number(value) => Number::Float(value).compare(self.number?),
            ValueRef::Bool(value) => Some(value.cmp(&self.text.to_ascii_lowercase().parse().ok()?)),
            ValueRef::Text(value) => match self.number {
                Some(ours) if by_size => Number::parse(value)?.compare(ours),
                _ => Some(value.cmp(&self.text)),
            },
        });
        order
            .map_or(!by_size && !self.passes.contains(&Ordering::Equal), |order| self.passes.contains(&order))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Column {
    Id,
    Label,
    Source,
    Field(usize),
}

impl Column {
    pub fn of<'a>(self, record: &'a Record) -> Option<ValueRef<'a>> {
        match self {
            Self::Id => Some(ValueRef::Text(&record.id)),
            Self::Label => record.label.map(ValueRef::Text),
            Self::Source => record.source.map(ValueRef::Text),
            Self::Field(wanted) => {
                record.fields.iter().find(|field| field.number == wanted).map(|field| field.value)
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
        self.check_comparable(conditions)?;
        let columns =
            conditions.iter().map(|condition| self.column(&condition.field)).collect::<Result<Vec<_>>>()?;
        // For each condition, whether it has met a value that it cannot be compared with, and one that it can.
        let met: Vec<[AtomicBool; 2]> = conditions.iter().map(|_| Default::default()).collect();
        let filtered = self.keeping(|record| {
            let tests = conditions.iter().zip(&columns).zip(&met);
            tests.fold(true, |all, ((test, column), met)| {
                let value = column.of(record);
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

    /// A snapshot of only the shapes that have a `label`, a `source` or another field.
    pub fn having(&self, field: &str) -> Result<Self> {
        let column = self.column(field)?;
        self.keeping(|record| column.of(record).is_some())
    }

    /// Sizes and places in other units than the index's are not compared with a number. The other conditions may leave
    /// those shapes out.
    fn check_comparable(&self, conditions: &[Condition]) -> Result<()> {
        for Condition { field, .. } in conditions {
            if let Some(mark) = self.mark_against(field) {
                let others = conditions.iter().filter(|other| self.mark_against(&other.field).is_none());
                self.filter(&others.cloned().collect::<Vec<_>>())?.refuse_marked(field, mark)?;
            }
        }
        Ok(())
    }

    fn keeping(&self, passes: impl Fn(&Record) -> bool + Sync) -> Result<Self> {
        let hide = |number: usize| {
            let (reader, mut hidden) = (self.reader(number, None), self.hidden(number).clone());
            let fails =
                |row: Row| reader.record(row).map(|record| (!passes(&record)).then_some(row)).transpose();
            let rows = reader.rows_as_added(&hidden)?;
            for row in
                rows.into_par_iter().with_min_len(4096).filter_map(fails).collect::<Result<Vec<_>>>()?
            {
                hidden.insert(row);
            }
            Ok(hidden)
        };
        let filtered = (0..self.state.segments.len()).map(hide).collect::<Result<Vec<RowSet>>>()?;
        Ok(Self { state: self.state.clone(), filtered: Some(Arc::new(filtered)) })
    }

    pub(super) fn column(&self, name: &str) -> Result<Column> {
        let fields = &self.state.manifest.fields;
        match (name, fields.iter().position(|field| field == name)) {
            ("id", _) => Ok(Column::Id),
            ("label", _) => Ok(Column::Label),
            ("source", _) => Ok(Column::Source),
            (_, Some(position)) => Ok(Column::Field(position)),
            (_, None) => {
                let own = ["id", "label", "source"].map(str::to_owned);
                let known =
                    own.iter().chain(fields.iter().filter(|field| !own.contains(field))).cloned().collect();
                Err(Error::UnknownField { path: self.state.path.clone(), field: name.to_owned(), known })
            }
        }
    }
}
