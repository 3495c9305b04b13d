//! Points as the text of SVG paths.

use std::fmt::Write;

use realfft::num_complex::Complex64 as Point;

/// Drawings reach this far from the middle of their box, which is 1,000 wide.
const REACH: f64 = 460.0;

/// The largest size of any coordinate.
pub(super) fn extent(points: &[Point]) -> f64 {
    points.iter().flat_map(|point| [point.re.abs(), point.im.abs()]).fold(f64::MIN_POSITIVE, f64::max)
}

/// A closed path, scaled so that `extent` fills the box.
pub(super) fn ring(points: &[Point], extent: f64) -> String {
    line(points.iter().map(|point| point / extent)) + "z"
}

/// Through points from -1 to 1 with y upward, in whole steps from each to the next, which are short to write.
pub(super) fn line(points: impl Iterator<Item = Point>) -> String {
    let mut path = String::new();
    let mut last = None;
    for point in points {
        let x = (point.re * REACH).round() as i32;
        let y = (-point.im * REACH).round() as i32;
        let written = match last.replace([x, y]) {
            None => write!(path, "M{x} {y}l"),
            Some([last_x, last_y]) => write!(path, " {} {}", x - last_x, y - last_y),
        };
        written.expect("writing to memory cannot fail");
    }
    // A path of one point still needs a step.
    path + " 0 0"
}
