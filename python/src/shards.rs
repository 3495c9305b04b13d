//! A folder of shards, for `ridx.dask`.

use std::path::PathBuf;

use pyo3::prelude::*;
use ridx::Signature;

use crate::inputs::{Item, Reading, inputs, views, warn};
use crate::options::Fixed;
use crate::work::{exception, run};

#[pyclass(frozen, module = "ridx._native")]
pub struct Shards(ridx::Shards);

#[pymethods]
impl Shards {
    #[new]
    fn open(folder: PathBuf) -> PyResult<Self> {
        ridx::Shards::open(folder).map(Self).map_err(exception)
    }

    fn names(&self, py: Python) -> PyResult<Vec<String>> {
        let listing = py.detach(|| self.0.list()).map_err(exception)?;
        let names = listing.shards.iter().filter_map(|path| path.file_name());
        Ok(names.map(|name| name.to_string_lossy().into_owned()).collect())
    }

    /// Fails if shards with these settings could not join the others. Returns whether the first must be finished before
    /// any other is begun, as it settles what all of them take off their raw series.
    fn check(&self, py: Python, fixed: Fixed) -> PyResult<bool> {
        run(py, |_| {
            self.0.check(&fixed.options()?)?;
            Ok(self.0.snapshot()?.length().is_none() && fixed.signature()? == Some(Signature::Raw))
        })
    }

    fn add(&self, py: Python, name: &str, fixed: Fixed, items: Vec<Item>, reading: Reading) -> PyResult<()> {
        let views = views(&items, &reading).map_err(exception)?;
        let summary = run(py, |stop| {
            self.0.add(name, &fixed.options()?, |writer| {
                writer.stop_on(stop);
                reading.into_options()?.watched(stop.clone()).store_from(&inputs(&views), writer, false)
            })
        })?;
        warn(py, &summary)
    }
}
