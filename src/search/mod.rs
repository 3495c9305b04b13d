//! The searches. The exact ones differ in what they read, and return the same shapes.

mod auto;
mod cursor;
mod nearest;
mod paper;
pub(crate) mod polynomial;
mod scan;
mod sieve;
mod stats;
#[cfg(test)]
mod tests;
mod walk;
mod warped;

use std::fmt;
use std::str::FromStr;

pub(crate) use nearest::Nearest;
pub use stats::Stats;

use crate::distance::{Alignment, Scorer};
use crate::error::choose;
use crate::segment::Reader;
use crate::storage::{Row, RowSet};
use crate::{Error, Result};

/// How to search. Every method but the last is exact, and gives the same hits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Every bound that pays. This is the one to use; the others are there to be compared with.
    #[default]
    Auto,
    /// The published search alone: the RL walk, the DL walk and early abandon.
    Paper,
    /// Every shape, each as fast as can be: by FFT, or many shifts at a time with early abandon.
    Scan,
    /// Every shift of every shape, one at a time, with early abandon.
    Abandon,
    /// Every shift of every shape, to the end.
    Brute,
    /// Approximate, and by another distance: see [`Polynomial`](crate::Polynomial). The index must keep them.
    Polynomial,
}

impl Method {
    /// Every exact method.
    pub const EXACT: [Self; 5] = [Self::Auto, Self::Paper, Self::Scan, Self::Abandon, Self::Brute];

    /// The name that the command line uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Paper => "paper",
            Self::Scan => "scan",
            Self::Abandon => "abandon",
            Self::Brute => "brute",
            Self::Polynomial => "polynomial",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = Self::EXACT.into_iter().chain([Self::Polynomial]);
        choose("methods", name, &all.map(|method| (method.name(), method)).collect::<Vec<_>>())
    }
}

/// A segment to search, and the rows of it that may not be returned.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    /// Its position among the targets.
    pub number: usize,
    pub reader: Reader<'a>,
    /// Deleted, or filtered out.
    pub hidden: &'a RowSet,
    /// The query itself, if it is stored here.
    pub own: Option<Row>,
}

impl Target<'_> {
    fn shows(&self, row: Row) -> bool {
        !self.hidden.contains(row) && self.own != Some(row)
    }

    /// A bit for each of sixteen rows that may be returned.
    fn shows_sixteen(&self, first: Row) -> u16 {
        let own = self.own.and_then(|own| 1_u16.checked_shl(own.0.wrapping_sub(first.0)));
        !(self.hidden.sixteen_from(first) | own.unwrap_or(0))
    }

    fn place(&self, row: Row) -> Place {
        Place { target: self.number as u32, row }
    }
}

/// A row of one of the targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub target: u32,
    pub row: Row,
}

/// One query's search, with one shrinking radius across all segments.
pub(crate) struct Search<'a> {
    targets: &'a [Target<'a>],
    scorer: Scorer,
    nearest: Nearest,
    stats: Stats,
}

impl<'a> Search<'a> {
    pub fn new(targets: &'a [Target<'a>], scorer: Scorer, nearest: Nearest) -> Self {
        Self { targets, scorer, nearest, stats: Stats::default() }
    }

    /// The nearest shapes and all that tie with the last of them, in no order. It is exact whatever the method.
    pub fn run(mut self, method: Method) -> Result<(Vec<(Place, Alignment)>, Stats)> {
        let is_warped = self.scorer.comparison().band > 0;
        match method {
            Method::Auto if is_warped => self.auto_warped()?,
            Method::Paper if is_warped => self.paper_warped()?,
            Method::Auto | Method::Polynomial => self.auto()?,
            Method::Paper => self.paper()?,
            Method::Scan => self.scan(Scorer::best)?,
            Method::Abandon => self.scan(scan::abandon)?,
            Method::Brute => self.scan(scan::brute)?,
        }
        self.stats.inner_distances = self.scorer.work.inner_distances;
        self.stats.primitive_ops = self.scorer.work.primitive_ops;
        Ok((self.nearest.finish(), self.stats))
    }

    /// Every series that a search reads comes through here.
    fn read(&mut self, place: Place) -> Result<&'a [f32]> {
        self.stats.series_read += 1;
        self.targets[place.target as usize].reader.series(place.row)
    }

    /// Starts reading a series that may be needed soon.
    fn prefetch(&self, Place { target, row }: Place) {
        self.targets[target as usize].reader.prefetch_series(row.index()..row.index() + 1);
    }

    /// Reads a series, and keeps it if `score` finds it within the radius.
    fn measure(
        &mut self,
        place: Place,
        score: impl FnOnce(&mut Scorer, &[f32], f64) -> Option<Alignment>,
    ) -> Result<()> {
        if self.nearest.is_satisfied() {
            return Ok(());
        }
        let series = self.read(place)?;
        self.stats.rotation_distances += 1;
        if let Some(alignment) = score(&mut self.scorer, series, self.nearest.radius()) {
            self.nearest.offer(place, alignment);
        }
        Ok(())
    }
}
