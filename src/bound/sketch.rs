//! The sketch bound: turns sixteen sketches past a query at once, and bounds each one's distance from both sides.
//!
//! With `x̂` a sketch's head, `t̂` its tail, `e` its error and `h(s) = ‖q_head - roll(x̂, s)‖`:
//!
//! `√(h²(s) + (t_q - t̂)²) - e  ≤  D(s)  ≤  √(h²(s) + (t_q + t̂)²) + e`

use std::marker::PhantomData;

use fearless_simd::{f32x16, i32x4, i32x16, prelude::*};

use super::shift_grid::{CrossTerm, ShiftGrid};
use crate::codec::{Code, Head, Sketch, TruncatedSpectrum};
use crate::vector::{Aligned, LANES, vectorised};

/// `h²` is a difference of sums of up to 256 `f32` products, so rounding moves it by less than this share
/// of the two energies.
const CANCELLATION: f32 = 256.0 * f32::EPSILON;

/// Each of those products may lose up to 10⁻³⁸ by underflow. This covers them all many times over.
const UNDERFLOW: f32 = 1e-30;

/// A stored sketch, with a tag to know it by.
#[derive(Clone, Copy)]
pub(crate) struct Tagged<'a, Tag> {
    pub sketch: Sketch<'a>,
    pub tag: Tag,
}

/// On the Euclidean distance, before the [`Margin`](super::Margin).
#[derive(Clone, Copy)]
pub(crate) struct Bounds<T = f32> {
    pub lower: T,
    pub upper: T,
}

/// One coefficient of the query.
#[derive(Clone, Copy)]
struct QueryTerm {
    re: f32,
    im: f32,
    harmonic_squared: f32,
}

/// Bounds one query's distance to the sketches of one head, whose codes are `C`.
pub(crate) struct SketchBound<'a, C> {
    head: &'a Head,
    mirror: bool,
    terms: Vec<QueryTerm>,
    tail: f32,
    /// 1 if tails count, and 0 if the bounds are for the heads alone.
    tail_weight: f32,
    /// `‖q_head‖² + t_q²`
    energy: f32,
    /// `√(Σ k²|Q_k|²)`
    speed: f32,
    /// Sixteen sketches, each in a lane, four bytes at a time.
    words: Vec<[Aligned<i32>; 4]>,
    /// Their cross-spectra with the query, by harmonic, plain and then mirrored.
    cross: [Vec<CrossTerm>; 2],
    code: PhantomData<C>,
}

impl<'a, C: Code> SketchBound<'a, C> {
    const CODES_PER_WORD: usize = (i32::BITS / C::BITS) as usize;

    pub fn new(head: &'a Head, query: &TruncatedSpectrum, mirror: bool, with_tail: bool) -> Self {
        let mut terms = Vec::with_capacity(head.coefficients().len());
        let mut squared_speed = 0.0;
        for (&[re, im], coefficient) in query.coefficients().iter().zip(head.coefficients()) {
            let harmonic_squared = f32::from(coefficient.harmonic).powi(2);
            let term = QueryTerm { re: re as f32, im: im as f32, harmonic_squared };
            squared_speed += f64::from(harmonic_squared) * f64::from(term.re * term.re + term.im * term.im);
            terms.push(term);
        }
        let counted = if with_tail { query.pairs() } else { query.coefficients() };
        let energy: f64 = counted.as_flattened().iter().map(|value| value * value).sum();
        let zero = Aligned([0.0; LANES]);
        Self {
            head,
            mirror,
            terms,
            tail: query.tail() as f32,
            tail_weight: f32::from(with_tail),
            energy: energy as f32,
            speed: squared_speed.sqrt() as f32,
            words: vec![[Aligned([0; LANES]); 4]; C::quads(head.width())],
            cross: std::array::from_fn(|_| vec![CrossTerm { re: zero, im: zero }; head.harmonics().len()]),
            code: PhantomData,
        }
    }

    /// The query's squared norm, as far as the bounds count it.
    pub fn query_energy(&self) -> f32 {
        self.energy
    }

