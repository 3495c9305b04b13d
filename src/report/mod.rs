//! Results as pages that draw the shapes. A page is one file, with no script, that asks for nothing else.
//!
//! ```no_run
//! use ridx::{Index, report::Page};
//!
//! let snapshot = Index::open("leaves.ridx")?.snapshot()?;
//! Page::outliers(&snapshot, &snapshot.query().outliers(12)?)?.save("outliers.html")?;
//! # Ok::<(), ridx::Error>(())
//! ```

mod card;
mod drawing;
mod galleries;
mod inspection;
mod matrix;
mod page;
mod svg;
mod tree;

pub use galleries::Asked;
#[doc(hidden)]
pub use galleries::{BY_CONTEXT, naming_remark};
#[doc(hidden)]
pub use page::MOST_DRAWINGS;
pub use page::Page;
