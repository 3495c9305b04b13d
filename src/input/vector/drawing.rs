//! From the elements of a drawing to its parts: lines that meet are one outline, and a contour within one is its hole.

use std::collections::HashSet;

use crate::input::coordinates::Coordinates;
use crate::input::record::Record;
use crate::input::rings::{self, Bounds, Curve, Edges, Figure, Flaw, Ring};
use crate::input::sink::Sink;
use crate::input::source::Source;
use crate::{Position, Result};

/// A gap closes if it is below this share of the size of what it closes, or if the line's own width covers it.
const SMALL_GAP: f64 = 0.02;

/// Two drawings of one edge differ by far less than this many pixels or millimetres.
const SAME_EDGE: f64 = 0.07;

/// A background may miss each edge of the page by this share of it.
const MARGIN: f64 = 0.01;

pub(super) struct Element<'a, Paint> {
    pub id: &'a str,
    /// Each has at least two points. One that is closed ends where it starts.
    pub lines: Vec<Ring>,
    pub fill: Option<Fill<Paint>>,
    pub stroke_width: Option<f64>,
}

pub(super) struct Fill<Paint> {
    pub paint: Paint,
    pub is_white: bool,
}

/// What becomes of an element.
#[derive(Clone)]
enum Fate {
    Background,
    /// It is a record, with these rings of its own and of others.
    Kept(Vec<Ring>),
    /// All that it draws belongs to another element's outline.
    Absorbed,
}

/// Gives the sink a record for each element that starts an outline.
pub(super) fn push<Paint: PartialEq>(
    mut elements: Vec<Element<Paint>>,
    page: Bounds,
    coordinates: &Coordinates,
    source: &Source,
    sink: &mut Sink,
) -> Result<()> {
    let mut fates = vec![Fate::Kept(Vec::new()); elements.len()];
    for number in backgrounds(&elements, page) {
        fates[number] = Fate::Background;
        elements[number].lines.clear();
    }
    let (owners, contours) = contours(&mut elements, &mut fates);
    let paint = |ring: usize| elements[owners[ring]].fill.as_ref().map(|fill| &fill.paint);
    let mut containers = match rings::containers(&contours, |inner, outer| {
        paint(inner).is_none() || paint(inner) == paint(outer)
    }) {
        Ok(containers) => containers,
        Err(Flaw::Unusable(cause)) => return Err(source.error(cause)),
        Err(Flaw::OutOfOrder) => unreachable!("nesting does not judge the order of points"),
    };
    let outlined_twice = free_enclaves(&contours, &owners, &mut containers, |ring| paint(ring).is_some());
    owners.iter().for_each(|&owner| fates[owner] = Fate::Absorbed);
    for (number, (ring, container)) in contours.into_iter().zip(containers).enumerate() {
        if outlined_twice.contains(&number) {
            continue;
        }
        match &mut fates[owners[container.unwrap_or(number)]] {
            Fate::Kept(rings) => rings.push(ring),
            fate => *fate = Fate::Kept(vec![ring]),
        }
    }

    let mut named = HashSet::new();
    for ((element, fate), number) in elements.iter().zip(fates).zip(0..) {
        // `use` can draw one element twice.
        let record =
            Record::at(Position::Record(number)).named(Some(element.id).filter(|id| named.insert(*id)));
        match fate {
            Fate::Background => sink.pass_over(record, "a background"),
            Fate::Absorbed => sink.skip(),
            Fate::Kept(rings) => {
                sink.push_figure(record, Figure::new(vec![rings], Edges::Drawn), coordinates)?
            }
        }
    }
    Ok(())
}

/// A contour may lie on the edge of a hole that another element has cut for itself. If it is filled, it is a shape in that
/// hole, as an enclave is on a map. Returns those that are not, and so only draw the edge again.
fn free_enclaves(
    contours: &[Ring],
    owners: &[usize],
    containers: &mut [Option<usize>],
    is_filled: impl Fn(usize) -> bool,
) -> HashSet<usize> {
    let rough_box = |ring: usize| {
        let Bounds { low, high } = Bounds::of(&contours[ring]);
        [low, high].map(|corner| corner.map(|value| (value / SAME_EDGE).round() as i64))
    };
    let holes = (0..contours.len()).filter_map(|ring| Some((ring, containers[ring]?)));
    let (own, foreign): (Vec<_>, Vec<_>) = holes.partition(|&(ring, outer)| owners[ring] == owners[outer]);
    let cut: HashSet<_> = own.into_iter().map(|(ring, outer)| (outer, rough_box(ring))).collect();
    let in_holes = foreign.into_iter().filter(|&(ring, outer)| cut.contains(&(outer, rough_box(ring))));
    let (filled, unfilled): (HashSet<_>, _) =
        in_holes.map(|(ring, _)| ring).partition(|&ring| is_filled(ring));
    filled.into_iter().for_each(|ring| containers[ring] = None);
    unfilled
}

/// The filled, upright rectangles that are drawn before all else, and that fill the page or are bare white.
fn backgrounds<Paint>(elements: &[Element<Paint>], page: Bounds) -> std::ops::Range<usize> {
    let inner = Bounds {
        low: page.high.map(|side| MARGIN * side),
        high: page.high.map(|side| (1.0 - MARGIN) * side),
    };
    let is_background = |&(number, element): &(usize, &Element<Paint>)| {
        let ([line], Some(fill)) = (&element.lines[..], &element.fill) else { return false };
        let bounds = Bounds::of(line);
        let is_corner = |point: &[f64; 2]| {
            (0..2).all(|axis| point[axis] == bounds.low[axis] || point[axis] == bounds.high[axis])
        };
        let is_rectangle = line.len() <= 6
            && line.iter().all(is_corner)
            && line.iter().map(|point| point.map(f64::to_bits)).collect::<HashSet<_>>().len() == 4;
        let lies_under_next =
            || elements[number + 1].lines.iter().any(|line| bounds.meets(&Bounds::of(line)));
        is_rectangle
            && (bounds.contains(&inner)
                || (fill.is_white && element.stroke_width.is_none() && lies_under_next()))
    };
    let all_but_last = elements.iter().enumerate().take(elements.len().saturating_sub(1));
    0..all_but_last.take_while(is_background).count()
}

/// The closed contours, and the element that each belongs to. A fill closes a line to the eye. Open lines are joined,
/// and belong to the first element among them; the others are absorbed.
fn contours<Paint>(elements: &mut [Element<Paint>], fates: &mut [Fate]) -> (Vec<usize>, Vec<Ring>) {
    let mut owners = Vec::new();
    let mut contours = Vec::new();
    let mut curve_owners = Vec::new();
    let mut curves = Vec::new();
    for (number, element) in elements.iter_mut().enumerate() {
        for points in std::mem::take(&mut element.lines) {
            if points.len() > 2 && (element.fill.is_some() || points.first() == points.last()) {
                owners.push(number);
                contours.push(points);
            } else {
                curve_owners.push(number);
                curves.push(Curve { points, slack: element.stroke_width.unwrap_or(0.0) });
            }
        }
    }
    for joined in rings::join(&curves, SMALL_GAP) {
        joined.curves.iter().for_each(|&curve| fates[curve_owners[curve]] = Fate::Absorbed);
        owners.push(curve_owners[joined.curves[0]]);
        contours.push(joined.ring);
    }
    // The point that closes a ring is no second vertex.
    for ring in &mut contours {
        ring.dedup();
        if ring.len() > 1 && ring.first() == ring.last() {
            ring.pop();
        }
    }
    (owners, contours)
}