    /// The fewest shifts within `max_shift` either way that keep `h²` within about `tolerance`.
    pub fn grid(&self, max_shift: usize, tolerance: f32) -> ShiftGrid {
        ShiftGrid::new(self.head.dims().length, max_shift, self.speed, tolerance)
    }

    /// Gives `keep` the tag and the bounds of each sketch that may be within `radius`.
    #[inline(always)]
    pub fn filter<Tag: Copy>(
        &mut self,
        grid: ShiftGrid,
        sketches: &[Tagged<Tag>],
        radius: f32,
        keep: impl FnMut(Tag, Bounds),
    ) {
        self.each_within(grid, Upper::BetterSide, sketches, radius, keep);
    }

    /// Gives `each` the tag of every sketch, and bounds that hold for it and for its mirror image, each by itself.
    #[inline(always)]
    pub fn on_both_sides<Tag: Copy>(
        &mut self,
        grid: ShiftGrid,
        sketches: &[Tagged<Tag>],
        each: impl FnMut(Tag, Bounds),
    ) {
        self.each_within(grid, Upper::WorseSide, sketches, f32::INFINITY, each);
    }

    #[inline(always)]
    fn each_within<Tag: Copy>(
        &mut self,
        grid: ShiftGrid,
        upper: Upper,
        sketches: &[Tagged<Tag>],
        radius: f32,
        mut keep: impl FnMut(Tag, Bounds),
    ) {
        vectorised!(simd => for batch in sketches.chunks(LANES) {
            let scales = self.transpose(simd, batch);
            let bounds = self.bounds(grid, upper, scales);
            let mut passed = bounds.lower.simd_le(radius).to_bitmask() & ((1 << batch.len()) - 1);
            let lowers = bounds.lower.to_array();
            let uppers = bounds.upper.to_array();
            while passed != 0 {
                let lane = passed.trailing_zeros() as usize % LANES;
                keep(batch[lane].tag, Bounds { lower: lowers[lane], upper: uppers[lane] });
                passed &= passed - 1;
            }
        });
    }

    /// Puts each sketch in a lane, and returns their scales. Spare lanes repeat the last.
    #[inline(always)]
    fn transpose<S: Simd, Tag>(&mut self, simd: S, batch: &[Tagged<Tag>]) -> f32x16<S> {
        let mut quads = [&[][..]; LANES];
        let mut scales = [0.0; LANES];
        for lane in 0..LANES {
            let sketch = batch[lane.min(batch.len() - 1)].sketch;
            quads[lane] = &sketch.quads[..self.words.len()];
            scales[lane] = sketch.scale;
        }
        let (fours, _) = quads.as_chunks::<4>();
        for (index, words) in self.words.iter_mut().enumerate() {
            let mut rows = [i32x16::splat(simd, 0); 4];
            for (row, [a, b, c, d]) in rows.iter_mut().zip(fours) {
                let front =
                    i32x4::load_array_ref(simd, &a[index]).combine(i32x4::load_array_ref(simd, &b[index]));
                let back =
                    i32x4::load_array_ref(simd, &c[index]).combine(i32x4::load_array_ref(simd, &d[index]));
                *row = front.combine(back);
            }
            let (front_even, front_odd) = rows[0].deinterleave(rows[1]);
            let (back_even, back_odd) = rows[2].deinterleave(rows[3]);
            let (first, third) = front_even.deinterleave(back_even);
            let (second, fourth) = front_odd.deinterleave(back_odd);
            *words = [
                Aligned(first.to_array()),
                Aligned(second.to_array()),
                Aligned(third.to_array()),
                Aligned(fourth.to_array()),
            ];
        }
        f32x16::load_array_ref(simd, &scales)
    }

