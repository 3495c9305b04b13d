//! The polynomial index: each row's sign key in one region, and its polynomial in another.

use super::{Reader, Region};
use crate::Result;
use crate::shape::{Polynomial, SignKey};
use crate::storage::Row;

impl<'a> Reader<'a> {
    /// Every row's. This reads the whole region.
    pub fn sign_keys(self) -> Result<&'a [SignKey]> {
        self.prefetch_region(Region::SignKeys);
        self.array(Region::SignKeys, 0..self.layout.rows)
    }

    /// Empty if the segment has no polynomials.
    pub(super) fn polynomial_words(self, row: Row) -> Result<&'a [f32]> {
        let words = Polynomial::words(self.layout.degree);
        let found: &[f32] =
            self.array(Region::Polynomials, row.index() * words..(row.index() + 1) * words)?;
        match found.iter().all(|word| word.abs() < 1e6) {
            true => Ok(found),
            false => {
                Err(self.damaged(Region::Polynomials, 4 * row.index() * words, "a value is out of range"))
            }
        }
    }

    /// The segment must have polynomials.
    pub fn polynomial(self, row: Row) -> Result<Polynomial> {
        Ok(Polynomial::from_words(self.layout.degree, self.polynomial_words(row)?))
    }
}
