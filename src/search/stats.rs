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
