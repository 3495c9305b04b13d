//! The public face: an [`Index`] gives [`Snapshot`]s to read and [`Writer`]s to change it.

mod address_set;
mod condition;
#[cfg(test)]
mod crash_tests;
mod deletion;
mod filter;
mod handle;
mod hit;
mod ids;
mod info;
mod join;
mod learned;
mod measures;
mod merge;
mod neighbours;
mod notes;
mod number;
mod open;
mod options;
mod prepare;
mod probe;
mod query;
mod rows;
mod searching;
mod shards;
mod sizes;
mod snapshot;
#[cfg(feature = "formats")]
mod sources;
mod space;
mod stored;
mod verify;
mod writer;

pub use address_set::AddressSet;
pub use condition::Condition;
pub use deletion::Deletion;
pub use handle::Index;
pub use hit::{Answer, Hit, Neighbour};
pub use info::Info;
pub(crate) use learned::Reweighed;
pub use learned::Weights;
pub use neighbours::Measurer;
pub use options::Options;
pub use query::{Query, QueryOptions};
pub use shards::{ShardListing, Shards};
pub use snapshot::Snapshot;
#[cfg(feature = "formats")]
pub(crate) use sources::StoredSource;
pub use stored::StoredShape;
pub use writer::Writer;
