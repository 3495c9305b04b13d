//! From a shape to its signature, by the settings of an index.

use std::ops::RangeInclusive;

use realfft::num_complex::Complex64 as Point;

use super::outline::{KEPT_POINTS, Sampling};
use super::{
    Contour, Dims, Geometry, LENGTHS, MAX_CHANNELS, Offsets, Outline, Projection, Signature,
    SignatureVersion, detailed, multiscale, radius,
};
use crate::vector::{first_unfinite, greatest_by, sum_by, vectorised};

/// What the size may be weighted by.
pub(crate) const SIZE_WEIGHTS: RangeInclusive<f64> = 0.0..=1000.0;

/// The bounds square values in `f32`, which holds a signature's sum of these with room to spare.
pub(crate) const LARGEST_VALUE: f64 = 1e15;

/// An outline whose radius varies by less than this share of its size is a circle but for rounding. Resampling a
/// few thousand points in `f64` moves them by about 10⁻¹².
const CIRCLE_ROUNDING: f64 = 1e-9;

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
    pub counts_holes: bool,
    /// What the logarithm of the size is multiplied by, if it is a trait.
    pub size_weight: Option<f64>,
    /// Zero but for raw series.
    pub offsets: Offsets,
}

/// What is known of a recipe before the first shape.
pub(crate) struct Choices {
    pub signature: Option<Signature>,
    pub version: SignatureVersion,
    pub length: Option<usize>,
    pub trim: Option<f64>,
    pub is_learned: bool,
    pub counts_holes: Option<bool>,
    pub size_weight: Option<f64>,
    pub offsets: Option<Offsets>,
}

/// What a recipe makes of a shape.
pub(crate) struct Measured {
    /// The signature: channel after channel, and then the traits.
    pub series: Vec<f32>,
    /// If the shape is an outline.
    pub outline: Option<MeasuredOutline>,
    /// For a raw series that `f32` cannot hold well enough to store: how far a value has moved.
    pub ruinous_rounding: Option<f64>,
}

/// What is kept of an outline beside its signature.
pub(crate) struct MeasuredOutline {
    pub contour: Contour,
    /// In the contour's units.
    pub holes: Vec<Vec<Point>>,
    /// Empty but for the `detailed` signature.
    pub statistics: Vec<f32>,
}

impl Recipe {
    const OUTLINE_LENGTH: usize = 128;

    /// Fills in from the first shape what the user left open.
    pub fn choose(choices: Choices, first: &Geometry) -> Result<Self, String> {
        let Choices { signature, version, length, trim, is_learned, counts_holes, size_weight, offsets } =
            choices;
        let signature = signature.unwrap_or(Signature::default_for(first));
        if counts_holes == Some(true) && signature != Signature::Detailed {
            return Err(format!(
                "only the detailed signature counts holes, and this shape would have {signature}"
            ));
        }
        let is_drawing = first.outline().is_some_and(|outline| outline.is_drawing);
        let counts_holes = counts_holes.unwrap_or(signature == Signature::Detailed && is_drawing);
        let own = match first {
            Geometry::Series { values, channels } => dims_of(values, *channels)?,
            Geometry::Outline(_) => Dims::new(Self::OUTLINE_LENGTH, signature.outline_channels(counts_holes)),
        };
        let traits = signature.traits(is_learned, counts_holes, size_weight.is_some());
        let dims = Dims { length: length.unwrap_or(own.length), traits, ..own };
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
            counts_holes,
            size_weight,
            offsets: offsets.unwrap_or_default(),
        };
        if let (Signature::Raw, None, Geometry::Series { values, channels }) = (signature, offsets, first) {
            recipe.offsets = Offsets::choose(&recipe.of_series(values, *channels)?, dims.length);
        }
        Ok(recipe)
    }

    /// Only the `detailed` signature has a use for the `projection`.
    pub fn apply(&self, geometry: &Geometry, projection: &Projection) -> Result<Measured, String> {
        match geometry {
            Geometry::Series { .. } if self.size_weight.is_some() => {
                Err("this is a series, and the index counts the size of outlines".to_owned())
            }
            Geometry::Series { values, channels } => {
                let mut series = self.of_series(values, *channels)?;
                let mut ruinous_rounding = None;
                if self.signature == Signature::Raw {
                    ruinous_rounding = self.offsets.subtract_from(&mut series, self.dims.length);
                }
                Ok(Measured { series: narrowed(&series)?, outline: None, ruinous_rounding })
            }
            Geometry::Outline(_) if !self.offsets.is_zero() => {
                Err("this is an outline, and the index holds raw series that lie far from zero".to_owned())
            }
            Geometry::Outline(outline) => self.of_outline(outline, projection),
        }
    }

    fn of_outline(&self, outline: &Outline, projection: &Projection) -> Result<Measured, String> {
        const TOO_TIGHT: &str = "the outline winds too tightly to be measured";
        /// A shape that is nearly all hole is taken to have this share of the square of its radius.
        const LEAST_AREA: f64 = 1e-12;

        self.expect_channels(self.signature.outline_channels(self.counts_holes))?;
        let contour = self.contour_of(outline)?;
        let is_traced = outline.counted_area.is_some();
        let holes = if self.counts_holes || !is_traced { outline.holes_in(&contour) } else { Vec::new() };
        let (mut values, statistics) = if self.signature == Signature::Detailed {
            let counted = self.counts_holes.then_some(&holes[..]);
            let detailed = detailed::signature(&contour.points, counted, self.dims.length, projection)
                .ok_or(TOO_TIGHT)?;
            (detailed.values, detailed.statistics)
        } else {
            (self.of_contour(&contour).ok_or(TOO_TIGHT)?, Vec::new())
        };
        if let Some(weight) = self.size_weight {
            let least = contour.size.ln() + LEAST_AREA.ln() / 2.0;
            values.push(weight * (contour.area.min(f64::MAX).ln() / 2.0).max(least));
        }
        let outline = Some(MeasuredOutline { contour, holes, statistics });
        Ok(Measured { series: narrowed(&values)?, outline, ruinous_rounding: None })
    }

    /// Whether a shape's signature depends on its units.
    pub fn counts_size(&self) -> bool {
        self.signature == Signature::Raw || self.size_weight.is_some()
    }

    /// Makes an outline's signature that of one `factor` times as large.
    pub fn enlarge(&self, series: &mut [f32], factor: f64) {
        let (channels, traits) = series.split_at_mut(self.dims.points());
        if self.signature == Signature::Raw {
            channels.iter_mut().for_each(|radius| *radius *= factor as f32);
        }
        if let (Some(weight), Some(size)) = (self.size_weight, traits.last_mut()) {
            *size += (weight * factor.ln()) as f32;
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
            (_, Signature::Detailed) => (detailed::CONTOUR_POINTS, Sampling::Means),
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
