//! Which segments a commit rewrites, so that nobody has to think about compacting.

use std::ops::Range;

/// The most shapes that a writer puts in one segment, which bounds the memory that it needs.
pub(super) const SEGMENT_ROWS: usize = 14_000_000;

/// A segment this small is cheaper to rewrite at every append than to search by itself.
const TINY: usize = 128;

/// What decides whether a segment is rewritten.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub live: usize,
    pub deleted: usize,
    /// Whether an earlier version of the format wrote it, or its traits are of other weights.
    pub is_outdated: bool,
}

#[derive(Clone, Copy)]
pub(super) struct MergePolicy {
    /// Whether to merge all that fits, and keep no deleted shape.
    pub compact: bool,
    /// The most shapes in a segment.
    pub segment_rows: usize,
}

impl Default for MergePolicy {
    fn default() -> Self {
        Self { compact: false, segment_rows: SEGMENT_ROWS }
    }
}

impl MergePolicy {
    /// Groups of neighbouring segments, each to be written as one, oldest first. The last group ends the list and
    /// takes the `added` shapes too; it may be empty. Only neighbours merge, so shapes keep their order.
    pub fn groups(self, segments: &[Candidate], added: usize) -> Vec<Range<usize>> {
        let end = segments.len();
        let mut start = self.grow(segments, end, added);
        let is_rewritten = added > 0 || self.is_rewritten(&segments[start..]);
        let mut groups = vec![if is_rewritten { start..end } else { end..end }];
        while start > 0 {
            let end = start;
            start = self.grow(segments, end - 1, segments[end - 1].live);
            if self.is_rewritten(&segments[start..end]) {
                groups.push(start..end);
            }
        }
        groups.reverse();
        groups
    }

    /// Where a group of `rows` shapes from `start` on comes to start, once it has taken in what it should.
    ///
    /// It takes in the segment before it unless that is over twice its size. So sizes fall by half from one
    /// segment to the next, there are at most `log₂ N` of them, and a shape is rewritten `O(log N)` times.
    fn grow(self, segments: &[Candidate], mut start: usize, mut rows: usize) -> usize {
        while let Some(before) = segments[..start].last() {
            let is_small = rows > 0 && before.live <= TINY.max(2 * rows);
            if rows + before.live > self.segment_rows || !(self.compact || is_small) {
                break;
            }
            start -= 1;
            rows += before.live;
        }
        start
    }

    /// A segment by itself is rewritten only to be rid of deleted shapes, or because it is outdated.
    fn is_rewritten(self, group: &[Candidate]) -> bool {
        match group {
            [only] if self.compact => only.deleted > 0 || only.is_outdated,
            [only] => only.deleted > only.live / 2,
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(segments: &[Candidate], added: usize, compact: bool) -> Vec<Range<usize>> {
        MergePolicy { compact, ..MergePolicy::default() }.groups(segments, added)
    }

    fn segment(rows: usize, deleted: usize) -> Candidate {
        Candidate { live: rows - deleted, deleted, is_outdated: false }
    }

    #[test]
    fn single_appends_leave_few_segments_and_never_touch_a_large_one() {
        let mut segments = vec![segment(100_000, 0)];
        let mut rewritten = 0;
        for _ in 0..20_000 {
            let [group] = &plan(&segments, 1, false)[..] else { panic!("only the tail merges") };
            let rows = 1 + segments.drain(group.clone()).map(|segment| segment.live).sum::<usize>();
            segments.push(segment(rows, 0));
            rewritten += rows;
            assert!(segments[0].live == 100_000 && segments.len() <= 9);
        }
        assert!(rewritten < 20_000 * TINY);
    }

    #[test]
    fn a_segment_is_rewritten_once_over_a_third_of_it_is_deleted() {
        assert_eq!(plan(&[segment(9000, 3000), segment(500, 0)], 0, false), vec![2..2]);
        assert_eq!(plan(&[segment(9000, 3001), segment(500, 0)], 0, false), [0..1, 2..2]);
    }

    #[test]
    fn compacting_merges_all_that_fits_and_leaves_a_clean_segment_alone() {
        assert_eq!(plan(&[segment(9000, 0), segment(500, 0)], 0, true), vec![0..2]);
        assert_eq!(plan(&[segment(9000, 1)], 0, true), vec![0..1]);
        assert_eq!(plan(&[segment(9000, 0)], 0, true), vec![1..1]);
        assert_eq!(plan(&[segment(SEGMENT_ROWS, 0), segment(900, 0), segment(9, 0)], 0, true), vec![1..3]);
    }
}
