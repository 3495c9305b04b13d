//! The sketch kernel: turns sixteen sketches past a query at once, and bounds each one's distance.
//!
//! With `x̂` a sketch's head, `t̂` its tail, `e` its error and `h(s) = ‖q_head - roll(x̂, s)‖`:
//!
//! `√(h²(s) + (t_q - t̂)²) - e  ≤  D(s)  ≤  √(h²(s) + (t_q + t̂)²) + e`

use std::f32::consts::PI;
use std::marker::PhantomData;

use fearless_simd::{f32x16, i32x4, i32x16, prelude::*};

use super::lanes::Lanes;
use super::{Code, Head, LANES, Projection, Quad};
use crate::vector::vectorised;

/// `h²` is a difference of sums of up to 256 `f32` products, so rounding moves it by less than this share
/// of the two energies.
const CANCELLATION: f32 = 256.0 * f32::EPSILON;

/// Covers squares too small for `f32`.
const UNDERFLOW: f32 = 1e-30;

/// The query, as one head sees it.
pub(crate) struct Probe<'a> {
    head: &'a Head,
    /// `[re, im, k²]` for each coefficient.
    terms: Vec<[f32; 3]>,
    tail: f32,
    /// 1 if tails count, and 0 if the bounds are for the heads alone.
    tail_weight: f32,
    /// `‖q_head‖² + t_q²`
    energy: f32,
    /// `√(Σ k²|Q_k|²)`: how fast the head moves as it turns.
    speed: f32,
}

/// The shifts at which to try the sketches. Each stands for its negative too.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sweep {
    stride: usize,
    last: usize,
    /// Whether each shift also stands for those half a turn on.
    folded: bool,
    /// `h²` can dip between two shifts by at most this, times the speeds of the query and the sketch.
    dip: f32,
    mirror: bool,
    each_side: bool,
}

impl Sweep {
    /// Has the upper bounds hold for the plain sketch and for its mirror image, each by itself.
    pub fn for_each_side(self) -> Self {
        Self { each_side: true, ..self }
    }
}

impl<'a> Probe<'a> {
    pub fn new(head: &'a Head, projection: &Projection, with_tail: bool) -> Self {
        let term = |(&[re, im], k): (&[f64; 2], u16)| [re as f32, im as f32, f32::from(k).powi(2)];
        let terms: Vec<_> =
            projection.iter().zip(head.coefficients().iter().map(|c| c.harmonic)).map(term).collect();
        let moving = terms.iter().map(|&[re, im, k2]| f64::from(k2) * f64::from(re * re + im * im));
        Self {
            head,
            tail: projection[terms.len()][0] as f32,
            tail_weight: f32::from(with_tail),
            energy: projection[..terms.len() + usize::from(with_tail)]
                .as_flattened()
                .iter()
                .map(|value| value * value)
                .sum::<f64>() as f32,
            speed: moving.sum::<f64>().sqrt() as f32,
            terms,
        }
    }

    pub fn energy(&self) -> f32 {
        self.energy
    }

    /// The fewest whole shifts within `reach` either way that keep `h²` within about `tolerance`.
    pub fn sweep(&self, reach: usize, mirror: bool, tolerance: f32) -> Sweep {
        let n = self.head.dims().length;
        let stride = ((n as f32 / PI * tolerance.sqrt() / self.speed) as usize).clamp(1, n.div_ceil(8));
        let folded = reach >= n / 2 && n.is_multiple_of(2);
        // The second derivative of h² in the angle is at most 2 Σ k²|Q_k||X̂_k|, and by Cauchy-Schwarz
        // that sum is at most the product of the two speeds.
        let dip = if stride == 1 { 0.0 } else { (PI * stride as f32 / n as f32).powi(2) };
        Sweep {
            stride,
            last: if folded { n.div_ceil(4) } else { reach.min(n / 2) },
            folded,
            dip,
            mirror,
            each_side: false,
        }
    }
}

/// A stored sketch, with a tag to know it by.
#[derive(Clone, Copy)]
pub(crate) struct Tagged<'a, Tag> {
    pub codes: &'a [Quad],
    pub scale: f32,
    pub tag: Tag,
}

/// The kernel's working space, for sketches of one head.
pub(crate) struct Sweeper<C> {
    /// Sixteen sketches, each in a lane, four bytes at a time.
    words: Vec<[Lanes<i32>; 4]>,
    /// The real and imaginary parts of the cross-spectrum, by harmonic, plain and then mirrored.
    cross: [Vec<[Lanes<f32>; 2]>; 2],
    code: PhantomData<C>,
}

