//! The head of a spectrum: the few coefficients that a segment's sketches keep.

use std::f64::consts::TAU;
use std::sync::OnceLock;

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use super::Spectrum;
use crate::shape::{Dims, MAX_CHANNELS};
use crate::vector::{sum_by, vectorised};

/// One harmonic of one channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Coefficient {
    pub channel: u16,
    pub harmonic: u16,
}

impl Coefficient {
    /// The order within a head: even harmonics, then odd, with each harmonic's channels together.
    fn rank(self) -> (u16, u16, u16) {
        (self.harmonic % 2, self.harmonic, self.channel)
    }
}

/// What is taken off harmonic 0 of each channel, so that an offset common to a segment costs no precision.
pub(crate) type Baseline = [f64; MAX_CHANNELS];

/// A set of coefficients. The norm of all the others is the tail.
#[derive(Debug)]
pub(crate) struct Head {
    dims: Dims,
    baseline: Baseline,
    coefficients: Vec<Coefficient>,
    /// The distinct harmonics in order, each with the number of its coefficients.
    harmonics: Vec<(u16, usize)>,
    twiddles: OnceLock<Vec<[f32; 2]>>,
}

/// A spectrum as a head sees it: `[re, im]` for each coefficient, and last `[tail, 0]`.
pub(crate) type Projection = Vec<[f64; 2]>;

impl Head {
    /// `None` unless the coefficients exist, differ, and are in order.
    pub fn new(dims: Dims, baseline: Baseline, coefficients: &[Coefficient]) -> Option<Self> {
        let exists = |c: &Coefficient| {
            usize::from(c.channel) < dims.channels && usize::from(c.harmonic) < dims.harmonics()
        };
        let valid = coefficients.iter().all(exists) && coefficients.is_sorted_by(|a, b| a.rank() < b.rank());
        let groups = coefficients.chunk_by(|a, b| a.harmonic == b.harmonic);
        valid.then(|| Self {
            dims,
            baseline,
            coefficients: coefficients.to_vec(),
            harmonics: groups.map(|group| (group[0].harmonic, group.len())).collect(),
            twiddles: OnceLock::new(),
        })
    }

    pub fn dims(&self) -> Dims {
        self.dims
    }

    pub fn baseline(&self) -> Baseline {
        self.baseline
    }

    pub fn coefficients(&self) -> &[Coefficient] {
        &self.coefficients
    }

    /// The length of a projection: the coefficients and the tail.
    pub fn width(&self) -> usize {
        self.coefficients.len() + 1
    }

    /// The most coefficients in one channel.
    pub fn widest_channel(&self) -> usize {
        let count = |channel| self.coefficients.iter().filter(|c| usize::from(c.channel) == channel).count();
        (0..self.dims.channels).map(count).max().unwrap_or(0)
    }

    pub(super) fn harmonics(&self) -> &[(u16, usize)] {
        &self.harmonics
    }

    /// `[cos, sin]` of `2πks/n`: a row for each shift `s` up to `n / 2`, a column for each harmonic `k`.
    pub(super) fn twiddles(&self) -> &[[f32; 2]] {
        self.twiddles.get_or_init(|| {
            let n = self.dims.length;
            let circle: Vec<_> = (0..n).map(|step| (TAU * step as f64 / n as f64).sin_cos()).collect();
            let steps =
                (0..=n / 2).flat_map(|s| self.harmonics.iter().map(move |&(k, _)| usize::from(k) * s % n));
            steps.map(|step| [circle[step].1 as f32, circle[step].0 as f32]).collect()
        })
    }

    pub fn project(&self, spectrum: &Spectrum) -> Projection {
        vectorised!(_simd => self.project_kernel(spectrum))
    }

