//! Raw series at the ends of what `f32` holds.

use fastrand::Rng;
use ridx::{Index, Method, Metric, Options, Shape, Shards, Signature};

use crate::brute::{Rules, Series};
use crate::support::{Scratch, shape_of, wave};

fn raw() -> Options {
    Options::new().signature(Signature::Raw)
}

/// Waves of about ±5 round `level`. Each seed gives the same waves.
fn round(level: f64, prefix: &str, seed: u64) -> Vec<Shape> {
    let mut random = Rng::with_seed(seed);
    let shape = |number| {
        Shape::series(
            format!("{prefix}{number}"),
            wave(&mut random, 32).into_iter().map(|value| level + 4.0 * value),
        )
    };
    (0..60).map(shape).collect()
}

#[test]
fn series_far_from_zero_have_the_distances_of_the_same_series_near_it() {
    let [far, near] = [Scratch::new(), Scratch::new()];
    let far_index = far.index(&raw(), &round(1e9, "s", 1));
    let mut writer = Index::open(far_index.path()).unwrap().writer().unwrap();
    writer.add_all(&round(1e9, "t", 2)).unwrap();
    writer.commit().unwrap();
    let far_snapshot = far_index.snapshot().unwrap();
    let near_snapshot =
        near.index(&raw(), &[round(0.0, "s", 1), round(0.0, "t", 2)].concat()).snapshot().unwrap();

    assert_eq!(far_snapshot.info().offsets, Some(vec![1e9]));
    assert_eq!(near_snapshot.info().offsets, None);
    assert!(far_snapshot.query().duplicates().unwrap().is_empty());
    let found = far_snapshot.query().search(&round(1e9, "q", 3)[0]).unwrap().hits;
    let expected = near_snapshot.query().search(&round(0.0, "q", 3)[0]).unwrap().hits;
    for (found, expected) in found.iter().zip(&expected) {
        assert!(
            found.id == expected.id && (found.distance - expected.distance).abs() < 1e-5,
            "{found:?} {expected:?}"
        );
    }

    for name in ["out.csv", "out.npy"] {
        far.run(&format!("export index {name}"), 0);
        let nearest = &far.json(&format!("query index {name} -k 1"))[0]["hits"][0];
        assert!(nearest["id"] == "s0" && nearest["distance"].as_f64().unwrap() < 1e-5, "{nearest}");
    }
}

#[test]
fn a_series_that_would_be_rounded_flat_is_refused() {
    let scratch = Scratch::new();
    let index = scratch.index(&raw(), &round(0.0, "s", 1));
    let mut writer = index.writer().unwrap();
    let error = writer.add_all(&round(1e9, "t", 2)).unwrap_err().to_string();
    assert!(error.starts_with("t0") && error.contains("zscore"), "{error}");
    // Beside the first series, these are as flat as they are stored.
    writer.add(&Shape::series("flat", (0..32).map(|t| 0.7 + 1e-9 * f64::from(t)))).unwrap();
    writer.add(&Shape::series("constant", [0.1; 32])).unwrap();

    let tiny = Shape::series("tiny", (0..32).map(|t| 1e-50 * f64::from(t)));
    let scratch = Scratch::new();
    assert!(scratch.index(&raw(), &[]).writer().unwrap().add(&tiny).is_err());
}

#[test]
fn shards_share_their_offsets() {
    let scratch = Scratch::new();
    let shards = Shards::open(scratch.path("")).unwrap();
    shards.add("a", &raw(), |writer| writer.add_all(&round(1e9, "a", 1))).unwrap();
    shards.add("b", &raw(), |writer| writer.add_all(&round(1e9 + 7e3, "b", 1))).unwrap();
    let hit = &shards.snapshot().unwrap().query().k(1).search(&round(1e9 + 7e3, "q", 1)[5]).unwrap().hits[0];
    assert!(hit.id == "b5" && hit.distance == 0.0);

    let mut writer = ridx::Writer::create(scratch.path("c"), &raw()).unwrap();
    writer.add_all(&round(3e9, "c", 1)).unwrap();
    writer.commit().unwrap();
    assert!(shards.snapshot().unwrap_err().to_string().contains("in the offsets"));
}

#[test]
fn every_method_is_exact_on_subnormal_values() {
    let mut random = Rng::with_seed(1);
    for (p, size) in [1.0, 1.5, 2.0, 3.0, f64::INFINITY]
        .into_iter()
        .flat_map(|p| [1e-44, 1e-41, 1e-38, 1e-22].map(|size| (p, size)))
    {
        let mut series =
            || -> Series { vec![wave(&mut random, 24).iter().map(|value| (value * size) as f32).collect()] };
        let stored: Vec<Series> = (0..40).map(|_| series()).collect();
        let shapes: Vec<Shape> =
            stored.iter().enumerate().map(|(number, series)| shape_of(number.to_string(), series)).collect();
        let scratch = Scratch::new();
        let index = scratch.index(&raw().metric(Metric::new(p).unwrap()), &shapes);
        index.verify().unwrap();
        let snapshot = index.snapshot().unwrap();

        let query = series();
        let rules = Rules { p, ..Rules::PLAIN };
        let mut truth: Vec<f64> = stored.iter().map(|stored| rules.distance(&query, stored)).collect();
        truth.sort_by(f64::total_cmp);
        for method in Method::EXACT {
            let hits = snapshot.query().method(method).search(&shape_of("query", &query)).unwrap().hits;
            assert_eq!(hits.len(), 10);
            for (hit, truth) in hits.iter().zip(&truth) {
                assert!(
                    (hit.distance - truth).abs() <= 1e-11 * truth,
                    "{method}, p {p}, size {size}: {hit:?} is not at {truth}"
                );
            }
        }
    }
}
