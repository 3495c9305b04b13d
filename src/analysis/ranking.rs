//! Searches whose hits are not simply the nearest: one for each value of a field, or in the order of their context.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use super::context::Context;
use super::per::Per;
use super::subject::Subject;
use crate::{Answer, Hit, Query, Result, Shape};

/// A [`Query`] that can choose and order its hits in other ways. It keeps what it learns of the snapshot, so use one
/// for a whole batch, on any threads.
///
/// ```
/// use ridx::{Index, Options, Shape};
///
/// let folder = tempfile::tempdir()?;
/// let index = Index::create(folder.path(), &Options::new())?;
/// let mut writer = index.writer()?;
/// writer.add(&Shape::series("sharp", [0, 1, 9, 1, 0, 0, 0, 0]).with_label("peak"))?;
/// writer.add(&Shape::series("blunt", [0, 3, 5, 3, 0, 0, 0, 0]).with_label("peak"))?;
/// writer.add(&Shape::series("steady", 0..8).with_label("ramp"))?;
/// writer.commit()?;
///
/// let snapshot = index.snapshot()?;
/// let ranking = snapshot.query().k(2).ranking().per("label")?;
/// let hits = ranking.search(&Shape::series("query", [0, 0, 0, 1, 8, 1, 0, 0]))?.hits;
/// assert_eq!([&hits[0].id, &hits[1].id], ["sharp", "steady"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Ranking<'a> {
    query: Query<'a>,
    per: Option<Arc<Per>>,
    context: Option<Arc<Context>>,
}

impl<'a> Query<'a> {
    /// Starts a ranking. Until it is told otherwise, it gives the query's own hits.
    pub fn ranking(self) -> Ranking<'a> {
        Ranking { query: self, per: None, context: None }
    }
}

impl Ranking<'_> {
    /// Gives only the best hit for each of the [`k`](Query::k) best values of `label`, `source` or another field. Shapes
    /// that lack the field are left out. The method must be exact.
    pub fn per(self, field: &str) -> Result<Self> {
        Ok(Self { per: Some(Arc::new(Per::new(self.query.snapshot(), field)?)), ..self })
    }

    /// Whether the neighbours' neighbours choose and order the hits. Each keeps its true distance, but they are no longer
    /// sorted by it. Up to 136 shapes are ranked so, and any more follow by distance. The method must be exact.
    pub fn context(self, context: bool) -> Self {
        Self { context: context.then(|| Arc::new(Context::new(self.query.snapshot()))), ..self }
    }

    /// As [`Query::radius`]. A clone with another radius still shares what is learned.
    pub fn radius(self, radius: f64) -> Self {
        Self { query: self.query.radius(radius), ..self }
    }

    /// The hits for a new shape.
    pub fn search(&self, shape: &Shape) -> Result<Answer> {
        self.answer(Subject::New(shape))
    }

    /// The hits for a stored one, which is left out.
    pub fn search_id(&self, id: &str) -> Result<Answer> {
        self.answer(Subject::Stored(id))
    }

    fn answer(&self, subject: Subject) -> Result<Answer> {
        if self.per.is_none() && self.context.is_none() {
            return subject.search(self.query);
        }
        let start = Instant::now();
        let wanted = self.query.options().most_hits();
        let mut answer = Answer::default();
        if let Some(context) = &self.context {
            let ranked = context.rank(self.query, subject, &mut answer.stats)?;
            answer.hits = ranked.into_iter().map(|ranked| ranked.hit).collect();
        }
        if let Some(per) = &self.per {
            let best = per.best_of_each(self.query, subject, &answer.hits)?;
            answer.stats.add(&best.stats);
            answer.hits = best.hits;
        } else if answer.hits.len() < wanted {
            let nearest = subject.search(self.query)?;
            answer.stats.add(&nearest.stats);
            append_others(&mut answer.hits, nearest.hits);
        }
        answer.hits.truncate(wanted);
        answer.stats.micros = start.elapsed().as_secs_f64() * 1e6;
        Ok(answer)
    }
}

/// Appends those of `more` that are not among the `hits`.
pub(super) fn append_others(hits: &mut Vec<Hit>, more: Vec<Hit>) {
    let known: HashSet<String> = hits.iter().map(|hit| hit.id.clone()).collect();
    hits.extend(more.into_iter().filter(|hit| !known.contains(&hit.id)));
}
