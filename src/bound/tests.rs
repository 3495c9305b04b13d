//! Each bound against a plain loop, at every vector width. A bound must be no looser than its definition, and the
//! definition must bound the true distance.

use std::f64::consts::TAU;

use fastrand::Rng;
use zerocopy::IntoBytes;

use super::{PaaBound, SketchBound, Tagged, magnitudes};
use crate::codec::{BoxSides, Brief, Code, Coefficient, Full, Head, MagnitudeGrid, Paa, Quad, Sketch};
use crate::codec::{MagnitudeBlock, TruncatedSpectrum};
use crate::distance::plain::{self, assert_near};
use crate::distance::{Comparison, Fourier, Metric, Pose, Scorer};
use crate::shape::Dims;
use crate::vector::{LANES, at_every_width};

/// More than one vector of shapes, and not a whole number of them.
const SHAPES: usize = 21;

struct Case {
    dims: Dims,
    query: Vec<f32>,
    stored: Vec<Vec<f32>>,
}

impl Case {
    /// The first stored series is the query, turned.
    fn new(dims: Dims) -> Self {
        let mut random = Rng::with_seed(1);
        let query = plain::series(&mut random, dims);
        let turned =
            plain::posed(&query, dims.length, 2, false).concat().iter().map(|&value| value as f32).collect();
        let others = (1..SHAPES).map(|_| plain::series(&mut random, dims));
        Self { dims, query, stored: std::iter::once(turned).chain(others).collect() }
    }

    /// The lowest harmonics of every channel.
    fn head(&self, harmonics: u16) -> Head {
        let of_channel = |channel: u16| (0..harmonics).map(move |harmonic| Coefficient { channel, harmonic });
        let mut coefficients: Vec<_> = (0..self.dims.channels as u16).flat_map(of_channel).collect();
        coefficients.sort_by_key(|coefficient| coefficient.rank());
        Head::new(self.dims, vec![3.0 * (self.dims.length as f64).sqrt(); self.dims.channels], &coefficients)
            .unwrap()
    }

    fn truncated(&self, head: &Head, series: &[f32]) -> TruncatedSpectrum {
        head.truncate(&Fourier::new(self.dims).transformer().spectrum(series))
    }

    fn least_over_poses(&self, comparison: Comparison, measure: impl Fn(Pose) -> f64) -> f64 {
        comparison.poses(self.dims.length).map(measure).fold(f64::INFINITY, f64::min)
    }

    /// The query as the comparison reads it, and a stored series in a pose, both from the point `origin` on.
    fn laid(&self, series: &[f32], pose: Pose, origin: usize) -> [Vec<Vec<f64>>; 2] {
        let length = self.dims.length;
        let mut both =
            [plain::channels(&self.query, length), plain::posed(series, length, pose.shift, pose.mirrored)];
        for channel in both.iter_mut().flatten() {
            channel.rotate_left(origin);
        }
        both
    }

    fn distance(&self, series: &[f32], comparison: Comparison, origin: usize) -> f64 {
        self.least_over_poses(comparison, |pose| {
            let [query, stored] = self.laid(series, pose, origin);
            match comparison.band {
                0 => plain::lp(&query, &stored, comparison.metric.p()),
                band => plain::dtw(&query, &stored, band),
            }
        })
    }
}

fn for_every_case(test: impl Fn(&Case)) {
    for dims in plain::SIZES {
        let case = Case::new(dims);
        at_every_width(|| test(&case));
    }
}

/// With and without mirroring and a limit on rotation.
fn comparisons(metric: Metric, band: usize) -> [Comparison; 2] {
    [
        Comparison { metric, mirror: false, max_shift: usize::MAX, band },
        Comparison { metric, mirror: true, max_shift: 3, band },
    ]
}

fn between(a: &[f32], b: &[f32]) -> f64 {
    plain::norm(a.iter().zip(b).map(|(&a, &b)| f64::from(a) - f64::from(b)), 2.0)
}

