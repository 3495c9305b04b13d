//! Implicit polynomials, fitted to outlines by the 3L method, for the approximate index.

use std::f64::consts::PI;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use nalgebra::DMatrix;
use realfft::num_complex::Complex64 as Point;

use super::Outline;
use crate::{Error, Result};

/// The degrees that a polynomial may have.
pub const DEGREES: RangeInclusive<usize> = 2..=10;

/// The boundary points that are fitted, and those of them that are kept to compare polynomials on.
const FITTED: usize = 240;
const KEPT: usize = 60;

/// The distance of the two level sets from the boundary, where the shape is 2 wide.
const LEVEL: f64 = 0.05;

/// The weight of the squared coefficients beside the mean squared error. It steadies their signs.
const RIDGE: f64 = 4e-4;

/// A shape whose second moments differ by less than this share has no axis to rely on.
const ROUND: f64 = 0.12;

/// The axes along which such a shape is tried as a query.
const AXES_IF_ROUND: u32 = 24;

/// Along a poor axis a sliver could be far taller than it is wide, so it counts as at least this wide.
const LEAST_WIDTH: f64 = 0.1;

/// In a narrow place an offset point is nearer to another part of the boundary, and so off its level. It is dropped if
/// the square of its distance is under this share of its level's.
const CLEARANCE: f64 = 0.64;

/// Added to a tangent's length, where the shape is 2 wide, so that two points which coincide give no direction.
const LEAST_LENGTH: f64 = 1e-12;

/// A polynomial in x and y that is about 0 on an outline, negative just inside it and positive just outside.
///
/// It calibrates itself: the outline is centred, turned to its principal axes with its skew toward +x, and
/// scaled to be 2 wide, so a turned, scaled or moved copy has the same coefficients.
///
/// ```
/// use ridx::{Frame, Outline, Polynomial};
///
/// let kite = Outline::new(vec![[0.0, 0.0], [2.0, -1.0], [6.0, 0.0], [2.0, 1.0]], Frame::Planar);
/// let polynomial = Polynomial::fit(&kite, 4)?;
/// assert_eq!(polynomial.coefficients().len(), 15);
/// assert!(polynomial.value([0.0, 0.0]) < 0.0 && polynomial.value([0.0, 0.5]) > 0.0);
/// # Ok::<(), ridx::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Polynomial {
    degree: usize,
    coefficients: Vec<f64>,
    boundary: Vec<[f64; 2]>,
    /// Each term at every point of the boundary, once a distance has needed them.
    terms: OnceLock<Vec<[f64; KEPT]>>,
    /// The direction of the x axis in the outline's own frame, in radians.
    pub(crate) axis: f64,
    /// Whether y has been negated since.
    pub(crate) mirrored: bool,
}

/// The powers of x and y in each term.
fn powers(degree: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..=degree).flat_map(|total| (0..=total).map(move |of_y| (total - of_y, of_y)))
}

fn terms(degree: usize, [x, y]: [f64; 2]) -> impl Iterator<Item = f64> {
    let mut x_powers = [1.0; *DEGREES.end() + 1];
    let mut y_powers = x_powers;
    for power in 0..degree {
        x_powers[power + 1] = x_powers[power] * x;
        y_powers[power + 1] = y_powers[power] * y;
    }
    powers(degree).map(move |(of_x, of_y)| x_powers[of_x] * y_powers[of_y])
}

/// Evenly spaced points of an outline, about their centre.
struct Sample {
    points: Vec<Point>,
    /// Their second moment as a complex number, over the greatest size that it could have.
    moment: Point,
}

impl Sample {
    fn of(outline: &Outline) -> Result<Self, String> {
        let mut points = outline.contour(FITTED)?.points;
        let centre = points.iter().sum::<Point>() / FITTED as f64;
        for point in &mut points {
            *point -= centre;
        }
        let few = points.iter().step_by(5);
        let moment =
            few.clone().map(|point| point * point).sum::<Point>() / few.map(Point::norm_sqr).sum::<f64>();
        Ok(Self { points, moment })
    }

