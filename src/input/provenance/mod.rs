//! Where an index's shapes came from, and how they were read.
//!
//! A file is known by its real place, as seen from the index, and keeps the name that it was first stored under. It is
//! read again as it was read then, but for the options that the user gives anew.

mod guard;
mod identity;
mod memory;
mod place;
mod plan;
mod recall;

pub(crate) use guard::is_source;
pub(super) use plan::Planner;
