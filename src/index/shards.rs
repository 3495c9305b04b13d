//! A folder of indexes, read as one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::snapshot::State;
use super::{Index, Snapshot};
use crate::error::At;
use crate::storage::{Manifest, RealDisk, Settings};
use crate::{Error, Result};

/// The indexes in a folder, by name, if it holds nothing else but hidden entries. An index that is still being
/// created is hidden.
pub(super) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let Ok(entries) = std::fs::read_dir(folder) else { return Ok(Vec::new()) };
    let mut shards = Vec::new();
    for entry in entries {
        match entry.at(folder)? {
            entry if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
            entry if entry.path().is_dir() && Index::exists(entry.path()) => shards.push(entry.path()),
            _ => return Ok(Vec::new()),
        }
    }
    shards.sort();
    Ok(shards)
}

pub(super) fn join(folder: &Path, shards: &[PathBuf]) -> Result<Snapshot> {
    let mut all = State {
        path: folder.to_owned(),
        manifest: Manifest::default(),
        segments: Vec::new(),
        field_numbers: Vec::new(),
        plan: None,
    };
    let (mut numbers, mut first) = (HashMap::new(), None::<&PathBuf>);
    for path in shards {
        let State { manifest, segments, plan, .. } =
            Arc::unwrap_or_clone(Snapshot::load(&RealDisk, path, None)?.state);
        let compared = |settings: Settings| Settings { centres: None, resample: false, ..settings };
        match first {
            _ if plan.is_none() => continue,
            None => {
                first = Some(path);
                all.manifest.settings = manifest.settings;
                all.manifest.notes = manifest.notes.clone();
                all.plan = plan;
            }
            Some(first) if compared(manifest.settings) != compared(all.manifest.settings) => {
                let cause = format!(
                    "its signature, length, channels, metric, trim or polynomials differ from those of {}",
                    first.display()
                );
                return Err(Error::input(path.display(), cause));
            }
            Some(_) => {}
        }
        all.manifest.version = all.manifest.version.min(manifest.version);
        all.manifest.file_size += manifest.file_size;
        all.manifest.notes.retain(|name, text| manifest.notes.get(name) == Some(text));
        let number = |name: String| {
            *numbers.entry(name).or_insert_with_key(|name: &String| {
                all.manifest.fields.push(name.clone());
                all.manifest.fields.len() - 1
            })
        };
        let own: Arc<[usize]> = manifest.fields.into_iter().map(number).collect();
        all.field_numbers.extend(std::iter::repeat_n(own, segments.len()));
        all.manifest.segments.extend(manifest.segments);
        all.segments.extend(segments);
    }
    Ok(Snapshot::new(all))
}
