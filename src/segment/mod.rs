//! Segments: immutable files of shapes. A builder writes the regions, and a reader borrows them.
//!
//! Shapes are split into cells by their magnitudes. A cell's *run* is its RL, the list of its shapes sorted
//! by `RD` to the cell's centre. Beside each series lies its DL, the sorted distances to its own shifts.

mod build;
mod directory;
mod file;
mod header;
mod layout;
mod leaf;
mod lookup;
mod outline;
mod paa;
mod polynomials;
mod reader;
mod records;
mod region;
mod run;
mod series;
mod sketches;
mod verify;

pub(crate) use build::{Staging, build};
pub(crate) use directory::Node;
pub(crate) use file::Segment;
pub(crate) use layout::{Cell, MAX_LEAF_GROUPS};
pub(crate) use leaf::{Fence, Leaf};
pub(crate) use outline::StoredOutline;
pub(crate) use reader::{Reader, partition_point};
pub use region::Region;
pub(crate) use series::DistanceList;