#[test]
fn the_box_bound_agrees_with_a_plain_loop() {
    at_every_width(|| {
        let mut random = Rng::with_seed(1);
        let query: Vec<f32> = (0..13).map(|_| 3.0 * random.f32()).collect();
        let sides = |_| {
            let lows: [f32; LANES] = std::array::from_fn(|_| 2.0 * random.f32());
            BoxSides { lows, highs: lows.map(|low| low + random.f32()) }
        };
        let boxes: Vec<BoxSides> = query.iter().map(sides).collect();
        for (lane, squared) in magnitudes::to_boxes(&query, &boxes).into_iter().enumerate() {
            let lows: Vec<f32> = boxes.iter().map(|sides| sides.lows[lane]).collect();
            let highs: Vec<f32> = boxes.iter().map(|sides| sides.highs[lane]).collect();
            let gap = |i: usize| {
                plain::gap_to_range(query[i].into(), [lows[i], highs[i]].map(f64::from).into_iter())
            };
            let expected: f64 = (0..query.len()).map(|i| gap(i).powi(2)).sum();
            assert_near(squared, expected, 1e-5);
            assert_near(magnitudes::to_box(&query, &lows, &highs), expected, 1e-5);
        }
    });
}

#[test]
fn the_magnitude_bound_agrees_with_a_plain_loop() {
    for_every_case(|case| {
        let head = case.head(4);
        let width = head.width();
        let magnitudes_of =
            |series: &Vec<f32>| head.magnitudes(&case.truncated(&head, series)).collect::<Vec<f32>>();
        let points: Vec<Vec<f32>> = case.stored.iter().map(magnitudes_of).collect();
        let corner = |pick: fn(f32, f32) -> f32| -> Vec<f32> {
            (0..width)
                .map(|dimension| points.iter().map(|point| point[dimension]).reduce(pick).unwrap())
                .collect()
        };
        let lows = corner(f32::min);
        let grid = MagnitudeGrid { lows: &lows, step: MagnitudeGrid::step_for(&lows, &corner(f32::max)) };
        let mut blocks: Vec<MagnitudeBlock> =
            vec![[0; _]; SHAPES.div_ceil(LANES) * MagnitudeGrid::blocks_per_group(width)];
        for (slot, point) in points.iter().enumerate() {
            for (dimension, &magnitude) in point.iter().enumerate() {
                blocks.as_flattened_mut()[grid.position(slot, dimension)] = grid.code(dimension, magnitude);
            }
        }

        let query = magnitudes_of(&case.query);
        let rounding = 2.0 * (width as f64).sqrt() * f64::from(grid.step);
        for (slot, point) in points.iter().enumerate() {
            assert!(
                between(&query, point)
                    <= case.distance(&case.stored[slot], Comparison::plain(Metric::L2), 0) + 1e-5
            );
            // With the tail, and without.
            for query in [&query[..], &query[..width - 1]] {
                let passes = |radius: f64| {
                    let mut passed = [0; 2];
                    magnitudes::filter(grid, query, radius as f32, &blocks, &mut passed);
                    passed[slot / LANES] >> (slot % LANES) & 1 == 1
                };
                let bound = between(query, point);
                assert!(passes(bound));
                assert!(bound < 1.1 * rounding || !passes(bound - 1.1 * rounding));
            }
        }
    });
}

/// The lower and the upper bound of a sketch in one pose, from their definition.
fn sketch_bounds<C: Code>(head: &Head, query: &TruncatedSpectrum, sketch: Sketch, pose: Pose) -> [f64; 2] {
    let codes = sketch.pairs::<C>(head.width()).unwrap();
    let value = |code: C| code.into() * f64::from(sketch.scale);
    let mut between_heads = 0.0;
    for ((coefficient, &[query_re, query_im]), &[re, im]) in
        head.coefficients().iter().zip(query.pairs()).zip(codes)
    {
        let re = value(re);
        let im = if pose.mirrored { -value(im) } else { value(im) };
        let (sin, cos) = (-TAU * f64::from(coefficient.harmonic) * pose.shift as f64
            / head.dims().length as f64)
            .sin_cos();
        between_heads +=
            (query_re - (re * cos - im * sin)).powi(2) + (query_im - (re * sin + im * cos)).powi(2);
    }
    let [tail, _] = codes[head.width() - 1];
    let error = C::stated_error(codes, sketch.scale);
    let with_tails = |gap: f64| (between_heads + gap * gap).sqrt();
    [with_tails(query.tail() - value(tail)) - error, with_tails(query.tail() + value(tail)) + error]
}

