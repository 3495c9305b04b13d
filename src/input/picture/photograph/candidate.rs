//! The regions of a scene that might be a specimen: those within the closed contours of each measure.

use std::cell::OnceCell;
use std::hint::select_unpredictable;

use crate::input::picture::photograph::measure::{Measure, Tone};
use crate::input::picture::photograph::scene::Scene;
use crate::input::picture::pixels::{Colour, difference, median_colour, to_byte};
use crate::input::picture::plane::{Plane, Window};
use crate::input::picture::polygon::{self, Point};
use crate::input::picture::watch::Watch;
use crate::vector::{greatest_by, vectorised};

/// The contours of each measure are at this many levels.
const LEVELS: u8 = 20;

/// Levels that are closer than this only follow noise.
const FINEST_STEP: f32 = 3.0;

/// No edge is fainter than this, or than `GRAINS` times the scene's grain.
const FAINTEST: f32 = 3.0;
const GRAINS: f32 = 1.5;

/// In the scene's pixels.
const LEAST_AREA: isize = 6;

/// From this squareness on, a candidate looks made.
const SQUARE: f64 = 0.6;

/// One side of a pixel.
#[derive(Clone, Copy)]
struct Side {
    /// Counted in `Contours::rungs`.
    pixel: u32,
    /// Right, down, left or up.
    outward: u8,
}

const DIRECTIONS: [Point; 4] = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];
const LEFT: u8 = 2;

pub(super) struct Candidate {
    pub measure: Measure,
    pub level: f32,
    /// The pixels within its outline.
    pub area: f64,
    /// The gradient along the outline. Its weakest stretches count as much as the rest.
    pub edge: f64,
    /// The share of the outline that is the picture's border.
    pub on_border: f64,
    /// How much longer the outline is than one that passes over its smallest bends. Texture makes ragged contours.
    pub raggedness: f64,
    /// How far it stands out, wherever it lies and whatever its shape.
    pub salience: f64,
    /// The mean of the outline.
    pub centre: Point,
    sides: Vec<Side>,
    /// The whole of the scene that it is in.
    scene: Window,
    outline: OnceCell<Vec<Point>>,
    corners: OnceCell<Vec<Point>>,
    hull: OnceCell<Vec<Point>>,
    squareness: OnceCell<f64>,
}

/// A point on an outline, and the way across it.
pub(super) struct Crossing {
    pub point: Point,
    outward: Point,
}

impl Crossing {
    /// The point this many pixels outside the outline, or inside it if that is negative.
    pub fn out_by(&self, pixels: f64) -> Point {
        [0, 1].map(|axis| self.point[axis] + pixels * self.outward[axis])
    }
}

impl Candidate {
    fn middle(&self, side: Side) -> Point {
        let outward = DIRECTIONS[usize::from(side.outward)];
        let stride = self.scene.width as u32 + 2;
        let pixel = [side.pixel % stride, side.pixel / stride];
        [0, 1].map(|axis| f64::from(pixel[axis]) - 0.5 + outward[axis] / 2.0)
    }

    pub fn outline(&self) -> &[Point] {
        self.outline.get_or_init(|| self.sides.iter().map(|&side| self.middle(side)).collect())
    }

    pub fn hull(&self) -> &[Point] {
        self.hull.get_or_init(|| polygon::hull(self.outline()))
    }

    pub fn squareness(&self) -> f64 {
        *self.squareness.get_or_init(|| polygon::squareness(self.outline(), self.scene))
    }

    /// About `count` places, evenly spread round the outline.
    pub fn crossings(&self, count: usize) -> impl Iterator<Item = Crossing> {
        /// The direction at a side is taken over this many on each hand.
        const SPAN: usize = 2;
        let length = self.sides.len();
        (0..length).step_by(length.div_ceil(count)).map(move |index| {
            let [before, point, after] = [length + index - SPAN, index, index + SPAN]
                .map(|index| self.middle(self.sides[index % length]));
            let run = polygon::distance(before, after).max(0.5);
            Crossing { point, outward: [(after[1] - before[1]) / run, (before[0] - after[0]) / run] }
        })
    }

    /// The colour just inside the outline.
    pub fn colour(&self, scene: &Scene) -> Colour {
        median_colour(self.crossings(32).map(|crossing| scene.colours.nearest(crossing.out_by(-1.5))))
    }

    /// The colour round it, where no other object lies.
    pub fn ground(&self, scene: &Scene) -> Colour {
        let outside = self.crossings(32).map(|crossing| scene.colours.nearest(crossing.out_by(3.5)));
        let mut colours: Vec<_> = outside.map(|colour| (self.measure.of(Tone::of(colour)), colour)).collect();
        colours.sort_by(|a, b| a.0.total_cmp(&b.0));
        median_colour(colours.iter().take(colours.len().div_ceil(2)).map(|&(_, colour)| colour))
    }

