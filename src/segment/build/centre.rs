//! Chooses a cell's centre, and sorts its run by `RD` to it.

use rayon::prelude::*;

use super::partition::SortItem;
use super::staging::Staged;
use crate::Result;
use crate::distance::{Comparison, Fourier, Metric, Scorer, Spectrum};
use crate::progress::Tally;

/// A centre is chosen with a sample of one shape in this many, up to the most.
const ROWS_PER_SAMPLED: usize = 24;
const LARGEST_SAMPLE: usize = 1024;

/// The most shapes of the sample that are tried as the centre. As many others act as queries.
const MOST_CANDIDATES: usize = 16;

/// The fewest of those that are worth a thread, and the same for the rows of a large cell.
const CANDIDATES_PER_TASK: usize = 4;
const ROWS_PER_TASK: usize = 256;

/// A shape in memory, with the spectrum that all the rest of its encoding starts from.
pub(super) struct Member<'a> {
    pub item: SortItem,
    pub series: &'a [f32],
    pub spectrum: Spectrum,
}

pub(super) struct RunSorter<'a> {
    pub shapes: &'a Staged,
    pub fourier: &'a Fourier,
    pub metric: Metric,
    pub tally: &'a Tally<'a>,
}

impl<'a> RunSorter<'a> {
    pub fn members(&self, items: &[SortItem]) -> impl Iterator<Item = Member<'a>> {
        let mut transformer = self.fourier.transformer();
        let all = items.iter().zip(self.shapes.series_of(items));
        all.map(move |(&item, series)| Member { item, series, spectrum: transformer.spectrum(series) })
    }

    /// Sorts a cell, and returns its members in that order. The first is the centre, or a turned copy of it, which is
    /// as good.
    pub fn sort_in_memory(&self, cell: &mut [SortItem]) -> Result<Vec<Member<'a>>> {
        cell.sort_unstable_by_key(|item| item.arrival);
        let mut members: Vec<Member> = self.members(cell).collect();
        let sample: Vec<&Member> = sample_of(cell).into_iter().map(|index| &members[index]).collect();
        let mut from_centre = self.scorer(self.choose_centre(&sample)?);
        for member in &mut members {
            member.item.key = self.key(&mut from_centre, member)?;
        }
        members.sort_unstable_by(|a, b| SortItem::order(&a.item, &b.item));
        for (item, member) in cell.iter_mut().zip(&members) {
            *item = member.item;
        }
        Ok(members)
    }

    /// The same order for a cell of any size, on all cores.
    pub fn sort_large(&self, cell: &mut [SortItem]) -> Result<()> {
        cell.par_sort_unstable_by_key(|item| item.arrival);
        let sample: Vec<SortItem> = sample_of(cell).into_iter().map(|index| cell[index]).collect();
        let sample: Vec<Member> = self.members(&sample).collect();
        let centre = self.choose_centre(&sample.iter().collect::<Vec<_>>())?;
        cell.par_chunks_mut(ROWS_PER_TASK).try_for_each(|items| {
            let mut from_centre = self.scorer(centre);
            let members = self.members(items);
            let keys =
                members.map(|member| self.key(&mut from_centre, &member)).collect::<Result<Vec<f32>>>()?;
            for (item, key) in items.iter_mut().zip(keys) {
                item.key = key;
            }
            self.tally.add(items.len())
        })?;
        cell.par_sort_unstable_by(SortItem::order);
        Ok(())
    }

    /// Of a few candidates, the one whose rings leave the least of the sample, for a few queries.
    fn choose_centre<'m>(&self, sample: &[&'m Member<'a>]) -> Result<&'m Member<'a>> {
        let few = (sample.len().isqrt() - 1).min(MOST_CANDIDATES);
        let (candidates, others) = sample.split_at(few);
        let (queries, stored) = others.split_at(few);
        let distances = |from: &Member, to: &[&Member]| -> Result<Vec<f32>> {
            let mut scorer = self.scorer(from);
            to.iter().map(|member| self.key(&mut scorer, member)).collect()
        };
        let nearest =
            |query: &&Member| Ok(distances(query, stored)?.into_iter().fold(f32::INFINITY, f32::min));
        let radii = queries
            .par_iter()
            .with_min_len(CANDIDATES_PER_TASK)
            .map(nearest)
            .collect::<Result<Vec<f32>>>()?;
        let survivors = |candidate: &&Member| {
            let keys = distances(candidate, others)?;
            let (query_keys, stored_keys) = keys.split_at(few);
            let in_ring = |(query_key, radius): (&f32, &f32)| {
                stored_keys.iter().filter(|&key| (key - query_key).abs() <= *radius).count()
            };
            Ok(query_keys.iter().zip(&radii).map(in_ring).sum())
        };
        let counts = candidates.par_iter().with_min_len(CANDIDATES_PER_TASK).map(survivors);
        let counts = counts.collect::<Result<Vec<usize>>>()?;
        let best = (0..few).min_by_key(|&index| (counts[index], candidates[index].item.arrival));
        Ok(sample[best.unwrap_or(0)])
    }

    fn key(&self, from_centre: &mut Scorer, member: &Member) -> Result<f32> {
        self.tally.check()?;
        let distance = from_centre.approximate_distance(member.series, &member.spectrum);
        // Only a true copy may round to zero, and so stand in for the centre.
        Ok(if distance > 0.0 { (distance as f32).max(f32::MIN_POSITIVE) } else { 0.0 })
    }

    fn scorer(&self, member: &Member) -> Scorer {
        Scorer::new(self.fourier, member.series, Comparison::plain(self.metric))
    }
}

/// Random positions in a cell.
fn sample_of(cell: &[SortItem]) -> Vec<usize> {
    let mut random = fastrand::Rng::with_seed(cell[0].arrival.into());
    let size = (cell.len() / ROWS_PER_SAMPLED).clamp(1, LARGEST_SAMPLE);
    (0..size).map(|_| random.usize(..cell.len())).collect()
}
