//! Polynomials as they are stored, and their sign keys.

use crate::shape::Polynomial;

/// A bit for each large positive coefficient in the first two words, and for each large negative one in the last two.
pub(crate) type SignKey = [u64; 4];

/// The signs of the largest third of the coefficients. The others are near enough to 0 to flip by chance.
pub(crate) fn sign_key(polynomial: &Polynomial) -> SignKey {
    let coefficients = polynomial.coefficients();
    let stored_size = |term: usize| coefficients[term].abs() as f32;
    let mut by_size: Vec<usize> = (0..coefficients.len()).collect();
    by_size.sort_by(|&a, &b| stored_size(b).total_cmp(&stored_size(a)));
    let mut key = SignKey::default();
    for &term in &by_size[..by_size.len().div_ceil(3)] {
        let first_word = if coefficients[term] < 0.0 { 2 } else { 0 };
        key[first_word + term / 64] |= 1 << (term % 64);
    }
    key
}

/// The `f32`s that a polynomial takes up. Degree 0 stands for no polynomial.
pub(crate) fn words(degree: usize) -> usize {
    if degree == 0 { 0 } else { 1 + Polynomial::term_count(degree) + 2 * Polynomial::BOUNDARY_POINTS }
}

/// The axis, the coefficients, and the boundary.
pub(crate) fn encode(polynomial: &Polynomial) -> Vec<f32> {
    let parts = [&[polynomial.axis], polynomial.coefficients(), polynomial.boundary().as_flattened()];
    parts.into_iter().flatten().map(|&value| value as f32).collect()
}

/// From as many words as the degree needs.
pub(crate) fn decode(degree: usize, words: &[f32]) -> Polynomial {
    let values: Vec<f64> = words.iter().map(|&word| word.into()).collect();
    let axis = values[0];
    let (coefficients, boundary) = values[1..].split_at(Polynomial::term_count(degree));
    let (boundary, _) = boundary.as_chunks();
    Polynomial::from_parts(degree, coefficients.to_vec(), boundary.to_vec(), axis)
}
