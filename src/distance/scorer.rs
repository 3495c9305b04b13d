//! The exact distance from one query to a stored series, with the pose that gives it.
//!
//! A quick estimate of every pose makes a shortlist, and only that is measured in `f64`.

use super::doubled::DoubledSeries;
use super::dtw::{self, DtwKernel};
use super::lp::LpKernel;
use super::{
    Alignment, Comparison, F32_UNDERFLOW, Fourier, Metric, Pose, QueryTraits, Spectrum, Transformer,
};
use crate::progress::MaybeStop;
use crate::shape::Dims;
use crate::vector::{least, vectorised};

/// A squared distance this many times the FFT's error is good to 10⁻⁹, a fiftieth of an `f32` rounding.
const CLEAR_OF_CANCELLATION: f64 = 1e9;

/// A mean is one sum, so its rounding is under this share of what [`Fourier::ROUNDING`] allows a whole FFT.
const MEAN_ROUNDING_SHARE: f64 = 1e-3;

/// The arithmetic that a search did on whole series.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub inner_distances: u64,
    pub primitive_ops: u64,
}

/// How all the shifts of a series are estimated at once.
enum Estimator {
    Fft,
    Lp(LpKernel),
    Dtw(Box<DtwKernel>),
}

/// A pose that may be the best.
#[derive(Clone, Copy)]
struct Candidate {
    /// Rises with the distance. Only those of one series compare.
    estimate: f64,
    pose: Pose,
}

/// Measures stored series against one query.
pub(crate) struct Scorer {
    dims: Dims,
    comparison: Comparison,
    /// Its channels from its `origin` on, which is point 0 unless it is warped.
    query: Vec<f32>,
    traits: QueryTraits,
    origin: usize,
    spectrum: Spectrum,
    transformer: Transformer,
    stored_spectrum: Spectrum,
    /// The series in hand, plain and mirrored.
    loaded: [DoubledSeries; 2],
    estimator: Estimator,
    shortlist: Vec<Candidate>,
    pub work: Work,
    stop: MaybeStop,
}

impl Scorer {
    pub fn new(fourier: &Fourier, query: &[f32], mut comparison: Comparison) -> Self {
        let dims = fourier.dims();
        let mut transformer = fourier.transformer();
        let spectrum = transformer.spectrum(query);
        let (query, traits) = query.split_at(dims.points());
        let traits = QueryTraits::new(traits, comparison.metric, dims.length);
        // Every pose ties against a constant query, and the first of a tie wins.
        if query.chunks(dims.length).all(|channel| channel.iter().all(|&value| value == channel[0])) {
            comparison.max_shift = 0;
            comparison.mirror = false;
        }
        let origin = if comparison.is_warped() { dtw::origin(dims, query) } else { 0 };
        let mut query = query.to_vec();
        for channel in query.chunks_mut(dims.length) {
            channel.rotate_left(origin);
        }
        let estimator = if comparison.is_warped() {
            Estimator::Dtw(Box::new(DtwKernel::new(dims, &query, comparison.band)))
        } else if comparison.metric == Metric::L2 {
            Estimator::Fft
        } else {
            Estimator::Lp(LpKernel::new(comparison.metric, dims, &query))
        };
        Self {
            dims,
            comparison,
            query,
            traits,
            origin,
            spectrum,
            transformer,
            stored_spectrum: Spectrum::default(),
            loaded: std::array::from_fn(|_| DoubledSeries::new(dims, comparison.max_shift, origin)),
            estimator,
            shortlist: Vec::new(),
            work: Work::default(),
            stop: MaybeStop::default(),
        }
    }

    /// One long series can take seconds. Once `stop` is requested, the scorer skips all that is left, and what it gives
    /// means nothing. So its user must look at [`Self::stop`] before it trusts a result.
    pub fn stopped_by(self, stop: MaybeStop) -> Self {
        Self { stop, ..self }
    }

    pub fn stop(&self) -> &MaybeStop {
        &self.stop
    }

    /// The same query, compared without warping.
    pub fn unwarped(&self) -> Self {
        let mut query = self.query.clone();
        for channel in query.chunks_mut(self.dims.length) {
            channel.rotate_right(self.origin);
        }
        query.extend(self.traits.values());
        Self::new(self.transformer.plans(), &query, Comparison { band: 0, ..self.comparison })
            .stopped_by(self.stop.clone())
    }

