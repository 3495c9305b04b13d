//! What the stored shapes say of one shape: its likeliest labels, and how far it lies from them.

use std::cmp::Reverse;

use super::familiarity::Isolation;
use super::odds::{Lag, Outcomes};
use super::{Classifier, Poll, Vote};
use crate::analysis::subject::Subject;
use crate::{Hit, Result, Snapshot};

/// The most labels in a shortlist.
const SHORTLIST: usize = 5;

/// The nearest shapes that are looked at for more of each label than its first.
const NEARBY: usize = 20;

/// A label's mean distance is that of this many of its shapes.
const FEW: usize = 3;

/// The spacing round a stored shape is its mean distance to this many others.
const SPACING_NEIGHBOURS: usize = 5;

pub(super) struct Evidence {
    pub vote: Vote,
    /// The label of the vote is first. Empty if no shape voted.
    pub shortlist: Vec<Contender>,
    /// Whether there are labels beyond the shortlist.
    pub is_cut_short: bool,
    /// `None` if no shape voted.
    pub isolation: Option<Isolation>,
}

/// A label on the shortlist.
pub(super) struct Contender {
    /// The first shape that has it.
    pub hit: Hit,
    pub lag: Lag,
}

/// How one label stands.
struct Standing {
    first: Hit,
    votes: usize,
    nearest: f64,
    /// The mean distance of its nearest few shapes. Any that are not nearby count as the last that is.
    few: f64,
    /// As the context has it. Zero without one.
    remoteness: f64,
}

impl Classifier<'_> {
    /// The hits that [`weigh`](Self::weigh) needs.
    pub(super) fn wide_poll(&self, voters: &Snapshot, subject: Subject) -> Result<Poll> {
        self.poll(voters, subject, self.k().max(NEARBY))
    }

    pub(super) fn weigh(&self, voters: &Snapshot, subject: Subject, poll: &Poll) -> Result<Evidence> {
        let vote = Vote::among(poll.hits.iter().take(self.k()).cloned().collect());
        if vote.hits.is_empty() {
            return Ok(Evidence { vote, shortlist: Vec::new(), is_cut_short: false, isolation: None });
        }
        let mut nearby: Vec<&Hit> = poll.hits.iter().collect();
        nearby.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        nearby.truncate(NEARBY);

        // Every label that has a vote must be among them, since the last to be met may have the most.
        let mut voted: Vec<&Option<String>> = vote.hits.iter().map(|hit| &hit.label).collect();
        voted.sort();
        voted.dedup();
        let query = self.query.on(voters).k(voted.len().max(SHORTLIST));
        let firsts = self.labels.best_of_each(query, subject, &poll.hits)?.hits;
        let mut standings: Vec<Standing> =
            firsts.into_iter().map(|first| Standing::new(first, &vote, poll, &nearby)).collect();
        standings.sort_by_key(|standing| Reverse(standing.votes));
        standings.truncate(SHORTLIST);

        let contender = |standing: &Standing| Contender {
            hit: standing.first.clone(),
            lag: standing.lag_behind(&standings[0], vote.hits.len()),
        };
        let shortlist: Vec<Contender> = standings.iter().map(contender).collect();
        let is_cut_short = self.labels.has_more_than(shortlist.len())?;
        let nearest = nearby[0];
        let rivals = standings.iter().filter(|standing| standing.first.label != nearest.label);
        let isolation = Isolation {
            nearest: nearest.distance,
            rivals: mean(rivals.map(|standing| standing.nearest)),
            spacing: self.spacing(voters, subject, nearest)?,
        };
        Ok(Evidence { vote, shortlist, is_cut_short, isolation: Some(isolation) })
    }

    /// How far apart the stored shapes lie round a hit, without the subject.
    fn spacing(&self, voters: &Snapshot, subject: Subject, hit: &Hit) -> Result<Option<f64>> {
        let own_address = subject.address(voters)?;
        let query = self.query.on(voters).k(SPACING_NEIGHBOURS + 1).radius(f64::INFINITY);
        let mut neighbours = query.neighbours(voters.address_of(&hit.id)?)?;
        neighbours.retain(|neighbour| Some(neighbour.address) != own_address);
        neighbours.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        Ok(mean(neighbours.iter().take(SPACING_NEIGHBOURS).map(|neighbour| neighbour.distance)))
    }
}

impl Evidence {
    pub fn outcomes(&self) -> Outcomes {
        Outcomes::new(self.shortlist.iter().map(|contender| contender.lag), self.is_cut_short)
    }
}

impl Standing {
    /// `nearby` is nearest first, and not empty.
    fn new(first: Hit, vote: &Vote, poll: &Poll, nearby: &[&Hit]) -> Self {
        let votes = vote.hits.iter().filter(|hit| hit.label == first.label).count();
        let own = nearby.iter().filter(|hit| hit.label == first.label);
        let mut distances: Vec<f64> = own.map(|hit| hit.distance).collect();
        let nearest = distances.first().copied().unwrap_or(first.distance);
        distances.resize(FEW, nearest.max(nearby[nearby.len() - 1].distance));
        let few = distances.iter().sum::<f64>() / FEW as f64;

        let rank = poll.hits.iter().position(|hit| hit.label == first.label);
        let ranked = rank.and_then(|rank| poll.remoteness.get(rank));
        let remoteness = ranked.or(poll.remoteness.last()).copied().unwrap_or(0.0);
        Self { first, votes, nearest, few, remoteness }
    }

    fn lag_behind(&self, winner: &Self, voters: usize) -> Lag {
        // A lone voter says no more than its distance does.
        let votes_behind = if voters > 1 { winner.votes - self.votes } else { 0 };
        Lag {
            votes: votes_behind as f64 / voters as f64,
            nearest: share_beyond(self.nearest, winner.nearest),
            few: share_beyond(self.few, winner.few),
            context: share_beyond(self.remoteness, winner.remoteness),
        }
    }
}

/// By how much `distance` exceeds `other`, as a share of the greater: from -1 to 1.
fn share_beyond(distance: f64, other: f64) -> f64 {
    if distance == other { 0.0 } else { (distance - other) / distance.max(other) }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}
