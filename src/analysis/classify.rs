//! Naming shapes by the labels of their nearest neighbours.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use crate::search::{Nearest, Place};
use crate::{Hit, Query, Result, Shape, Snapshot, Value};

/// Votes among the labelled shapes of a snapshot.
#[derive(Clone, Debug)]
pub struct Classifier<'a> {
    query: Query<'a>,
    labelled: Snapshot,
}

/// The label that most of the nearest shapes have. A tie goes to the one with the nearest shape.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Vote {
    /// `None` if there was no shape to vote.
    pub label: Option<String>,
    /// To the nearest shape with that label.
    pub distance: Option<f64>,
    /// The shapes that voted.
    pub hits: Vec<Hit>,
}

/// How well a collection names its own shapes.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Confusion {
    /// The shapes that have a label.
    pub total: usize,
    /// For each true label, how often each label was given. The empty label stands for none.
    pub counts: BTreeMap<String, BTreeMap<String, usize>>,
    /// In the order of their ids.
    pub mistakes: Vec<Mistake>,
}

/// A shape that was given another's label.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mistake {
    /// The shape.
    pub id: String,
    /// Its own label.
    pub label: String,
    /// What its neighbours said.
    pub vote: Vote,
}

impl Vote {
    fn among(hits: Vec<Hit>) -> Self {
        let mut counts = HashMap::<_, usize>::new();
        hits.iter().for_each(|hit| *counts.entry(&hit.label).or_default() += 1);
        let winner = hits.iter().rev().max_by_key(|hit| counts[&hit.label]);
        Self {
            label: winner.and_then(|hit| hit.label.clone()),
            distance: winner.map(|hit| hit.distance),
            hits,
        }
    }
}

impl<'a> Query<'a> {
    /// A classifier by the [`k`](Self::k) nearest labelled shapes, or the one nearest if that is not set.
    pub fn classifier(&self) -> Result<Classifier<'a>> {
        Ok(Classifier { query: self.k(self.k.unwrap_or(1)), labelled: self.snapshot.labelled()? })
    }
}

impl Classifier<'_> {
    fn query(&self) -> Query<'_> {
        self.query.of(&self.labelled)
    }

    /// Names a new shape.
    pub fn classify(&self, shape: &Shape) -> Result<Vote> {
        Ok(Vote::among(self.query().search(shape)?.hits))
    }

    /// Names each stored shape from the others. With a `group`, from those that differ in that field, so that
    /// a leaf is not named by another from the same plant.
    pub fn leave_one_out(&self, group: Option<&str>) -> Result<Confusion> {
        let (query, snapshot) = (self.query(), &self.labelled);
        let (tally, k, everyone) =
            (query.begin(snapshot.len())?, query.k.unwrap_or(1).max(1), snapshot.left_out());
        let (subject, mut groups) =
            (group.map(|name| snapshot.subject(name)).transpose()?, BTreeMap::<_, Vec<Place>>::new());
        for place in snapshot.places_by_likeness() {
            let record = snapshot.record(place)?;
            groups
                .entry(
                    subject
                        .and_then(|subject| subject.of(&record))
                        .map(|field| Value::from(field).to_string()),
                )
                .or_default()
                .push(place);
        }

        let judge = |(value, members): (&Option<String>, &Vec<Place>)| {
            let mut hidden = everyone.clone();
            members.iter().filter(|_| value.is_some()).for_each(|&place| _ = hidden.hide(place));
            let verdict = |&place: &Place| {
                let found =
                    query.around(place, &hidden, Nearest::new(k, query.radius.unwrap_or(f64::INFINITY)))?;
                let (vote, record) = (Vote::among(query.ranked(found, k)?), snapshot.record(place)?);
                let label = record.label.unwrap_or_default();
                let mistake = (vote.label.as_deref() != Some(label))
                    .then(|| Box::new(Mistake { id: record.id, label: label.to_owned(), vote }));
                tally.add(1).map(|()| (label, mistake))
            };
            members.par_iter().map(verdict).collect::<Result<Vec<_>>>()
        };
        let mut confusion = Confusion { total: snapshot.len(), ..Confusion::default() };
        for (label, mistake) in
            groups.par_iter().map(judge).collect::<Result<Vec<_>>>()?.into_iter().flatten()
        {
            let given =
                mistake.as_ref().map_or(label, |mistake| mistake.vote.label.as_deref().unwrap_or_default());
            *confusion.counts.entry(label.to_owned()).or_default().entry(given.to_owned()).or_default() += 1;
            confusion.mistakes.extend(mistake.map(|mistake| *mistake));
        }
        confusion.mistakes.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(confusion)
    }
}
