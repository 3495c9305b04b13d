//! The ids that a writer has been given, as 128-bit keyed hashes, which take far less room than the ids.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher, RandomState};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct IdHash(u128);

#[derive(Default)]
pub(super) struct IdSet {
    hashes: HashSet<IdHash, BuildHasherDefault<FirstBytes>>,
    high_key: RandomState,
    low_key: RandomState,
}

impl IdSet {
    /// It holds for this set only.
    pub fn hash(&self, id: &str) -> IdHash {
        IdHash(u128::from(self.high_key.hash_one(id)) << u64::BITS | u128::from(self.low_key.hash_one(id)))
    }

    pub fn contains(&self, hash: IdHash) -> bool {
        self.hashes.contains(&hash)
    }

    pub fn insert(&mut self, hash: IdHash) {
        self.hashes.insert(hash);
    }
}

/// A hash needs no hashing.
#[derive(Default)]
struct FirstBytes(u64);

impl Hasher for FirstBytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().map_or(0, |first| u64::from_ne_bytes(*first));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
