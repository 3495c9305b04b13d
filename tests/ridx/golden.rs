//! Indexes that released versions wrote, with the answers that they gave. Each must open, whole, in every later
//! release. tools/write_golden.py made them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ridx::{Index, Shape, Snapshot};
use serde_json::{Value, json};

use crate::support::{Scratch, ids, project};

/// Another processor may round a signature otherwise, in the last place of an `f32`.
const SIGNATURE_ROUNDING: f64 = 1e-5;

/// What is stored is only decoded, but degrees pass through the system's sines and cosines.
const STORED_ROUNDING: f64 = 1e-12;

/// A copy of a golden index, called `index`.
struct Golden {
    name: String,
    scratch: Scratch,
    recorded: Value,
}

impl Golden {
    fn all() -> Vec<Self> {
        let paths = std::fs::read_dir(project("tests/golden/v1")).unwrap().map(|entry| entry.unwrap().path());
        let all: Vec<Self> = paths.filter(|path| path.is_dir()).map(Self::copy).collect();
        assert_eq!(all.len(), 10);
        all
    }

    fn copy(path: PathBuf) -> Self {
        let scratch = Scratch::new();
        scratch.copy(&path, "index");
        let recorded = serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
        Self { name: path.display().to_string(), scratch, recorded }
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::open(self.scratch.path("index")).unwrap()
    }

    /// The index itself, or each of its shards.
    fn indexes(&self) -> Vec<Index> {
        let home = self.scratch.path("index");
        if Index::exists(&home) {
            return vec![Index::open(home).unwrap()];
        }
        self.scratch.list("index").iter().map(|shard| Index::open(home.join(shard)).unwrap()).collect()
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = BTreeMap::new();
        for index in self.indexes() {
            for entry in std::fs::read_dir(index.path()).unwrap() {
                let path = entry.unwrap().path();
                files.insert(path.clone(), std::fs::read(path).unwrap());
            }
        }
        files
    }

    /// The format version of each segment.
    fn segment_versions(&self) -> Vec<u8> {
        self.files().values().filter(|bytes| bytes.starts_with(b"RIDXSEGM")).map(|bytes| bytes[8]).collect()
    }

    /// A shape that the index does not hold, if it holds any.
    fn new_shape(&self) -> Option<Shape> {
        let new = self.recorded["new"].as_object()?;
        Some(match new.get("outline") {
            Some(points) => {
                Shape::outline("new", serde_json::from_value::<Vec<[f64; 2]>>(points.clone()).unwrap())
            }
            None => {
                let values: Vec<f64> = serde_json::from_value(new["series"].clone()).unwrap();
                Shape::channels("new", self.recorded["info"]["channels"].as_u64().unwrap() as usize, values)
            }
        })
    }

    /// `changed` are the keys of `info` that need not be as recorded.
    fn check_answers(&self, changed: &[&str]) {
        self.check_through_library();
        let mut info = self.recorded["info"].clone();
        info.as_object_mut().unwrap().retain(|key, _| !changed.contains(&key.as_str()));
        self.expect("info", &info, &self.scratch.json("info index")[0], 0.0);

        for (command, lines) in self.recorded["answers"].as_object().unwrap() {
            let found = self.scratch.json(&command.replace("INDEX", "index"));
            let rounding = if command.contains("polynomial") { SIGNATURE_ROUNDING } else { STORED_ROUNDING };
            self.expect(command, lines, &json!(found), rounding);
        }
    }

    fn check_through_library(&self) {
        let snapshot = self.snapshot();
        snapshot.verify(&()).unwrap();
        assert_eq!(json!(ids(&snapshot)), self.recorded["ids"], "{}", self.name);
        for feature in self.recorded["outlines"].as_array().unwrap() {
            self.check_outline(&snapshot, feature);
        }
        if let Some(shape) = self.new_shape() {
            let hits = snapshot.query().k(3).search(&shape).unwrap().hits;
            self.expect("a new shape", &self.recorded["new"]["hits"], &json!(hits), SIGNATURE_ROUNDING);
        }
    }

