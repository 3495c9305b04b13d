//! What several tests need: scratch folders, made-up shapes, the program, and the shared data.

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;
use proptest::test_runner::{Config, RngSeed};
use ridx::{Index, Options, Shape, Snapshot, StoredShape, Writer};
use serde_json::Value;
use tempfile::TempDir;

use crate::brute::Series;

/// The same cases on every run: 40, or as many as `PROPTEST_CASES` says.
pub fn seeded_cases() -> Config {
    Config {
        cases: std::env::var("PROPTEST_CASES").map_or(40, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A folder that is removed when it is dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Copies a file, or a folder with all that is in it.
    pub fn copy(&self, from: impl AsRef<Path>, name: &str) {
        match std::fs::read_dir(&from) {
            Ok(entries) => entries.map(Result::unwrap).for_each(|entry| {
                self.copy(entry.path(), &format!("{name}/{}", entry.file_name().display()));
            }),
            Err(_) => self.write(name, std::fs::read(from).unwrap()),
        }
    }

    /// The names in a folder, sorted.
    pub fn list(&self, name: &str) -> Vec<String> {
        let names = std::fs::read_dir(self.path(name)).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The program, in this folder. The words of `line` are its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ridx"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Standard output and standard error of a command that must end with `status`.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> (String, String) {
        let output = self.command(line).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "ridx {line}\n{errors}");
        (out, errors)
    }

    /// The JSON lines of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Vec<Value> {
        let (out, _) = self.run(&format!("{line} --format json"), 0);
        out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Runs a command that must fail with `status`, print no results, and say all of `words`.
    #[track_caller]
    pub fn refuses(&self, line: &str, status: i32, words: &[&str]) {
        let (out, errors) = self.run(line, status);
        assert!(out.is_empty() && words.iter().all(|word| errors.contains(word)), "ridx {line}\n{errors}");
    }

    /// What the program stores from some inputs and options.
    #[track_caller]
    pub fn read(&self, inputs: &str) -> Vec<StoredShape> {
        self.run(&format!("create .read {inputs}"), 0);
        let shapes = Index::open(self.path(".read"))
            .unwrap()
            .snapshot()
            .unwrap()
            .shapes()
            .map(Result::unwrap)
            .collect();
        std::fs::remove_dir_all(self.path(".read")).unwrap();
        shapes
    }

    /// An index called `index`, with these shapes.
    pub fn index(&self, options: &Options, shapes: &[Shape]) -> Index {
        let mut writer = Writer::create(self.path("index"), options).unwrap();
        writer.add_all(shapes).unwrap();
        writer.commit().unwrap();
        Index::open(self.path("index")).unwrap()
    }
}

pub fn names(shapes: &[StoredShape]) -> Vec<&str> {
    shapes.iter().map(|shape| &*shape.id).collect()
}

#[track_caller]
pub fn measure(shape: &StoredShape, field: &str) -> f64 {
    shape.metadata[field].to_string().parse().unwrap()
}

pub fn ids(snapshot: &Snapshot) -> Vec<String> {
    snapshot.shapes().map(|shape| shape.unwrap().id).collect()
}

pub fn shape_of(id: impl Into<String>, series: &Series) -> Shape {
    Shape::channels(id, series.len(), series.iter().flatten().copied())
}

/// A smooth cyclic series, as outlines give.
pub fn wave(random: &mut Rng, length: usize) -> Vec<f64> {
    let terms: Vec<_> =
        (1..9).map(|k| (f64::from(k), random.f64() / f64::from(k), random.f64() * TAU)).collect();
    let at = |angle: f64| terms.iter().map(|(k, size, phase)| size * (k * angle + phase).cos()).sum();
    (0..length).map(|t| at(TAU * t as f64 / length as f64)).collect()
}

/// Shapes with the ids `{prefix}0`, `{prefix}1` and so on.
pub fn waves(prefix: &str, count: usize, length: usize, seed: u64) -> Vec<Shape> {
    let mut random = Rng::with_seed(seed);
    (0..count).map(|index| Shape::series(format!("{prefix}{index}"), wave(&mut random, length))).collect()
}

/// Series as the UCR archive keeps them, labelled `a`, `b`, `a` and so on.
pub fn tsv(count: usize, length: usize, seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let row = |index: usize| {
        let values = wave(&mut random, length).into_iter().map(|value| format!("\t{value:.5}"));
        format!("{}{}\n", ["a", "b"][index % 2], values.collect::<String>())
    };
    (0..count).map(row).collect()
}

/// A file or folder of the project.
pub fn project(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// The text under `key` in each object of an array.
pub fn column<'a>(objects: impl IntoIterator<Item = &'a Value>, key: &str) -> Vec<&'a str> {
    objects.into_iter().map(|object| object[key].as_str().unwrap()).collect()
}

pub fn hits(answer: &Value) -> &[Value] {
    answer["hits"].as_array().unwrap()
}

/// A smooth outline with no symmetry.
pub fn blob(seed: u64) -> Vec<[f64; 2]> {
    let radii = wave(&mut Rng::with_seed(seed), 200).into_iter().zip(0..);
    let point = |(bulge, t): (f64, i32)| turn([3.0 + bulge, 0.0], 1.8 * f64::from(t));
    radii.map(point).collect()
}

/// Anticlockwise, with y upward.
pub fn turn([x, y]: [f64; 2], degrees: f64) -> [f64; 2] {
    let (sin, cos) = degrees.to_radians().sin_cos();
    [x * cos - y * sin, x * sin + y * cos]
}

/// A file or folder of the public test data, from `$RIDX_TEST_DATA` or else `../shared/data`. If that is
/// missing, says that the test is skipped; in CI, fails.
pub fn shared(name: &str) -> Option<PathBuf> {
    let beside = || project("../shared/data");
    let path = std::env::var_os("RIDX_TEST_DATA").map_or_else(beside, PathBuf::from).join(name);
    if !path.exists() {
        assert!(std::env::var_os("CI").is_none(), "{} is missing, and CI skips nothing", path.display());
        // Unlike `eprintln!`, this is not captured.
        let note = format!("skipped {}: no {}\n", std::thread::current().name().unwrap(), path.display());
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
    }
    path.exists().then_some(path)
}
