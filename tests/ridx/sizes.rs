//! The limit on size.

use std::collections::BTreeSet;

use fastrand::Rng;
use ridx::analysis::Linkage;
use ridx::{Frame, Geometry, Method, Metric, Options, Outline, Shape, Signature, Units};

use crate::brute::Rules;
use crate::figures::{Ring, scaled, turned};
use crate::support::{Scratch, blob, column, hits, waves};

/// By the shoelace formula.
fn size(ring: &Ring) -> f64 {
    let edges = ring.iter().zip(ring.iter().cycle().skip(1));
    (edges.map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>() / 2.0).abs().sqrt()
}

fn is_within(percent: f64, query: &Ring, stored: &Ring) -> bool {
    (size(stored) - size(query)).abs() <= percent / 100.0 * size(query)
}

fn shapes_of(rings: &[Ring]) -> Vec<Shape> {
    rings.iter().enumerate().map(|(number, ring)| Shape::outline(number.to_string(), ring.clone())).collect()
}

#[test]
fn a_search_within_a_size_agrees_with_brute_force() {
    let mut random = Rng::with_seed(1);
    let rings: Vec<Ring> = (0..700).map(|seed| scaled(&blob(seed), 1.0 + 2.0 * random.f64())).collect();
    let shapes = shapes_of(&rings);
    for (p, band) in [(2.0, None), (1.0, None), (2.0, Some(5.0))] {
        let scratch = Scratch::new();
        let options = Options::new().signature(Signature::Radius).length(24).metric(Metric::new(p).unwrap());
        let index = scratch.index(&options, &shapes[..600]);
        let mut writer = index.writer().unwrap();
        writer.add_all(&shapes[600..690]).unwrap();
        writer.delete("0").unwrap();
        writer.commit().unwrap();
        let snapshot = index.snapshot().unwrap();
        let series: Vec<_> = shapes.iter().map(|shape| vec![snapshot.signature(shape).unwrap()]).collect();
        let rules = Rules { p, mirror: true, band, ..Rules::PLAIN };

        for (subject, percent) in (686..694).zip([0.2, 3.0, 20.0, 150.0].into_iter().cycle()) {
            let passing =
                (1..690).filter(|&n| n != subject && is_within(percent, &rings[subject], &rings[n]));
            let mut truth: Vec<_> =
                passing.map(|n| (rules.distance(&series[subject], &series[n]), n)).collect();
            truth.sort_by(|a, b| a.0.total_cmp(&b.0));
            let wanted: Vec<String> = truth.iter().take(7).map(|(_, n)| n.to_string()).collect();
            for method in [Method::Auto, Method::Paper, Method::Scan] {
                let query = snapshot.query().k(7).mirror(true).method(method).size_within(percent);
                let query = band.map_or(query, |band| query.dtw(band));
                let answer = if subject < 690 {
                    query.search_id(&subject.to_string())
                } else {
                    query.search(&shapes[subject])
                };
                let found: Vec<String> = answer.unwrap().hits.into_iter().map(|hit| hit.id).collect();
                assert_eq!(found, wanted, "l{p}, {band:?}, {method:?}, within {percent}%");
            }
        }
    }
}

#[test]
fn duplicates_are_joined_if_either_is_within_the_size_of_the_other() {
    // Crowds of one shape at each size. The smaller of the first two is within 10% of the larger, but not the other way.
    let factors = [1.0, 1.105, 1.2, 2.0, 4.0, 4.1];
    let rings: Vec<Ring> = (0..120).map(|n| scaled(&blob(1), factors[n % 6])).collect();
    for count in [6, 120] {
        let scratch = Scratch::new();
        let snapshot = scratch.index(&Options::new(), &shapes_of(&rings[..count])).snapshot().unwrap();
        let groups = snapshot.query().size_within(10.0).duplicates().unwrap();
        let sizes_in = |members: &[ridx::Hit]| -> BTreeSet<usize> {
            members.iter().map(|hit| hit.id.parse::<usize>().unwrap() % 6).collect()
        };
        let found: Vec<Vec<usize>> =
            groups.iter().map(|group| Vec::from_iter(sizes_in(&group.members))).collect();
        let wanted: &[&[usize]] =
            if count == 6 { &[&[0, 1, 2], &[4, 5]] } else { &[&[0, 1, 2], &[3], &[4, 5]] };
        assert_eq!(found, wanted);
    }
}

