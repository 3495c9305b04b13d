//! What a query gives.

use std::collections::HashSet;

use super::Snapshot;
use crate::distance::{Alignment, Pose};
use crate::search::Match;
use crate::storage::PageLog;
use crate::{Error, Metadata, Result, RowAddress, Stats};

/// What a query found, and what that cost.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// Nearest first. Ties are in the order of their ids.
    pub hits: Vec<Hit>,
    /// The cost.
    pub stats: Stats,
}

impl Answer {
    /// Takes in another shard's answer to the same query, and keeps the `k` nearest of both. It is an error if an id
    /// is in both.
    pub fn merge(&mut self, other: Self, k: usize) -> Result<()> {
        self.stats.add(&other.stats);
        self.hits.extend(other.hits);
        refuse_repeats(self.hits.iter().map(|hit| &*hit.id))?;
        self.hits.sort_by(|a, b| a.distance.total_cmp(&b.distance).then_with(|| a.id.cmp(&b.id)));
        self.hits.truncate(k);
        Ok(())
    }

    /// The distance of hit number `k`, if there are so many. Other shards need be searched no farther.
    pub fn last_of(&self, k: usize) -> Option<f64> {
        self.hits.get(k.checked_sub(1)?).map(|hit| hit.distance)
    }
}

/// For the hits of several shards.
fn refuse_repeats<'a>(mut ids: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashSet::new();
    match ids.find(|&id| !seen.insert(id)) {
        Some(id) => Err(Error::input(
            "the shards",
            format!("two shapes have the id {id:?}; delete it from one shard"),
        )),
        None => Ok(()),
    }
}

/// A stored shape, and how it lies on the query.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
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

/// A stored shape and how it lies on another, before its id and fields have been read. [`Snapshot::hits`] reads them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbour {
    /// The stored shape.
    pub address: RowAddress,
    /// As in a [`Hit`].
    pub distance: f64,
    /// As in a [`Hit`].
    pub shift: usize,
    /// As in a [`Hit`].
    pub mirrored: bool,
}

impl Neighbour {
    pub(super) fn new(Match { address, alignment }: Match) -> Self {
        let Alignment { distance, pose: Pose { shift, mirrored } } = alignment;
        Self { address, distance, shift, mirrored }
    }
}

impl Snapshot {
    /// The first `k` of some neighbours as hits: nearest first, with ties in the order of their ids.
    pub fn hits(&self, neighbours: &[Neighbour], k: usize) -> Result<Vec<Hit>> {
        self.logged_hits(neighbours, k, &[])
    }

    /// One neighbour as a hit.
    pub fn hit(&self, neighbour: Neighbour) -> Result<Hit> {
        Ok(self.hits(&[neighbour], 1)?.remove(0))
    }

    pub(super) fn logged_hits(
        &self,
        neighbours: &[Neighbour],
        k: usize,
        logs: &[PageLog],
    ) -> Result<Vec<Hit>> {
        let mut ranked = Vec::with_capacity(neighbours.len());
        for neighbour in neighbours {
            self.stop.check()?;
            let address = self.checked(neighbour.address)?;
            let record = self.reader(address.segment(), logs.get(address.segment())).record(address.row)?;
            ranked.push((neighbour, record));
        }
        if !self.state.shards.is_empty() {
            refuse_repeats(ranked.iter().map(|(_, record)| &*record.id))?;
        }
        ranked.sort_unstable_by(|(a, a_record), (b, b_record)| {
            a.distance.total_cmp(&b.distance).then_with(|| a_record.id.cmp(&b_record.id))
        });
        ranked.truncate(k);

        let length = self.length().unwrap_or(1);
        let mut hits = Vec::with_capacity(ranked.len());
        for (&Neighbour { address, distance, shift, mirrored }, record) in ranked {
            let metadata = self.metadata(address, &record)?;
            let label = record.label.map(str::to_owned);
            hits.push(Hit {
                id: record.id,
                distance,
                shift,
                angle: angle(shift, length),
                mirrored,
                label,
                metadata,
            });
        }
        Ok(hits)
    }
}

/// In degrees, from above -180 up to 180.
fn angle(shift: usize, length: usize) -> f64 {
    let steps = if shift > length / 2 { shift as f64 - length as f64 } else { shift as f64 };
    360.0 * steps / length as f64
}
