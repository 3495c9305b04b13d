//! The searches. The exact ones differ in what they read, and return the same shapes.

mod best_first;
mod cascade;
mod cursor;
mod method;
mod nearest;
mod paper;
pub(crate) mod polynomial;
mod scan;
mod state;
mod stats;
mod target;
#[cfg(test)]
mod tests;
mod turn_limit;
mod walk;
mod warped;

pub use method::Method;
pub(crate) use nearest::{Match, Nearest};
pub(crate) use state::{Found, Search};
pub use stats::Stats;
pub use target::RowAddress;
pub(crate) use target::{SizeLimit, Target};
pub(crate) use turn_limit::TurnLimit;

use crate::Result;
use crate::distance::Scorer;

/// Carries out a search. It is exact whatever the method.
pub(crate) fn exact(mut search: Search, method: Method) -> Result<Found> {
    let is_warped = search.scorer.comparison().is_warped();
    match method {
        Method::Auto if is_warped => warped::seeded(&mut search)?,
        Method::Paper if is_warped => warped::by_extremes(&mut search)?,
        Method::Auto | Method::Polynomial => best_first::search(&mut search)?,
        Method::Paper => paper::search(&mut search)?,
        Method::Scan => scan::search(&mut search, Scorer::best)?,
        Method::Abandon => scan::search(&mut search, scan::with_early_abandon)?,
        Method::Brute => scan::search(&mut search, scan::by_brute_force)?,
    }
    search.finish()
}
