//! What a query gives.

use std::collections::HashSet;

use super::Snapshot;
use crate::distance::{Alignment, Pose};
use crate::search::Match;
use crate::shape::{Ring, SignatureVersion, angle_of_shift};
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
    /// The anticlockwise turn that lays the stored shape on the query, as degrees in (-180, 180]. For two outlines it is
    /// that of their best fit. For series, and in an index that 0.1.0 created, it is the shift as a share of a turn.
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
    /// The stored shape that it was measured from.
    query: Option<RowAddress>,
    /// If the search had to fit it.
    angle: Option<f64>,
}

impl Neighbour {
    pub(super) fn new(Match { address, alignment, angle }: Match, query: Option<RowAddress>) -> Self {
        let Alignment { distance, pose: Pose { shift, mirrored } } = alignment;
        Self { address, distance, shift, mirrored, query, angle }
    }
}

impl Snapshot {
    /// The first `k` of some neighbours as hits: nearest first, with ties in the order of their ids.
    pub fn hits(&self, neighbours: &[Neighbour], k: usize) -> Result<Vec<Hit>> {
        self.logged_hits(neighbours, k, None, &[])
    }

    /// One neighbour as a hit.
    pub fn hit(&self, neighbour: Neighbour) -> Result<Hit> {
        Ok(self.hits(&[neighbour], 1)?.remove(0))
    }

    /// Whether angles come from the outlines. An index with the first signatures answers as it always has.
    pub(crate) fn fits_angles(&self) -> bool {
        self.state.manifest.settings.signature_version != SignatureVersion::One
    }

    /// `query_ring` is for neighbours that do not name their query.
    pub(super) fn logged_hits(
        &self,
        neighbours: &[Neighbour],
        k: usize,
        mut query_ring: Option<Ring>,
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
        let mut last_query = None;
        let mut hits = Vec::with_capacity(ranked.len());
        for (&Neighbour { address, distance, shift, mirrored, query, mut angle }, record) in ranked {
            self.stop.check()?;
            if let Some(query) = query.filter(|&query| self.fits_angles() && last_query != Some(query)) {
                query_ring = self.ring_at(query, logs)?;
                last_query = Some(query);
            }
            if let (None, Some(query_ring)) = (angle, &query_ring)
                && let Some(ring) =
                    self.reader(address.segment(), logs.get(address.segment())).ring(&record, mirrored)?
            {
                angle = Some(query_ring.angle_at(&ring, shift, length));
            }
            let angle = angle.unwrap_or_else(|| angle_of_shift(shift, length));
            let metadata = self.metadata(address, &record)?;
            let label = record.label.map(str::to_owned);
            hits.push(Hit { id: record.id, distance, shift, angle, mirrored, label, metadata });
        }
        Ok(hits)
    }
}
