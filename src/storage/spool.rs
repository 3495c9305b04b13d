//! A growing array that moves to a nameless file once it is large, so that a build needs little heap.

use std::fs::File;
use std::io::{self, Write};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use memmap2::Mmap;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::background::Background;
use super::map;
use crate::Result;
use crate::error::At;

/// A spool of fewer bytes than this stays in memory.
const SMALL: usize = 8 << 20;

/// The bytes that are written at a time.
const BUFFER: usize = 4 << 20;

/// Eight first uses that take longer than this have waited for the disk.
const DISK_WAIT: Duration = Duration::from_micros(40);

pub(crate) struct Spool<T> {
    /// The index's own directory, because the system's temporary one is often memory.
    dir: PathBuf,
    /// Writes the last buffer while this one fills, and gives it back with the file.
    writing: Option<Background<(File, Vec<T>)>>,
    buffer: Vec<T>,
    len: usize,
}

/// A finished spool, as a slice.
pub(crate) enum Spooled<T> {
    Memory(Vec<T>),
    Mapped(Mmap),
}

impl<T: Copy + IntoBytes + Immutable + Send + 'static> Spool<T> {
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), writing: None, buffer: Vec::new(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// After an error the spool's contents are unknown, and it must be dropped.
    pub fn extend(&mut self, items: &[T]) -> Result<()> {
        self.buffer.extend_from_slice(items);
        self.len += items.len();
        if self.buffer.as_bytes().len() >= if self.writing.is_some() { BUFFER } else { SMALL } {
            let (mut file, spare) = self.wait().at(&self.dir)?;
            let mut full = std::mem::replace(&mut self.buffer, spare);
            let write = move || {
                file.write_all(full.as_bytes())?;
                full.clear();
                Ok((file, full))
            };
            self.writing = Some(Background::start(write).at(&self.dir)?);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Spooled<T>> {
        if self.writing.is_none() {
            return Ok(Spooled::Memory(self.buffer));
        }
        let (mut file, _) = self.wait().at(&self.dir)?;
        file.write_all(self.buffer.as_bytes())
            .and_then(|()| map::map(&file))
            .map(Spooled::Mapped)
            .at(&self.dir)
    }

    /// The file, with all that has left the buffer, and an empty buffer.
    fn wait(&mut self) -> io::Result<(File, Vec<T>)> {
        match self.writing.take() {
            Some(writing) => writing.wait(),
            None => Ok((tempfile::tempfile_in(&self.dir)?, Vec::new())),
        }
    }
}

impl<T> Spooled<T> {
    /// Turns read-ahead off, for a spool that is from now on read through [`Self::fetch`].
    pub fn expect_scattered_reads(&self) {
        if let Self::Mapped(map) = self {
            map::expect_random_access(map);
        }
    }

    /// Touches the items that are needed next. If that waits for the disk, as it does once the spool has outgrown
    /// the memory, the rest are asked for all at once.
    pub fn fetch(&self, items: &[Range<usize>]) {
        let Self::Mapped(map) = self else { return };
        let is_slow = |few: &[Range<usize>]| {
            let start = Instant::now();
            std::hint::black_box(few.iter().fold(0, |all, items| all | map[items.start * size_of::<T>()]));
            start.elapsed() > DISK_WAIT
        };
        if items.chunks(8).any(is_slow) {
            for run in items.chunk_by(|a, b| a.end == b.start) {
                map::prefetch(map, run[0].start * size_of::<T>()..run[run.len() - 1].end * size_of::<T>());
            }
        }
    }
}

impl<T: FromBytes + Immutable> Deref for Spooled<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Memory(items) => items,
            Self::Mapped(map) => <[T]>::ref_from_bytes(map).expect("a map is aligned, and holds whole items"),
        }
    }
}
