//! Follows the edges of the objects in a plane of pixels, to a fraction of a pixel.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use crate::input::picture::staircase;
use crate::input::record::Part;

/// The most pixel sides that one image's edges may have.
const MOST_SIDES: usize = 1 << 26;

const LEFT: [isize; 2] = [-1, 0];
const RIGHT: [isize; 2] = [1, 0];

/// Pixels by row. Pixel `(x, y)` is the square from `(x, y)` to `(x + 1, y + 1)`.
pub(in crate::input) struct Plane<T> {
    pub width: usize,
    pub values: Vec<T>,
}

/// An 8-connected piece of one class, with whatever of that class lies in its holes.
pub(in crate::input) struct Object {
    pub class: u32,
    /// Its outer edge.
    pub points: Vec<[f64; 2]>,
    /// The pixels within that edge.
    pub area: f64,
    pub touches_border: bool,
    holes: Vec<Object>,
}

impl Object {
    /// Holes below `speck` are not counted.
    pub fn into_part(mut self, speck: f64) -> Part {
        self.points = staircase::smooth(&self.points);
        let counted_area = Some(self.area + self.holes.iter().map(|hole| hole.area).sum::<f64>());
        let holes = self.holes.iter().filter(|hole| -hole.area >= speck);
        let holes = holes.map(|hole| staircase::smooth(&hole.points)).collect();
        let fields = [("touches_border".to_owned(), self.touches_border.into())].into();
        Part { outer: self.points, holes, counted_area, fields }
    }
}

/// What an edge bounds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edge {
    Outer(u32),
    /// A hole of this object.
    Inner(u32),
    /// Something within a hole.
    Island,
}

/// The objects in the order of their top left pixels. A pixel's `class` is 0 for the background, and `crossing`
/// says how far from one pixel's centre to the next's the edge lies.
pub(in crate::input) fn objects<T: Copy>(
    plane: &Plane<T>,
    class: impl Fn(T) -> u32,
    crossing: impl Fn(T, T) -> f64,
) -> Result<Vec<Object>, String> {
    let height = plane.values.len() / plane.width;
    let mut tracer =
        Tracer { plane, height, class: &class, crossing, sides: vec![BinaryHeap::new(); height], count: 0 };
    let (mut objects, mut in_hole) = (Vec::<Object>::new(), HashMap::new());
    for (y, row) in plane.values.chunks(plane.width).enumerate() {
        let mut x = 0;
        while let Some(start) = find(row, x, |value| class(value) != 0) {
            let own = class(row[start]);
            x = find(row, start, |value| class(value) != own).unwrap_or(row.len());
            // A scan meets each outer edge first on a left side, and each hole on a right side.
            let left = match tracer.take(2 * start, y) {
                Some(edge) => edge,
                None => {
                    let edge = if in_hole.get(&own) == Some(&y) {
                        Edge::Island
                    } else {
                        Edge::Outer(objects.len() as u32)
                    };
                    objects.extend(
                        Some(tracer.follow([start, y], LEFT, edge)?).filter(|_| edge != Edge::Island),
                    );
                    edge
                }
            };
            let right = match (tracer.take(2 * x - 1, y), left) {
                (Some(edge), _) => edge,
                (None, Edge::Outer(owner) | Edge::Inner(owner)) => {
                    objects[owner as usize].holes.push(tracer.follow(
                        [x - 1, y],
                        RIGHT,
                        Edge::Inner(owner),
                    )?);
                    Edge::Inner(owner)
                }
                (None, Edge::Island) => {
                    tracer.follow([x - 1, y], RIGHT, Edge::Island).map(|_| Edge::Island)?
                }
            };
            match right {
                Edge::Outer(_) if in_hole.is_empty() => None,
                Edge::Outer(_) => in_hole.remove(&own),
                _ => in_hole.insert(own, y),
            };
        }
        tracer.sides[y] = BinaryHeap::new();
    }
    Ok(objects)
}

/// The first such pixel from `start` on. Whole blocks are tested at once, which the compiler vectorises.
fn find<T: Copy>(row: &[T], start: usize, wanted: impl Fn(T) -> bool) -> Option<usize> {
    let is_dull = |block: &&[T; 32]| !block.iter().fold(false, |any, &value| any | wanted(value));
    let start = start + 32 * row[start..].as_chunks().0.iter().take_while(is_dull).count();
    row[start..].iter().position(|&value| wanted(value)).map(|offset| start + offset)
}

struct Tracer<'a, T, Class, Crossing> {
    plane: &'a Plane<T>,
    height: usize,
    class: Class,
    crossing: Crossing,
    /// By row, the sides that have been followed and that the scan has yet to meet: `2x` for a pixel's left
    /// side, and `2x + 1` for its right.
    sides: Vec<BinaryHeap<Reverse<(u32, Edge)>>>,
    count: usize,
}

impl<T: Copy, Class: Fn(T) -> u32, Crossing: Fn(T, T) -> f64> Tracer<'_, T, Class, Crossing> {
    fn value(&self, [x, y]: [isize; 2]) -> Option<T> {
        let inside = (x as usize) < self.plane.width && (y as usize) < self.height;
        inside.then(|| self.plane.values[y as usize * self.plane.width + x as usize])
    }

    /// The edge of a side, if it has been followed.
    fn take(&mut self, side: usize, y: usize) -> Option<Edge> {
        let &Reverse((_, edge)) = self.sides[y].peek().filter(|next| next.0.0 as usize == side)?;
        self.sides[y].pop();
        Some(edge)
    }

    /// Goes round from one side of a pixel, a side at a time. A hole has a negative area.
    fn follow(&mut self, [x, y]: [usize; 2], side: [isize; 2], edge: Edge) -> Result<Object, String> {
        let add = |[x, y]: [isize; 2], [dx, dy]: [isize; 2]| [x + dx, y + dy];
        let (start, first) = (([x as isize, y as isize], side), self.plane.values[y * self.plane.width + x]);
        let mut object = Object {
            class: (self.class)(first),
            points: Vec::new(),
            area: 0.0,
            touches_border: false,
            holes: Vec::new(),
        };
        let (mut pixel, mut outward) = start;
        loop {
            object.area += (outward[0] * (pixel[0] + outward[0].max(0))) as f64;
            let outer = self.value(add(pixel, outward));
            object.touches_border |= outer.is_none();
            let reach = outer.map_or(0.5, |outer| (self.crossing)(self.value(pixel).unwrap_or(first), outer));
            object.points.push([0, 1].map(|axis| pixel[axis] as f64 + 0.5 + reach * outward[axis] as f64));

            let (ahead, is_own) = ([-outward[1], outward[0]], |pixel| {
                self.value(pixel).is_some_and(|value| (self.class)(value) == object.class)
            });
            (pixel, outward) = match add(pixel, ahead) {
                next if is_own(add(next, outward)) => (add(next, outward), [-ahead[0], -ahead[1]]),
                next if is_own(next) => (next, outward),
                _ => (pixel, ahead),
            };
            self.count += 1;
            if self.count > MOST_SIDES {
                return Err(format!("the edges in the image are longer than {MOST_SIDES} pixels"));
            } else if (pixel, outward) == start {
                return Ok(object);
            } else if outward[1] == 0 {
                self.sides[pixel[1] as usize]
                    .push(Reverse((2 * pixel[0] as u32 + u32::from(outward == RIGHT), edge)));
            }
        }
    }
}
