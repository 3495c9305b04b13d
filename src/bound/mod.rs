//! Bounds on the distance from a query to a stored shape, from the codes that `codec` defines.
//!
//! They work in `f32`, and each states the margin that covers its rounding. They only choose what to measure.

pub(crate) mod magnitudes;
mod margin;
mod paa;
mod paa_query;
mod shift_grid;
mod sketch;
#[cfg(test)]
mod tests;

pub(crate) use margin::Margin;
pub(crate) use paa::PaaBound;
pub(crate) use shift_grid::ShiftGrid;
pub(crate) use sketch::{SketchBound, Tagged};
