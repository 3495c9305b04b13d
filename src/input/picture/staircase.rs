//! Takes the steps of pixels out of a traced edge. They would make it longer in some directions than in others,
//! and make a disc look toothed.

/// Pixels say where an edge lies only to within about this, so a smoother curve this near it is as true.
const DOUBT: f64 = 0.55;

/// The points over which long shallow steps are evened out, in each of three passes.
const WIDE: usize = 9;

/// Smooths lightly everywhere, and widely wherever that moves the edge by less than the pixels' doubt. So a
/// corner or a tooth is kept, and a gentle curve comes out clean.
pub(in crate::input) fn smooth(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let light = blurred(points, 3, 2);
    if points.len() < 4 * WIDE {
        return light;
    }
    // Blurring shrinks a curve. Adding back the blur of what it took away undoes that.
    let once = blurred(points, WIDE, 3);
    let twice = blurred(&once, WIDE, 3);
    let wide: Vec<[f64; 2]> =
        once.iter().zip(&twice).map(|(a, b)| [2.0 * a[0] - b[0], 2.0 * a[1] - b[1]]).collect();
    // Only the move across the edge counts, since points bunch up along it where it runs aslant.
    let across = |t: usize| {
        let ([x0, y0], [x1, y1]) =
            (wide[t.checked_sub(1).unwrap_or(wide.len() - 1)], *wide.get(t + 1).unwrap_or(&wide[0]));
        let offset = (light[t][0] - wide[t][0]) * (y1 - y0) - (light[t][1] - wide[t][1]) * (x1 - x0);
        [(offset * offset / ((x1 - x0).powi(2) + (y1 - y0).powi(2) + 1e-9) / (DOUBT * DOUBT)).powi(4), 0.0]
    };
    let strain = blurred(&(0..points.len()).map(across).collect::<Vec<_>>(), WIDE, 2);
    let blend = |((light, wide), &[strain, _]): ((&[f64; 2], &[f64; 2]), &[f64; 2])| {
        [0, 1].map(|axis| light[axis] + (wide[axis] - light[axis]) / (1.0 + 8.0 * f64::max(strain, 0.0)))
    };
    light.iter().zip(&wide).zip(&strain).map(blend).collect()
}

/// A moving mean of an odd `width` round the ring, taken `passes` times.
fn blurred(points: &[[f64; 2]], width: usize, passes: usize) -> Vec<[f64; 2]> {
    let (count, reach) = (points.len(), passes * (width / 2));
    let mut lap: Vec<[f64; 2]> =
        points.iter().cycle().skip(count - reach % count).take(count + 2 * reach).copied().collect();
    for _ in 0..passes {
        let mut sums = lap[..lap.len() + 1 - width].to_vec();
        for offset in 1..width {
            sums.as_flattened_mut()
                .iter_mut()
                .zip(lap[offset..].as_flattened())
                .for_each(|(sum, value)| *sum += value);
        }
        sums.as_flattened_mut().iter_mut().for_each(|sum| *sum *= (width as f64).recip());
        lap = sums;
    }
    lap
}