fn check_sketches<C: Code>(case: &Case, harmonics: u16) {
    let head = case.head(harmonics);
    let query = case.truncated(&head, &case.query);
    let spectra: Vec<_> = case.stored.iter().map(|series| case.truncated(&head, series)).collect();
    let scale = C::scale(&spectra);
    let padded = |spectrum: &TruncatedSpectrum| {
        let codes = C::encode(spectrum, scale);
        let mut quads: Vec<Quad> = vec![Quad::default(); C::quads(head.width())];
        quads.as_mut_bytes()[..codes.as_bytes().len()].copy_from_slice(codes.as_bytes());
        quads
    };
    let quads: Vec<Vec<Quad>> = spectra.iter().map(padded).collect();
    let sketches: Vec<_> =
        (0..SHAPES).map(|tag| Tagged { sketch: Sketch { quads: &quads[tag], scale }, tag }).collect();

    for comparison in comparisons(Metric::L2, 0) {
        let mut bound = SketchBound::<C>::new(&head, &query, comparison.mirror, true);
        let energy = bound.query_energy();
        // With no tolerance, the grid has every shift.
        for tolerance in [0.0, 0.05 * energy] {
            let mut seen = 0;
            bound.filter(
                bound.grid(comparison.max_shift, tolerance),
                &sketches,
                f32::INFINITY,
                |tag, found| {
                    let in_pose = |pose: Pose| sketch_bounds::<C>(&head, &query, sketches[tag].sketch, pose);
                    let lower = case.least_over_poses(comparison, |pose| in_pose(pose)[0]);
                    let upper = case.least_over_poses(comparison, |pose| in_pose(pose)[1]);
                    let distance = case.distance(&case.stored[tag], comparison, 0);
                    assert!(f64::from(found.lower) <= lower && lower <= distance + 1e-5);
                    assert!(f64::from(found.upper) >= upper && upper >= distance - 1e-5);
                    if tolerance == 0.0 {
                        // The margin is on the squares, so near zero it is the root of that.
                        let margin = if tag == 0 { 0.02 } else { 0.001 } * f64::from(energy.sqrt());
                        assert_near(found.lower, lower, margin);
                        assert_near(found.upper, upper, margin);
                    }
                    seen += 1;
                },
            );
            assert_eq!(seen, SHAPES);
        }
    }
}

#[test]
fn the_brief_sketch_bound_agrees_with_a_plain_loop() {
    for_every_case(|case| check_sketches::<Brief>(case, 4));
}

#[test]
fn the_full_sketch_bound_agrees_with_a_plain_loop() {
    for_every_case(|case| check_sketches::<Full>(case, 5));
}

fn paa_of(case: &Case, series: &[f32]) -> Vec<Paa> {
    series.chunks(case.dims.length).map(Paa::encode).collect()
}

/// From the stored means to those of the query's envelope. The pieces lie along the stored series.
fn paa_definition(case: &Case, series: &[f32], comparison: Comparison, origin: usize) -> f64 {
    let n = case.dims.length;
    let piece = Paa::piece_length(n);
    let [query, _] = case.laid(series, Pose { shift: 0, mirrored: false }, origin);
    let p = comparison.metric.p();
    case.least_over_poses(comparison, |pose| {
        let partner =
            |t: usize| (if pose.mirrored { n + pose.shift - t } else { t + pose.shift } + n - origin) % n;
        let mut gaps = Vec::new();
        for (query, stored) in query.iter().zip(series.chunks(n)) {
            let near = |i: usize| {
                query[i.saturating_sub(comparison.band)..n.min(i + comparison.band + 1)].iter().copied()
            };
            for first in (0..n / piece).map(|number| number * piece) {
                let mean = |value: &dyn Fn(usize) -> f64| {
                    (first..first + piece).map(value).sum::<f64>() / piece as f64
                };
                let low = mean(&|t| near(partner(t)).fold(f64::INFINITY, f64::min));
                let high = mean(&|t| near(partner(t)).fold(f64::NEG_INFINITY, f64::max));
                gaps.push(plain::gap_to_range(mean(&|t| stored[t].into()), [low, high].into_iter()));
            }
        }
        (piece as f64).powf(1.0 / p) * plain::norm(gaps, p)
    })
}

