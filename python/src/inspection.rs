//! Reads inputs, and stores nothing.

use pyo3::prelude::*;
use ridx::report::Page;

use crate::inputs::{Item, Reading, inputs, views};
use crate::report::Report;
use crate::work::{exception, run};

/// A shape's id, what it was read as, its coordinates and its doubt.
type Line = (String, String, Option<String>, Option<String>);

#[pyfunction]
pub fn inspect(py: Python, items: Vec<Item>, reading: Reading) -> PyResult<(Vec<Line>, Report)> {
    let views = views(&items, &reading).map_err(exception)?;
    let inspection =
        run(py, |stop| reading.into_options()?.watched(stop.clone()).inspect_from(&inputs(&views), true))?;
    let lines =
        inspection.lines.iter().cloned().map(|line| (line.id, line.read_as, line.coordinates, line.doubt));
    Ok((lines.collect(), Report::new(move || Ok(Page::inspection(&inspection)))))
}
