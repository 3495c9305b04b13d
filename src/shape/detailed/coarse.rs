//! Measures of an outline's lobes and bays. No turn changes them, and mirroring only reverses them.

use realfft::num_complex::Complex32 as Point;

use super::grid::{Grid, LEAST_LENGTH, greater, mean, norm};
use super::{CHANNELS, Channel};
use crate::vector::each;

pub(super) const POINTS: usize = 256;

/// The steps either way from a point over which its bend, its chord and its height are taken.
const SPANS: [isize; 6] = [8, 16, 28, 44, 64, 92];

/// The same for its tangent.
const TANGENT_SPAN: isize = 4;

/// From each point, one in this many of the others is looked at.
const OTHERS_APART: usize = 4;

/// Added to a squared distance, so that the circle through two points that almost touch is not tiny.
const NEAR: f32 = 0.02;

/// A circle flatter than this curvature counts as no circle.
const FLATTEST: f32 = 0.3;

/// Variation below these may be noise, and is not blown up: in a logarithm or a sine, and in a length.
const ANGLE_NOISE: f32 = 0.15;
const LENGTH_NOISE: f32 = 0.05;

/// A channel is divided by this power of its spread. So its pattern counts for more than its strength, which the traits have.
const EVENING: f32 = 0.7;

/// One value for each point, with their mean and their spread.
struct Measure {
    values: [f32; POINTS],
    mean: f32,
    spread: f32,
}

/// What is measured over one of the [`SPANS`].
struct Span {
    /// The sine of the turn.
    bend: Measure,
    /// The chord over its arc.
    chord: Measure,
    /// How far the span's two ends lie inward of the tangent, over the span.
    height: Measure,
}

pub(super) struct Measures {
    radius: Measure,
    /// The log radius of the largest circle that touches the outline here and crosses it nowhere. Inside, that is the
    /// thickness, and outside, the room in a bay.
    inside: Measure,
    outside: Measure,
    /// How far the whole outline reaches inward of the tangent, and outward of it.
    depth: Measure,
    overhang: Measure,
    /// How far the centroid lies inward of the tangent.
    centroid_depth: Measure,
    spans: Vec<Span>,
}

impl Measures {
    #[inline(always)]
    pub fn of(grid: &Grid<POINTS>) -> Self {
        let unit = |chord: Point| chord * (norm(chord) + LEAST_LENGTH).recip();
        let tangent_x = grid.measure(TANGENT_SPAN, |_, chords| unit(chords.arriving + chords.onward).re);
        let tangent_y = grid.measure(TANGENT_SPAN, |_, chords| unit(chords.arriving + chords.onward).im);
        let height = |t: usize, offset: Point| offset.im * tangent_x[t] - offset.re * tangent_y[t];
        let here = grid.shifted(0);

        // The circle that touches here and passes through another point has a curvature of twice that point's height over
        // its squared distance.
        let mut curvature_inside = [FLATTEST; POINTS];
        let mut curvature_outside = [FLATTEST; POINTS];
        let mut depth = [0.0; POINTS];
        let mut overhang = [0.0; POINTS];
        for steps in (0..POINTS as isize).step_by(OTHERS_APART).skip(1) {
            let other = grid.shifted(steps);
            for t in 0..POINTS {
                let offset = other(t) - here(t);
                let height = height(t, offset);
                let curvature = 2.0 * height / (offset.norm_sqr() + NEAR);
                curvature_inside[t] = greater(curvature_inside[t], curvature);
                curvature_outside[t] = greater(curvature_outside[t], -curvature);
                depth[t] = greater(depth[t], height);
                overhang[t] = greater(overhang[t], -height);
            }
        }

        let step = grid.step();
        let mut spans = Vec::with_capacity(SPANS.len());
        for span in SPANS {
            let per_arc = (span as f32 * step).recip();
            let bends = grid.measure(span, |_, chords| chords.turn().im);
            let chords =
                grid.measure(span, |_, chords| norm(chords.arriving + chords.onward) * per_arc / 2.0);
            let heights =
                grid.measure(span, |t, chords| height(t, chords.onward - chords.arriving) * per_arc);
            spans.push(Span {
                bend: Measure::new(bends, ANGLE_NOISE),
                chord: Measure::new(chords, LENGTH_NOISE),
                height: Measure::new(heights, LENGTH_NOISE),
            });
        }
        Self {
            radius: Measure::new(each(|t| norm(here(t))), LENGTH_NOISE),
            inside: Measure::new(each(|t| -curvature_inside[t].ln()), ANGLE_NOISE),
            outside: Measure::new(each(|t| -curvature_outside[t].ln()), ANGLE_NOISE),
            depth: Measure::new(depth, LENGTH_NOISE),
            overhang: Measure::new(each(|t| (overhang[t] + NEAR).sqrt()), LENGTH_NOISE),
            centroid_depth: Measure::new(each(|t| height(t, -here(t))), LENGTH_NOISE),
            spans,
        }
    }

    #[inline(always)]
    pub fn channels(&self) -> [Channel; CHANNELS] {
        let [_, short, _, middling, long, _] = &self.spans[..] else { unreachable!("there are six spans") };
        [
            self.depth.channel(0.18, 5.0),
            self.outside.channel(0.16, 7.0),
            self.inside.channel(0.22, 8.0),
            long.chord.channel(0.28, 5.0),
            middling.height.channel(0.16, 8.0),
            short.height.channel(0.17, 13.0),
        ]
    }

    /// Adds each measure's mean, spread and skew.
    #[inline(always)]
    pub fn summarise(&self, statistics: &mut Vec<f32>) {
        let of_whole =
            [&self.radius, &self.inside, &self.outside, &self.depth, &self.overhang, &self.centroid_depth];
        let of_spans = self.spans.iter().flat_map(|span| [&span.bend, &span.chord, &span.height]);
        for measure in of_whole.into_iter().chain(of_spans) {
            let skew = mean(&measure.values, |value| (value - measure.mean).powi(3)) / measure.spread.powi(3);
            statistics.extend([measure.mean, measure.spread.ln(), skew.asinh()]);
        }
    }
}

impl Measure {
    #[inline(always)]
    fn new(values: [f32; POINTS], noise: f32) -> Self {
        let middle = mean(&values, |value| value);
        let variance = mean(&values, |value| (value - middle).powi(2));
        Self { values, mean: middle, spread: (variance + noise * noise).sqrt() }
    }

    #[inline(always)]
    fn channel(&self, weight: f32, bandwidth: f64) -> Channel {
        let factor = weight / self.spread.powf(EVENING);
        Channel { along: each(|t| (self.values[t] - self.mean) * factor), bandwidth }
    }
}
