//! Tests of ridx from outside, through its library and its program. One binary links faster than many.

mod analyses;
mod annotators;
mod brute;
mod cases;
mod commands;
mod concurrency;
mod coordinates;
mod damage;
mod drawings;
mod exact;
mod filters;
mod golden;
mod images;
mod inputs;
mod interrupts;
mod model;
mod naming;
mod outlines;
mod polynomials;
mod published;
mod reseal;
mod rings;
mod shapefiles;
mod support;
mod tables;
