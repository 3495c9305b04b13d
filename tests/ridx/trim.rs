//! Stalks and fibres, taken off stored shapes and queries alike.

use std::f64::consts::{PI, TAU};

use ridx::{Method, Options, Shape};

use crate::support::{Scratch, blob, measure};

/// An ellipse of 200 by 100, with a stalk at one end that is this wide and long.
fn leaf(width: f64, length: f64) -> Vec<[f64; 2]> {
    let rim =
        (0..720).map(|step| TAU * f64::from(step) / 720.0).map(|at| [100.0 * at.cos(), 50.0 * at.sin()]);
    let mut points: Vec<_> = rim.filter(|[x, y]| *x < 0.0 || y.abs() > width / 2.0).collect();
    points
        .extend([[0.0, -0.5], [length, -0.5], [length, 0.5], [0.0, 0.5]].map(|[x, y]| [99.9 + x, y * width]));
    points
}

fn moved(points: &[[f64; 2]], angle: f64, start: usize) -> Vec<[f64; 2]> {
    let (sine, cosine) = angle.sin_cos();
    let turned = points.iter().map(|[x, y]| [3.0 * (x * cosine - y * sine), 3.0 * (x * sine + y * cosine)]);
    turned.cycle().skip(start).take(points.len()).collect()
}

fn distance(options: &Options, stored: Vec<[f64; 2]>, query: Vec<[f64; 2]>) -> f64 {
    let scratch = Scratch::new();
    let snapshot = scratch.index(options, &[Shape::outline("stored", stored)]).snapshot().unwrap();
    snapshot.query().search(&Shape::outline("query", query)).unwrap().hits[0].distance
}

#[test]
fn a_stalk_of_any_length_makes_no_difference_once_it_is_trimmed() {
    let trimming = Options::new().trim(5.0);
    assert!(distance(&Options::new(), leaf(3.0, 80.0), leaf(3.0, 0.0)) > 0.2);
    for (start, length) in [(0, 0.0), (100, 15.0), (700, 300.0)] {
        let query = moved(&leaf(3.0, length), 1.0 + length, start);
        assert!(distance(&trimming, leaf(4.5, 80.0), query) < 0.02, "{length}");
    }
    // The leaf is 100 thick, so this stalk is just too wide.
    assert!(distance(&trimming, leaf(5.5, 80.0), leaf(3.0, 0.0)) > 0.2);
}

#[test]
fn the_stored_outline_its_area_and_its_polynomial_are_trimmed_too() {
    let scratch = Scratch::new();
    let shapes = [Shape::outline("leaf", leaf(3.0, 150.0)), Shape::outline("other", blob(1))];
    let snapshot = scratch.index(&Options::new().trim(5.0).polynomial(6), &shapes).snapshot().unwrap();
    let stored = snapshot.get("leaf").unwrap().unwrap();
    assert!((measure(&stored, "area") / (PI * 5000.0) - 1.0).abs() < 1e-3);
    assert!(stored.outline.unwrap().points.iter().all(|[x, _]| *x < 104.0));

    let query = snapshot.query().method(Method::Polynomial);
    let hits = query.search(&Shape::outline("query", leaf(2.0, 40.0))).unwrap().hits;
    assert!(hits[0].id == "leaf" && hits[0].distance < hits[1].distance / 10.0);
    assert_eq!(scratch.json("info index")[0]["trim"], 5.0);
    scratch.refuses("create wrong --trim 80", 2, &["trim", "80"]);
}

#[test]
fn corners_slits_and_leaflets_are_kept() {
    let slit =
        vec![[0., 0.], [49., 0.], [49., 60.], [51., 60.], [51., 0.], [100., 0.], [100., 100.], [0., 100.]];
    let half = [[0., 0.], [50., 0.], [50., 24.5], [90., 24.5], [90., 0.], [140., 0.]];
    let dumbbell = half.into_iter().chain(half.into_iter().rev().map(|[x, y]| [x, 50.0 - y])).collect();
    for outline in [slit, dumbbell, blob(3)] {
        let [plain, trimmed] = [Options::new(), Options::new().trim(5.0)].map(|options| {
            let scratch = Scratch::new();
            let index = scratch.index(&options, &[Shape::outline("a", outline.clone())]);
            index.snapshot().unwrap().get("a").unwrap().unwrap().series
        });
        assert_eq!(plain, trimmed);
    }
}
