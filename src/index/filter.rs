//! Filters: conditions on ids, labels and metadata, applied before a search.

use std::sync::Arc;

use rayon::prelude::*;

use super::number::Number;
use super::{Condition, Snapshot};
use crate::codec::{Record, ValueRef};
use crate::storage::Row;
use crate::{Error, Result};

/// The records that one thread tests at a time.
const ROWS_PER_TASK: usize = 4096;

/// The part of a record that a field's name stands for.
#[derive(Clone, Copy)]
pub(super) enum Column {
    Id,
    Label,
    Source,
    Field(usize),
}

impl Column {
    const NAMED: [(&str, Self); 3] = [("id", Self::Id), ("label", Self::Label), ("source", Self::Source)];

    pub fn of<'a>(self, record: &'a Record) -> Option<ValueRef<'a>> {
        match self {
            Self::Id => Some(ValueRef::Text(&record.id)),
            Self::Label => record.label.map(ValueRef::Text),
            Self::Source => record.source.map(ValueRef::Text),
            Self::Field(number) => {
                record.fields.iter().find(|field| field.number == number).map(|field| field.value)
            }
        }
    }
}

/// How many of the stored values that one condition met were of each kind.
#[derive(Clone, Copy, Default)]
pub(super) struct Census {
    /// Those that can be compared with the condition's value, or are text.
    comparable: usize,
    /// Numbers, or true and false, where the condition's value is no such thing.
    of_another_kind: usize,
    /// Text that is a number, where the condition orders by a value that is not.
    numbers_as_text: usize,
    /// Those that equal the condition's value.
    pub equal: usize,
}

impl Census {
    /// Counts a value, and says whether it passes.
    fn test(&mut self, condition: &Condition, value: Option<ValueRef>) -> bool {
        let order = value.and_then(|value| condition.compare(value));
        self.equal += usize::from(order.is_some_and(|order| order.is_eq()));
        match value {
            None => {}
            Some(ValueRef::Text(text)) => {
                self.comparable += 1;
                if condition.operator.is_ordering() && condition.number.is_none() && !condition.tests_a_name()
                {
                    self.numbers_as_text += usize::from(Number::parse(text).is_some());
                }
            }
            Some(_) if order.is_some() => self.comparable += 1,
            Some(_) => self.of_another_kind += 1,
        }
        condition.operator.passes(order)
    }

    fn add(&mut self, other: Self) {
        self.comparable += other.comparable;
        self.of_another_kind += other.of_another_kind;
        self.numbers_as_text += other.numbers_as_text;
        self.equal += other.equal;
    }

    /// Whether the condition's value is of the wrong kind for its field. A few words among numbers do not make
    /// `depth>1O` a test of text.
    fn shows_mistake(&self, condition: &Condition) -> bool {
        if condition.operator.is_ordering() {
            let all = self.comparable + self.of_another_kind;
            2 * (self.of_another_kind + self.numbers_as_text) > all
        } else {
            self.of_another_kind > 0 && self.comparable == 0
        }
    }
}

/// A filtered snapshot, and what each condition met on the way.
pub(super) struct Filtered {
    pub snapshot: Snapshot,
    pub censuses: Vec<Census>,
}

/// What a test made of some rows.
struct Outcome {
    failed: Vec<Row>,
    censuses: Vec<Census>,
}

impl Snapshot {
    /// A snapshot of only the shapes that meet every condition. This reads all records once, so keep the
    /// result for as many queries as need it.
    pub fn filter(&self, conditions: &[Condition]) -> Result<Self> {
        Ok(self.filter_with_census(conditions)?.snapshot)
    }

    /// A snapshot of only the shapes that have a `label`, a `source` or another field.
    pub fn having(&self, field: &str) -> Result<Self> {
        let column = self.column(field)?;
        Ok(self.keeping(0, |record, _| column.of(record).is_some())?.snapshot)
    }

    pub(super) fn filter_with_census(&self, conditions: &[Condition]) -> Result<Filtered> {
        if conditions.is_empty() {
            return Ok(Filtered { snapshot: self.clone(), censuses: Vec::new() });
        }
        self.check_comparable(conditions)?;
        let columns =
            conditions.iter().map(|condition| self.column(&condition.field)).collect::<Result<Vec<_>>>()?;
        let filtered = self.keeping(conditions.len(), |record, censuses| {
            // Every condition sees every record, so that none hides another's mistake.
            let mut passes = true;
            for ((condition, column), census) in conditions.iter().zip(&columns).zip(censuses) {
                passes &= census.test(condition, column.of(record));
            }
            passes
        })?;
        for (condition, census) in conditions.iter().zip(&filtered.censuses) {
            if census.shows_mistake(condition) {
                return Err(Error::Usage(format!(
                    "the field {:?} holds numbers, or true and false, and {:?} is no such value",
                    condition.field, condition.text
                )));
            }
        }
        Ok(filtered)
    }

    /// Sizes and places in other units than the index's are not compared with a number. The other conditions may leave
    /// those shapes out.
    fn check_comparable(&self, conditions: &[Condition]) -> Result<()> {
        for Condition { field, .. } in conditions {
            self.refuse_mixed_shards(field)?;
            if let Some(mark) = self.mark_against(field) {
                let others = conditions.iter().filter(|other| self.mark_against(&other.field).is_none());
                self.filter(&others.cloned().collect::<Vec<_>>())?.refuse_marked(field, mark)?;
            }
        }
        Ok(())
    }

    /// `passes` is given `count` censuses to keep.
    fn keeping(
        &self,
        count: usize,
        passes: impl Fn(&Record, &mut [Census]) -> bool + Sync,
    ) -> Result<Filtered> {
        let mut censuses = vec![Census::default(); count];
        let mut all_hidden = Vec::new();
        for (segment, reader) in self.readers(&[]).enumerate() {
            let test = |rows: &[Row]| {
                self.stop.check()?;
                let mut outcome = Outcome { failed: Vec::new(), censuses: vec![Census::default(); count] };
                for &row in rows {
                    if !passes(&reader.record(row)?, &mut outcome.censuses) {
                        outcome.failed.push(row);
                    }
                }
                Ok(outcome)
            };
            let mut hidden = self.hidden(segment).clone();
            let rows = reader.rows_as_added(&hidden)?;
            for outcome in rows.par_chunks(ROWS_PER_TASK).map(test).collect::<Result<Vec<_>>>()? {
                for row in outcome.failed {
                    hidden.insert(row);
                }
                for (total, part) in censuses.iter_mut().zip(outcome.censuses) {
                    total.add(part);
                }
            }
            all_hidden.push(hidden);
        }
        Ok(Filtered { snapshot: Self { filtered: Some(Arc::new(all_hidden)), ..self.clone() }, censuses })
    }

    pub(super) fn column(&self, name: &str) -> Result<Column> {
        if let Some((_, column)) = Column::NAMED.into_iter().find(|&(known, _)| known == name) {
            return Ok(column);
        }
        let fields = &self.state.manifest.fields;
        if let Some(number) = fields.iter().position(|field| field == name) {
            return Ok(Column::Field(number));
        }
        let named = Column::NAMED.map(|(name, _)| name.to_owned());
        let others = fields.iter().filter(|field| !named.contains(field));
        let known = named.iter().chain(others).cloned().collect();
        Err(Error::UnknownField { path: self.state.path.clone(), field: name.to_owned(), known })
    }
}
