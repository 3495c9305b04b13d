//! The versions of the format. Every one that was ever released can be read, and the last is written.

/// A version of the format that format-spec.md describes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Version {
    One = 1,
    #[default]
    Two = 2,
}

impl Version {
    /// The version that this release writes.
    pub const CURRENT: Self = Self::Two;

    pub fn from_number(number: u32) -> Option<Self> {
        [Self::One, Self::Two].into_iter().find(|version| version.number() == number)
    }

    pub fn number(self) -> u32 {
        self as u32
    }
}
