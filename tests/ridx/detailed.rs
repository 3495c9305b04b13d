//! The `detailed` signature: its traits, holes and size, and that every search on them is exact.

use std::f64::consts::TAU;

use fastrand::Rng;
use proptest::prelude::*;
use ridx::{Frame, Geometry, Method, Metric, Options, Outline, Shape, Signature, Snapshot};

use crate::brute::{Rules, Series};
use crate::figures::{Ring, flipped, gear, letter_u, polygon, scaled, turned};
use crate::support::{Scratch, blob, hits, seeded_cases, turn};

/// A leaf with this many teeth of this height, which start at `phase`.
pub fn toothed(width: f64, teeth: u32, height: f64, phase: f64) -> Ring {
    let point = |t: u32| {
        let angle = TAU * f64::from(t) / 900.0;
        let radius = 1.0 + 0.1 * angle.cos() + height * (f64::from(teeth) * angle + phase).sin();
        [radius * angle.cos(), width * radius * angle.sin()]
    };
    (0..900).map(point).collect()
}

fn circle([x, y]: [f64; 2], radius: f64) -> Ring {
    (0..48).map(|t| turn([radius, 0.0], 7.5 * f64::from(t))).map(|[dx, dy]| [x + dx, y + dy]).collect()
}

fn with_holes(id: &str, outer: Ring, holes: Vec<Ring>) -> Shape {
    let mut outline = Outline::new(outer, Frame::Planar);
    outline.holes = holes;
    Shape::new(id, Geometry::Outline(outline))
}

fn plate(id: &str, holes: Vec<Ring>) -> Shape {
    with_holes(id, vec![[0.0, 0.0], [100.0, 0.0], [100.0, 60.0], [0.0, 50.0]], holes)
}

fn distance(options: &Options, stored: Shape, query: &Shape) -> f64 {
    let scratch = Scratch::new();
    let snapshot = scratch.index(options, &[stored]).snapshot().unwrap();
    snapshot.query().mirror(true).search(query).unwrap().hits[0].distance
}

/// A trait counts as a constant channel, which DTW does not warp.
fn by_brute_force(rules: Rules, snapshot: &Snapshot, query: &Shape, stored: &Shape) -> f64 {
    let length = snapshot.length().unwrap();
    let channels = |shape| -> Series {
        snapshot.signature(shape).unwrap().chunks(length).map(<[f32]>::to_vec).collect()
    };
    let mut terms = vec![rules.distance(&channels(query), &channels(stored))];
    for (a, b) in snapshot.traits(query).unwrap().into_iter().zip(snapshot.traits(stored).unwrap()) {
        terms.extend(vec![(f64::from(a) - f64::from(b)).abs() / (length as f64).sqrt(); length]);
    }
    match rules.p {
        f64::INFINITY => terms.into_iter().fold(0.0, f64::max),
        p => terms.iter().map(|term| term.powf(p)).sum::<f64>().powf(1.0 / p),
    }
}

/// Blobs and leaves of many sizes. Some have holes, and some are turned copies of the one before.
fn assorted(random: &mut Rng, count: usize) -> Vec<Shape> {
    let mut ring = blob(0);
    let shape = |number: usize| {
        let kind = random.u8(..8);
        ring = match kind {
            0 => turned(&ring, 90.0 + 180.0 * random.f64()),
            1..4 => toothed(0.4 + 0.5 * random.f64(), random.u32(5..60), 0.03 * random.f64(), random.f64()),
            _ => scaled(&blob(random.u64(..)), 0.3 + random.f64()),
        };
        let holes = (0..random.u8(..5).saturating_sub(2))
            .map(|hole| circle([0.25 * f64::from(hole), 0.0], 0.1 * random.f64()));
        with_holes(&format!("{number:03}"), ring.clone(), holes.collect())
            .with_label(["leaf", "blob"][usize::from(kind / 4)])
    };
    (0..count).map(shape).collect()
}

