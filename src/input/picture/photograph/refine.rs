//! Traces a candidate in the photograph itself.

use crate::input::picture::photograph::candidate::Candidate;
use crate::input::picture::photograph::measure::Tone;
use crate::input::picture::photograph::ruler;
use crate::input::picture::photograph::scene::Scene;
use crate::input::picture::pixels::{Colour, Pixels, difference, to_byte};
use crate::input::picture::plane::{Plane, Window, quantile};
use crate::input::picture::polygon::{self, Bounds};
use crate::input::picture::trace::{self, Object, Ring};
use crate::input::picture::watch::Watch;

/// How far from the candidate's outline the true one may lie, in the scene's pixels.
const REACH: usize = 2;

/// A specimen that is over twice this many pixels across is traced on the means of small squares. That keeps every
/// tooth that a signature can hold, and takes out noise.
const ACROSS: usize = 1000;

/// The level, in the plane that is traced.
const MIDDLE: f32 = 127.5;

#[derive(Clone, Copy, PartialEq)]
enum Zone {
    Outside,
    Inside,
    /// Near an edge, where the photograph's own pixels decide.
    Edge,
}

/// Largest first. There may be several, since what touches on the small copy need not touch in the photograph.
pub(super) fn trace(pixels: &Pixels, scene: &Scene, candidate: &Candidate) -> Result<Vec<Object>, String> {
    trace_over_cracks(pixels, scene, candidate, 0.0)
}

/// The largest piece. Or all of them as one, if only long cracks part them, as a pale midrib does the halves of a leaf.
pub(super) fn trace_one(
    pixels: &Pixels,
    scene: &Scene,
    candidate: &Candidate,
) -> Result<Option<Object>, String> {
    /// As a share of the candidate's length.
    const WIDEST_CRACK: f64 = 0.03;

    let mut pieces = trace(pixels, scene, candidate)?;
    let area: f64 = pieces.iter().map(|piece| piece.outline.area).sum();
    if pieces.first().is_some_and(|largest| largest.outline.area < 0.8 * area) {
        let apart: usize = pieces.iter().map(|piece| piece.outline.points.len()).sum();
        let joined = trace_over_cracks(pixels, scene, candidate, WIDEST_CRACK)?;
        if joined.first().is_some_and(|whole| {
            whole.outline.area > 0.9 * area && (whole.outline.points.len() as f64) < 0.8 * apart as f64
        }) {
            pieces = joined;
        }
        pieces[0].doubt = Some("it seems to be in several pieces");
    }
    Ok(pieces.into_iter().next())
}

fn trace_over_cracks(
    pixels: &Pixels,
    scene: &Scene,
    candidate: &Candidate,
    widest_crack: f64,
) -> Result<Vec<Object>, String> {
    let Edge { level, is_even } = Edge::of(scene, candidate);
    let bounds = Bounds::of(candidate.outline());
    let crack_reach = widest_crack * bounds.longer_side() / 2.0;
    let window = bounds.window(REACH + 1 + crack_reach.ceil() as usize, scene.whole());
    let mut zones = zones(scene, candidate, level, window);
    let ruler = ruler::within(scene, candidate);
    if let Some(corners) = ruler {
        let in_window = corners.map(|[x, y]| [x - window.left as f64, y - window.top as f64]);
        polygon::paint(&mut zones, &in_window, Zone::Outside);
    }

    let factor = scene.factor;
    let left = window.left * factor;
    let top = window.top * factor;
    let width = (window.right() * factor).min(pixels.width) - left;
    let height = (window.bottom() * factor).min(pixels.height) - top;
    let step = (width.max(height) / ACROSS).clamp(1, factor);
    let mut plane = Plane::filled((width / step).max(1), (height / step).max(1), 0);
    for y in 0..plane.height() {
        let row = plane.row_mut(y);
        let mut start = 0;
        let mut zones_passed = 0;
        for run in zones.row(y * step / factor).chunk_by(|a, b| a == b) {
            zones_passed += run.len();
            let end = (zones_passed * factor).div_ceil(step).min(row.len());
            match run[0] {
                Zone::Outside => {}
                Zone::Inside => row[start..end].fill(u8::MAX),
                Zone::Edge => {
                    for (x, value) in (start..end).zip(&mut row[start..end]) {
                        let (left, top) = (left + x * step, top + y * step);
                        let square = Window { left, top, width: step.min(width), height: step.min(height) };
                        let colour = if step == 1 { pixels.colour([left, top]) } else { pixels.mean(square) };
                        *value = to_byte(candidate.measure.of(Tone::of(colour)) - level + MIDDLE);
                    }
                }
            }
            start = end;
        }
    }

    // Where a specimen has pale places, a crack of one pixel would let the outline in.
    let reach = usize::max((crack_reach * factor as f64) as usize / step, usize::from(!is_even));
    for _ in 0..reach {
        plane = spread(&plane, u8::max);
    }
    for _ in 0..reach {
        plane = spread(&plane, u8::min);
    }

    let ground = candidate.ground(scene);
    let tolerance = difference(ground, candidate.colour(scene)) / 3;
    let mut objects = Vec::new();
    for object in trace::above(&plane, MIDDLE, Watch::NONE)? {
        let mut object = object.placed([left as f64, top as f64], step as f64);
        // Up to a step, less one pixel, is left over at the right and the bottom.
        object.touches_border = Bounds::of(&object.outline.points).reaches(pixels.whole(), step as f64 - 0.9);
        // A marking or a highlight is no hole.
        object.holes.retain(|hole| shows(pixels, hole, ground, tolerance));
        object.counted_area = object.outline.area - object.holes.iter().map(|hole| hole.area).sum::<f64>();
        object.doubt = ruler.map(|_| ruler::CUT_OFF);
        objects.push(object);
    }
    objects.sort_by(|a, b| b.outline.area.total_cmp(&a.outline.area));
    Ok(objects)
}

