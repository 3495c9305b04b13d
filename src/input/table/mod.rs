//! Delimited text: points, series and geometry columns.

pub(super) mod cells;
pub(super) mod columns;
pub(super) mod rows;
pub(super) mod series_table;
pub(super) mod sktime;
pub(super) mod wkt;
pub(super) mod xy;
pub(super) mod xy_columns;
