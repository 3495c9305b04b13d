//! The exact distance from one query to a stored series, with the shift that gives it.

use super::laps::Laps;
use super::lp::Scattered;
use super::warp::{self, Warper};
use super::{Fourier, LANES, Metric, Spectrum, Transformer, UNDERFLOW};
use crate::shape::Dims;
use crate::vector::{least, vectorised};

/// Which ways of laying one series on another count, and how each is measured.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison {
    pub metric: Metric,
    pub mirror: bool,
    /// The largest shift either way. From `n / 2` up, every shift counts.
    pub reach: usize,
    /// The points by which the Euclidean metric may warp, below `n`.
    pub band: usize,
}

impl Comparison {
    /// `RD` itself, by which runs are sorted.
    pub fn plain(metric: Metric) -> Self {
        Self { metric, mirror: false, reach: usize::MAX, band: 0 }
    }

    /// The values that `mirrored` takes.
    pub fn sides(self) -> &'static [bool] {
        if self.mirror { &[false, true] } else { &[false] }
    }
}

/// One way to lay a stored series on the query: mirror it or not, then shift it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pose {
    /// From 0 to `n - 1`.
    pub shift: usize,
    pub mirrored: bool,
}

impl Pose {
    /// The size of the shift, whichever way is shorter.
    pub fn turn(self, length: usize) -> usize {
        self.shift.min(length - self.shift)
    }
}

/// A pose and its distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Alignment {
    pub distance: f64,
    pub pose: Pose,
}

/// The arithmetic that a search did on whole series.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub inner_distances: u64,
    pub primitive_ops: u64,
}

/// How all the shifts of a series are estimated at once.
enum Estimator {
    Fft,
    Lp(Scattered),
    Warp(Box<Warper>),
}

/// Measures stored series against one query.
pub(crate) struct Scorer {
    dims: Dims,
    comparison: Comparison,
    /// From its `origin` on, which is point 0 unless it is warped.
    query: Vec<f32>,
    origin: usize,
    spectrum: Spectrum,
    transformer: Transformer,
    stored: Spectrum,
    /// The loaded series, plain and mirrored.
    laps: [Laps; 2],
    estimator: Estimator,
    /// Poses that may be the best, each with an estimate of its distance.
    shortlist: Vec<(f64, Pose)>,
    pub work: Work,
}

impl Scorer {
    pub fn new(fourier: &Fourier, query: &[f32], mut comparison: Comparison) -> Self {
        let (dims, mut transformer) = (fourier.dims(), fourier.transformer());
        let spectrum = transformer.spectrum(query);
        // Every pose ties against a constant query, and the first of a tie wins.
        if query.chunks(dims.length).all(|channel| channel.iter().all(|&value| value == channel[0])) {
            (comparison.reach, comparison.mirror) = (0, false);
        }
        let origin = if comparison.band > 0 { warp::origin(dims, query) } else { 0 };
        let mut query = query.to_vec();
        query.chunks_mut(dims.length).for_each(|channel| channel.rotate_left(origin));
        Self {
            dims,
            comparison,
            estimator: match comparison {
                Comparison { band: 1.., .. } => {
                    Estimator::Warp(Box::new(Warper::new(dims, &query, comparison.band)))
                }
                Comparison { metric: Metric::L2, .. } => Estimator::Fft,
                _ => Estimator::Lp(Scattered::new(dims, &query)),
            },
            query,
            origin,
            spectrum,
            transformer,
            stored: Spectrum::default(),
            laps: [0, 1].map(|_| Laps::new(dims, comparison.reach, origin)),

            shortlist: Vec::new(),
            work: Work::default(),
        }
    }

    /// The same query, compared without warping.
    pub fn unwarped(&self) -> Self {
        let mut query = self.query.clone();
        query.chunks_mut(self.dims.length).for_each(|channel| channel.rotate_right(self.origin));
        Self::new(self.transformer.plans(), &query, Comparison { band: 0, ..self.comparison })
    }

