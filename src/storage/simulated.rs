//! A file system in memory that promises no more than POSIX does, and fails on demand.
//!
//! Until a file is synced, any of its writes may be lost or torn. Until a directory is synced, any of the
//! changes to it may be lost, in any combination. A rename is one change.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind};
use std::panic::Location;
use std::path::{Component, Path};
use std::sync::Arc;

use memmap2::{Mmap, MmapMut};
use parking_lot::{Mutex, MutexGuard};

use super::disk::Lock;
use super::{Disk, DiskFile};

const SECTOR: usize = 512;
const EIO: i32 = 5;

/// A line of ridx that syncs.
pub(crate) type SyncSite = &'static Location<'static>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// The process dies: this operation and all later ones do nothing.
    Kill,
    /// This operation fails, having done nothing.
    Error,
    /// This operation fails, having done its work. A sync that fails has done none.
    LateError,
    /// This operation and all later ones fail if they need room.
    Full,
}

type Entries = BTreeMap<String, usize>;

/// Names that change together, each to a node or to nothing.
type Change = Vec<(String, Option<usize>)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Node {
    is_dir: bool,
    bytes: Vec<u8>,
    is_synced: bool,
    /// As of the last sync.
    entries: Entries,
    changes: Vec<Change>,
}

impl Node {
    fn entries_with(&self, mut survives: impl FnMut() -> bool) -> Entries {
        let mut entries = self.entries.clone();
        for (name, node) in self.changes.iter().filter(|_| survives()).flatten() {
            match node {
                Some(node) => entries.insert(name.clone(), *node),
                None => entries.remove(name),
            };
        }
        entries
    }
}

#[derive(Clone, Default)]
pub(crate) struct State {
    /// The root is node 0.
    nodes: Vec<Node>,
    pub operations: usize,
    /// What goes wrong, at which operation.
    pub fault: Option<(usize, Fault)>,
    /// A sync that does nothing, as if it had been taken out of the code.
    pub removed_sync: Option<SyncSite>,
    pub syncs: BTreeSet<SyncSite>,
}

#[derive(Clone)]
pub(crate) struct Simulated(Arc<Mutex<State>>);

impl Simulated {
    pub fn new() -> Self {
        Self::with(State { nodes: vec![Node { is_dir: true, ..Node::default() }], ..State::default() })
    }

    fn with(state: State) -> Self {
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }

    /// The same files, synced or not, for a new process.
    pub fn fork(&self, fault: Option<(usize, Fault)>) -> Self {
        Self::with(State { operations: 0, fault, ..self.state().clone() })
    }

    /// What a power cut could leave: every combination of the unsynced changes to directories, or a sample
    /// if they are many, each with the unsynced data dropped, torn and kept.
    pub fn power_cuts(&self) -> Vec<Self> {
        let state = self.state();
        let changes: usize = state.nodes.iter().map(|node| node.changes.len()).sum();
        let mut random = fastrand::Rng::with_seed(state.operations as u64);
        let survivors: Vec<u64> = match changes {
            ..=7 => (0..1 << changes).collect(),
            _ => [0, u64::MAX].into_iter().chain((0..126).map(|_| random.u64(..))).collect(),
        };
        let is_dirty = state.nodes.iter().any(|node| !node.is_synced && !node.bytes.is_empty());
        let mut cuts = Vec::new();
        for (mut bits, lost) in survivors.iter().flat_map(|&bits| [0, 50, 100].map(|lost| (bits, lost))) {
            let settle = |node: &Node| {
                let mut bytes = node.bytes.clone();
                if !node.is_synced && lost > 0 {
                    let mut random = fastrand::Rng::with_seed(bytes.len() as u64);
                    bytes
                        .chunks_mut(SECTOR)
                        .filter(|_| random.u8(..100) < lost)
                        .for_each(|sector| sector.fill(0));
                    bytes.truncate(if lost == 100 { 0 } else { bytes.len() - bytes.len() % SECTOR / 2 });
                }
                let entries = node.entries_with(|| {
                    bits = bits.rotate_right(1);
                    bits >> 63 == 1
                });
                Node { is_dir: node.is_dir, bytes, is_synced: true, entries, changes: Vec::new() }
            };
            if is_dirty || lost == 0 {
                cuts.push(Self::with(State {
                    nodes: state.nodes.iter().map(settle).collect(),
                    ..State::default()
                }));
            }
        }
        cuts
    }

