//! The polynomial index: each row's sign key in one region, and its polynomial in another.

use super::layout::WORD;
use super::{Reader, Region};
use crate::Result;
use crate::codec::polynomial::{self, SignKey};
use crate::shape::Polynomial;
use crate::storage::Row;

/// Far above any word that a fit gives, and low enough that no distance overflows.
const LARGEST_WORD: f32 = 1e6;

impl<'a> Reader<'a> {
    /// Every row's. This reads the whole region.
    pub fn sign_keys(self) -> Result<&'a [SignKey]> {
        self.prefetch_region(Region::SignKeys);
        self.array(Region::SignKeys, 0..self.layout.rows)
    }

    /// Empty if the segment has no polynomials.
    pub(super) fn polynomial_words(self, row: Row) -> Result<&'a [f32]> {
        let count = polynomial::words(self.layout.degree);
        let start = row.index() * count;
        let words: &[f32] = self.array(Region::Polynomials, start..start + count)?;
        if !words.iter().all(|word| word.abs() < LARGEST_WORD) {
            return Err(self.damaged(Region::Polynomials, WORD * start, "a value is out of range"));
        }
        Ok(words)
    }

    /// The segment must have polynomials.
    pub fn polynomial(self, row: Row) -> Result<Polynomial> {
        Ok(polynomial::decode(self.layout.degree, self.polynomial_words(row)?))
    }
}
