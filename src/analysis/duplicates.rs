//! Groups of shapes that are joined by short distances.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::distance::Alignment;
use crate::progress::Tally;
use crate::search::{Nearest, Place};
use crate::{Hit, Query, Result, Signature};

/// A shape with this many neighbours is in a crowd, whose pairs are too many to list.
const CROWD: usize = 16;

/// The shapes of a crowd that are searched from at one time.
const BATCH: usize = 64;

/// Two or more shapes, each within the radius of another of them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Group {
    /// In the order in which they were added, each as it lies on the first, which is among them.
    pub members: Vec<Hit>,
}

/// Disjoint sets. A place that is not a key is the root of its own.
#[derive(Default)]
struct Sets(HashMap<Place, Place>);

impl Sets {
    fn root(&mut self, mut place: Place) -> Place {
        while let Some(&parent) = self.0.get(&place) {
            let Some(&above) = self.0.get(&parent) else { return parent };
            self.0.insert(place, above);
            place = above;
        }
        place
    }

    fn join(&mut self, a: Place, b: Place) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.0.insert(a.max(b), a.min(b));
        }
    }
}

impl Query<'_> {
    /// The distance within which two shapes are, as a rule, one outline drawn or scanned twice.
    pub fn copy_radius(&self) -> Result<f64> {
        let (info, places) = (self.snapshot.info(), self.snapshot.places_by_likeness());
        let values = (info.length.unwrap_or(1) * info.channels.unwrap_or(1)) as f64;
        let spread = |&place: &Place| {
            let channels = self.snapshot.series(place)?.chunks(info.length.unwrap_or(1));
            let squares = channels.map(|channel| {
                let mean = channel.iter().map(|&value| f64::from(value)).sum::<f64>() / channel.len() as f64;
                channel.iter().map(|&value| (f64::from(value) - mean).powi(2)).sum::<f64>()
            });
            Ok((squares.sum::<f64>() / values).sqrt())
        };
        // What one value may differ by, as a root mean square.
        let typical = match info.signature {
            Some(Signature::Multiscale) => 0.04 / values.sqrt(),
            Some(Signature::Radius) => 0.015,
            Some(Signature::Raw) => {
                let mut spreads = places
                    .iter()
                    .step_by(places.len() / 100 + 1)
                    .map(spread)
                    .collect::<Result<Vec<f64>>>()?;
                spreads.sort_by(f64::total_cmp);
                0.05 * spreads.get(spreads.len() / 2).unwrap_or(&0.0)
            }
            _ => 0.05,
        };
        // The largest of many differences is about three times their root mean square.
        let p = info.metric.p();
        Ok(typical * values.powf(p.recip()).max(3.0) * if p < 2.0 { 0.8 } else { 1.0 })
    }

    /// The connected groups of shapes within the [`radius`](Self::radius), or else the
    /// [`copy_radius`](Self::copy_radius), in the order in which their first shapes were added.
    pub fn duplicates(&self) -> Result<Vec<Group>> {
        let (snapshot, places, hidden) =
            (self.snapshot, self.snapshot.places_by_likeness(), self.snapshot.left_out());
        let (tally, radius) =
            (self.begin(places.len())?, self.radius.map_or_else(|| self.copy_radius(), Ok)?);
        let (mut sets, mut crowded) = (Sets::default(), Vec::new());
        for batch in places.chunks(1 << 14) {
            let near = |&place: &Place| {
                tally.add(1).and_then(|()| self.around(place, &hidden, Nearest::any(CROWD, radius)))
            };
            for (&place, near) in batch.iter().zip(batch.par_iter().map(near).collect::<Result<Vec<_>>>()?) {
                match near.len() < CROWD {
                    true => near.into_iter().for_each(|(other, _)| sets.join(place, other)),
                    false => crowded.push(place),
                }
            }
        }
        self.join_crowds(&crowded, radius, &mut sets, &tally)?;

        let mut groups = HashMap::<Place, Vec<_>>::new();
        for place in sets.0.keys().copied().collect::<Vec<_>>() {
            let root = sets.root(place);
            groups.entry(root).or_insert_with(|| vec![root]).push(place);
        }
        let in_order = |members: Vec<Place>| {
            let mut members = members
                .into_iter()
                .map(|place| Ok((snapshot.arrival(place)?, place)))
                .collect::<Result<Vec<_>>>()?;
            members.sort_unstable();
            Ok(members)
        };
        let mut groups = groups.into_values().map(in_order).collect::<Result<Vec<_>>>()?;
        groups.sort_unstable();
        groups
            .par_iter()
            .map(|members| self.group(&members.iter().map(|&(_, place)| place).collect::<Vec<_>>()))
            .collect()
    }

    /// Spreads outward from each crowded shape, and hides what it reaches, so that no shape is found twice.
    fn join_crowds(&self, crowded: &[Place], radius: f64, sets: &mut Sets, tally: &Tally) -> Result<()> {
        let (mut waiting, mut hidden) = (vec![true; crowded.len()], self.snapshot.left_out());
        let comparison = self.comparison(self.snapshot.info().length.unwrap_or(1));
        let is_metric = comparison.band == 0 && self.max_rotation >= 180.0;
        let wider = if is_metric { radius * 1.1 + 1e-12 } else { radius };
        for seed in 0..crowded.len() {
            if !std::mem::take(&mut waiting[seed]) {
                continue;
            }
            // Under DTW a shape may be near one that is not near it, so earlier crowds must be seen again.
            if comparison.band > 0 {
                hidden = self.snapshot.left_out();
            }
            hidden.hide(crowded[seed]);
            let mut frontier = vec![crowded[seed]];
            while !frontier.is_empty() {
                let batch = frontier.split_off(frontier.len().saturating_sub(BATCH));
                let near = |&place: &Place| {
                    tally.add(0).and_then(|()| self.around(place, &hidden, Nearest::new(usize::MAX, wider)))
                };
                for (&place, near) in
                    batch.iter().zip(batch.par_iter().map(near).collect::<Result<Vec<_>>>()?)
                {
                    // Nothing lies between the radius and `next`, so by the triangle inequality a shape nearer
                    // than their difference has no neighbour that this one lacks. Nor has an exact copy.
                    let next = near
                        .iter()
                        .map(|(_, near)| near.distance)
                        .filter(|&distance| distance > radius)
                        .fold(wider, f64::min);
                    for (other, Alignment { distance, .. }) in
                        near.into_iter().filter(|(_, near)| near.distance <= radius)
                    {
                        sets.join(place, other);
                        if hidden.hide(other)
                            && let Ok(index) = crowded.binary_search(&other)
                            && std::mem::take(&mut waiting[index])
                        {
                            let is_covered = (is_metric && distance < 0.99 * (next - radius))
                                || self.snapshot.series(other)? == self.snapshot.series(place)?;
                            frontier.extend((!is_covered).then_some(other));
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn group(&self, members: &[Place]) -> Result<Group> {
        let mut first = self.scorer(members[0])?;
        let hit = |&place: &Place| {
            let mut alignment = first
                .best(self.snapshot.series(place)?, f64::INFINITY)
                .expect("finite series have a distance");
            if first.comparison().band > 0 {
                alignment.distance =
                    alignment.distance.min(self.scorer(place)?.distance(self.snapshot.series(members[0])?));
            }
            Ok(self.ranked(vec![(place, alignment)], 1)?.remove(0))
        };
        Ok(Group { members: members.iter().map(hit).collect::<Result<_>>()? })
    }
}