    /// Whether it looks made: a sheet, a ruler, a label or a colour card.
    pub fn is_square(&self) -> bool {
        self.squareness() > SQUARE
    }

    /// Whether it has the sharp, regular rim of a sheet, a tray or a dish.
    pub fn is_made(&self, scene: &Scene) -> bool {
        self.edge > scene.sharp_edge() && (self.is_square() || polygon::is_ellipse(self.outline()))
    }

    /// Whether it is only grain, texture or uneven light: its edge is soft, and it is tiny or ragged.
    pub fn is_noise(&self, scene: &Scene) -> bool {
        let is_tiny = self.area < 0.002 * scene.whole().area() as f64;
        self.edge < scene.sharp_edge() && (is_tiny || self.raggedness > 1.3)
    }

    /// Whether it is a piece of a patterned ground, such as graph paper or gravel: the same colour, and many other
    /// edges, lie on both sides of its outline.
    pub fn is_pattern(&self, scene: &Scene) -> bool {
        /// The bands on each side are this deep, in the scene's pixels.
        const BAND: u8 = 12;
        /// A smaller thing has no room for a band.
        const LEAST_SHARE: f64 = 0.03;

        if self.area < LEAST_SHARE * scene.whole().area() as f64 {
            return false;
        }
        let band = |side: f64| {
            let across = move |at: Crossing| (3..=BAND).map(move |depth| at.out_by(side * f64::from(depth)));
            self.crossings(64).flat_map(across)
        };
        let colour = |side| median_colour(band(side).map(|point| scene.colours.nearest(point)));
        let is_busy = |side| {
            let is_edge = |point: &Point| f64::from(scene.gradient.nearest(*point)) > self.edge / 2.0;
            4 * band(side).filter(is_edge).count() > band(side).count()
        };
        is_busy(1.0) && is_busy(-1.0) && f64::from(difference(colour(-1.0), colour(1.0))) < self.edge / 2.0
    }

    /// Whether much of its outline is straight, thin lines, with the same colour on both sides.
    pub fn is_ruled(&self, scene: &Scene) -> bool {
        /// Past any line, in the scene's pixels.
        const DEPTH: f64 = 6.0;
        let is_on_line = |at: &Crossing| {
            let [inside, outside] = [-DEPTH, DEPTH].map(|depth| scene.colours.nearest(at.out_by(depth)));
            f64::from(difference(inside, outside)) < self.edge / 3.0
        };
        let is_large = self.area > (4.0 * DEPTH).powi(2);
        is_large
            && 2 * self.crossings(32).filter(is_on_line).count() > self.crossings(32).count()
            && self.squareness() > 0.3
    }

    /// To within a pixel or so.
    pub fn contains(&self, point: Point) -> bool {
        polygon::contains(self.corners.get_or_init(|| self.simplified()), point)
    }

    fn simplified(&self) -> Vec<Point> {
        let step = (self.sides.len() / 256).clamp(1, 6);
        self.sides.iter().step_by(step).map(|&side| self.middle(side)).collect()
    }

    /// Whether the other lies within this one, and clear of its edge.
    pub fn surrounds(&self, other: &Self) -> bool {
        other.crossings(8).all(|crossing| self.contains(crossing.out_by(3.0)))
    }
}

pub(super) fn candidates(
    scene: &Scene,
    measures: &[Measure],
    watch: Watch,
) -> Result<Vec<Candidate>, String> {
    let tones = Tones::new(&scene.colours);
    let mut contours = Contours::new(scene);
    let mut found = Vec::new();
    let mut values = vec![0.0; scene.colours.values.len()];
    for &measure in measures {
        watch.check()?;
        let ladder = vectorised!(_simd => {
            tones.measure(measure, &mut values);
            let ladder = Ladder::over(&values, measure);
            if let Some(ladder) = ladder {
                contours.load(&values, ladder);
            }
            ladder
        });
        if let Some(ladder) = ladder {
            contours.follow_all(measure, ladder, &mut found);
        }
    }
    Ok(found)
}

/// Each pixel's tone, laid out so that a measure vectorises.
struct Tones {
    light: Vec<f32>,
    red: Vec<f32>,
    yellow: Vec<f32>,
}

