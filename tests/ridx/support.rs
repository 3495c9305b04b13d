//! What several tests need: scratch folders, made-up shapes, the program, and the shared data.

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use ridx::{Index, Options, Shape, Snapshot, Writer};
use tempfile::TempDir;

use crate::brute::Series;

/// A folder that is removed when it is dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// An index called `index`, with these shapes.
    pub fn index(&self, options: &Options, shapes: &[Shape]) -> Index {
        let mut writer = Writer::create(self.path("index"), options).unwrap();
        writer.add_all(shapes).unwrap();
        writer.commit().unwrap();
        Index::open(self.path("index")).unwrap()
    }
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
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let path = std::env::var_os("RIDX_TEST_DATA").map_or_else(beside, PathBuf::from).join(name);
    if !path.exists() {
        assert!(std::env::var_os("CI").is_none(), "{} is missing, and CI skips nothing", path.display());
        // Unlike `eprintln!`, this is not captured.
        let note = format!("skipped {}: no {}\n", std::thread::current().name().unwrap(), path.display());
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
    }
    path.exists().then_some(path)
}
