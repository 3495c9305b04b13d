//! Follows the edges of the objects in a plane of pixels, to a fraction of a pixel.

/// Pixels by row. Pixel `(x, y)` is the square from `(x, y)` to `(x + 1, y + 1)`.
pub(super) struct Plane {
    pub width: usize,
    pub height: usize,
    pub values: Vec<u8>,
}

/// An 8-connected piece of the foreground.
pub(super) struct Object {
    /// Its outer edge.
    pub points: Vec<[f64; 2]>,
    /// The pixels within that edge, holes included.
    pub area: f64,
}

/// The objects whose pixels are above `level`, in the order of their top left pixels.
pub(super) fn objects(plane: &Plane, level: f32) -> Vec<Object> {
    let mut tracer = Tracer { plane, level, seen: vec![0; plane.values.len().div_ceil(64)] };
    let (mut objects, floor) = (Vec::new(), level as u8);
    for (y, row) in plane.values.chunks(plane.width).enumerate() {
        let mut x = 0;
        while let Some(start) = find(row, x, |value| value > floor) {
            let index = y * plane.width + start;
            if tracer.seen[index / 64] >> (index % 64) & 1 == 0 {
                objects
                    .extend(Some(tracer.follow([start as isize, y as isize])).filter(|edge| edge.area > 0.0));
            }
            x = find(row, start, |value| value <= floor).unwrap_or(row.len());
        }
    }
    objects.iter_mut().for_each(|object| smooth(&mut object.points));
    objects
}

/// The first such pixel from `start` on. Whole blocks are tested at once, which the compiler vectorises.
fn find(row: &[u8], start: usize, wanted: impl Fn(u8) -> bool) -> Option<usize> {
    let is_dull = |block: &&[u8; 32]| !block.iter().fold(false, |any, &value| any | wanted(value));
    let start = start + 32 * row[start..].as_chunks().0.iter().take_while(is_dull).count();
    row[start..].iter().position(|&value| wanted(value)).map(|offset| start + offset)
}

struct Tracer<'a> {
    plane: &'a Plane,
    level: f32,
    /// A bit for each pixel whose left side has been followed.
    seen: Vec<u64>,
}

impl Tracer<'_> {
    fn value(&self, [x, y]: [isize; 2]) -> Option<f32> {
        let inside = (x as usize) < self.plane.width && (y as usize) < self.plane.height;
        inside.then(|| self.plane.values[y as usize * self.plane.width + x as usize].into())
    }

    fn is_object(&self, pixel: [isize; 2]) -> bool {
        self.value(pixel).is_some_and(|value| value > self.level)
    }

    /// Goes round from a pixel's left side, one side of a pixel at a time. A hole has a negative area.
    fn follow(&mut self, start: [isize; 2]) -> Object {
        const LEFT: [isize; 2] = [-1, 0];
        let add = |[x, y]: [isize; 2], [dx, dy]: [isize; 2]| [x + dx, y + dy];
        let (mut pixel, mut outward, mut points, mut area) = (start, LEFT, Vec::new(), 0);
        loop {
            if outward == LEFT {
                let index = pixel[1] as usize * self.plane.width + pixel[0] as usize;
                self.seen[index / 64] |= 1 << (index % 64);
            }
            area += outward[0] * (pixel[0] + outward[0].max(0));
            // The edge is where the level falls between the two pixels' centres, or at the image's border.
            let (inner, outer) = (self.value(pixel).unwrap_or(0.0), self.value(add(pixel, outward)));
            let reach = outer.map_or(0.5, |outer| f64::from((inner - self.level) / (inner - outer)));
            points.push([0, 1].map(|axis| pixel[axis] as f64 + 0.5 + reach * outward[axis] as f64));

            let ahead = [-outward[1], outward[0]];
            (pixel, outward) = match add(pixel, ahead) {
                next if self.is_object(add(next, outward)) => (add(next, outward), [-ahead[0], -ahead[1]]),
                next if self.is_object(next) => (next, outward),
                _ => (pixel, ahead),
            };
            if (pixel, outward) == (start, LEFT) {
                return Object { points, area: area as f64 };
            }
        }
    }
}

/// Evens out the staircase, which would make an edge longer in some directions than in others, and so make
/// a signature depend on how the shape is turned.
fn smooth(points: &mut Vec<[f64; 2]>) {
    const WEIGHTS: [f64; 5] = [1.0 / 16.0, 4.0 / 16.0, 6.0 / 16.0, 4.0 / 16.0, 1.0 / 16.0];
    let count = points.len();
    points.extend_from_within(..WEIGHTS.len() - 1);
    for index in 0..count {
        points[index] = [0, 1].map(|axis| {
            points[index..].iter().zip(WEIGHTS).map(|(point, weight)| point[axis] * weight).sum()
        });
    }
    points.truncate(count);
}