    /// The query from its origin on, and that origin.
    pub(super) fn query(&self) -> (&[f32], usize) {
        (&self.query, self.origin)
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
        self.shortlist.clear();
        if matches!(self.estimator, Estimator::Fft) {
            self.shortlist_by_fft(series, limit);
            if !self.shortlist.is_empty() {
                self.load(series);
            }
        } else {
            self.load(series);
            self.shortlist_by_lanes(limit);
        }
        let mut best = None;
        for index in 0..self.shortlist.len() {
            self.improve(&mut best, self.shortlist[index].1, limit);
        }
        best
    }

    /// `RD` or its like, with no limit. Only a series that holds NaN has none.
    pub fn distance(&mut self, series: &[f32]) -> f64 {
        self.best(series, f64::INFINITY).map_or(f64::NAN, |alignment| alignment.distance)
    }

    /// [`Self::distance`] to within a fiftieth of an `f32` rounding, for a plain comparison and a series whose
    /// spectrum is at hand. The FFT alone gives that, unless the two are so alike that it cancels.
    pub fn close_distance(&mut self, series: &[f32], spectrum: &Spectrum) -> f64 {
        if matches!(self.estimator, Estimator::Fft) {
            let means = self.spectrum.bins.iter().zip(&spectrum.bins).step_by(self.dims.harmonics());
            let (apart, offset) = means.fold((0.0, 0.0), |(apart, offset), (q, x)| {
                (apart + (q.re - x.re).powi(2), offset + q.re * q.re + x.re * x.re)
            });
            let shifts = self.transformer.squared_distances(&self.spectrum, spectrum, false);
            let squared = apart + vectorised!(_simd => least(shifts, f64::INFINITY));
            if squared > 1e9 * Fourier::ERROR * (self.spectrum.energy + spectrum.energy + 1e-3 * offset) {
                return squared.sqrt();
            }
        }
        self.distance(series)
    }

    /// Makes `series` the one that [`Self::inner`] and [`Self::improve`] measure.
    pub fn load(&mut self, series: &[f32]) {
        for &mirrored in self.comparison.sides() {
            self.laps[usize::from(mirrored)].load(series, mirrored);
        }
    }

    /// The inner distance to the loaded series in one pose, unless it is abandoned past `limit`.
    pub fn inner(&mut self, pose: Pose, limit: f64) -> Option<f64> {
        let n = self.dims.length;
        let rolled = self.laps[usize::from(pose.mirrored)].rolled(pose.shift);
        self.work.inner_distances += 1;
        if let Estimator::Warp(warper) = &self.estimator {
            return warper.distance(&rolled.collect::<Vec<_>>(), limit, &mut self.work.primitive_ops);
        }
        let (metric, channels) = (self.comparison.metric, self.query.chunks(n).zip(rolled));
        vectorised!(_simd => metric.distance(channels, limit, &mut self.work.primitive_ops))
    }

    /// Every pose that the comparison allows.
    pub fn poses(&self) -> impl Iterator<Item = Pose> + use<> {
        let (length, comparison) = (self.dims.length, self.comparison);
        let every = comparison
            .sides()
            .iter()
            .flat_map(move |&mirrored| (0..length).map(move |shift| Pose { shift, mirrored }));
        every.filter(move |pose| pose.turn(length) <= comparison.reach)
    }

    /// Replaces `best` if the loaded series does better in `pose`, and is within `limit`.
    pub fn improve(&mut self, best: &mut Option<Alignment>, pose: Pose, limit: f64) {
        let distance = self.inner(pose, best.map_or(limit, |best| best.distance));
        self.consider(best, pose, distance, limit);
    }

    /// The same for a distance that is known. Among equal ones the unmirrored pose wins, then the smaller
    /// turn, then the anticlockwise one.
    pub fn consider(&self, best: &mut Option<Alignment>, pose: Pose, distance: Option<f64>, limit: f64) {
        let rank =
            |distance: f64, pose: Pose| (distance, pose.mirrored, pose.turn(self.dims.length), pose.shift);
        if let Some(distance) = distance
            && best.map_or(distance <= limit, |best| rank(distance, pose) < rank(best.distance, best.pose))
        {
            *best = Some(Alignment { distance, pose });
        }
    }

