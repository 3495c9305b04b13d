//! Shapes by their place, for work over a whole index that needs ids only at its end.

use rayon::prelude::*;

use super::{Hit, Query, Snapshot};
use crate::Result;
use crate::distance::{Alignment, Scorer};
use crate::search::{Nearest, Place, Search, Target};
use crate::segment::{Reader, Record};
use crate::storage::RowSet;

/// The shapes that a search may not return.
#[derive(Clone)]
pub(crate) struct Hidden(Vec<RowSet>);

impl Hidden {
    /// Returns whether the shape was shown until now.
    pub fn hide(&mut self, place: Place) -> bool {
        self.0[place.target as usize].insert(place.row)
    }
}

impl Snapshot {
    /// In the order in which the shapes were added.
    pub(crate) fn places(&self) -> Result<Vec<Place>> {
        let mut places = Vec::with_capacity(self.len());
        for (reader, target) in self.readers(&[]).zip(0..) {
            places.extend(
                reader
                    .shown_by_arrival(self.hidden(target as usize))?
                    .into_iter()
                    .map(|row| Place { target, row }),
            );
        }
        Ok(places)
    }

    /// In the order of the files, where like shapes lie together and so need the same pages.
    pub(crate) fn places_by_likeness(&self) -> Vec<Place> {
        let shown = |(reader, target): (Reader, u32)| {
            reader
                .layout
                .all_rows()
                .filter(move |&row| !self.hidden(target as usize).contains(row))
                .map(move |row| Place { target, row })
        };
        self.readers(&[]).zip(0..).flat_map(shown).collect()
    }

    /// Sorts as [`Self::places`] does.
    pub(crate) fn arrival(&self, place: Place) -> Result<(u32, usize)> {
        Ok((place.target, self.reader_of(place).record_offset(place.row)?))
    }

    pub(crate) fn record(&self, place: Place) -> Result<Record<'_>> {
        self.reader_of(place).record(place.row)
    }

    pub(crate) fn ids(&self, places: &[Place]) -> Result<Vec<String>> {
        places.par_iter().with_min_len(1024).map(|&place| Ok(self.record(place)?.id)).collect()
    }

    pub(crate) fn series(&self, place: Place) -> Result<&[f32]> {
        self.reader_of(place).finite_series(place.row)
    }

    /// The shapes that this snapshot leaves out.
    pub(crate) fn left_out(&self) -> Hidden {
        Hidden((0..self.state.segments.len()).map(|segment| self.hidden(segment).clone()).collect())
    }

    /// All of one shape.
    #[cfg(feature = "formats")]
    pub(crate) fn at(&self, place: Place) -> Result<super::StoredShape> {
        self.stored(self.reader_of(place), place.row)
    }

    fn reader_of(&self, place: Place) -> Reader<'_> {
        self.reader(place.target as usize, None)
    }
}

impl Query<'_> {
    /// Measures from a stored shape.
    pub(crate) fn scorer(&self, place: Place) -> Result<Scorer> {
        let (recipe, fourier) =
            self.snapshot.state.plan.as_ref().expect("an index with a shape has a signature");
        Ok(Scorer::new(fourier, self.snapshot.series(place)?, self.comparison(recipe.dims.length)))
    }

    /// What `wanted` keeps of the shapes round a stored one, in no order.
    pub(crate) fn around(
        &self,
        place: Place,
        hidden: &Hidden,
        wanted: Nearest,
    ) -> Result<Vec<(Place, Alignment)>> {
        let targets = self.snapshot.targets(&[], Some((place.target as usize, place.row)));
        let targets: Vec<_> =
            targets.into_iter().zip(&hidden.0).map(|(target, hidden)| Target { hidden, ..target }).collect();
        Ok(Search::new(&targets, self.scorer(place)?, wanted).run(self.method)?.0)
    }

    /// The first `k` of these, as hits.
    pub(crate) fn ranked(&self, found: Vec<(Place, Alignment)>, k: usize) -> Result<Vec<Hit>> {
        self.hits(&self.snapshot.targets(&[], None), found, k)
    }
}
