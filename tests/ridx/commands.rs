//! The command line's promises to scripts and to people.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Scratch, column, hits, project, tsv};

/// `index` holds the 20 series of `a.tsv`.
fn sample() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.tsv", tsv(20, 32, 1));
    scratch.write("b.tsv", tsv(3, 32, 2));
    scratch.run("create index a.tsv", 0);
    scratch
}

fn count(scratch: &Scratch) -> u64 {
    scratch.json("info index")[0]["shapes"].as_u64().unwrap()
}

#[test]
fn json_has_a_line_for_each_query_in_order_with_the_promised_keys() {
    let scratch = sample();
    let lines = scratch.json("query index b.tsv ./a.tsv -k 2 --stats");
    assert_eq!(column(&lines[2..5], "query"), ["b.tsv#2", "a.tsv#0", "a.tsv#1"]);
    let own = json!({"id": "a.tsv#1", "distance": 0.0, "shift": 0, "angle": 0.0, "mirrored": false, "label": "b", "metadata": {}});
    assert_eq!((lines.len(), &hits(&lines[4])[0]), (23, &own));
    for key in
        ["micros", "pages_read", "series_read", "rotation_distances", "inner_distances", "primitive_ops"]
    {
        assert!(lines[0]["stats"][key].as_f64().unwrap() > 0.0, "{key}");
    }
    let info = &scratch.json("info index")[0];
    let keys =
        ["shapes", "segments", "signature", "length", "channels", "metric"].map(|key| info[key].clone());
    assert_eq!(json!(keys), json!([20, 1, "zscore", 32, 1, "l2"]));
    let on_disk = scratch
        .list("index")
        .into_iter()
        .map(|name| scratch.path("index").join(name).metadata().unwrap().len());
    assert_eq!(info["bytes"], on_disk.sum::<u64>());
}

#[test]
fn csv_has_a_row_for_each_hit() {
    let (out, _) = sample().run("query index --id a.tsv#3 -k 50 --format csv", 0);
    assert!(out.starts_with("query,id,distance,shift,angle,mirrored,label,metadata\na.tsv#3,a.tsv#"));
    assert!(out.lines().count() == 20 && !out.contains(",a.tsv#3,"));
}

#[test]
fn an_empty_index_returns_no_hits_and_takes_its_settings_from_the_first_shape() {
    let scratch = sample();
    scratch.run("create empty", 0);
    assert!(scratch.json("query empty b.tsv").iter().all(|answer| hits(answer).is_empty()));
    scratch.run("append empty a.tsv", 0);
    assert_eq!(scratch.json("query empty b.tsv"), scratch.json("query index b.tsv"));
}

#[test]
fn a_folder_can_be_queried_without_an_index() {
    let scratch = Scratch::new();
    scratch.copy(project("examples/leaves"), "leaves");
    scratch.copy(project("examples/mystery.png"), "mystery.png");
    let answer = &scratch.json("query leaves mystery.png -k 3")[0];
    assert_eq!(column(hits(answer), "label"), ["oak"; 3]);
    assert_eq!(scratch.list("."), ["leaves", "mystery.png"]);
}

#[test]
fn create_never_overwrites() {
    let scratch = sample();
    for taken in ["index", "b.tsv", "."] {
        scratch.refuses(&format!("create {taken} b.tsv"), 1, &["already exists"]);
    }
    assert_eq!(count(&scratch), 20);
}

#[test]
fn bad_input_names_its_place_and_changes_nothing() {
    let scratch = sample();
    scratch.write("nan.tsv", tsv(2, 32, 3) + &format!("a\t1\tNaN{}\n", "\t1".repeat(30)));
    scratch.write("inf.tsv", tsv(1, 32, 3) + &format!("a\t-inf{}\n", "\t1".repeat(31)));
    scratch.write("short.tsv", tsv(3, 32, 3) + &tsv(1, 31, 3));
    let files = scratch.list(".");
    for (name, words) in [
        ("nan.tsv", ["line 3", "NaN"]),
        ("inf.tsv", ["line 2", "inf"]),
        ("short.tsv", ["line 4", "31 points"]),
    ] {
        scratch.refuses(&format!("append index b.tsv {name}"), 1, &[name, words[0], words[1]]);
        scratch.refuses(&format!("create new {name}"), 1, &[name, words[0], words[1]]);
    }
    scratch.refuses("append index b.tsv a.tsv", 1, &["a.tsv#0", "already taken"]);
    scratch.refuses("delete index a.tsv#1 a.tsv#99", 1, &["a.tsv#99"]);
    scratch.refuses("query index missing.tsv", 1, &["missing.tsv"]);
    assert_eq!((count(&scratch), scratch.list(".")), (20, files));
}

