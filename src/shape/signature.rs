//! Signatures: the cyclic series that stand for shapes, so that turning a shape shifts its series.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{Geometry, Projection, detailed, multiscale};
use crate::Error;
use crate::error::choose;

/// The lengths that a signature may have.
pub const LENGTHS: RangeInclusive<usize> = 8..=4096;

/// The most channels that a signature may have.
pub const MAX_CHANNELS: usize = 8;

/// The most traits that a signature may have.
const MAX_TRAITS: usize = 64;

/// How a shape becomes a series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signature {
    /// Each channel of a series, or an outline's distance from its centroid, less its mean and over its
    /// standard deviation. A constant gives zeros.
    Zscore,
    /// A series as given, or an outline's distance from its centroid in the source's units.
    Raw,
    /// An outline's distance from its centroid, over its mean.
    Radius,
    /// Six channels along an outline: its radius, thickness, bays, and bending at three scales. A copy is
    /// within about 0.04, and an unrelated shape about 0.6 away, at any length.
    Multiscale,
    /// Six channels along an outline, and 24 traits for its margin and its proportions. It can count holes, and learn from
    /// labels. A copy is within about 0.055, and an unrelated shape about 0.6 away, at any length.
    Detailed,
}

impl Signature {
    /// Every signature.
    pub const ALL: [Self; 5] = [Self::Detailed, Self::Multiscale, Self::Radius, Self::Zscore, Self::Raw];

    /// The name that options and manifests use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zscore => "zscore",
            Self::Raw => "raw",
            Self::Radius => "radius",
            Self::Multiscale => "multiscale",
            Self::Detailed => "detailed",
        }
    }

    pub(super) fn outline_channels(self, counts_holes: bool) -> usize {
        match self {
            Self::Detailed if counts_holes => detailed::CHANNELS + detailed::HOLE_CHANNELS,
            Self::Detailed => detailed::CHANNELS,
            Self::Multiscale => multiscale::CHANNELS,
            Self::Zscore | Self::Raw | Self::Radius => 1,
        }
    }

    /// Those that a projection gives come first, then those of the holes, and last the size.
    pub(crate) fn traits(self, is_learned: bool, counts_holes: bool, counts_size: bool) -> usize {
        let of_shape = match self {
            Self::Detailed if counts_holes => Projection::width(is_learned) + detailed::HOLE_TRAITS,
            Self::Detailed => Projection::width(is_learned),
            _ => 0,
        };
        of_shape + usize::from(counts_size)
    }

    pub(crate) fn default_for(geometry: &Geometry) -> Self {
        match geometry {
            Geometry::Series { .. } => Self::Zscore,
            Geometry::Outline(_) => Self::Detailed,
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Signature {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("signatures", name, &Self::ALL.map(|signature| (signature.name(), signature)))
    }
}

/// There is a new version whenever the series that a shape gives changes. An index keeps the one that it began with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum SignatureVersion {
    /// Samples an outline at single points, from its farthest vertex.
    One = 1,
    /// Averages between the points, and starts where no rounding moves it. Series are treated as in version 1.
    #[default]
    Two = 2,
}

impl SignatureVersion {
    pub fn from_number(number: u32) -> Option<Self> {
        [Self::One, Self::Two].into_iter().find(|version| version.number() == number)
    }

    pub fn number(self) -> u32 {
        self as u32
    }
}

/// The size of a signature. Its values are stored channel after channel, and then come its traits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dims {
    pub length: usize,
    pub channels: usize,
    pub traits: usize,
}

impl Dims {
    /// With no traits.
    pub const fn new(length: usize, channels: usize) -> Self {
        Self { length, channels, traits: 0 }
    }

    /// In all the channels.
    pub fn points(self) -> usize {
        self.length * self.channels
    }

    pub fn values(self) -> usize {
        self.points() + self.traits
    }

    /// Where a harmonic lies in a spectrum. The traits are numbered on from the channels, and have harmonic 0 alone.
    pub fn bin(self, channel: usize, harmonic: usize) -> usize {
        match channel.checked_sub(self.channels) {
            None => channel * self.harmonics() + harmonic,
            Some(number) => self.channels * self.harmonics() + number,
        }
    }

    /// Where harmonic 0 of each channel lies in a spectrum, and then each trait.
    pub fn level_bins(self) -> impl Iterator<Item = usize> {
        (0..self.channels + self.traits).map(move |channel| self.bin(channel, 0))
    }

    /// The harmonics of one channel, from 0 to `length / 2`.
    pub fn harmonics(self) -> usize {
        self.length / 2 + 1
    }

    pub fn is_valid(self) -> bool {
        LENGTHS.contains(&self.length)
            && (1..=MAX_CHANNELS).contains(&self.channels)
            && self.traits <= MAX_TRAITS
    }
}