    /// In radians.
    fn principal_axis(&self) -> f64 {
        self.moment.arg() / 2.0
    }
}

/// A point, and the value that the polynomial should have there.
struct Constraint {
    point: Point,
    level: f64,
}

/// The boundary at level 0, and a level set on either side of it.
fn three_levels(boundary: &[Point]) -> Vec<Constraint> {
    // With no early exit, this vectorises.
    let is_clear = |point: Point| {
        boundary
            .iter()
            .fold(true, |clear, other| clear & ((point - other).norm_sqr() > CLEARANCE * LEVEL * LEVEL))
    };
    let mut constraints: Vec<_> = boundary.iter().map(|&point| Constraint { point, level: 0.0 }).collect();
    for (t, on_boundary) in boundary.iter().enumerate() {
        let tangent = boundary[(t + 1) % FITTED] - boundary[(t + FITTED - 1) % FITTED];
        let outward = -Point::I * tangent / (tangent.norm_sqr().sqrt() + LEAST_LENGTH);
        for level in [LEVEL, -LEVEL] {
            let point = on_boundary + outward * level;
            if is_clear(point) {
                constraints.push(Constraint { point, level });
            }
        }
    }
    constraints
}

/// The coefficients that meet the constraints best, by ridge regression.
fn least_squares(constraints: &[Constraint], degree: usize) -> Vec<f64> {
    // The ridge is rows of its own, and the levels a last column, so that R holds Qᵀb.
    let count = Polynomial::term_count(degree);
    let mut system = DMatrix::zeros(constraints.len() + count, count + 1);
    for (row, &Constraint { point, level }) in constraints.iter().enumerate() {
        for (column, value) in terms(degree, [point.re, point.im]).chain([level]).enumerate() {
            system[(row, column)] = value;
        }
    }
    let ridge = (RIDGE * constraints.len() as f64).sqrt();
    system.view_mut((constraints.len(), 0), (count, count)).fill_diagonal(ridge);
    let r = system.qr().unpack_r();
    let projected_levels = r.view((0, count), (count, 1));
    r.view((0, 0), (count, count)).solve_upper_triangular_unchecked(&projected_levels).as_slice().to_vec()
}

impl Polynomial {
    pub(crate) const BOUNDARY_POINTS: usize = KEPT;

    /// Fits a polynomial of a degree from 2 to 10.
    pub fn fit(outline: &Outline, degree: usize) -> Result<Self> {
        check_degree(degree)?;
        Self::of(outline, degree).map_err(|cause| Error::input("the outline", cause))
    }

    pub(crate) fn of(outline: &Outline, degree: usize) -> Result<Self, String> {
        let sample = Sample::of(outline)?;
        Ok(Self::along(&sample.points, sample.principal_axis(), degree))
    }

    pub(crate) fn from_parts(
        degree: usize,
        coefficients: Vec<f64>,
        boundary: Vec<[f64; 2]>,
        axis: f64,
    ) -> Self {
        Self { degree, coefficients, boundary, terms: OnceLock::new(), axis, mirrored: false }
    }

    pub(crate) fn term_count(degree: usize) -> usize {
        (degree + 1) * (degree + 2) / 2
    }

    /// Every pose in which a query should be tried: both ways along its axis, along several if it is round,
    /// and each mirrored too if `mirror`.
    pub(crate) fn poses(outline: &Outline, degree: usize, mirror: bool) -> Result<Vec<Self>, String> {
        let sample = Sample::of(outline)?;
        let axes = if sample.moment.norm() < ROUND { AXES_IF_ROUND } else { 1 };
        let mut poses = Vec::new();
        for step in 0..axes {
            let axis = sample.principal_axis() + PI * f64::from(step) / f64::from(axes);
            let fit = Self::along(&sample.points, axis, degree);
            poses.extend([fit.flipped([1.0, 1.0]), fit.flipped([-1.0, -1.0])]);
            if mirror {
                poses.extend([fit.flipped([1.0, -1.0]), fit.flipped([-1.0, 1.0])]);
            }
        }
        Ok(poses)
    }

