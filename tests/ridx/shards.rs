//! Folders of shards.

use ridx::{Answer, Error, Index, Metric, Options, Shape, Shards, Signature, Snapshot};

use crate::support::{Scratch, hits, project, tsv, waves};

/// The shards `a` and `b`, of so many shapes that a sample of their ids is far from all.
fn two_shards() -> (Scratch, Shards) {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("shards")).unwrap();
    let shards = Shards::open(scratch.path("shards")).unwrap();
    for (name, seed) in [("a", 1), ("b", 2)] {
        shards.add(name, &Options::new(), |writer| writer.add_all(&waves(name, 2000, 16, seed))).unwrap();
    }
    (scratch, shards)
}

fn append(index: std::path::PathBuf, shapes: &[Shape]) {
    let mut writer = Index::open(index).unwrap().writer().unwrap();
    writer.add_all(shapes).unwrap();
    writer.commit().unwrap();
}

#[test]
fn stray_files_among_shards_are_passed_over_by_name() {
    let (scratch, _) = two_shards();
    let before = scratch.json("query shards --id a1");
    scratch.copy(project("examples/mystery.png"), "shards/stray.png");
    scratch.write("shards/old/notes.txt", "notes");
    assert_eq!(scratch.json("query shards --id a1"), before);
    assert!(scratch.run("query shards --id a1", 0).1.contains("stray.png"));
    assert_eq!(scratch.json("info shards")[0]["shapes"], 4000);
}

#[test]
fn one_index_beside_files_of_shapes_could_be_meant_either_way() {
    let scratch = Scratch::new();
    scratch.write("folder/a.tsv", tsv(5, 16, 1));
    scratch.write("folder/Thumbs.db", "");
    scratch.run("create folder/index folder/a.tsv", 0);
    scratch.refuses("query folder folder/a.tsv", 1, &["folder/index", "folder/a.tsv"]);
    std::fs::rename(scratch.path("folder/a.tsv"), scratch.path("a.tsv")).unwrap();
    assert_eq!(hits(&scratch.json("query folder a.tsv")[0]).len(), 5);
}

#[test]
fn a_copied_shard_is_refused_even_after_it_has_changed() {
    let (scratch, _) = two_shards();
    scratch.copy(scratch.path("shards/a"), "shards/backup");
    let words = ["two shapes have the id", "shards/backup", "shards/a"];
    scratch.refuses("query shards --id b1", 1, &words);
    append(scratch.path("shards/backup"), &waves("c", 3000, 16, 3));
    scratch.run("delete shards/backup --where id<a15", 0);
    scratch.refuses("info shards", 1, &words);
}

#[test]
fn an_id_that_two_shards_share_is_never_two_hits() {
    let (scratch, _) = two_shards();
    let shape = &waves("a", 2, 16, 1)[1];
    append(scratch.path("shards/b"), std::slice::from_ref(shape));
    let error = Snapshot::open(scratch.path("shards")).unwrap().query().k(1).search(shape).unwrap_err();
    assert!(error.to_string().contains("two shapes have the id \"a1\""), "{error}");
}

#[test]
fn a_snapshot_knows_of_every_commit_whatever_the_clock_says() {
    let (scratch, shards) = two_shards();
    let mut whole = shards.snapshot().unwrap();
    let one = Snapshot::open(scratch.path("shards/a")).unwrap();
    let mut expect = |count: usize| {
        assert!(!whole.is_current());
        whole = whole.refreshed().unwrap();
        assert!(whole.is_current() && whole.len() == count);
    };
    append(scratch.path("shards/b"), &waves("c", 1, 16, 3));
    expect(4001);
    shards.add("d", &Options::new(), |writer| writer.add_all(&waves("d", 2, 16, 4))).unwrap();
    expect(4003);
    assert!(one.is_current());

    // Another index in its place, at the same generation.
    std::fs::remove_dir_all(scratch.path("shards/a")).unwrap();
    shards.add("a", &Options::new(), |writer| writer.add_all(&waves("a", 7, 16, 5))).unwrap();
    expect(10 + 2000);
    assert!(!one.is_current());
}

