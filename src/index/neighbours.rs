//! Searches and measures from a stored shape's address. The analyses are built on these.

use super::probe::Subject;
use super::sizes::AllowedAreas;
use super::{Hit, Neighbour, Query, Snapshot};
use crate::distance::Scorer;
use crate::search::{self, Match, Nearest, Search, TurnLimit};
use crate::shape::Ring;
use crate::{Error, Result, RowAddress, Shape};

/// Measures from one shape to any stored ones, as its [`Query`] says.
pub struct Measurer<'a> {
    snapshot: &'a Snapshot,
    /// `None` for a new shape.
    from: Option<RowAddress>,
    /// What the angles to a new outline are fitted by.
    new_ring: Option<Ring>,
    scorer: Scorer,
    turn_limit: Option<TurnLimit>,
    areas: Option<AllowedAreas>,
}

impl<'a> Query<'a> {
    /// The shapes nearest to a stored one, which is left out, and all that tie with the last of them, in no order.
    /// No record is read, so this is quicker than [`search_id`](Self::search_id). The method must be exact.
    ///
    /// ```
    /// use ridx::{Index, Options, Shape};
    ///
    /// let folder = tempfile::tempdir()?;
    /// let index = Index::create(folder.path(), &Options::new())?;
    /// let mut writer = index.writer()?;
    /// writer.add(&Shape::series("early", [0, 1, 5, 1, 0, 0, 0, 0]))?;
    /// writer.add(&Shape::series("late", [0, 0, 0, 0, 1, 5, 1, 0]))?;
    /// writer.add(&Shape::series("ramp", 0..8))?;
    /// writer.commit()?;
    ///
    /// let snapshot = index.snapshot()?;
    /// let nearest = snapshot.query().k(1).neighbours(snapshot.address_of("late")?)?[0];
    /// assert_eq!((&*snapshot.id_at(nearest.address)?, nearest.shift), ("early", 3));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn neighbours(&self, address: RowAddress) -> Result<Vec<Neighbour>> {
        self.collect_neighbours(address, Nearest::new)
    }

    /// The first [`k`](Self::k) shapes that are found within the [`radius`](Self::radius) of a stored one. They need not
    /// be the nearest. If there are fewer, they are all that lie within it.
    pub fn any_neighbours(&self, address: RowAddress) -> Result<Vec<Neighbour>> {
        self.collect_neighbours(address, Nearest::any)
    }

    /// Prepares to measure from a stored shape. The method must be exact.
    pub fn measure_from(&self, address: RowAddress) -> Result<Measurer<'a>> {
        self.measurer(Subject::Stored(self.snapshot().checked(address)?))
    }

    /// The same from a new shape. The index must have held one.
    pub fn measure_from_shape(&self, shape: &Shape) -> Result<Measurer<'a>> {
        self.measurer(Subject::New(shape))
    }

    fn measurer(&self, subject: Subject) -> Result<Measurer<'a>> {
        self.check_exact()?;
        let snapshot = self.snapshot();
        let Some(plan) = &snapshot.state.plan else {
            return Err(Error::input(snapshot.path().display(), "there is no shape to measure to"));
        };
        let probe = snapshot.probe(subject, &[])?;
        let (scorer, turn_limit) = self.scorer(plan, &probe, &[])?;
        let areas = self.allowed_areas(subject, probe.contour.as_ref())?;
        let from = subject.address();
        let new_ring =
            if from.is_none() && snapshot.fits_angles() { snapshot.ring_of(&probe, &[])? } else { None };
        Ok(Measurer { snapshot, from, new_ring, scorer, turn_limit, areas })
    }

    fn collect_neighbours(
        &self,
        address: RowAddress,
        collector: fn(usize, f64) -> Nearest,
    ) -> Result<Vec<Neighbour>> {
        let Measurer { scorer, turn_limit, areas, .. } = self.measure_from(address)?;
        let options = self.options();
        if options.most_hits() == 0 {
            return Ok(Vec::new());
        }
        let nearest = collector(options.most_hits(), options.radius.unwrap_or(f64::INFINITY));
        let targets = self.snapshot().targets(&[], Some(address), areas.as_ref());
        let found =
            search::exact(Search::new(&targets, scorer, nearest).limited_by(turn_limit), options.method)?;
        Ok(found.matches.into_iter().map(|found| Neighbour::new(found, Some(address))).collect())
    }
}

impl Measurer<'_> {
    /// How another stored shape lies on this one, whatever its size.
    pub fn to(&mut self, address: RowAddress) -> Result<Neighbour> {
        let neighbour = self.within(address, f64::INFINITY)?;
        let reader = self.snapshot.reader(address.segment(), None);
        neighbour.ok_or_else(|| reader.series_out_of_range(address.row))
    }

    /// The same, unless it is farther than `limit`, which is quicker to find out.
    pub fn within(&mut self, address: RowAddress, limit: f64) -> Result<Option<Neighbour>> {
        let reader = self.snapshot.state.segments[self.snapshot.checked(address)?.segment()].reader(None);
        let alignment = self.scorer.best(reader.series(address.row)?, limit);
        let mut found = alignment.map(|alignment| Match::new(address, alignment));
        if let (Some(turn_limit), Some(best)) = (&mut self.turn_limit, found) {
            found = turn_limit.allow(&mut self.scorer, best, reader, limit)?;
        }
        self.scorer.stop().check()?;
        Ok(found.map(|found| Neighbour::new(found, self.from)))
    }

    /// The hit that a search would give for a stored shape, however far it is. `None` if the limit on size leaves it out.
    pub fn hit(&mut self, address: RowAddress) -> Result<Option<Hit>> {
        let segment = self.snapshot.checked(address)?.segment();
        if self.areas.as_ref().is_some_and(|areas| !areas.in_segment(segment).allows(address.row)) {
            return Ok(None);
        }
        let neighbour = self.to(address)?;
        Ok(self.snapshot.logged_hits(&[neighbour], 1, self.new_ring.clone(), &[])?.pop())
    }
}

impl std::fmt::Debug for Measurer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Measurer").field(self.snapshot).finish()
    }
}