    /// Calibrates the points with x along `axis`, or against it if their skew says so, and fits them.
    fn along(points: &[Point], axis: f64, degree: usize) -> Self {
        let skew: f64 = points.iter().map(|point| (point * Point::cis(-axis)).re.powi(3)).sum();
        let axis = if skew < 0.0 { axis + PI } else { axis };
        let mut points: Vec<Point> = points.iter().map(|point| point * Point::cis(-axis)).collect();
        let left = points.iter().map(|point| point.re).fold(0.0, f64::min);
        let right = points.iter().map(|point| point.re).fold(0.0, f64::max);
        let scale = 2.0 / (right - left).max(LEAST_WIDTH);
        for point in &mut points {
            *point *= scale;
        }
        let coefficients = least_squares(&three_levels(&points), degree);
        let boundary = points.iter().step_by(FITTED / KEPT).map(|point| [point.re, point.im]).collect();
        Self::from_parts(degree, coefficients, boundary, axis)
    }

    /// With x and y multiplied by these signs.
    fn flipped(&self, [x, y]: [f64; 2]) -> Self {
        let signs = terms(self.degree, [x, y]);
        let coefficients =
            self.coefficients.iter().zip(signs).map(|(coefficient, sign)| coefficient * sign).collect();
        let boundary = self.boundary.iter().map(|point| [point[0] * x, point[1] * y]).collect();
        let axis = if x < 0.0 { self.axis + PI } else { self.axis };
        Self { mirrored: x != y, ..Self::from_parts(self.degree, coefficients, boundary, axis) }
    }

    /// Those of 1, x, y, x², xy, y², x³ and so on.
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    /// Evenly spaced points of the calibrated outline.
    pub fn boundary(&self) -> &[[f64; 2]] {
        &self.boundary
    }

    /// The value at a point of the calibrated plane.
    pub fn value(&self, point: [f64; 2]) -> f64 {
        terms(self.degree, point).zip(&self.coefficients).map(|(term, coefficient)| term * coefficient).sum()
    }

    /// The mean squared difference of two polynomials, over the boundary points of both.
    pub fn distance(&self, other: &Self) -> f64 {
        let (higher, lower) = if self.degree >= other.degree { (self, other) } else { (other, self) };
        let padded = lower.coefficients.iter().chain(std::iter::repeat(&0.0));
        let differences = higher.coefficients.iter().zip(padded).map(|(a, b)| a - b);
        let sum_of_squares = |terms: &[[f64; KEPT]]| {
            let mut values = [0.0; KEPT];
            for (term, difference) in terms.iter().zip(differences.clone()) {
                for (value, term) in values.iter_mut().zip(term) {
                    *value += term * difference;
                }
            }
            values.iter().map(|value| value * value).sum::<f64>()
        };
        let on_boundary_of = |fit: &Self| {
            if fit.degree == higher.degree {
                sum_of_squares(fit.terms.get_or_init(|| fit.boundary_terms(fit.degree)))
            } else {
                sum_of_squares(&fit.boundary_terms(higher.degree))
            }
        };
        (on_boundary_of(self) + on_boundary_of(other)) / (2 * KEPT) as f64
    }

    fn boundary_terms(&self, degree: usize) -> Vec<[f64; KEPT]> {
        let mut all = vec![[0.0; KEPT]; Self::term_count(degree)];
        for (index, &point) in self.boundary.iter().enumerate() {
            for (term, value) in all.iter_mut().zip(terms(degree, point)) {
                term[index] = value;
            }
        }
        all
    }
}

pub(crate) fn check_degree(degree: usize) -> Result<()> {
    if !DEGREES.contains(&degree) {
        let (least, greatest) = DEGREES.into_inner();
        return Err(Error::Usage(format!(
            "a polynomial's degree must be from {least} to {greatest}, not {degree}"
        )));
    }
    Ok(())
}
