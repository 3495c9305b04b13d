//! Settles the coordinates of geometries that declare none: degrees, or a plane.

use super::coordinates::Coordinates;
use super::record::Record;
use super::rings::{Bounds, Figure, distance};
use super::sink::Sink;
use super::source::Source;
use crate::{Error, Frame, Result};

/// Records are held back until this many points have all fitted on the globe.
const PATIENCE: usize = 1 << 19;

/// What a record weighs beyond its points.
const OVERHEAD: usize = 16;

/// Few shapes on the Earth are wider than this many degrees, and few in pixels or metres are narrower.
const WIDE_IN_DEGREES: f64 = 3.0;

/// Two names for one CRS put a point within this many degrees of itself.
const SAME_PLACE: f64 = 1e-4;

/// No picture or drawing has coordinates as large as this, and few maps have none.
const LARGE_ON_A_MAP: f64 = 1e5;

/// What is known of coordinates before a source is opened.
#[derive(Clone)]
pub(super) struct Placing {
    /// The user's word, which beats the file's.
    pub told: Option<Coordinates>,
    /// Whether that was said of other files, and so beats nothing.
    pub is_presumed: bool,
    /// Those of the index that the shapes are for.
    pub of_index: Option<Coordinates>,
}

impl Placing {
    /// For a table of x and y, whose first point is this: the user's word, or the index's map if the point lies on it.
    pub fn of_points(&self, first: [f64; 2]) -> Option<&Coordinates> {
        let is_on = |map: &&Coordinates| {
            map.frame == Frame::Planar
                && first.iter().any(|value| value.abs() > LARGE_ON_A_MAP)
                && map.holds(first)
        };
        self.told.as_ref().or(self.of_index.as_ref().filter(is_on))
    }
}

/// What a format says of coordinates that its file does not declare, if they all could be degrees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfInRange {
    /// As GeoJSON's standard has it.
    Degrees,
    /// Nothing, so they are the index's, or else the user is asked.
    Unknown,
    /// They are a program's geometries: the index's, or else planar.
    Planar,
}

/// Takes a source's records on their way to the sink.
pub(super) struct Locator<'a, 'b> {
    source: &'a Source,
    sink: &'a mut Sink<'b>,
    placing: &'a Placing,
    if_in_range: IfInRange,
    /// What undeclared coordinates are taken for, once that is settled.
    settled: Option<Coordinates>,
    waiting: Vec<(Record, Figure, Option<Coordinates>)>,
    /// The weight of `waiting`.
    points: usize,
}

impl<'a, 'b> Locator<'a, 'b> {
    pub fn new(
        source: &'a Source,
        sink: &'a mut Sink<'b>,
        placing: &'a Placing,
        if_in_range: IfInRange,
    ) -> Self {
        Self { source, sink, placing, if_in_range, settled: None, waiting: Vec::new(), points: 0 }
    }

    /// `declared` is what the file says of this record.
    pub fn push(&mut self, record: Record, figure: Figure, declared: Option<Coordinates>) -> Result<()> {
        if let Some(told) = self.placing.told.as_ref().filter(|_| self.placing.is_presumed) {
            self.check_presumed(told, &record, &figure, declared.as_ref())?;
        }
        let declared = self.placing.told.clone().or(declared);
        if declared.is_none() && self.settled.is_none() && !fits_the_globe(&figure) {
            self.settled = Some(self.beyond_degrees(&record, &figure)?);
        }
        let must_wait = self.settled.is_none() && (declared.is_none() || !self.waiting.is_empty());
        self.points += if must_wait { figure.points().count() + OVERHEAD } else { 0 };
        self.waiting.push((record, figure, declared));
        if must_wait && self.points < PATIENCE { Ok(()) } else { self.release() }
    }