    /// Sums in `f32` round, so they only choose the poses to measure properly.
    fn shortlist_by_lanes(&mut self, limit: f64) {
        let (metric, slack) = (self.comparison.metric, 1.0 + self.comparison.metric.tolerance(self.dims));
        let mut cutoff = limit * slack + UNDERFLOW;
        for &mirrored in self.comparison.sides() {
            let laps = &self.laps[usize::from(mirrored)];
            for starts in laps.blocks() {
                self.work.inner_distances += starts.len() as u64;
                let (limit, ops) = (cutoff as f32, &mut self.work.primitive_ops);
                let found = match &mut self.estimator {
                    Estimator::Warp(warper) => warper.distances(laps, starts.clone(), limit, ops),
                    Estimator::Lp(scattered) => scattered.distances(metric, laps, starts.start, limit, ops),
                    Estimator::Fft => None,
                };
                for (start, distance) in starts.zip(found.into_iter().flatten().map(f64::from)) {
                    if distance <= cutoff {
                        cutoff = cutoff.min(distance * slack * slack + UNDERFLOW);
                        self.shortlist.push((distance, Pose { shift: laps.shift(start), mirrored }));
                    }
                }
            }
        }
        self.shortlist.retain(|&(distance, _)| distance <= cutoff);
    }

    /// An FFT's distances cancel, so they only choose the poses to measure properly.
    fn shortlist_by_fft(&mut self, series: &[f32], limit: f64) {
        let Dims { length: n, .. } = self.dims;
        self.transformer.transform(series, &mut self.stored);
        let means = self.spectrum.bins.iter().zip(&self.stored.bins).step_by(self.dims.harmonics());
        let apart: f64 = means
            .map(|(q, x)| ((q.re - x.re).abs() - Fourier::ERROR * (q.re.abs() + x.re.abs())).max(0.0).powi(2))
            .sum();
        let margin = Fourier::ERROR * (self.spectrum.energy + self.stored.energy + apart);

        let reach = self.comparison.reach.min(n / 2);
        let windows = [0..reach + 1, (n - reach).max(reach + 1)..n];
        let mut cutoff = limit * limit * (1.0 + Fourier::ERROR) - apart + margin;
        for &mirrored in self.comparison.sides() {
            let squared = self.transformer.squared_distances(&self.spectrum, &self.stored, mirrored);
            let least = vectorised!(_simd => least(&squared[windows[1].clone()], least(&squared[windows[0].clone()], f64::INFINITY)));
            if least <= cutoff {
                cutoff = cutoff.min(least + 2.0 * margin);
                for window in windows.clone() {
                    let near = window.filter(|&shift| squared[shift] <= cutoff);
                    self.shortlist.extend(near.map(|shift| (squared[shift], Pose { shift, mirrored })));
                }
            }
        }
        self.shortlist.retain(|&(squared, _)| squared <= cutoff);
    }
}

/// `D(x, roll(x, s))` for each shift from 1 to `n / 2`, to within [`Metric::tolerance`].
pub(crate) fn self_distances(
    metric: Metric,
    series: &[f32],
    spectrum: &Spectrum,
    transformer: &mut Transformer,
) -> Vec<f64> {
    let dims = transformer.dims();
    let half = dims.length / 2;
    if metric == Metric::L2 {
        let squared = &transformer.squared_distances(spectrum, spectrum, false)[1..=half];
        let mut distances = squared.to_vec();
        vectorised!(_simd => distances.iter_mut().for_each(|distance| *distance = distance.max(0.0).sqrt()));
        return distances;
    }
    // With no reach, a start is a shift backward, which is as far as the same shift forward.
    let (scattered, mut laps) = (Scattered::new(dims, series), Laps::new(dims, 0, 0));
    laps.load(series, false);
    let blocks = (1..=half)
        .step_by(LANES)
        .flat_map(|start| scattered.distances(metric, &laps, start, f32::INFINITY, &mut 0));
    blocks.flatten().take(half).map(f64::from).collect()
}
