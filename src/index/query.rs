//! Asking a snapshot for the shapes most like one.

use std::time::Instant;

use super::Snapshot;
use crate::distance::{Alignment, Comparison, Metric, Scorer};
use crate::search::{Method, Nearest, Place, Search, Stats, Target};
use crate::shape::{Metadata, Shape};
use crate::storage::{PageLog, Row};
use crate::{Error, Result};

/// How to search a snapshot. Set it up once, then use it for any number of shapes, on any threads.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Query<'a> {
    snapshot: &'a Snapshot,
    k: Option<usize>,
    radius: Option<f64>,
    mirror: bool,
    max_rotation: f64,
    dtw: Option<f64>,
    method: Method,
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

impl Snapshot {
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
        }
    }
}

impl Query<'_> {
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

    /// How to search. It changes the cost, never the hits.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// The stored shapes nearest to `shape`.
    pub fn search(&self, shape: &Shape) -> Result<Answer> {
        self.answer(|_| {
            let recipe = self.snapshot.state.plan.as_ref().map(|(recipe, _)| recipe);
            let signature = recipe.map(|recipe| recipe.apply(&shape.geometry)).transpose();
            Ok((signature.map_err(|cause| shape.error(cause))?.unwrap_or_default().0, None))
        })
    }

    /// The shapes nearest to a stored one, which is left out. It need not pass the snapshot's filter.
    pub fn search_id(&self, id: &str) -> Result<Answer> {
        self.answer(|logs| {
            let (segment, row) = self.snapshot.find(id, logs)?.ok_or_else(|| self.snapshot.unknown_id(id))?;
            let series =
                self.snapshot.state.segments[segment].reader(logs.get(segment)).finite_series(row)?;
            Ok((series.to_vec(), Some((segment, row))))
        })
    }

    fn check(&self) -> Result<()> {
        let metric = self.snapshot.state.manifest.settings.metric;
        match self.dtw {
            Some(band) if !(0.0..=100.0).contains(&band) => {
                return Err(Error::Usage(format!("a DTW band is a percentage from 0 to 100, not {band}")));
            }
            Some(_) if metric != Metric::L2 => {
                return Err(Error::Usage(format!(
                    "DTW needs an index with the l2 metric, and this one has {metric}"
                )));
            }
            _ => {}
        }
        let limits =
            [("the radius", self.radius.unwrap_or(0.0)), ("the largest rotation", self.max_rotation)];
        match limits.iter().find(|(_, value)| value.is_nan() || *value < 0.0) {
            Some((name, value)) => Err(Error::Usage(format!("{name} must be 0 or more, not {value}"))),
            None => Ok(()),
        }
    }

    fn comparison(&self, length: usize) -> Comparison {
        // A limit that is meant to be a whole number of points must not lose one to rounding.
        let points = |share: f64| (share * length as f64 + 1e-9) as usize;
        Comparison {
            metric: self.snapshot.state.manifest.settings.metric,
            mirror: self.mirror,
            reach: points(self.max_rotation / 360.0),
            band: points(self.dtw.unwrap_or(0.0) / 100.0).min(length - 1),
        }
    }

    /// `subject` gives the query's signature, and its place if it is stored.
    fn answer(
        &self,
        subject: impl FnOnce(&[PageLog]) -> Result<(Vec<f32>, Option<(usize, Row)>)>,
    ) -> Result<Answer> {
        self.check()?;
        let (start, state) = (Instant::now(), &self.snapshot.state);
        let logs: Vec<_> = state.segments.iter().map(|segment| PageLog::new(segment.pages())).collect();
        let (series, own) = subject(&logs)?;
        let k = self.k.unwrap_or(if self.radius.is_some() { usize::MAX } else { Self::DEFAULT_K });
        let Some((_, fourier)) = state.plan.as_ref().filter(|_| k > 0) else { return Ok(Answer::default()) };

        let target = |(number, reader)| Target {
            number,
            reader,
            hidden: self.snapshot.hidden(number),
            own: own.filter(|&(segment, _)| segment == number).map(|(_, row)| row),
        };
        let targets: Vec<_> = self.snapshot.readers(&logs).enumerate().map(target).collect();
        let comparison = self.comparison(fourier.dims().length);
        let nearest = Nearest::new(k, self.radius.unwrap_or(f64::INFINITY));
        let (found, mut stats) =
            Search::new(&targets, Scorer::new(fourier, &series, comparison), nearest).run(self.method)?;
        let hits = self.hits(&targets, found, k)?;

        for (target, log) in targets.iter().zip(&logs) {
            for (region, pages) in target.reader.layout.count_by_region(log) {
                *stats.pages_by_region.entry(region).or_default() += pages;
                stats.pages_read += pages;
            }
        }
        stats.micros = start.elapsed().as_nanos() as f64 / 1000.0;
        Ok(Answer { hits, stats })
    }

    fn hits(&self, targets: &[Target], found: Vec<(Place, Alignment)>, k: usize) -> Result<Vec<Hit>> {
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
