//! Takes the steps of pixels out of a traced edge. They would make it longer in some directions than in others,
//! and make a disc look toothed.

use crate::input::picture::polygon::Point;
use crate::vector::vectorised;

/// Pixels say where an edge lies only to within about this, so a smoother curve this near it is as true.
const UNCERTAINTY: f64 = 0.55;

/// The points over which long shallow steps are evened out, in each of three passes.
const WIDE: usize = 9;

/// Smooths lightly everywhere, and widely wherever that moves the edge by less than the pixels' uncertainty. So a
/// corner or a tooth is kept, and a gentle curve comes out clean.
pub(super) fn smooth(points: &[Point]) -> Vec<Point> {
    let light = blurred::<3, 2>(points, 2);
    if points.len() < 4 * WIDE {
        return light;
    }
    // Blurring shrinks a curve. Adding back the blur of what it took away undoes that.
    let once = blurred::<WIDE, 2>(points, 3);
    let twice = blurred::<WIDE, 2>(&once, 3);
    let wide: Vec<Point> =
        once.iter().zip(&twice).map(|(a, b)| [2.0 * a[0] - b[0], 2.0 * a[1] - b[1]]).collect();

    // Only the move across the edge counts, since points bunch up along it where it runs aslant.
    let strain_at = |index: usize| {
        let before = wide[index.checked_sub(1).unwrap_or(wide.len() - 1)];
        let after = *wide.get(index + 1).unwrap_or(&wide[0]);
        let along = [after[0] - before[0], after[1] - before[1]];
        let moved = [light[index][0] - wide[index][0], light[index][1] - wide[index][1]];
        let across_squared = (moved[0] * along[1] - moved[1] * along[0]).powi(2)
            / (along[0].powi(2) + along[1].powi(2) + 1e-9);
        [(across_squared / UNCERTAINTY.powi(2)).powi(4)]
    };
    let strains = blurred::<WIDE, 1>(&(0..points.len()).map(strain_at).collect::<Vec<_>>(), 2);

    let mut smoothed = light;
    for ((point, wide), [strain]) in smoothed.iter_mut().zip(&wide).zip(strains) {
        *point = [0, 1].map(|axis| point[axis] + (wide[axis] - point[axis]) / (1.0 + 8.0 * strain.max(0.0)));
    }
    smoothed
}

/// A moving mean of an odd `WIDTH` round a ring of values with `N` parts each, taken `passes` times.
fn blurred<const WIDTH: usize, const N: usize>(ring: &[[f64; N]], passes: usize) -> Vec<[f64; N]> {
    let reach = passes * (WIDTH / 2);
    let mut lap = Vec::with_capacity(ring.len() + 2 * reach);
    lap.extend(ring.iter().cycle().skip(ring.len() - reach % ring.len()).take(reach));
    lap.extend_from_slice(ring);
    lap.extend(ring.iter().cycle().take(reach));

    let mut means = lap.clone();
    for _ in 0..passes {
        means.truncate(lap.len() + 1 - WIDTH);
        let count = N * means.len();
        let shifted: [&[f64]; WIDTH] =
            std::array::from_fn(|offset| &lap.as_flattened()[N * offset..][..count]);
        vectorised!(_simd => {
            for (index, mean) in means.as_flattened_mut()[..count].iter_mut().enumerate() {
                *mean = shifted.iter().map(|values| values[index]).sum::<f64>() * (WIDTH as f64).recip();
            }
        });
        std::mem::swap(&mut lap, &mut means);
    }
    lap
}
