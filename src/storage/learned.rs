//! What an index has learned, and from which shapes.

use crate::shape::Projection;

#[derive(Debug, PartialEq)]
pub(crate) struct Learned {
    pub projection: Projection,
    /// The CRCs of the ids that it was fitted to, sorted. Cross-validation fits to the same shapes, less a fold.
    pub examples: Vec<u32>,
}

impl Learned {
    pub fn new(projection: Projection, ids: &[String]) -> Self {
        let mut examples: Vec<u32> = ids.iter().map(|id| crc32fast::hash(id.as_bytes())).collect();
        examples.sort_unstable();
        Self { projection, examples }
    }

    /// Now and then it is true of another shape too.
    pub fn has_seen(&self, id: &str) -> bool {
        self.examples.binary_search(&crc32fast::hash(id.as_bytes())).is_ok()
    }
}
