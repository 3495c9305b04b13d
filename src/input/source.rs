//! Bytes to read shapes from: a file, a member of a zip, standard input, or a caller's own.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::At;
use crate::{Error, Position, Result};

/// A stream that is longer than this is kept in a temporary file, and not in memory.
const HELD_IN_MEMORY: u64 = 16 << 20;

pub(super) trait Stream: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stream for T {}

/// It can be opened any number of times, one after another.
#[derive(Clone, Debug)]
pub(super) struct Source {
    /// What errors call it. For a file, this starts its shapes' ids.
    pub name: Arc<str>,
    /// In bytes.
    pub size: u64,
    content: Content,
    /// How many bytes have been read since it was last opened.
    read: Arc<AtomicU64>,
}

#[derive(Clone, Debug)]
enum Content {
    File(PathBuf),
    Bytes(Arc<[u8]>),
    /// A temporary file with no name.
    Spool(Arc<File>),
}

impl Source {
    fn new(name: impl Into<Arc<str>>, size: u64, content: Content) -> Self {
        Self { name: name.into(), size, content, read: Arc::default() }
    }

    pub fn file(path: &Path, name: impl Into<Arc<str>>) -> Result<Self> {
        let size = path.metadata().at(path)?.len();
        Ok(Self::new(name, size, Content::File(path.to_owned())))
    }

    pub fn from_bytes(name: impl Into<Arc<str>>, bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self::new(name, bytes.len() as u64, Content::Bytes(bytes))
    }

    /// Copies a stream that can be read only once.
    pub fn spool(name: &str, mut stream: impl Read) -> Result<Self> {
        let failed = |cause| Error::input(name, cause);
        let mut start = Vec::new();
        stream.by_ref().take(HELD_IN_MEMORY).read_to_end(&mut start).map_err(failed)?;
        if (start.len() as u64) < HELD_IN_MEMORY {
            return Ok(Self::from_bytes(name, start));
        }
        let mut file = tempfile::tempfile().at(&std::env::temp_dir())?;
        let size = io::copy(&mut Cursor::new(start).chain(stream), &mut file).map_err(failed)?;
        Ok(Self::new(name, size, Content::Spool(Arc::new(file))))
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.content {
            Content::File(path) => Some(path),
            Content::Bytes(_) | Content::Spool(_) => None,
        }
    }

    /// The last part of its name, in lower case.
    pub fn file_name(&self) -> String {
        self.name.rsplit(std::path::is_separator).next().unwrap_or_default().to_lowercase()
    }

    pub fn open(&self) -> Result<Box<dyn Stream>> {
        self.read.store(0, Relaxed);
        let counted = |file| Box::new(Counted { file, read: self.read.clone() });
        Ok(match &self.content {
            Content::File(path) => counted(File::open(path).at(path)?),
            Content::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            Content::Spool(file) => {
                let mut file = file.try_clone().map_err(|cause| self.error(cause))?;
                file.rewind().map_err(|cause| self.error(cause))?;
                counted(file)
            }
        })
    }

    /// About how many of its bytes have been read.
    pub fn progress(&self) -> u64 {
        self.read.load(Relaxed).min(self.size)
    }

    /// Up to `count` bytes from its start.
    pub fn start(&self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count.min(self.size) as usize);
        self.open()?.take(count).read_to_end(&mut bytes).map_err(|cause| self.error(cause))?;
        Ok(bytes)
    }

    /// All of it, if it has no more than `limit` bytes.
    pub fn whole(&self, limit: u64) -> Result<Vec<u8>> {
        if self.size > limit {
            return Err(self.error(format!("it has {} bytes, and ridx reads up to {limit}", self.size)));
        }
        self.start(limit)
    }

    /// A checksum of its size and of blocks from all through it, which are all of it if it is small.
    pub fn fingerprint(&self) -> Result<u32> {
        const BLOCKS: u64 = 16;
        const BLOCK: u64 = 16 << 10;

        let mut stream = self.open()?;
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&self.size.to_le_bytes());
        let mut block = Vec::with_capacity(self.size.min(BLOCK) as usize);
        for start in (0..self.size).step_by((self.size / BLOCKS).max(BLOCK) as usize) {
            block.resize((self.size - start).min(BLOCK) as usize, 0);
            stream
                .seek(SeekFrom::Start(start))
                .and_then(|_| stream.read_exact(&mut block))
                .map_err(|cause| self.error(cause))?;
            checksum.update(&block);
        }
        Ok(checksum.finalize())
    }

    /// The file with the same name and another ending, in either letter case.
    pub fn beside(&self, ending: &str) -> Result<Option<Self>> {
        let Some(own) = self.path() else { return Ok(None) };
        let paths = [ending, &ending.to_ascii_uppercase()].map(|ending| own.with_extension(ending));
        let found = paths.iter().find(|path| path.is_file());
        found.map(|path| Self::file(path, path.display().to_string())).transpose()
    }

    /// Its name, and a position in it if there is one.
    pub fn place(&self, position: Option<Position>) -> String {
        position.map_or_else(|| self.name.to_string(), |position| format!("{}, {position}", self.name))
    }

    pub fn error(&self, cause: impl ToString) -> Error {
        Error::input(&self.name, cause)
    }

    pub fn error_at(&self, position: Position, cause: impl ToString) -> Error {
        Error::input(self.place(Some(position)), cause)
    }

    /// Says that it can be read in several ways, and which option chooses.
    pub fn undecided(&self, cause: impl ToString, option: &'static str, values: &[&str]) -> Error {
        Error::undecided(&self.name, cause, option, values)
    }
}

struct Counted {
    file: File,
    read: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|&count| _ = self.read.fetch_add(count as u64, Relaxed))
    }
}

impl Seek for Counted {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
