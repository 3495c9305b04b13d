//! The ids that a writer has been given, as 128-bit keyed hashes, which take far less room than the ids.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher, RandomState};

#[derive(Default)]
pub(super) struct Ids {
    hashes: HashSet<u128, BuildHasherDefault<LowBits>>,
    keys: [RandomState; 2],
}

impl Ids {
    pub fn hash(&self, id: &str) -> u128 {
        u128::from(self.keys[0].hash_one(id)) << 64 | u128::from(self.keys[1].hash_one(id))
    }

    pub fn contains(&self, hash: u128) -> bool {
        self.hashes.contains(&hash)
    }

    pub fn insert(&mut self, hash: u128) {
        self.hashes.insert(hash);
    }
}

/// A hash needs no hashing.
#[derive(Default)]
struct LowBits(u64);

impl Hasher for LowBits {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().map_or(0, |low| u64::from_ne_bytes(*low));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
