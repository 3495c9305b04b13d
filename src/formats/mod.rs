//! Users' files, read as shapes and written from them. docs/inputs.md describes each format.
//!
//! ```no_run
//! use ridx::formats::Inputs;
//! use ridx::{Options, Writer};
//!
//! let mut writer = Writer::create("leaves.ridx", &Options::new())?;
//! Inputs::new(["leaves/"]).read(|shapes| writer.add_all(&shapes))?;
//! writer.commit()?;
//! # Ok::<(), ridx::Error>(())
//! ```

mod export;
mod files;
mod inputs;
mod join;
mod npy;
mod raster;
mod series_table;
mod sink;
mod table;
mod text;
mod trace;

pub use export::export;
pub use inputs::Inputs;
pub use sink::{PassedOver, Summary};
pub use text::{spreadsheet_text, terminal_text};
