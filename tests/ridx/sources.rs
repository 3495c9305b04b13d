//! An index knows its files, however their paths are typed, and remembers how each was read.

use std::fs;

use ridx::{Index, Options, Shape, StoredShape, Value};
use serde_json::json;

use crate::support::{Scratch, blob, measure, names, project, tsv};

fn stored(scratch: &Scratch, index: &str) -> Vec<StoredShape> {
    Index::open(scratch.path(index)).unwrap().snapshot().unwrap().shapes().map(Result::unwrap).collect()
}

fn shape(scratch: &Scratch, id: &str) -> StoredShape {
    Index::open(scratch.path("index")).unwrap().snapshot().unwrap().get(id).unwrap().expect(id)
}

fn outline(seed: u64) -> String {
    blob(seed).iter().map(|[x, y]| format!("{x} {y}\n")).collect()
}

fn with_leaves(folder: &str) -> Scratch {
    let scratch = Scratch::new();
    for (seed, name) in (0..).zip(["elm/1.txt", "elm/2.txt", "oak/1.txt"]) {
        scratch.write(&format!("{folder}/{name}"), outline(seed));
    }
    scratch
}

/// Runs a command in a subfolder, and returns its standard error.
#[track_caller]
fn run_in(scratch: &Scratch, folder: &str, line: &str, status: i32) -> String {
    let output = scratch.command(line).current_dir(scratch.path(folder)).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "ridx {line}\n{errors}");
    errors
}

/// Each has two parts, and a width of its own.
fn plots(codes: impl IntoIterator<Item = u32>, height: u32) -> String {
    let plot = |code: u32| {
        let part = |left: u32, high: u32| {
            let right = left + 10 + code;
            json!([[[left, 1000], [right, 1000], [right, 1000 + high], [left, 1000 + high], [left, 1000]]])
        };
        let geometry = json!({"type": "MultiPolygon", "coordinates": [part(1000, height), part(2000, 2)]});
        json!({"type": "Feature", "properties": {"code": code, "use": "farm"}, "geometry": geometry})
    };
    json!({"type": "FeatureCollection", "features": Vec::from_iter(codes.into_iter().map(plot))}).to_string()
}

const LEAVES: [&str; 3] = ["leaves/elm/1.txt#0", "leaves/elm/2.txt#0", "leaves/oak/1.txt#0"];

#[test]
fn a_file_is_the_same_however_its_path_is_typed() {
    let scratch = with_leaves("leaves");
    let whole = scratch.path("leaves").display().to_string();
    assert!(scratch.run(&format!("create index leaves {whole}"), 0).1.contains("3 (given twice)"));
    let mut spellings =
        vec![&*whole, "leaves/.", "./leaves//", "leaves/oak/..", "leaves/elm leaves/oak/1.txt"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("leaves", scratch.path("link")).unwrap();
        spellings.push("link");
    }
    for typed in spellings {
        scratch.refuses(&format!("append index {typed}"), 1, &["leaves/elm/1.txt", "already taken"]);
        scratch.run(&format!("append index {typed} --replace"), 0);
        let mut shapes = stored(&scratch, "index");
        shapes.sort_by(|a, b| a.id.cmp(&b.id));
        assert_eq!(names(&shapes), LEAVES, "{typed}");
        assert_eq!(shapes[2].label.as_deref(), Some("oak"));
    }
    run_in(&scratch, "leaves/oak", "append ../../index 1.txt --replace", 0);
    assert_eq!(stored(&scratch, "index").len(), 3);
    scratch.run("verify index", 0);
}

#[test]
fn two_files_of_one_name_are_two_files() {
    for replace in ["", "--replace"] {
        let scratch = with_leaves("leaves");
        run_in(&scratch, "leaves/elm", "create ../../index 1.txt", 0);
        let said = run_in(&scratch, "leaves/oak", &format!("append ../../index 1.txt {replace}"), 0);
        assert!(said.contains("apart from others in the index: oak/1.txt"), "{said}");
        let elm = shape(&scratch, "1.txt#0");

        scratch.write("leaves/oak/1.txt", outline(9));
        run_in(&scratch, "leaves/oak", "append ../../index 1.txt --replace", 0);
        assert_eq!(names(&stored(&scratch, "index")), ["1.txt#0", "oak/1.txt#0"]);
        assert_eq!(shape(&scratch, "1.txt#0").series, elm.series);
        assert_eq!(shape(&scratch, "oak/1.txt#0").series, scratch.read("leaves/oak/1.txt")[0].series);
    }
}