    /// The query's channels, from its [`origin`](Self::origin) on.
    pub fn query(&self) -> &[f32] {
        &self.query
    }

    pub fn traits(&self) -> &QueryTraits {
        &self.traits
    }

    pub fn origin(&self) -> usize {
        self.origin
    }

    pub fn dims(&self) -> Dims {
        self.dims
    }

    pub fn comparison(&self) -> Comparison {
        self.comparison
    }

    pub fn spectrum(&self) -> &Spectrum {
        &self.spectrum
    }

    /// The best alignment of `series`, unless it is farther than `limit`.
    pub fn best(&mut self, series: &[f32], limit: f64) -> Option<Alignment> {
        self.with_traits(series, limit, Self::best_of_channels)
    }

    /// The alignment that `align` finds for the channels of `series`, with the traits added to its distance. So the pose
    /// is the channels' best even where the traits outweigh them.
    pub fn with_traits(
        &mut self,
        series: &[f32],
        limit: f64,
        align: impl FnOnce(&mut Self, &[f32], f64) -> Option<Alignment>,
    ) -> Option<Alignment> {
        let (channels, traits) = series.split_at(self.dims.points());
        let gap = self.traits.gap_within(traits, limit)?;
        let Alignment { distance, pose } = align(self, channels, gap.rest_of(limit))?;
        Some(Alignment { distance: gap.with_channels(distance), pose }).filter(|best| best.distance <= limit)
    }

    fn best_of_channels(&mut self, series: &[f32], limit: f64) -> Option<Alignment> {
        self.shortlist.clear();
        if matches!(self.estimator, Estimator::Fft) {
            self.shortlist_by_fft(series, limit);
            if !self.shortlist.is_empty() {
                self.load(series);
            }
        } else {
            self.load(series);
            self.shortlist_by_kernel(limit);
        }
        let mut best = None;
        for index in 0..self.shortlist.len() {
            self.improve(&mut best, self.shortlist[index].pose, limit);
        }
        best
    }

    /// `RD` or its like, with no limit. Only a series that holds NaN has none.
    pub fn distance(&mut self, series: &[f32]) -> f64 {
        self.best(series, f64::INFINITY).map_or(f64::NAN, |alignment| alignment.distance)
    }

    /// [`Self::distance`] to within a fiftieth of an `f32` rounding, for a plain comparison and a series whose
    /// spectrum is at hand. The FFT alone gives that, unless the two are so alike that it cancels.
    pub fn approximate_distance(&mut self, series: &[f32], spectrum: &Spectrum) -> f64 {
        if matches!(self.estimator, Estimator::Fft) {
            let mut between_means = 0.0;
            let mut energy_of_means = 0.0;
            for (q, x) in self.spectrum.levels(self.dims).zip(spectrum.levels(self.dims)) {
                between_means += (q - x).powi(2);
                energy_of_means = energy_of_means + q * q + x * x;
            }
            let by_shift = self.transformer.squared_distances(&self.spectrum, spectrum, false);
            let squared = between_means + vectorised!(_simd => least(by_shift, f64::INFINITY));
            let energy = self.spectrum.energy + spectrum.energy + MEAN_ROUNDING_SHARE * energy_of_means;
            if squared > CLEAR_OF_CANCELLATION * Fourier::ROUNDING * energy {
                return squared.sqrt();
            }
        }
        self.distance(series)
    }

    /// Makes these channels the ones that [`Self::inner`] and [`Self::improve`] measure.
    pub fn load(&mut self, channels: &[f32]) {
        for &mirrored in self.comparison.sides() {
            self.loaded[usize::from(mirrored)].load(channels, mirrored);
        }
    }

    /// The inner distance to the loaded series in one pose, unless it is abandoned past `limit`.
    pub fn inner(&mut self, pose: Pose, limit: f64) -> Option<f64> {
        if self.stop.is_requested() {
            return None;
        }
        let shifted = self.loaded[usize::from(pose.mirrored)].shifted(pose.shift);
        self.work.inner_distances += 1;
        let ops = &mut self.work.primitive_ops;
        if let Estimator::Dtw(kernel) = &self.estimator {
            return kernel.distance(&shifted.collect::<Vec<_>>(), limit, ops);
        }
        let metric = self.comparison.metric;
        let channels = self.query.chunks(self.dims.length).zip(shifted);
        vectorised!(_simd => metric.distance(channels, limit, ops))
    }

