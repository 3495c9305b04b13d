//! The least and the greatest value near each point: all that warping can bring there.

/// `[lows, highs]`.
pub(super) type Envelope = [Vec<f32>; 2];

/// Sets point `i` of `envelope` to the extremes of `values[i..i + width]`, as far as that exists.
#[inline(always)]
pub(super) fn slide(values: &[f32], width: usize, envelope: &mut Envelope, scratch: &mut Vec<f32>) {
    let [lows, highs] = envelope;
    double_up(values, width, lows, scratch, |a, b| if b < a { b } else { a });
    double_up(values, width, highs, scratch, |a, b| if b > a { b } else { a });
}

/// Each pass doubles the window, and the compiler vectorises it.
#[inline(always)]
fn double_up(
    values: &[f32],
    width: usize,
    out: &mut Vec<f32>,
    scratch: &mut Vec<f32>,
    pick: impl Fn(f32, f32) -> f32,
) {
    values.clone_into(out);
    scratch.resize(values.len(), 0.0);
    let mut covered = 1;
    while covered < width {
        let step = covered.min(width - covered).min(out.len());
        let (paired, rest) = scratch.split_at_mut(out.len() - step);
        paired.iter_mut().zip(out.iter().zip(&out[step..])).for_each(|(to, (&a, &b))| *to = pick(a, b));
        rest.copy_from_slice(&out[out.len() - step..]);
        std::mem::swap(out, scratch);
        covered += step;
    }
}

/// The extremes within `band` points of each point of each channel. A path does not wrap, so nor does this.
pub(super) fn around(series: &[f32], length: usize, band: usize) -> Envelope {
    let (mut whole, mut part) = (Envelope::default(), Envelope::default());
    for channel in series.chunks(length) {
        let padded: Vec<f32> = std::iter::repeat_n(channel[0], band).chain(channel.iter().copied()).collect();
        slide(&padded, 2 * band + 1, &mut part, &mut Vec::new());
        whole.iter_mut().zip(&part).for_each(|(whole, part)| whole.extend_from_slice(&part[..length]));
    }
    whole
}
