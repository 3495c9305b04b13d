//! `ridx learn`: that it gains where there is something to learn, and never flatters itself.

use fastrand::Rng;
use ridx::{Index, Options, Shape, Signature, Snapshot};

use crate::detailed::toothed;
use crate::support::{Scratch, blob, shared};

/// Leaves whose label shows only in a faint wave of the margin, beside a width that varies far more.
fn leaves(count: usize, seed: u64) -> Vec<Shape> {
    let mut random = Rng::with_seed(seed);
    let leaf = |number: usize| {
        let (label, teeth) = [("few", 9), ("many", 10)][number % 2];
        let ring = toothed(0.2 + 0.7 * random.f64(), teeth, 0.002 + 0.006 * random.f64(), 6.0 * random.f64());
        Shape::outline(format!("{seed}-{number}"), ring).with_label(label)
    };
    (0..count).map(leaf).collect()
}

/// Blobs whose labels mean nothing. Each is there `copies` times, with one value of `plant`.
fn labelled_by_chance(count: u64, copies: u64) -> Vec<Shape> {
    let shape = |number: u64| {
        let plant = number / copies;
        let label = ["a", "b", "c", "d"][plant as usize % 4];
        Shape::outline(number.to_string(), blob(plant)).with_label(label).with_field("plant", plant as i64)
    };
    (0..count * copies).map(shape).collect()
}

fn share_right(snapshot: &Snapshot, group: Option<&str>) -> f64 {
    let confusion = snapshot.query().classifier().unwrap().leave_one_out(group).unwrap();
    (confusion.total - confusion.mistakes.len()) as f64 / confusion.total as f64
}

fn traits_of(index: &Index) -> Vec<Vec<f32>> {
    index.snapshot().unwrap().shapes().map(|shape| shape.unwrap().traits).collect()
}

#[test]
fn what_is_learned_names_new_shapes_and_can_be_forgotten() {
    let scratch = Scratch::new();
    let index = scratch.index(&Options::new(), &leaves(60, 1));
    let path = index.path().display();
    let standard = traits_of(&index);
    let unlearned = index.snapshot().unwrap();
    let before = share_right(&unlearned, None);

    let report = scratch.json(&format!("learn {path}")).remove(0);
    let learned = index.snapshot().unwrap();
    assert!(learned.info().learned && index.verify().is_ok());
    assert_eq!(report["before"], before);
    assert_eq!(report["after"], share_right(&learned, None));
    assert!(report["after"].as_f64().unwrap() > before + 0.05, "{report}");
    assert_eq!(scratch.json(&format!("learn {path}"))[0], report);

    let new = leaves(100, 2);
    let named_rightly = |snapshot: &Snapshot| {
        let classifier = snapshot.query().classifier().unwrap();
        new.iter().filter(|leaf| classifier.classify(leaf).unwrap().label == leaf.label).count()
    };
    let counts = [named_rightly(&unlearned), named_rightly(&learned)];
    assert!(counts[1] >= counts[0] + 5, "{counts:?}");
    let mut writer = index.writer().unwrap();
    writer.add(&new[0]).unwrap();
    writer.commit().unwrap();
    for leaf in [&new[0], &leaves(1, 1)[0]] {
        assert_eq!(index.snapshot().unwrap().query().search(leaf).unwrap().hits[0].distance, 0.0);
    }

    scratch.run(&format!("learn {path} --forget"), 0);
    assert_eq!(scratch.json(&format!("info {path}"))[0]["learned"], false);
    assert_eq!(traits_of(&index)[..60], standard);
}

#[test]
fn labels_that_mean_nothing_are_not_named_by_having_been_seen() {
    for (copies, group) in [(1, None), (3, Some("plant"))] {
        let scratch = Scratch::new();
        let index = scratch.index(&Options::new(), &labelled_by_chance(48, copies));
        let mut writer = index.writer().unwrap();
        let weights = writer.before().fit(&writer.before().addresses()).unwrap().unwrap();
        writer.learn(&weights).unwrap();
        writer.commit().unwrap();

        let snapshot = index.snapshot().unwrap();
        let is_beside_own_label = |number: &u64| {
            let id = (number * copies).to_string();
            let other_plant = snapshot.query().k(copies as usize).search_id(&id).unwrap().hits.pop().unwrap();
            other_plant.label == snapshot.require(&id).unwrap().label
        };
        let flattered = (0..48).filter(is_beside_own_label).count() as f64 / 48.0;
        let honest = share_right(&snapshot, group);
        assert!(flattered > 0.6 && honest < 0.45, "{flattered} and {honest}");
    }
}

