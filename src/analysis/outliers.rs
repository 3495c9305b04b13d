//! The shapes that are farthest from any other.

use rayon::prelude::*;

use crate::{Hit, Neighbour, Query, Result, RowAddress};

/// Batches start this small, since the first ones raise the cutoff most. Each later one adds a quarter of all before it.
const FIRST_BATCH: usize = 16;

/// A shape, and the one nearest to it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outlier {
    /// The shape.
    pub id: String,
    /// Its nearest neighbour, or one of them.
    pub nearest: Hit,
}

/// A shape that may be an outlier.
struct Candidate {
    address: RowAddress,
    nearest: Neighbour,
}

impl Query<'_> {
    /// The `count` shapes whose nearest neighbours are farthest, farthest first and then by id.
    ///
    /// Most shapes are dismissed by the first neighbour that is found nearer than the last outlier so far.
    pub fn outliers(&self, count: usize) -> Result<Vec<Outlier>> {
        let snapshot = self.snapshot();
        let tally = super::begin(self, snapshot.len())?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let addresses = snapshot.addresses();
        let mut candidates: Vec<Candidate> = Vec::new();
        let mut cutoff = 0.0;
        let mut done = 0;
        while done < addresses.len() {
            let batch = &addresses[done..addresses.len().min(done + FIRST_BATCH + done / 4)];
            let examine = |&address: &RowAddress| {
                tally.add(1)?;
                Ok(self.nearest_unless_nearer(address, cutoff)?.map(|nearest| Candidate { address, nearest }))
            };
            candidates
                .extend(batch.par_iter().map(examine).collect::<Result<Vec<_>>>()?.into_iter().flatten());
            if candidates.len() >= count {
                let farther_first =
                    |a: &Candidate, b: &Candidate| b.nearest.distance.total_cmp(&a.nearest.distance);
                let (_, last, _) = candidates.select_nth_unstable_by(count - 1, farther_first);
                cutoff = last.nearest.distance;
                candidates.retain(|candidate| candidate.nearest.distance >= cutoff);
            }
            done += batch.len();
        }

        let addresses: Vec<RowAddress> = candidates.iter().map(|candidate| candidate.address).collect();
        let neighbours = candidates.iter().map(|candidate| candidate.nearest);
        let mut named: Vec<(String, Neighbour)> =
            snapshot.ids_at(&addresses)?.into_iter().zip(neighbours).collect();
        named.sort_by(|(a_id, a), (b_id, b)| b.distance.total_cmp(&a.distance).then_with(|| a_id.cmp(b_id)));
        named.truncate(count);
        named.into_iter().map(|(id, nearest)| Ok(Outlier { id, nearest: snapshot.hit(nearest)? })).collect()
    }

    /// A shape's nearest neighbour. `None` if that is nearer than `cutoff`, or there is no other shape.
    fn nearest_unless_nearer(&self, address: RowAddress, cutoff: f64) -> Result<Option<Neighbour>> {
        let mut found = self.k(1).radius(cutoff.next_down().max(0.0)).any_neighbours(address)?;
        if found.is_empty() {
            found = self.k(1).radius(f64::INFINITY).neighbours(address)?;
        } else if cutoff > 0.0 {
            return Ok(None);
        }
        // Within a cutoff of 0 lies only an exact copy, and no shape is nearer than that.
        Ok(found.into_iter().min_by_key(|neighbour| neighbour.address))
    }
}
