//! Tests of ridx from outside, through its library and its program. One binary links faster than many.

mod analyses;
mod brute;
mod commands;
mod concurrency;
mod damage;
mod exact;
mod filters;
mod golden;
mod images;
mod inputs;
mod model;
mod outlines;
mod polynomials;
mod published;
mod reseal;
mod support;
mod tables;
