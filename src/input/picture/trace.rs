//! Follows the edges of the objects in a plane of pixels, to a fraction of a pixel.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use crate::input::picture::plane::Plane;
use crate::input::picture::polygon::Point;
use crate::input::picture::watch::Watch;

/// The most pixel sides that one image's edges may have.
const MOST_SIDES: usize = 1 << 26;

/// An 8-connected piece of one class, with whatever of that class lies in its holes.
#[derive(Clone)]
pub(in crate::input) struct Object {
    pub class: u32,
    pub outline: Ring,
    pub holes: Vec<Ring>,
    /// The area of its own pixels.
    pub counted_area: f64,
    pub touches_border: bool,
    /// Why it may not be what was wanted.
    pub doubt: Option<&'static str>,
}

/// A closed edge, with a point on each pixel's side.
#[derive(Clone)]
pub(in crate::input) struct Ring {
    pub points: Vec<Point>,
    /// The area of the pixels within it.
    pub area: f64,
}

impl Object {
    /// The sides of pixels along its outline and its holes.
    pub fn sides(&self) -> usize {
        self.outline.points.len() + self.holes.iter().map(|hole| hole.points.len()).sum::<usize>()
    }

    /// The same object in a picture where this one's pixels are `scale` wide and start at `origin`.
    pub fn placed(mut self, origin: Point, scale: f64) -> Self {
        for ring in std::iter::once(&mut self.outline).chain(&mut self.holes) {
            for point in &mut ring.points {
                *point = [origin[0] + scale * point[0], origin[1] + scale * point[1]];
            }
            ring.area *= scale * scale;
        }
        self.counted_area *= scale * scale;
        self
    }
}

/// The mean width of a line, or the radius of a disc, that has this area and this many sides of pixels round it.
pub(super) fn mean_width(area: f64, sides: f64) -> f64 {
    /// The sides of pixels along a unit of an outline's length, over all directions.
    const SIDES_IN_A_PIXEL: f64 = 1.27;
    2.0 * SIDES_IN_A_PIXEL * area / sides
}

/// The pieces of each value but 0, in the order of their top left pixels.
pub(in crate::input) fn labelled<T: Copy + Into<u32>>(
    mask: &Plane<T>,
    watch: Watch,
) -> Result<Vec<Object>, String> {
    objects(mask, |value| value.into(), |_, _| 0.5, watch)
}

/// The pieces that lie above a level. Their edges pass where the values, joined by straight lines, cross it.
pub(in crate::input) fn above(plane: &Plane<u8>, level: f32, watch: Watch) -> Result<Vec<Object>, String> {
    let floor = level as u8;
    let crossing =
        |inner: u8, outer: u8| f64::from((f32::from(inner) - level) / (f32::from(inner) - f32::from(outer)));
    objects(plane, |value| u32::from(value > floor), crossing, watch)
}

/// What an edge bounds. Each holds the number of an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edge {
    Outer(u32),
    Hole(u32),
    /// Something within a hole.
    Island(u32),
}

impl Edge {
    fn owner(self) -> u32 {
        let (Self::Outer(owner) | Self::Hole(owner) | Self::Island(owner)) = self;
        owner
    }
}

/// One side of a pixel.
#[derive(Clone, Copy, PartialEq)]
struct Side {
    pixel: [isize; 2],
    outward: [isize; 2],
}

impl Side {
    fn left_of(x: usize, y: usize) -> Self {
        Self { pixel: [x as isize, y as isize], outward: [-1, 0] }
    }

    fn right_of(x: usize, y: usize) -> Self {
        Self { pixel: [x as isize, y as isize], outward: [1, 0] }
    }

    /// Left and right sides are numbered in the order in which a scan of their row meets them.
    fn place_in_row(self) -> u32 {
        2 * self.pixel[0] as u32 + u32::from(self.outward[0] > 0)
    }
}