impl<C: Code> Sweeper<C> {
    const CODES_PER_WORD: usize = 32 / C::BITS as usize;

    pub fn new(head: &Head) -> Self {
        let cross = vec![[Lanes([0.0; LANES]); 2]; head.harmonics().len()];
        Self {
            words: vec![[Lanes([0; LANES]); 4]; C::quads(head.width())],
            cross: [cross.clone(), cross],
            code: PhantomData,
        }
    }

    /// Gives `keep` the tag and the `[lower, upper]` bounds of each sketch that may be within `radius`.
    #[inline(always)]
    pub fn sift<Tag: Copy>(
        &mut self,
        probe: &Probe,
        sweep: Sweep,
        sketches: &[Tagged<Tag>],
        radius: f32,
        mut keep: impl FnMut(Tag, [f32; 2]),
    ) {
        vectorised!(simd => for batch in sketches.chunks(LANES) {
            let scale = self.transpose(simd, batch);
            let [lower, upper] = self.bounds(simd, probe, sweep, scale);
            let mut passed = lower.simd_le(radius).to_bitmask() & ((1 << batch.len()) - 1);
            let (lower, upper) = (lower.to_array(), upper.to_array());
            while passed != 0 {
                let lane = passed.trailing_zeros() as usize % LANES;
                keep(batch[lane].tag, [lower[lane], upper[lane]]);
                passed &= passed - 1;
            }
        });
    }

    /// Puts each sketch in a lane, and returns their scales. Spare lanes repeat the last.
    #[inline(always)]
    fn transpose<S: Simd, Tag>(&mut self, simd: S, batch: &[Tagged<Tag>]) -> f32x16<S> {
        let (mut codes, mut scales) = ([&[][..]; LANES], [0.0; LANES]);
        for lane in 0..LANES {
            let sketch = &batch[lane.min(batch.len() - 1)];
            (codes[lane], scales[lane]) = (&sketch.codes[..self.words.len()], sketch.scale);
        }
        for (index, words) in self.words.iter_mut().enumerate() {
            let mut rows = [i32x16::splat(simd, 0); 4];
            for (row, [a, b, c, d]) in rows.iter_mut().zip(codes.as_chunks().0) {
                let front =
                    i32x4::load_array_ref(simd, &a[index]).combine(i32x4::load_array_ref(simd, &b[index]));
                let back =
                    i32x4::load_array_ref(simd, &c[index]).combine(i32x4::load_array_ref(simd, &d[index]));
                *row = front.combine(back);
            }
            let ((even, odd), (more_even, more_odd)) =
                (rows[0].deinterleave(rows[1]), rows[2].deinterleave(rows[3]));
            let ((first, third), (second, fourth)) =
                (even.deinterleave(more_even), odd.deinterleave(more_odd));
            *words = [
                Lanes(first.to_array()),
                Lanes(second.to_array()),
                Lanes(third.to_array()),
                Lanes(fourth.to_array()),
            ];
        }
        f32x16::load_array_ref(simd, &scales)
    }

    /// Pair `index` of every sketch.
    #[inline(always)]
    fn pair<S: Simd>(simd: S, words: &[Lanes<i32>], index: usize) -> [f32x16<S>; 2] {
        let word = i32x16::load_array_ref(simd, &words[2 * index / Self::CODES_PER_WORD].0);
        let top = word << (32 - C::BITS * (2 * index % Self::CODES_PER_WORD + 2) as u32);
        [((top << C::BITS) >> (32 - C::BITS)).to_float(), (top >> (32 - C::BITS)).to_float()]
    }

