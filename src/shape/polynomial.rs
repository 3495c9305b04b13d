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

/// A bit for each large positive coefficient, then one for each large negative one.
pub(crate) type SignKey = [u64; 4];

/// The powers of x and y in each term.
fn powers(degree: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..=degree).flat_map(|total| (0..=total).map(move |of_y| (total - of_y, of_y)))
}

fn terms(degree: usize, [x, y]: [f64; 2]) -> impl Iterator<Item = f64> {
    let (mut xs, mut ys) = ([1.0; *DEGREES.end() + 1], [1.0; *DEGREES.end() + 1]);
    (0..degree).for_each(|power| (xs[power + 1], ys[power + 1]) = (xs[power] * x, ys[power] * y));
    powers(degree).map(move |(of_x, of_y)| xs[of_x] * ys[of_y])
}

/// Evenly spaced points, and their second moment about the centre as a complex number over its greatest size.
fn sampled(outline: &Outline) -> Result<(Vec<Point>, Point), String> {
    let mut points = outline.contour(FITTED)?.points;
    let centre = points.iter().sum::<Point>() / FITTED as f64;
    points.iter_mut().for_each(|point| *point -= centre);
    let sample = points.iter().step_by(5);
    let moment =
        sample.clone().map(|point| point * point).sum::<Point>() / sample.map(Point::norm_sqr).sum::<f64>();
    Ok((points, moment))
}

impl Polynomial {
    /// Fits a polynomial of a degree from 2 to 10.
    pub fn fit(outline: &Outline, degree: usize) -> Result<Self> {
        check_degree(degree)?;
        Self::of(outline, degree).map_err(|cause| Error::input("the outline", cause))
    }

    pub(crate) fn of(outline: &Outline, degree: usize) -> Result<Self, String> {
        let (points, moment) = sampled(outline)?;
        Ok(Self::along(&points, moment.arg() / 2.0, degree))
    }

    /// Every pose in which a query should be tried: both ways along its axis, along several if it is round,
    /// and each mirrored too if `mirror`.
    pub(crate) fn poses(outline: &Outline, degree: usize, mirror: bool) -> Result<Vec<Self>, String> {
        let (points, moment) = sampled(outline)?;
        let axes = if moment.norm() < ROUND { 24 } else { 1 };
        let fits = (0..axes).map(|step| {
            Self::along(&points, moment.arg() / 2.0 + PI * f64::from(step) / f64::from(axes), degree)
        });
        let flips = &[[1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]][..if mirror { 4 } else { 2 }];
        Ok(fits.flat_map(|fit| flips.iter().map(move |&flip| fit.flipped(flip))).collect())
    }

    fn along(points: &[Point], axis: f64, degree: usize) -> Self {
        let skew: f64 = points.iter().map(|point| (point * Point::cis(-axis)).re.powi(3)).sum();
        let axis = if skew < 0.0 { axis + PI } else { axis };
        let mut points: Vec<Point> = points.iter().map(|point| point * Point::cis(-axis)).collect();
        let (low, high) =
            points.iter().fold((0_f64, 0_f64), |(low, high), point| (low.min(point.re), high.max(point.re)));
        // Along a poor axis a sliver could be far taller than it is wide.
        points.iter_mut().for_each(|point| *point *= 2.0 / (high - low).max(0.1));

        let mut targets: Vec<(Point, f64)> = points.iter().map(|&point| (point, 0.0)).collect();
        for (t, point) in points.iter().enumerate() {
            let tangent = points[(t + 1) % FITTED] - points[(t + FITTED - 1) % FITTED];
            let outward = -Point::I * tangent / (tangent.norm_sqr().sqrt() + 1e-12);
            // In a narrow place the offset point is nearer to another part of the boundary, and so off its level.
            let is_clear = |offset: Point| {
                points
                    .iter()
                    .fold(true, |clear, other| clear & ((offset - other).norm_sqr() > 0.64 * LEVEL * LEVEL))
            };
            targets.extend(
                [LEVEL, -LEVEL]
                    .map(|level| (point + outward * level, level))
                    .into_iter()
                    .filter(|&(offset, _)| is_clear(offset)),
            );
        }

        // The ridge is rows of its own, and the targets a last column, so that R holds Qᵀb.
        let count = powers(degree).count();
        let mut system = DMatrix::zeros(targets.len() + count, count + 1);
        for (row, &(point, level)) in targets.iter().enumerate() {
            terms(degree, [point.re, point.im])
                .chain([level])
                .enumerate()
                .for_each(|(column, value)| system[(row, column)] = value);
        }
        system
            .view_mut((targets.len(), 0), (count, count))
            .fill_diagonal((RIDGE * targets.len() as f64).sqrt());
        let r = system.qr().unpack_r();
        let solution =
            r.view((0, 0), (count, count)).solve_upper_triangular_unchecked(&r.view((0, count), (count, 1)));
        let boundary = points.iter().step_by(FITTED / KEPT).map(|point| [point.re, point.im]).collect();
        Self {
            degree,
            coefficients: solution.as_slice().to_vec(),
            boundary,
            terms: OnceLock::new(),
            axis,
            mirrored: false,
        }
    }

