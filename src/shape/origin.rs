//! Which file a shape's source is, however its path was typed.

/// An index keeps this beside the name of a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin<Text = String> {
    /// The file's real path, from the folder that held the index.
    pub place: Text,
    /// Which of the index's remembered readings read it. That also says where the index then was.
    pub reading: usize,
    /// A checksum of its contents, by which it is known after a move.
    pub fingerprint: u32,
}

impl Origin {
    pub fn borrowed(&self) -> Origin<&str> {
        Origin { place: &self.place, reading: self.reading, fingerprint: self.fingerprint }
    }
}

impl Origin<&str> {
    pub fn owned(self) -> Origin {
        Origin { place: self.place.to_owned(), reading: self.reading, fingerprint: self.fingerprint }
    }
}
