//! Files that shapes and results are written to.

mod destination;
mod export;
mod results;

pub use destination::Destination;
pub use export::export;
pub use results::{MatrixFile, export_tree};
