//! Files and directories in memory, with what of each is durable.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind};
use std::path::{Component, Path};

const SECTOR: usize = 512;

/// Up to this many unsynced changes, a power cut is tried with every combination of them.
const MOST_CHANGES_COMBINED: usize = 7;

/// A position among the nodes. The root's is 0.
pub(super) type NodeId = usize;

type Entries = BTreeMap<String, NodeId>;

/// A name that comes to stand for a node, or for nothing.
#[derive(Clone)]
struct Link {
    name: String,
    node: Option<NodeId>,
}

/// A file or a directory.
#[derive(Clone, Default)]
pub(super) struct Node {
    pub is_dir: bool,
    pub bytes: Vec<u8>,
    is_synced: bool,
    /// As of the last sync.
    durable_entries: Entries,
    /// Since then. The links of one change survive together or not at all.
    changes: Vec<Vec<Link>>,
}

impl Node {
    pub fn entries(&self) -> Entries {
        self.entries_with(|| true)
    }

    pub fn sync(&mut self) {
        self.durable_entries = self.entries();
        self.changes.clear();
        self.is_synced = true;
    }

    fn entries_with(&self, mut survives: impl FnMut() -> bool) -> Entries {
        let mut entries = self.durable_entries.clone();
        for Link { name, node } in self.changes.iter().filter(|_| survives()).flatten() {
            match node {
                Some(node) => entries.insert(name.clone(), *node),
                None => entries.remove(name),
            };
        }
        entries
    }

    /// With about this percentage of the sectors lost, if they were not synced.
    fn torn_bytes(&self, percent_lost: u8) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        if self.is_synced || percent_lost == 0 {
            return bytes;
        }
        let mut random = fastrand::Rng::with_seed(bytes.len() as u64);
        for sector in bytes.chunks_mut(SECTOR).filter(|_| random.u8(..100) < percent_lost) {
            sector.fill(0);
        }
        bytes.truncate(if percent_lost == 100 { 0 } else { bytes.len() - bytes.len() % SECTOR / 2 });
        bytes
    }
}

#[derive(Clone)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
}

impl Tree {
    pub fn new() -> Self {
        Self { nodes: vec![Node { is_dir: true, ..Node::default() }] }
    }

    pub fn find(&self, path: &Path) -> io::Result<NodeId> {
        let mut trail = vec![0];
        for component in path.components() {
            match component {
                Component::Normal(name) => {
                    let entries = self.nodes[trail[trail.len() - 1]].entries();
                    trail.push(*entries.get(&*name.to_string_lossy()).ok_or(ErrorKind::NotFound)?);
                }
                Component::ParentDir => drop(trail.pop()),
                _ => {}
            }
        }
        Ok(trail[trail.len() - 1])
    }

    pub fn create(&mut self, path: &Path, is_dir: bool) -> io::Result<NodeId> {
        if self.find(path).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let node = self.nodes.len();
        self.change(&[(path, Some(node))])?;
        self.nodes.push(Node { is_dir, ..Node::default() });
        Ok(node)
    }

    /// Has each path stand for a node or for nothing. The paths must lie in one directory.
    pub fn change(&mut self, links: &[(&Path, Option<NodeId>)]) -> io::Result<()> {
        let (first, _) = links[0];
        assert!(links.iter().all(|(path, _)| path.parent() == first.parent()));
        let dir = self.find(first.parent().unwrap())?;
        let link = |&(path, node): &(&Path, _)| Link {
            name: path.file_name().unwrap().to_string_lossy().into(),
            node,
        };
        self.nodes[dir].changes.push(links.iter().map(link).collect());
        Ok(())
    }

    /// Every path that can be seen, with a hash of its bytes.
    pub fn files(&self) -> BTreeMap<String, u64> {
        let mut files = BTreeMap::new();
        let mut unvisited = vec![(String::new(), 0)];
        while let Some((path, node)) = unvisited.pop() {
            let node: &Node = &self.nodes[node];
            unvisited
                .extend(node.entries().into_iter().map(|(name, child)| (format!("{path}/{name}"), child)));
            files.insert(path, BuildHasherDefault::<DefaultHasher>::new().hash_one(&node.bytes));
        }
        files
    }

    /// What a power cut could leave: every combination of the unsynced changes to directories, or a sample
    /// if they are many, each with the unsynced data dropped, torn and kept.
    pub fn power_cuts(&self, seed: u64) -> Vec<Self> {
        let changes: usize = self.nodes.iter().map(|node| node.changes.len()).sum();
        let mut random = fastrand::Rng::with_seed(seed);
        let combinations: Vec<u64> = if changes <= MOST_CHANGES_COMBINED {
            (0..1 << changes).collect()
        } else {
            let sample = std::iter::repeat_with(|| random.u64(..));
            [0, u64::MAX].into_iter().chain(sample).take(1 << MOST_CHANGES_COMBINED).collect()
        };
        let has_unsynced_data = self.nodes.iter().any(|node| !node.is_synced && !node.bytes.is_empty());
        let losses: &[u8] = if has_unsynced_data { &[0, 50, 100] } else { &[0] };
        let cuts_with =
            |surviving: u64| losses.iter().map(move |&percent_lost| self.cut(surviving, percent_lost));
        combinations.into_iter().flat_map(cuts_with).collect()
    }

    /// `surviving` has a bit for each unsynced change.
    fn cut(&self, mut surviving: u64, percent_lost: u8) -> Self {
        let mut survives = || {
            let bit = surviving & 1;
            surviving = surviving.rotate_right(1);
            bit == 1
        };
        let settle = |node: &Node| Node {
            is_dir: node.is_dir,
            bytes: node.torn_bytes(percent_lost),
            is_synced: true,
            durable_entries: node.entries_with(&mut survives),
            changes: Vec::new(),
        };
        Self { nodes: self.nodes.iter().map(settle).collect() }
    }
}
