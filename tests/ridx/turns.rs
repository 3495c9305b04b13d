//! The angle of a hit, and the limit on it.

use ridx::{Hit, Method, Metric, Options, Shape, Signature, Snapshot};

use crate::brute::{Rules, Series};
use crate::figures::{Ring, flipped, gear, letter_u, old_index, polygon, redrawn, scaled, turned};
use crate::support::{Scratch, blob, hits, waves};

fn shapes_of(rings: impl IntoIterator<Item = Ring>) -> Vec<Shape> {
    rings.into_iter().enumerate().map(|(number, ring)| Shape::outline(number.to_string(), ring)).collect()
}

/// How far apart two angles are, if a shape looks the same after a turn by `period`.
fn angle_error(found: f64, wanted: f64, period: f64) -> f64 {
    ((found - wanted + period / 2.0).rem_euclid(period) - period / 2.0).abs()
}

#[test]
fn a_copy_that_is_turned_within_the_limit_is_found_as_without_one() {
    let symmetric = [polygon(3), polygon(4), polygon(5), polygon(7), gear(12), gear(32), letter_u(40.0)];
    let rings: Vec<Ring> =
        symmetric.into_iter().chain((0..3).map(|seed| scaled(&blob(seed), 15.0))).collect();
    // Each stored shape lies at another angle, so that its signature is rolled upright by another share of a step.
    let rings: Vec<Ring> =
        (0..3 * rings.len()).map(|n| turned(&rings[n % rings.len()], 0.9 * n as f64)).collect();
    let shapes = shapes_of(rings.clone());
    for (signature, is_old) in [Signature::Multiscale, Signature::Radius]
        .into_iter()
        .flat_map(|s| [(s, false), (s, true)])
        .chain([(Signature::Detailed, false)])
    {
        let scratch = Scratch::new();
        let index = match is_old {
            true => old_index(&scratch, signature, &shapes),
            false => scratch.index(&Options::new().signature(signature), &shapes),
        };
        let snapshot = index.snapshot().unwrap();
        for (number, ring) in rings.iter().enumerate() {
            for (limit, degrees, mirror) in
                [(5.0, 4.0, false), (5.0, -5.0, true), (0.0, 0.0, false), (44.0, 43.9, true)]
            {
                let side = if mirror { flipped(ring) } else { ring.clone() };
                let copy = Shape::outline("copy", redrawn(&turned(&side, degrees), number));
                let original = |limit: f64| {
                    let query = snapshot.query().mirror(mirror).max_rotation(limit).k(rings.len());
                    query
                        .search(&copy)
                        .unwrap()
                        .hits
                        .into_iter()
                        .find(|hit| hit.id == number.to_string())
                        .unwrap()
                };
                let limited = original(limit);
                let free = original(180.0);
                // Version 1 may start a redrawn U at its other tip, and then it matches best on the other side.
                if is_old && limited.mirrored != free.mirrored && ring.len() == letter_u(40.0).len() {
                    continue;
                }
                // The finest traits see where the points fall on a sharp corner.
                let allowed = free.distance + if signature == Signature::Detailed { 8e-3 } else { 3e-3 };
                assert!(
                    limited.distance <= allowed,
                    "{signature}, old: {is_old}, {degrees}°: {limited:?}\n{free:?}"
                );
            }
        }
    }
}

#[test]
fn a_copy_that_is_turned_more_than_a_step_beyond_the_limit_is_not_found() {
    let mut keyed = polygon(5);
    keyed.splice(1..1, [[33.3, 23.0], [31.7, 22.0], [30.7, 23.5], [32.2, 24.5]]);
    for (ring, angles) in
        [(blob(1), [5.8, -6.0, 90.0]), (polygon(5), [6.0, -30.0, 80.0]), (keyed, [6.0, 72.0, -141.0])]
    {
        let scratch = Scratch::new();
        let stored = shapes_of((0..8).map(|n| turned(&ring, 0.35 * f64::from(n))));
        let snapshot = scratch.index(&Options::new(), &stored).snapshot().unwrap();
        for (n, degrees) in (0..8).flat_map(|n| angles.map(|degrees| (n, degrees))) {
            let copy = Shape::outline("copy", turned(&ring, 0.35 * f64::from(n) + degrees));
            let found = snapshot.query().max_rotation(5.0).radius(1e-3).search(&copy).unwrap().hits;
            assert!(found.iter().all(|hit| hit.id != n.to_string()), "{degrees}°: {found:?}");
        }
    }
}

fn channels(snapshot: &Snapshot, shape: &Shape) -> Series {
    snapshot.signature(shape).unwrap().chunks(snapshot.length().unwrap()).map(<[f32]>::to_vec).collect()
}