#[test]
fn files_and_their_index_may_move_together_or_apart() {
    let scratch = with_leaves("a/leaves");
    let move_to = |from: &str, to: &str| {
        fs::create_dir_all(scratch.path(to).parent().unwrap()).unwrap();
        fs::rename(scratch.path(from), scratch.path(to)).unwrap();
    };
    scratch.write("a/sites.csv", "file,site\noak/1.txt,hill\n");
    run_in(&scratch, "a", "create index leaves --metadata sites.csv", 0);
    let replace = |from: &str, index: &str, input: &str| {
        run_in(&scratch, from, &format!("append {} {input} --replace", scratch.path(index).display()), 0);
        let shapes = stored(&scratch, index);
        assert_eq!(names(&shapes), LEAVES);
        assert_eq!(shapes[2].metadata["site"], "hill".into());
    };
    move_to("a", "deep/b");
    replace(".", "deep/b/index", "deep/b/leaves");
    move_to("deep/b/index", "c/index");
    replace(".", "c/index", "deep/b/leaves");
    // Its unchanged neighbours show that a changed file has moved too.
    move_to("deep/b/leaves", "d/leaves");
    scratch.write("d/leaves/elm/1.txt", outline(9));
    replace("d", "c/index", "leaves");
}

#[test]
fn a_file_that_is_renamed_replaces_itself() {
    let scratch = with_leaves("leaves");
    scratch.run("create index leaves", 0);
    fs::rename(scratch.path("leaves"), scratch.path("new")).unwrap();
    fs::rename(scratch.path("new/elm/2.txt"), scratch.path("new/oak/3.txt")).unwrap();
    scratch.write("new/oak/1.txt", outline(9));
    scratch.refuses("append index new", 1, &["already taken"]);
    assert!(scratch.run("append index new --replace", 0).1.contains("Knew 3 files again"));
    assert_eq!(names(&stored(&scratch, "index")), ["new/elm/1.txt#0", "new/oak/1.txt#0", "new/oak/3.txt#0"]);
    assert_eq!(shape(&scratch, "new/oak/3.txt#0").label.as_deref(), Some("oak"));
}

#[test]
fn one_file_may_be_several_sources() {
    let scratch = Scratch::new();
    scratch.write("a.json", plots(0..1, 10));
    scratch.run("create index a.json --id-prefix whole/", 0);
    scratch.run("append index a.json --id-prefix parts/ --objects all", 0);
    scratch.write("a.json", plots(0..2, 10));
    scratch.run("append index a.json --replace", 0);
    assert_eq!(stored(&scratch, "index").len(), 2 + 4);
}

#[test]
fn what_was_said_of_other_records_is_not_forced_on_new_ones() {
    let scratch = Scratch::new();
    scratch.write("maps/a.wkt", "POLYGON ((500000 5500000, 500010 5500000, 500010 5500020, 500000 5500000))");
    scratch.run("create index maps --crs EPSG:25832", 0);
    scratch.write(
        "maps/b.json",
        json!({"type": "Polygon", "coordinates": [[[9, 50], [10, 50], [9, 51]]]}).to_string(),
    );
    scratch.refuses("append index maps --replace", 1, &["b.json", "EPSG:25832", "--afresh"]);

    scratch.write("plots.json", plots(0..3, 10));
    scratch.write("owners.csv", "id,owner\nplots.json#0,Ada\nplots.json#1,Bo\n");
    scratch.run("create owned plots.json --metadata owners.csv", 0);
    fs::remove_file(scratch.path("owners.csv")).unwrap();
    scratch.write("plots.json", plots(1..3, 10));
    scratch.refuses("append owned plots.json --replace", 1, &["plots.json", "cannot be kept"]);
}

#[test]
fn a_key_stands_for_every_part_of_its_record() {
    let scratch = Scratch::new();
    scratch.write("all.json", plots(0..2, 10));
    scratch.run("create index all.json --key code --objects all --id-prefix p", 0);
    scratch.write("diff.json", plots(0..2, 20));
    scratch.run("append index diff.json --replace --objects largest", 0);
    assert_eq!(names(&stored(&scratch, "index")), ["p0", "p1"]);
    scratch.refuses("export index all.json", 1, &["the index was made from this file"]);
    scratch.run("append index all.json --replace", 0);
    assert_eq!(names(&stored(&scratch, "index")), ["p0#0", "p0#1", "p1#0", "p1#1"]);
}

