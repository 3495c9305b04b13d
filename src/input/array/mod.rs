//! Arrays of numbers.

pub(super) mod npy;