    /// Pair `index` of every sketch.
    #[inline(always)]
    fn pair<S: Simd>(simd: S, words: &[Aligned<i32>], index: usize) -> [f32x16<S>; 2] {
        let word = i32x16::load_array_ref(simd, &words[2 * index / Self::CODES_PER_WORD].0);
        // With a code at the top of its lane, an arithmetic shift down extends its sign.
        let second_on_top = word << (i32::BITS - C::BITS * (2 * index % Self::CODES_PER_WORD + 2) as u32);
        let first_on_top = second_on_top << C::BITS;
        [
            (first_on_top >> (i32::BITS - C::BITS)).to_float(),
            (second_on_top >> (i32::BITS - C::BITS)).to_float(),
        ]
    }

    /// Fills `cross` from the transposed sketches. Channels that share a harmonic add up here, so they cost nothing
    /// at each shift.
    #[inline(always)]
    fn cross_spectra<S: Simd>(&mut self, simd: S) -> HeadNorms<S> {
        let zero = f32x16::splat(simd, 0.0);
        let words = self.words.as_flattened();
        let mut norms = HeadNorms { energy: zero, squared_speed: zero };
        let mut index = 0;
        let [plain, mirrored] = &mut self.cross;
        for ((harmonic, plain), mirrored) in self.head.harmonics().iter().zip(plain).zip(mirrored) {
            // Each is named for a part of the query's coefficient, and then a part of the sketch's.
            let [mut re_re, mut im_im, mut re_im, mut im_re] = [zero; 4];
            for term in &self.terms[index..index + harmonic.channels] {
                let [re, im] = Self::pair(simd, words, index);
                let power = re.mul_add(re, im * im);
                norms.energy += power;
                norms.squared_speed = power.mul_add(term.harmonic_squared, norms.squared_speed);
                re_re = re.mul_add(term.re, re_re);
                im_im = im.mul_add(term.im, im_im);
                re_im = im.mul_add(term.re, re_im);
                im_re = re.mul_add(term.im, im_re);
                index += 1;
            }
            *plain = CrossTerm { re: Aligned::of(re_re + im_im), im: Aligned::of(im_re - re_im) };
            if self.mirror {
                *mirrored = CrossTerm { re: Aligned::of(re_re - im_im), im: Aligned::of(im_re + re_im) };
            }
        }
        norms
    }

    /// Of the transposed sketches.
    #[inline(always)]
    fn bounds<S: Simd>(&mut self, grid: ShiftGrid, upper: Upper, scale: f32x16<S>) -> Bounds<f32x16<S>> {
        let simd = scale.simd;
        let norms = self.cross_spectra(simd);
        let mut better_side = f32x16::splat(simd, f32::NEG_INFINITY);
        let mut worse_side = f32x16::splat(simd, f32::INFINITY);
        for cross in &self.cross[..1 + usize::from(self.mirror)] {
            let correlation = grid.greatest_correlation(simd, self.head, cross);
            better_side = better_side.max(correlation);
            worse_side = worse_side.min(correlation);
        }

        let [tail, error] = Self::pair(simd, self.words.as_flattened(), self.terms.len());
        let tail = tail * self.tail_weight;
        let error = error * scale * C::ERROR_STEPS.recip() as f32;
        let between_tails = tail * scale * (2.0 * self.tail);
        let energies = (tail.mul_add(tail, norms.energy) * scale).mul_add(scale, self.energy);
        let rounding = energies.mul_add(CANCELLATION, UNDERFLOW);
        let grid_error = norms.squared_speed.sqrt() * scale * (self.speed * grid.error_per_speeds);

        let for_upper = if upper == Upper::WorseSide { worse_side } else { better_side };
        let least_square = energies - better_side * scale * 2.0 - between_tails - grid_error - rounding;
        let greatest_square = energies - for_upper * scale * 2.0 + between_tails + rounding;
        Bounds { lower: least_square.max(0.0).sqrt() - error, upper: greatest_square.max(0.0).sqrt() + error }
    }
}

/// Which of a sketch and its mirror image an upper bound is for.
#[derive(Clone, Copy, PartialEq)]
enum Upper {
    BetterSide,
    WorseSide,
}

/// Of sixteen sketches' heads, in units of their scales.
struct HeadNorms<S: Simd> {
    energy: f32x16<S>,
    squared_speed: f32x16<S>,
}