#[test]
fn a_file_is_not_replaced_by_a_stranger_with_its_name() {
    let scratch = with_leaves("card");
    run_in(&scratch, "card/elm", "create ../../index 1.txt", 0);
    fs::remove_dir_all(scratch.path("card/elm")).unwrap();
    let said = run_in(&scratch, "card/oak", "append ../../index 1.txt --replace", 1);
    assert!(said.contains("source=\"1.txt\"") && said.contains("--id-prefix"), "{said}");
    run_in(&scratch, "card/oak", "append ../../index 1.txt", 0);
    assert_eq!(stored(&scratch, "index").len(), 2);
}

#[test]
fn a_source_of_format_1_is_known_by_any_likely_name() {
    let scratch = with_leaves("leaves");
    let old = Shape::outline("leaves/oak/1.txt#0", blob(5)).with_source("leaves/oak/1.txt");
    scratch.write("old.csv", tsv(1, 8, 1));
    scratch.index(&Options::new(), &[old, Shape::outline("old.csv#0", blob(6)).with_source("old.csv")]);
    run_in(&scratch, "leaves", "export ../index ../old.csv", 1);
    run_in(&scratch, "leaves", "append ../index oak/1.txt --replace", 0);
    assert_eq!(names(&stored(&scratch, "index")), ["old.csv#0", "leaves/oak/1.txt#0"]);
}

#[test]
fn a_file_is_read_again_as_it_was_read_before() {
    let scratch = Scratch::new();
    scratch.write("plots.json", plots(0..2, 10));
    scratch.write("owners.csv", "file,owner\nplots.json,Ada\nother.json,Bo\n");
    scratch.run("create index plots.json --objects all --id-from code --label owner --metadata owners.csv --id-prefix a:", 0);
    scratch.write("wing.csv", format!("p,q\n{}", outline(1).replace(' ', ",")));
    scratch.run("append index wing.csv --columns x=q,y=p --coordinates image", 0);
    let before = stored(&scratch, "index");
    assert!(
        before.len() == 5 && before[0].id == "a:plots.json#0#0" && before[0].label.as_deref() == Some("Ada")
    );
    let described = |shapes: &[StoredShape]| format!("{shapes:?}");

    let (_, said) = scratch.run("append index plots.json wing.csv --replace", 0);
    assert!(
        said.contains("as before") && said.contains("--objects all") && !said.contains("matched no"),
        "{said}"
    );
    assert_eq!(described(&stored(&scratch, "index")), described(&before));

    // Without their table, the fields are those of the shapes that are replaced.
    fs::remove_file(scratch.path("owners.csv")).unwrap();
    for _ in 0..2 {
        scratch.run("append index plots.json wing.csv --replace", 0);
        let mut shapes = stored(&scratch, "index");
        shapes.sort_by(|a, b| a.id.cmp(&b.id));
        assert_eq!(described(&shapes), described(&before));
    }

    scratch.run("append index plots.json --replace --objects largest", 0);
    scratch.run("append index plots.json --replace", 0);
    assert_eq!(stored(&scratch, "index").len(), 3);
    scratch.refuses("append index wing.csv --replace --afresh", 1, &["--columns"]);
}

#[test]
fn a_new_file_takes_only_the_options_that_any_file_can() {
    let scratch = Scratch::new();
    scratch.write("maps/a.json", plots(0..1, 10));
    scratch.run("create index maps --objects all --label use --coordinates image", 0);
    scratch.write("maps/b.json", plots(1..2, 10));
    scratch.write("c.json", plots(2..3, 10));
    scratch.write("d.txt", outline(1));
    scratch.run("append index maps/b.json c.json", 0);
    scratch.run("append index d.txt", 0);
    let frame = |id: &str| shape(&scratch, id).outline.unwrap().frame.to_string();
    assert_eq!([frame("maps/b.json#0#1"), frame("c.json#0#1")], ["image", "planar"]);
    assert_eq!(shape(&scratch, "c.json#0#1").label.as_deref(), Some("farm"));
}