#[test]
fn wrong_usage_ends_with_status_2() {
    let scratch = sample();
    scratch.run("create l1 a.tsv --metric l1", 0);
    for (line, word) in [
        ("query index", "required"),
        ("query index b.tsv -k 0", "-k"),
        ("query index b.tsv --radius -1", "radius"),
        ("query index b.tsv --max-rotation NaN", "rotation"),
        ("query index b.tsv --dtw 101", "percentage"),
        ("query l1 b.tsv --dtw 5", "l2"),
        ("query index b.tsv --length 64", "fixed"),
        ("query index b.tsv --where area", "area>40"),
        ("create new a.tsv --metric 0.5", "at least 1"),
        ("create new a.tsv --length 4097", "4096"),
    ] {
        scratch.refuses(line, 2, &[word]);
    }
}

#[test]
fn a_length_resamples_and_a_constant_gives_zeros() {
    let scratch = sample();
    scratch.write("flat.tsv", format!("c{}\n", "\t0.1".repeat(50)));
    scratch.run("create mixed a.tsv flat.tsv --length 17", 0);
    let flat =
        ridx::Index::open(scratch.path("mixed")).unwrap().snapshot().unwrap().get("flat.tsv#0").unwrap();
    assert_eq!(flat.unwrap().series, [0.0; 17]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = sample();
    scratch.write("many.tsv", tsv(3000, 32, 4));
    let mut child = scratch
        .command("query index many.tsv")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn replace_takes_the_place_of_all_that_came_from_the_file() {
    let scratch = sample();
    scratch.run("append index b.tsv", 0);
    scratch.write("a.tsv", tsv(4, 32, 9));
    assert!(scratch.run("append index a.tsv --replace", 0).1.contains("replace 20 shapes"));
    assert_eq!(count(&scratch), 7);
    assert_eq!(hits(&scratch.json("query index a.tsv")[2])[0]["distance"], 0.0);
}

#[test]
fn metadata_is_joined_filtered_and_deleted_by() {
    let scratch = sample();
    scratch.write(
        "more.csv",
        "ID;site;depth;dry\r\na.tsv#1;north;2,5;TRUE\r\na.tsv#2;south;10;false\r\nlost.tsv;;;\r\n",
    );
    let (_, said) = scratch.run("create joined a.tsv --metadata more.csv", 0);
    assert!(said.contains("1 row of the metadata matched no shape: lost.tsv (line 4)"), "{said}");
    let found = |filter: &str| scratch.json(&format!("query joined b.tsv -k 30 {filter}")).remove(0);
    assert_eq!(
        hits(&found("--where site=north"))[0]["metadata"],
        json!({"site": "north", "depth": 2.5, "dry": true})
    );
    for (filter, expected) in [
        ("depth>3", 1),
        ("depth>=2.5", 2),
        ("depth<10", 1),
        ("depth<=10 --where dry=false", 1),
        ("site!=north", 19),
        ("label=a", 10),
        ("id=a.tsv#7", 1),
    ] {
        assert_eq!(hits(&found(&format!("--where {filter}"))).len(), expected, "{filter}");
    }
    scratch.refuses("query joined b.tsv --where deep>3", 1, &["\"deep\"", "depth", "site", "label"]);
    assert!(scratch.run("delete joined --where label=a", 0).1.contains("Deleted 10 shapes"));
    assert_eq!(column(hits(&found("")), "label"), ["b"; 10]);
}

#[test]
fn exported_series_are_the_stored_ones() {
    let scratch = sample();
    scratch.run("export index out.npy", 0);
    for (row, answer) in scratch.json("query index out.npy -k 1").iter().enumerate() {
        assert!(
            hits(answer)[0]["id"] == format!("a.tsv#{row}")
                && hits(answer)[0]["distance"].as_f64() < Some(1e-5)
        );
    }
    scratch.run("export index out.csv --where label=b", 0);
    let table = std::fs::read_to_string(scratch.path("out.csv")).unwrap();
    assert!(table.starts_with("id,label,t0,t1,") && table.lines().nth(1).unwrap().starts_with("a.tsv#1,b,"));
    assert_eq!(table.lines().map(|line| line.split(',').count()).collect::<Vec<_>>(), [34; 11]);
    scratch.refuses("export index out.geojsonl", 1, &["no outline"]);
    assert!(!scratch.path("out.geojsonl").exists());
}

#[test]
fn the_same_input_gives_the_same_index_on_any_number_of_threads() {
    let scratch = Scratch::new();
    scratch.write("many.tsv", tsv(3000, 32, 4));
    scratch.copy(project("examples/leaves"), "leaves");
    let [one, four] = [1, 4].map(|threads| {
        scratch.run(
            &format!("create {threads} many.tsv leaves --length 32 --signature zscore --threads {threads}"),
            0,
        );
        std::fs::read(scratch.path(&format!("{threads}/segment-000001.ridx"))).unwrap()
    });
    assert!(one == four);
}

#[test]
fn a_folder_of_shards_is_read_as_one_index() {
    let scratch = sample();
    scratch.write("a.csv", "id,site,depth\na.tsv#1,north,2\n");
    scratch.write("b.csv", "id,zone\nb.tsv#1,south\n");
    scratch.write("shards/.notes", "");
    for name in ["a", "b"] {
        scratch.run(&format!("create shards/{name} {name}.tsv --metadata {name}.csv"), 0);
    }
    scratch.run("create whole a.tsv --metadata a.csv", 0);
    scratch.run("append whole b.tsv --metadata b.csv", 0);
    for command in
        ["query {} b.tsv -k 30", "query {} --id a.tsv#1 --where zone=south", "classify {}", "cluster {}"]
    {
        assert_eq!(
            scratch.json(&command.replace("{}", "shards")),
            scratch.json(&command.replace("{}", "whole"))
        );
    }
    scratch.refuses("append shards b.tsv", 1, &["not a ridx index"]);
    scratch.run("create shards/c b.tsv", 0);
    scratch.refuses("verify shards", 1, &["two shapes have the id"]);
    scratch.run("create shards/d b.tsv --length 16", 0);
    scratch.refuses("query shards b.tsv", 1, &["shards/d", "differ"]);
}

#[test]
fn every_command_has_an_example_and_completions() {
    let scratch = Scratch::new();
    let (help, script) = (scratch.run("--help", 0).0, scratch.run("completions bash", 0).0);
    let commands = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.contains("Print this message"));
    for command in
        commands.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next())
    {
        assert!(
            scratch.run(&format!("{command} --help"), 0).0.contains(&format!("\n  ridx {command} "))
                && script.contains(command)
        );
    }
    assert!(script.contains("--max-rotation"));
}

