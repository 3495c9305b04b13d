//! A folder of indexes that are read as one.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::join::{check_settings, differing_setting, join, shared_id};
use super::space::{CRS_NOTE, UNITS_NOTE};
use super::{Index, Options, Snapshot, Writer};
use crate::error::At;
use crate::storage::{Manifest, RealDisk, Settings, sync};
use crate::{Error, Result, Signature};

/// A folder of indexes, which are read as one and built apart, by any number of processes or machines.
///
/// Each subfolder that is an index is a shard. Shards must agree in their settings, and share no id.
///
/// ```
/// use ridx::{Options, Shape, Shards};
///
/// let folder = tempfile::tempdir()?;
/// let shards = Shards::open(folder.path())?;
/// for year in ["2025", "2026"] {
///     shards.add(year, &Options::new(), |writer| writer.add(&Shape::series(year, 0..8)))?;
/// }
/// assert_eq!(shards.snapshot()?.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shards {
    folder: PathBuf,
}

/// What a folder of shards holds, apart from hidden entries. Both lists are in the order of the names.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ShardListing {
    /// The indexes.
    pub shards: Vec<PathBuf>,
    /// Everything else, which is passed over.
    pub strays: Vec<PathBuf>,
}

impl Shards {
    /// A folder that exists, and is not itself an index. It need hold no shard yet.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        fs::read_dir(folder).at(folder)?;
        if Index::exists(folder) {
            return Err(Error::input(folder.display(), "this is an index, not a folder of shards"));
        }
        Ok(Self { folder: folder.to_owned() })
    }

    /// The same for a folder that does hold a shard. `None` for any other path.
    pub fn find(path: impl AsRef<Path>) -> Option<Self> {
        Self::open(path).ok().filter(|shards| shards.list().is_ok_and(|listing| !listing.shards.is_empty()))
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// What it holds now. A shard that is still being built is hidden.
    pub fn list(&self) -> Result<ShardListing> {
        Self::list_in(&self.folder, |_| false)
    }

    /// Takes the caller's word for the paths that it knows to be shards.
    pub(super) fn list_in(folder: &Path, is_known: impl Fn(&Path) -> bool) -> Result<ShardListing> {
        let mut listing = ShardListing::default();
        for entry in fs::read_dir(folder).at(folder)? {
            let entry = entry.at(folder)?;
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            let path = entry.path();
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
            if !is_file && (is_known(&path) || Index::exists(&path)) {
                listing.shards.push(path);
            } else {
                listing.strays.push(path);
            }
        }
        listing.shards.sort();
        listing.strays.sort();
        Ok(listing)
    }

    /// The last commit of every shard, as one.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_after(&[])
    }

    /// Shares what it can with some `previous` snapshots of shards, which are in the order of their paths.
    pub(super) fn snapshot_after(&self, previous: &[Snapshot]) -> Result<Snapshot> {
        let listing = self.list()?;
        // An index that cannot be listed looks like any other folder, and its shapes would silently be missing.
        for stray in listing.strays.iter().filter(|stray| stray.is_dir() || stray.is_symlink()) {
            if let Err(error) = fs::read_dir(stray)
                && error.kind() != std::io::ErrorKind::NotADirectory
                && !stray.ends_with("lost+found")
            {
                return Err(error).at(stray);
            }
        }
        let load = |path: &PathBuf| {
            let earlier = previous.binary_search_by(|shard| shard.path().cmp(path)).ok();
            Snapshot::load(&RealDisk, path, earlier.map(|position| &previous[position]))
        };
        join(&self.folder, listing.shards.iter().map(load).collect::<Result<_>>()?)
    }

    /// Fails if shards that are created with these options could not join those that are there.
    pub fn check(&self, options: &Options) -> Result<()> {
        self.manifest_for(options, &self.snapshot()?).map(drop)
    }

    /// Builds a shard from what `fill` gives its writer. It appears whole, or not at all: not if its name is taken,
    /// its settings differ from the others', or it has one of their ids.
    ///
    /// What `options` leave unset is as in the other shards, and so are the map, the units and the version of the
    /// signature.
    pub fn add<T>(
        &self,
        name: &str,
        options: &Options,
        fill: impl FnOnce(&mut Writer) -> Result<T>,
    ) -> Result<T> {
        if name.starts_with('.') || Path::new(name).file_name() != Some(name.as_ref()) {
            return Err(Error::Usage(format!(
                "a shard's name must be that of a folder that is not hidden, not {name:?}"
            )));
        }
        let path = self.folder.join(name);
        if Index::exists(&path) {
            // Whoever added it may have died before its name was durable, and our caller may count on it.
            sync::directory(&self.folder).at(&self.folder)?;
            return Err(Error::Exists { path });
        }
        let mut others = self.snapshot()?;
        let mut writer =
            Writer::create_with(Arc::new(RealDisk), &path, self.manifest_for(options, &others)?)?;
        let filled = fill(&mut writer)?;
        writer.commit_if(|shard| {
            others = self.snapshot_after(&others.state.shards)?;
            others.state.shards.iter().try_for_each(|other| check_fit(shard, other))
        })?;
        self.withdraw_if_raced(&path, &others.state.shards)?;
        Ok(filled)
    }

    fn manifest_for(&self, options: &Options, others: &Snapshot) -> Result<Manifest> {
        let asked = options.settings()?;
        let Manifest { settings: theirs, learned, notes, .. } = &others.state.manifest;
        let Some(signature) = theirs.signature else {
            return Ok(Manifest { settings: asked, ..Manifest::default() });
        };

        // Series are resampled only if that was asked for, here or for all the others.
        let all_resample = others.state.shards.iter().all(|shard| shard.state.manifest.settings.resample);
        let fixes_length = all_resample || !matches!(signature, Signature::Zscore | Signature::Raw);
        let settings = Settings {
            signature: asked.signature.or(theirs.signature),
            signature_version: theirs.signature_version,
            length: asked.length.or(theirs.length.filter(|_| fixes_length)),
            channels: None,
            resample: asked.resample || all_resample,
            metric: options.chosen_metric().unwrap_or(theirs.metric),
            centres: asked.centres.or(theirs.centres),
            degree: asked.degree.or(theirs.degree),
            trim: asked.trim.or(theirs.trim),
            is_learned: theirs.is_learned,
            counts_holes: asked.counts_holes.or(theirs.counts_holes),
            size_weight: asked.size_weight.or(theirs.size_weight),
            offsets: theirs.offsets,
        };
        if let Some(difference) = differing_setting(&settings, theirs) {
            let cause = format!("these settings differ from those of its shards, in the {difference}");
            return Err(Error::input(self.folder.display(), cause));
        }
        let mut notes = notes.clone();
        notes.retain(|name, _| [CRS_NOTE, UNITS_NOTE].contains(&name.as_str()));
        Ok(Manifest { settings, learned: learned.clone(), notes, ..Manifest::default() })
    }

    /// No lock is held while a shard is added, so another may appear between its check and its rename. Each of the two
    /// then looks again, and at least the later one sees the other.
    fn withdraw_if_raced(&self, path: &Path, checked: &[Snapshot]) -> Result<()> {
        let mut rivals = self.list()?.shards;
        rivals.retain(|rival| {
            rival != path && checked.binary_search_by(|shard| shard.path().cmp(rival)).is_err()
        });
        let check_rival = |rival: &PathBuf| match Snapshot::load(&RealDisk, rival, None) {
            Ok(rival) => check_fit(&Snapshot::load(&RealDisk, path, None)?, &rival),
            Err(_) if !rival.exists() => Ok(()),
            Err(error) => Err(error),
        };
        let Err(misfit) = rivals.iter().try_for_each(check_rival) else { return Ok(()) };
        let hidden = tempfile::Builder::new().prefix(".ridx-").tempdir_in(&self.folder).at(&self.folder)?;
        fs::rename(path, hidden.path().join("withdrawn")).at(path)?;
        sync::directory(&self.folder).at(&self.folder)?;
        Err(misfit)
    }
}

fn check_fit(shard: &Snapshot, other: &Snapshot) -> Result<()> {
    if shard.path() == other.path() {
        return Err(Error::Exists { path: shard.path().to_owned() });
    }
    if shard.state.plan.is_none() || other.state.plan.is_none() {
        return Ok(());
    }
    check_settings(shard, other)?;
    match shared_id(shard, other)? {
        Some(id) => Err(Error::input(
            other.path().display(),
            format!("it already holds {id:?}; add only shapes that are new"),
        )),
        None => Ok(()),
    }
}