#[test]
fn every_command_that_compares_takes_the_limit() {
    let sized = |seed: u64, wanted: f64| scaled(&blob(seed), wanted / size(&blob(seed)));
    let mut shapes =
        shapes_of(&[sized(1, 10.0), sized(2, 10.2), turned(&sized(1, 30.0), 40.0), sized(2, 30.5)]);
    for (shape, label) in shapes.iter_mut().zip(["small", "small", "large", "large"]) {
        shape.label = Some(label.to_owned());
    }
    let scratch = Scratch::new();
    let snapshot = scratch.index(&Options::new(), &shapes).snapshot().unwrap();
    scratch.run("export index all.geojsonl", 0);

    let answers = scratch.json("query index all.geojsonl --size-within 5");
    let found: Vec<Vec<&str>> = answers.iter().map(|answer| column(hits(answer), "id")).collect();
    assert_eq!(found, [["0", "1"], ["1", "0"], ["2", "3"], ["3", "2"]]);
    assert_eq!(scratch.json("classify index")[0]["errors"], 4);
    assert_eq!(scratch.json("classify index --size-within 5")[0]["errors"], 0);
    assert_eq!(scratch.json("duplicates index").len(), 2);
    assert!(scratch.json("duplicates index --size-within 5").is_empty());
    assert!(scratch.json("outliers index -n 1 --size-within 5")[0]["distance"].as_f64().unwrap() > 0.1);

    let distances = snapshot.query().size_within(5.0).distances().unwrap();
    let finite: Vec<bool> = distances.condensed.iter().map(|distance| distance.is_finite()).collect();
    assert_eq!(finite, [true, false, false, false, false, true]);
    assert!(distances.cluster(Linkage::Ward).merges.iter().all(|merge| merge.height.is_finite()));
    scratch.run("distances index pairs.csv --size-within 5 --html pairs.html", 0);
    let clusters = scratch.json("cluster index --clusters 2 --size-within 5");
    assert_eq!(
        clusters.iter().map(|line| line["cluster"].as_u64().unwrap()).collect::<Vec<_>>(),
        [1, 1, 2, 2]
    );
    scratch.refuses("query index --id 0 --size-within -1", 2, &["limit on size"]);
}

#[test]
fn sizes_that_cannot_be_compared_are_refused_by_name() {
    let in_units = |id: &str, factor: f64, units: Units| {
        let mut outline = Outline::new(scaled(&blob(1), factor), Frame::Planar);
        outline.units = Some(units);
        Shape::new(id, Geometry::Outline(outline))
    };
    let scratch = Scratch::new();
    let shapes = [in_units("part", 1000.0, Units::Millimetres), in_units("photo", 1000.0, Units::Pixels)];
    scratch.index(&Options::new(), &shapes);
    scratch.refuses("query index --id part --size-within 5", 1, &["photo", "pixels", "size_in"]);

    let snapshot = ridx::Snapshot::open(scratch.path("index")).unwrap();
    let snapshot = snapshot.filter(&["size_in!=pixels".parse().unwrap()]).unwrap();
    let query = snapshot.query().size_within(0.0);
    assert_eq!(query.search(&in_units("query", 1.0, Units::Metres)).unwrap().hits.len(), 1);
    assert!(query.search(&in_units("query", 1.0, Units::Millimetres)).unwrap().hits.is_empty());
    for refused in [query.search(&shapes[1]), query.search_id("photo")] {
        let message = refused.unwrap_err().to_string();
        assert!(message.contains("photo") && message.contains("pixels"), "{message}");
    }

    let scratch = Scratch::new();
    scratch.index(&Options::new(), &[waves("wave", 1, 128, 1), shapes_of(&[blob(1)])].concat());
    for id in ["wave0", "0"] {
        scratch.refuses(&format!("query index --id {id} --size-within 5"), 1, &["wave0", "series"]);
    }
}
