//! The map and the units that an index's places and sizes are in. The first outline that declares any settles them,
//! and later ones are converted. One that cannot be is marked, so that no question of size or place takes it in.

use std::cell::RefCell;

use super::{Snapshot, Writer};
use crate::shape::{Contour, Measured, Projection, Recipe};
use crate::{Crs, Error, Frame, Geometry, Outline, Result, RowAddress, Shape, Units};

pub(super) const CRS_NOTE: &str = "crs";
pub(super) const UNITS_NOTE: &str = "units";

/// The field that names a shape's units, if its sizes cannot be put in the index's.
pub(super) const SIZE_MARK: &str = "size_in";

/// The field that names a shape's units or its map, if its place cannot be put in the index's.
pub(super) const PLACE_MARK: &str = "place_in";

#[derive(Clone, Default, PartialEq)]
pub(super) struct Space {
    crs: Option<Crs>,
    units: Option<Units>,
    /// Whether there are outlines that declared nothing. They cannot be taken to lie on a map that comes later.
    has_undeclared: bool,
}

/// What is measured of an outline, in an index's space as far as it can be.
pub(super) struct Measures {
    pub area: f64,
    pub perimeter: f64,
    pub centroid: [f64; 2],
    pub size_mark: Option<String>,
    pub place_mark: Option<String>,
}

impl Space {
    pub fn of(outline: &Outline) -> Self {
        let crs = outline.crs.clone().or_else(|| (outline.frame == Frame::LonLat).then(Crs::wgs_84));
        let units = if crs.is_some() { Some(Units::Metres) } else { outline.units };
        Self { crs, units, has_undeclared: units.is_none() }
    }

    /// This space, or if it is not settled, that of the first of these that declares one.
    pub fn or_first_of<'a>(&self, geometries: impl Iterator<Item = &'a Geometry>) -> Self {
        let mut space = self.clone();
        for own in geometries.take_while(|_| self.units.is_none()).filter_map(Geometry::outline).map(Self::of)
        {
            if space.units.is_none() && !(space.has_undeclared && own.crs.is_some()) {
                space = own;
            }
        }
        space
    }

    /// What to multiply an outline's lengths by. Undeclared units are taken to be the index's. The error says why
    /// there is no such number.
    fn factor_for(&self, outline: &Outline) -> Result<f64, String> {
        let (Some(own), Some(ours)) = (Self::of(outline).units, self.units) else { return Ok(1.0) };
        own.factor_to(ours)
            .ok_or_else(|| format!("its size is in {own}, and the index's sizes are in {ours}"))
    }

    /// A shape's signature. One that counts size is in this space's units.
    pub fn apply(&self, recipe: Recipe, projection: &Projection, shape: &Shape) -> Result<Measured> {
        let mut measured = recipe.apply(&shape.geometry, projection).map_err(|cause| shape.error(cause))?;
        if let Some(outline) = shape.geometry.outline().filter(|_| recipe.counts_size()) {
            let refusal = |why| shape.error(format!("{why}; this index compares sizes"));
            recipe.enlarge(&mut measured.series, self.factor_for(outline).map_err(refusal)?);
        }
        Ok(measured)
    }

    /// The area that an outline would be stored with. The error says why that could not be compared with the others.
    pub fn area_of(&self, outline: &Outline, contour: &Contour) -> Result<f64, String> {
        if self.has_undeclared && Self::of(outline).crs.is_some() {
            return Err(
                "it is on a map, and the index's sizes are in units that were not declared".to_owned()
            );
        }
        Ok(contour.area * self.factor_for(outline)?.powi(2))
    }

    pub fn measure(&self, outline: &Outline, contour: &Contour) -> Measures {
        let own = Self::of(outline);
        let factor = self.factor_for(outline);
        let centroid = contour.plane.locate(contour.centre);
        let (centroid, place_mark) = match (&own.crs, &self.crs) {
            (Some(own), Some(ours)) => match ours.from_degrees(centroid).filter(|_| own.converts_to(ours)) {
                Some(converted) => (converted, None),
                None => (centroid, Some(own.name().to_owned())),
            },
            (None, None) if own.units == self.units => (centroid, None),
            _ => (centroid, own.units.map(|units| units.to_string())),
        };
        let size_mark =
            own.units.filter(|_| factor.is_err() || self.units.is_none()).map(|units| units.to_string());
        let factor = factor.unwrap_or(1.0);
        Measures {
            area: contour.area * factor * factor,
            perimeter: contour.perimeter * factor,
            centroid,
            size_mark,
            place_mark,
        }
    }

    /// A stored outline on the index's map and in its units, unless it has a mark that says otherwise.
    pub fn show(&self, mut stored: Outline, place_mark: Option<String>) -> Outline {
        if let Some(mark) = place_mark {
            stored.units = mark.parse().ok().or(Self::of(&stored).units);
            return stored;
        }
        match (&self.crs, stored.frame) {
            (Some(crs), Frame::LonLat) => {
                let on_map = |ring: &Vec<[f64; 2]>| {
                    ring.iter().map(|&point| crs.from_degrees(point)).collect::<Option<Vec<_>>>()
                };
                let Some(points) = on_map(&stored.points) else { return stored };
                Outline {
                    holes: stored.holes.iter().filter_map(on_map).collect(),
                    ..Outline::on_map(points, crs.clone())
                }
            }
            (Some(_), _) => stored,
            (None, _) => Outline { units: self.units, ..stored },
        }
    }
}

