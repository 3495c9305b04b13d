//! The answers to a batch of queries, which become arrays only when they are asked for.

use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use ridx::report::{Asked, BY_CONTEXT, Page};
use ridx::{Answer, Metadata, Snapshot, Value};

use crate::report::Report;

#[pyclass(frozen, module = "ridx._native")]
pub struct Hits {
    /// `None` for hits that came from other processes.
    pub snapshot: Option<Snapshot>,
    /// Each query's id and answer.
    pub answers: Vec<(String, Answer)>,
    /// The first few queries themselves, to draw.
    pub asked: Vec<Asked>,
    pub is_by_context: bool,
}

impl Hits {
    pub const MOST_DRAWN: usize = 24;
}

#[pymethods]
impl Hits {
    /// One value for each query.
    fn per_query<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let numbers = |of: fn(&Answer) -> u64| {
            PyArray1::from_iter(py, self.answers.iter().map(|(_, answer)| of(answer) as i64))
                .into_bound_py_any(py)
        };
        match name {
            "query" => self.answers.iter().map(|(id, _)| id).collect::<Vec<_>>().into_bound_py_any(py),
            "count" => numbers(|answer| answer.hits.len() as u64),
            "pages_read" => numbers(|answer| answer.stats.pages_read),
            "series_read" => numbers(|answer| answer.stats.series_read),
            "micros" => PyArray1::from_iter(py, self.answers.iter().map(|(_, answer)| answer.stats.micros))
                .into_bound_py_any(py),
            _ => Err(PyKeyError::new_err(name.to_owned())),
        }
    }

    /// One value for each hit of each query.
    fn per_hit<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let hits = self.answers.iter().flat_map(|(_, answer)| &answer.hits);
        match name {
            "id" => hits.map(|hit| &hit.id).collect::<Vec<_>>().into_bound_py_any(py),
            "label" => hits.map(|hit| &hit.label).collect::<Vec<_>>().into_bound_py_any(py),
            "distance" => PyArray1::from_iter(py, hits.map(|hit| hit.distance)).into_bound_py_any(py),
            "angle" => PyArray1::from_iter(py, hits.map(|hit| hit.angle)).into_bound_py_any(py),
            "shift" => PyArray1::from_iter(py, hits.map(|hit| hit.shift as i64)).into_bound_py_any(py),
            "mirrored" => PyArray1::from_iter(py, hits.map(|hit| hit.mirrored)).into_bound_py_any(py),
            "metadata" => hits
                .map(|hit| dictionary(py, &hit.metadata))
                .collect::<PyResult<Vec<_>>>()?
                .into_bound_py_any(py),
            _ => Err(PyKeyError::new_err(name.to_owned())),
        }
    }

    fn report(&self) -> Option<Report> {
        let snapshot = self.snapshot.clone()?;
        let remark = if self.is_by_context { BY_CONTEXT } else { "" };
        let drawn = self.asked.iter().zip(&self.answers);
        let drawn: Vec<_> = drawn
            .map(|(asked, (_, answer))| (asked.clone(), answer.hits.clone(), remark.to_owned()))
            .collect();
        let total = self.answers.len();
        Some(Report::new(move || Page::hits(&snapshot, &drawn, total)))
    }
}

pub fn dictionary<'py>(py: Python<'py>, metadata: &Metadata) -> PyResult<Bound<'py, PyDict>> {
    let dictionary = PyDict::new(py);
    for (name, value) in metadata {
        match value {
            Value::Integer(integer) => dictionary.set_item(name, integer),
            Value::Number(number) => dictionary.set_item(name, number),
            Value::Bool(flag) => dictionary.set_item(name, flag),
            text => dictionary.set_item(name, text.to_string()),
        }?;
    }
    Ok(dictionary)
}
