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

mod cells;
mod coco;
mod columns;
mod decode;
mod destination;
mod export;
mod files;
mod foreground;
mod geojson;
mod inputs;
mod join;
mod json;
mod locate;
mod nest;
mod npy;
mod picture;
mod raster;
mod record;
mod results;
mod run;
mod series_table;
mod shapefile;
mod sink;
mod sktime;
mod staircase;
mod summary;
mod svg;
mod table;
mod tps;
mod trace;
mod wkt;
mod xy;
mod xy_columns;

pub use destination::Destination;
pub use export::export;
pub use inputs::{Background, Inputs, Objects};
pub use results::{MatrixFile, export_tree};
pub use summary::{PassedOver, Summary};
