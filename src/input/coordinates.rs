//! What a record's coordinates mean: by the user's word, or else by the file's.

use std::fmt;

use super::record::Part;
use crate::{Crs, Frame, Outline, Units};

/// What the user has said of coordinates.
#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    pub frame: Option<Frame>,
    pub crs: Option<Crs>,
    pub is_latitude_first: bool,
    /// Whether `crs` was given for other files, so that these must not say otherwise.
    pub is_crs_presumed: bool,
}

impl Options {
    pub fn told(&self) -> Option<Coordinates> {
        let told = match (&self.crs, self.frame) {
            (Some(crs), _) => Coordinates::on_map(crs.clone()),
            (None, frame) => Coordinates::of(frame?),
        };
        Some(Coordinates { is_swapped: self.is_latitude_first, ..told })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Coordinates {
    pub frame: Frame,
    pub crs: Option<Crs>,
    pub units: Option<Units>,
    /// Whether y is written before x.
    pub is_swapped: bool,
}

impl Coordinates {
    pub const PLANAR: Self = Self { frame: Frame::Planar, crs: None, units: None, is_swapped: false };
    pub const DEGREES: Self = Self::measured(Frame::LonLat, Units::Metres);
    pub const PIXELS: Self = Self::measured(Frame::Image, Units::Pixels);
    /// With y downward, as in a drawing or a picture.
    pub const MILLIMETRES: Self = Self::measured(Frame::Image, Units::Millimetres);

    pub const fn measured(frame: Frame, units: Units) -> Self {
        Self { frame, crs: None, units: Some(units), is_swapped: false }
    }

    pub fn of(frame: Frame) -> Self {
        if frame == Frame::LonLat { Self::DEGREES } else { Self { frame, ..Self::PLANAR } }
    }

    pub fn on_map(crs: Crs) -> Self {
        Self { frame: crs.frame(), crs: Some(crs), ..Self::DEGREES }
    }

    pub fn of_outline(outline: &Outline) -> Self {
        Self { frame: outline.frame, crs: outline.crs.clone(), units: outline.units, is_swapped: false }
    }

    /// Whether a point could be in these coordinates.
    pub fn holds(&self, point: [f64; 2]) -> bool {
        self.crs.as_ref().map_or_else(|| self.frame.holds(point), |crs| crs.holds(point))
    }

    pub fn outline(&self, part: Part) -> Outline {
        let mut outline = Outline::new(part.outer, self.frame);
        outline.holes = part.holes;
        outline.counted_area = part.counted_area;
        outline.crs = self.crs.clone();
        outline.units = self.units;
        outline
    }
}

impl fmt::Display for Coordinates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let up = if self.frame == Frame::Image { "downward" } else { "upward" };
        match (&self.crs, self.frame, self.units) {
            (Some(crs), ..) => write!(f, "{}, measured on the ground in metres", crs.name()),
            (None, Frame::LonLat, _) => {
                f.write_str("longitude and latitude, measured on the ground in metres")
            }
            (None, _, Some(units)) => write!(f, "{units}, y {up}"),
            (None, _, None) => write!(f, "planar, y {up}"),
        }
    }
}
