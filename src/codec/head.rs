//! The head of a spectrum: the few coefficients that a segment's sketches keep.

use std::borrow::Cow;
use std::f64::consts::TAU;
use std::sync::OnceLock;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::Axes;
use crate::distance::Spectrum;
use crate::shape::Dims;
use crate::vector::{sum_by, vectorised};

/// One harmonic of one channel. A trait is harmonic 0, and is numbered on from the channels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Coefficient {
    pub channel: u16,
    pub harmonic: u16,
}

impl Coefficient {
    /// The order within a head: even harmonics, then odd, with each harmonic's channels together.
    pub fn rank(self) -> impl Ord {
        (self.harmonic % 2, self.harmonic, self.channel)
    }
}

/// A harmonic that a head has, and in how many channels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Harmonic {
    pub number: u16,
    pub channels: usize,
}

/// What is taken off harmonic 0 of each channel and off each trait, so that an offset common to a segment costs no precision.
pub(crate) type Baseline = Vec<f64>;

/// A set of coefficients. The norm of all the others is the tail.
#[derive(Debug)]
pub(crate) struct Head {
    dims: Dims,
    baseline: Baseline,
    coefficients: Vec<Coefficient>,
    /// In the order of the coefficients.
    harmonics: Vec<Harmonic>,
    twiddles: OnceLock<Vec<[f32; 2]>>,
}

/// A spectrum cut down to a head.
pub(crate) struct TruncatedSpectrum {
    /// `[re, im]` for each coefficient, and last `[tail, 0]`.
    pairs: Vec<[f64; 2]>,
}

impl TruncatedSpectrum {
    /// The coefficients, and then the tail as one more.
    pub fn pairs(&self) -> &[[f64; 2]] {
        &self.pairs
    }

    pub fn coefficients(&self) -> &[[f64; 2]] {
        &self.pairs[..self.pairs.len() - 1]
    }

    pub fn tail(&self) -> f64 {
        self.pairs[self.pairs.len() - 1][0]
    }
}

impl Head {
    /// `None` unless the coefficients exist, differ, and are in order.
    pub fn new(dims: Dims, baseline: Baseline, coefficients: &[Coefficient]) -> Option<Self> {
        let exists = |coefficient: &Coefficient| {
            let channel = usize::from(coefficient.channel);
            let harmonics = if channel < dims.channels { dims.harmonics() } else { 1 };
            channel < dims.channels + dims.traits && usize::from(coefficient.harmonic) < harmonics
        };
        if !coefficients.iter().all(exists) || !coefficients.is_sorted_by(|a, b| a.rank() < b.rank()) {
            return None;
        }
        let groups = coefficients.chunk_by(|a, b| a.harmonic == b.harmonic);
        let harmonics =
            groups.map(|group| Harmonic { number: group[0].harmonic, channels: group.len() }).collect();
        Some(Self {
            dims,
            baseline,
            coefficients: coefficients.to_vec(),
            harmonics,
            twiddles: OnceLock::new(),
        })
    }

    pub fn dims(&self) -> Dims {
        self.dims
    }

    pub fn baseline(&self) -> &[f64] {
        &self.baseline
    }

    pub fn coefficients(&self) -> &[Coefficient] {
        &self.coefficients
    }

    pub fn harmonics(&self) -> &[Harmonic] {
        &self.harmonics
    }

    /// The pairs in a truncated spectrum: the coefficients and the tail.
    pub fn width(&self) -> usize {
        self.coefficients.len() + 1
    }

    /// The most coefficients in one channel.
    pub fn widest_channel(&self) -> usize {
        let count = |channel| self.coefficients.iter().filter(|c| usize::from(c.channel) == channel).count();
        (0..self.baseline.len()).map(count).max().unwrap_or(0)
    }

