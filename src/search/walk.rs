//! The outward walk, over any list that is sorted by distance to a centre: an RL's leaves, an RL's entries,
//! or a DL's shifts.

use std::ops::Range;

use crate::Result;
use crate::distance::Span;

/// Visits a list from the query's place in it, always on the side with the smaller gap.
///
/// `|d(X, C) - d(Q, C)| ≤ d(Q, X)`, so once both gaps pass the radius, nothing beyond can be within it.
pub(super) struct Walk<Key> {
    key: Key,
    len: usize,
    query: Span,
    visited: Range<usize>,
    /// The gaps of the items on either side of `visited`, where there are any.
    gaps: [Option<f64>; 2],
}

impl<Key: Fn(usize) -> Result<Span>> Walk<Key> {
    /// `query` is the query's distance to the centre, and `position` where a binary search puts it.
    pub fn new(len: usize, query: Span, position: usize, key: Key) -> Result<Self> {
        let mut walk = Self { key, len, query, visited: position..position, gaps: [None; 2] };
        walk.gaps = [walk.gap(position.checked_sub(1))?, walk.gap(Some(position))?];
        Ok(walk)
    }

    pub fn next(&mut self, radius: f64) -> Result<Option<usize>> {
        Ok(match self.gaps.map(|gap| gap.filter(|&gap| gap <= radius)) {
            [Some(left), right] if right.is_none_or(|right| left < right) => {
                self.visited.start -= 1;
                self.gaps[0] = self.gap(self.visited.start.checked_sub(1))?;
                Some(self.visited.start)
            }
            [_, Some(_)] => {
                self.visited.end += 1;
                self.gaps[1] = self.gap(Some(self.visited.end))?;
                Some(self.visited.end - 1)
            }
            _ => None,
        })
    }

    pub fn visited(&self) -> Range<usize> {
        self.visited.clone()
    }

    fn gap(&self, index: Option<usize>) -> Result<Option<f64>> {
        index
            .filter(|&index| index < self.len)
            .map(|index| Ok((self.key)(index)?.gap(self.query)))
            .transpose()
    }
}
