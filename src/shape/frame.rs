//! What an outline's coordinates mean, and what they are measured in.

use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::error::choose;

/// Keeps areas within `f64`.
const LARGEST_COORDINATE: f64 = 1e100;

/// What an outline's coordinates mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frame {
    /// x to the right and y upward.
    Planar,
    /// x to the right and y downward.
    Image,
    /// Longitude and latitude in degrees. Sizes come out in metres.
    LonLat,
}

impl Frame {
    pub(crate) const ALL: [(&str, Self); 3] =
        [("planar", Self::Planar), ("image", Self::Image), ("lonlat", Self::LonLat)];

    /// Whether a point could be in this frame. Longitudes may run from 0 to 360, and round past either end.
    pub fn holds(self, [x, y]: [f64; 2]) -> bool {
        match self {
            Self::LonLat => x.abs() <= 360.001 && y.abs() <= 90.001,
            _ => x.abs() <= LARGEST_COORDINATE && y.abs() <= LARGEST_COORDINATE,
        }
    }

    /// Says what is wrong with the first point that is not.
    pub(crate) fn check(self, points: &[[f64; 2]]) -> Result<(), String> {
        let Some(index) = points.iter().position(|&point| !self.holds(point)) else { return Ok(()) };
        let [x, y] = points[index];
        let wanted = match self {
            Self::LonLat => "a longitude and a latitude",
            _ => "two numbers within ±1e100",
        };
        Err(format!("point {index} is ({x:?}, {y:?}), which is not {wanted}"))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::ALL[*self as usize].0)
    }
}

impl FromStr for Frame {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("kinds of coordinates", name, &Self::ALL)
    }
}

/// What an outline's sizes are measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Units {
    /// On the ground.
    Metres,
    /// Of a drawing, or of a picture that has a scale.
    Millimetres,
    /// Of a picture, or CSS pixels of a drawing.
    Pixels,
}

impl Units {
    const ALL: [(&str, Self); 3] =
        [("metres", Self::Metres), ("millimetres", Self::Millimetres), ("pixels", Self::Pixels)];

    /// What to multiply a length by to have it in `other`. `None` between pixels and true lengths.
    pub(crate) fn factor_to(self, other: Self) -> Option<f64> {
        match (self, other) {
            (Self::Metres, Self::Millimetres) => Some(1000.0),
            (Self::Millimetres, Self::Metres) => Some(0.001),
            _ => (self == other).then_some(1.0),
        }
    }
}

impl fmt::Display for Units {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::ALL[*self as usize].0)
    }
}

impl FromStr for Units {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("units", name, &Self::ALL)
    }
}