    /// `[cos, sin]` of `2πks/n`: a row for each shift `s` up to `n / 2`, a column for each harmonic `k`.
    pub fn twiddles(&self) -> &[[f32; 2]] {
        self.twiddles.get_or_init(|| {
            let n = self.dims.length;
            let circle: Vec<_> = (0..n).map(|step| (TAU * step as f64 / n as f64).sin_cos()).collect();
            let mut twiddles = Vec::with_capacity((n / 2 + 1) * self.harmonics.len());
            for shift in 0..=n / 2 {
                for harmonic in &self.harmonics {
                    let (sin, cos) = circle[usize::from(harmonic.number) * shift % n];
                    twiddles.push([cos as f32, sin as f32]);
                }
            }
            twiddles
        })
    }

    /// The spectrum must lie along the axes of the heads, if they have any.
    pub fn truncate(&self, spectrum: &Spectrum) -> TruncatedSpectrum {
        vectorised!(_simd => self.truncate_kernel(spectrum))
    }

    #[inline(always)]
    fn truncate_kernel(&self, spectrum: &Spectrum) -> TruncatedSpectrum {
        let mut tail_energies = vec![0.0; spectrum.bins.len()];
        for (energy, bin) in tail_energies.iter_mut().zip(&spectrum.bins) {
            *energy = bin.norm_sqr();
        }
        for (bin, base) in self.dims.level_bins().zip(&self.baseline) {
            tail_energies[bin] = (spectrum.bins[bin].re - base).powi(2);
        }
        let mut pairs = Vec::with_capacity(self.width());
        pairs.extend(self.coefficients.iter().map(|&Coefficient { channel, harmonic }| {
            let index = self.dims.bin(channel.into(), harmonic.into());
            let base = if harmonic == 0 { self.baseline[usize::from(channel)] } else { 0.0 };
            tail_energies[index] = 0.0;
            [spectrum.bins[index].re - base, spectrum.bins[index].im]
        }));
        // Summed, not subtracted from the whole, which would cancel.
        pairs.push([sum_by(&tail_energies, |&energy| energy).sqrt(), 0.0]);
        TruncatedSpectrum { pairs }
    }

    /// What no shift or mirror changes in a truncated spectrum. Harmonic 0 keeps its sign.
    ///
    /// `‖magnitudes(Q) - magnitudes(X)‖ ≤ RD(Q, X)`
    pub fn magnitudes(&self, spectrum: &TruncatedSpectrum) -> impl Iterator<Item = f32> {
        spectrum.pairs.iter().enumerate().map(|(index, &[re, im])| match self.coefficients.get(index) {
            Some(Coefficient { harmonic: 0, .. }) => re as f32,
            _ => (re * re + im * im).sqrt() as f32,
        })
    }
}

/// The two heads of a segment: a brief one for the runs, and a full one for the few shapes that pass it.
#[derive(Debug)]
pub(crate) struct Heads {
    pub brief: Head,
    pub full: Head,
    /// If there are any, the heads' channels are these axes.
    pub axes: Option<Axes>,
}

/// One spectrum, cut down to each head.
pub(crate) struct Truncations {
    pub brief: TruncatedSpectrum,
    pub full: TruncatedSpectrum,
}

impl Heads {
    pub const MAX_BRIEF_WIDTH: usize = 24;
    pub const MAX_FULL_WIDTH: usize = 128;

    pub fn truncate(&self, spectrum: &Spectrum) -> Truncations {
        let spectrum = self.along_axes(spectrum);
        Truncations { brief: self.brief.truncate(&spectrum), full: self.full.truncate(&spectrum) }
    }

    pub fn along_axes<'a>(&self, spectrum: &'a Spectrum) -> Cow<'a, Spectrum> {
        match &self.axes {
            Some(axes) => Cow::Owned(axes.mix(spectrum, self.full.baseline())),
            None => Cow::Borrowed(spectrum),
        }
    }

    /// The most coefficients of the brief head that one channel of a series has a part in.
    pub fn widest_channel(&self) -> usize {
        if self.axes.is_some() { self.full.dims.length } else { self.brief.widest_channel() }
    }
}
