//! A distance does not depend on where the points of a signature happen to fall.

use image::{GrayImage, Luma};
use ridx::{Options, Shape, Shards, Signature, Snapshot};

use crate::figures::{Ring, flipped, gear, letter_u, old_index, polygon, redrawn, scaled, turned};
use crate::support::{Scratch, blob, hits, turn, waves};

const SIGNATURES: [Signature; 4] =
    [Signature::Multiscale, Signature::Radius, Signature::Zscore, Signature::Raw];

fn holding(scratch: &Scratch, options: &Options, ring: &Ring) -> Snapshot {
    scratch.index(options, &[Shape::outline("stored", ring.clone())]).snapshot().unwrap()
}

fn distance(snapshot: &Snapshot, ring: Ring, mirror: bool) -> f64 {
    snapshot.query().mirror(mirror).search(&Shape::outline("query", ring)).unwrap().hits[0].distance
}

#[test]
fn a_redrawn_copy_of_a_symmetric_shape_is_a_tenth_as_far_as_a_duplicate_may_be() {
    let gears = [12, 32, 37, 64, 96].map(gear);
    let others = [polygon(3), polygon(5), polygon(6), letter_u(40.0), scaled(&blob(1), 15.0)];
    for (number, ring) in gears.iter().chain(&others).enumerate() {
        for (signature, length) in
            SIGNATURES.into_iter().flat_map(|signature| [(signature, 128), (signature, 101)])
        {
            let scratch = Scratch::new();
            let snapshot = holding(&scratch, &Options::new().signature(signature).length(length), ring);
            // Under `raw` the usual radius is a share of the variation, which a gear hardly has. This is 0.02% of its size.
            let allowed = match signature {
                Signature::Raw => 0.01 * (length as f64).sqrt(),
                _ => snapshot.query().copy_radius().unwrap() / 10.0,
            };
            for copy in 1..12 {
                let mirror = copy % 3 == 0;
                let side = if mirror { flipped(ring) } else { ring.clone() };
                let found =
                    distance(&snapshot, redrawn(&turned(&side, 31.7 * copy as f64), 7 * copy), mirror);
                assert!(found < allowed, "shape {number}, copy {copy}, {signature} at {length}: {found}");
            }
        }
    }
}

#[test]
fn under_raw_a_turned_u_is_far_nearer_than_a_larger_one() {
    let scratch = Scratch::new();
    let letter = letter_u(40.0);
    let snapshot = holding(&scratch, &Options::new().signature(Signature::Raw), &letter);
    let larger = distance(&snapshot, scaled(&letter, 1.01), false);
    for degrees in (0..360).step_by(13) {
        let copy = distance(&snapshot, redrawn(&turned(&letter, degrees.into()), 0), false);
        assert!(copy < larger / 100.0, "{degrees}°: {copy} and {larger}");
    }
}

#[test]
fn a_notch_counts_the_same_wherever_it_is() {
    let plate =
        |notch: &[[f64; 2]]| [notch, &[[400.0, 0.0], [400.0, 250.0], [0.0, 250.0], [0.0, 0.0]]].concat();
    for signature in SIGNATURES {
        let scratch = Scratch::new();
        let snapshot = holding(&scratch, &Options::new().signature(signature), &plate(&[]));
        // The places span two steps of the signature.
        let places = (0..20).map(|step| 120.0 + f64::from(step));
        let notched = places.map(|x| plate(&[[x, 0.0], [x, 3.0], [x + 3.0, 3.0], [x + 3.0, 0.0]]));
        let mut distances: Vec<f64> = notched.map(|ring| distance(&snapshot, ring, false)).collect();
        distances.sort_by(f64::total_cmp);
        assert!(distances[19] < 1.15 * distances[0], "{signature}: {distances:?}");
    }
}

#[test]
fn pictures_of_turned_gears_are_duplicates() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("gears")).unwrap();
    for teeth in [32, 64, 96] {
        for degrees in [0, 1, 17, 43] {
            let pixel = |x: u32, y: u32| {
                let [x, y] = turn([f64::from(x) - 499.7, f64::from(y) - 500.2], degrees.into());
                let edge = 460.0 + 12.0 * (f64::from(teeth) * y.atan2(x)).cos();
                Luma([if x.hypot(y) < edge { 255 } else { 0 }])
            };
            GrayImage::from_fn(1000, 1000, pixel)
                .save(scratch.path(&format!("gears/{teeth}-{degrees}.bmp")))
                .unwrap();
        }
    }
    scratch.run("create index gears --signature multiscale", 0);
    let groups = scratch.json("duplicates index");
    assert_eq!(groups.len(), 3, "{groups:?}");
    for group in groups {
        let ids = group["ids"].as_array().unwrap();
        let teeth = |id: &serde_json::Value| id.as_str().unwrap().split('-').next().unwrap().to_owned();
        assert!(ids.len() == 4 && ids.iter().all(|id| teeth(id) == teeth(&ids[0])), "{group}");
    }
}

#[test]
fn both_versions_of_multiscale_have_one_scale() {
    let shapes: Vec<Shape> = (0..12).map(|seed| Shape::outline(seed.to_string(), blob(seed))).collect();
    let [old, new] = [Scratch::new(), Scratch::new()];
    let indexes = [
        old_index(&old, Signature::Multiscale, &shapes),
        new.index(&Options::new().signature(Signature::Multiscale), &shapes),
    ];
    let [old, new] = indexes.map(|index| index.snapshot().unwrap().query().distances().unwrap().condensed);
    assert_ne!(old, new);
    for (old, new) in old.iter().zip(new) {
        assert!((new / old - 1.0).abs() < 0.05, "{old} became {new}");
    }
}

#[test]
fn shards_of_outlines_share_a_version_of_the_signature() {
    let scratch = Scratch::new();
    let outline = |id: &str| Shape::outline(id, blob(1));
    let old = old_index(&scratch, Signature::Zscore, &[outline("old")]);
    scratch.copy(old.path(), "shards/old");

    // A shard that is added takes the others' version, and one of series may have either.
    let shards = Shards::open(scratch.path("shards")).unwrap();
    shards.add("added", &Options::new(), |writer| writer.add(&outline("added"))).unwrap();
    let apart = Scratch::new();
    scratch.copy(apart.index(&Options::new(), &waves("wave", 3, 128, 1)).path(), "shards/a-series");
    let found = shards.snapshot().unwrap().query().radius(0.0).search(&outline("query")).unwrap();
    assert_eq!(found.hits.len(), 2);
    assert_eq!(hits(&scratch.json("query shards --id old")[0]).len(), 4);

    let apart = Scratch::new();
    let new = apart.index(&Options::new().signature(Signature::Zscore), &[outline("new")]);
    scratch.copy(new.path(), "shards/new");
    scratch.refuses("query shards --id old", 1, &["shards/new", "version 2 of the signature", "version 1"]);
}
