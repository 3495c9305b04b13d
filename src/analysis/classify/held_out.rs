//! Judging stored shapes as if they were new. Everything that does so goes through [`Classifier::hold_out`].

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Classifier, folds};
use crate::analysis::begin;
use crate::analysis::per::Per;
use crate::progress::Tally;
use crate::{Error, Result, RowAddress, Snapshot};

/// A stored shape, and a classifier to name it that has learned nothing from it.
pub(super) struct HeldOut<'a> {
    pub classifier: &'a Classifier<'a>,
    /// Those of the classifier's labelled shapes that may vote. A search by `id` leaves the shape itself out.
    pub voters: &'a Snapshot,
    pub id: &'a str,
    pub label: &'a str,
}

impl Classifier<'_> {
    /// Judges some labelled shapes, in no order. With a `group`, no shape that shares a shape's value of that field votes on it.
    pub(super) fn hold_out<T: Send>(
        &self,
        shapes: &[RowAddress],
        group: Option<&str>,
        judge: impl Fn(HeldOut) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let tally = begin(&self.query, shapes.len())?;
        if self.labelled.is_learned() {
            self.hold_out_by_folds(shapes, &self.labelled.examples()?, group, &tally, judge)
        } else {
            self.hold_out_as_stored(shapes, group, &tally, &judge)
        }
    }

    /// Under weights that are fitted to the `examples` without them.
    pub(super) fn hold_out_by_folds<T: Send>(
        &self,
        shapes: &[RowAddress],
        examples: &[RowAddress],
        group: Option<&str>,
        tally: &Tally,
        judge: impl Fn(HeldOut) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut verdicts = Vec::with_capacity(shapes.len());
        for fold in folds::deal(&self.labelled, shapes, group)? {
            let copy = fold.blind_copy(&self.labelled, examples)?;
            verdicts.extend(self.hold_out_in(&copy.snapshot, &fold.subjects, group, tally, &judge)?);
        }
        Ok(verdicts)
    }

    /// Under the weights of a `copy` of the labelled shapes.
    pub(super) fn hold_out_in<T: Send>(
        &self,
        copy: &Snapshot,
        shapes: &[RowAddress],
        group: Option<&str>,
        tally: &Tally,
        judge: &(impl Fn(HeldOut) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        let ids = self.labelled.ids_at(shapes)?;
        let mut shapes = ids.iter().map(|id| copy.address_of(id)).collect::<Result<Vec<_>>>()?;
        shapes.sort_unstable();
        let classifier = self.query.on(copy).classifier()?.context(self.context.is_some());
        classifier.hold_out_as_stored(&shapes, group, tally, judge)
    }

    /// Under the weights that they are stored with.
    pub(super) fn hold_out_as_stored<T: Send>(
        &self,
        shapes: &[RowAddress],
        group: Option<&str>,
        tally: &Tally,
        judge: &(impl Fn(HeldOut) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        let holders = match group {
            Some(field) => Per::new(&self.labelled, field)?.holders()?,
            None => Default::default(),
        };
        if let Some(field) = group
            && holders.len() == 1
            && !holders.contains_key(&None)
        {
            let cause =
                format!("every labelled shape has the same {field}, so none can be named from another group");
            return Err(Error::input(self.labelled.path().display(), cause));
        }
        let judge_group = |(value, members): (&Option<String>, &Vec<RowAddress>)| {
            let mut voters = self.labelled.clone();
            if value.is_some() {
                voters.hide_all(&holders[value])?;
            }
            let judge_member = |&member: &RowAddress| {
                let id = self.labelled.id_at(member)?;
                let label = self.labelled.label_at(member)?.unwrap_or_default();
                let verdict = judge(HeldOut { classifier: self, voters: &voters, id: &id, label })?;
                tally.add(1)?;
                Ok(verdict)
            };
            members.par_iter().map(judge_member).collect::<Result<Vec<T>>>()
        };
        let verdicts =
            self.grouped(shapes, group)?.par_iter().map(judge_group).collect::<Result<Vec<_>>>()?;
        Ok(verdicts.into_iter().flatten().collect())
    }

    /// The shapes by their value of a field. Those under `None` are in no group.
    fn grouped(
        &self,
        shapes: &[RowAddress],
        field: Option<&str>,
    ) -> Result<BTreeMap<Option<String>, Vec<RowAddress>>> {
        let mut groups = BTreeMap::<_, Vec<RowAddress>>::new();
        for &address in shapes {
            let value = match field {
                Some(field) => self.labelled.value_at(address, field)?,
                None => None,
            };
            groups.entry(value.map(|value| value.to_string())).or_default().push(address);
        }
        Ok(groups)
    }
}
