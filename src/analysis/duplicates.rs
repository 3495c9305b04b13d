//! Groups of shapes that are joined by short distances.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use crate::progress::Tally;
use crate::{Hit, Neighbour, Query, Result, RowAddress, Snapshot};

/// A shape with this many neighbours is in a crowd, whose pairs are too many to list.
const CROWD: usize = 16;

/// The shapes whose neighbours are held in memory at one time: outside crowds, and inside one.
const BATCH: usize = 1 << 14;
const CROWD_BATCH: usize = 64;

/// In a crowd, a search looks this much beyond the radius, to learn how wide the empty ring round it is. The least
/// ring is for a radius of 0.
const WIDENING: f64 = 1.1;
const LEAST_RING: f64 = 1e-12;

/// Only this share of that ring is relied on, which leaves far more than the rounding of three distances.
const TRUSTED_SHARE: f64 = 0.99;

/// Two or more shapes, each within the radius of another of them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Group {
    /// In the order in which they were added, each as it lies on the first, which is among them.
    pub members: Vec<Hit>,
}

impl Query<'_> {
    /// The connected groups of shapes within the [`radius`](Self::radius), or else the
    /// [`copy_radius`](Self::copy_radius), in the order in which their first shapes were added.
    pub fn duplicates(&self) -> Result<Vec<Group>> {
        let tally = super::begin(self, self.snapshot().len())?;
        let radius = match self.options().radius {
            Some(radius) => radius,
            None => self.copy_radius()?,
        };
        let mut linker = Linker { query: *self, radius, tally, sets: DisjointSets::default() };
        let crowded = linker.link_sparse_shapes()?;
        linker.link_crowds(&crowded)?;

        let groups = in_order_added(self.snapshot(), linker.sets.into_groups())?;
        groups.par_iter().map(|members| self.laid_on_first(members)).collect()
    }

    fn laid_on_first(&self, addresses: &[RowAddress]) -> Result<Group> {
        let first = addresses[0];
        let mut from_first = self.measure_from(first)?;
        let mut members = Vec::with_capacity(addresses.len());
        for &address in addresses {
            let mut neighbour = from_first.to(address)?;
            if self.is_warped() {
                neighbour.distance = neighbour.distance.min(self.measure_from(address)?.to(first)?.distance);
            }
            members.push(self.snapshot().hit(neighbour)?);
        }
        Ok(Group { members })
    }
}

/// Sorts each group, and the groups by their first shapes.
fn in_order_added(snapshot: &Snapshot, groups: Vec<Vec<RowAddress>>) -> Result<Vec<Vec<RowAddress>>> {
    let mut by_first = BTreeMap::new();
    for group in groups {
        let mut members = BTreeMap::new();
        for address in group {
            members.insert((snapshot.order_added(address)?, address), address);
        }
        by_first.insert(members.keys().next().copied(), members.into_values().collect());
    }
    Ok(by_first.into_values().collect())
}

/// Joins every two shapes that are within the radius.
struct Linker<'a> {
    query: Query<'a>,
    radius: f64,
    tally: Tally<'a>,
    sets: DisjointSets,
}

