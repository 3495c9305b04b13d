//! The shapes that are farthest from any other.

use rayon::prelude::*;

use crate::distance::Alignment;
use crate::search::{Nearest, Place};
use crate::{Hit, Query, Result};

/// A shape, and the one nearest to it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outlier {
    /// The shape.
    pub id: String,
    /// Its nearest neighbour, or one of them.
    pub nearest: Hit,
}

impl Query<'_> {
    /// The `count` shapes whose nearest neighbours are farthest, farthest first and then by id.
    ///
    /// Most shapes are dismissed by the first neighbour that is found nearer than the last outlier so far.
    pub fn outliers(&self, count: usize) -> Result<Vec<Outlier>> {
        let (places, hidden) = (self.snapshot.places_by_likeness(), self.snapshot.left_out());
        let tally = self.begin(places.len())?;
        let (mut kept, mut cutoff) = (Vec::<(Place, (Place, Alignment))>::new(), 0_f64);
        let mut rest = if count == 0 { &[] } else { &places[..] };
        // The batches grow, since the first ones raise the cutoff most.
        while let Some(batch) = rest
            .split_off(..rest.len().min(16 + (places.len() - rest.len()) / 4))
            .filter(|batch| !batch.is_empty())
        {
            let nearest = |&place: &Place| {
                tally.add(1)?;
                let found = match self.around(place, &hidden, Nearest::any(1, cutoff.next_down().max(0.0)))? {
                    near if near.is_empty() => self.around(place, &hidden, Nearest::new(1, f64::INFINITY))?,
                    // Only an exact copy is within a cutoff of 0, and no shape is nearer than that.
                    near if cutoff == 0.0 => near,
                    _ => Vec::new(),
                };
                Ok(found.into_iter().min_by_key(|&(other, _)| other).map(|nearest| (place, nearest)))
            };
            kept.extend(
                batch
                    .par_iter()
                    .filter_map(|place| nearest(place).transpose())
                    .collect::<Result<Vec<_>>>()?,
            );
            if kept.len() >= count {
                cutoff = kept
                    .select_nth_unstable_by(count - 1, |a, b| b.1.1.distance.total_cmp(&a.1.1.distance))
                    .1
                    .1
                    .1
                    .distance;
                kept.retain(|(_, (_, alignment))| alignment.distance >= cutoff);
            }
        }
        let (places, nearest): (Vec<_>, Vec<_>) = kept.into_iter().unzip();
        let mut named: Vec<_> = self.snapshot.ids(&places)?.into_iter().zip(nearest).collect();
        named.sort_by(|(a, (_, to_a)), (b, (_, to_b))| {
            to_b.distance.total_cmp(&to_a.distance).then_with(|| a.cmp(b))
        });
        named
            .into_iter()
            .take(count)
            .map(|(id, nearest)| Ok(Outlier { id, nearest: self.ranked(vec![nearest], 1)?.remove(0) }))
            .collect()
    }
}
