//! The exact Euclidean distance transform, by Felzenszwalb and Huttenlocher's envelope of parabolas.

use crate::input::picture::plane::Plane;

/// How far each pixel is from the nearest one that `is_source`.
pub(in crate::input) fn from<T: Copy>(plane: &Plane<T>, is_source: impl Fn(T) -> bool) -> Plane<f32> {
    let width = plane.width;
    let beyond_any = (width + plane.height()) as f32;
    let mut distances = plane.map(|value| if is_source(value) { 0.0 } else { beyond_any });

    // First within each column.
    let values = &mut distances.values;
    for index in width..values.len() {
        values[index] = values[index].min(values[index - width] + 1.0);
    }
    for index in (0..values.len() - width).rev() {
        values[index] = values[index].min(values[index + width] + 1.0);
    }

    let mut envelope = Vec::<Parabola>::new();
    for row in values.chunks_mut(width) {
        envelope.clear();
        for (x, &distance) in row.iter().enumerate() {
            let mut next =
                Parabola { vertex: x as f64, height: f64::from(distance).powi(2), lowest_from: f64::MIN };
            while let Some(last) = envelope.last() {
                next.lowest_from = last.crossing(&next);
                if next.lowest_from > last.lowest_from {
                    break;
                }
                envelope.pop();
            }
            envelope.push(next);
        }
        let mut lowest = 0;
        for (x, distance) in row.iter_mut().enumerate() {
            while envelope.get(lowest + 1).is_some_and(|next| next.lowest_from < x as f64) {
                lowest += 1;
            }
            let Parabola { vertex, height, .. } = envelope[lowest];
            *distance = ((x as f64 - vertex).powi(2) + height).sqrt() as f32;
        }
    }
    distances
}

/// The squared distance, along a row, to the nearest source in one column.
#[derive(Clone, Copy)]
struct Parabola {
    vertex: f64,
    height: f64,
    lowest_from: f64,
}

impl Parabola {
    fn crossing(&self, other: &Self) -> f64 {
        let rise = (other.height + other.vertex.powi(2)) - (self.height + self.vertex.powi(2));
        rise / (2.0 * (other.vertex - self.vertex))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_are_those_of_a_plain_search() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let width = random.usize(1..20);
            let count = width * random.usize(1..20);
            let mut plane = Plane { width, values: (0..count).map(|_| random.u8(..30) == 0).collect() };
            plane.values[random.usize(..count)] = true;
            let apart = |a: usize, b: usize| {
                ((a % width).abs_diff(b % width) as f32).hypot((a / width).abs_diff(b / width) as f32)
            };
            for (pixel, found) in from(&plane, |is_source| is_source).values.into_iter().enumerate() {
                let sources = (0..count).filter(|&other| plane.values[other]);
                let nearest = sources.map(|source| apart(pixel, source)).fold(f32::MAX, f32::min);
                assert!((found - nearest).abs() < 1e-4);
            }
        }
    }
}
