//! Signatures: the cyclic series that stand for shapes, so that turning a shape shifts its series.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::outline::{KEPT_POINTS, Sampling};
use super::{Contour, Geometry, Offsets, Outline, multiscale, radius};
use crate::Error;
use crate::error::choose;
use crate::vector::{first_unfinite, greatest_by, sum_by, vectorised};

/// The lengths that a signature may have.
pub const LENGTHS: RangeInclusive<usize> = 8..=4096;

/// The most channels that a signature may have.
pub const MAX_CHANNELS: usize = 8;

/// The most traits that a signature may have.
const MAX_TRAITS: usize = 64;

/// The bounds square values in `f32`, which holds a signature's sum of these with room to spare.
pub(crate) const LARGEST_VALUE: f64 = 1e15;

/// An outline whose radius varies by less than this share of its size is a circle but for rounding. Resampling a
/// few thousand points in `f64` moves them by about 10⁻¹².
const CIRCLE_ROUNDING: f64 = 1e-9;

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
}

impl Signature {
    /// Every signature.
    pub const ALL: [Self; 4] = [Self::Multiscale, Self::Radius, Self::Zscore, Self::Raw];

    /// The name that options and manifests use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zscore => "zscore",
            Self::Raw => "raw",
            Self::Radius => "radius",
            Self::Multiscale => "multiscale",
        }
    }

    fn outline_channels(self) -> usize {
        if self == Self::Multiscale { multiscale::CHANNELS } else { 1 }
    }

    pub(crate) fn default_for(geometry: &Geometry) -> Self {
        match geometry {
            Geometry::Series { .. } => Self::Zscore,
            Geometry::Outline(_) => Self::Multiscale,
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

/// All that decides the signature of a shape, so that a query is computed as the stored shapes were.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recipe {
    pub signature: Signature,
    pub version: SignatureVersion,
    pub dims: Dims,
    /// Whether a series of another length is resampled, or refused.
    pub resample: bool,
    /// The percentage of an outline's greatest thickness below which its parts are taken off.
    pub trim: Option<f64>,
    /// Zero but for raw series.
    pub offsets: Offsets,
}

/// What is known of a recipe before the first shape.
pub(crate) struct Choices {
    pub signature: Option<Signature>,
    pub version: SignatureVersion,
    pub length: Option<usize>,
    pub trim: Option<f64>,
    pub offsets: Option<Offsets>,
}

/// What a recipe makes of a shape.
pub(crate) struct Measured {
    /// The signature, channel after channel.
    pub series: Vec<f32>,
    /// If the shape is an outline.
    pub contour: Option<Contour>,
    /// For a raw series that `f32` cannot hold well enough to store: how far a value has moved.
    pub ruinous_rounding: Option<f64>,
}

impl Recipe {
    const OUTLINE_LENGTH: usize = 128;

    /// Fills in from the first shape what the user left open.
    pub fn choose(choices: Choices, first: &Geometry) -> Result<Self, String> {
        let Choices { signature, version, length, trim, offsets } = choices;
        let signature = signature.unwrap_or(Signature::default_for(first));
        let own = match first {
            Geometry::Series { values, channels } => dims_of(values, *channels)?,
            Geometry::Outline(_) => Dims::new(Self::OUTLINE_LENGTH, signature.outline_channels()),
        };
        let dims = Dims { length: length.unwrap_or(own.length), ..own };
        if !dims.is_valid() {
            let (shortest, longest) = LENGTHS.into_inner();
            return Err(format!(
                "the series has {} points, and an index takes {shortest} to {longest}; set a length to resample it",
                own.length
            ));
        }
        let mut recipe = Self {
            signature,
            version,
            dims,
            resample: length.is_some(),
            trim,
            offsets: offsets.unwrap_or_default(),
        };
        if let (Signature::Raw, None, Geometry::Series { values, channels }) = (signature, offsets, first) {
            recipe.offsets = Offsets::choose(&recipe.of_series(values, *channels)?, dims.length);
        }
        Ok(recipe)
    }

    pub fn apply(&self, geometry: &Geometry) -> Result<Measured, String> {
        match geometry {
            Geometry::Series { values, channels } => {
                let mut series = self.of_series(values, *channels)?;
                let mut ruinous_rounding = None;
                if self.signature == Signature::Raw {
                    ruinous_rounding = self.offsets.subtract_from(&mut series, self.dims.length);
                }
                Ok(Measured { series: narrowed(&series)?, contour: None, ruinous_rounding })
            }
            Geometry::Outline(_) if !self.offsets.is_zero() => {
                Err("this is an outline, and the index holds raw series that lie far from zero".to_owned())
            }
            Geometry::Outline(outline) => {
                self.expect_channels(self.signature.outline_channels())?;
                let contour = self.contour_of(outline)?;
                let values =
                    self.of_contour(&contour).ok_or("the outline winds too tightly to be measured")?;
                Ok(Measured { series: narrowed(&values)?, contour: Some(contour), ruinous_rounding: None })
            }
        }
    }

    fn expect_channels(&self, found: usize) -> Result<(), String> {
        let wanted = self.dims.channels;
        if found != wanted {
            return Err(format!("the shape has {found} channel(s), and the index has {wanted}"));
        }
        Ok(())
    }

    fn of_series(&self, values: &[f64], channels: usize) -> Result<Vec<f64>, String> {
        let own = dims_of(values, channels)?.length;
        let length = self.dims.length;
        if !matches!(self.signature, Signature::Zscore | Signature::Raw) {
            return Err(format!(
                "this is a series, and the {} signature needs an outline; the zscore signature takes both",
                self.signature
            ));
        }
        if let Some(index) = first_unfinite(values) {
            return Err(format!("value {index} is {}; every value must be a finite number", values[index]));
        }
        self.expect_channels(channels)?;
        if own != length && !self.resample {
            return Err(format!(
                "the series has {own} points, and the index has {length}; only an index created with a length \
                 resamples"
            ));
        }
        let mut series = if own == length {
            values.to_vec()
        } else {
            values.chunks(own).flat_map(|channel| resampled(channel, length)).collect()
        };
        if self.signature == Signature::Zscore {
            for channel in series.chunks_mut(length) {
                normalise(channel, 0.0);
            }
        }
        Ok(series)
    }

    fn contour_of(&self, outline: &Outline) -> Result<Contour, String> {
        let (points, sampling) = match (self.version, self.signature) {
            (SignatureVersion::One, Signature::Multiscale) => (KEPT_POINTS, Sampling::Points),
            (SignatureVersion::One, _) => (self.dims.length, Sampling::Points),
            (SignatureVersion::Two, Signature::Multiscale) => (KEPT_POINTS, Sampling::Means),
            (SignatureVersion::Two, _) => (radius::fine_points(self.dims.length), Sampling::Means),
        };
        outline.sampled_contour(points, self.trim, sampling)
    }

    fn of_contour(&self, contour: &Contour) -> Option<Vec<f64>> {
        if self.signature == Signature::Multiscale {
            return multiscale::signature(&contour.points, self.dims.length, self.version);
        }
        let mut radii = match self.version {
            SignatureVersion::One => radius::at_points(&contour.upright()),
            SignatureVersion::Two => radius::smoothed(&contour.points, self.dims.length),
        };
        let factor = match self.signature {
            Signature::Zscore => {
                let share = match self.version {
                    SignatureVersion::One => 1.0,
                    SignatureVersion::Two => radius::share_resolved(&radii, &contour.points),
                };
                normalise(&mut radii, CIRCLE_ROUNDING);
                share
            }
            Signature::Raw => contour.size,
            _ => radii.len() as f64 / radii.iter().sum::<f64>(),
        };
        Some(radii.iter().map(|radius| radius * factor).collect())
    }
}

/// A signature as it is stored.
fn narrowed(values: &[f64]) -> Result<Vec<f32>, String> {
    let size = vectorised!(_simd => greatest_by(values, 0.0, |value| value.abs()));
    if size > LARGEST_VALUE {
        return Err(format!(
            "a value of size {size:e} is too large: a raw signature takes values within ±1e15"
        ));
    }
    Ok(values.iter().map(|&value| value as f32).collect())
}

fn dims_of(values: &[f64], channels: usize) -> Result<Dims, String> {
    if !(1..=MAX_CHANNELS).contains(&channels) {
        return Err(format!("the series has {channels} channels, and an index takes 1 to {MAX_CHANNELS}"));
    }
    if values.is_empty() || !values.len().is_multiple_of(channels) {
        return Err(format!("{} values do not make {channels} channel(s) of one length", values.len()));
    }
    Ok(Dims::new(values.len() / channels, channels))
}

/// Linear interpolation round the cycle.
pub(crate) fn resampled(channel: &[f64], length: usize) -> impl Iterator<Item = f64> {
    (0..length).map(move |t| {
        let index = t * channel.len() / length;
        let share = (t * channel.len() % length) as f64 / length as f64;
        let from = channel[index];
        let to = channel[(index + 1) % channel.len()];
        // Halves, because the difference of two finite numbers need not be finite.
        2.0 * (from / 2.0 + (to / 2.0 - from / 2.0) * share)
    })
}

/// Z-normalises in place. A channel that strays no more than `noise` from its first value gives zeros.
fn normalise(channel: &mut [f64], noise: f64) {
    vectorised!(_simd => normalise_kernel(channel, noise));
}

#[inline(always)]
fn normalise_kernel(channel: &mut [f64], noise: f64) {
    // Measuring from the first value makes a constant exactly zero, and dividing by the spread keeps the
    // squares in range.
    let first = channel[0] / 2.0;
    for value in channel.iter_mut() {
        *value = *value / 2.0 - first;
    }
    let spread = greatest_by(channel, 0.0, |value| value.abs());
    if spread <= noise / 2.0 {
        return channel.fill(0.0);
    }
    let per_spread = spread.max(f64::MIN_POSITIVE).recip();
    for value in channel.iter_mut() {
        *value *= per_spread;
    }
    let count = channel.len() as f64;
    let mean = sum_by(channel, |&value| value) / count;
    let per_deviation = (sum_by(channel, |value| (value - mean).powi(2)) / count).sqrt().recip();
    for value in channel {
        *value = (*value - mean) * per_deviation;
    }
}
