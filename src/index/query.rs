//! How to search a snapshot.

use super::Snapshot;
use crate::distance::Comparison;
use crate::{Error, Method, Metric, Result, Watcher};

const DEFAULT_K: usize = 10;

/// A share of the length is rounded by a few `ε` of at most 4,096 points, about 10⁻¹². A limit that is meant to be a
/// whole number of points must not lose one by that.
const WHOLE_POINTS_ROUNDING: f64 = 1e-9;

/// How to search a snapshot. Set it up once, then use it for any number of shapes, on any threads.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Query<'a> {
    snapshot: &'a Snapshot,
    options: QueryOptions,
    watcher: &'a dyn Watcher,
}

/// What a [`Query`] has been told. Each field is set by the method of its name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the methods that set the fields describe them")]
pub struct QueryOptions {
    pub k: Option<usize>,
    pub radius: Option<f64>,
    pub mirror: bool,
    pub max_rotation: f64,
    pub size_within: Option<f64>,
    pub dtw: Option<f64>,
    pub method: Method,
    pub candidates: Option<usize>,
}

impl QueryOptions {
    /// The most hits that a search returns.
    pub fn most_hits(&self) -> usize {
        self.k.unwrap_or(if self.radius.is_some() { usize::MAX } else { DEFAULT_K })
    }

    /// Whether a stored shape may be turned any way.
    pub fn turns_freely(&self) -> bool {
        self.max_rotation >= 180.0
    }
}

impl Snapshot {
    /// Starts a query: by default the 10 nearest shapes, turned any way but not mirrored.
    pub fn query(&self) -> Query<'_> {
        let options = QueryOptions {
            k: None,
            radius: None,
            mirror: false,
            max_rotation: 180.0,
            size_within: None,
            dtw: None,
            method: Method::Auto,
            candidates: None,
        };
        Query { snapshot: self, options, watcher: &() }
    }
}

impl<'a> Query<'a> {
    /// The most hits to return.
    pub fn k(mut self, k: usize) -> Self {
        self.options.k = Some(k);
        self
    }

    /// Returns only shapes at this distance or nearer: all of them, unless [`k`](Self::k) is set too.
    pub fn radius(mut self, radius: f64) -> Self {
        self.options.radius = Some(radius);
        self
    }

    /// Whether a stored shape may be flipped to match.
    pub fn mirror(mut self, mirror: bool) -> Self {
        self.options.mirror = mirror;
        self
    }

    /// The most that a stored shape may be turned, either way, in degrees.
    ///
    /// The shifts up to this share of a whole turn count. A copy of an outline that is turned within the limit is found
    /// even if its signature matches at another shift.
    pub fn max_rotation(mut self, degrees: f64) -> Self {
        self.options.max_rotation = degrees;
        self
    }

    /// Returns only shapes whose size differs from the query's by at most this percentage of the query's. A size is the
    /// square root of an area. Both must be outlines, in units that convert.
    pub fn size_within(mut self, percent: f64) -> Self {
        self.options.size_within = Some(percent);
        self
    }

    /// Compares by dynamic time warping, which may move a point by this percentage of the length. The index
    /// must have the L2 metric.
    pub fn dtw(mut self, percent: f64) -> Self {
        self.options.dtw = Some(percent);
        self
    }

    /// How to search. Among the exact methods this changes the cost, never the hits.
    pub fn method(mut self, method: Method) -> Self {
        self.options.method = method;
        self
    }

    /// For the polynomial method: how many shapes with the nearest sign keys are ranked. By default 10 for each
    /// hit, and at least 100.
    pub fn candidates(mut self, candidates: usize) -> Self {
        self.options.candidates = Some(candidates);
        self
    }

    /// Has the [analyses](crate::analysis) report to `watcher`.
    pub fn watched(self, watcher: &'a dyn Watcher) -> Self {
        Self { watcher, ..self }
    }

    /// The same options for another snapshot.
    pub fn on(self, snapshot: &'a Snapshot) -> Self {
        Self { snapshot, ..self }
    }

    /// What it searches.
    pub fn snapshot(&self) -> &'a Snapshot {
        self.snapshot
    }

    /// What it has been told.
    pub fn options(&self) -> &QueryOptions {
        &self.options
    }

    /// What it reports to.
    pub fn watcher(&self) -> &'a dyn Watcher {
        self.watcher
    }

    /// Whether points may slide, so that the distance from one shape to another need not be the distance back.
    pub fn is_warped(&self) -> bool {
        self.comparison().is_warped()
    }

    /// Fails if an option is out of range, or does not go with another or with the index. Every search does this first.
    pub fn check(&self) -> Result<()> {
        let QueryOptions { radius, max_rotation, dtw, method, candidates, .. } = self.options;
        let settings = &self.snapshot.state.manifest.settings;
        let wrong = |message: String| Err(Error::Usage(message));
        if let Some(radius) = radius
            && (radius.is_nan() || radius < 0.0)
        {
            return wrong(format!("the radius must be 0 or more, not {radius}"));
        }
        if max_rotation.is_nan() || max_rotation < 0.0 {
            return wrong(format!("the largest rotation must be 0 or more, not {max_rotation}"));
        }
        if let Some(percent) = self.options.size_within
            && !(percent.is_finite() && percent >= 0.0)
        {
            return wrong(format!("a limit on size is a percentage of 0 or more, not {percent}"));
        }
        if let Some(band) = dtw {
            if !(0.0..=100.0).contains(&band) {
                return wrong(format!("a DTW band is a percentage from 0 to 100, not {band}"));
            }
            if settings.metric != Metric::L2 {
                return wrong(format!(
                    "DTW needs an index with the l2 metric, and this one has {}",
                    settings.metric
                ));
            }
        }
        if method == Method::Polynomial {
            if settings.degree.is_none() {
                return wrong(
                    "the polynomial method needs an index that was created with polynomials".to_owned(),
                );
            }
            if dtw.is_some() || radius.is_some() || !self.options.turns_freely() {
                return wrong(
                    "the polynomial method cannot honour DTW, a radius or a limit on rotation".to_owned(),
                );
            }
        } else if candidates.is_some() {
            return wrong("only the polynomial method has candidates".to_owned());
        }
        Ok(())
    }

    /// The same, and fails if the method is not exact.
    pub fn check_exact(&self) -> Result<()> {
        self.check()?;
        if self.options.method == Method::Polynomial {
            return Err(Error::Usage("this needs an exact method".to_owned()));
        }
        Ok(())
    }

    pub(super) fn comparison(&self) -> Comparison {
        let length = self.snapshot.length().unwrap_or(1);
        let points = |share: f64| (share * length as f64 + WHOLE_POINTS_ROUNDING) as usize;
        Comparison {
            metric: self.snapshot.state.manifest.settings.metric,
            mirror: self.options.mirror,
            max_shift: points(self.options.max_rotation / 360.0),
            band: points(self.options.dtw.unwrap_or(0.0) / 100.0).min(length - 1),
        }
    }
}
