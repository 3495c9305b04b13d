//! Chooses a cell's centre, and sorts its run by `RD` to it.

use rayon::prelude::*;

use super::draft::Arrivals;
use super::partition::Entry;
use crate::Result;
use crate::distance::{Comparison, Fourier, Metric, Scorer, Spectrum};
use crate::progress::Tally;

/// A shape in memory, with the spectrum that all the rest of its encoding starts from.
pub(super) struct Member<'a> {
    pub entry: Entry,
    pub series: &'a [f32],
    pub spectrum: Spectrum,
}

pub(super) struct Sorter<'a> {
    pub shapes: &'a Arrivals,
    pub fourier: &'a Fourier,
    pub metric: Metric,
}

impl<'a> Sorter<'a> {
    pub fn members(&self, entries: &[Entry]) -> impl Iterator<Item = Member<'a>> {
        let mut transformer = self.fourier.transformer();
        let all = entries.iter().zip(self.shapes.all_series(entries));
        all.map(move |(&entry, series)| Member { entry, series, spectrum: transformer.spectrum(series) })
    }

    /// A cell's members in the order of its run. The first is the centre, or a turned copy of it, which is as good.
    pub fn sort_in_memory(&self, cell: &mut [Entry]) -> Vec<Member<'a>> {
        cell.sort_unstable_by_key(|entry| entry.arrival);
        let mut members: Vec<_> = self.members(cell).collect();
        let drawn: Vec<_> = draw(cell).into_iter().map(|index| &members[index]).collect();
        let mut centre = self.scorer(self.choose(&drawn));
        members.iter_mut().for_each(|member| member.entry.key = key(&mut centre, member));
        members.sort_unstable_by(|a, b| Entry::order(&a.entry, &b.entry));
        cell.iter_mut().zip(&members).for_each(|(entry, member)| *entry = member.entry);
        members
    }

    /// The same order for a cell of any size, on all cores.
    pub fn sort(&self, cell: &mut [Entry], tally: &Tally) -> Result<()> {
        cell.par_sort_unstable_by_key(|entry| entry.arrival);
        let drawn: Vec<_> = draw(cell).into_iter().map(|index| cell[index]).collect();
        let drawn: Vec<_> = self.members(&drawn).collect();
        let centre = self.choose(&drawn.iter().collect::<Vec<_>>());
        cell.par_chunks_mut(256).try_for_each(|entries| {
            let mut centre = self.scorer(centre);
            let keys: Vec<_> = self.members(entries).map(|member| key(&mut centre, &member)).collect();
            entries.iter_mut().zip(keys).for_each(|(entry, key)| entry.key = key);
            tally.add(entries.len())
        })?;
        cell.par_sort_unstable_by(Entry::order);
        Ok(())
    }

    /// Of a few candidates, the one whose rings leave the least of a sample, for a few queries.
    fn choose<'m>(&self, drawn: &[&'m Member<'a>]) -> &'m Member<'a> {
        let few = (drawn.len().isqrt() - 1).min(16);
        let (candidates, others) = drawn.split_at(few);
        let (queries, sample) = others.split_at(few);
        let distances = |from: &Member, to: &[&Member]| {
            let mut scorer = self.scorer(from);
            to.iter().map(|member| key(&mut scorer, member)).collect::<Vec<_>>()
        };
        let nearest = |query: &&Member| distances(query, sample).into_iter().fold(f32::INFINITY, f32::min);
        let radii: Vec<f32> = queries.par_iter().with_min_len(4).map(nearest).collect();
        let survivors = |candidate: &Member| -> usize {
            let keys = distances(candidate, others);
            let (query_keys, sample_keys) = keys.split_at(few);
            let in_ring = |(query, radius): (&f32, &f32)| {
                sample_keys.iter().filter(|key| (*key - query).abs() <= *radius).count()
            };
            query_keys.iter().zip(&radii).map(in_ring).sum()
        };
        let ranked = candidates.par_iter().with_min_len(4);
        ranked.min_by_key(|member| (survivors(member), member.entry.arrival)).unwrap_or(&drawn[0])
    }

    fn scorer(&self, member: &Member) -> Scorer {
        Scorer::new(self.fourier, member.series, Comparison::plain(self.metric))
    }
}

/// Random places in a cell, from which to choose its centre.
fn draw(cell: &[Entry]) -> Vec<usize> {
    let mut random = fastrand::Rng::with_seed(cell[0].arrival.into());
    (0..(cell.len() / 24).clamp(1, 1024)).map(|_| random.usize(..cell.len())).collect()
}

fn key(centre: &mut Scorer, member: &Member) -> f32 {
    let distance = centre.close_distance(member.series, &member.spectrum);
    // Only a true copy may round to zero, and so stand in for the centre.
    if distance > 0.0 { (distance as f32).max(f32::MIN_POSITIVE) } else { 0.0 }
}