    fn check_outline(&self, snapshot: &Snapshot, feature: &Value) {
        let stored = snapshot.require(feature["id"].as_str().unwrap()).unwrap();
        let outline = stored.outline.unwrap();
        let ring = [&outline.points[..], &outline.points[..1]].concat();
        let mut properties = json!(stored.metadata);
        properties["label"] = json!(stored.label);
        let found = json!({
            "type": "Feature",
            "id": stored.id,
            "ridx_coordinates": outline.frame.to_string(),
            "properties": properties,
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        });
        self.expect("an outline", feature, &found, STORED_ROUNDING);
    }

    fn expect(&self, what: &str, recorded: &Value, found: &Value, rounding: f64) {
        assert!(agrees(recorded, found, rounding), "{}, {what}:\n{recorded}\n{found}", self.name);
    }
}

/// Whether `found` has all that was recorded. An object may have gained keys.
fn agrees(recorded: &Value, found: &Value, rounding: f64) -> bool {
    match (recorded, found) {
        (Value::Object(recorded), Value::Object(found)) => recorded
            .iter()
            .all(|(key, value)| found.get(key).is_some_and(|found| agrees(value, found, rounding))),
        (Value::Array(recorded), Value::Array(found)) => {
            recorded.len() == found.len() && recorded.iter().zip(found).all(|(a, b)| agrees(a, b, rounding))
        }
        _ => match (recorded.as_f64(), found.as_f64()) {
            (Some(recorded), Some(found)) => (recorded - found).abs() <= rounding * recorded.abs(),
            _ => recorded == found,
        },
    }
}

/// Unlike the rest, this can run under an emulator, where it shows that an index moves between processors.
#[test]
fn version_1_verifies_and_is_searched() {
    for golden in Golden::all() {
        golden.check_through_library();
    }
}

#[test]
fn version_1_answers_as_it_did_without_being_written_to() {
    for golden in Golden::all() {
        let files = golden.files();
        // Version 1 gave shards the size of one manifest for all.
        golden.check_answers(if golden.indexes().len() > 1 { &["bytes"] } else { &[] });
        assert_eq!(golden.snapshot().info().format, 1);
        assert!(golden.files() == files, "{}", golden.name);
    }
}

#[test]
fn any_commit_upgrades_the_manifest_and_compacting_upgrades_the_segments() {
    for golden in Golden::all() {
        for index in golden.indexes() {
            index.writer().unwrap().commit().unwrap();
        }
        assert_eq!(golden.snapshot().info().format, 2);
        assert!(golden.segment_versions().iter().all(|&version| version == 1));
        golden.check_answers(&["bytes"]);

        for index in golden.indexes() {
            let mut writer = index.writer().unwrap();
            writer.compact();
            writer.commit().unwrap();
        }
        assert!(golden.segment_versions().iter().all(|&version| version == 2));
        golden.check_answers(&["bytes", "pages", "segments", "deleted"]);
    }
}

#[test]
fn version_1_takes_new_shapes_beside_its_old_segments() {
    let mut mixed = 0;
    for golden in Golden::all() {
        let Some(shape) = golden.new_shape() else { continue };
        let index = &golden.indexes()[0];
        let mut writer = index.writer().unwrap();
        writer.add(&shape).unwrap();
        writer.commit().unwrap();
        mixed +=
            usize::from(golden.segment_versions().contains(&1) && golden.segment_versions().contains(&2));

        let hits = golden.snapshot().query().k(3).search_id("new").unwrap().hits;
        golden.expect("an added shape", &golden.recorded["new"]["hits"], &json!(hits), SIGNATURE_ROUNDING);

        let mut writer = index.writer().unwrap();
        writer.delete("new").unwrap();
        writer.commit().unwrap();
        golden.check_answers(&["bytes", "pages", "segments", "deleted"]);
    }
    assert_eq!(mixed, 4);
}
