//! The outward walk, over any list that is sorted by distance to a centre: an RL's leaves, an RL's entries,
//! or a DL's shifts.

use std::ops::Range;

use crate::distance::Interval;

/// Visits a list from the query's position in it, always on the side with the smaller gap.
///
/// `|d(X, C) - d(Q, C)| ≤ d(Q, X)`, so once both gaps pass the radius, nothing beyond can be within it.
pub(super) struct Walk<Key> {
    key: Key,
    len: usize,
    query: Interval,
    visited: Range<usize>,
    /// The gaps of the items on either side of `visited`, where there are any.
    left_gap: Option<f64>,
    right_gap: Option<f64>,
}

impl<E, Key: Fn(usize) -> Result<Interval, E>> Walk<Key> {
    /// `query` is the query's distance to the centre, and `position` where a binary search puts it.
    pub fn new(len: usize, query: Interval, position: usize, key: Key) -> Result<Self, E> {
        let mut walk = Self { key, len, query, visited: position..position, left_gap: None, right_gap: None };
        walk.look_left()?;
        walk.look_right()?;
        Ok(walk)
    }

    /// The next item that may be within `radius`.
    pub fn next(&mut self, radius: f64) -> Result<Option<usize>, E> {
        let left = self.left_gap.filter(|&gap| gap <= radius);
        let right = self.right_gap.filter(|&gap| gap <= radius);
        if left.is_some_and(|left| right.is_none_or(|right| left < right)) {
            self.visited.start -= 1;
            self.look_left()?;
            Ok(Some(self.visited.start))
        } else if right.is_some() {
            self.visited.end += 1;
            self.look_right()?;
            Ok(Some(self.visited.end - 1))
        } else {
            Ok(None)
        }
    }

    pub fn visited(&self) -> Range<usize> {
        self.visited.clone()
    }

    fn look_left(&mut self) -> Result<(), E> {
        self.left_gap = if self.visited.start > 0 { Some(self.gap(self.visited.start - 1)?) } else { None };
        Ok(())
    }

    fn look_right(&mut self) -> Result<(), E> {
        self.right_gap = if self.visited.end < self.len { Some(self.gap(self.visited.end)?) } else { None };
        Ok(())
    }

    fn gap(&self, index: usize) -> Result<f64, E> {
        Ok((self.key)(index)?.gap(self.query))
    }
}
