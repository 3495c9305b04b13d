//! Parts objects that touch, at the necks between them.
//!
//! Each pixel's distance from the edge makes a landscape with a hill for each object. A pixel belongs to the peak
//! that it climbs to. Two hills are one object if the pass between them is nearly as high as the lower peak.

use std::collections::HashMap;

use crate::input::picture::distance;
use crate::input::picture::plane::{Plane, Window, quantile};
use crate::input::picture::polygon::Bounds;
use crate::input::picture::stencil::Stencil;
use crate::input::picture::trace::Object;
use crate::input::picture::watch::Watch;

/// A neck that is wider than this share of the thinner hill is no neck.
const NO_NECK: f32 = 0.95;

/// One that is narrower than this parts two objects. Between the two it may be one object's waist, and the size of the
/// other objects decides.
const PLAIN_NECK: f32 = 0.6;

/// As shares of the typical object's area: what is too small to be an object, and too large to be one.
const FRAGMENT: f64 = 0.2;
const OVERSIZE: f64 = 1.3;

/// A clump that would take more pixels is cut on a smaller copy.
const MOST_PIXELS: f64 = 8e6;

pub(super) fn split(objects: Vec<Object>, picture: Window, watch: Watch) -> Result<Vec<Object>, String> {
    // Each landscape is made twice, so that only one is held at a time.
    let mut areas = Vec::new();
    for object in &objects {
        watch.check()?;
        let mut landscape = Landscape::new(object, GLANCE.max(object.sides() as f64 * 50.0).min(MOST_PIXELS));
        landscape.merge(|neck| neck.width > PLAIN_NECK);
        areas.extend(landscape.hills().map(|hill| hill.area));
    }
    let typical = typical_area(areas);

    let mut pieces = Vec::new();
    for object in objects {
        watch.check()?;
        let mut landscape = Landscape::new(&object, MOST_PIXELS);
        landscape.merge(|neck| neck.width > NO_NECK);
        landscape.merge(|neck| {
            neck.lesser_area < FRAGMENT * typical
                || (neck.width > PLAIN_NECK && neck.area < OVERSIZE * typical)
        });
        if landscape.hills().count() < 2 {
            pieces.push(object);
        } else {
            pieces.extend(landscape.pieces(&object, picture)?);
        }
    }
    Ok(pieces)
}

/// The median area, once crumbs are left out. A crumb is far below the mean of the areas, each weighted by itself.
fn typical_area(mut areas: Vec<f64>) -> f64 {
    let weighted_mean = areas.iter().map(|area| area * area).sum::<f64>() / areas.iter().sum::<f64>();
    areas.retain(|&area| area >= weighted_mean / 20.0);
    if areas.is_empty() { 0.0 } else { quantile(&mut areas, 0.5) }
}

/// The pixels on which an object is looked at for necks alone.
const GLANCE: f64 = 1e4;

/// Doubts each object that is made of plump parts with plain necks between them. Among many objects, it must also be
/// larger than most. Alone, its parts must be round, or every butterfly would be doubted.
pub(super) fn doubt_clumps(objects: &mut [Object], watch: Watch) -> Result<(), String> {
    let mut areas: Vec<f64> = objects.iter().map(|object| object.counted_area).collect();
    let has_peers = areas.len() >= 3;
    let least = if has_peers { OVERSIZE * quantile(&mut areas, 0.4) } else { 0.0 };
    // A part's area, over that of its widest disc.
    let slimmest = if has_peers { 3.0 } else { 1.5 };
    for object in objects.iter_mut().filter(|object| object.counted_area > least && object.doubt.is_none()) {
        watch.check()?;
        let mut landscape = Landscape::new(object, GLANCE.max(object.sides() as f64 * 4.0).min(MOST_PIXELS));
        landscape.merge(|neck| neck.width > PLAIN_NECK);
        let largest = landscape.hills().map(|hill| hill.area).fold(0.0, f64::max);
        let scale = landscape.stencil.scale;
        let is_plump = |hill: &Hill| {
            hill.area < slimmest * std::f64::consts::PI * (f64::from(hill.peak) * scale).powi(2)
        };
        if landscape.hills().filter(|hill| hill.area > 0.3 * largest && is_plump(hill)).count() > 1 {
            object.doubt = Some("it looks like several objects that touch");
        }
    }
    Ok(())
}

struct Landscape {
    stencil: Stencil,
    /// Each pixel's hill, from 1.
    hill_of: Plane<u32>,
    /// The first is the background.
    hills: Vec<Hill>,
    /// Highest first.
    passes: Vec<Pass>,
}

/// The highest point on the boundary of two hills.
struct Pass {
    between: [u32; 2],
    height: f32,
}

/// What joins two hills.
struct Neck {
    /// As a share of the thinner one's thickness.
    width: f32,
    area: f64,
    lesser_area: f64,
}

#[derive(Clone, Copy)]
struct Hill {
    /// The hill that it has become part of, or itself.
    parent: u32,
    peak: f32,
    area: f64,
}

