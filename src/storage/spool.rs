//! A growing array that moves to a nameless file once it is large, so that a build needs little heap.

use std::io;
use std::ops::{Deref, Range};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Disk;
use super::background::Background;
use super::disk::ScratchFile;
use super::map::Mapping;
use crate::Result;
use crate::error::At;

/// A spool of fewer batches than this stays in memory.
const BATCHES_IN_MEMORY: usize = 2;

/// If touching this many items takes longer than this, they have waited for the disk.
const ITEMS_TIMED: usize = 8;
const DISK_WAIT: Duration = Duration::from_micros(40);

/// Where spools keep their files: in the index's own directory, because the system's temporary one is often memory.
#[derive(Clone)]
pub(crate) struct SpoolSite {
    pub(super) disk: Arc<dyn Disk>,
    pub(super) dir: PathBuf,
}

pub(crate) struct Spool<T> {
    site: SpoolSite,
    /// Writes the last buffer while this one fills.
    writing: Option<Background<Idle<T>>>,
    buffer: Vec<T>,
    /// The size at which the buffer goes to the file.
    flush_bytes: usize,
    len: usize,
}

/// What a finished write gives back.
struct Idle<T> {
    file: Box<dyn ScratchFile>,
    empty_buffer: Vec<T>,
}

/// A finished spool, as a slice.
pub(crate) enum Spooled<T> {
    Memory(Vec<T>),
    Mapped(Mapping),
}

impl<T: Copy + IntoBytes + Immutable + Send + 'static> Spool<T> {
    pub fn new(site: &SpoolSite) -> Self {
        let flush_bytes = BATCHES_IN_MEMORY * site.disk.batch_bytes();
        Self { site: site.clone(), writing: None, buffer: Vec::new(), flush_bytes, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// After an error the spool's contents are unknown, and it must be dropped.
    pub fn extend(&mut self, items: &[T]) -> Result<()> {
        self.buffer.extend_from_slice(items);
        self.len += items.len();
        if self.buffer.as_bytes().len() >= self.flush_bytes {
            self.start_writing().at(&self.site.dir)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Spooled<T>> {
        let Some(writing) = self.writing else { return Ok(Spooled::Memory(self.buffer)) };
        let mut file = writing.wait().at(&self.site.dir)?.file;
        file.append(self.buffer.as_bytes()).at(&self.site.dir)?;
        Ok(Spooled::Mapped(file.into_map().at(&self.site.dir)?))
    }

    fn start_writing(&mut self) -> io::Result<()> {
        let Idle { mut file, empty_buffer } = match self.writing.take() {
            Some(writing) => writing.wait()?,
            None => Idle { file: self.site.disk.create_scratch(&self.site.dir)?, empty_buffer: Vec::new() },
        };
        let mut buffer = std::mem::replace(&mut self.buffer, empty_buffer);
        self.flush_bytes = self.site.disk.batch_bytes();
        self.writing = Some(Background::start(move || {
            file.append(buffer.as_bytes())?;
            buffer.clear();
            Ok(Idle { file, empty_buffer: buffer })
        })?);
        Ok(())
    }
}

impl<T> Spooled<T> {
    /// Turns read-ahead off, for a spool that is from now on read through [`Self::fetch`].
    pub fn expect_scattered_reads(&self) {
        if let Self::Mapped(map) = self {
            map.expect_random_access();
        }
    }

    /// Touches the ranges that are needed next. If that waits for the disk, as it does once the spool has outgrown
    /// the memory, the rest are asked for all at once.
    pub fn fetch(&self, ranges: &[Range<usize>]) {
        let Self::Mapped(map) = self else { return };
        let is_slow = |few: &[Range<usize>]| {
            let start = Instant::now();
            std::hint::black_box(few.iter().fold(0, |all, range| all | map[range.start * size_of::<T>()]));
            start.elapsed() > DISK_WAIT
        };
        if ranges.chunks(ITEMS_TIMED).any(is_slow) {
            for adjoining in ranges.chunk_by(|a, b| a.end == b.start) {
                let items = adjoining[0].start..adjoining[adjoining.len() - 1].end;
                map.prefetch(items.start * size_of::<T>()..items.end * size_of::<T>());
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
