//! Outlines as they are stored: where each lay in its source, its rings as `i16` pairs, and its statistics.

use realfft::num_complex::Complex64 as Point;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::shape::{Contour, Frame, LocalPlane, MeasuredOutline, Outline, Ring, STATISTICS};
use crate::vector::rounded;

/// The code of a point at distance `size` from the centre.
const UNIT: f64 = i16::MAX as f64;

/// The fewest points that make a ring.
const FEWEST_POINTS: usize = 3;

/// Statistics are logarithms and means of a few units. One beyond this is damage.
const LARGEST_STATISTIC: f32 = 1e4;

type Pair = [i16; 2];

/// Comes before each hole. It is beyond the code of any point.
const HOLE_MARK: Pair = [i16::MIN; 2];

/// What comes before an outline's points.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Placement {
    anchor: [f64; 2],
    centre: [f64; 2],
    size: f64,
    frame: u16,
    statistics: u16,
    pairs: u32,
}

/// What stands for a frame in a file. A code is never changed or reused.
fn frame_code(frame: Frame) -> u16 {
    match frame {
        Frame::Planar => 0,
        Frame::Image => 1,
        Frame::LonLat => 2,
    }
}

fn frame_of(code: u16) -> Option<Frame> {
    Frame::ALL.into_iter().map(|(_, frame)| frame).find(|&frame| frame_code(frame) == code)
}

/// In units of the codes.
fn point_of(&[a, b, c, d]: &[u8; 4]) -> Point {
    Point::new(i16::from_le_bytes([a, b]).into(), i16::from_le_bytes([c, d]).into())
}

/// The bytes of an outline that [`Self::size`] has accepted.
#[derive(Clone, Copy)]
pub(crate) struct StoredOutline<'a>(pub(super) &'a [u8]);

/// The same bytes, by what they hold.
struct Parts<'a> {
    placement: Placement,
    pairs: &'a [u8],
    statistics: &'a [u8],
}

impl<'a> StoredOutline<'a> {
    /// The bytes before the points.
    pub(super) const PREFIX: usize = size_of::<Placement>();

    /// The size of the outline that starts with these bytes. `None` if its frame is unknown, or its points too few.
    pub(super) fn size(prefix: &[u8]) -> Option<usize> {
        let (placement, _) = Placement::read_from_prefix(prefix).ok()?;
        let pairs = placement.pairs as usize;
        let size =
            Self::PREFIX + pairs * size_of::<Pair>() + usize::from(placement.statistics) * size_of::<f32>();
        (frame_of(placement.frame).is_some() && pairs >= FEWEST_POINTS).then_some(size)
    }

    pub fn encode(outline: &MeasuredOutline, buffer: &'a mut Vec<u8>) -> Self {
        let MeasuredOutline { contour, holes, statistics } = outline;
        let mut pairs = codes_of(&contour.kept);
        for hole in holes.iter().map(|hole| codes_of(hole)).filter(|hole| has_area(hole)) {
            pairs.push(HOLE_MARK);
            pairs.extend(hole);
        }
        let placement = Placement {
            anchor: contour.plane.anchor,
            centre: [contour.centre.re, contour.centre.im],
            size: contour.size,
            frame: frame_code(contour.plane.frame),
            statistics: statistics.len() as u16,
            pairs: pairs.len() as u32,
        };
        *buffer = [placement.as_bytes(), pairs.as_bytes(), statistics.as_bytes()].concat();
        Self(buffer)
    }

    /// The outer ring that a contour would have if it were stored.
    pub fn ring_of(contour: &Contour) -> Option<Ring> {
        Ring::new(
            codes_of(&contour.kept).iter().map(|&[x, y]| Point::new(x.into(), y.into())).collect(),
            false,
        )
    }

    /// Its outer ring, ready to be fitted to another, and flipped if `mirrored`.
    pub fn ring(self, mirrored: bool) -> Option<Ring> {
        Ring::new(self.rings().next()?.iter().map(point_of).collect(), mirrored)
    }

    pub fn decode(self) -> Outline {
        let placement = self.parts().placement;
        let frame = frame_of(placement.frame).expect("the frame was checked");
        let plane = LocalPlane { frame, anchor: placement.anchor };
        let centre = Point::new(placement.centre[0], placement.centre[1]);
        let point = |code| plane.locate(centre + point_of(code) * (placement.size / UNIT));
        let mut rings = self.rings().map(|ring| ring.iter().map(point).collect());
        let mut outline = Outline::new(rings.next().unwrap_or_default(), frame);
        outline.holes = rings.collect();
        outline
    }

    /// The codes of its outer ring, and then of each hole.
    fn rings(self) -> impl Iterator<Item = &'a [[u8; 4]]> {
        let rings = self.parts().pairs.as_chunks().0.split(|pair: &[u8; 4]| pair == HOLE_MARK.as_bytes());
        rings.filter(|ring| ring.len() >= FEWEST_POINTS)
    }

    /// `None` unless it has all that the `detailed` signature takes, and they are in range.
    pub fn statistics(self) -> Option<Vec<f32>> {
        let (words, _) = self.parts().statistics.as_chunks();
        let statistics: Vec<f32> = words.iter().map(|&word| f32::from_le_bytes(word)).collect();
        (statistics.len() == STATISTICS && statistics.iter().all(|value| value.abs() <= LARGEST_STATISTIC))
            .then_some(statistics)
    }

    fn parts(self) -> Parts<'a> {
        let (placement, rest) = Placement::read_from_prefix(self.0).expect("the size was checked");
        let (pairs, statistics) = rest.split_at(placement.pairs as usize * size_of::<Pair>());
        Parts { placement, pairs, statistics }
    }
}

fn codes_of(ring: &[Point]) -> Vec<Pair> {
    let code = |value: f64| rounded((value * UNIT).clamp(-UNIT, UNIT)) as i16;
    ring.iter().map(|point| [code(point.re), code(point.im)]).collect()
}

/// A hole that is finer than the codes has none.
fn has_area(ring: &[Pair]) -> bool {
    let cross =
        |(a, b): (&Pair, &Pair)| i64::from(a[0]) * i64::from(b[1]) - i64::from(a[1]) * i64::from(b[0]);
    ring.iter().zip(ring.iter().cycle().skip(1)).map(cross).sum::<i64>() != 0
}
