//! Limits a search to the shapes that are about as large as its query.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::probe::Subject;
use super::space::SIZE_MARK;
use super::{Query, Snapshot};
use crate::codec::{Record, ValueRef};
use crate::search::SizeLimit;
use crate::shape::Contour;
use crate::{Error, Result, RowAddress};

/// The share by which turning or moving an outline may change its size, through the rounding of its coordinates.
const SIZE_ROUNDING: f64 = 1e-9;

/// The area of every row, read once for all the queries of a snapshot.
pub(super) struct Areas {
    /// For each segment. NaN for a row without one.
    by_row: Vec<Vec<f64>>,
    /// The rows without one: series, and outlines whose units are not the index's.
    lacking: Vec<RowAddress>,
}

/// The areas that one query allows.
pub(super) struct AllowedAreas {
    areas: Arc<Areas>,
    range: RangeInclusive<f64>,
}

impl AllowedAreas {
    pub fn in_segment(&self, segment: usize) -> SizeLimit<'_> {
        SizeLimit { areas: &self.areas.by_row[segment], allowed: &self.range }
    }
}

impl Query<'_> {
    /// Whether a search from one stored shape may find another, as far as [`size_within`](Self::size_within) goes.
    pub fn is_within_size(&self, from: RowAddress, other: RowAddress) -> Result<bool> {
        let other = self.snapshot().checked(other)?;
        let areas = self.allowed_areas(Subject::Stored(self.snapshot().checked(from)?), None)?;
        Ok(areas.is_none_or(|areas| areas.in_segment(other.segment()).allows(other.row)))
    }

    /// `None` if there is no limit on size. `contour` is that of a new outline.
    pub(super) fn allowed_areas(
        &self,
        subject: Subject,
        contour: Option<&Contour>,
    ) -> Result<Option<AllowedAreas>> {
        let Some(percent) = self.options().size_within else { return Ok(None) };
        let snapshot = self.snapshot();
        snapshot.refuse_mixed_shards("area")?;
        let areas = snapshot.areas()?;
        let own = match subject {
            Subject::New(shape) => match shape.geometry.outline().zip(contour) {
                Some((outline, contour)) => {
                    let area = snapshot.space().area_of(outline, contour);
                    area.map_err(|why| shape.error(format!("{why}, so no limit on size can be applied")))?
                }
                None => return Err(shape.error(NO_SIZE)),
            },
            Subject::Stored(address) => match areas.by_row[address.segment()][address.row.index()] {
                area if area.is_nan() => return Err(snapshot.lack_of_size(address)?),
                area => area,
            },
        };
        let is_shown = |address: &&RowAddress| !snapshot.hidden(address.segment()).contains(address.row);
        if let Some(&address) = areas.lacking.iter().find(is_shown) {
            return Err(snapshot.lack_of_size(address)?);
        }
        let share = percent / 100.0 + SIZE_ROUNDING;
        let range = own * (1.0 - share).max(0.0).powi(2)..=own * (1.0 + share).powi(2);
        Ok(Some(AllowedAreas { areas, range }))
    }
}

const NO_SIZE: &str = "this is a series, which has no size; a limit on size needs outlines";

impl Snapshot {
    /// Other threads wait for the first, which uses no pool: a thread of one might take up a second query meanwhile.
    fn areas(&self) -> Result<Arc<Areas>> {
        let mut kept = self.state.areas.lock();
        match &*kept {
            Some(areas) => Ok(areas.clone()),
            None => Ok(kept.insert(Arc::new(self.read_areas()?)).clone()),
        }
    }

    fn read_areas(&self) -> Result<Areas> {
        let number_of = |name: &str| self.state.manifest.fields.iter().position(|field| field == name);
        let area_field = number_of("area");
        let mark_field = number_of(SIZE_MARK);
        let area_of = |record: &Record| {
            let value_of = |number| {
                record.fields.iter().find(|field| Some(field.number) == number).map(|field| field.value)
            };
            match (record.outline_offset, value_of(area_field), value_of(mark_field)) {
                (Some(_), Some(ValueRef::Number(area)), None) => Some(area),
                _ => None,
            }
        };
        let mut areas = Areas { by_row: Vec::new(), lacking: Vec::new() };
        for (segment, reader) in self.readers(&[]).enumerate() {
            let deleted = &self.state.manifest.segments[segment].deleted;
            let mut by_row = vec![f64::NAN; reader.layout.rows];
            reader.prefetch_records();
            for row in reader.layout.all_rows().filter(|&row| !deleted.contains(row)) {
                self.stop.check()?;
                match area_of(&reader.record(row)?) {
                    Some(area) => by_row[row.index()] = area,
                    None => areas.lacking.push(RowAddress::new(segment, row)),
                }
            }
            areas.by_row.push(by_row);
        }
        Ok(areas)
    }

    /// Why a stored shape has no area to compare.
    fn lack_of_size(&self, address: RowAddress) -> Result<Error> {
        let stored = self.shape_at(address)?;
        if stored.outline.is_none() {
            return Ok(Error::input(stored.id, NO_SIZE));
        }
        self.marked_error(address, "size", SIZE_MARK)
    }
}
