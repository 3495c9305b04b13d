//! Whether a file is one that an index was made from.

use std::path::{Path, PathBuf};

use super::memory::Memory;
use crate::input::source::Source;
use crate::{Index, Result, Snapshot};

/// Tables of metadata count too. `real` is the real path of a file that exists.
pub(crate) fn is_source(snapshot: &Snapshot, real: &Path) -> Result<bool> {
    if Index::exists(snapshot.path()) {
        return is_source_of_one(snapshot, real);
    }
    // Each shard has a memory of its own.
    for entry in snapshot.path().read_dir().into_iter().flatten().flatten() {
        if Index::exists(entry.path()) && is_source_of_one(&Snapshot::open(entry.path())?, real)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_source_of_one(snapshot: &Snapshot, real: &Path) -> Result<bool> {
    let memory = Memory::of(snapshot)?;
    let leads_there = |path: &PathBuf| path.canonicalize().is_ok_and(|path| path == real);
    if memory.readings.iter().filter_map(|reading| memory.table_of(reading)).any(|table| leads_there(&table))
    {
        return Ok(true);
    }
    let mut files = memory
        .readings
        .iter()
        .flat_map(|reading| reading.files.iter().flat_map(|place| memory.paths(reading, place)));
    if files.any(|path| leads_there(&path)) {
        return Ok(true);
    }
    let file_name = real.file_name().unwrap_or_default().to_string_lossy();
    let fingerprint = Source::file(real, real.display().to_string())?.fingerprint().ok();
    for source in snapshot.sources()? {
        let mut paths: Vec<PathBuf> = match &source.origin {
            Some(origin) => memory.paths(memory.reading_of(origin)?, &origin.place).into(),
            // Format 1 does not say where its paths were typed.
            None => {
                memory.home.ancestors().chain([Path::new(".")]).map(|from| from.join(&source.name)).collect()
            }
        };
        paths.dedup();
        let has_same_name = source.name.ends_with(&*file_name);
        let has_same_contents =
            source.origin.as_ref().is_some_and(|origin| Some(origin.fingerprint) == fingerprint);
        // A source that is not where it was may have been moved here, or renamed.
        let may_have_moved =
            || (has_same_name || has_same_contents) && !paths.iter().any(|path| path.exists());
        if paths.iter().any(|path| (has_same_name || path.is_symlink()) && leads_there(path))
            || may_have_moved()
        {
            return Ok(true);
        }
    }
    Ok(false)
}
