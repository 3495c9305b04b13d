//! File work that goes on beside the caller's own.

use std::io;
use std::thread::{Builder, JoinHandle};

/// It mostly waits for the kernel, so it has a thread of its own, outside the pool.
pub(crate) struct Background<T>(JoinHandle<io::Result<T>>);

impl<T: Send + 'static> Background<T> {
    pub fn start(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<Self> {
        Builder::new().spawn(work).map(Self)
    }

    pub fn is_done(&self) -> bool {
        self.0.is_finished()
    }

    pub fn wait(self) -> io::Result<T> {
        self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
