//! Answers a query: from a shape to its hits, and what they cost.

use std::time::Instant;

use super::probe::Subject;
use super::sizes::AllowedAreas;
use super::{Answer, Neighbour, Query, Snapshot};
use crate::search::{self, Found, Nearest, Search, Target};
use crate::storage::PageLog;
use crate::{Method, Polynomial, Result, RowAddress, Shape};

/// By default the polynomial method ranks this many shapes for each hit, and at least the fewest.
const CANDIDATES_PER_HIT: usize = 10;
const FEWEST_CANDIDATES: usize = 100;

impl Snapshot {
    /// The segments to search, but for the row of a query that is stored.
    pub(super) fn targets<'a>(
        &'a self,
        logs: &'a [PageLog],
        query: Option<RowAddress>,
        areas: Option<&'a AllowedAreas>,
    ) -> Vec<Target<'a>> {
        let target = |(number, reader)| {
            let query_row = query.filter(|query| query.segment() == number).map(|query| query.row);
            let size_limit = areas.map(|areas| areas.in_segment(number));
            Target { number, reader, hidden: self.hidden(number), query_row, size_limit }
        };
        self.readers(logs).enumerate().map(target).collect()
    }
}

impl Query<'_> {
    /// The stored shapes nearest to `shape`.
    pub fn search(&self, shape: &Shape) -> Result<Answer> {
        self.answer(|_| Ok(Subject::New(shape)))
    }

    /// The shapes nearest to a stored one, which is left out. It need not pass the snapshot's filter.
    pub fn search_id(&self, id: &str) -> Result<Answer> {
        self.answer(|logs| self.snapshot().find_known(id, logs).map(Subject::Stored))
    }

    /// Finding the subject counts toward the time and the pages.
    fn answer<'s>(&self, find_subject: impl FnOnce(&[PageLog]) -> Result<Subject<'s>>) -> Result<Answer> {
        self.check()?;
        self.snapshot().stop.check()?;
        let start = Instant::now();
        let snapshot = self.snapshot();
        let logs: Vec<PageLog> =
            snapshot.state.segments.iter().map(|segment| segment.pages().new_log()).collect();
        let subject = find_subject(&logs)?;
        let k = self.options().most_hits();
        let Some(plan) = snapshot.state.plan.as_ref().filter(|_| k > 0) else {
            return Ok(Answer::default());
        };
        let probe = snapshot.probe(subject, &logs)?;
        let areas = self.allowed_areas(subject, probe.contour.as_ref())?;
        let targets = snapshot.targets(&logs, subject.address(), areas.as_ref());

        let Found { matches, mut stats } = match snapshot.state.manifest.settings.degree {
            Some(degree) if self.options().method == Method::Polynomial => {
                self.by_polynomials(subject, &targets, degree)?
            }
            _ => {
                let (scorer, turn_limit) = self.scorer(plan, &probe, &logs)?;
                let nearest = Nearest::new(k, self.options().radius.unwrap_or(f64::INFINITY));
                search::exact(
                    Search::new(&targets, scorer, nearest).limited_by(turn_limit),
                    self.options().method,
                )?
            }
        };
        let neighbours: Vec<Neighbour> =
            matches.into_iter().map(|found| Neighbour::new(found, None)).collect();
        let wants_angles = snapshot.fits_angles() && !neighbours.is_empty();
        let ring = if wants_angles { snapshot.ring_of(&probe, &logs)? } else { None };
        let hits = snapshot.logged_hits(&neighbours, k, ring, &logs)?;

        for (target, log) in targets.iter().zip(&logs) {
            for (region, pages) in target.reader.layout.regions.count_pages(log) {
                *stats.pages_by_region.entry(region).or_default() += pages;
                stats.pages_read += pages;
            }
        }
        stats.micros = start.elapsed().as_nanos() as f64 / 1000.0;
        Ok(Answer { hits, stats })
    }

    fn by_polynomials(&self, subject: Subject, targets: &[Target], degree: usize) -> Result<Found> {
        let options = self.options();
        let poses = match subject {
            Subject::New(shape) => {
                let outline = shape.outline_for_polynomial(self.snapshot().info().trim)?;
                Polynomial::poses(&outline, degree, options.mirror).map_err(|cause| shape.error(cause))?
            }
            Subject::Stored(address) => {
                let reader = targets[address.segment()].reader;
                let damaged = |cause: &str| reader.damaged_record(address.row, cause);
                let outline = reader.outline(&reader.record(address.row)?)?;
                let outline = outline.ok_or_else(|| damaged("a shape has no outline"))?.decode();
                Polynomial::poses(&outline, degree, options.mirror).map_err(|cause| damaged(&cause))?
            }
        };
        let usual = options.most_hits().saturating_mul(CANDIDATES_PER_HIT).max(FEWEST_CANDIDATES);
        search::polynomial::search(
            targets,
            &poses,
            options.candidates.unwrap_or(usual),
            &self.snapshot().stop,
        )
    }
}
