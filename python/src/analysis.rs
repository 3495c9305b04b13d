//! The analyses, as plain values with a report that is drawn on demand.

use std::collections::BTreeMap;

use numpy::PyArray1;
use pyo3::prelude::*;
use rayon::prelude::*;
use ridx::report::Page;
use ridx::{Query, Result, Snapshot};

use crate::inputs::{Item, Reading, inputs, views, warn};
use crate::options::Comparing;
use crate::report::Report;
use crate::work::{exception, run, run_abandonable};

#[pyclass(frozen, module = "ridx._native")]
pub struct Analysis {
    pub snapshot: Snapshot,
    pub comparing: Comparing,
}

type Counts = BTreeMap<String, BTreeMap<String, usize>>;
/// An id, its nearest neighbour's, and their distance.
type Pair = (String, String, f64);
/// Ids, clusters, SciPy's linkage matrix, and Newick.
type Tree = (Vec<String>, Vec<usize>, Vec<[f64; 4]>, String);

impl Analysis {
    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(Query) -> Result<T> + Send,
    ) -> PyResult<(T, Snapshot)> {
        let outcome = run(py, |stop| {
            let snapshot = self.snapshot.clone().stopped_by(stop);
            work(self.comparing.query(&snapshot)?.watched(stop))
        })?;
        Ok((outcome, self.snapshot.clone()))
    }
}

#[pymethods]
impl Analysis {
    fn classify(
        &self,
        py: Python,
        items: Vec<Item>,
        reading: Reading,
        context: bool,
    ) -> PyResult<Vec<Option<String>>> {
        let views = views(&items, &reading).map_err(exception)?;
        let mut labels = Vec::new();
        let summary = run(py, |stop| {
            let snapshot = self.snapshot.clone().stopped_by(stop);
            let classifier = self.comparing.query(&snapshot)?.classifier()?.context(context);
            let options =
                reading.into_options()?.suiting(&self.snapshot).loosely_named().watched(stop.clone());
            options.read_from(&inputs(&views), |shapes| {
                let votes = shapes
                    .par_iter()
                    .map(|shape| stop.check().and_then(|()| Ok(classifier.classify(shape)?.label)));
                votes.collect::<Result<Vec<_>>>().map(|voted| labels.extend(voted))
            })
        })?;
        warn(py, &summary).map(|()| labels)
    }

    fn leave_one_out(
        &self,
        py: Python,
        group: Option<&str>,
        context: bool,
    ) -> PyResult<(usize, Vec<String>, Counts, Report)> {
        let (confusion, snapshot) =
            self.run(py, |query| query.classifier()?.context(context).leave_one_out(group))?;
        let mistakes = confusion.mistakes.iter().map(|mistake| mistake.id.clone()).collect();
        Ok((
            confusion.total,
            mistakes,
            confusion.counts.clone(),
            Report::new(move || Page::confusion(&snapshot, &confusion)),
        ))
    }

    fn duplicates(&self, py: Python, radius: Option<f64>) -> PyResult<(Vec<Vec<Pair>>, f64, Report)> {
        let ((groups, radius), snapshot) = self.run(py, |query| {
            let radius = radius.map_or_else(|| query.copy_radius(), Ok)?;
            Ok((query.radius(radius).duplicates()?, radius))
        })?;
        let pairs = groups.iter().map(|group| {
            group
                .members
                .iter()
                .map(|hit| (hit.id.clone(), group.members[0].id.clone(), hit.distance))
                .collect()
        });
        Ok((pairs.collect(), radius, Report::new(move || Page::duplicates(&snapshot, &groups, radius))))
    }

    fn outliers(&self, py: Python, count: usize) -> PyResult<(Vec<Pair>, Report)> {
        let (outliers, snapshot) = self.run(py, |query| query.outliers(count))?;
        let pairs = outliers
            .iter()
            .map(|outlier| (outlier.id.clone(), outlier.nearest.id.clone(), outlier.nearest.distance));
        Ok((pairs.collect(), Report::new(move || Page::outliers(&snapshot, &outliers))))
    }

    fn distances<'py>(&self, py: Python<'py>) -> PyResult<(Vec<String>, Bound<'py, PyArray1<f64>>)> {
        let (distances, _) = self.run(py, |query| query.distances())?;
        Ok((distances.ids, PyArray1::from_vec(py, distances.condensed)))
    }

    fn cluster(&self, py: Python, linkage: &str, count: Option<usize>) -> PyResult<(Tree, Report)> {
        let linkage = linkage.parse().map_err(exception)?;
        let (distances, snapshot) = self.run(py, |query| query.distances())?;
        let tree = run_abandonable(py, move || distances.cluster(linkage))?;
        let count = count.unwrap_or_else(|| tree.suggested_clusters()).max(1);
        let merges = tree
            .merges
            .iter()
            .map(|merge| [merge.nodes[0] as f64, merge.nodes[1] as f64, merge.height, merge.size as f64]);
        Ok((
            (tree.ids.clone(), tree.clusters(count), merges.collect(), tree.newick()),
            Report::new(move || Page::clusters(&snapshot, &tree, count)),
        ))
    }
}