#[test]
fn nothing_changes_without_a_gain_or_after_a_refusal() {
    let scratch = Scratch::new();
    let index = scratch.index(&Options::new(), &labelled_by_chance(8, 2));
    let manifest = || std::fs::read(index.path().join("manifest.ridx")).unwrap();
    let untouched = manifest();
    let path = index.path().display();
    let report = scratch.json(&format!("learn {path}")).remove(0);
    assert!(report["before"] == 1.0 && report["changed"] == false, "{report}");
    scratch.run(&format!("learn {path} --forget"), 0);
    scratch.refuses(&format!("learn {path} --where label=a"), 1, &["two labels"]);
    scratch.refuses(&format!("learn {path} --group plnt"), 1, &["plnt"]);
    assert_eq!(manifest(), untouched);

    let scratch = Scratch::new();
    let index = scratch.index(&Options::new().signature(Signature::Multiscale), &leaves(4, 1));
    scratch.refuses(&format!("learn {}", index.path().display()), 1, &["detailed", "multiscale"]);
}

#[test]
fn leave_one_out_does_not_learn_from_shapes_that_the_index_did_not() {
    let scratch = Scratch::new();
    let index = scratch.index(&Options::new(), &labelled_by_chance(24, 1));
    let mut writer = index.writer().unwrap();
    let weights = writer.before().fit(&writer.before().addresses()).unwrap().unwrap();
    writer.learn(&weights).unwrap();
    let later = leaves(60, 1);
    writer.add_all(&later).unwrap();
    writer.commit().unwrap();

    let snapshot = index.snapshot().unwrap();
    let is_wrong =
        |leaf: &&Shape| snapshot.query().k(1).search_id(&leaf.id).unwrap().hits[0].label != leaf.label;
    let as_stored = later.iter().filter(is_wrong).count();
    let mistakes = snapshot.query().classifier().unwrap().leave_one_out(None).unwrap().mistakes;
    let reported = mistakes.iter().filter(|mistake| mistake.id.contains('-')).count();
    assert!(as_stored >= 10 && reported.abs_diff(as_stored) <= 6, "{reported} and {as_stored}");
}

#[test]
fn one_group_that_holds_every_shape_is_refused() {
    let scratch = Scratch::new();
    let shapes: Vec<Shape> = leaves(8, 1).into_iter().map(|leaf| leaf.with_field("site", "Kew")).collect();
    let index = scratch.index(&Options::new(), &shapes);
    for command in ["learn", "classify"] {
        scratch.refuses(&format!("{command} {} --group site", index.path().display()), 1, &["the same site"]);
    }
}

#[test]
fn shards_must_have_learned_alike() {
    let scratch = Scratch::new();
    for (name, seed) in [("a", 1), ("b", 2)] {
        let mut writer = ridx::Writer::create(scratch.path(name), &Options::new()).unwrap();
        writer.add_all(&leaves(40, seed)).unwrap();
        writer.commit().unwrap();
    }
    let both = Snapshot::open(scratch.path("")).unwrap();
    let weights = both.fit(&both.addresses()).unwrap().unwrap();
    let teach = |name| {
        let mut writer = Index::open(scratch.path(name)).unwrap().writer().unwrap();
        writer.learn(&weights).unwrap();
        writer.commit().unwrap();
    };
    teach("a");
    assert!(Snapshot::open(scratch.path("")).unwrap_err().to_string().contains("learned weights"));
    teach("b");
    let both = Snapshot::open(scratch.path("")).unwrap();
    assert_eq!(both.query().search(&leaves(1, 2)[0]).unwrap().hits[0].distance, 0.0);
    let share = share_right(&both, None);
    assert!(share > 0.7, "{share}");
}

#[test]
fn leaves_and_hearts_are_named_as_the_manual_says() {
    let (Some(leaves), Some(hearts)) = (shared("leaves"), shared("morphometrics/hearts.csv")) else { return };
    let scratch = Scratch::new();
    for (name, input, before, after) in [("leaves", leaves, 0.96, 0.98), ("hearts", hearts, 0.74, 0.85)] {
        scratch.run(&format!("create {name} {}", input.display()), 0);
        let report = scratch.json(&format!("learn {name} --mirror")).remove(0);
        assert!(
            report["before"].as_f64().unwrap() >= before && report["after"].as_f64().unwrap() >= after,
            "{name}: {report}"
        );
    }
}
