//! The approximate search: candidates by the Hamming distance of sign keys, ranked by polynomial distance.

use std::collections::BinaryHeap;
use std::f64::consts::{PI, TAU};

use super::{Found, Match, RowAddress, Stats, Target};
use crate::Result;
use crate::codec::polynomial::{SignKey, sign_key};
use crate::distance::{Alignment, Pose};
use crate::progress::MaybeStop;
use crate::shape::Polynomial;
use crate::vector::vectorised;

/// Sorts by the Hamming distance, and then in the order in which the shapes were added.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    hamming: u32,
    segment: usize,
    record_offset: usize,
    address: RowAddress,
}

/// The `count` shapes whose keys are nearest to any of the query's `poses`, each with its distance in the best pose.
pub(crate) fn search(
    targets: &[Target],
    poses: &[Polynomial],
    count: usize,
    stop: &MaybeStop,
) -> Result<Found> {
    let mut matches = Vec::new();
    for Candidate { address, .. } in candidates(targets, poses, count)? {
        stop.check()?;
        let reader = targets[address.segment()].reader;
        let stored = reader.polynomial(address.row)?;
        let alignments = poses.iter().map(|pose| align(pose, &stored, reader.layout.dims.length));
        if let Some(alignment) = alignments.min_by(|a, b| a.distance.total_cmp(&b.distance)) {
            matches.push(Match::new(address, alignment));
        }
    }
    Ok(Found { matches, stats: Stats::default() })
}

fn candidates(targets: &[Target], poses: &[Polynomial], count: usize) -> Result<BinaryHeap<Candidate>> {
    let keys: Vec<SignKey> = poses.iter().map(sign_key).collect();
    let mut nearest = BinaryHeap::<Candidate>::new();
    for target in targets {
        let stored = target.reader.sign_keys()?;
        let distances = vectorised!(_simd => least_hamming(&keys, stored));
        for (row, hamming) in target.reader.layout.all_rows().zip(distances) {
            let is_near = nearest.len() < count || nearest.peek().is_some_and(|last| hamming <= last.hamming);
            if is_near && target.shows(row) {
                let record_offset = target.reader.record_offset(row)?;
                nearest.push(Candidate {
                    hamming,
                    segment: target.number,
                    record_offset,
                    address: target.address(row),
                });
                if nearest.len() > count {
                    nearest.pop();
                }
            }
        }
    }
    Ok(nearest)
}

/// The turn between the two axes is given as the nearest shift of a series of this length.
fn align(query: &Polynomial, stored: &Polynomial, length: usize) -> Alignment {
    let turn = if query.mirrored { query.axis + stored.axis + PI } else { query.axis - stored.axis };
    let shift = (turn / TAU * length as f64).round().rem_euclid(length as f64) as usize;
    Alignment { distance: query.distance(stored), pose: Pose { shift, mirrored: query.mirrored } }
}

/// For each stored key, the fewest bits in which it differs from one of `keys`.
#[inline(always)]
fn least_hamming(keys: &[SignKey], stored: &[SignKey]) -> Vec<u32> {
    let mut least = vec![u32::MAX; stored.len()];
    for key in keys {
        for (least, stored) in least.iter_mut().zip(stored) {
            let differing = key.iter().zip(stored).map(|(ours, theirs)| (ours ^ theirs).count_ones()).sum();
            *least = (*least).min(differing);
        }
    }
    least
}
