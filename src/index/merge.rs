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
    /// Whether an earlier version of the format wrote it.
    pub is_outdated: bool,
}

impl Candidate {
    /// Whether it is rewritten even if it merges with nothing.
    fn needs_rewriting(&self, compact: bool) -> bool {
        if compact { self.deleted > 0 || self.is_outdated } else { self.deleted > self.live / 2 }
    }
}

/// Runs of neighbouring segments, each to be written as one, oldest first. The last run ends the list and
/// takes the `added` shapes too; it may be empty. Only neighbours merge, so shapes keep their order.
///
/// A run takes in the segment before it unless that is over twice its size. So sizes fall by half from one
/// segment to the next, there are at most `log₂ N` of them, and a shape is rewritten `O(log N)` times.
pub(super) fn plan(segments: &[Candidate], added: usize, compact: bool) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut end = segments.len();
    let mut seed = (end, added);
    loop {
        let (mut start, mut rows) = seed;
        while let Some(before) = start.checked_sub(1).map(|index| segments[index].live)
            && rows + before <= SEGMENT_ROWS
            && (compact || (rows > 0 && before <= TINY.max(2 * rows)))
        {
            (start, rows) = (start - 1, rows + before);
        }
        let is_last = runs.is_empty();
        let alone = (end - start == 1 && (!is_last || added == 0)).then(|| &segments[start]);
        match alone.is_none_or(|only| only.needs_rewriting(compact)) {
            true => runs.push(start..end),
            false if is_last => runs.push(end..end),
            false => {}
        }
        let Some(next) = start.checked_sub(1) else { break };
        (end, seed) = (start, (next, segments[next].live));
    }
    runs.reverse();
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn segment(rows: usize, deleted: usize) -> Candidate {
        Candidate { live: rows - deleted, deleted, is_outdated: false }
    }

    #[test]
    fn single_appends_leave_few_segments_and_never_touch_a_large_one() {
        let (mut segments, mut rewritten) = (vec![segment(100_000, 0)], 0);
        for _ in 0..20_000 {
            let [run] = &plan(&segments, 1, false)[..] else { panic!("only the tail merges") };
            let rows = 1 + segments.drain(run.clone()).map(|segment| segment.live).sum::<usize>();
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
