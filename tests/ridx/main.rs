//! Tests of ridx from outside, through its library and its program. One binary links faster than many.

mod brute;
mod exact;
mod outlines;
mod support;
