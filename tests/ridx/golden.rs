//! An index that format version 1 wrote. It must open, whole, in every later release.

use ridx::{Index, Method, Options, Shape};

use crate::support::{Scratch, ids, project, turn};

fn shape(number: u32) -> Shape {
    let (a, b) = (f64::from(number % 4), f64::from(number / 4));
    let points =
        [[0.0, 0.0], [6.0 + a, 0.0], [6.0 + a, 2.0], [2.0, 2.0 + b / 2.0], [2.0, 4.0 + b], [0.0, 5.0]];
    let shape = Shape::outline(format!("plan.svg#{number}"), points).with_source("plan.svg").with_label("L");
    shape.with_field("number", number).with_field("even", number.is_multiple_of(2)).with_field("note", "é")
}

#[test]
#[ignore = "rewrites the fixture, which only a format that is not yet released may do"]
fn write_the_golden_index() {
    let scratch = Scratch::new();
    let index = scratch
        .index(&Options::new().length(32).centres(2).polynomial(4), &(0..12).map(shape).collect::<Vec<_>>());
    let mut writer = index.writer().unwrap();
    writer.delete("plan.svg#2").and_then(|()| writer.commit()).unwrap();
    std::fs::create_dir_all(project("tests/golden/v1")).unwrap();
    for name in scratch.list("index").iter().filter(|name| name.ends_with(".ridx")) {
        std::fs::copy(scratch.path("index").join(name), project("tests/golden/v1").join(name)).unwrap();
    }
}

#[test]
fn version_1_opens_answers_and_takes_changes() {
    let scratch = Scratch::new();
    scratch.copy(project("tests/golden/v1"), "index");
    let index = Index::open(scratch.path("index")).unwrap();
    assert_eq!(
        index.verify().map(|info| (info.shapes, info.deleted, info.channels)).unwrap(),
        (11, 1, Some(6))
    );

    let snapshot = index.snapshot().unwrap();
    let stored = snapshot.require("plan.svg#5").unwrap();
    assert_eq!(
        ["number", "even", "note", "source"].map(|name| stored.metadata[name].to_string()),
        ["5", "false", "é", "plan.svg"]
    );
    let ridx::Geometry::Outline(outline) = shape(5).geometry else { unreachable!() };
    let copy = Shape::outline("copy", outline.points.iter().map(|&point| turn(point, 90.0)));
    for query in Method::EXACT
        .into_iter()
        .chain([Method::Polynomial])
        .map(|method| snapshot.query().method(method))
        .chain([snapshot.query().dtw(10.0)])
    {
        let best = &query.search(&copy).unwrap().hits[0];
        assert!(best.id == stored.id && best.distance < 1e-5 && best.angle == 90.0, "{best:?}");
    }

    let mut writer = index.writer().unwrap();
    writer.add(&shape(12)).and_then(|()| writer.commit()).unwrap();
    assert_eq!(ids(&index.snapshot().unwrap()), [ids(&snapshot), vec!["plan.svg#12".to_owned()]].concat());
}
