//! Asking a snapshot for the shapes most like one.

use std::time::Instant;

use super::Snapshot;
use crate::distance::{Alignment, Comparison, Metric, Scorer};
use crate::search::{Method, Nearest, Place, Search, Stats, Target, polynomial};
use crate::shape::{Metadata, Polynomial, Recipe, Shape};
use crate::storage::{PageLog, Row};
use crate::{Error, Result, Watcher};

/// How to search a snapshot. Set it up once, then use it for any number of shapes, on any threads.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Query<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) k: Option<usize>,
    pub(crate) radius: Option<f64>,
    mirror: bool,
    pub(crate) max_rotation: f64,
    dtw: Option<f64>,
    pub(crate) method: Method,
    candidates: Option<usize>,
    pub(crate) watcher: &'a dyn Watcher,
}

/// What a query found, and what that cost.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// Nearest first. Ties are in the order of their ids.
    pub hits: Vec<Hit>,
    /// The cost.
    pub stats: Stats,
}

/// A stored shape, and how it lies on the query.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The stored shape's id.
    pub id: String,
    /// The distance from the query's signature to the stored one, mirrored and shifted as below.
    pub distance: f64,
    /// The steps by which the stored signature is rolled forward, from 0 to `n - 1`.
    pub shift: usize,
    /// The same as degrees in (-180, 180]: the anticlockwise turn that lays the stored shape on the query.
    pub angle: f64,
    /// Whether the stored shape is flipped left to right first.
    pub mirrored: bool,
    /// The stored shape's class.
    pub label: Option<String>,
    /// The stored shape's fields.
    pub metadata: Metadata,
}

/// What a query asks about.
#[derive(Clone, Copy)]
enum Subject<'a> {
    New(&'a Shape),
    /// A row of a segment.
    Stored(usize, Row),
}

impl Subject<'_> {
    fn series(self, targets: &[Target], recipe: &Recipe) -> Result<Vec<f32>> {
        match self {
            Self::New(shape) => Ok(recipe.apply(&shape.geometry).map_err(|cause| shape.error(cause))?.0),
            Self::Stored(segment, row) => Ok(targets[segment].reader.finite_series(row)?.to_vec()),
        }
    }

    fn poses(self, targets: &[Target], degree: usize, mirror: bool) -> Result<Vec<Polynomial>> {
        match self {
            Self::New(shape) => Polynomial::poses(shape.outline_for_polynomial()?, degree, mirror)
                .map_err(|cause| shape.error(cause)),
            Self::Stored(segment, row) => {
                let reader = targets[segment].reader;
                let outline = reader
                    .record_and_outline(row)?
                    .1
                    .ok_or_else(|| reader.damaged_record(row, "a shape has no outline"))?;
                Polynomial::poses(&outline.decode(), degree, mirror)
                    .map_err(|cause| reader.damaged_record(row, cause))
            }
        }
    }
}

impl Snapshot {
    /// The segments to search, but for the row that is `own`.
    pub(super) fn targets<'a>(&'a self, logs: &'a [PageLog], own: Option<(usize, Row)>) -> Vec<Target<'a>> {
        let target = |(number, reader)| Target {
            number,
            reader,
            hidden: self.hidden(number),
            own: own.filter(|&(segment, _)| segment == number).map(|(_, row)| row),
        };
        self.readers(logs).enumerate().map(target).collect()
    }

    /// Starts a query: by default the 10 nearest shapes, turned any way but not mirrored.
    pub fn query(&self) -> Query<'_> {
        Query {
            snapshot: self,
            k: None,
            radius: None,
            mirror: false,
            max_rotation: 180.0,
            dtw: None,
            method: Method::Auto,
            candidates: None,
            watcher: &(),
        }
    }
}

impl<'a> Query<'a> {
    const DEFAULT_K: usize = 10;

    /// The most hits to return.
    pub fn k(self, k: usize) -> Self {
        Self { k: Some(k), ..self }
    }

    /// Returns only shapes at this distance or nearer: all of them, unless [`k`](Self::k) is set too.
    pub fn radius(self, radius: f64) -> Self {
        Self { radius: Some(radius), ..self }
    }

    /// Whether a stored shape may be flipped to match.
    pub fn mirror(self, mirror: bool) -> Self {
        Self { mirror, ..self }
    }

    /// The most that a stored shape may be turned, either way, in degrees.
    pub fn max_rotation(self, degrees: f64) -> Self {
        Self { max_rotation: degrees, ..self }
    }

    /// Compares by dynamic time warping, which may move a point by this percentage of the length. The index
    /// must have the L2 metric.
    pub fn dtw(self, percent: f64) -> Self {
        Self { dtw: Some(percent), ..self }
    }

    /// How to search. Among the exact methods this changes the cost, never the hits.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// For the polynomial method: how many shapes with the nearest sign keys are ranked. By default 10 for each
    /// hit, and at least 100.
    pub fn candidates(self, candidates: usize) -> Self {
        Self { candidates: Some(candidates), ..self }
    }

    /// Has the [analyses](crate::analysis) report to `watcher`.
    pub fn watched(self, watcher: &'a dyn Watcher) -> Self {
        Self { watcher, ..self }
    }

    /// The same options for another snapshot.
    pub(crate) fn of(self, snapshot: &'a Snapshot) -> Self {
        Self { snapshot, ..self }
    }

