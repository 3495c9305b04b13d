//! Runs the library without the interpreter's lock, stops it on Ctrl-C, and turns its errors into exceptions.

use std::cell::Cell;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyo3::exceptions::{
    PyFileExistsError, PyKeyError, PyKeyboardInterrupt, PyOSError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use ridx::{Error, Stop};

/// How often work looks out for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pyo3::create_exception!(
    ridx,
    DamagedIndexError,
    PyOSError,
    "A file of the index is missing, cut short or altered."
);

/// An option of the library, with a value, as it is given here.
pub fn spell(option: &str, value: &str) -> String {
    let name = if option == "format" { "as_" } else { option };
    if value == "true" { format!("Reading({name}=True)") } else { format!("Reading({name}={value:?})") }
}

pub fn exception(error: Error) -> PyErr {
    let message = error.describe(&spell);
    match error {
        Error::WouldDeleteAll { .. } => {
            PyValueError::new_err(format!("{message}; give all=True if you mean that"))
        }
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

thread_local! {
    /// The threads that may work for this one. Zero stands for one on each core, as it does in Rayon.
    static THREADS: Cell<usize> = const { Cell::new(0) };
}

/// Sets the threads that may work for the calling one, and returns the limit until now.
#[pyfunction]
pub fn limit_threads(threads: usize) -> usize {
    THREADS.replace(threads)
}

struct Pool {
    process: u32,
    threads: usize,
    pool: &'static ThreadPool,
}

/// A forked child has none of its parent's threads, so each process makes pools of its own. The mutex is only
/// taken under the interpreter's lock, so no fork finds it held.
fn pool(_: Python) -> PyResult<&'static ThreadPool> {
    static POOLS: Mutex<Vec<Pool>> = Mutex::new(Vec::new());
    let mut pools = POOLS.lock();
    let process = std::process::id();
    let threads = THREADS.get();
    if let Some(known) = pools.iter().find(|known| known.process == process && known.threads == threads) {
        return Ok(known.pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = Box::leak(Box::new(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?));
    pools.push(Pool { process, threads, pool });
    Ok(pool)
}

/// Does `work` on the pool, while this thread waits and looks out for signals.
pub fn run<T: Send>(py: Python, work: impl FnOnce(&Stop) -> ridx::Result<T> + Send) -> PyResult<T> {
    let pool = pool(py)?;
    let stop = &Stop::new();
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| drop(sender.send(work(stop))));
            wait_for(&receiver).inspect_err(|_| stop.request())
        })
    })
}

/// Does `work` that cannot be stopped, and that changes nothing. After Ctrl-C it is left to finish unseen.
pub fn run_abandonable<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(Ok(work()))))?;
    py.detach(move || wait_for(&receiver))
}

fn wait_for<T>(receiver: &mpsc::Receiver<ridx::Result<T>>) -> PyResult<T> {
    loop {
        match receiver.recv_timeout(SIGNAL_INTERVAL) {
            Ok(outcome) => return outcome.map_err(exception),
            Err(mpsc::RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("the work panicked"));
            }
        }
    }
}

/// Does `work` on this thread, which saves waking another. Should it take long, it looks out for signals itself.
pub fn run_here<T: Send>(py: Python, work: impl FnOnce(&Stop) -> ridx::Result<T> + Send) -> PyResult<T> {
    let lookout = Arc::new(Mutex::new(Lookout { calls: 0, last_look: Instant::now(), signal: None }));
    let shared = lookout.clone();
    let stop = Stop::when(move || shared.try_lock().is_some_and(|mut lookout| lookout.sees_signal()));
    let outcome = py.detach(|| work(&stop));
    match lookout.lock().signal.take() {
        Some(signal) => Err(signal),
        None => outcome.map_err(exception),
    }
}

struct Lookout {
    calls: u32,
    last_look: Instant,
    /// What a signal's handler raised.
    signal: Option<PyErr>,
}

impl Lookout {
    /// Even the clock is too dear to read at every call.
    const CALLS_PER_CLOCK: u32 = 16;

    fn sees_signal(&mut self) -> bool {
        self.calls = self.calls.wrapping_add(1);
        if self.calls.is_multiple_of(Self::CALLS_PER_CLOCK) && self.last_look.elapsed() > SIGNAL_INTERVAL {
            self.last_look = Instant::now();
            self.signal = Python::attach(|py| py.check_signals()).err();
        }
        self.signal.is_some()
    }
}
