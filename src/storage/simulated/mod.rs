//! A file system in memory that promises no more than POSIX does, and fails on demand.
//!
//! Until a file is synced, any of its writes may be lost or torn. Until a directory is synced, any of the
//! changes to it may be lost, in any combination. A rename is one change.

mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::panic::Location;
use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard};

use self::tree::{NodeId, Tree};
use super::background::Background;
use super::disk::{DEVICE_ERROR, Lock, ScratchFile};
use super::map::Mapping;
use super::{Disk, DiskFile};

/// A line of ridx that syncs.
pub(crate) type SyncSite = &'static Location<'static>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// The process dies: this operation and all later ones do nothing.
    Kill,
    /// This operation fails, having done nothing. An early sync that fails loses what the file held.
    Error,
    /// This operation fails, having done its work. A sync that fails has done none.
    LateError,
    /// This operation and all later ones fail if they need room.
    Full,
    /// If this operation is a rename, it is done, and then fails as if it had been asked for twice. NFS does this.
    LostReply,
}

/// What kind of system it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// Whether, as on Windows, a file that is open or mapped cannot be removed, renamed or replaced, nor its directory
    /// renamed; and no rename replaces a directory.
    pub is_windows: bool,
    pub batch_bytes: usize,
}

impl Rules {
    pub const POSIX: Self = Self { is_windows: false, batch_bytes: 1 << 20 };
    pub const WINDOWS: Self = Self { is_windows: true, ..Self::POSIX };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Injection {
    pub fault: Fault,
    /// The number of the operation that it strikes.
    pub at: usize,
}

/// A file that is open or mapped for as long as its token lives.
#[derive(Clone)]
struct Handle {
    node: NodeId,
    token: Weak<()>,
}

#[derive(Clone)]
pub(crate) struct State {
    rules: Rules,
    tree: Tree,
    handles: Vec<Handle>,
    pub injection: Option<Injection>,
    /// A sync that does nothing, as if it had been taken out of the code.
    pub removed_sync: Option<SyncSite>,
    pub syncs: BTreeSet<SyncSite>,
    pub operations: usize,
    /// How many of the operations were of these kinds.
    pub scratch_writes: usize,
    pub early_syncs: usize,
}

impl State {
    fn new(rules: Rules, tree: Tree) -> Self {
        Self {
            rules,
            tree,
            handles: Vec::new(),
            injection: None,
            removed_sync: None,
            syncs: BTreeSet::new(),
            operations: 0,
            scratch_writes: 0,
            early_syncs: 0,
        }
    }

    fn open(&mut self, node: NodeId) -> Arc<()> {
        let token = Arc::new(());
        self.handles.push(Handle { node, token: Arc::downgrade(&token) });
        token
    }

    /// Fails if the rules do not let a node be moved or removed now.
    fn ensure_unused(&self, node: NodeId) -> io::Result<()> {
        let children = self.tree.nodes[node].entries();
        let concerns =
            |handle: &Handle| handle.node == node || children.values().any(|&child| child == handle.node);
        if self.rules.is_windows
            && self.handles.iter().any(|handle| handle.token.strong_count() > 0 && concerns(handle))
        {
            return Err(ErrorKind::PermissionDenied.into());
        }
        Ok(())
    }

    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let node = self.tree.find(from)?;
        self.ensure_unused(node)?;
        if let Ok(replaced) = self.tree.find(to) {
            self.ensure_unused(replaced)?;
            if self.rules.is_windows && self.tree.nodes[replaced].is_dir {
                return Err(ErrorKind::PermissionDenied.into());
            }
        }
        self.tree.change(&[(to, Some(node)), (from, None)])
    }

