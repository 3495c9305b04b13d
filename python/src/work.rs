//! Runs the library without the interpreter's lock, stops it on Ctrl-C, and turns its errors into exceptions.

use std::sync::mpsc;
use std::time::Duration;

use parking_lot::Mutex;
use pyo3::exceptions::{
    PyFileExistsError, PyKeyError, PyKeyboardInterrupt, PyOSError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use ridx::{Error, Stop};

pyo3::create_exception!(
    ridx,
    DamagedIndexError,
    PyOSError,
    "A file of the index is missing, cut short or altered."
);

/// An option of the library, with a value, as it is given here.
pub fn spell(option: &str, value: &str) -> String {
    format!("Reading({}={value:?})", if option == "format" { "as_" } else { option })
}

pub fn exception(error: Error) -> PyErr {
    let message = error.describe(&spell);
    match error {
        Error::Unreadable(mut errors) if errors.len() == 1 => exception(errors.remove(0)),
        Error::Io { cause, .. } => std::io::Error::new(cause.kind(), message).into(),
        Error::Exists { .. } => PyFileExistsError::new_err(message),
        Error::UnknownId { .. } | Error::UnknownField { .. } => PyKeyError::new_err(message),
        Error::Damaged { .. } => DamagedIndexError::new_err(message),
        Error::NewerFormat { .. } | Error::NotAnIndex { .. } | Error::CommitUncertain { .. } => {
            PyOSError::new_err(message)
        }
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => PyValueError::new_err(message),
    }
}

/// A forked child has none of its parent's threads, so each process makes a pool of its own. The mutex is only
/// taken under the interpreter's lock, so no fork finds it held.
fn pool(_: Python) -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut slot = POOL.lock();
    if let Some((_, pool)) = slot.filter(|&(process, _)| process == std::process::id()) {
        return Ok(pool);
    }
    let pool =
        ThreadPoolBuilder::new().build().map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    Ok(slot.insert((std::process::id(), Box::leak(Box::new(pool)))).1)
}

/// Does `work` on the pool, while this thread waits and looks out for signals.
pub fn run<T: Send>(py: Python, work: impl FnOnce(&Stop) -> ridx::Result<T> + Send) -> PyResult<T> {
    let (pool, stop) = (pool(py)?, &Stop::default());
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| drop(sender.send(work(stop))));
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| stop.request())?
                    }
                    // The sender goes unused only in a panic, which the scope passes on.
                    outcome => return outcome.unwrap_or(Err(Error::Interrupted)).map_err(exception),
                }
            }
        })
    })
}
