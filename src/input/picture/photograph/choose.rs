//! Which thing in a photograph is the specimen.

use crate::input::picture::photograph::candidate::Candidate;
use crate::input::picture::photograph::measure::is_whitish;
use crate::input::picture::photograph::rank::Ranking;
use crate::input::picture::photograph::scene::Scene;
use crate::input::picture::polygon::{self, Point};

/// A runner-up with this share of the winner's score is a doubt.
const CLOSE: f64 = 0.7;

pub(in crate::input::picture) const RIVALLED: &str = "another object is as likely";

/// One with this share would have done for a specimen.
const RIVAL: f64 = 0.3;

/// One with less than this share is not worth offering.
const FAR: f64 = 0.02;

/// The most things that are compared.
const MOST_THINGS: usize = 64;

/// How far a pick may miss, in the scene's pixels.
const NEAR: f64 = 3.0;

pub(super) struct Choice<'a> {
    pub specimen: &'a Candidate,
    /// Likeliest first.
    pub runners_up: Vec<&'a Candidate>,
    /// How many of those would have done.
    pub rivals: usize,
    pub doubt: Option<&'static str>,
}

struct Thing<'a> {
    candidate: &'a Candidate,
    score: f64,
}

pub(super) fn likeliest<'a>(scene: &'a Scene, candidates: &'a [Candidate]) -> Option<Choice<'a>> {
    let mut ranking = Ranking::new(scene, candidates.iter());
    let mut things = Vec::new();
    let mut carriers = Vec::new();
    let mut best = 0.0;
    for rank in 0..ranking.candidates.len() {
        let candidate = ranking.candidates[rank];
        if things.len() == MOST_THINGS {
            break;
        }
        // Among things, size counts for more than among the contours of one. Else a label's black digits would win.
        let size = (candidate.area / scene.whole().area() as f64).powf(0.15);
        let most = candidate.salience * size;
        if most < FAR * best || candidate.is_noise(scene) || !ranking.is_free(candidate) {
            continue;
        }
        if ranking.is_ground(candidate) || ranking.sets_aside(candidate, &mut carriers) {
            continue;
        }
        let score = most * centrality(candidate, scene) * naturalness(candidate);
        best = score.max(best);
        things.push(Thing { candidate: ranking.take(rank), score });
    }
    things.sort_by(|a, b| b.score.total_cmp(&a.score));
    things.retain(|thing| thing.score >= FAR * best);

    let (winner, others) = things.split_first()?;
    let mut specimen = winner.candidate;
    // A card that wins with something large on it is the specimen's own small sheet.
    let load = if specimen.is_square() {
        ranking
            .load(specimen, 0.4, 0.03)
            .filter(|load| load.edge > specimen.edge || ranking.is_plain(specimen))
    } else {
        ranking.load_of_blank(specimen, 0.03).filter(|_| specimen.area > 0.02 * scene.whole().area() as f64)
    };
    if let Some(load) = load.filter(|load| !load.is_square()) {
        carriers.insert(0, specimen);
        specimen = load;
    }
    let carrier = carriers.into_iter().find(|carrier| carrier.surrounds(specimen));
    let doubt = if others.first().is_some_and(|second| second.score > CLOSE * best) {
        Some(RIVALLED)
    } else if carrier.is_some_and(|carrier| {
        carrier.on_border == 0.0 && specimen.area < 0.01 * carrier.area && carrier.is_made(scene)
    }) {
        Some("it may be a mark on a larger object")
    } else if may_carry(specimen, &ranking, scene) {
        Some("it may be what the specimen lies on")
    } else if specimen.area < 0.0003 * scene.whole().area() as f64 {
        Some("it may be only a speck")
    } else if specimen.on_border > 0.25 {
        Some("much of its outline is the picture's border")
    } else if specimen.edge < 4.0 * f64::from(scene.grain) {
        Some("its edge is faint")
    } else {
        None
    };
    let rivals = others.iter().filter(|other| other.score > RIVAL * best).count();
    let mut runners_up: Vec<_> = others.iter().map(|other| other.candidate).collect();
    if let Some(carrier) = carrier.filter(|carrier| carrier.is_made(scene)) {
        runners_up.insert(rivals, carrier);
    }
    Some(Choice { specimen, runners_up, rivals, doubt })
}

/// Whether it is large, plain and white, with something sizeable on it, though it has no carrier's form.
fn may_carry(candidate: &Candidate, ranking: &Ranking, scene: &Scene) -> bool {
    candidate.area > 0.2 * scene.whole().area() as f64
        && is_whitish(candidate.colour(scene))
        && ranking.is_plain(candidate)
        && ranking.load(candidate, 0.3, 0.02).is_some()
}

/// From 1 at the centre to a fifth in a corner.
fn centrality(candidate: &Candidate, scene: &Scene) -> f64 {
    let x = 2.0 * candidate.centre[0] / scene.whole().width as f64 - 1.0;
    let y = 2.0 * candidate.centre[1] / scene.whole().height as f64 - 1.0;
    1.0 / (1.0 + 2.0 * (x * x + y * y))
}

/// From 1 for anything rounded to a tenth for a card, and less for a ruler. These still win where nothing else
/// stands out.
fn naturalness(candidate: &Candidate) -> f64 {
    const CARD: f64 = 0.1;
    let made = ((candidate.squareness() - 0.4) / 0.35).clamp(0.0, 1.0);
    // A square's sides come to four times the root of its area.
    let length = candidate.outline().len() as f64 / (4.0 * candidate.area.sqrt());
    (CARD / length.max(1.0).powi(2)).powf(made)
}

/// The thing at a point.
pub(super) fn picked<'a>(
    scene: &'a Scene,
    candidates: &'a [Candidate],
    point: Point,
) -> Option<&'a Candidate> {
    let is_at_point = |candidate: &&Candidate| polygon::distance_outside(candidate.outline(), point) <= NEAR;
    // Only what lies at the point counts as a load, so a pick beside a mark gives the thing that the mark is on.
    let mut ranking = Ranking::new(scene, candidates.iter().filter(is_at_point));
    let carries = |candidate: &Candidate| {
        ranking.is_ground(candidate)
            || ranking.is_carrier(candidate)
            || (ranking.is_plain(candidate) && ranking.load(candidate, 0.4, 0.02).is_some())
    };
    let rank = ranking.candidates.iter().position(|candidate| !carries(candidate))?;
    Some(ranking.take(rank))
}
