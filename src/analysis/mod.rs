//! Questions about a whole collection. Each is a method of [`Query`], so that it honours mirroring, limits on
//! rotation and size, DTW and the snapshot's filter. All rest on exact distances, and use every core.
//!
//! They use only the public search, such as [`Query::neighbours`], so they also show how to write another.

mod classify;
mod cluster;
mod context;
mod copy_radius;
mod distances;
mod duplicates;
mod outliers;
mod per;
mod ranking;
mod subject;

pub use classify::{Calibration, Candidate, Classifier, Confusion, Identification, Learning, Mistake, Vote};
pub use cluster::{Dendrogram, Linkage, Merge};
pub use distances::Distances;
pub use duplicates::Group;
pub use outliers::Outlier;
pub use ranking::Ranking;

use crate::progress::Tally;
use crate::{Query, Result};

/// Checks a query's options, and starts counting `total` steps.
fn begin<'a>(query: &Query<'a>, total: usize) -> Result<Tally<'a>> {
    query.check_exact()?;
    Ok(Tally::new(query.watcher(), "comparing", total))
}
