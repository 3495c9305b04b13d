//! How long work reports on itself, and is told to stop.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::{Error, Result};

/// How far one stage of long work has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// `"merging"`, `"indexing"`, `"verifying"` or `"comparing"`.
    pub stage: &'static str,
    /// From 0 to 1.
    pub done: f64,
}

/// Is told of progress, often and from any thread. A closure will do, and `()` does nothing.
pub trait Watcher: Send + Sync {
    /// Breaking ends the work with [`Error::Interrupted`], and changes nothing.
    fn watch(&self, progress: Progress) -> ControlFlow<()>;
}

impl<F: Fn(Progress) -> ControlFlow<()> + Send + Sync> Watcher for F {
    fn watch(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}

impl Watcher for () {
    fn watch(&self, _: Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

impl std::fmt::Debug for dyn Watcher + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Watcher")
    }
}

/// Counts the work of one stage.
pub(crate) struct Tally<'a> {
    watcher: &'a dyn Watcher,
    stage: &'static str,
    total: usize,
    done: AtomicUsize,
}

impl<'a> Tally<'a> {
    pub fn new(watcher: &'a dyn Watcher, stage: &'static str, total: usize) -> Self {
        Self { watcher, stage, total, done: AtomicUsize::new(0) }
    }

    /// Counts some steps. Fails if the watcher has had enough.
    pub fn add(&self, steps: usize) -> Result<()> {
        self.report(self.done.fetch_add(steps, Relaxed) + steps)
    }

    /// Only gives the watcher a chance to stop the work.
    pub fn check(&self) -> Result<()> {
        self.report(self.done.load(Relaxed))
    }

    fn report(&self, steps: usize) -> Result<()> {
        let done = steps as f64 / self.total.max(1) as f64;
        match self.watcher.watch(Progress { stage: self.stage, done }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Interrupted),
        }
    }
}