impl Linker<'_> {
    /// Joins each shape with few neighbours to them all. Returns the other shapes, sorted.
    fn link_sparse_shapes(&mut self) -> Result<Vec<RowAddress>> {
        let query = self.query.k(CROWD).radius(self.radius);
        let mut crowded = Vec::new();
        for batch in query.snapshot().addresses().chunks(BATCH) {
            let search =
                |&address: &RowAddress| self.tally.add(1).and_then(|()| query.any_neighbours(address));
            let found = batch.par_iter().map(search).collect::<Result<Vec<_>>>()?;
            for (&address, neighbours) in batch.iter().zip(found) {
                if neighbours.len() >= CROWD {
                    crowded.push(address);
                    continue;
                }
                for neighbour in neighbours {
                    self.sets.join(address, neighbour.address);
                }
            }
        }
        Ok(crowded)
    }

    /// Spreads outward from each crowded shape, and hides what it reaches, so that no shape is found twice.
    fn link_crowds(&mut self, crowded: &[RowAddress]) -> Result<()> {
        let mut is_waiting = vec![true; crowded.len()];
        let mut unreached = self.query.snapshot().clone();
        for (position, &seed) in crowded.iter().enumerate() {
            if !std::mem::take(&mut is_waiting[position]) {
                continue;
            }
            // Under DTW or a limit on size, a shape may find one that does not find it, so earlier crowds must be seen again.
            if self.query.is_warped() || self.limits_size() {
                unreached = self.query.snapshot().clone();
            }
            unreached.hide(seed)?;
            let mut frontier = vec![seed];
            while !frontier.is_empty() {
                let batch = frontier.split_off(frontier.len().saturating_sub(CROWD_BATCH));
                for (&address, found) in batch.iter().zip(self.search_widely(&batch, &unreached)?) {
                    let empty_ring = self.empty_ring(&found);
                    for neighbour in found.into_iter().filter(|neighbour| neighbour.distance <= self.radius) {
                        self.sets.join(address, neighbour.address);
                        if unreached.hide(neighbour.address)?
                            && let Ok(position) = crowded.binary_search(&neighbour.address)
                            && std::mem::take(&mut is_waiting[position])
                            && self.may_reach_more(address, neighbour, empty_ring)?
                        {
                            frontier.push(neighbour.address);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn limits_size(&self) -> bool {
        self.query.options().size_within.is_some()
    }

    /// Whether distances obey the triangle inequality.
    fn is_metric(&self) -> bool {
        !self.query.is_warped() && self.query.options().turns_freely() && !self.limits_size()
    }

    fn wide_radius(&self) -> f64 {
        if self.is_metric() { self.radius * WIDENING + LEAST_RING } else { self.radius }
    }

    fn search_widely(&self, batch: &[RowAddress], among: &Snapshot) -> Result<Vec<Vec<Neighbour>>> {
        let query = self.query.on(among).k(usize::MAX).radius(self.wide_radius());
        batch.par_iter().map(|&address| self.tally.add(0).and_then(|()| query.neighbours(address))).collect()
    }

    /// How far beyond the radius a wide search found nothing.
    fn empty_ring(&self, found: &[Neighbour]) -> f64 {
        let beyond =
            found.iter().map(|neighbour| neighbour.distance).filter(|&distance| distance > self.radius);
        beyond.fold(self.wide_radius(), f64::min) - self.radius
    }

    /// By the triangle inequality, a neighbour that is nearer than the empty ring is wide has no neighbour that the
    /// shape itself lacks. Nor has an exact copy, of the same size if that counts.
    fn may_reach_more(&self, address: RowAddress, neighbour: Neighbour, empty_ring: f64) -> Result<bool> {
        if self.is_metric() && neighbour.distance < TRUSTED_SHARE * empty_ring {
            return Ok(false);
        }
        let snapshot = self.query.snapshot();
        if self.limits_size()
            && snapshot.value_at(neighbour.address, "area")? != snapshot.value_at(address, "area")?
        {
            return Ok(true);
        }
        Ok(snapshot.series_at(neighbour.address)? != snapshot.series_at(address)?)
    }
}

/// Union-find. A shape without a parent is the root of its set.
#[derive(Default)]
struct DisjointSets {
    parents: HashMap<RowAddress, RowAddress>,
}

impl DisjointSets {
    /// Halves the path on the way.
    fn root(&mut self, mut address: RowAddress) -> RowAddress {
        while let Some(&parent) = self.parents.get(&address) {
            let Some(&grandparent) = self.parents.get(&parent) else { return parent };
            self.parents.insert(address, grandparent);
            address = grandparent;
        }
        address
    }

    fn join(&mut self, a: RowAddress, b: RowAddress) {
        let a = self.root(a);
        let b = self.root(b);
        if a != b {
            self.parents.insert(a.max(b), a.min(b));
        }
    }

    /// The sets of more than one, in no order.
    fn into_groups(mut self) -> Vec<Vec<RowAddress>> {
        let children: Vec<RowAddress> = self.parents.keys().copied().collect();
        let mut groups = HashMap::new();
        for child in children {
            let root = self.root(child);
            groups.entry(root).or_insert_with(|| vec![root]).push(child);
        }
        groups.into_values().collect()
    }
}
