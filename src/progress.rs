//! How long work reports on itself, and is told to stop.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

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

    /// Is asked far more often, between the reports, and so must be quick. True ends the work as breaking does.
    fn should_stop(&self) -> bool {
        false
    }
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

/// A request to stop, which any thread can make. Clones share it.
///
/// Give it to [`Snapshot::stopped_by`](crate::Snapshot::stopped_by) or
/// [`Writer::stop_on`](crate::Writer::stop_on). It is also a [`Watcher`].
#[derive(Clone, Default)]
pub struct Stop(Arc<StopState>);

#[derive(Default)]
struct StopState {
    is_requested: AtomicBool,
    condition: Option<Box<dyn Fn() -> bool + Send + Sync>>,
}

impl Stop {
    /// One that has not been requested.
    pub fn new() -> Self {
        Self::default()
    }

    /// One that also requests itself once `condition` holds, for a program with no other thread to do that. The
    /// condition is tried very often, so it must be quick.
    pub fn when(condition: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(Arc::new(StopState {
            is_requested: AtomicBool::new(false),
            condition: Some(Box::new(condition)),
        }))
    }

    /// Has all work that watches it end with [`Error::Interrupted`].
    pub fn request(&self) {
        self.0.is_requested.store(true, Relaxed);
    }

    /// Fails once it has been requested.
    pub fn check(&self) -> Result<()> {
        if self.should_stop() { Err(Error::Interrupted) } else { Ok(()) }
    }
}

impl Watcher for Stop {
    fn watch(&self, _: Progress) -> ControlFlow<()> {
        if self.should_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    #[inline]
    fn should_stop(&self) -> bool {
        if self.0.is_requested.load(Relaxed) {
            return true;
        }
        let holds = self.0.condition.as_ref().is_some_and(|condition| condition());
        if holds {
            self.request();
        }
        holds
    }
}

impl std::fmt::Debug for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Stop").field(&self.0.is_requested).finish()
    }
}

/// A [`Stop`], or none.
#[derive(Clone, Default)]
pub(crate) struct MaybeStop(pub Option<Stop>);

impl MaybeStop {
    #[inline]
    pub fn is_requested(&self) -> bool {
        self.0.as_ref().is_some_and(Stop::should_stop)
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.is_requested() { Err(Error::Interrupted) } else { Ok(()) }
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
        let steps = self.done.fetch_add(steps, Relaxed) + steps;
        let done = steps as f64 / self.total.max(1) as f64;
        match self.watcher.watch(Progress { stage: self.stage, done }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Interrupted),
        }
    }

    /// Only asks whether to stop, which is quick enough to do for every shape.
    pub fn check(&self) -> Result<()> {
        if self.watcher.should_stop() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