/// The gaps from the query's values to the stored range.
fn lb_yi_definition(case: &Case, series: &[f32]) -> f64 {
    let channels = case.query.chunks(case.dims.length).zip(series.chunks(case.dims.length));
    let gaps = channels.flat_map(|(query, stored)| {
        query.iter().map(|&value| plain::gap_to_range(value.into(), stored.iter().map(|&value| value.into())))
    });
    plain::norm(gaps, 2.0)
}

fn check_paa(case: &Case, comparison: Comparison) {
    let scorer = Scorer::new(&Fourier::new(case.dims), &case.query, comparison);
    let mut bound = PaaBound::new(&scorer);
    for series in &case.stored[..6] {
        let paa = paa_of(case, series);
        let mut expected = paa_definition(case, series, comparison, scorer.origin());
        if comparison.is_warped() {
            expected = expected.max(lb_yi_definition(case, series));
        }
        let distance = case.distance(series, comparison, scorer.origin());
        let found = bound.bound_on_channels(&paa, f64::INFINITY).unwrap();
        assert!(found <= expected && expected <= distance + 1e-9, "{found} {expected} {distance}");
        // Each mean is known to a step, and counts as the nearest value that it could be.
        let step = paa.iter().map(|paa| f64::from(paa.high - paa.low) / 255.0).fold(0.0, f64::max);
        assert_near(
            found,
            expected,
            1.1 * step * (case.dims.values() as f64).powf(1.0 / comparison.metric.p()),
        );
        assert!(bound.bound_on_channels(&paa, distance).is_some());
        assert!(found <= 0.0 || bound.bound_on_channels(&paa, 0.99 * found).is_none());
    }
}

#[test]
fn the_paa_bound_agrees_with_a_plain_loop() {
    for metric in [Metric::L1, Metric::L2, Metric::LINF] {
        for comparison in comparisons(metric, 0) {
            for_every_case(|case| check_paa(case, comparison));
        }
    }
}

#[test]
fn the_paa_bound_with_lb_yi_agrees_with_a_plain_loop_under_dtw() {
    for comparison in comparisons(Metric::L2, 2) {
        for_every_case(|case| check_paa(case, comparison));
    }
}

#[test]
fn lb_yi_agrees_with_a_plain_loop() {
    for_every_case(|case| {
        let comparison = Comparison { band: 2, ..Comparison::plain(Metric::L2) };
        let bound = PaaBound::new(&Scorer::new(&Fourier::new(case.dims), &case.query, comparison));
        for series in &case.stored {
            assert_near(
                bound.lb_yi(&paa_of(case, series), f64::INFINITY).unwrap(),
                lb_yi_definition(case, series),
                1e-7,
            );
        }
    });
}

#[test]
fn lb_kim_agrees_with_a_plain_loop() {
    for_every_case(|case| {
        let comparison = Comparison::plain(Metric::LINF);
        let bound = PaaBound::new(&Scorer::new(&Fourier::new(case.dims), &case.query, comparison));
        let extremes = |series: &[f32]| -> Vec<f64> {
            let of = |channel: &[f32]| {
                [f32::min, f32::max].map(|pick| f64::from(channel.iter().copied().reduce(pick).unwrap()))
            };
            series.chunks(case.dims.length).flat_map(of).collect()
        };
        for series in &case.stored {
            let expected = plain::lp(&[extremes(&case.query)], &[extremes(series)], f64::INFINITY);
            let found = bound.lb_kim(&paa_of(case, series));
            assert!(found <= expected && expected <= case.distance(series, comparison, 0));
            assert_near(found, expected, 1e-6);
        }
    });
}
