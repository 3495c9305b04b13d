//! How well a collection names its own shapes.

use std::collections::BTreeMap;

use super::held_out::HeldOut;
use super::{Classifier, Vote};
use crate::Result;
use crate::analysis::subject::Subject;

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
enum Verdict {
    Right {
        label: String,
    },
    /// Boxed, since most shapes are named rightly.
    Wrong(Box<Mistake>),
}

impl Classifier<'_> {
    /// Names each stored shape from the others. With a `group`, from those that differ in that field, so that
    /// a leaf is not named by another from the same plant. On an index that has learned, the weights are fitted
    /// afresh without the shape, by ten folds.
    pub fn leave_one_out(&self, group: Option<&str>) -> Result<Confusion> {
        let mut confusion = Confusion::default();
        for verdict in self.hold_out(&self.labelled.addresses(), group, judge)? {
            confusion.count(verdict);
        }
        confusion.mistakes.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(confusion)
    }
}

pub(super) fn is_named_rightly(shape: HeldOut) -> Result<bool> {
    Ok(matches!(judge(shape)?, Verdict::Right { .. }))
}

fn judge(HeldOut { classifier, voters, id, label }: HeldOut) -> Result<Verdict> {
    let vote = classifier.vote(voters, Subject::Stored(id))?;
    let label = label.to_owned();
    if vote.label.as_ref() == Some(&label) {
        return Ok(Verdict::Right { label });
    }
    Ok(Verdict::Wrong(Box::new(Mistake { id: id.to_owned(), label, vote })))
}

impl Confusion {
    fn count(&mut self, verdict: Verdict) {
        let (own, given) = match &verdict {
            Verdict::Right { label } => (label, label.as_str()),
            Verdict::Wrong(mistake) => (&mistake.label, mistake.vote.label.as_deref().unwrap_or_default()),
        };
        *self.counts.entry(own.clone()).or_default().entry(given.to_owned()).or_default() += 1;
        self.total += 1;
        if let Verdict::Wrong(mistake) = verdict {
            self.mistakes.push(*mistake);
        }
    }
}
