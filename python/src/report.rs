//! A page that is drawn only when it is asked for.

use std::path::PathBuf;

use pyo3::prelude::*;
use ridx::Result;
use ridx::report::Page;

use crate::work::run;

#[pyclass(frozen, module = "ridx._native")]
pub struct Report(Box<dyn Fn() -> Result<Page> + Send + Sync>);

impl Report {
    pub fn new(draw: impl Fn() -> Result<Page> + Send + Sync + 'static) -> Self {
        Self(Box::new(draw))
    }
}

#[pymethods]
impl Report {
    fn fragment(&self, py: Python) -> PyResult<String> {
        run(py, |_| Ok(self.0()?.fragment()))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, |_| self.0()?.save(path))
    }
}
