//! Outlines as they are stored: where each lay in its source, and its points as `i16` pairs.

use realfft::num_complex::Complex64 as Point;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::shape::{Contour, Frame, LocalPlane, Outline, Ring};
use crate::vector::rounded;

/// The code of a point at distance `size` from the centre.
const UNIT: f64 = i16::MAX as f64;

/// The fewest points that make an outline.
const FEWEST_POINTS: u32 = 3;

/// What comes before an outline's points.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Placement {
    anchor: [f64; 2],
    centre: [f64; 2],
    size: f64,
    frame: u32,
    points: u32,
}

/// What stands for a frame in a file. A code is never changed or reused.
fn frame_code(frame: Frame) -> u32 {
    match frame {
        Frame::Planar => 0,
        Frame::Image => 1,
        Frame::LonLat => 2,
    }
}

fn frame_of(code: u32) -> Option<Frame> {
    Frame::ALL.into_iter().map(|(_, frame)| frame).find(|&frame| frame_code(frame) == code)
}

/// In units of the codes.
fn point_of(&[a, b, c, d]: &[u8; 4]) -> Point {
    Point::new(i16::from_le_bytes([a, b]).into(), i16::from_le_bytes([c, d]).into())
}

/// The bytes of an outline that [`Self::size`] has accepted.
#[derive(Clone, Copy)]
pub(crate) struct StoredOutline<'a>(pub(super) &'a [u8]);

impl<'a> StoredOutline<'a> {
    /// The bytes before the points.
    pub(super) const PREFIX: usize = size_of::<Placement>();

    /// The size of the outline that starts with these bytes. `None` if its frame is unknown, or its points too few.
    pub(super) fn size(prefix: &[u8]) -> Option<usize> {
        let (placement, _) = Placement::read_from_prefix(prefix).ok()?;
        let is_valid = frame_of(placement.frame).is_some() && placement.points >= FEWEST_POINTS;
        is_valid.then(|| Self::PREFIX + placement.points as usize * size_of::<[i16; 2]>())
    }

    pub fn encode(contour: &Contour, buffer: &'a mut Vec<u8>) -> Self {
        let placement = Placement {
            anchor: contour.plane.anchor,
            centre: [contour.centre.re, contour.centre.im],
            size: contour.size,
            frame: frame_code(contour.plane.frame),
            points: contour.kept.len() as u32,
        };
        let code = |value: f64| rounded((value * UNIT).clamp(-UNIT, UNIT)) as i16;
        let codes: Vec<_> = contour.kept.iter().map(|point| [code(point.re), code(point.im)]).collect();

        *buffer = [placement.as_bytes(), codes.as_bytes()].concat();
        Self(buffer)
    }

    /// Its outer ring, ready to be fitted to another, and flipped if `mirrored`.
    pub fn ring(self, mirrored: bool) -> Option<Ring> {
        let (placement, codes) = Placement::read_from_prefix(self.0).expect("the size was checked");
        Ring::new(
            codes.as_chunks().0.iter().take(placement.points as usize).map(point_of).collect(),
            mirrored,
        )
    }

    pub fn decode(self) -> Outline {
        let (placement, codes) = Placement::read_from_prefix(self.0).expect("the size was checked");
        let frame = frame_of(placement.frame).expect("the frame was checked");
        let plane = LocalPlane { frame, anchor: placement.anchor };
        let centre = Point::new(placement.centre[0], placement.centre[1]);
        let point = |code| plane.locate(centre + point_of(code) * (placement.size / UNIT));
        Outline::new(codes.as_chunks().0.iter().map(point).collect(), frame)
    }
}
