//! What a query cost.

use std::collections::BTreeMap;

use crate::segment::Region;

/// What one query read and computed.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// The time from the query's shape to its hits, in microseconds.
    pub micros: f64,
    /// The distinct pages of any kind that it touched, cached or not.
    pub pages_read: u64,
    /// The stored series that it read.
    pub series_read: u64,
    /// The searches over a series' shifts that it began, those of centres included.
    pub rotation_distances: u64,
    /// The distances at one shift that it began. Those that an FFT estimates are not among them.
    pub inner_distances: u64,
    /// The pairs of points that those compared.
    pub primitive_ops: u64,
    /// The shapes that it tried by their magnitudes.
    pub magnitude_bounds: u64,
    /// The shapes that it tried by their brief sketch.
    pub brief_bounds: u64,
    /// The shapes that it tried by their full sketch.
    pub full_bounds: u64,
    /// The shapes that it tried by their piecewise aggregate approximation (PAA).
    pub profile_bounds: u64,
    /// `pages_read`, by the part of the file.
    pub pages_by_region: BTreeMap<Region, u64>,
}

impl Stats {
    /// Counts the cost of another search too.
    pub(crate) fn add(&mut self, other: &Self) {
        self.micros += other.micros;
        self.pages_read += other.pages_read;
        self.series_read += other.series_read;
        self.rotation_distances += other.rotation_distances;
        self.inner_distances += other.inner_distances;
        self.primitive_ops += other.primitive_ops;
        self.magnitude_bounds += other.magnitude_bounds;
        self.brief_bounds += other.brief_bounds;
        self.full_bounds += other.full_bounds;
        self.profile_bounds += other.profile_bounds;
        for (&region, pages) in &other.pages_by_region {
            *self.pages_by_region.entry(region).or_default() += pages;
        }
    }
}
