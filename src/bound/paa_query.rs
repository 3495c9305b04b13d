//! The query's side of the PAA bound: the range of its mean under each stored piece, at every shift.

use crate::codec::Paa;
use crate::distance::{Envelope, Scorer};
use crate::vector::{Aligned, LANES, sum_by};

/// A channel's room in [`QueryMeans::by_shift`], in pieces: a whole turn, the shifts, and one more vector.
const CHANNEL_PIECES: usize = 2 * Paa::PIECES + LANES;

/// The vectors that hold a value for every wedge.
pub(super) const WEDGE_VECTORS: usize = Paa::PIECES / LANES;

/// One piece of one channel.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub channel: u8,
    pub number: u8,
}

impl Piece {
    /// Where it lies at the first shift, counted in pieces.
    #[inline(always)]
    pub fn position(self) -> usize {
        usize::from(self.channel) * CHANNEL_PIECES + usize::from(self.number)
    }
}

/// For one piece, the range of the query's means over each of sixteen wedges.
#[derive(Clone, Copy)]
pub(super) struct WedgeRanges {
    pub lows: Aligned<f32>,
    pub highs: Aligned<f32>,
}

/// The means of the query's envelope, for the plain query or for its mirror image. Mirroring the query stands for
/// mirroring the stored series.
pub(super) struct QueryMeans {
    /// A piece that is shifted by `s - max_shift` meets entry `position × piece length + s`.
    pub by_shift: Envelope,
    /// The same for wedges, which are as many shifts in a row as a piece has points. In the order of the pieces.
    pub by_wedge: Vec<[WedgeRanges; WEDGE_VECTORS]>,
}

impl QueryMeans {
    /// `envelope` is that of the scorer's query.
    pub fn new(scorer: &Scorer, envelope: &Envelope, pieces: &[Piece], mirrored: bool) -> Self {
        let piece_length = Paa::piece_length(scorer.dims().length);
        let by_shift = Envelope {
            lows: sliding_means(scorer, &envelope.lows, mirrored, f32::next_down),
            highs: sliding_means(scorer, &envelope.highs, mirrored, f32::next_up),
        };
        let extremes = |means: &[f32], pick: fn(f32, f32) -> f32| -> Vec<f32> {
            means.chunks(piece_length).map(|wedge| wedge.iter().copied().fold(wedge[0], pick)).collect()
        };
        let lows = extremes(&by_shift.lows, f32::min);
        let highs = extremes(&by_shift.highs, f32::max);

        // In wedge g, piece j meets the entries of piece j + g.
        let ranges = |piece: Piece, vector: usize| {
            let first = piece.position() + vector * LANES;
            let lanes = |side: &[f32]| Aligned(std::array::from_fn(|lane| side[first + lane]));
            WedgeRanges { lows: lanes(&lows), highs: lanes(&highs) }
        };
        let by_wedge =
            pieces.iter().map(|&piece| std::array::from_fn(|vector| ranges(piece, vector))).collect();
        Self { by_shift, by_wedge }
    }
}

/// The mean of a piece's worth of `values` from each point on, round and round, rounded `outward`.
fn sliding_means(scorer: &Scorer, values: &[f32], mirrored: bool, outward: fn(f32) -> f32) -> Vec<f32> {
    let n = scorer.dims().length;
    let piece_length = Paa::piece_length(n);
    let max_shift = scorer.comparison().max_shift.min(n / 2);
    // The multiples of `n` keep each difference from being negative. `values` start at the query's origin.
    let source = |t: usize| {
        let point = if mirrored { 3 * n + max_shift - t } else { n + t - max_shift };
        (point + n - scorer.origin()) % n
    };
    let mean = |points: &[f32]| outward((sum_by(points, |&value| value.into()) / piece_length as f64) as f32);

    let mut all = Vec::with_capacity(scorer.dims().channels * piece_length * CHANNEL_PIECES);
    for channel in values.chunks(n) {
        let turn: Vec<f32> = (0..n + piece_length).map(|t| channel[source(t)]).collect();
        let means: Vec<f32> = turn.windows(piece_length).take(n).map(mean).collect();
        all.extend(means.iter().cycle().take(piece_length * CHANNEL_PIECES));
    }
    all
}