impl Tones {
    fn new(colours: &Plane<Colour>) -> Self {
        let zeros = || vec![0.0; colours.values.len()];
        let mut tones = Self { light: zeros(), red: zeros(), yellow: zeros() };
        let places = tones.light.iter_mut().zip(&mut tones.red).zip(&mut tones.yellow);
        for (((light, red), yellow), &colour) in places.zip(&colours.values) {
            Tone { light: *light, red: *red, yellow: *yellow } = Tone::of(colour);
        }
        tones
    }

    #[inline(always)]
    fn measure(&self, measure: Measure, values: &mut [f32]) {
        let tones = self.light.iter().zip(&self.red).zip(&self.yellow);
        for (value, ((&light, &red), &yellow)) in values.iter_mut().zip(tones) {
            *value = measure.of(Tone { light, red, yellow });
        }
    }
}

/// The levels of one measure. Those of a distance are spaced by its square root.
#[derive(Clone, Copy)]
struct Ladder {
    lowest: f32,
    step: f32,
    by_root: bool,
}

impl Ladder {
    #[inline(always)]
    fn over(values: &[f32], measure: Measure) -> Option<Self> {
        let highest = greatest_by(values, f32::MIN, |value| *value);
        let lowest = -greatest_by(values, f32::MIN, |value| -value);
        if highest - lowest < FAINTEST {
            return None;
        }
        let by_root = measure.is_distance();
        let levels = f32::from(LEVELS);
        Some(if by_root {
            let lowest = FINEST_STEP.sqrt();
            Self { lowest, step: ((highest.sqrt() - lowest) / levels).max(0.4), by_root }
        } else {
            Self { lowest, step: ((highest - lowest) / levels).max(FINEST_STEP), by_root }
        })
    }

    /// How many levels a value is above.
    #[inline(always)]
    fn rung(self, value: f32) -> u8 {
        let value = if self.by_root { value.sqrt() } else { value };
        to_byte((value - self.lowest) * self.step.recip()).min(LEVELS)
    }

    /// The value at which a rung starts.
    fn level(self, rung: u8) -> f32 {
        let level = self.lowest + (f32::from(rung) - 0.5) * self.step;
        if self.by_root { level * level } else { level }
    }
}

/// Follows contours. Its planes have a margin of one pixel, which is below every level.
struct Contours {
    rungs: Plane<u8>,
    /// It is 0 in the margin alone.
    gradient: Plane<u8>,
    /// For each pixel, a bit for each rung whose contour has been followed along its left side.
    followed: Vec<u32>,
    /// The pixels on an edge. A contour that passes none of them is not worth following.
    seeds: Vec<u32>,
    faintest: f32,
    sides: Vec<Side>,
}

impl Contours {
    fn new(scene: &Scene) -> Self {
        let Plane { width, .. } = scene.gradient;
        let height = scene.gradient.height();
        let faintest = FAINTEST.max(GRAINS * scene.grain);
        let mut gradient = Plane::filled(width + 2, height + 2, 0);
        let mut seeds = Vec::new();
        for y in 0..height {
            for (padded, &size) in gradient.row_mut(y + 1)[1..].iter_mut().zip(scene.gradient.row(y)) {
                *padded = size.max(1);
            }
            if y % 2 == 0 {
                let is_seed = |x: &usize| f32::from(scene.gradient[[*x, y]]) > 2.0 * faintest;
                seeds.extend((0..width).filter(is_seed).map(|x| ((y + 1) * (width + 2) + x + 1) as u32));
            }
        }
        let rungs = Plane::filled(width + 2, height + 2, 0);
        let followed = vec![0; rungs.values.len()];
        Self { rungs, gradient, followed, seeds, faintest, sides: Vec::new() }
    }

    #[inline(always)]
    fn load(&mut self, values: &[f32], ladder: Ladder) {
        for (y, row) in values.chunks(self.rungs.width - 2).enumerate() {
            for (rung, &value) in self.rungs.row_mut(y + 1)[1..].iter_mut().zip(row) {
                *rung = ladder.rung(value);
            }
        }
        self.followed.fill(0);
    }

    fn follow_all(&mut self, measure: Measure, ladder: Ladder, found: &mut Vec<Candidate>) {
        for seed in 0..self.seeds.len() {
            let pixel = self.seeds[seed] as usize;
            // A contour that is only met on the border has no edge to speak of, or is met elsewhere too.
            if self.gradient.values[pixel - 1] == 0 {
                continue;
            }
            for rung in self.rungs.values[pixel - 1] + 1..=self.rungs.values[pixel] {
                if self.followed[pixel] & 1 << rung == 0 {
                    let area = self.follow(pixel, rung);
                    if area >= LEAST_AREA {
                        found.extend(self.candidate(area, measure, ladder.level(rung)));
                    }
                }
            }
        }
    }

