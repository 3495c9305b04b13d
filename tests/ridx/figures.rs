//! Made-up outlines with symmetry and fine detail, and ways of copying them.

use ridx::{Index, Options, Shape, Signature};

use crate::reseal;
use crate::support::{Scratch, turn};

pub type Ring = Vec<[f64; 2]>;

/// With a radius of 50, and teeth 4 deep.
pub fn gear(teeth: u32) -> Ring {
    let profile = [(0.0, 46.0), (0.15, 50.0), (0.5, 50.0), (0.65, 46.0)];
    let pitch = 360.0 / f64::from(teeth);
    let tooth =
        |number: u32| profile.map(|(along, radius)| turn([radius, 0.0], (f64::from(number) + along) * pitch));
    (0..teeth).flat_map(tooth).collect()
}

/// Regular, with a radius of 50.
pub fn polygon(sides: u32) -> Ring {
    (0..sides).map(|corner| turn([50.0, 0.0], 360.0 * f64::from(corner) / f64::from(sides))).collect()
}

/// Its left arm is 40 long.
pub fn letter_u(right_arm: f64) -> Ring {
    let right = [[50.0, 0.0], [50.0, right_arm], [40.0, right_arm], [40.0, 10.0]];
    [right, [[10.0, 10.0], [10.0, 40.0], [0.0, 40.0], [0.0, 0.0]]].concat()
}

pub fn turned(ring: &Ring, degrees: f64) -> Ring {
    ring.iter().map(|&point| turn(point, degrees)).collect()
}

pub fn flipped(ring: &Ring) -> Ring {
    ring.iter().map(|&[x, y]| [-x, y]).collect()
}

pub fn scaled(ring: &Ring, factor: f64) -> Ring {
    ring.iter().map(|point| point.map(|value| value * factor)).collect()
}

/// From another vertex, and with three decimals.
pub fn redrawn(ring: &Ring, start: usize) -> Ring {
    let restarted = ring.iter().cycle().skip(start).take(ring.len());
    restarted.map(|point| point.map(|value| (value * 1e3).round() / 1e3)).collect()
}

/// An index called `index` with version 1 of a signature, as 0.1.0 would have begun it.
pub fn old_index(scratch: &Scratch, signature: Signature, shapes: &[Shape]) -> Index {
    let index = Index::create(scratch.path("index"), &Options::new().signature(signature)).unwrap();
    let path = scratch.path("index/manifest.ridx");
    let mut manifest = std::fs::read(&path).unwrap();
    let name = signature.name().as_bytes();
    let version = manifest.windows(name.len()).position(|window| window == name).unwrap() + name.len();
    assert_eq!(std::mem::replace(&mut manifest[version], 1), 2);
    reseal::manifest(&mut manifest);
    std::fs::write(path, manifest).unwrap();

    let mut writer = index.writer().unwrap();
    writer.add_all(shapes).unwrap();
    writer.commit().unwrap();
    index
}
