//! Users' files, read as shapes.
//!
//! `discovery` lists what to read. `dispatch` gives each source the reader of its format, which puts records into a
//! `sink`. The sink has their `rings` checked, and `naming` gives the shapes their ids. `pipeline` drives them all.

mod array;
mod batches;
mod coordinates;
mod discovery;
mod dispatch;
mod format;
mod inspection;
mod join;
mod locate;
mod naming;
mod options;
mod picture;
mod pipeline;
mod provenance;
mod record;
mod rings;
mod settings;
mod sink;
mod source;
mod store;
mod summary;
mod table;
mod text;
mod vector;

pub use array::{Array, Element};
pub(crate) use discovery::may_hold_shapes;
pub use format::Format;
pub use inspection::{Inspected, Inspection};
pub use options::{Background, Input, Inputs, Objects};
pub use picture::{Preview, Traced};
pub(crate) use provenance::is_source;
pub(crate) use rings::signed_area;
pub use summary::{PassedOver, Summary};
pub use table::{Columns, Decimal, Delimiter, Header, series_columns};