impl Landscape {
    fn new(object: &Object, most_pixels: f64) -> Self {
        let stencil = Stencil::new(&[object], 0.0, most_pixels);
        let heights = smoothed(&distance::from(&stencil.is_object, |is_object| !is_object));
        let is_object = &stencil.is_object.values;
        let stride = heights.width as isize;
        let steps = [-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1];
        let heights = &heights.values;
        let uphill = |pixel: usize| {
            let slope = |step: isize| {
                let run =
                    if step.abs() == 1 || step.abs() == stride { 1.0 } else { std::f32::consts::SQRT_2 };
                (heights[pixel.wrapping_add_signed(step)] - heights[pixel]) / run
            };
            let on_object = steps.into_iter().filter(|&step| is_object[pixel.wrapping_add_signed(step)]);
            let steepest = on_object.max_by(|&a, &b| slope(a).total_cmp(&slope(b)));
            steepest.filter(|&step| slope(step) > 0.0).map(|step| pixel.wrapping_add_signed(step))
        };

        let mut hill_of = stencil.is_object.map(|_| 0_u32);
        let mut hills = vec![Hill { parent: 0, peak: 0.0, area: 0.0 }];
        let mut path = Vec::new();
        for start in (0..heights.len()).filter(|&pixel| is_object[pixel]) {
            let mut pixel = start;
            while hill_of.values[pixel] == 0 {
                path.push(pixel);
                if let Some(higher) = uphill(pixel) {
                    pixel = higher;
                } else {
                    hill_of.values[pixel] = hills.len() as u32;
                    hills.push(Hill { parent: hills.len() as u32, peak: heights[pixel], area: 0.0 });
                }
            }
            let hill = hill_of.values[pixel];
            hills[hill as usize].area += path.len() as f64 * stencil.scale.powi(2);
            for pixel in path.drain(..) {
                hill_of.values[pixel] = hill;
            }
        }

        let mut highest = HashMap::new();
        for pixel in (0..heights.len()).filter(|&pixel| is_object[pixel]) {
            for other in steps[4..].iter().map(|&step| pixel.wrapping_add_signed(step)) {
                let [a, b] = [hill_of.values[pixel], hill_of.values[other]];
                if b != 0 && a != b {
                    let height = highest.entry([a.min(b), a.max(b)]).or_insert(0.0_f32);
                    *height = height.max(heights[pixel].min(heights[other]));
                }
            }
        }
        let mut passes: Vec<Pass> =
            highest.into_iter().map(|(between, height)| Pass { between, height }).collect();
        passes.sort_by(|a, b| b.height.total_cmp(&a.height).then(a.between.cmp(&b.between)));
        Self { stencil, hill_of, hills, passes }
    }

    /// The hill that this one has become part of.
    fn root(&mut self, mut hill: u32) -> u32 {
        while self.hills[hill as usize].parent != hill {
            let grandparent = self.hills[self.hills[hill as usize].parent as usize].parent;
            self.hills[hill as usize].parent = grandparent;
            hill = grandparent;
        }
        hill
    }

    fn merge(&mut self, is_one_object: impl Fn(&Neck) -> bool) {
        for index in 0..self.passes.len() {
            let Pass { between, height } = self.passes[index];
            let [first, second] = between.map(|hill| self.root(hill));
            let [a, b] = [first, second].map(|hill| self.hills[hill as usize]);
            let neck = Neck {
                width: height / a.peak.min(b.peak),
                area: a.area + b.area,
                lesser_area: a.area.min(b.area),
            };
            if first != second && is_one_object(&neck) {
                self.hills[second as usize].parent = first;
                self.hills[first as usize] =
                    Hill { parent: first, peak: a.peak.max(b.peak), area: neck.area };
            }
        }
    }

    /// Those that are part of no other.
    fn hills(&self) -> impl Iterator<Item = &Hill> {
        (0..).zip(&self.hills).skip(1).filter(|(number, hill)| hill.parent == *number).map(|(_, hill)| hill)
    }

    fn pieces(mut self, whole: &Object, picture: Window) -> Result<Vec<Object>, String> {
        for pixel in 0..self.hill_of.values.len() {
            self.hill_of.values[pixel] = self.root(self.hill_of.values[pixel]);
        }
        let mut pieces = self.stencil.trace(&self.hill_of)?;
        for piece in &mut pieces {
            let margin = self.stencil.scale / 2.0;
            piece.class = whole.class;
            piece.touches_border =
                whole.touches_border && Bounds::of(&piece.outline.points).reaches(picture, margin);
        }
        Ok(pieces)
    }
}

/// The mean of each pixel and its eight neighbours, away from the plane's border.
fn smoothed(plane: &Plane<f32>) -> Plane<f32> {
    let mut smoothed = plane.clone();
    for y in 1..plane.height() - 1 {
        for x in 1..plane.width - 1 {
            smoothed[[x, y]] = (y - 1..=y + 1).flat_map(|y| &plane.row(y)[x - 1..=x + 1]).sum::<f32>() / 9.0;
        }
    }
    smoothed
}