/// What lies on the two sides of a candidate's outline.
struct Edge {
    /// A sharp edge has many levels that are as good as one another on the small copy. This is that of the colour
    /// midway between the palest part of the specimen and the strongest part of the ground.
    level: f32,
    /// The specimen stands out about as much all round.
    is_even: bool,
}

impl Edge {
    fn of(scene: &Scene, candidate: &Candidate) -> Self {
        /// This share of each side may be stray.
        const STRAY: f64 = 0.03;

        let measure = |colour| candidate.measure.of(Tone::of(colour));
        let mut inner = Vec::new();
        let mut outer = Vec::new();
        for crossing in candidate.crossings(200) {
            // Three deep, to get past the blur of the edge without passing through anything thin.
            let along = |sign: f64| {
                let colours =
                    [0.5, 1.5, 2.5].map(|depth| scene.colours.nearest(crossing.out_by(sign * depth)));
                colours.map(|colour| (measure(colour), colour)).into_iter()
            };
            inner.extend(along(-1.0).max_by(|a, b| a.0.total_cmp(&b.0)));
            outer.extend(along(1.0).min_by(|a, b| a.0.total_cmp(&b.0)));
        }
        let (usual, _) = quantile(&mut inner, 0.5);
        let (palest, pale_colour) = quantile(&mut inner, STRAY);
        let (strongest, ground_colour) = quantile(&mut outer, (1.0 - STRAY) * (1.0 - candidate.on_border));
        if !(strongest..=palest).contains(&candidate.level) {
            return Self { level: candidate.level, is_even: false };
        }
        let midway = measure([0, 1, 2].map(|channel| pale_colour[channel].midpoint(ground_colour[channel])));
        let level = midway.clamp(strongest.midpoint(candidate.level), palest.midpoint(candidate.level));
        Self { level, is_even: palest - strongest > 0.6 * (usual - strongest) }
    }
}

fn zones(scene: &Scene, candidate: &Candidate, level: f32, window: Window) -> Plane<Zone> {
    let outline: Vec<_> =
        candidate.outline().iter().map(|[x, y]| [x - window.left as f64, y - window.top as f64]).collect();
    let mut zones = Plane::filled(window.width, window.height, Zone::Outside);
    polygon::paint(&mut zones, &outline, Zone::Inside);
    let mut doubtful: Vec<[usize; 2]> =
        outline.iter().map(|point| point.map(|place| place as usize)).collect();
    for y in 0..window.height {
        for (x, &colour) in scene.colours.row(window.top + y)[window.left..window.right()].iter().enumerate()
        {
            if zones[[x, y]] == Zone::Inside && candidate.measure.of(Tone::of(colour)) <= level {
                doubtful.push([x, y]);
            }
        }
    }
    for [x, y] in doubtful {
        let columns = x.saturating_sub(REACH)..(x + REACH + 1).min(window.width);
        for y in y.saturating_sub(REACH)..(y + REACH + 1).min(window.height) {
            zones.row_mut(y)[columns.clone()].fill(Zone::Edge);
        }
    }
    zones
}

/// Gives each pixel the `pick` of the three by three round it.
fn spread(plane: &Plane<u8>, pick: impl Fn(u8, u8) -> u8) -> Plane<u8> {
    let width = plane.width;
    let height = plane.height();
    let mut spread = Plane::filled(width, height, 0);
    // With a pixel to spare at both ends.
    let mut columns = vec![0; width + 2];
    for y in 0..height {
        let [above, own, below] = [y.saturating_sub(1), y, (y + 1).min(height - 1)].map(|y| plane.row(y));
        for (((column, &above), &own), &below) in columns[1..].iter_mut().zip(above).zip(own).zip(below) {
            *column = pick(pick(above, own), below);
        }
        columns[0] = columns[1];
        columns[width + 1] = columns[width];
        let row = spread.row_mut(y).iter_mut();
        for (((value, &left), &own), &right) in row.zip(&columns).zip(&columns[1..]).zip(&columns[2..]) {
            *value = pick(pick(left, own), right);
        }
    }
    spread
}

/// Whether a good part of a hole is within `tolerance` of a colour.
fn shows(pixels: &Pixels, hole: &Ring, colour: Colour, tolerance: u8) -> bool {
    let mut looked_at = 0;
    let mut alike = 0;
    for span in polygon::spans(&hole.points, pixels.whole()) {
        let step = span.columns.len() / 8 + 1;
        for x in span.columns.step_by(step) {
            looked_at += 1;
            alike += usize::from(difference(pixels.colour([x, span.y]), colour) <= tolerance);
        }
    }
    4 * alike > looked_at
}
