//! Small files, each of a kind that is easy to misread. A row of a table in `tests/cases` says what each must give.

use crate::support::{Scratch, hits, measure, project};

/// A shape this near is the right one.
const NEAR: f64 = 0.06;

#[test]
fn each_file_of_outlines_gives_the_right_shapes() {
    let folder = project("tests/cases");
    for row in std::fs::read_to_string(folder.join("outlines.tsv")).unwrap().lines().skip(1) {
        let [file, options, count, like, has, refusal] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let scratch = Scratch::new();
        let (kind, name) = file.split_once('/').unwrap();
        scratch.copy(folder.join(kind), ".");
        let created = scratch
            .command(&format!("create index {name} --signature multiscale {options}"))
            .output()
            .unwrap();
        if !created.status.success() {
            let said = String::from_utf8_lossy(&created.stderr);
            assert!(!refusal.is_empty() && said.contains(refusal), "{file}: {said}");
            continue;
        }
        let shapes = scratch.read(&format!("{name} {options}"));
        assert_eq!(shapes.len().to_string(), count, "{file}");
        let has_it = |shape: &ridx::StoredShape| match has.split_once('=') {
            Some(("area", area)) => {
                (measure(shape, "area") / area.parse::<f64>().unwrap() - 1.0).abs() < 0.02
            }
            Some(("label", label)) => shape.label.as_deref() == Some(label),
            Some((field, value)) => shape.metadata[field].to_string() == value,
            None => true,
        };
        assert!(shapes.iter().any(has_it), "{file}: {has}");
        if !like.is_empty() {
            let answer = &scratch.json(&format!("query index {like} -k 1"))[0];
            assert!(hits(answer)[0]["distance"].as_f64().unwrap() < NEAR, "{file}: {answer}");
        }
    }
}