#[test]
fn a_new_shard_takes_the_others_settings_and_appears_only_if_it_fits() {
    let scratch = Scratch::new();
    let shards = Shards::open(scratch.path("")).unwrap();
    let add = |name: &str, options: Options, shapes: Vec<Shape>| {
        shards.add(name, &options, |writer| writer.add_all(&shapes))
    };
    add("a", Options::new().signature(Signature::Raw).metric(Metric::L1), waves("a", 2000, 16, 1)).unwrap();
    add("b", Options::new(), waves("b", 5, 16, 2)).unwrap();
    assert_eq!(Snapshot::open(scratch.path("b")).unwrap().info().metric, Metric::L1);

    let mut one_taken = waves("c", 2000, 16, 3);
    one_taken[1234].id = "a1".to_owned();
    let refusals = [
        (add("c", Options::new().metric(Metric::L2), waves("c", 5, 16, 3)), "in the metric"),
        (add("c", Options::new(), waves("c", 5, 20, 3)), "in the length"),
        (add("c", Options::new(), one_taken), "already holds \"a1\""),
        (add("b", Options::new(), waves("c", 5, 16, 3)), "already exists"),
        (add("../c", Options::new(), waves("c", 5, 16, 3)), "name"),
    ];
    for (outcome, words) in refusals {
        assert!(outcome.unwrap_err().to_string().contains(words), "{words}");
    }
    assert_eq!(scratch.list(""), ["a", "b"]);
    assert!(matches!(Shards::open(scratch.path("a")), Err(Error::Input { .. })));
}

#[test]
fn of_shards_that_race_with_the_same_ids_at_most_one_stays() {
    for _ in 0..20 {
        let scratch = Scratch::new();
        let shards = Shards::open(scratch.path("")).unwrap();
        let together = std::sync::Barrier::new(2);
        let add = |name: &str| {
            shards.add(name, &Options::new(), |writer| {
                together.wait();
                writer.add_all(&waves("s", 3, 16, 1))
            })
        };
        let outcomes = std::thread::scope(|scope| {
            let rival = scope.spawn(|| add("b"));
            [add("a"), rival.join().unwrap()]
        });
        let added = outcomes.iter().filter(|outcome| outcome.is_ok()).count();
        assert!(added <= 1 && scratch.list("").len() == added, "{outcomes:?}");
    }
}

#[test]
fn the_answers_of_shards_merge_into_that_of_all() {
    let (_scratch, shards) = two_shards();
    let shape = &waves("q", 1, 16, 9)[0];
    let mut merged = Answer::default();
    for path in shards.list().unwrap().shards {
        let shard = Snapshot::open(path).unwrap();
        let radius = merged.last_of(7).unwrap_or(f64::INFINITY);
        merged.merge(shard.query().k(7).radius(radius).search(shape).unwrap(), 7).unwrap();
    }
    assert_eq!(merged.hits, shards.snapshot().unwrap().query().k(7).search(shape).unwrap().hits);
    assert!(merged.clone().merge(merged, 7).is_err());
}

#[test]
fn sizes_are_not_compared_across_shards_in_other_units() {
    let scratch = Scratch::new();
    scratch.write("plate.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="9mm" height="9mm" viewBox="0 0 9 9"><path d="M1 1h5v3z"/></svg>"#);
    scratch.copy(project("examples/mystery.png"), "leaf.png");
    for (folder, signature) in [("plain", "multiscale"), ("raw", "raw")] {
        scratch.write(&format!("{folder}/.keep"), "");
        scratch.run(&format!("create {folder}/a plate.svg --signature {signature}"), 0);
        scratch.run(&format!("create {folder}/b leaf.png --signature {signature}"), 0);
    }
    assert_eq!(hits(&scratch.json("query plain leaf.png")[0]).len(), 2);
    scratch.refuses("query plain leaf.png --where area>5", 1, &["area", "plain/b", "plain/a"]);
    scratch.refuses("query raw leaf.png", 1, &["in the units"]);
}
