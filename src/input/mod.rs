//! Users' files, read as shapes.

mod array;
mod discovery;
mod join;
mod options;
mod picture;
mod pipeline;
mod record;
mod rings;
mod sink;
mod summary;
mod table;
mod text;
mod vector;

pub(crate) use discovery::may_hold_shapes;
pub use options::{Background, Inputs, Objects};
pub use summary::{PassedOver, Summary};
