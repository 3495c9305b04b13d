//! Fits a projection to labels, by shrunk linear discriminant analysis.
//!
//! It finds the directions in which the labels' means lie far apart beside the scatter within each label. There are more
//! statistics than a small collection has shapes, so that scatter is shrunk toward its diagonal.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::{LEARNED_TRAITS, Projection, STATISTICS};

/// The shrinkage, for each statistic that there is to a shape.
const SHRINKAGE: f64 = 0.35;

/// A statistic's unit is its spread within labels, with this share of its whole variance, so that one which happens to be
/// constant within each label does not decide everything.
const SHARE_OF_WHOLE_VARIANCE: f64 = 0.05;

/// A statistic that varies less than this is the same for all shapes but for rounding.
const LEAST_SPREAD: f64 = 1e-3;

/// The shapes of a label are taken to scatter at least this much in each direction, in the shrunk scatter's units.
const LEAST_SCATTER: f64 = 0.01;

/// Far more than a matrix of this size needs to converge.
const MOST_ITERATIONS: usize = 100_000;

#[derive(Clone, Copy)]
pub(crate) struct Example<'a> {
    pub statistics: &'a [f32],
    pub label: &'a str,
}

impl Projection {
    /// The traits of two shapes with one label come to lie `squared_distance` apart on average. `None` unless there are
    /// two labels, and one has two shapes.
    pub fn fitted_to(examples: &[Example], squared_distance: f64) -> Option<Self> {
        let Scatter { within, between } = Scatter::of(examples)?;
        let variances =
            within.diagonal() + (within.diagonal() + between.diagonal()) * SHARE_OF_WHOLE_VARIANCE;
        let per_unit =
            DMatrix::from_diagonal(&variances.map(|variance| variance.sqrt().hypot(LEAST_SPREAD).recip()));

        let mut shrunk = &per_unit * &within * &per_unit;
        for diagonal in 0..STATISTICS {
            shrunk[(diagonal, diagonal)] += SHRINKAGE * STATISTICS as f64 / examples.len() as f64;
        }
        let whitening = shrunk.cholesky()?.l().solve_lower_triangular(&per_unit)?;
        let eigen = (&whitening * between * whitening.transpose())
            .try_symmetric_eigen(f64::EPSILON, MOST_ITERATIONS)?;
        let mut ranked: Vec<usize> = (0..STATISTICS).collect();
        ranked.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));

        let mut directions = eigen.eigenvectors.select_columns(&ranked[..LEARNED_TRAITS]);
        for (mut direction, &rank) in directions.column_iter_mut().zip(&ranked) {
            // One that parts no labels counts for nothing, and one that parts a few widely must not drown the rest.
            let separation = eigen.eigenvalues[rank].max(0.0);
            direction *= separation.powf(0.25) / (1.0 + separation).powf(0.4);
        }
        let weights = whitening.transpose() * &directions;
        let scatter =
            (weights.transpose() * within * &weights).trace().max(LEAST_SCATTER * directions.norm_squared());
        let scale = (squared_distance / (2.0 * scatter)).sqrt();
        Self::learned(weights.transpose().iter().map(|weight| (weight * scale) as f32).collect())
    }
}

/// The covariance of the statistics, in two parts.
struct Scatter {
    within: DMatrix<f64>,
    between: DMatrix<f64>,
}

impl Scatter {
    fn of(examples: &[Example]) -> Option<Self> {
        let mut by_label = BTreeMap::<&str, Vec<DVector<f64>>>::new();
        for example in examples {
            let statistics =
                DVector::from_iterator(STATISTICS, example.statistics.iter().map(|&value| value.into()));
            by_label.entry(example.label).or_default().push(statistics);
        }
        if by_label.len() < 2 || by_label.len() == examples.len() {
            return None;
        }
        let count = examples.len() as f64;
        let overall = by_label.values().flatten().sum::<DVector<f64>>() / count;
        let mut from_own_mean = Vec::new();
        let mut from_overall = Vec::new();
        for members in by_label.values() {
            let size = members.len() as f64;
            let mean = members.iter().sum::<DVector<f64>>() / size;
            from_own_mean.extend(members.iter().map(|member| member - &mean));
            from_overall.push((mean - &overall) * size.sqrt());
        }
        let covariance = |deviations: &[DVector<f64>]| {
            let matrix = DMatrix::from_columns(deviations);
            &matrix * matrix.transpose() / count
        };
        Some(Self { within: covariance(&from_own_mean), between: covariance(&from_overall) })
    }
}
