//! Rings, whatever their source.

pub(super) mod nest;