    /// With x and y multiplied by these signs.
    fn flipped(&self, [x, y]: [f64; 2]) -> Self {
        let signs = terms(self.degree, [x, y]);
        Self {
            degree: self.degree,
            coefficients: self
                .coefficients
                .iter()
                .zip(signs)
                .map(|(coefficient, sign)| coefficient * sign)
                .collect(),
            boundary: self.boundary.iter().map(|point| [point[0] * x, point[1] * y]).collect(),
            terms: OnceLock::new(),
            axis: if x < 0.0 { self.axis + PI } else { self.axis },
            mirrored: x != y,
        }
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
        let differences = higher
            .coefficients
            .iter()
            .zip(lower.coefficients.iter().chain(std::iter::repeat(&0.0)))
            .map(|(a, b)| a - b);
        let squares = |terms: &[[f64; KEPT]]| {
            let mut values = [0.0; KEPT];
            for (term, difference) in terms.iter().zip(differences.clone()) {
                values.iter_mut().zip(term).for_each(|(value, term)| *value += term * difference);
            }
            values.iter().map(|value| value * value).sum::<f64>()
        };
        let on = |fit: &Self| match fit.degree == higher.degree {
            true => squares(fit.terms.get_or_init(|| fit.boundary_terms(fit.degree))),
            false => squares(&fit.boundary_terms(higher.degree)),
        };
        (on(self) + on(other)) / (2 * KEPT) as f64
    }

    fn boundary_terms(&self, degree: usize) -> Vec<[f64; KEPT]> {
        let mut all = vec![[0.0; KEPT]; powers(degree).count()];
        for (index, &point) in self.boundary.iter().enumerate() {
            all.iter_mut().zip(terms(degree, point)).for_each(|(term, value)| term[index] = value);
        }
        all
    }

    /// The signs of the largest third of the coefficients. The others are near enough to 0 to flip by chance.
    pub(crate) fn key(&self) -> SignKey {
        let mut by_size: Vec<usize> = (0..self.coefficients.len()).collect();
        by_size.sort_by(|&a, &b| {
            (self.coefficients[b].abs() as f32).total_cmp(&(self.coefficients[a].abs() as f32))
        });
        let mut key = SignKey::default();
        for &term in &by_size[..by_size.len().div_ceil(3)] {
            key[2 * usize::from(self.coefficients[term] < 0.0) + term / 64] |= 1 << (term % 64);
        }
        key
    }

    /// The size of [`Self::to_words`]; nothing for degree 0, which stands for no polynomial.
    pub(crate) fn words(degree: usize) -> usize {
        if degree == 0 { 0 } else { 1 + (degree + 1) * (degree + 2) / 2 + 2 * KEPT }
    }

    /// The axis, the coefficients, and the boundary.
    pub(crate) fn to_words(&self) -> Vec<f32> {
        [&[self.axis], &self.coefficients[..], self.boundary.as_flattened()]
            .concat()
            .iter()
            .map(|&value| value as f32)
            .collect()
    }

    pub(crate) fn from_words(degree: usize, words: &[f32]) -> Self {
        let values: Vec<f64> = words.iter().map(|&word| word.into()).collect();
        let (coefficients, boundary) = values[1..].split_at(values.len() - 1 - 2 * KEPT);
        Self {
            degree,
            coefficients: coefficients.to_vec(),
            boundary: boundary.as_chunks().0.to_vec(),
            terms: OnceLock::new(),
            axis: values[0],
            mirrored: false,
        }
    }
}

pub(crate) fn check_degree(degree: usize) -> Result<()> {
    match DEGREES.contains(&degree) {
        true => Ok(()),
        false => Err(Error::Usage(format!(
            "a polynomial's degree must be from {} to {}, not {degree}",
            DEGREES.start(),
            DEGREES.end()
        ))),
    }
}
