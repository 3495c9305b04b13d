//! Traced objects, drawn as pixels again so that they can be cut or joined.

use crate::input::picture::plane::Plane;
use crate::input::picture::polygon::{self, Bounds, Point};
use crate::input::picture::trace::{self, Object};
use crate::input::picture::watch::Watch;

pub(in crate::input) struct Stencil {
    pub is_object: Plane<bool>,
    /// Where its top left corner lies in the picture.
    origin: Point,
    /// How many of the picture's pixels lie along the side of one here.
    pub scale: f64,
}

impl Stencil {
    /// With an empty margin of at least this many of the picture's pixels. Objects that would take more than
    /// `most_pixels` are drawn smaller.
    pub fn new(objects: &[&Object], margin: f64, most_pixels: f64) -> Self {
        let bounds = Bounds::of(objects.iter().flat_map(|object| &object.outline.points));
        let area = (bounds.width() + 2.0 * margin) * (bounds.height() + 2.0 * margin);
        let scale = (area / most_pixels).sqrt().ceil().max(1.0);
        let margin = margin.ceil() + 2.0 * scale;
        let origin = bounds.least.map(|place| place.floor() - margin);
        let [width, height] =
            [0, 1].map(|axis| ((bounds.most[axis] + margin - origin[axis]) / scale) as usize + 1);
        let mut is_object = Plane::filled(width, height, false);
        let moved = |ring: &[Point]| -> Vec<Point> {
            ring.iter().map(|point| [0, 1].map(|axis| (point[axis] - origin[axis]) / scale)).collect()
        };
        for object in objects {
            polygon::paint(&mut is_object, &moved(&object.outline.points), true);
            for hole in &object.holes {
                polygon::paint(&mut is_object, &moved(&hole.points), false);
            }
        }
        Self { is_object, origin, scale }
    }

    /// The objects of a mask of this stencil's size, in the picture's own coordinates.
    pub fn trace<T: Copy + Into<u32>>(&self, mask: &Plane<T>) -> Result<Vec<Object>, String> {
        Ok(trace::labelled(mask, Watch::NONE)?
            .into_iter()
            .map(|object| object.placed(self.origin, self.scale))
            .collect())
    }
}