fn check(seed: u64, p: f64, band: Option<f64>) {
    let mut random = Rng::with_seed(seed);
    let signature =
        [Signature::Detailed, Signature::Detailed, Signature::Detailed, Signature::Radius][random.usize(..4)];
    let is_detailed = signature == Signature::Detailed;
    let options = Options::new()
        .signature(signature)
        .length([8, 13, 24][random.usize(..3)])
        .metric(Metric::new(p).unwrap())
        .holes(is_detailed && random.bool())
        .size_weight([0.3, 30.0, 0.0, 0.0][random.usize(..if is_detailed { 4 } else { 2 })])
        .centres(random.usize(1..6));
    let count = random.usize(2..300);
    let shapes = assorted(&mut random, count);
    // A limit on the turn makes an exception for copies, so under one the query is like no stored shape.
    let degrees = [180.0, 180.0, 45.0][random.usize(..3)];
    let ring = if degrees < 180.0 { blob(seed) } else { toothed(0.7, 20, 0.01, 0.0) };
    let query = &with_holes("query", ring, vec![circle([0.1, 0.1], 0.1)]);

    // Some shapes come before the learning, if there is any, and some after.
    let scratch = Scratch::new();
    let (early, late) = shapes.split_at(count * 4 / 5);
    let index = scratch.index(&options, early);
    let mut writer = index.writer().unwrap();
    if is_detailed
        && random.bool()
        && let Some(weights) = writer.before().fit(&writer.before().addresses()).unwrap()
    {
        writer.learn(&weights).unwrap();
    }
    writer.add_all(late).unwrap();
    writer.commit().unwrap();
    assert_eq!(index.verify().unwrap().shapes, count);
    let snapshot = index.snapshot().unwrap();

    let rules = Rules { p, mirror: random.bool(), degrees, band };
    let truth: Vec<f64> =
        shapes.iter().map(|stored| by_brute_force(rules, &snapshot, query, stored)).collect();
    let mut sorted = truth.clone();
    sorted.sort_by(f64::total_cmp);
    let search = snapshot.query().mirror(rules.mirror).max_rotation(rules.degrees);
    let search = band.map_or(search, |band| search.dtw(band));
    let radius = sorted[random.usize(..count.min(20))] * (1.0 + 1e-9);
    let within = sorted.iter().filter(|&&distance| distance <= radius).count();
    for (search, expected) in [(search.k(1), 1), (search.k(9), count.min(9)), (search.radius(radius), within)]
    {
        let hits = search.search(query).unwrap().hits;
        assert_eq!(hits.len(), expected);
        for (hit, wanted) in hits.iter().zip(&sorted) {
            let own = truth[hit.id.parse::<usize>().unwrap()];
            assert!(
                (hit.distance - wanted).abs().max((hit.distance - own).abs()) <= 1e-10 * own,
                "{hit:?} for {wanted}"
            );
        }
        for method in Method::EXACT {
            assert_eq!(search.method(method).search(query).unwrap().hits, hits, "{method}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded_cases() })]

    #[test]
    fn traits_are_searched_exactly(
        seed: u64,
        (p, band) in prop_oneof![
            3 => Just((2.0, None)),
            1 => Just((2.0, Some(15.0))),
            1 => Just((1.0, None)),
            1 => Just((f64::INFINITY, None)),
            1 => (1.0..12.0).prop_map(|p| (p, None)),
        ],
    ) {
        check(seed, p, band);
    }
}

#[test]
fn a_turned_scaled_and_flipped_copy_is_at_no_distance() {
    let rings = [blob(3), toothed(0.6, 40, 0.01, 0.0), polygon(4), polygon(5), polygon(360), letter_u(40.0)];
    for (number, ring) in rings.into_iter().chain([32, 64, 96].map(gear)).enumerate() {
        let mut copy = flipped(&turned(&scaled(&ring, 37.0), 41.3));
        copy.rotate_left(3);
        let found = distance(&Options::new(), Shape::outline("stored", ring), &Shape::outline("copy", copy));
        assert!(found < 2e-3, "{number}: {found}");
    }
}

#[test]
fn teeth_count_wherever_they_fall() {
    let leaf = |teeth, height, phase| Shape::outline("leaf", toothed(0.6, teeth, height, phase));
    let to = |other: Shape| distance(&Options::new(), leaf(60, 0.008, 0.0), &other);
    let out_of_step = to(leaf(61, 0.008, 3.0));
    assert!(
        to(leaf(60, 0.0, 0.0)) > 5.0 * out_of_step && to(leaf(25, 0.008, 0.0)) > 5.0 * out_of_step,
        "{out_of_step}"
    );
}

#[test]
fn the_number_size_place_and_shape_of_holes_all_count() {
    let holes = || vec![circle([20.0, 20.0], 4.0), circle([80.0, 20.0], 4.0)];
    let square = vec![[76.5, 16.5], [83.5, 16.5], [83.5, 23.5], [76.5, 23.5]];
    let others = [
        vec![],
        vec![circle([20.0, 20.0], 4.0)],
        vec![circle([20.0, 20.0], 4.0), circle([80.0, 20.0], 9.0)],
        vec![circle([20.0, 20.0], 4.0), circle([80.0, 40.0], 4.0)],
        vec![circle([20.0, 20.0], 4.0), square],
    ];
    for (number, other) in others.into_iter().enumerate() {
        let other = plate("other", other);
        let found = distance(&Options::new(), plate("stored", holes()), &other);
        assert!(found > 0.04, "{number}: {found}");
        assert_eq!(distance(&Options::new().holes(false), plate("stored", holes()), &other), 0.0);
    }

    let Geometry::Outline(original) = plate("", holes()).geometry else { unreachable!() };
    let moved = |ring: &Ring| flipped(&turned(&scaled(ring, 0.3), 77.0));
    let copy = with_holes("copy", moved(&original.points), original.holes.iter().rev().map(moved).collect());
    assert!(distance(&Options::new(), plate("stored", holes()), &copy) < 1e-3);
    let with_speck = plate("speck", [holes(), vec![circle([50.0, 30.0], 0.01)]].concat());
    assert!(distance(&Options::new(), plate("stored", holes()), &with_speck) < 0.005);
}

#[test]
fn holes_along_a_plate_are_not_those_across_it() {
    let slot = vec![vec![[-15.0, -2.0], [15.0, -2.0], [15.0, 2.0], [-15.0, 2.0]]];
    let pair = vec![circle([-10.0, 0.0], 4.0), circle([10.0, 0.0], 4.0)];
    for holes in [slot, pair] {
        let plate = |degrees| {
            let outer = vec![[-50.0, -30.0], [50.0, -30.0], [50.0, 30.0], [-50.0, 30.0]];
            with_holes("plate", outer, holes.iter().map(|hole| turned(hole, degrees)).collect())
        };
        let found = distance(&Options::new(), plate(0.0), &plate(90.0));
        assert!(found > 0.07, "{found}");
    }
}

#[test]
fn a_curve_with_fewer_corners_is_still_a_copy() {
    for (corners, height) in [(48, 1.0), (64, 1.0), (96, 1.0), (64, 0.5)] {
        let ellipse =
            |corners| Shape::outline("ellipse", polygon(corners).into_iter().map(|[x, y]| [x, height * y]));
        let found = distance(&Options::new(), ellipse(360), &ellipse(corners));
        assert!(found < 0.04, "{corners}: {found}");
    }
}

#[test]
fn the_holes_of_a_disc_give_its_angle() {
    let disc = |degrees| {
        let holes = [circle([0.6, 0.0], 0.15), circle([0.0, 0.5], 0.08)]
            .iter()
            .map(|hole| turned(hole, degrees))
            .collect();
        with_holes("disc", turned(&circle([0.0, 0.0], 1.0), degrees), holes)
    };
    let scratch = Scratch::new();
    let snapshot = scratch.index(&Options::new(), &[disc(0.0)]).snapshot().unwrap();
    let hit = snapshot.query().search(&disc(100.0)).unwrap().hits.remove(0);
    assert!(hit.distance < 0.02 && (hit.angle - 100.0).abs() < 0.1, "{hit:?}");
}

#[test]
fn holes_count_in_drawings_and_maps_and_not_in_pictures_or_points() {
    let scratch = Scratch::new();
    scratch.write("part.svg", r#"<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0h90v50H0z"/></svg>"#);
    scratch.write("map.wkt", "POLYGON((0 0,900 0,900 500,0 500,0 0))");
    scratch.write("points.csv", "x,y\n0,0\n9,0\n9,5\n0,4\n");
    let is_on_washer =
        |x: u32, y: u32| (100..1600).contains(&(x.abs_diff(50).pow(2) + y.abs_diff(50).pow(2)));
    let washer =
        image::GrayImage::from_fn(100, 100, |x, y| image::Luma([255 * u8::from(is_on_washer(x, y))]));
    washer.save(scratch.path("washer.png")).unwrap();
    let cases = [
        ("part.svg", true),
        ("map.wkt", true),
        ("points.csv", false),
        ("washer.png", false),
        ("washer.png --holes", true),
        ("map.wkt --no-holes", false),
    ];
    for (number, (inputs, counts)) in cases.into_iter().enumerate() {
        scratch.run(&format!("create {number} {inputs}"), 0);
        assert_eq!(scratch.json(&format!("info {number}"))[0]["holes"], counts, "{inputs}");
    }
    let stored_holes = |name| {
        Snapshot::open(scratch.path(name))
            .unwrap()
            .shapes()
            .next()
            .unwrap()
            .unwrap()
            .outline
            .unwrap()
            .holes
            .len()
    };
    assert_eq!([stored_holes("3"), stored_holes("4")], [0, 1]);
    scratch.refuses(
        "create other map.wkt --holes --signature multiscale",
        2,
        &["only the detailed signature"],
    );
}

#[test]
fn holes_are_exported_where_they_lay_and_drawn() {
    let scratch = Scratch::new();
    let rings = "[[500000,5700000],[500040,5700000],[500040,5700030],[500000,5700030],[500000,5700000]],\
                 [[500010,5700010],[500020,5700010],[500020,5700015],[500010,5700010]]";
    let crs = r#""crs":{"type":"name","properties":{"name":"EPSG:25832"}}"#;
    scratch.write(
        "yard.geojson",
        format!(r#"{{"type":"Feature",{crs},"geometry":{{"type":"Polygon","coordinates":[{rings}]}}}}"#),
    );
    scratch.run("create yards yard.geojson", 0);
    scratch.run("export yards out.geojsonl", 0);
    let feature: serde_json::Value =
        serde_json::from_slice(&std::fs::read(scratch.path("out.geojsonl")).unwrap()).unwrap();
    let hole: Ring = serde_json::from_value(feature["geometry"]["coordinates"][1].clone()).unwrap();
    let corners: Vec<[i64; 2]> = hole
        .iter()
        .map(|[x, y]| [(x - 5e5) * 100.0, (y - 57e5) * 100.0].map(|cm| cm.round() as i64))
        .collect();
    assert_eq!(corners, [[2000, 1500], [2000, 1000], [1000, 1000], [2000, 1500]]);
    assert!(hits(&scratch.json("query yards out.geojsonl")[0])[0]["distance"].as_f64().unwrap() < 0.005);

    scratch.run("info yards --html sheet.html", 0);
    let page = std::fs::read_to_string(scratch.path("sheet.html")).unwrap();
    let path = page.split("class=\"over\" d=\"").nth(1).unwrap().split('"').next().unwrap();
    assert_eq!(path.matches('z').count(), 2);
}

#[test]
fn size_counts_by_its_weight_in_the_index_s_units() {
    for signature in [Signature::Detailed, Signature::Multiscale, Signature::Zscore] {
        let options = Options::new().signature(signature).size_weight(0.5);
        let found = distance(
            &options,
            Shape::outline("small", blob(1)),
            &Shape::outline("large", scaled(&blob(1), 3.0)),
        );
        assert!((found - 0.5 * 3_f64.ln()).abs() < 1e-4, "{signature}: {found}");
    }
    let in_units = |factor, units| {
        let mut outline = Outline::new(scaled(&blob(1), factor), Frame::Planar);
        outline.units = Some(units);
        Shape::new("shape", Geometry::Outline(outline))
    };
    let scratch = Scratch::new();
    let snapshot = scratch
        .index(&Options::new().size_weight(1.0), &[in_units(1.0, ridx::Units::Metres)])
        .snapshot()
        .unwrap();
    assert!(
        snapshot.query().search(&in_units(1000.0, ridx::Units::Millimetres)).unwrap().hits[0].distance < 1e-3
    );
    let refusal = snapshot.query().search(&in_units(1.0, ridx::Units::Pixels)).unwrap_err().to_string();
    assert!(refusal.contains("pixels") && refusal.contains("compares sizes"), "{refusal}");

    scratch.write("series.tsv", crate::support::tsv(2, 16, 1));
    scratch.refuses("create other series.tsv --size-weight 1", 1, &["series", "size"]);
    scratch.refuses("create other series.tsv --size-weight -1", 2, &["weight of size"]);
}