    #[inline(always)]
    fn project_kernel(&self, spectrum: &Spectrum) -> Projection {
        let (harmonics, mut projection) = (self.dims.harmonics(), Vec::with_capacity(self.width()));
        let mut energies = vec![0.0; spectrum.bins.len()];
        energies.iter_mut().zip(&spectrum.bins).for_each(|(energy, bin)| *energy = bin.norm_sqr());
        for (channel, base) in self.baseline[..self.dims.channels].iter().enumerate() {
            energies[channel * harmonics] = (spectrum.bins[channel * harmonics].re - base).powi(2);
        }
        projection.extend(self.coefficients.iter().map(|c| {
            let index = usize::from(c.channel) * harmonics + usize::from(c.harmonic);
            let base = if c.harmonic == 0 { self.baseline[usize::from(c.channel)] } else { 0.0 };
            energies[index] = 0.0;
            [spectrum.bins[index].re - base, spectrum.bins[index].im]
        }));
        // Summed, not subtracted from the whole, which would cancel.
        projection.push([sum_by(&energies, |&energy| energy).sqrt(), 0.0]);
        projection
    }

    /// What no shift or mirror changes in a projection. Harmonic 0 keeps its sign.
    ///
    /// `‖magnitudes(Q) - magnitudes(X)‖ ≤ RD(Q, X)`
    pub fn magnitudes(&self, projection: &Projection) -> impl Iterator<Item = f32> {
        projection.iter().enumerate().map(|(index, &[re, im])| match self.coefficients.get(index) {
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
}

impl Heads {
    pub const MAX_BRIEF_WIDTH: usize = 24;
    pub const MAX_FULL_WIDTH: usize = 128;

    /// A brief head grows by a vector's worth until it holds this share of the variance.
    const BRIEF_SHARE: f64 = 0.9;
    /// The same for a full head, which also stays within an eighth of its series' size.
    const FULL_SHARE: f64 = 0.9995;

    /// Chooses by variance over a sample of at least one spectrum.
    pub fn choose(dims: Dims, sample: &[Spectrum]) -> Self {
        let mut baseline = Baseline::default();
        for (channel, base) in baseline.iter_mut().enumerate().take(dims.channels) {
            let mut means: Vec<f64> = sample.iter().map(|s| s.bins[channel * dims.harmonics()].re).collect();
            *base = *means.select_nth_unstable_by(sample.len() / 2, f64::total_cmp).1;
        }
        let shares = variance_shares(dims, baseline, sample);
        let mut ranked: Vec<usize> = (0..shares.len()).collect();
        ranked.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));

        let holds = |width: usize, share: f64| {
            ranked.iter().take(width - 1).map(|&i| shares[i]).sum::<f64>() >= share
        };
        let head = |width: usize| {
            let mut chosen: Vec<_> = ranked
                .iter()
                .take(width - 1)
                .map(|&index| Coefficient {
                    channel: (index / dims.harmonics()) as u16,
                    harmonic: (index % dims.harmonics()) as u16,
                })
                .collect();
            chosen.sort_by_key(|coefficient| coefficient.rank());
            Head::new(dims, baseline, &chosen).expect("the coefficients are distinct and sorted")
        };
        // If no brief head holds even half, as in noise, a wide one would only cost more.
        let brief = (8..=Self::MAX_BRIEF_WIDTH)
            .step_by(8)
            .find(|&width| holds(width, Self::BRIEF_SHARE))
            .unwrap_or(if holds(Self::MAX_BRIEF_WIDTH, 0.5) { Self::MAX_BRIEF_WIDTH } else { 8 });

        let widest = (dims.values() / 32 * 4).clamp(brief + 8, Self::MAX_FULL_WIDTH);
        let full = (brief..widest).step_by(4).find(|&width| holds(width, Self::FULL_SHARE)).unwrap_or(widest);
        Self { brief: head(brief), full: head(full) }
    }
}

/// Each coefficient's share of the variance. Every shape has one vote, however large its values.
fn variance_shares(dims: Dims, baseline: Baseline, sample: &[Spectrum]) -> Vec<f64> {
    let mut shares = vec![0.0; dims.channels * dims.harmonics()];
    for spectrum in sample {
        let mut energies: Vec<f64> = spectrum.bins.iter().map(|bin| bin.norm_sqr()).collect();
        for (index, base) in (0..energies.len()).step_by(dims.harmonics()).zip(baseline) {
            energies[index] = (spectrum.bins[index].re - base).powi(2);
        }
        let total = energies.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        shares.iter_mut().zip(energies).for_each(|(share, energy)| *share += energy / total);
    }
    let total = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    shares.iter().map(|share| share / total).collect()
}
