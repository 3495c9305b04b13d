//! A growing array that moves to a nameless file once it is large, so that a build needs little heap.

use std::fs::File;
use std::io::Write;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::Result;
use crate::error::At;

/// The most bytes that a spool keeps in memory.
const BUFFER: usize = 8 << 20;

/// A spool up to this size is taken to be in the page cache still.
const LARGE: usize = 2 << 30;

pub(crate) struct Spool<T> {
    /// The index's own directory, because the system's temporary one is often memory.
    dir: PathBuf,
    file: Option<File>,
    buffer: Vec<T>,
    len: usize,
}

/// A finished spool, as a slice.
pub(crate) enum Spooled<T> {
    Memory(Vec<T>),
    Mapped(Mmap),
}

impl<T: Copy + IntoBytes + Immutable> Spool<T> {
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), file: None, buffer: Vec::new(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// After an error the spool's contents are unknown, and it must be dropped.
    pub fn extend(&mut self, items: &[T]) -> Result<()> {
        self.buffer.extend_from_slice(items);
        self.len += items.len();
        if self.buffer.as_bytes().len() >= BUFFER {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile_in(&self.dir).at(&self.dir)?),
            };
            file.write_all(self.buffer.as_bytes()).at(&self.dir)?;
            self.buffer.clear();
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Spooled<T>> {
        let Some(mut file) = self.file else { return Ok(Spooled::Memory(self.buffer)) };
        file.write_all(self.buffer.as_bytes()).at(&self.dir)?;
        super::map::map(&file).map(Spooled::Mapped).at(&self.dir)
    }
}

impl<T> Spooled<T> {
    /// Starts reading some items, if the spool is so large that it may have left the memory. A fault would read
    /// them one at a time, and much else besides.
    pub fn prefetch(&self, items: Range<usize>) {
        if let Self::Mapped(map) = self
            && map.len() > LARGE
        {
            super::map::prefetch(map, items.start * size_of::<T>()..items.end * size_of::<T>());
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
