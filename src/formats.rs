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

pub use crate::input::{
    Array, Background, Columns, Decimal, Delimiter, Element, Format, Header, Input, Inputs, Inspected,
    Inspection, Objects, PassedOver, Preview, Summary, Traced, series_columns,
};
pub use crate::output::{Destination, MatrixFile, export, export_tree};
