//! All the specimens in a photograph, without what they lie on and what lies beside them.

use crate::input::picture::find::{Found, Kind};
use crate::input::picture::photograph::candidate::Candidate;
use crate::input::picture::photograph::floor::Floor;
use crate::input::picture::photograph::measure::Tone;
use crate::input::picture::photograph::rank::Ranking;
use crate::input::picture::photograph::refine;
use crate::input::picture::photograph::scene::Scene;
use crate::input::picture::pixels::{Colour, Pixels, difference};
use crate::input::picture::polygon::{Bounds, Point};
use crate::input::picture::trace::{Object, mean_width};
use crate::input::picture::watch::Watch;

/// More of an outline than this on the border makes it a margin or a corner.
const MOST_ON_BORDER: f64 = 0.4;

/// A speck is below both of these shares: of the typical specimen, and of the picture.
const SPECK_OF_TYPICAL: f64 = 0.1;
const SPECK_OF_PICTURE: f64 = 0.001;

/// A stain has less than this share of the typical specimen's edge.
const STAIN: f64 = 0.25;

struct Thing<'a> {
    candidate: &'a Candidate,
    objects: Vec<Object>,
    colour: Colour,
    ground: Colour,
    /// It is square, or is made of ruled lines.
    looks_made: bool,
    /// It lies on a sheet, a tray or a dish.
    is_carried: bool,
}

impl Thing<'_> {
    fn width(&self) -> f64 {
        let sides = self.candidate.outline().len() as f64 / self.candidate.raggedness;
        mean_width(self.candidate.area, sides)
    }
}

pub(super) fn gather(
    pixels: &Pixels,
    scene: &Scene,
    candidates: &[Candidate],
    watch: Watch,
) -> Result<Found, String> {
    let things = things(pixels, scene, candidates, watch)?;
    let mut crowd = Found::new(Kind::Photograph, Vec::new());
    let Some(typical) = Typical::of(&things) else {
        return Ok(crowd);
    };
    let small = SPECK_OF_PICTURE * scene.whole().area() as f64;
    let speck = f64::min(SPECK_OF_TYPICAL * typical.area, small);
    let full_size_speck = speck * (scene.factor as f64).powi(2);
    let floor = Floor::round(
        things.iter().filter(|thing| typical.is_twin(thing)).map(|thing| thing.candidate),
        scene,
    );
    for thing in things {
        if thing.candidate.area < speck
            || thing.candidate.edge < STAIN * typical.edge
            || typical.is_ground(&thing)
        {
            continue;
        }
        let is_stroke = thing.candidate.area < small && typical.dwarfs_in_width(&thing);
        if !is_stroke && typical.admits(&thing) && (typical.is_twin(&thing) || floor.bears(thing.candidate)) {
            let objects = thing.objects.into_iter();
            crowd.objects.extend(objects.filter(|object| object.outline.area >= full_size_speck));
        } else {
            crowd.furniture += 1;
        }
    }
    Ok(crowd)
}

/// The most salient candidates that do not overlap, with no sheet, tray or dish.
fn things<'a>(
    pixels: &Pixels,
    scene: &'a Scene,
    candidates: &'a [Candidate],
    watch: Watch,
) -> Result<Vec<Thing<'a>>, String> {
    /// An edge with less than this share of the first thing's is not worth tracing.
    const FAINT: f64 = 0.08;

    let mut ranking = Ranking::new(scene, candidates.iter().filter(|one| one.on_border < MOST_ON_BORDER));
    let mut things = Vec::<Thing>::new();
    let mut carriers = Vec::new();
    for rank in 0..ranking.candidates.len() {
        let candidate = ranking.candidates[rank];
        let is_faint = things.first().is_some_and(|first| candidate.edge < FAINT * first.candidate.edge);
        if is_faint || candidate.is_noise(scene) || !ranking.is_free(candidate) || is_margin(candidate, scene)
        {
            continue;
        }
        watch.check()?;
        if ranking.is_ground(candidate) || ranking.sets_aside(candidate, &mut carriers) {
            continue;
        }
        let objects = refine::trace(pixels, scene, ranking.take(rank))?;
        for hole in objects.iter().flat_map(|object| &object.holes) {
            let in_scene = |point: &Point| point.map(|place| place / scene.factor as f64);
            ranking.free(&hole.points.iter().map(in_scene).collect::<Vec<_>>());
        }
        things.push(Thing {
            candidate,
            objects,
            colour: candidate.colour(scene),
            ground: candidate.ground(scene),
            looks_made: candidate.is_square() || candidate.is_ruled(scene),
            is_carried: false,
        });
    }

    carriers.retain(|carrier| carrier.is_made(scene));
    for thing in &mut things {
        thing.is_carried = carriers.iter().any(|carrier| carrier.contains(thing.candidate.centre));
    }
    Ok(things)
}

