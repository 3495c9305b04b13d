//! The least and the greatest value near each point: all that warping can bring there.

#[derive(Default)]
pub(crate) struct Envelope {
    pub lows: Vec<f32>,
    pub highs: Vec<f32>,
}

impl Envelope {
    /// The extremes within `band` points of each point of each channel. A path does not wrap, so nor does this.
    pub fn around(series: &[f32], length: usize, band: usize) -> Self {
        let mut whole = Self::default();
        let mut part = Self::default();
        for channel in series.chunks(length) {
            let padded: Vec<f32> =
                std::iter::repeat_n(channel[0], band).chain(channel.iter().copied()).collect();
            part.slide(&padded, 2 * band + 1, &mut Vec::new());
            whole.lows.extend_from_slice(&part.lows[..length]);
            whole.highs.extend_from_slice(&part.highs[..length]);
        }
        whole
    }

    /// Sets point `i` to the extremes of `values[i..i + width]`, as far as that exists.
    #[inline(always)]
    pub(super) fn slide(&mut self, values: &[f32], width: usize, scratch: &mut Vec<f32>) {
        sliding_extreme(values, width, &mut self.lows, scratch, |a, b| if b < a { b } else { a });
        sliding_extreme(values, width, &mut self.highs, scratch, |a, b| if b > a { b } else { a });
    }
}

/// Each pass doubles the window, and the compiler vectorises it.
#[inline(always)]
fn sliding_extreme(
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
        for (wider, (&near, &far)) in paired.iter_mut().zip(out.iter().zip(&out[step..])) {
            *wider = pick(near, far);
        }
        rest.copy_from_slice(&out[out.len() - step..]);
        std::mem::swap(out, scratch);
        covered += step;
    }
}