    /// Every file that can be seen, with a hash of its bytes.
    pub fn files(&self) -> BTreeMap<String, u64> {
        let state = self.state();
        let (mut files, mut open) = (BTreeMap::new(), vec![(String::new(), 0)]);
        while let Some((path, node)) = open.pop() {
            let entries = state.nodes[node].entries_with(|| true);
            open.extend(entries.into_iter().map(|(name, child)| (format!("{path}/{name}"), child)));
            files.insert(path, BuildHasherDefault::<DefaultHasher>::new().hash_one(&state.nodes[node].bytes));
        }
        files
    }

    /// Counts an operation, and runs it unless a fault strikes.
    fn operate<T>(&self, needs_room: bool, work: impl FnOnce(&mut State) -> io::Result<T>) -> io::Result<T> {
        let mut state = self.state();
        let now = state.operations;
        state.operations += 1;
        let error = io::Error::from_raw_os_error(EIO);
        match state.fault {
            Some((at, Fault::Kill)) if now >= at => Err(error),
            Some((at, Fault::Error)) if now == at => Err(error),
            Some((at, Fault::LateError)) if now == at => work(&mut state).and(Err(error)),
            Some((at, Fault::Full)) if now >= at && needs_room => Err(ErrorKind::StorageFull.into()),
            _ => work(&mut state),
        }
    }

    fn sync(&self, site: SyncSite, node: impl FnOnce(&State) -> io::Result<usize>) -> io::Result<()> {
        let node = self.operate(true, |state| node(state))?;
        let mut state = self.state();
        state.syncs.insert(site);
        if state.removed_sync != Some(site) {
            let node = &mut state.nodes[node];
            (node.entries, node.changes, node.is_synced) = (node.entries_with(|| true), Vec::new(), true);
        }
        Ok(())
    }
}

impl State {
    fn find(&self, path: &Path) -> io::Result<usize> {
        let mut trail = vec![0];
        for component in path.components() {
            match component {
                Component::Normal(name) => {
                    let entries = self.nodes[trail[trail.len() - 1]].entries_with(|| true);
                    trail.push(*entries.get(&*name.to_string_lossy()).ok_or(ErrorKind::NotFound)?);
                }
                Component::ParentDir => drop(trail.pop()),
                _ => {}
            }
        }
        Ok(trail[trail.len() - 1])
    }

    /// The paths must lie in one directory.
    fn change(&mut self, links: &[(&Path, Option<usize>)]) -> io::Result<()> {
        assert!(links.iter().all(|(path, _)| path.parent() == links[0].0.parent()));
        let dir = self.find(links[0].0.parent().unwrap())?;
        let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
        self.nodes[dir].changes.push(links.iter().map(|&(path, node)| (name(path), node)).collect());
        Ok(())
    }

    fn create(&mut self, path: &Path, is_dir: bool) -> io::Result<usize> {
        if self.find(path).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.change(&[(path, Some(self.nodes.len()))])?;
        self.nodes.push(Node { is_dir, ..Node::default() });
        Ok(self.nodes.len() - 1)
    }
}

impl Disk for Simulated {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new((self.clone(), self.operate(true, |state| state.create(path, false))?)))
    }

    fn map(&self, path: &Path) -> io::Result<Mmap> {
        self.operate(false, |state| {
            let bytes = &state.nodes[state.find(path)?].bytes;
            let mut map = MmapMut::map_anon(bytes.len())?;
            map.copy_from_slice(bytes);
            map.make_read_only()
        })
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        self.operate(false, |state| {
            Ok(state.nodes[state.find(dir)?].entries_with(|| true).into_keys().collect())
        })
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.operate(true, |state| state.change(&[(to, Some(state.find(from)?)), (from, None)]))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.operate(false, |state| state.find(path).and_then(|_| state.change(&[(path, None)])))
    }

    fn create_dir(&self, path: &Path, _like: &Path) -> io::Result<()> {
        self.operate(true, |state| state.create(path, true).map(drop))
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        self.list(path)?.iter().try_for_each(|name| self.remove(&path.join(name)))?;
        self.remove(path)
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        self.sync(Location::caller(), |state| state.find(dir))
    }

    /// One process runs at a time, so a lock is always free.
    fn lock(&self, path: &Path, _wait: bool) -> io::Result<Option<Lock>> {
        self.operate(true, |state| state.find(path).or_else(|_| state.create(path, false)))?;
        Ok(Some(Box::new(())))
    }
}

impl DiskFile for (Simulated, usize) {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.0.operate(true, |state| {
            let (file, offset) = (&mut state.nodes[self.1].bytes, offset as usize);
            file.resize(file.len().max(offset + bytes.len()), 0);
            file[offset..][..bytes.len()].copy_from_slice(bytes);
            Ok(())
        })
    }

    fn sync(self: Box<Self>) -> io::Result<()> {
        self.0.sync(Location::caller(), |_| Ok(self.1))
    }
}
