//! The approximate search: candidates by the Hamming distance of sign keys, ranked by polynomial distance.

use std::collections::BinaryHeap;
use std::f64::consts::{PI, TAU};

use super::{Place, Stats, Target};
use crate::Result;
use crate::distance::{Alignment, Pose};
use crate::shape::{Polynomial, SignKey};
use crate::storage::Row;
use crate::vector::vectorised;

/// The `candidates` nearest to any of the query's `poses`, each with its distance in the best of them. Among
/// keys that are equally near, the shapes that were added first are taken.
pub(crate) fn search(
    targets: &[Target],
    poses: &[Polynomial],
    candidates: usize,
) -> Result<(Vec<(Place, Alignment)>, Stats)> {
    let (keys, mut nearest) = (
        poses.iter().map(Polynomial::key).collect::<Vec<_>>(),
        BinaryHeap::<(u32, usize, usize, Row)>::new(),
    );
    for target in targets {
        let stored = target.reader.sign_keys()?;
        let distances: Vec<u32> = vectorised!(_simd => hamming(&keys, stored));
        for (row, distance) in target.reader.layout.all_rows().zip(distances) {
            let is_near =
                nearest.len() < candidates || nearest.peek().is_some_and(|&(last, ..)| distance <= last);
            if is_near && target.shows(row) {
                nearest.push((distance, target.number, target.reader.record_offset(row)?, row));
                if nearest.len() > candidates {
                    nearest.pop();
                }
            }
        }
    }

    let mut found = Vec::with_capacity(nearest.len());
    for (_, number, _, row) in nearest {
        let (target, stored) = (&targets[number], targets[number].reader.polynomial(row)?);
        let measured = poses.iter().map(|pose| (pose.distance(&stored), pose));
        found.extend(measured.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(distance, pose)| {
            let turn = if pose.mirrored { pose.axis + stored.axis + PI } else { pose.axis - stored.axis };
            let length = target.reader.layout.dims.length as f64;
            let shift = (turn / TAU * length).round().rem_euclid(length) as usize;
            (target.place(row), Alignment { distance, pose: Pose { shift, mirrored: pose.mirrored } })
        }));
    }
    Ok((found, Stats::default()))
}

/// For each stored key, the fewest bits in which it differs from one of `keys`.
#[inline(always)]
fn hamming(keys: &[SignKey], stored: &[SignKey]) -> Vec<u32> {
    let mut least = vec![u32::MAX; stored.len()];
    for key in keys {
        for (least, stored) in least.iter_mut().zip(stored) {
            *least = (*least).min((0..key.len()).map(|word| (key[word] ^ stored[word]).count_ones()).sum());
        }
    }
    least
}