    /// The stored shapes nearest to `shape`.
    pub fn search(&self, shape: &Shape) -> Result<Answer> {
        self.answer(|_| Ok(Subject::New(shape)))
    }

    /// The shapes nearest to a stored one, which is left out. It need not pass the snapshot's filter.
    pub fn search_id(&self, id: &str) -> Result<Answer> {
        self.answer(|logs| {
            let (segment, row) = self.snapshot.find(id, logs)?.ok_or_else(|| self.snapshot.unknown_id(id))?;
            Ok(Subject::Stored(segment, row))
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (settings, is_polynomial) =
            (self.snapshot.state.manifest.settings, self.method == Method::Polynomial);
        let (radius, degrees, band) =
            (self.radius.unwrap_or(0.0), self.max_rotation, self.dtw.unwrap_or(0.0));
        Err(Error::Usage(if radius.is_nan() || radius < 0.0 {
            format!("the radius must be 0 or more, not {radius}")
        } else if degrees.is_nan() || degrees < 0.0 {
            format!("the largest rotation must be 0 or more, not {degrees}")
        } else if !(0.0..=100.0).contains(&band) {
            format!("a DTW band is a percentage from 0 to 100, not {band}")
        } else if self.dtw.is_some() && settings.metric != Metric::L2 {
            format!("DTW needs an index with the l2 metric, and this one has {}", settings.metric)
        } else if is_polynomial && settings.degree.is_none() {
            "the polynomial method needs an index that was created with polynomials".to_owned()
        } else if is_polynomial && (self.dtw.is_some() || self.radius.is_some() || degrees < 180.0) {
            "the polynomial method cannot honour DTW, a radius or a limit on rotation".to_owned()
        } else if !is_polynomial && self.candidates.is_some() {
            "only the polynomial method has candidates".to_owned()
        } else {
            return Ok(());
        }))
    }

    pub(crate) fn comparison(&self, length: usize) -> Comparison {
        // A limit that is meant to be a whole number of points must not lose one to rounding.
        let points = |share: f64| (share * length as f64 + 1e-9) as usize;
        Comparison {
            metric: self.snapshot.state.manifest.settings.metric,
            mirror: self.mirror,
            reach: points(self.max_rotation / 360.0),
            band: points(self.dtw.unwrap_or(0.0) / 100.0).min(length - 1),
        }
    }

    fn answer<'s>(&self, subject: impl FnOnce(&[PageLog]) -> Result<Subject<'s>>) -> Result<Answer> {
        self.check()?;
        let (start, snapshot) = (Instant::now(), self.snapshot);
        let logs: Vec<_> =
            snapshot.state.segments.iter().map(|segment| PageLog::new(segment.pages())).collect();
        let subject = subject(&logs)?;
        let own = match subject {
            Subject::Stored(segment, row) => Some((segment, row)),
            Subject::New(_) => None,
        };
        let k = self.k.unwrap_or(if self.radius.is_some() { usize::MAX } else { Self::DEFAULT_K });
        let Some((recipe, fourier)) = snapshot.state.plan.as_ref().filter(|_| k > 0) else {
            return Ok(Answer::default());
        };
        let targets = snapshot.targets(&logs, own);

        let (found, mut stats) =
            match snapshot.state.manifest.settings.degree.filter(|_| self.method == Method::Polynomial) {
                Some(degree) => {
                    let poses = subject.poses(&targets, degree, self.mirror)?;
                    polynomial::search(
                        &targets,
                        &poses,
                        self.candidates.unwrap_or(k.saturating_mul(10).max(100)),
                    )?
                }
                None => {
                    let scorer = Scorer::new(
                        fourier,
                        &subject.series(&targets, recipe)?,
                        self.comparison(recipe.dims.length),
                    );
                    Search::new(&targets, scorer, Nearest::new(k, self.radius.unwrap_or(f64::INFINITY)))
                        .run(self.method)?
                }
            };
        let hits = self.hits(&targets, found, k)?;

        for (target, log) in targets.iter().zip(&logs) {
            for (region, pages) in target.reader.layout.regions.count_pages(log) {
                *stats.pages_by_region.entry(region).or_default() += pages;
                stats.pages_read += pages;
            }
        }
        stats.micros = start.elapsed().as_nanos() as f64 / 1000.0;
        Ok(Answer { hits, stats })
    }

    pub(super) fn hits(
        &self,
        targets: &[Target],
        found: Vec<(Place, Alignment)>,
        k: usize,
    ) -> Result<Vec<Hit>> {
        let mut ranked = Vec::with_capacity(found.len());
        for (Place { target, row }, alignment) in found {
            let reader = targets[target as usize].reader;
            ranked.push((alignment, reader.record(row)?, reader, row));
        }
        ranked
            .sort_unstable_by(|a, b| a.0.distance.total_cmp(&b.0.distance).then_with(|| a.1.id.cmp(&b.1.id)));
        ranked.truncate(k);
        let hits = ranked.into_iter().map(|(Alignment { distance, pose }, record, reader, row)| {
            let length = reader.layout.dims.length;
            let steps = pose.shift as f64 - if 2 * pose.shift > length { length as f64 } else { 0.0 };
            Ok(Hit {
                metadata: self.snapshot.metadata(reader, row, &record)?,
                id: record.id,
                distance,
                shift: pose.shift,
                angle: 360.0 * steps / length as f64,
                mirrored: pose.mirrored,
                label: record.label.map(str::to_owned),
            })
        });
        hits.collect()
    }
}
