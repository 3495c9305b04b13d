//! Naming shapes by the labels of their nearest neighbours, and saying how sure that is.

mod calibration;
mod confusion;
mod evidence;
mod familiarity;
mod folds;
mod held_out;
mod identification;
mod learning;
mod odds;

use std::collections::HashMap;
use std::sync::Arc;

pub use self::calibration::Calibration;
pub use self::confusion::{Confusion, Mistake};
pub use self::identification::{Candidate, Identification};
pub use self::learning::Learning;
use super::context::Context;
use super::per::Per;
use super::ranking::append_others;
use super::subject::Subject;
use crate::{Error, Hit, Query, Result, Shape, Snapshot, Stats};

/// Votes among the labelled shapes of a snapshot.
///
/// ```
/// use ridx::{Index, Options, Shape};
///
/// let folder = tempfile::tempdir()?;
/// let index = Index::create(folder.path(), &Options::new())?;
/// let mut writer = index.writer()?;
/// for n in 4..10 {
///     writer.add(&Shape::series(format!("peak {n}"), [0, 1, n, 1, 0, 0, 0, 0]).with_label("peak"))?;
///     writer.add(&Shape::series(format!("step {n}"), [0, 0, 0, 1, n, n, n, n]).with_label("step"))?;
/// }
/// writer.commit()?;
///
/// let snapshot = index.snapshot()?;
/// let classifier = snapshot.query().classifier()?;
/// let calibration = classifier.calibrate(None)?;
/// let peak = classifier.identify(&Shape::series("new", [0, 0, 0, 2, 13, 2, 0, 0]), &calibration)?;
/// assert!(peak.vote.label.as_deref() == Some("peak") && peak.confidence > 0.9 && !peak.unfamiliar);
/// let comb = classifier.identify(&Shape::series("odd", [0, 1, 0, 1, 0, 1, 0, 1]), &calibration)?;
/// assert!(comb.unfamiliar);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Classifier<'a> {
    query: Query<'a>,
    labelled: Snapshot,
    labels: Arc<Per>,
    context: Option<Arc<Context>>,
}

/// The label that most of the nearest shapes have. A tie goes to the one with the nearest shape.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Vote {
    /// `None` if there was no shape to vote.
    pub label: Option<String>,
    /// To the nearest shape with that label; by context, to the best.
    pub distance: Option<f64>,
    /// The shapes that voted.
    pub hits: Vec<Hit>,
}

/// Labelled shapes in the order in which they would vote.
#[derive(Default)]
struct Poll {
    hits: Vec<Hit>,
    /// For each of the first hits, what the context ranked it by. Empty without a context.
    remoteness: Vec<f64>,
}

impl Vote {
    fn among(hits: Vec<Hit>) -> Self {
        let mut counts = HashMap::<&Option<String>, usize>::new();
        for hit in &hits {
            *counts.entry(&hit.label).or_default() += 1;
        }
        let most = counts.values().copied().max().unwrap_or(0);
        let winner = hits.iter().find(|hit| counts[&hit.label] == most);
        let label = winner.and_then(|hit| hit.label.clone());
        let distance = winner.map(|hit| hit.distance);
        Self { label, distance, hits }
    }
}

impl<'a> Query<'a> {
    /// A classifier by the [`k`](Self::k) nearest labelled shapes, or the one nearest if that is not set.
    pub fn classifier(&self) -> Result<Classifier<'a>> {
        let labelled = self.snapshot().having("label")?;
        if labelled.is_empty() {
            let cause = "no shape has a label, or none that passes the filter; put each class in a subfolder, or name a field as the label";
            return Err(Error::input(labelled.path().display(), cause));
        }
        let labels = Arc::new(Per::new(&labelled, "label")?);
        Ok(Classifier { query: self.k(self.options().k.unwrap_or(1)), labelled, labels, context: None })
    }
}

impl Classifier<'_> {
    /// Whether the voters are the first [by context](super::Ranking::context), and not by distance.
    #[must_use]
    pub fn context(self, context: bool) -> Self {
        Self { context: context.then(|| Arc::new(Context::new(&self.labelled))), ..self }
    }

    /// Names a new shape. [`identify`](Self::identify) also says how sure that is.
    pub fn classify(&self, shape: &Shape) -> Result<Vote> {
        self.vote(&self.labelled, Subject::New(shape))
    }

    fn k(&self) -> usize {
        self.query.options().most_hits()
    }

    /// `voters` are the labelled shapes, or some of them.
    fn vote(&self, voters: &Snapshot, subject: Subject) -> Result<Vote> {
        let mut hits = self.poll(voters, subject, self.k())?.hits;
        hits.truncate(self.k());
        Ok(Vote::among(hits))
    }

    /// The first `count` hits, if there are so many. By context there may be more.
    fn poll(&self, voters: &Snapshot, subject: Subject, count: usize) -> Result<Poll> {
        let query = self.query.on(voters).k(count);
        let mut poll = Poll::default();
        if let Some(context) = &self.context {
            for ranked in context.rank(query, subject, &mut Stats::default())? {
                poll.hits.push(ranked.hit);
                poll.remoteness.push(ranked.remoteness);
            }
        }
        if self.context.is_none() || poll.hits.len() < count {
            append_others(&mut poll.hits, subject.search(query)?.hits);
        }
        Ok(poll)
    }
}