    fn check_presumed(
        &self,
        told: &Coordinates,
        record: &Record,
        figure: &Figure,
        declared: Option<&Coordinates>,
    ) -> Result<()> {
        let Some(point) = figure.points().next() else { return Ok(()) };
        let is_in_degrees = self.if_in_range == IfInRange::Degrees && fits_the_globe(figure);
        let by_standard = is_in_degrees.then_some(Coordinates::DEGREES);
        let place = |coordinates: &Coordinates| {
            coordinates.crs.as_ref().map_or(Some(point), |crs| crs.to_degrees(point))
        };
        let agrees = |own: &Coordinates| {
            place(own).zip(place(told)).is_some_and(|(own, told)| distance(own, told) < SAME_PLACE)
        };
        match declared.or(by_standard.as_ref()).filter(|own| !agrees(own)) {
            Some(own) => {
                let cause =
                    format!("its coordinates are {own}, and its folder was read as {told}; add it by itself");
                Err(Error::undecided(self.source.place(record.position), cause, "afresh", &["true"]))
            }
            None => Ok(()),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.release()
    }

    /// For a source whose coordinates cannot be longitude and latitude, as this record shows.
    fn beyond_degrees(&self, record: &Record, figure: &Figure) -> Result<Coordinates> {
        let is_small = Bounds::of(&figure.points().collect::<Vec<_>>()).diagonal() < WIDE_IN_DEGREES;
        if self.if_in_range != IfInRange::Planar && is_small && fits_the_globe_swapped(figure) {
            let cause = "the coordinates could be latitude and then longitude, or be no degrees at all";
            return Err(self.undecided(record, cause, &["latlon", "planar", "image"]));
        }
        // A GeoJSON file that breaks its standard in this way is as often in pixels as on a map.
        let of_index = self.placing.of_index.as_ref().filter(|_| self.if_in_range != IfInRange::Degrees);
        let holds = |of_index: &&Coordinates| {
            of_index.frame == Frame::Planar && figure.points().take(1).all(|point| of_index.holds(point))
        };
        Ok(of_index.filter(holds).cloned().unwrap_or(Coordinates::PLANAR))
    }

    /// For a source whose coordinates could all be longitude and latitude.
    fn within_degrees(&self) -> Result<Coordinates> {
        let of_index = self.placing.of_index.as_ref();
        let in_degrees = of_index.filter(|of_index| of_index.frame == Frame::LonLat);
        match (self.if_in_range, in_degrees) {
            (IfInRange::Degrees, _) => Ok(Coordinates::DEGREES),
            (_, Some(in_degrees)) => Ok(in_degrees.clone()),
            (IfInRange::Planar, None) => Ok(Coordinates::PLANAR),
            (IfInRange::Unknown, None) => {
                let cause = "the file does not say whether its coordinates are degrees, and they could be";
                Err(self.source.undecided(cause, "coordinates", &["lonlat", "planar", "image"]))
            }
        }
    }

    fn release(&mut self) -> Result<()> {
        let is_open = |(_, figure, declared): &(Record, Figure, Option<_>)| {
            declared.is_none() && figure.points().next().is_some()
        };
        if self.settled.is_none() && self.waiting.iter().any(is_open) {
            self.settled = Some(self.within_degrees()?);
        }
        self.points = 0;
        for (record, figure, declared) in std::mem::take(&mut self.waiting) {
            let coordinates = declared.as_ref().or(self.settled.as_ref()).unwrap_or(&Coordinates::PLANAR);
            if coordinates.frame == Frame::LonLat && !coordinates.is_swapped && !fits_the_globe(&figure) {
                return Err(match fits_the_globe_swapped(&figure) {
                    true => self.undecided(
                        &record,
                        "the latitude seems to come before the longitude",
                        &["latlon"],
                    ),
                    false => self.undecided(
                        &record,
                        "this is no longitude and latitude, as the file's coordinates were taken to be",
                        &["planar", "image"],
                    ),
                });
            }
            self.sink.is_drawing = coordinates.frame != Frame::Image;
            self.sink.push_figure(record, figure, coordinates)?;
        }
        Ok(())
    }

    fn undecided(&self, record: &Record, cause: &str, values: &[&str]) -> Error {
        Error::undecided(self.source.place(record.position), cause, "coordinates", values)
    }
}

/// A point that is no number at all is left for the check of rings to name.
fn fits_the_globe(figure: &Figure) -> bool {
    figure.points().all(|point| Frame::LonLat.holds(point) || !Frame::Planar.holds(point))
}

fn fits_the_globe_swapped(figure: &Figure) -> bool {
    figure.points().all(|[latitude, longitude]| latitude.abs() <= 90.0 && longitude.abs() <= 180.0)
}