    #[inline(always)]
    fn bounds<S: Simd>(&mut self, simd: S, probe: &Probe, sweep: Sweep, scale: f32x16<S>) -> [f32x16<S>; 2] {
        let (zero, words, mirror) = (f32x16::splat(simd, 0.0), self.words.as_flattened(), sweep.mirror);
        let (mut energy, mut moving, mut index) = (zero, zero, 0);
        let [plain, mirrored] = &mut self.cross;
        // Channels that share a harmonic add up here, so they cost nothing in the sweep.
        for ((&(_, channels), plain), mirrored) in probe.head.harmonics().iter().zip(plain).zip(mirrored) {
            let [mut rr, mut ii, mut ri, mut ir] = [zero; 4];
            for &[q_re, q_im, k2] in &probe.terms[index..index + channels] {
                let [re, im] = Self::pair(simd, words, index);
                let power = re.mul_add(re, im * im);
                (energy, moving) = (energy + power, power.mul_add(k2, moving));
                (rr, ii) = (re.mul_add(q_re, rr), im.mul_add(q_im, ii));
                (ri, ir) = (im.mul_add(q_re, ri), re.mul_add(q_im, ir));
                index += 1;
            }
            *plain = [Lanes((rr + ii).to_array()), Lanes((ir - ri).to_array())];
            if mirror {
                *mirrored = [Lanes((rr - ii).to_array()), Lanes((ir + ri).to_array())];
            }
        }
        let (mut most, mut least) = (zero - f32::INFINITY, zero + f32::INFINITY);
        for cross in &self.cross[..1 + usize::from(mirror)] {
            let correlation = peak(simd, probe.head, cross, sweep);
            (most, least) = (most.max(correlation), least.min(correlation));
        }

        let [tail, error] = Self::pair(simd, words, index);
        let tail = tail * probe.tail_weight;
        let (tails, error) =
            (tail * scale * (2.0 * probe.tail), error * scale * C::ERROR_STEPS.recip() as f32);
        let energies = (tail.mul_add(tail, energy) * scale).mul_add(scale, probe.energy);
        let (near, far) = (
            energies - most * scale * 2.0,
            energies - if sweep.each_side { least } else { most } * scale * 2.0,
        );
        let margin = energies.mul_add(CANCELLATION, UNDERFLOW);
        let dip = moving.sqrt() * scale * (probe.speed * sweep.dip);
        [
            (near - tails - dip - margin).max(0.0).sqrt() - error,
            (far + tails + margin).max(0.0).sqrt() + error,
        ]
    }
}

/// The greatest correlation over the sweep. At angle θ it is `Σ re·cos kθ - im·sin kθ`. The sines change
/// sign at -θ and the odd harmonics at θ + π, so four partial sums give four angles.
#[inline(always)]
fn peak<S: Simd>(simd: S, head: &Head, cross: &[[Lanes<f32>; 2]], sweep: Sweep) -> f32x16<S> {
    let (twiddles, count) = (head.twiddles(), cross.len());
    let evens = head.harmonics().partition_point(|(harmonic, _)| harmonic % 2 == 0);
    let (even_cross, odd_cross) = cross.split_at(evens);
    let mut best = f32x16::splat(simd, f32::NEG_INFINITY);
    // Two shifts at a time, so that the multiply-adds do not wait for each other.
    let mut shift = 0;
    loop {
        let first = twiddles[shift.min(sweep.last) * count..][..count].split_at(evens);
        let second = twiddles[(shift + sweep.stride).min(sweep.last) * count..][..count].split_at(evens);
        let even = partial_sums(simd, even_cross, first.0, second.0);
        let odd = partial_sums(simd, odd_cross, first.1, second.1);
        for i in 0..2 {
            let ([even_cos, even_sin], [odd_cos, odd_sin]) = (even[i], odd[i]);
            best = best.max(match sweep.folded {
                true => (even_cos + even_sin + (odd_cos + odd_sin).abs())
                    .max(even_cos - even_sin + (odd_cos - odd_sin).abs()),
                false => even_cos + odd_cos + (even_sin + odd_sin).abs(),
            });
        }
        if shift + sweep.stride >= sweep.last {
            return best;
        }
        shift += 2 * sweep.stride;
    }
}

#[inline(always)]
fn partial_sums<S: Simd>(
    simd: S,
    cross: &[[Lanes<f32>; 2]],
    first: &[[f32; 2]],
    second: &[[f32; 2]],
) -> [[f32x16<S>; 2]; 2] {
    let [mut a, mut b, mut c, mut d] = [f32x16::splat(simd, 0.0); 4];
    for (([re, im], first), second) in cross.iter().zip(first).zip(second) {
        let (re, im) = (f32x16::load_array_ref(simd, &re.0), f32x16::load_array_ref(simd, &im.0));
        (a, b) = (re.mul_add(first[0], a), im.mul_add(first[1], b));
        (c, d) = (re.mul_add(second[0], c), im.mul_add(second[1], d));
    }
    [[a, b], [c, d]]
}
