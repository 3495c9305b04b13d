//! Outlines as they are stored: where each lay in its source, and its points as `i16` pairs.

use realfft::num_complex::Complex64 as Point;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::shape::{Chart, Contour, Frame, Outline};
use crate::vector::rounded;

/// The code of a point at distance `size` from the centre.
const UNIT: f64 = i16::MAX as f64;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Place {
    anchor: [f64; 2],
    centre: [f64; 2],
    size: f64,
    frame: u32,
    points: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct StoredOutline<'a>(pub(super) &'a [u8]);

impl<'a> StoredOutline<'a> {
    /// The bytes before the points.
    pub(super) const HEAD: usize = size_of::<Place>();

    /// The size of the outline that starts with these bytes, of which there must be [`Self::HEAD`].
    pub(super) fn size(head: &[u8]) -> usize {
        let (place, _) = Place::read_from_prefix(head).expect("an outline has its head");
        Self::HEAD + place.points.max(3) as usize * size_of::<[i16; 2]>()
    }

    pub fn encode(contour: &Contour, buffer: &'a mut Vec<u8>) -> Self {
        let Contour { chart: Chart { frame, anchor }, centre, size, .. } = *contour;
        let points = &contour.kept;
        let place = Place {
            anchor,
            centre: [centre.re, centre.im],
            size,
            frame: frame as u32,
            points: points.len() as u32,
        };
        let code = |value: f64| rounded((value * UNIT).clamp(-UNIT, UNIT)) as i16;
        let codes: Vec<_> = points.iter().map(|point| [code(point.re), code(point.im)]).collect();

        *buffer = [place.as_bytes(), codes.as_bytes()].concat();
        Self(buffer)
    }

    pub fn decode(self) -> Outline {
        let (place, codes) = Place::read_from_prefix(self.0).expect("an outline has its size");
        let chart =
            Chart { frame: Frame::ALL[place.frame as usize % Frame::ALL.len()].1, anchor: place.anchor };
        let point = |&[a, b, c, d]: &[u8; 4]| {
            let code = Point::new(i16::from_le_bytes([a, b]).into(), i16::from_le_bytes([c, d]).into());
            chart.locate(Point::new(place.centre[0], place.centre[1]) + code * (place.size / UNIT))
        };
        Outline::new(codes.as_chunks().0.iter().map(point).collect(), chart.frame)
    }
}
