//! Ids and labels: repeated ids, keys, and the options of a collection that is read for one query.

use serde_json::{Value, json};

use crate::inputs::feature;
use crate::support::{Scratch, blob, column, hits, names};

/// A feature for each id, whose field `code` holds it too.
fn layer(ids: &[Value], seed: u64) -> String {
    let feature = |(id, seed): (&Value, u64)| {
        let mut feature = feature(blob(seed), json!({"code": id, "seed": seed}));
        feature["id"] = id.clone();
        feature
    };
    json!({"type": "FeatureCollection", "features": ids.iter().zip(seed..).map(feature).collect::<Vec<_>>()})
        .to_string()
}

#[test]
fn an_id_that_repeats_within_a_file_is_told_apart_and_reported() {
    let scratch = Scratch::new();
    scratch.write("a.json", layer(&[json!(-99), json!(4), json!(-99), json!(-99)], 0));
    for options in ["", "--id-from code"] {
        assert_eq!(
            names(&scratch.read(&format!("a.json {options}"))),
            ["a.json#-99", "a.json#4", "a.json#-99@2", "a.json#-99@3"]
        );
    }
    assert!(scratch.run("create index a.json", 0).1.contains("in 2 records: a.json#-99@2, a.json#-99@3"));
    scratch.refuses("create other a.json --key code", 1, &["a.json", "record", "-99"]);
    scratch.write("a.json", layer(&[Value::Null, json!(0), json!(3), Value::Null], 0));
    assert_eq!(names(&scratch.read("a.json")), ["a.json#0", "a.json#0@1", "a.json#3", "a.json#3@3"]);
}

#[test]
fn options_for_reading_may_suit_only_the_collection_or_only_the_queries() {
    let scratch = Scratch::new();
    let points =
        |between: &str| blob(1).iter().map(|[x, y]| format!("{x}{between}{y}\n")).collect::<String>();
    scratch.write("a.txt", points(" "));
    scratch.write("b.txt", points(" "));
    scratch.write("m.csv", "file,species\na.txt,oak\n");
    let (out, said) = scratch.run("query a.txt b.txt --metadata m.csv --label species --format json", 0);
    assert!(out.contains("\"label\":\"oak\"") && !said.contains("matched no shape"), "{said}");
    scratch.refuses("query a.txt b.txt --metadata m.csv --label speceis", 1, &["speceis", "species"]);

    scratch.write("c.txt", format!("east:north\n{}", points(":")));
    scratch.write("d.json", layer(&[json!("k")], 1));
    for line in [
        "c.txt --delimiter : --columns x=east,y=north",
        "d.json --label code --id-from seed --coordinates planar",
    ] {
        assert_eq!(
            column(hits(&scratch.json(&format!("query a.txt {line} --radius 1e-5"))[0]), "id"),
            ["a.txt#0"]
        );
    }
}
