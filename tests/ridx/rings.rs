//! The one check of rings, through each kind of source.

use fastrand::Rng;
use serde_json::json;

use crate::support::{Scratch, blob, measure};

type Ring = Vec<[f64; 2]>;

fn square(x: f64, y: f64, side: f64) -> Ring {
    vec![[x, y], [x + side, y], [x + side, y + side], [x, y + side]]
}

/// One ring as a table, as GeoJSON, as COCO and as TPS. Each has `--coordinates planar` or needs none.
fn in_each_format(ring: &Ring) -> [(&'static str, String); 4] {
    let lines: String = ring.iter().map(|[x, y]| format!("{x} {y}\n")).collect();
    [
        ("a.txt", lines.clone()),
        ("a.tps", format!("LM=0\nOUTLINES=1\nPOINTS={}\n{lines}", ring.len())),
        ("a.geojson", json!({"type": "Polygon", "coordinates": [ring]}).to_string()),
        ("a.json", json!({"annotations": [{"segmentation": [ring.concat()]}]}).to_string()),
    ]
}

/// The area, the perimeter and the holes of each part, rounded.
fn parts(scratch: &Scratch, name: &str) -> Vec<[f64; 3]> {
    let shapes = scratch.read(&format!("{name} --objects all --coordinates planar"));
    let measures =
        |shape| ["area", "perimeter", "holes"].map(|field| (measure(shape, field) * 100.0).round() / 100.0);
    shapes.iter().map(measures).collect()
}

#[test]
fn lines_of_no_width_are_taken_out() {
    let scratch = Scratch::new();
    let closed = |ring: Ring| [&ring[..], &ring[..1]].concat();
    let outer = closed(square(10.0, 10.0, 10.0));
    let hole = closed(square(12.0, 12.0, 2.0));
    let backward: Ring = hole.iter().rev().copied().collect();
    for (ring, expected) in [
        ([outer.clone(), hole].concat(), vec![[96.0, 40.0, 1.0]]),
        ([outer.clone(), backward].concat(), vec![[96.0, 40.0, 1.0]]),
        ([outer.clone(), closed(square(2.0, 2.0, 3.0))].concat(), vec![[100.0, 40.0, 0.0], [9.0, 12.0, 0.0]]),
        ([outer.clone(), vec![[5.0, 7.0], [2.0, 2.0], [5.0, 7.0]]].concat(), vec![[100.0, 40.0, 0.0]]),
        // The way back has a vertex that the way out has not.
        ([outer.clone(), vec![[2.0, 2.0], [6.0, 6.0]]].concat(), vec![[100.0, 40.0, 0.0]]),
        ([outer.clone(), outer.clone()].concat(), vec![[100.0, 40.0, 0.0]]),
    ] {
        for (name, text) in in_each_format(&ring) {
            scratch.write(name, text);
            assert_eq!(parts(&scratch, name), expected, "{name}: {ring:?}");
        }
    }
}

#[test]
fn a_neck_of_one_pixel_stays() {
    let scratch = Scratch::new();
    let left = [[2, 1], [1, 2], [0, 1], [1, 0], [2, 1]];
    let right = [[4, 1], [5, 0], [6, 1], [5, 2], [4, 1]];
    let ring: Ring =
        [&left[..], &[[3, 1]], &right, &[[3, 1]]].concat().iter().map(|point| point.map(f64::from)).collect();
    scratch.write("a.txt", &in_each_format(&ring)[0].1);
    assert_eq!(parts(&scratch, "a.txt").len(), 1);
}

#[test]
fn overlapping_parts_cover_what_counting_cells_says() {
    let scratch = Scratch::new();
    let mut random = Rng::with_seed(1);
    let records: Vec<Vec<[u32; 3]>> = (0..200)
        .map(|_| {
            (0..random.usize(2..9)).map(|_| [random.u32(..20), random.u32(..20), random.u32(1..9)]).collect()
        })
        .collect();
    let annotation = |squares: &Vec<[u32; 3]>| {
        let polygons: Vec<_> =
            squares.iter().map(|&[x, y, side]| square(x.into(), y.into(), side.into()).concat()).collect();
        json!({"segmentation": polygons})
    };
    scratch.write(
        "a.json",
        json!({"annotations": records.iter().map(annotation).collect::<Vec<_>>()}).to_string(),
    );
    let shapes = scratch.read("a.json --objects all");
    for (number, squares) in records.iter().enumerate() {
        let is_covered = |cell: &u32| {
            squares.iter().any(|&[x, y, side]| {
                (x..x + side).contains(&(cell % 30)) && (y..y + side).contains(&(cell / 30))
            })
        };
        let own = shapes.iter().filter(|shape| shape.id.split('#').nth(1) == Some(&number.to_string()));
        let area: f64 = own.map(|shape| measure(shape, "area")).sum();
        assert!((area - (0..900).filter(is_covered).count() as f64).abs() < 1e-4, "{squares:?}: {area}");
    }
}

#[test]
fn any_number_of_holes_are_holes() {
    let scratch = Scratch::new();
    let washer = |at: u32| {
        format!(
            "M{0} {1}h16v16h-16zM{2} {3}h6v6h-6z",
            at % 100 * 20,
            at / 100 * 20,
            at % 100 * 20 + 5,
            at / 100 * 20 + 5
        )
    };
    let path: String = (0..10_000).map(washer).collect();
    scratch.write("a.svg", format!("<svg xmlns='http://www.w3.org/2000/svg'><path d='{path}'/></svg>"));
    assert_eq!(parts(&scratch, "a.svg"), [[220.0, 64.0, 1.0]; 10_000]);
}

#[test]
fn marks_for_a_few_missing_points_are_dropped_and_more_are_refused() {
    let scratch = Scratch::new();
    let whole: Ring = blob(1).iter().map(|point| point.map(|value| 500.0 + 20.0 * value)).collect();
    scratch.write("a.txt", &in_each_format(&whole)[0].1);
    let area = parts(&scratch, "a.txt")[0][0];
    for mark in [-1.0, 0.0, -999.0, -9999.0] {
        for (gap, is_bridged) in [(40..42, true), (0..1, true), (40..80, false)] {
            let mut ring = whole.clone();
            ring[gap].fill([mark; 2]);
            for (name, text) in &in_each_format(&ring)[..2] {
                scratch.write(name, text);
                match is_bridged {
                    true => {
                        assert!((parts(&scratch, name)[0][0] / area - 1.0).abs() < 1e-3, "{name}, {mark}")
                    }
                    false => scratch.refuses(
                        &format!("create index {name}"),
                        1,
                        &["40 of its", "missing", "point 40"],
                    ),
                }
            }
        }
    }
    // A wedge with its tip at the origin has no mark.
    let arc = (0..30).map(|step| crate::support::turn([100.0, 0.0], f64::from(step) + 20.0));
    scratch.write("a.txt", &in_each_format(&arc.chain([[0.0; 2]]).collect())[0].1);
    assert!(parts(&scratch, "a.txt")[0][0] > 2500.0);
}

#[test]
fn points_that_are_out_of_order_are_never_stored() {
    let scratch = Scratch::new();
    for seed in 0..8 {
        let ring = blob(seed);
        let sorted = |axis: usize| {
            let mut ring = ring.clone();
            ring.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
            ring
        };
        let mut shuffled = ring.clone();
        Rng::with_seed(seed).shuffle(&mut shuffled);
        for ring in [sorted(0), sorted(1), shuffled] {
            for (name, text) in in_each_format(&ring) {
                scratch.write(name, text);
                scratch.refuses(&format!("create index {name}"), 1, &["out of order"]);
            }
        }
        let halves: Ring = ring[..100].iter().chain(ring[100..].iter().rev()).copied().collect();
        scratch.write("a.txt", &in_each_format(&halves)[0].1);
        scratch.refuses("create index a.txt", 1, &["out of order"]);
    }
}

#[test]
fn a_small_loop_a_noisy_edge_and_a_comb_are_in_order() {
    let scratch = Scratch::new();
    let mut looped = blob(1);
    looped.swap(50, 52);
    let mut random = Rng::with_seed(1);
    let noisy = blob(1).iter().map(|point| point.map(|value| value + 0.3 * random.f64())).collect();
    let teeth = (0..20).flat_map(|tooth| {
        [[0, 1], [0, 9], [1, 9], [1, 1]].map(|[x, y]| [f64::from(2 * tooth + x), f64::from(y)])
    });
    let comb = [[0.0, 0.0]].into_iter().chain(teeth).chain([[39.0, 0.0]]).collect();
    for ring in [looped, noisy, comb] {
        scratch.write("a.txt", &in_each_format(&ring)[0].1);
        assert!(parts(&scratch, "a.txt")[0][0] > 20.0);
    }
}