#[test]
fn replace_keeps_a_folder_s_label_and_empties_what_was_emptied() {
    let scratch = Scratch::new();
    scratch.copy(project("examples/leaves/oak"), "leaves/oak");
    scratch.run("create index leaves", 0);
    image::GrayImage::new(9, 9).save(scratch.path("leaves/oak/2.png")).unwrap();
    scratch.run("append index leaves/oak --replace", 0);
    assert_eq!(column(hits(&scratch.json("query index leaves/oak/1.png")[0]), "label"), ["oak"; 4]);
}

#[test]
fn replace_keeps_the_shapes_of_a_file_that_is_no_longer_understood() {
    let scratch = sample();
    scratch.write("a.tsv", "Moved to the shared drive.\n");
    scratch.run("append index a.tsv b.tsv --replace", 0);
    assert_eq!(count(&scratch), 23);
}

#[test]
fn an_output_never_takes_the_place_of_data() {
    let scratch = sample();
    scratch.write("in/c.csv", tsv(3, 32, 3));
    scratch.write("shards/.keep", "");
    scratch.run("create shards/a a.tsv", 0);
    let state = || {
        let files = ["a.tsv", "in/c.csv", "index/manifest.ridx"]
            .map(|name| std::fs::read(scratch.path(name)).unwrap());
        (files, [".", "in", "index", "shards"].map(|folder| scratch.list(folder)))
    };
    let before = state();
    for (line, cause) in [
        ("query index --html a.tsv b.tsv", "not a web page"),
        ("cluster index --newick a.tsv", "not a tree"),
        ("info index --html index/manifest.ridx", "inside an index"),
        ("export index index/all.csv", "inside an index"),
        ("export shards shards/all.csv", "folder of shards"),
        ("outliers shards --html shards/page.html", "folder of shards"),
        ("distances in/c.csv in/c.csv", "one of the inputs"),
        ("distances in in/c.csv", "one of the inputs"),
        ("info index --html in", "not a regular file"),
        ("distances index new.csv --html absent/page.html", "absent/page.html"),
    ] {
        scratch.refuses(line, 1, &[cause]);
        assert!(state() == before, "{line}");
    }
    for _ in 0..2 {
        scratch.run("cluster in --newick in/tree.out --html in/page.out", 0);
    }
}

#[test]
#[cfg(unix)]
fn an_output_follows_a_link_and_leaves_a_special_file_alone() {
    let scratch = sample();
    scratch.write("site/page.html", "old");
    std::os::unix::fs::symlink("site/page.html", scratch.path("link.html")).unwrap();
    scratch.run("info index --html link.html", 0);
    assert!(scratch.path("link.html").is_symlink());
    assert!(std::fs::read(scratch.path("site/page.html")).unwrap().starts_with(b"<!doctype html>"));

    let _socket = std::os::unix::net::UnixListener::bind(scratch.path("special")).unwrap();
    scratch.refuses("info index --html special", 1, &["not a regular file"]);
    assert!(!scratch.path("special").is_file());
}