#[test]
fn a_subfolder_labels_its_files_when_it_is_given_by_itself() {
    let scratch = Scratch::new();
    scratch.copy(project("examples/leaves/maple"), "photos/maple");
    scratch.run("create index photos", 0);
    let files = [
        "photos/oak/1.txt",
        "photos/ash/1.txt",
        "photos/1.txt",
        "new/elm/1.txt",
        "new/maple/1.txt",
        "new/1.txt",
    ];
    files.iter().for_each(|file| scratch.write(file, outline(1)));
    scratch
        .run("append index photos/oak/ photos/ash/1.txt photos/1.txt new/elm new/maple/1.txt new/1.txt", 0);
    let labels = || files.map(|file| shape(&scratch, &format!("{file}#0")).label.unwrap_or_default());
    assert_eq!(labels(), ["oak", "ash", "", "elm", "maple", ""]);
    scratch.run(&format!("append index {} --replace", files.join(" ")), 0);
    assert_eq!(labels(), ["oak", "ash", "", "elm", "maple", ""]);

    scratch.run("create unlabelled photos/maple", 0);
    scratch.run("append unlabelled new/elm", 0);
    assert!(stored(&scratch, "unlabelled").iter().all(|shape| shape.label.is_none()));
}

#[test]
fn a_key_updates_the_shapes_that_a_diff_names_and_no_others() {
    for (diff, options) in [("diff.json", "--key code"), ("diff.json", ""), ("all.json", "")] {
        let scratch = Scratch::new();
        scratch.write("all.json", plots(0..100, 10));
        scratch.run("create index all.json --key code", 0);
        scratch.write(diff, plots([3, 50, 99], 20));
        scratch.run(&format!("append index {diff} --replace {options}"), 0);
        assert_eq!(stored(&scratch, "index").len(), 100);
        assert_eq!(["49", "50"].map(|id| measure(&shape(&scratch, id), "area").round()), [590.0, 1200.0]);
        assert_eq!(shape(&scratch, "50").metadata["code"], Value::Integer(50));
    }
}

#[test]
fn no_output_replaces_a_file_that_the_index_was_made_from() {
    let scratch = Scratch::new();
    scratch.write("a/data/series.csv", tsv(5, 16, 1));
    scratch.write("a/sites.csv", "file,site\nseries.csv,hill\n");
    fs::create_dir(scratch.path("a/shards")).unwrap();
    run_in(&scratch, "a", "create shards/one data --metadata sites.csv", 0);
    fs::rename(scratch.path("a"), scratch.path("b")).unwrap();
    let mut sources = vec!["b/data/series.csv", "b/data/../sites.csv"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("b/data/series.csv", scratch.path("link.csv")).unwrap();
        sources.push("link.csv");
    }
    for command in ["export b/shards/one", "distances b/shards/one", "export b/shards", "distances b/shards"]
    {
        for source in &sources {
            scratch.refuses(&format!("{command} {source}"), 1, &["the index was made from this file"]);
        }
        scratch.run(&format!("{command} series.csv"), 0);
    }
    assert_eq!(fs::read_to_string(scratch.path("b/data/series.csv")).unwrap(), tsv(5, 16, 1));
}

#[test]
fn a_source_is_guarded_after_it_is_renamed_and_after_its_shapes_have_gone() {
    let scratch = Scratch::new();
    scratch.write("gone.csv", tsv(5, 16, 1));
    scratch.write("old.csv", tsv(5, 16, 2));
    scratch.run("create index gone.csv old.csv", 0);
    scratch.run("delete index --where source=gone.csv", 0);
    scratch.run("compact index", 0);
    fs::copy(scratch.path("old.csv"), scratch.path("copy.csv")).unwrap();
    scratch.run("export index copy.csv", 0);
    fs::rename(scratch.path("old.csv"), scratch.path("new.csv")).unwrap();
    for source in ["gone.csv", "new.csv"] {
        scratch.refuses(&format!("export index {source}"), 1, &["the index was made from this file"]);
    }
}

#[test]
fn standard_input_does_not_replace_what_an_earlier_one_gave() {
    let scratch = Scratch::new();
    scratch.write("first.tsv", tsv(5, 16, 1));
    scratch.write("second.tsv", tsv(2, 16, 2));
    let pipe = |file: &str, line: &str| {
        let input = fs::File::open(scratch.path(file)).unwrap();
        let is_done = scratch.command(line).stdin(input).output().unwrap().status.success();
        (is_done, scratch.json("info index")[0]["shapes"].as_u64().unwrap())
    };
    assert_eq!(pipe("first.tsv", "create index - --as series"), (true, 5));
    assert_eq!(pipe("second.tsv", "append index - --as series --replace"), (false, 5));
    for _ in 0..2 {
        assert_eq!(pipe("second.tsv", "append index - --as series --replace --id-prefix b/"), (true, 7));
    }
}
