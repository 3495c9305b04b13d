//! Naming shapes by the labels of their nearest neighbours.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use crate::{Error, Hit, Query, Result, RowAddress, Shape, Snapshot};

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

/// What the others said of one stored shape.
struct Verdict<'a> {
    label: &'a str,
    /// Boxed, since most shapes have none.
    mistake: Option<Box<Mistake>>,
}

impl Vote {
    fn among(hits: Vec<Hit>) -> Self {
        let mut counts = HashMap::<&Option<String>, usize>::new();
        for hit in &hits {
            *counts.entry(&hit.label).or_default() += 1;
        }
        // Of equal counts this takes the last, which from the back is the nearest.
        let winner = hits.iter().rev().max_by_key(|hit| counts[&hit.label]);
        let label = winner.and_then(|hit| hit.label.clone());
        let distance = winner.map(|hit| hit.distance);
        Self { label, distance, hits }
    }
}

impl Confusion {
    fn count(&mut self, Verdict { label, mistake }: Verdict) {
        let given = match &mistake {
            Some(mistake) => mistake.vote.label.as_deref().unwrap_or_default(),
            None => label,
        };
        *self.counts.entry(label.to_owned()).or_default().entry(given.to_owned()).or_default() += 1;
        self.total += 1;
        self.mistakes.extend(mistake.map(|mistake| *mistake));
    }
}

impl<'a> Query<'a> {
    /// A classifier by the [`k`](Self::k) nearest labelled shapes, or the one nearest if that is not set.
    pub fn classifier(&self) -> Result<Classifier<'a>> {
        let labelled = self.snapshot().having("label")?;
        if labelled.is_empty() {
            let cause = "no shape has a label; put each class in a subfolder, or name a field as the label";
            return Err(Error::input(labelled.path().display(), cause));
        }
        Ok(Classifier { query: self.k(self.options().k.unwrap_or(1)), labelled })
    }
}

impl Classifier<'_> {
    /// Names a new shape.
    pub fn classify(&self, shape: &Shape) -> Result<Vote> {
        Ok(Vote::among(self.query.on(&self.labelled).search(shape)?.hits))
    }

    /// Names each stored shape from the others. With a `group`, from those that differ in that field, so that
    /// a leaf is not named by another from the same plant.
    pub fn leave_one_out(&self, group: Option<&str>) -> Result<Confusion> {
        let tally = super::begin(&self.query, self.labelled.len())?;
        let judge_group = |(value, members): (&Option<String>, &Vec<RowAddress>)| {
            let mut voters = self.labelled.clone();
            if value.is_some() {
                for &member in members {
                    voters.hide(member)?;
                }
            }
            let judge = |&member: &RowAddress| {
                let verdict = self.judge(member, &voters)?;
                tally.add(1)?;
                Ok(verdict)
            };
            members.par_iter().map(judge).collect::<Result<Vec<Verdict>>>()
        };
        let verdicts = self.grouped(group)?.par_iter().map(judge_group).collect::<Result<Vec<_>>>()?;

        let mut confusion = Confusion::default();
        for verdict in verdicts.into_iter().flatten() {
            confusion.count(verdict);
        }
        confusion.mistakes.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(confusion)
    }

    /// The shapes by their value of a field. Those under `None` are in no group.
    fn grouped(&self, field: Option<&str>) -> Result<BTreeMap<Option<String>, Vec<RowAddress>>> {
        let mut groups = BTreeMap::<_, Vec<RowAddress>>::new();
        for address in self.labelled.addresses() {
            let value = match field {
                Some(field) => self.labelled.value_at(address, field)?,
                None => None,
            };
            groups.entry(value.map(|value| value.to_string())).or_default().push(address);
        }
        Ok(groups)
    }

    fn judge(&self, address: RowAddress, voters: &Snapshot) -> Result<Verdict<'_>> {
        let k = self.query.options().most_hits().max(1);
        let neighbours = self.query.on(voters).k(k).neighbours(address)?;
        let vote = Vote::among(voters.hits(&neighbours, k)?);
        let label = self.labelled.label_at(address)?.unwrap_or_default();
        if vote.label.as_deref() == Some(label) {
            return Ok(Verdict { label, mistake: None });
        }
        let mistake = Mistake { id: self.labelled.id_at(address)?, label: label.to_owned(), vote };
        Ok(Verdict { label, mistake: Some(Box::new(mistake)) })
    }
}
