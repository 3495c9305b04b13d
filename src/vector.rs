//! Run-time dispatch, and plain loops in the forms that the compiler turns into vector code. The order of their
//! operations, and so their results, are the same on every processor.

use fearless_simd::{Level, f32x16, prelude::*};
use realfft::num_traits::Float;

/// How many shapes, or shifts, a kernel takes at once: one AVX-512 vector, two of AVX2, four of NEON.
pub(crate) const LANES: usize = 16;

/// Runs a kernel with the widest vectors that this processor has. Only what is inlined into it gains.
macro_rules! vectorised {
    ($simd:ident => $call:expr) => {
        fearless_simd::dispatch!($crate::vector::level(), $simd => $call)
    };
}
pub(crate) use vectorised;

#[inline(always)]
pub(crate) fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = FORCED_LEVEL.get() {
        return level;
    }
    Level::new()
}

#[cfg(test)]
thread_local! {
    static FORCED_LEVEL: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}

/// Runs a test with each instruction set that this processor has, for the kernels on this thread.
#[cfg(test)]
pub(crate) fn at_every_width(test: impl Fn()) {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
        best.as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [Some(best)];
    for level in levels.into_iter().flatten() {
        println!("with {level:?}");
        FORCED_LEVEL.set(Some(level));
        test();
    }
    FORCED_LEVEL.set(None);
}

/// A vector in memory, on a cache line of its own.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Aligned<T>(pub [T; LANES]);

impl Aligned<f32> {
    #[inline(always)]
    pub fn of<S: Simd>(vector: f32x16<S>) -> Self {
        Self(vector.to_array())
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

/// The sixteen values from `start` on.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32], start: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[start..start + LANES])
}

/// Joins terms in sixteen independent lanes, and then the lanes by halves.
#[inline(always)]
fn reduce<T, U: Copy>(values: &[T], identity: U, term: impl Fn(&T) -> U, join: impl Fn(U, U) -> U) -> U {
    let (blocks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [identity; LANES];
    for block in blocks {
        for (lane, value) in lanes.iter_mut().zip(block) {
            *lane = join(*lane, term(value));
        }
    }
    // Otherwise the compiler fits the loop's vectors to the last and narrowest of these steps.
    let lanes = std::hint::black_box(lanes);
    let halves: [U; 8] = std::array::from_fn(|i| join(lanes[i], lanes[i + 8]));
    let [a, b, c, d] = std::array::from_fn(|i| join(halves[i], halves[i + 4]));
    rest.iter().map(term).fold(join(join(a, c), join(b, d)), join)
}

/// As [`std::array::from_fn`], which is not sure to be inlined, and so to be vectorised.
#[inline(always)]
pub(crate) fn each<F: Float, const N: usize>(value_at: impl Fn(usize) -> F) -> [F; N] {
    let mut values = [F::zero(); N];
    for (t, value) in values.iter_mut().enumerate() {
        *value = value_at(t);
    }
    values
}

#[inline(always)]
pub(crate) fn sum(values: &[f32]) -> f32 {
    reduce(values, 0.0, |&value| value, |a, b| a + b)
}

#[inline(always)]
pub(crate) fn sum_by<T>(values: &[T], term: impl Fn(&T) -> f64) -> f64 {
    reduce(values, 0.0, term, |a, b| a + b)
}

/// The greatest of `floor` and the terms. A term that is NaN is passed over.
#[inline(always)]
pub(crate) fn greatest_by<T, U: Copy + PartialOrd>(values: &[T], floor: U, term: impl Fn(&T) -> U) -> U {
    reduce(values, floor, term, |a, b| if b > a { b } else { a })
}

/// The least of `ceiling` and the values. A NaN is passed over.
#[inline(always)]
pub(crate) fn least<U: Copy + PartialOrd>(values: &[U], ceiling: U) -> U {
    reduce(values, ceiling, |&value| value, |a, b| if b < a { b } else { a })
}

/// The position of the first value that is not finite.
pub(crate) fn first_unfinite(values: &[f64]) -> Option<usize> {
    // Zero times anything but a finite number is NaN.
    let has_any = vectorised!(_simd => sum_by(values, |value| value * 0.0)).is_nan();
    if has_any { values.iter().position(|value| !value.is_finite()) } else { None }
}

/// The nearest whole number, for a value that fits. A cast would saturate, which x86 does one lane at a time.
#[inline(always)]
pub(crate) fn rounded(value: f64) -> i32 {
    // From 2⁵² to 2⁵³ the floats are the whole numbers, which their low bits count.
    const MIDDLE_OF_WHOLE_NUMBERS: f64 = (3_u64 << 51) as f64;
    (value + MIDDLE_OF_WHOLE_NUMBERS).to_bits() as i32
}

/// Sorts each lane by itself, with Batcher's merge exchange, whose comparisons do not depend on the data.
#[inline(always)]
pub(crate) fn sort_lanes<const N: usize>(rows: &mut [[u32; N]]) {
    let top = rows.len().next_power_of_two() / 2;
    let mut bit = top;
    while bit > 0 {
        let mut next = top;
        let mut side = 0;
        let mut gap = bit;
        while gap > 0 {
            // Every row whose index has `side` in this bit meets the row `gap` after it.
            let mut index = side;
            while index + gap < rows.len() {
                let a = rows[index];
                let b = rows[index + gap];
                rows[index] = std::array::from_fn(|lane| a[lane].min(b[lane]));
                rows[index + gap] = std::array::from_fn(|lane| a[lane].max(b[lane]));
                index = ((index | bit) + 1) & !bit | side;
            }
            gap = next - bit;
            next /= 2;
            side = bit;
        }
        bit /= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_loop_agrees_with_a_plain_one_at_every_length() {
        at_every_width(check_every_length);
    }

    fn check_every_length() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (0..=140).chain([1023, 2048]) {
            let mut values: Vec<f64> = (0..length).map(|_| f64::from(random.i16(..)) / 8.0).collect();
            assert_eq!(sum_by(&values, |&value| value), values.iter().sum::<f64>());
            assert_eq!(greatest_by(&values, 9.0, |&value| value), values.iter().fold(9.0, |a, b| b.max(a)));
            assert_eq!(least(&values, 9.0), values.iter().fold(9.0, |a, b| b.min(a)));
            assert!(values.iter().all(|&value| f64::from(rounded(value)) == value.round_ties_even()));
            assert_eq!(first_unfinite(&values), None);
            values.insert(length / 3, [f64::NAN, f64::NEG_INFINITY][length % 2]);
            assert_eq!(first_unfinite(&values), Some(length / 3));

            let mut rows: Vec<[u32; 4]> =
                (0..length).map(|_| [2, 9, 999, !0].map(|end| random.u32(..end))).collect();
            let lane = |rows: &[[u32; 4]], lane: usize| rows.iter().map(|row| row[lane]).collect::<Vec<_>>();
            let mut expected = [0, 1, 2, 3].map(|index| lane(&rows, index));
            expected.iter_mut().for_each(|lane| lane.sort_unstable());
            sort_lanes(&mut rows);
            assert_eq!([0, 1, 2, 3].map(|index| lane(&rows, index)), expected);
        }
    }
}