/// Whether it is a strip along the border, such as a scanner leaves.
fn is_margin(candidate: &Candidate, scene: &Scene) -> bool {
    /// As a share of the picture's side.
    const DEPTH: f64 = 0.04;
    let size = [scene.whole().width as f64, scene.whole().height as f64];
    let is_near_border =
        |point: Point| (0..2).any(|axis| (point[axis] / size[axis] - 0.5).abs() > 0.5 - DEPTH);
    let inland = candidate.crossings(32).filter(|crossing| !is_near_border(crossing.point)).count();
    inland <= 2 && Bounds::of(candidate.outline()).longer_side() > 2.5 * candidate.area.sqrt()
}

/// How much a thing counts toward what is typical. It grows with its area, so that dust does not decide. Square things
/// have a say only where there is nothing else of note.
fn vote(thing: &Thing) -> f64 {
    thing.candidate.salience.powi(2) * if thing.looks_made { 0.01 } else { 1.0 }
}

/// What most of the specimens are like.
struct Typical {
    area: f64,
    width: f64,
    edge: f64,
    colour: Colour,
    ground: Colour,
    is_carried: bool,
}

impl Typical {
    fn of(things: &[Thing]) -> Option<Self> {
        let median = |value: &dyn Fn(&Thing) -> f64| {
            let mut sorted: Vec<&Thing> = things.iter().collect();
            sorted.sort_by(|a, b| value(a).total_cmp(&value(b)));
            let mut to_go = things.iter().map(vote).sum::<f64>() / 2.0;
            for thing in sorted {
                to_go -= vote(thing);
                if to_go <= 0.0 {
                    return value(thing);
                }
            }
            0.0
        };
        (!things.is_empty()).then(|| Self {
            area: median(&|thing| thing.candidate.area),
            width: median(&|thing| thing.width()),
            edge: median(&|thing| thing.candidate.edge),
            colour: [0, 1, 2].map(|channel| median(&|thing| thing.colour[channel].into()) as u8),
            ground: [0, 1, 2].map(|channel| median(&|thing| thing.ground[channel].into()) as u8),
            is_carried: median(&|thing| f64::from(u8::from(thing.is_carried))) > 0.0,
        })
    }

    fn has_colour_of(&self, thing: &Thing) -> bool {
        difference(thing.colour, self.colour) < difference(self.ground, self.colour) / 3
    }

    /// Whether it is only a piece of the ground that lines or specimens enclose.
    fn is_ground(&self, thing: &Thing) -> bool {
        difference(thing.colour, self.ground) < difference(self.colour, self.ground) / 6
    }

    /// Whether it is a line that is much thinner than the specimens, as writing, glints and scratches are.
    fn dwarfs_in_width(&self, thing: &Thing) -> bool {
        let width = thing.width();
        width < 0.6 * self.width && thing.candidate.area > 6.0 * width * width
    }

    /// Whether it is so like the rest that it is a specimen wherever on the ground it lies.
    fn is_twin(&self, thing: &Thing) -> bool {
        self.has_colour_of(thing) && (0.5..3.0).contains(&(thing.candidate.area / self.area))
    }

    /// A specimen lies on the same ground as the rest, and is not square. One that looks like the rest may be square,
    /// and may lie in other light.
    fn admits(&self, thing: &Thing) -> bool {
        let is_alike = thing.candidate.area < 3.0 * self.area && self.has_colour_of(thing);
        let ground = Tone::of(thing.ground);
        let usual = Tone::of(self.ground);
        let light = if is_alike { 1.5 } else { 0.2 };
        let is_same_ground = ground.tint_distance(usual) < 35.0
            && (ground.light - usual.light).abs() < 25.0 + light * ground.light.min(usual.light);
        let is_beside_tray = self.is_carried && !thing.is_carried;
        is_same_ground && !is_beside_tray && (is_alike || !thing.looks_made)
    }
}
