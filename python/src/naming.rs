//! Shapes that were named with a confidence, and the calibration that is kept between calls.

use pyo3::prelude::*;
use ridx::analysis::{Calibration, Candidate, Identification};
use ridx::report::{Asked, Page, naming_remark};
use ridx::{QueryOptions, Snapshot};

use crate::report::Report;

/// All that a calibration depends on, but for the commit.
#[derive(Clone, PartialEq)]
pub struct Settings {
    pub options: QueryOptions,
    pub conditions: Vec<String>,
    pub group: Option<String>,
    pub context: bool,
}

#[derive(Clone)]
pub struct Calibrated {
    pub snapshot: Snapshot,
    pub settings: Settings,
    pub calibration: Calibration,
}

/// The fields of `ridx.Candidate`, in their order.
#[derive(IntoPyObject)]
struct CandidateRow(String, f64, f64, String);

/// Columns of `ridx.Identifications`.
#[derive(Default, IntoPyObject)]
pub struct Columns {
    queries: Vec<String>,
    labels: Vec<Option<String>>,
    distances: Vec<f64>,
    confidence: Vec<f64>,
    unfamiliar: Vec<bool>,
    candidates: Vec<Vec<CandidateRow>>,
}

impl Columns {
    pub fn push(&mut self, query: &str, named: &Identification) {
        let row = |Candidate { label, probability, hit, .. }: &Candidate| {
            CandidateRow(label.clone(), *probability, hit.distance, hit.id.clone())
        };
        self.queries.push(query.to_owned());
        self.labels.push(named.vote.label.clone());
        self.distances.push(named.vote.distance.unwrap_or(f64::INFINITY));
        self.confidence.push(named.confidence);
        self.unfamiliar.push(named.unfamiliar);
        self.candidates.push(named.candidates.iter().map(row).collect());
    }

    /// `drawn` are the first few of its shapes.
    pub fn report(&self, snapshot: Snapshot, drawn: Vec<(Asked, Identification)>, context: bool) -> Report {
        let section =
            |(asked, named): (Asked, Identification)| (asked, named.hits(), naming_remark(&named, context));
        let sections: Vec<_> = drawn.into_iter().map(section).collect();
        let total = self.queries.len();
        Report::new(move || Page::hits(&snapshot, &sections, total))
    }
}
