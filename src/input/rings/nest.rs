//! Tells outer rings from holes, in formats that list them all alike.

use crate::input::record::Part;

/// A ring is looked for within only this many of the largest, which keeps the work linear.
const MOST_CONTAINERS: usize = 256;

/// A ring within an odd number of others is a hole of the smallest of them. Parts keep their order.
pub(in crate::input) fn parts(rings: Vec<Vec<[f64; 2]>>) -> Vec<Part> {
    let boxes: Vec<[[f64; 2]; 2]> = rings.iter().map(|ring| bounds(ring)).collect();
    let size =
        |index: usize| (boxes[index][1][0] - boxes[index][0][0]) * (boxes[index][1][1] - boxes[index][0][1]);
    let mut by_size: Vec<usize> = (0..rings.len()).collect();
    by_size.sort_by(|&a, &b| size(b).total_cmp(&size(a)));

    // `None` for a hole.
    let mut holes = vec![Some(0); rings.len()];
    for (rank, &inner) in by_size.iter().enumerate() {
        let contains = |&&outer: &&usize| {
            let ([low, high], [inner_low, inner_high]) = (boxes[outer], boxes[inner]);
            // A hole may touch its outer ring at a point, so three points vote.
            let votes = || {
                rings[inner]
                    .iter()
                    .step_by(rings[inner].len().div_ceil(3).max(1))
                    .filter(|&&point| encloses(&rings[outer], point))
            };
            (0..2).all(|axis| low[axis] <= inner_low[axis] && inner_high[axis] <= high[axis])
                && votes().count() >= 2
        };
        let smallest = by_size[..rank.min(MOST_CONTAINERS)].iter().rfind(contains);
        if let Some(Some(count)) = smallest.map(|&outer| &mut holes[outer]) {
            *count += 1;
            holes[inner] = None;
        }
    }
    rings.into_iter().zip(holes).filter_map(|(ring, holes)| Some(Part::new(ring, holes?))).collect()
}

/// `[low, high]`
pub(in crate::input) fn bounds(ring: &[[f64; 2]]) -> [[f64; 2]; 2] {
    let corner = |start: f64, pick: fn(f64, f64) -> f64| {
        ring.iter().fold([start; 2], |a, b| [pick(a[0], b[0]), pick(a[1], b[1])])
    };
    [corner(f64::INFINITY, f64::min), corner(f64::NEG_INFINITY, f64::max)]
}

fn encloses(ring: &[[f64; 2]], [x, y]: [f64; 2]) -> bool {
    let crosses = |(a, b): &(&[f64; 2], &[f64; 2])| {
        (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
    };
    ring.iter().zip(ring.iter().skip(1).chain(ring.first())).filter(crosses).count() % 2 == 1
}