    fn remove(&mut self, path: &Path) -> io::Result<()> {
        let node = self.tree.find(path)?;
        self.ensure_unused(node)?;
        if !self.tree.nodes[node].entries().is_empty() {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        self.tree.change(&[(path, None)])
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    /// It needs no room on the disk.
    Free,
    Growing,
    Rename,
}

#[derive(Clone)]
pub(crate) struct Simulated(Arc<Mutex<State>>);

impl Simulated {
    pub fn new(rules: Rules) -> Self {
        Self::with(State::new(rules, Tree::new()))
    }

    fn with(state: State) -> Self {
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }

    /// The same files, synced or not, for a new process.
    pub fn restarted(&self, injection: Option<Injection>) -> Self {
        let state = self.state();
        Self::with(State {
            injection,
            removed_sync: state.removed_sync,
            ..State::new(state.rules, state.tree.clone())
        })
    }

    /// Every disk that a power cut could leave, or a sample of them.
    pub fn power_cuts(&self) -> Vec<Self> {
        let state = self.state();
        let trees = state.tree.power_cuts(state.operations as u64);
        trees.into_iter().map(|tree| Self::with(State::new(state.rules, tree))).collect()
    }

    /// Every path that can be seen, with a hash of its bytes.
    pub fn files(&self) -> BTreeMap<String, u64> {
        self.state().tree.files()
    }

    /// Counts an operation, and runs it unless a fault strikes.
    fn operate<T>(&self, kind: Operation, work: impl FnOnce(&mut State) -> io::Result<T>) -> io::Result<T> {
        let mut state = self.state();
        let now = state.operations;
        state.operations += 1;
        let Some(Injection { fault, at }) = state.injection else { return work(&mut state) };
        let device_error = io::Error::from_raw_os_error(DEVICE_ERROR);
        match fault {
            Fault::Kill if now >= at => Err(device_error),
            Fault::Error if now == at => Err(device_error),
            Fault::LateError if now == at => work(&mut state).and(Err(device_error)),
            Fault::Full if now >= at && kind != Operation::Free => Err(ErrorKind::StorageFull.into()),
            Fault::LostReply if now == at && kind == Operation::Rename => {
                work(&mut state).and(Err(ErrorKind::NotFound.into()))
            }
            _ => work(&mut state),
        }
    }

    fn sync(&self, site: SyncSite, find: impl FnOnce(&Tree) -> io::Result<NodeId>) -> io::Result<()> {
        let node = self.operate(Operation::Growing, |state| find(&state.tree))?;
        let mut state = self.state();
        state.syncs.insert(site);
        if state.removed_sync != Some(site) {
            state.tree.nodes[node].sync();
        }
        Ok(())
    }
}

impl Disk for Simulated {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        let node = self.operate(Operation::Growing, |state| state.tree.create(path, false))?;
        Ok(Box::new(OpenFile { disk: self.clone(), node, _token: self.state().open(node) }))
    }

    /// On Windows such a file has a name in its directory until it is closed, and so holds that directory in place.
    fn create_scratch(&self, dir: &Path) -> io::Result<Box<dyn ScratchFile>> {
        let dir = self.operate(Operation::Growing, |state| state.tree.find(dir))?;
        Ok(Box::new(Scratch { disk: self.clone(), bytes: Vec::new(), token: self.state().open(dir) }))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.operate(Operation::Free, |state| Ok(state.tree.nodes[state.tree.find(path)?].bytes.clone()))
    }

    fn map(&self, path: &Path) -> io::Result<Mapping> {
        self.operate(Operation::Free, |state| {
            let node = state.tree.find(path)?;
            let token = state.open(node);
            Mapping::of_bytes(&state.tree.nodes[node].bytes, token)
        })
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        self.operate(Operation::Free, |state| {
            Ok(state.tree.nodes[state.tree.find(dir)?].entries().into_keys().collect())
        })
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.operate(Operation::Rename, |state| state.rename(from, to))
    }

    fn renames_over_directories(&self) -> bool {
        !self.state().rules.is_windows
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.operate(Operation::Free, |state| state.remove(path))
    }

    fn create_dir(&self, path: &Path, _like: &Path) -> io::Result<()> {
        self.operate(Operation::Growing, |state| state.tree.create(path, true).map(drop))
    }

    fn remove_empty_dir(&self, path: &Path) -> io::Result<()> {
        self.remove(path)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        for name in self.list(path)? {
            self.remove(&path.join(name))?;
        }
        self.remove(path)
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        self.sync(Location::caller(), |tree| tree.find(dir))
    }

    /// One writer runs at a time, so a lock is always free.
    fn lock(&self, path: &Path, _wait: bool) -> io::Result<Option<Lock>> {
        self.operate(Operation::Growing, |state| {
            let node = state.tree.find(path).or_else(|_| state.tree.create(path, false))?;
            Ok(Some(Box::new(state.open(node)) as Lock))
        })
    }

    fn batch_bytes(&self) -> usize {
        self.state().rules.batch_bytes
    }
}

struct OpenFile {
    disk: Simulated,
    node: NodeId,
    _token: Arc<()>,
}

impl DiskFile for OpenFile {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.disk.operate(Operation::Growing, |state| {
            let file = &mut state.tree.nodes[self.node].bytes;
            let start = offset as usize;
            file.resize(file.len().max(start + bytes.len()), 0);
            file[start..][..bytes.len()].copy_from_slice(bytes);
            Ok(())
        })
    }

    /// As Linux may, it drops the data of a sync that fails, and lets the next one succeed.
    fn start_early_sync(&mut self) -> io::Result<Background<()>> {
        let outcome = self.disk.operate(Operation::Growing, |_| Ok(()));
        let mut state = self.disk.state();
        state.early_syncs += 1;
        if outcome.is_err() {
            state.tree.nodes[self.node].bytes.fill(0);
        }
        Background::start(move || outcome)
    }

    fn sync(self: Box<Self>) -> io::Result<()> {
        self.disk.sync(Location::caller(), |_| Ok(self.node))
    }
}

struct Scratch {
    disk: Simulated,
    bytes: Vec<u8>,
    token: Arc<()>,
}

impl ScratchFile for Scratch {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.disk.operate(Operation::Growing, |state| {
            state.scratch_writes += 1;
            self.bytes.extend_from_slice(bytes);
            Ok(())
        })
    }

    fn into_map(self: Box<Self>) -> io::Result<Mapping> {
        self.disk.operate(Operation::Free, |_| Mapping::of_bytes(&self.bytes, self.token.clone()))
    }
}