/// A pixel's `class` is 0 for the background, and `crossing` says how far from one pixel's centre to the next's
/// the edge lies.
fn objects<T: Copy>(
    plane: &Plane<T>,
    class: impl Fn(T) -> u32,
    crossing: impl Fn(T, T) -> f64,
    watch: Watch,
) -> Result<Vec<Object>, String> {
    let height = plane.height();
    let followed = vec![BinaryHeap::new(); height];
    let mut tracer = Tracer { plane, height, class: &class, crossing, followed, sides: 0 };
    let mut objects = Vec::<Object>::new();
    // For each class, the object in whose hole the scan now is.
    let mut within = HashMap::<u32, u32>::new();
    for y in 0..height {
        if y % 256 == 255 {
            watch.check()?;
        }
        let row = plane.row(y);
        let mut end = 0;
        while let Some(start) = find(row, end, |value| class(value) != 0) {
            let own = class(row[start]);
            end = find(row, start, |value| class(value) != own).unwrap_or(row.len());

            // A scan meets each outer edge first on a left side, and each hole on a right side.
            let side = Side::left_of(start, y);
            let left = if let Some(edge) = tracer.followed_edge(side) {
                edge
            } else if let Some(&owner) = within.get(&own) {
                tracer.follow(side, Edge::Island(owner))?;
                Edge::Island(owner)
            } else {
                let edge = Edge::Outer(objects.len() as u32);
                objects.push(tracer.follow(side, edge)?);
                edge
            };
            let owner = &mut objects[left.owner() as usize];
            owner.counted_area += (end - start) as f64;

            let side = Side::right_of(end - 1, y);
            let right = if let Some(edge) = tracer.followed_edge(side) {
                edge
            } else if let Edge::Island(_) = left {
                tracer.follow(side, left)?;
                left
            } else {
                let edge = Edge::Hole(left.owner());
                owner.holes.push(tracer.follow(side, edge)?.outline);
                edge
            };
            if !matches!(right, Edge::Outer(_)) {
                within.insert(own, right.owner());
            } else if !within.is_empty() {
                within.remove(&own);
            }
        }
        tracer.followed[y] = BinaryHeap::new();
    }
    Ok(objects)
}

/// The first such value from `start` on. Whole blocks are tested at once, which the compiler vectorises.
pub(in crate::input) fn find<T: Copy>(row: &[T], start: usize, wanted: impl Fn(T) -> bool) -> Option<usize> {
    let has_none = |block: &&[T; 32]| !block.iter().fold(false, |any, &value| any | wanted(value));
    let start = start + 32 * row[start..].as_chunks().0.iter().take_while(has_none).count();
    row[start..].iter().position(|&value| wanted(value)).map(|offset| start + offset)
}

struct Tracer<'a, T, Class, Crossing> {
    plane: &'a Plane<T>,
    height: usize,
    class: Class,
    crossing: Crossing,
    /// By row, the places of the sides that have been followed and that the scan has yet to meet.
    followed: Vec<BinaryHeap<Reverse<(u32, Edge)>>>,
    /// How many have been followed in all.
    sides: usize,
}

impl<T: Copy, Class: Fn(T) -> u32, Crossing: Fn(T, T) -> f64> Tracer<'_, T, Class, Crossing> {
    fn value(&self, [x, y]: [isize; 2]) -> Option<T> {
        let is_inside = (x as usize) < self.plane.width && (y as usize) < self.height;
        is_inside.then(|| self.plane[[x as usize, y as usize]])
    }

    /// The edge that a side is on, if that has been followed.
    fn followed_edge(&mut self, side: Side) -> Option<Edge> {
        let row = &mut self.followed[side.pixel[1] as usize];
        let &Reverse((place, edge)) = row.peek()?;
        (place == side.place_in_row()).then(|| {
            row.pop();
            edge
        })
    }

    /// Goes round from `start`, a side at a time.
    fn follow(&mut self, start: Side, edge: Edge) -> Result<Object, String> {
        let add = |[x, y]: [isize; 2], [dx, dy]: [isize; 2]| [x + dx, y + dy];
        let first = self.plane[start.pixel.map(|place| place as usize)];
        let class = (self.class)(first);
        let mut points = Vec::new();
        let mut area = 0;
        let mut touches_border = false;
        let mut side = start;
        loop {
            let Side { pixel, outward } = side;
            area += outward[0] * (pixel[0] + outward[0].max(0));
            let reach = match self.value(add(pixel, outward)) {
                Some(outer) => (self.crossing)(self.value(pixel).unwrap_or(first), outer),
                None => {
                    touches_border = true;
                    0.5
                }
            };
            points.push([0, 1].map(|axis| pixel[axis] as f64 + 0.5 + reach * outward[axis] as f64));

            let is_own = |pixel| self.value(pixel).is_some_and(|value| (self.class)(value) == class);
            let forward = [-outward[1], outward[0]];
            let ahead = add(pixel, forward);
            side = if is_own(add(ahead, outward)) {
                Side { pixel: add(ahead, outward), outward: [-forward[0], -forward[1]] }
            } else if is_own(ahead) {
                Side { pixel: ahead, outward }
            } else {
                Side { pixel, outward: forward }
            };

            self.sides += 1;
            if self.sides > MOST_SIDES {
                return Err(format!("the edges in the image are longer than {MOST_SIDES} pixels"));
            }
            if side == start {
                let outline = Ring { points, area: area.abs() as f64 };
                let holes = Vec::new();
                return Ok(Object { class, outline, holes, counted_area: 0.0, touches_border, doubt: None });
            }
            if side.outward[1] == 0 {
                self.followed[side.pixel[1] as usize].push(Reverse((side.place_in_row(), edge)));
            }
        }
    }
}