    /// Goes round from the left side of a pixel, and gives the area within. That of a hole is negative.
    fn follow(&mut self, start: usize, rung: u8) -> isize {
        let stride = self.rungs.width as isize;
        let offsets = [1, stride, -1, -stride];
        let rungs = &self.rungs.values;
        let mut pixel = start;
        let mut outward = LEFT;
        let mut area = 0;
        self.sides.clear();
        loop {
            self.sides.push(Side { pixel: pixel as u32, outward });
            // Each row's part of the area is the gap between a right side and a left one.
            area += [pixel as isize + 1, 0, -(pixel as isize), 0][usize::from(outward)];
            self.followed[pixel] |= u32::from(outward == LEFT) << rung;

            let ahead = pixel.wrapping_add_signed(offsets[usize::from((outward + 1) % 4)]);
            let aslant = ahead.wrapping_add_signed(offsets[usize::from(outward)]);
            // Which way a contour turns cannot be predicted, so the step is chosen without a branch.
            let turns_out = rungs[aslant] >= rung;
            let goes_on = rungs[ahead] >= rung;
            pixel = select_unpredictable(turns_out, aslant, select_unpredictable(goes_on, ahead, pixel));
            outward = (outward + select_unpredictable(turns_out, 3, u8::from(!goes_on))) % 4;
            if pixel == start && outward == LEFT {
                return area;
            }
        }
    }

    fn raggedness(&self) -> f64 {
        /// Bends of fewer sides than this are passed over.
        const BEND: usize = 16;
        if self.sides.len() < 6 * BEND {
            return 1.0;
        }
        let stride = self.rungs.width as u32;
        let pixels = self.sides.iter().step_by(BEND).map(|side| side.pixel);
        let steps = pixels.clone().zip(pixels.cycle().skip(1));
        let length: u32 =
            steps.map(|(a, b)| (a % stride).abs_diff(b % stride) + (a / stride).abs_diff(b / stride)).sum();
        self.sides.len() as f64 / f64::from(length.max(1))
    }

    /// The contour that was last followed, if its edge stands out.
    fn candidate(&self, area: isize, measure: Measure, level: f32) -> Option<Candidate> {
        /// The weakest stretches are those below this quantile.
        const WEAKEST: f64 = 0.15;
        /// A long outline is judged at about this many places.
        const PLACES: usize = 200;

        let stride = self.rungs.width;
        let offsets = [1, stride as isize, -1, -(stride as isize)];
        let mut sizes = [0_u16; 2 * PLACES];
        let mut inland = 0;
        let mut places = 0;
        let mut contacts = 0.0;
        let mut was_inland = true;
        let mut sum = [0, 0];
        for side in self.sides.iter().step_by((self.sides.len() / PLACES).max(1)) {
            let pixel = side.pixel as usize;
            let outer = self.gradient.values[pixel.wrapping_add_signed(offsets[usize::from(side.outward)])];
            sizes[inland] = u16::from(self.gradient.values[pixel]) + u16::from(outer);
            inland += usize::from(outer != 0);
            places += 1;
            contacts += f64::from(was_inland && outer == 0);
            was_inland = outer != 0;
            sum = [sum[0] + pixel % stride, sum[1] + pixel / stride];
        }
        if inland == 0 {
            return None;
        }
        let sizes = &mut sizes[..inland];
        let mean = sizes.iter().map(|&size| f64::from(size)).sum::<f64>() / inland as f64;
        let weak = f64::from(*sizes.select_nth_unstable((WEAKEST * inland as f64) as usize).1);
        let edge = (mean * weak).sqrt() / 2.0;
        if edge <= self.faintest.into() {
            return None;
        }
        let on_border = 1.0 - inland as f64 / places as f64;
        let raggedness = self.raggedness();
        // The power keeps a pale whole ahead of its boldest part.
        let strength = (edge - f64::from(self.faintest) / 2.0).powf(0.7);
        // A specimen that is cropped close meets the border a few times, and the lines of graph paper many times.
        let seclusion = (1.0 - on_border).powi(8) / f64::max(contacts / 5.0, 1.0).powi(2);
        let salience = strength * (area as f64).sqrt() * seclusion / raggedness.powi(2);
        Some(Candidate {
            salience,
            measure,
            level,
            area: area as f64,
            edge,
            on_border,
            raggedness,
            centre: sum.map(|sum| sum as f64 / places as f64 - 0.5),
            sides: self.sides.clone(),
            scene: Window::whole(stride - 2, self.rungs.height() - 2),
            outline: OnceCell::new(),
            corners: OnceCell::new(),
            hull: OnceCell::new(),
            squareness: OnceCell::new(),
        })
    }
}