#[test]
fn a_search_with_a_limit_agrees_with_brute_force() {
    const LIMIT: f64 = 20.0;
    let ways = [(2.0, None), (1.0, None), (f64::INFINITY, None), (2.0, Some(5.0))];
    for ((p, band), original) in ways.into_iter().flat_map(|way| [(way, blob(1000)), (way, polygon(3))]) {
        let angles: Vec<f64> = (-15..=15).map(|step| 1.9 * f64::from(step)).collect();
        let copies = angles.iter().map(|&degrees| turned(&original, degrees));
        let shapes = shapes_of(copies.chain((0..300).map(|seed| turned(&blob(seed), seed as f64))));
        let scratch = Scratch::new();
        let options = Options::new().signature(Signature::Radius).length(32).metric(Metric::new(p).unwrap());
        let snapshot = scratch.index(&options, &shapes).snapshot().unwrap();
        let subject = Shape::outline("query", original);
        let series = channels(&snapshot, &subject);

        let mut truth = Vec::new();
        for (number, shape) in shapes.iter().enumerate() {
            let is_copy_within = angles.get(number).is_some_and(|degrees| degrees.abs() <= LIMIT);
            let rules = Rules { p, mirror: false, degrees: if is_copy_within { 180.0 } else { LIMIT }, band };
            truth.push(rules.distance(&series, &channels(&snapshot, shape)));
        }
        let mut sorted = truth.clone();
        sorted.sort_by(f64::total_cmp);
        for method in [Method::Auto, Method::Paper, Method::Scan, Method::Abandon, Method::Brute] {
            for k in [3, 25, 60] {
                let query = snapshot.query().max_rotation(LIMIT).method(method).k(k);
                let found = band.map_or(query, |band| query.dtw(band)).search(&subject).unwrap().hits;
                assert_eq!(found.len(), k);
                for (hit, wanted) in found.iter().zip(&sorted) {
                    let own = truth[hit.id.parse::<usize>().unwrap()];
                    let error = (hit.distance - wanted).abs().max((hit.distance - own).abs());
                    assert!(error < 1e-9, "l{p}, {band:?}, {method:?}: {hit:?} for {wanted} and {own}");
                }
            }
        }
    }
}

fn hit_on(stored: &Ring, options: &Options, query: Ring) -> Hit {
    let scratch = Scratch::new();
    let snapshot = scratch.index(options, &shapes_of([stored.clone()])).snapshot().unwrap();
    snapshot.query().search(&Shape::outline("query", query)).unwrap().hits.remove(0)
}

#[test]
fn the_angle_of_a_copy_is_true_between_steps() {
    let ellipse: Ring = polygon(200).iter().map(|&[x, y]| [1.02 * x, y]).collect();
    let rings = [
        (scaled(&blob(2), 15.0), 360.0),
        (ellipse, 180.0),
        (polygon(5), 72.0),
        (gear(32), 11.25),
        (gear(96), 3.75),
    ];
    for (ring, period) in rings {
        for (length, degrees) in [(128, 0.4), (128, -101.3), (16, 33.3), (251, 179.9)] {
            let hit = hit_on(&ring, &Options::new().length(length), redrawn(&turned(&ring, degrees), 3));
            assert!(
                angle_error(hit.angle, degrees, period) < 0.05 + 1.0 / period,
                "{degrees}° at {length}, of {period}: {hit:?}"
            );
        }
    }
}

#[test]
fn a_short_arm_does_not_turn_a_u() {
    for (arm, degrees) in [(35.0, 0.0), (25.0, 0.0), (20.0, 0.0), (25.0, 50.0)] {
        let hit = hit_on(&letter_u(40.0), &Options::new(), turned(&letter_u(arm), degrees));
        assert!((hit.angle - degrees).abs() < 0.5, "{arm}: {hit:?}");
    }
}

#[test]
fn every_way_to_a_hit_gives_the_same_angle() {
    let scratch = Scratch::new();
    let mut shapes = shapes_of([blob(1), turned(&flipped(&blob(1)), 31.0), blob(2)]);
    for shape in &mut shapes {
        shape.label = Some(shape.id.clone());
    }
    let snapshot = scratch.index(&Options::new(), &shapes).snapshot().unwrap();
    let query = snapshot.query().mirror(true);
    let by_id = query.search_id("0").unwrap().hits;
    assert!(by_id[0].mirrored && (by_id[0].angle - 31.0).abs() < 0.02, "{by_id:?}");

    assert_eq!(query.search(&shapes[0]).unwrap().hits[1..], by_id);
    let neighbours = query.neighbours(snapshot.address_of("0").unwrap()).unwrap();
    assert_eq!(snapshot.hits(&neighbours, 2).unwrap(), by_id);
    assert_eq!(query.duplicates().unwrap()[0].members[1], by_id[0]);
    let outliers = query.outliers(3).unwrap();
    assert_eq!(outliers.iter().find(|outlier| outlier.id == "0").unwrap().nearest, by_id[0]);
    assert_eq!(hits(&scratch.json("query index --id 0 --mirror")[0])[0]["angle"], by_id[0].angle);
}

#[test]
fn the_angle_of_a_series_is_that_of_its_shift() {
    let scratch = Scratch::new();
    let shapes = [waves("wave", 5, 128, 1), shapes_of([blob(1)])].concat();
    let snapshot = scratch.index(&Options::new(), &shapes).snapshot().unwrap();
    for id in ["wave0", "0"] {
        for hit in snapshot.query().search_id(id).unwrap().hits {
            assert_eq!(hit.angle.rem_euclid(360.0), 360.0 * hit.shift as f64 / 128.0);
        }
    }
}

#[test]
fn rectangles_of_other_proportions_are_laid_side_along_side() {
    let rectangle = |length: f64| vec![[0.0, 0.0], [length, 0.0], [length, 1.0], [0.0, 1.0]];
    for (stored, query) in [(2.8, 2.0), (2.0, 2.8), (1.3, 2.0), (6.0, 4.0), (4.0, 6.0)] {
        for degrees in [6.0, 41.0, -77.0] {
            let hit = hit_on(&rectangle(stored), &Options::new(), turned(&rectangle(query), degrees));
            assert!(
                angle_error(hit.angle, degrees, 180.0) < 2.0,
                "{stored} on {query} at {degrees}: {hit:?}"
            );
        }
    }
}
