//! A file that results are written to: whole or not at all, and never in the place of data.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::At;
use crate::storage::{sync, unfinished};
use crate::{Error, Index, Result, Snapshot};

/// A path that may be written. Make it before long work, to learn early if it may not.
#[derive(Clone, Debug)]
pub struct Destination {
    /// As the user gave it.
    name: PathBuf,
    /// With its links followed.
    real: PathBuf,
}

impl Destination {
    /// A new file in a folder that exists, or a regular file. Neither may be inside an index.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref();
        let real = match (name.symlink_metadata(), name.parent().zip(name.file_name())) {
            (Err(_), Some((folder, file))) => Path::new(".").join(folder).canonicalize().at(name)?.join(file),
            _ if name.metadata().at(name)?.is_file() => name.canonicalize().at(name)?,
            _ => return Err(Error::input(name.display(), "not a regular file, so it is not replaced")),
        };
        let is_in_index = real.parent().is_some_and(Index::exists);
        Self { name: name.to_owned(), real }.refuse_if(is_in_index, "this is inside an index")
    }

    /// For a report, which replaces only another page.
    pub fn for_page(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path)?.holding("a web page", &["html", "htm"], b"<!doctype html")
    }

    /// For a tree in Newick's format, which replaces only another tree.
    pub fn for_tree(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path)?.holding("a tree", &["newick", "nwk", "tre", "tree"], b"(")
    }

    /// Refuses to replace what is read from `source`, or to make a folder of shards into something else.
    pub fn apart_from(self, source: impl AsRef<Path>) -> Result<Self> {
        let Ok(source) = source.as_ref().canonicalize() else { return Ok(self) };
        let is_among_shards = self.folder() == source && Snapshot::exists(&source);
        let is_input = self.real.starts_with(&source) && crate::input::may_hold_shapes(&self.real);
        let is_replaced = self.real == source || (is_input && self.real.exists());
        self.refuse_if(is_among_shards, "this is inside a folder of shards")?
            .refuse_if(is_replaced, "this is one of the inputs")
    }

    /// Refuses that for the index of `snapshot`, and for every file that its shapes came from.
    pub fn apart_from_sources(self, snapshot: &Snapshot) -> Result<Self> {
        let is_source = self.real.exists() && crate::input::is_source(snapshot, &self.real)?;
        self.apart_from(snapshot.path())?.refuse_if(is_source, "the index was made from this file")
    }

    fn folder(&self) -> &Path {
        self.real.parent().unwrap_or(&self.real)
    }

    /// A forgotten name, as in `--html photos/*.png`, must not cost a file.
    fn holding(self, kind: &str, endings: &[&str], start: &[u8]) -> Result<Self> {
        let (ending, mut found) = (self.real.extension().unwrap_or_default(), Vec::new());
        if self.real.exists() && !endings.iter().any(|known| ending.eq_ignore_ascii_case(known)) {
            let read = |file: File| file.take(start.len() as u64).read_to_end(&mut found);
            File::open(&self.real).and_then(read).at(&self.name)?;
        }
        let is_other = !found.is_empty() && !found.eq_ignore_ascii_case(start);
        self.refuse_if(is_other, &format!("this file exists, and is not {kind}"))
    }

    fn refuse_if(self, is_wrong: bool, why: &str) -> Result<Self> {
        match is_wrong {
            true => {
                Err(Error::input(self.name.display(), format!("{why}; choose another name for the output")))
            }
            false => Ok(self),
        }
    }

    /// Writes beside the file and renames, so that a failure leaves what was there.
    pub(crate) fn write(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut file = self.create_beside().at(&self.name)?;
        let written = self.fill(file.as_file_mut(), write);
        let mut unfinished = unfinished::hold();
        unfinished.forget(file.path());
        match written {
            Ok(()) => file.persist(&self.real).map(drop).map_err(io::Error::from).at(&self.name),
            Err(error) => {
                drop(file);
                Err(error)
            }
        }
    }

    fn create_beside(&self) -> io::Result<NamedTempFile> {
        let mut unfinished = unfinished::hold();
        // Unlike `tempfile`'s own files, one from `create_new` follows the umask.
        let file = tempfile::Builder::new()
            .prefix(".ridx-")
            .make_in(self.folder(), |path| File::create_new(path))?;
        unfinished.add(file.path());
        Ok(file)
    }

    fn fill(&self, file: &mut File, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        if let Ok(replaced) = self.real.metadata() {
            file.set_permissions(replaced.permissions()).at(&self.name)?;
        }
        let mut out = BufWriter::with_capacity(1 << 20, file);
        write(&mut out)?;
        out.into_inner().map_err(io::Error::from).and_then(|file| sync::file(file)).at(&self.name)
    }

    pub(crate) fn write_text(&self, text: &str) -> Result<()> {
        self.write(|out| out.write_all(text.as_bytes()).at(&self.name))
    }
}
