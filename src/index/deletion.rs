//! Which shapes a deletion takes, and the slips for which it takes none.

use super::{Condition, Snapshot};
use crate::{Error, Result, RowAddress};

/// Shapes to delete: those with some ids, and those that pass a filter.
///
/// A filter is easy to get wrong, so two things are errors. One is `=` or `!=` with text that no shape has, as in
/// `label!=Oak` where the label is `oak`. The other is a filter that takes every shape, unless [`all`](Self::all) is set.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Deletion {
    ids: Vec<String>,
    conditions: Vec<Condition>,
    all: bool,
}

impl Deletion {
    /// Of nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the shapes with these ids. It is an error if one is unknown.
    pub fn ids(mut self, ids: impl IntoIterator<Item: Into<String>>) -> Self {
        self.ids.extend(ids.into_iter().map(Into::into));
        self
    }

    /// Takes the shapes that meet all of these conditions, if there are any.
    pub fn matching(mut self, conditions: &[Condition]) -> Self {
        self.conditions.extend_from_slice(conditions);
        self
    }

    /// Lets the filter take every shape. With no filter and no ids, takes every shape.
    pub fn all(self, all: bool) -> Self {
        Self { all, ..self }
    }
}

impl Snapshot {
    /// The ids of the shapes that a deletion would take, in the order in which they were added. It fails as the
    /// deletion would.
    pub fn would_delete(&self, deletion: &Deletion) -> Result<Vec<String>> {
        let mut ordered = Vec::new();
        for address in self.taken_by(deletion)? {
            ordered.push((self.order_added(address)?, address));
        }
        ordered.sort_unstable();
        ordered.dedup();
        let addresses: Vec<RowAddress> = ordered.into_iter().map(|(_, address)| address).collect();
        self.ids_at(&addresses)
    }

    /// In no order, and perhaps some twice.
    pub(super) fn taken_by(&self, deletion: &Deletion) -> Result<Vec<RowAddress>> {
        let Deletion { ids, conditions, all } = deletion;
        let mut addresses = Vec::with_capacity(ids.len());
        for id in ids {
            self.stop.check()?;
            addresses.push(self.address_of(id)?);
        }
        if !conditions.is_empty() || (*all && ids.is_empty()) {
            addresses.extend(self.taken_by_filter(conditions, *all)?);
        }
        Ok(addresses)
    }

    pub(super) fn taken_by_filter(&self, conditions: &[Condition], all: bool) -> Result<Vec<RowAddress>> {
        let filtered = self.filter_with_census(conditions)?;
        for (condition, census) in conditions.iter().zip(&filtered.censuses) {
            let is_text = condition.tests_a_name() || condition.has_text_value();
            if is_text && !condition.operator.is_ordering() && census.equal == 0 {
                return Err(Error::Usage(format!(
                    "no shape has the {} {:?}, so nothing is deleted; check its spelling and its capitals",
                    condition.field, condition.text
                )));
            }
        }
        if !all && !self.is_empty() && filtered.snapshot.len() == self.len() {
            return Err(Error::WouldDeleteAll { path: self.path().to_owned(), shapes: self.len() });
        }
        Ok(filtered.snapshot.addresses())
    }
}
