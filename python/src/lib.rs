//! `ridx._native`: converts between Python's values and the library's. The package in ../ridx wraps it.

mod analysis;
mod hits;
mod index;
mod source;
mod work;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{analysis::Report, hits::Hits, index::Index, work::DamagedIndexError};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| ridx::cli::run(arguments))
    }
}
