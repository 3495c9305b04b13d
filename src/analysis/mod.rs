//! Questions about a whole collection. Each is a method of [`Query`], so that it honours mirroring, a limit on
//! rotation, DTW and the snapshot's filter. All are exact, and use every core.

mod classify;
mod cluster;
mod distances;
mod duplicates;
mod outliers;

pub use classify::{Classifier, Confusion, Mistake, Vote};
pub use cluster::{Dendrogram, Linkage, Merge};
pub use distances::Distances;
pub use duplicates::Group;
pub use outliers::Outlier;

use crate::progress::Tally;
use crate::{Error, Method, Query, Result};

impl<'a> Query<'a> {
    /// Checks the options, and starts counting `total` steps.
    fn begin(&self, total: usize) -> Result<Tally<'a>> {
        self.check()?;
        match self.method {
            Method::Polynomial => Err(Error::Usage("this needs an exact method".to_owned())),
            _ => Ok(Tally::new(self.watcher, "comparing", total)),
        }
    }
}