impl Snapshot {
    /// The map that the index's places are on, if its outlines came from one.
    pub fn crs(&self) -> Option<Crs> {
        self.space().crs
    }

    /// What the index's sizes are in, if its outlines have said.
    pub fn units(&self) -> Option<Units> {
        self.space().units
    }

    pub(super) fn space(&self) -> Space {
        match self.note(UNITS_NOTE) {
            Some(units) => Space {
                crs: self.note(CRS_NOTE).and_then(parse_crs),
                units: units.parse().ok(),
                has_undeclared: units.is_empty(),
            },
            // Format 1 has no notes. It knew degrees and pixels, by each outline's frame.
            None => match self.first_frame() {
                Some(Frame::LonLat) => {
                    Space { crs: Some(Crs::wgs_84()), units: Some(Units::Metres), has_undeclared: false }
                }
                Some(Frame::Image) => Space { crs: None, units: Some(Units::Pixels), has_undeclared: false },
                frame => Space { has_undeclared: frame.is_some(), ..Space::default() },
            },
        }
    }

    fn first_frame(&self) -> Option<Frame> {
        let reader = self.readers(&[]).next()?;
        let record = reader.record(reader.layout.all_rows().next()?).ok()?;
        Some(reader.outline(&record).ok()??.decode().frame)
    }

    /// The mark of the shapes that a question about this field cannot be put to, if the index has had any.
    pub(super) fn mark_against(&self, field: &str) -> Option<&'static str> {
        let mark = match field {
            "area" | "perimeter" => SIZE_MARK,
            "x" | "y" => PLACE_MARK,
            _ => return None,
        };
        self.state.manifest.fields.iter().any(|name| name == mark).then_some(mark)
    }

    /// Refuses a question about `field`, if that is a size or a place and two shards measure it otherwise.
    pub(super) fn refuse_mixed_shards(&self, field: &str) -> Result<()> {
        let differ: fn(&Space, &Space) -> bool = match field {
            "area" | "perimeter" => |a, b| a.units != b.units,
            "x" | "y" => |a, b| a != b,
            _ => return Ok(()),
        };
        let mut declaring = self.state.shards.iter().filter(|shard| shard.units().is_some());
        let Some(first) = declaring.next() else { return Ok(()) };
        let Some(other) = declaring.find(|other| differ(&first.space(), &other.space())) else {
            return Ok(());
        };
        let cause = format!(
            "its {field} is in other units, or on another map, than that of {}",
            first.path().display()
        );
        Err(Error::input(other.path().display(), cause))
    }

    /// Refuses a question about `field`, if any shape has this mark.
    pub(super) fn refuse_marked(&self, field: &str, mark: &str) -> Result<()> {
        let Some(address) = self.having(mark)?.addresses().first().copied() else { return Ok(()) };
        Err(self.marked_error(address, field, mark)?)
    }

    /// Says that a shape with this mark cannot be asked about `field`.
    pub(super) fn marked_error(&self, address: RowAddress, field: &str, mark: &str) -> Result<Error> {
        let own = self.value_at(address, mark)?.map(|value| value.to_string()).unwrap_or_default();
        let Space { crs, units, .. } = self.space();
        let ours = crs
            .filter(|_| mark == PLACE_MARK)
            .map(|crs| crs.name().to_owned())
            .or(units.map(|units| units.to_string()));
        let cause = format!(
            "its {field} is in {own}, and cannot be compared with the index's, in {}; leave such shapes out with the \
             filter {mark}!={own:?}",
            ours.as_deref().unwrap_or("units that were not declared")
        );
        Ok(Error::input(self.id_at(address)?, cause))
    }
}

impl Writer {
    pub(super) fn note_space(&mut self, space: &Space) {
        self.set_note(UNITS_NOTE, space.units.map(|units| units.to_string()).unwrap_or_default());
        if let Some(crs) = &space.crs {
            self.set_note(CRS_NOTE, crs.to_string());
        }
    }
}

/// The last is kept, since every outline that is read asks for it.
fn parse_crs(text: &str) -> Option<Crs> {
    thread_local! {
        static LAST: RefCell<Option<(String, Option<Crs>)>> = const { RefCell::new(None) };
    }
    LAST.with_borrow_mut(|last| {
        last.take_if(|(known, _)| known != text);
        last.get_or_insert_with(|| (text.to_owned(), Crs::parse(text).ok())).1.clone()
    })
}
