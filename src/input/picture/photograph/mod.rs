//! Finds the specimens in a photograph.
//!
//! Nothing is assumed of the border. On a small copy, the *scene*, every region within a contour of brightness, of tint
//! or of distance from the ground is a *candidate*. The most salient that do not overlap are the *things* in the
//! picture. The likeliest of those, or all that are specimens, are then traced in the photograph itself.

mod candidate;
mod choose;
mod crowd;
mod extent;
mod floor;
mod measure;
mod rank;
mod refine;
mod ruler;
mod scene;

use crate::input::Objects;
use crate::input::picture::find::{Found, Kind, Wanted};
use crate::input::picture::photograph::scene::Scene;
use crate::input::picture::pixels::Pixels;
use crate::input::picture::watch::Watch;

pub(super) use choose::RIVALLED;

/// The most pixels in the scene on which one specimen is looked for.
const SCENE: usize = 300_000;

/// The same for many specimens, which are smaller.
const CROWDED_SCENE: usize = 1_500_000;

/// The most runners-up that are traced.
const RUNNERS_UP: usize = 8;

pub(super) fn find(pixels: &Pixels, wanted: Wanted, watch: Watch) -> Result<Found, String> {
    let wants_all = wanted.objects == Objects::All && wanted.pick.is_none();
    let scene = Scene::new(pixels, if wants_all { CROWDED_SCENE } else { SCENE });
    let candidates = candidate::candidates(&scene, &scene.measures(wanted.background), watch)?;
    if wants_all {
        return crowd::gather(pixels, &scene, &candidates, watch);
    }
    let mut found = Found::new(Kind::Photograph, Vec::new());
    if let Some(pick) = wanted.pick {
        if let Some(picked) =
            choose::picked(&scene, &candidates, pick.map(|place| place / scene.factor as f64))
        {
            found.objects = refine::trace(pixels, &scene, picked)?;
        }
        return Ok(found);
    }

    let Some(choice) = choose::likeliest(&scene, &candidates) else {
        return Ok(found);
    };
    found.objects.extend(refine::trace_one(pixels, &scene, choice.specimen)?);
    for object in &mut found.objects {
        object.doubt = choice.doubt.or(object.doubt);
    }
    found.rivals = choice.rivals;
    if wanted.runners_up {
        for candidate in choice.runners_up.into_iter().take(RUNNERS_UP) {
            found.runners_up.extend(refine::trace_one(pixels, &scene, candidate)?);
        }
    }
    Ok(found)
}
