//! Lets long work on one picture be stopped.

use std::io::{self, Read, Seek, SeekFrom};

use crate::Error;
use crate::input::source::Source;

#[derive(Clone, Copy)]
pub(in crate::input) struct Watch<'a> {
    pub is_stopped: &'a (dyn Fn() -> bool + Sync),
}

impl Watch<'static> {
    /// For work that is always short.
    pub const NONE: Self = Self { is_stopped: &|| false };
}

impl Watch<'_> {
    pub fn check(self) -> Result<(), String> {
        if (self.is_stopped)() { Err("stopped".to_owned()) } else { Ok(()) }
    }

    /// The error for work that failed, which may be only because it was stopped.
    pub fn error(self, source: &Source, cause: impl ToString) -> Error {
        if (self.is_stopped)() { Error::Interrupted } else { source.error(cause) }
    }
}

/// A stream that fails once the work is stopped. That stops any decoder which reads as it goes.
pub(super) struct Watched<'a, Stream> {
    pub stream: Stream,
    pub watch: Watch<'a>,
}

impl<Stream: Read> Read for Watched<'_, Stream> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.watch.check().map_err(io::Error::other)?;
        self.stream.read(buffer)
    }
}

impl<Stream: Seek> Seek for Watched<'_, Stream> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.stream.seek(to)
    }
}
