//! `ridx._native`: converts between Python's values and the library's. The package in ../ridx wraps it.

mod analysis;
mod hits;
mod index;
mod inputs;
mod inspection;
mod merging;
mod naming;
mod options;
mod report;
mod shards;
mod work;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        hits::Hits, index::Index, inspection::inspect, merging::merge_hits, report::Report, shards::Shards,
        work::DamagedIndexError, work::limit_threads,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const SHORTEST_SERIES: usize = *ridx::LENGTHS.start();

    #[pyfunction]
    fn series_columns(headings: Vec<String>) -> Option<Vec<usize>> {
        ridx::formats::series_columns(&headings)
    }

    #[pyfunction]
    fn close_inherited_locks() {
        ridx::close_inherited_locks();
    }

    #[pyfunction]
    fn main(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| ridx::cli::run(arguments))
    }
}
