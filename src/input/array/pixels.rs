//! A picture that a program holds as a slice.

use std::io;
use std::ops::Range;

use super::{Array, Element};
use crate::input::Format;

pub(in crate::input) struct Pixels<'a> {
    shape: [usize; 2],
    values: &'a [f64],
}

impl<'a> Pixels<'a> {
    pub fn new(width: usize, values: &'a [f64]) -> Self {
        Self { shape: [values.len() / width.max(1), width], values }
    }
}

impl Array for Pixels<'_> {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn element(&self) -> Element {
        Element::Float
    }

    fn holds(&self) -> Option<Format> {
        Some(Format::Picture)
    }

    fn read(&self, rows: Range<usize>, chunk: usize) -> io::Result<Vec<Vec<f64>>> {
        let width = self.shape[1];
        Ok(self.values[rows.start * width..rows.end * width]
            .chunks(chunk.max(1))
            .map(<[f64]>::to_vec)
            .collect())
    }
}