    /// Every pose that the comparison allows.
    pub fn poses(&self) -> impl Iterator<Item = Pose> + use<> {
        self.comparison.poses(self.dims.length)
    }

    /// Replaces `best` if the loaded series does better in `pose`, and is within `limit`.
    pub fn improve(&mut self, best: &mut Option<Alignment>, pose: Pose, limit: f64) {
        if let Some(distance) = self.inner(pose, best.map_or(limit, |best| best.distance)) {
            self.keep_better(best, Alignment { distance, pose }, limit);
        }
    }

    /// The same for a distance that is known.
    pub fn keep_better(&self, best: &mut Option<Alignment>, alignment: Alignment, limit: f64) {
        let is_better = match *best {
            Some(best) => alignment.beats(best, self.dims.length),
            None => alignment.distance <= limit,
        };
        if is_better {
            *best = Some(alignment);
        }
    }

    /// Sums in `f32` round, so they only choose the poses to measure properly.
    fn shortlist_by_kernel(&mut self, limit: f64) {
        let slack = 1.0 + Metric::f32_rounding(self.dims);
        let mut cutoff = limit * slack + F32_UNDERFLOW;
        for &mirrored in self.comparison.sides() {
            let stored = &self.loaded[usize::from(mirrored)];
            if let Estimator::Dtw(kernel) = &mut self.estimator {
                kernel.forget_series();
            }
            for starts in stored.blocks().take_while(|_| !self.stop.is_requested()) {
                self.work.inner_distances += starts.len() as u64;
                let ops = &mut self.work.primitive_ops;
                let estimates = match &mut self.estimator {
                    Estimator::Dtw(kernel) => kernel.distances(stored, starts.clone(), cutoff as f32, ops),
                    Estimator::Lp(kernel) => kernel.distances(stored, starts.start, cutoff as f32, ops),
                    Estimator::Fft => None,
                };
                let Some(estimates) = estimates else { continue };
                for (start, estimate) in starts.zip(estimates.map(f64::from)) {
                    if estimate <= cutoff {
                        // This estimate may be too low by the slack, and a better pose's too high by it.
                        cutoff = cutoff.min(estimate * slack * slack + F32_UNDERFLOW);
                        let pose = Pose { shift: stored.shift_at(start), mirrored };
                        self.shortlist.push(Candidate { estimate, pose });
                    }
                }
            }
        }
        self.shortlist.retain(|candidate| candidate.estimate <= cutoff);
    }

    /// An FFT's distances cancel, so they only choose the poses to measure properly.
    fn shortlist_by_fft(&mut self, series: &[f32], limit: f64) {
        self.transformer.transform(series, &mut self.stored_spectrum);
        let least_gap =
            |(q, x): (f64, f64)| ((q - x).abs() - Fourier::ROUNDING * (q.abs() + x.abs())).max(0.0);
        let levels = self.spectrum.levels(self.dims).zip(self.stored_spectrum.levels(self.dims));
        let between_means: f64 = levels.map(|pair| least_gap(pair).powi(2)).sum();
        let margin = Fourier::ROUNDING * (self.spectrum.energy + self.stored_spectrum.energy + between_means);

        let n = self.dims.length;
        let max_shift = self.comparison.max_shift.min(n / 2);
        let forward = 0..max_shift + 1;
        let backward = (n - max_shift).max(max_shift + 1)..n;
        let mut cutoff = limit * limit * (1.0 + Fourier::ROUNDING) - between_means + margin;
        for &mirrored in self.comparison.sides() {
            let squared = self.transformer.squared_distances(&self.spectrum, &self.stored_spectrum, mirrored);
            let nearest = vectorised!(_simd => {
                let nearest_forward = least(&squared[forward.clone()], f64::INFINITY);
                least(&squared[backward.clone()], nearest_forward)
            });
            if nearest <= cutoff {
                cutoff = cutoff.min(nearest + 2.0 * margin);
                let candidate =
                    |shift: usize| Candidate { estimate: squared[shift], pose: Pose { shift, mirrored } };
                for shifts in [forward.clone(), backward.clone()] {
                    self.shortlist.extend(shifts.filter(|&shift| squared[shift] <= cutoff).map(candidate));
                }
            }
        }
        self.shortlist.retain(|candidate| candidate.estimate <= cutoff);
    }
}
