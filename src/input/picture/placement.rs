//! From the pixels that were traced to the coordinates that are stored: uncropped, upright, square and to scale.

use crate::input::coordinates::Coordinates;
use crate::input::picture::decode::Picture;
use crate::input::picture::options::Options;
use crate::input::picture::plane::Window;
use crate::input::picture::polygon::{Bounds, Point};
use crate::input::picture::staircase;
use crate::input::picture::trace::{Object, Ring};
use crate::input::picture::view::View;
use crate::input::record::Part;

#[derive(Clone, Copy)]
pub(super) struct Placement {
    view: View,
    /// Of all the stored pixels.
    size: Point,
    /// The part of them that is traced.
    pub window: Window,
    scale: Option<f64>,
}

impl Placement {
    /// For a mask that is taken as it is.
    pub fn plain(whole: Window) -> Self {
        Self {
            view: View::default(),
            size: [whole.width as f64, whole.height as f64],
            window: whole,
            scale: None,
        }
    }

    pub fn of(picture: &Picture, options: &Options) -> Result<Self, String> {
        let whole = picture.pixels.whole();
        let mut placement = Self { view: picture.view, scale: options.scale, ..Self::plain(whole) };
        if let Some([left, top, width, height]) = options.crop {
            placement.check_within([left, top], "the crop starts at")?;
            let corners = [[left, top], [left + width, top + height]];
            let corners = corners.map(|corner| picture.view.stored(corner, placement.size));
            placement.window = Bounds::of(&corners).window(0, whole);
        }
        Ok(placement)
    }

    fn check_within(&self, [x, y]: Point, subject: &str) -> Result<(), String> {
        let [width, height] = self.seen_size();
        if x < width && y < height {
            return Ok(());
        }
        Err(format!("{subject} {x},{y}, outside the picture, which is {width} by {height}"))
    }

    /// In pixels.
    pub fn seen_size(&self) -> Point {
        self.view.seen_size(self.size)
    }

    /// A seen pixel's width and height in the stored units.
    pub fn pixel_size(&self) -> Point {
        self.view.pixel_size().map(|side| side * self.scale.unwrap_or(1.0))
    }

    pub fn coordinates(&self) -> Coordinates {
        if self.scale.is_some() { Coordinates::MILLIMETRES } else { Coordinates::PIXELS }
    }

    /// Where a pick lies among the traced pixels.
    pub fn traced_point(&self, pick: Point) -> Result<Point, String> {
        self.check_within(pick, "the pick is at")?;
        // A whole number names a pixel, and so means its centre.
        let [x, y] = self.view.stored(pick.map(|place| place.floor() + 0.5), self.size);
        Ok([x - self.window.left as f64, y - self.window.top as f64])
    }

    /// Where a traced point lies in the pixels of the picture as it is seen.
    pub fn seen(&self, [x, y]: Point) -> Point {
        self.view.seen([x + self.window.left as f64, y + self.window.top as f64], self.size)
    }

    /// Puts objects in the order of their top left pixels, as they are seen.
    pub fn sort(&self, objects: &mut [Object]) {
        objects.sort_by_cached_key(|object| {
            let pixels = object.outline.points.iter().map(|&point| self.seen(point));
            pixels.map(|[x, y]| (y as u64, x as u64)).min()
        });
    }

    pub fn is_upright(&self) -> bool {
        self.view.is_upright()
    }

    pub fn part(&self, object: &Object) -> Part {
        let pixel = self.pixel_size();
        let placed = |ring: &Ring| {
            let mut points = staircase::smooth(&ring.points);
            for point in &mut points {
                let [x, y] = self.seen(*point);
                *point = [x * pixel[0], y * pixel[1]];
            }
            points
        };
        let mut part = Part::new(placed(&object.outline), object.holes.iter().map(placed).collect());
        part.counted_area = Some(object.counted_area * pixel[0] * pixel[1]);
        part.fields.insert("touches_border".to_owned(), object.touches_border.into());
        part.fields.extend(object.doubt.map(|doubt| ("doubt".to_owned(), doubt.into())));
        part
    }
}
