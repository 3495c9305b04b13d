//! A shape's name, with how sure that is.

use std::fmt;

use super::{Calibration, Classifier, Vote};
use crate::analysis::ranking::append_others;
use crate::analysis::subject::Subject;
use crate::text::percent;
use crate::{Hit, Result, Shape};

/// Less likely labels than this are not worth a person's reading.
const WORTH_MENTION: f64 = 0.01;

/// A shape's name, with how sure that is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Identification {
    /// The label that it is given, as by [`Classifier::classify`].
    pub vote: Vote,
    /// The probability that the label is right, from 0 to 1.
    pub confidence: f64,
    /// Whether it is like no stored shape, so that its true label may not be among theirs.
    pub unfamiliar: bool,
    /// Up to five labels, likeliest first. The first is the one given.
    pub candidates: Vec<Candidate>,
}

/// A label that a shape may have.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The label.
    pub label: String,
    /// From 0 to 1. Those of one shape sum to at most 1, and none exceeds that of the label given.
    pub probability: f64,
    /// The nearest shape with that label; by context, the best.
    pub hit: Hit,
}

impl Classifier<'_> {
    /// Names a new shape, and says how sure that is by what [`calibrate`](Self::calibrate) has learned.
    pub fn identify(&self, shape: &Shape, calibration: &Calibration) -> Result<Identification> {
        let subject = Subject::New(shape);
        let poll = self.wide_poll(&self.labelled, subject)?;
        let evidence = self.weigh(&self.labelled, subject, &poll)?;
        let trust = match (evidence.isolation, &calibration.familiarity) {
            (Some(isolation), Some(familiarity)) => familiarity.trust(isolation),
            (Some(_), None) => 1.0,
            (None, _) => 0.0,
        };
        let probabilities = calibration.odds.probabilities(&evidence.outcomes());
        let mut candidates = Vec::new();
        for (contender, &probability) in evidence.shortlist.into_iter().zip(&probabilities) {
            // The vote decides. A rival that the odds prefer lowers the confidence, and is then given as a tie.
            let probability = probability.min(probabilities[0]);
            let label = contender.hit.label.clone().unwrap_or_default();
            candidates.push(Candidate { label, probability: trust * probability, hit: contender.hit });
        }
        // The sort is stable, so the given label stays first.
        candidates.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let confidence = candidates.first().map_or(0.0, |given| given.probability);
        Ok(Identification { vote: evidence.vote, confidence, unfamiliar: trust < 1.0, candidates })
    }
}

impl Identification {
    /// The shapes that voted, and then the best of each other candidate.
    pub fn hits(&self) -> Vec<Hit> {
        let mut hits = self.vote.hits.clone();
        append_others(&mut hits, self.candidates.iter().map(|candidate| candidate.hit.clone()).collect());
        hits
    }

    /// What speaks against the label, as in `unfamiliar; or maple 30%, holly 2%`. Empty if nothing does.
    pub fn doubts(&self) -> String {
        let others = self.candidates.iter().skip(1).filter(|other| other.probability >= WORTH_MENTION);
        let others: Vec<String> =
            others.map(|other| format!("{} {}", other.label, percent(other.probability))).collect();
        let mut doubts = Vec::new();
        if self.unfamiliar {
            doubts.push("unfamiliar".to_owned());
        }
        if !others.is_empty() {
            doubts.push(format!("or {}", others.join(", ")));
        }
        doubts.join("; ")
    }
}

/// As in `oak 61% (or maple 30%)`.
impl fmt::Display for Identification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.vote.label.as_deref().unwrap_or("nothing"), percent(self.confidence))?;
        match self.doubts().as_str() {
            "" => Ok(()),
            doubts => write!(f, " ({doubts})"),
        }
    }
}
