//! TPS files, from the tpsDig digitiser: each specimen's outlines and closed curves, with y upward.

use std::collections::HashSet;

use super::pixel_chain::FREEMAN;
use crate::input::coordinates::Coordinates;
use crate::input::record::{MOST_POINTS, Record};
use crate::input::rings::{self, Curve, Edges, Figure, Point, Ring};
use crate::input::sink::{Reader, Sink};
use crate::input::source::Source;
use crate::input::table::{Decimal, Numbers};
use crate::input::text::Text;
use crate::{Frame, Position, Result};

/// A curve meets another, or itself, if the gap is at most this many of its longest steps.
const CLOSING_STEPS: f64 = 2.5;

/// It meets itself only across at most this share of its length.
const CLOSING_SHARE: f64 = 0.34;

pub(in crate::input) struct TpsReader {
    /// The user's word.
    pub coordinates: Option<Coordinates>,
}

pub(in crate::input) fn is_tps(start: &str) -> bool {
    let mut keys = start.lines().take(20).filter_map(|line| line.split_once('='));
    keys.any(|(key, _)| key.trim().eq_ignore_ascii_case("lm"))
}

#[derive(Default)]
struct Specimen {
    record: Record,
    rings: Vec<Ring>,
    open_curves: Vec<Curve>,
    id: Option<String>,
    image: Option<String>,
    scale: Option<f64>,
    /// Whether the next `POINTS` are a curve, which may be open.
    in_curves: bool,
}

impl Reader for TpsReader {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        let specimens = read_specimens(&mut Text::open(source)?)?;
        sink.read_as("TPS");
        // Files that were joined repeat their IDs.
        let names: [fn(&Specimen) -> Option<String>; 2] =
            [|specimen| specimen.id.clone(), |specimen| specimen.image.clone()];
        let are_distinct = |name: &fn(&Specimen) -> Option<String>| {
            specimens.iter().filter_map(name).collect::<HashSet<_>>().len() == specimens.len()
        };
        let name = names.into_iter().find(are_distinct);
        for specimen in specimens {
            let key = name.and_then(|name| name(&specimen));
            let Specimen { record, mut rings, open_curves, id, image, scale, .. } = specimen;
            let mut record = record.named(key);
            let fields = [
                ("ID", id.map(Into::into)),
                ("image", image.map(Into::into)),
                ("scale", scale.map(Into::into)),
            ];
            record
                .metadata
                .extend(fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
            if open_curves.len() > 1 {
                rings.extend(rings::join(&open_curves, 0.0).into_iter().map(|joined| joined.ring));
            }
            let figure = Figure { scale: scale.unwrap_or(1.0), ..Figure::new(vec![rings], Edges::Implied) };
            sink.push_figure(record, figure, self.coordinates.as_ref().unwrap_or(&Coordinates::PLANAR))?;
        }
        Ok(())
    }
}

fn read_specimens(text: &mut Text) -> Result<Vec<Specimen>> {
    let source = text.source;
    let mut specimens = Vec::<Specimen>::new();
    while let Some((position, line)) = text.next_line()? {
        let error = |cause: String| source.error_at(position, cause);
        let Some((key, value)) = line.split_once('=') else {
            // Landmarks are not used, so their count need not be right.
            let has_points =
                specimens.last().is_some_and(|last| !last.rings.is_empty() || !last.open_curves.is_empty());
            if has_points && !line.starts_with('#') {
                return Err(error(format!(
                    "{line:?} is no KEY=value, and is beyond the count of points above"
                )));
            }
            continue;
        };
        let key = key.trim().to_ascii_uppercase();
        let value = value.trim();
        if key == "LM" || key == "LM3" {
            specimens.push(Specimen { record: Record::at(position), ..Specimen::default() });
        }
        let Some(specimen) = specimens.last_mut() else { continue };
        let count = || {
            let count = value.parse().ok().filter(|&count| count <= MOST_POINTS);
            count.ok_or_else(|| error(format!("{key} must be a count up to {MOST_POINTS}, not {value:?}")))
        };
        match &*key {
            "LM" | "LM3" => _ = read_points(text, count()?, position)?,
            "POINTS" => specimen.add(read_points(text, count()?, position)?),
            "CHAIN" => specimen.rings.push(read_chain(text, count()?, position)?),
            "CURVES" | "OUTLINES" => specimen.in_curves = key == "CURVES",
            "ID" => specimen.id = Some(value.to_owned()).filter(|id| !id.is_empty()),
            "IMAGE" => specimen.image = Some(value.to_owned()).filter(|image| !image.is_empty()),
            "SCALE" => {
                let scale = number(value).filter(|&scale| scale > 0.0);
                specimen.scale = Some(
                    scale.ok_or_else(|| error(format!("SCALE must be a number above 0, not {value:?}")))?,
                );
            }
            "RADII" | "RADIIXY" => {
                return Err(error(format!(
                    "an outline as {key} is not read; save it from tpsDig as x, y points"
                )));
            }
            _ => _ = specimen.record.metadata.insert(key.to_ascii_lowercase(), value.into()),
        }
    }
    Ok(specimens)
}

impl Specimen {
    fn add(&mut self, mut points: Vec<Point>) {
        // In a picture no point is negative, so tpsDig marks a missing one with -1.
        let is_mark = |point: &Point| *point == [-1.0; 2];
        if points.iter().all(|point| is_mark(point) || !point.iter().any(|&value| value < 0.0)) {
            points.iter_mut().filter(|point| is_mark(point)).for_each(|point| *point = [f64::NAN; 2]);
        }
        let known: Vec<Point> = points.iter().copied().filter(|point| !point[0].is_nan()).collect();
        let slack = CLOSING_STEPS * rings::steps(&known).fold(0.0, f64::max);
        let [first, _, ..] = known[..] else { return };
        let gap = rings::distance(first, known[known.len() - 1]);
        if !self.in_curves || gap <= slack.min(CLOSING_SHARE * rings::steps(&known).sum::<f64>()) {
            // Closing the ring keeps missing points at its end from passing for padding.
            points.push(first);
            self.rings.push(points);
        } else if Frame::Planar.check(&points).is_ok() {
            self.open_curves.push(Curve { points, slack });
        }
    }
}

/// tpsDig writes the decimal mark of its computer, and never a separator of thousands.
fn number(word: &str) -> Option<f64> {
    let decimal = if word.contains(',') { Decimal::Comma } else { Decimal::Point };
    Numbers::told(decimal).parse(word).filter(|number| number.is_finite())
}

/// The next line of numbers, or an error that says how many of `count` things were found.
fn next_numbers(text: &mut Text, start: Position, found: usize, count: usize) -> Result<(Position, String)> {
    let line = text.next_line()?.filter(|(_, line)| !line.contains('='));
    line.ok_or_else(|| {
        text.source.error_at(start, format!("this promises {count} points, and {found} follow"))
    })
}

fn read_points(text: &mut Text, count: usize, start: Position) -> Result<Vec<Point>> {
    let mut points = Vec::new();
    while points.len() < count {
        let (position, line) = next_numbers(text, start, points.len(), count)?;
        let mut words = line.split_whitespace();
        points.push(match [words.next(), words.next()].map(Option::unwrap_or_default) {
            ["NA", "NA"] | ["NaN", "NaN"] => [f64::NAN; 2],
            [x, y] => match [number(x), number(y)] {
                [Some(x), Some(y)] => [x, y],
                _ => {
                    return Err(text
                        .source
                        .error_at(position, format!("a point is two finite numbers, not {line:?}")));
                }
            },
        });
    }
    Ok(points)
}

/// A first point, and then a digit of Freeman's code for each step.
fn read_chain(text: &mut Text, count: usize, start: Position) -> Result<Ring> {
    let mut points = read_points(text, 1, start)?;
    while points.len() <= count {
        let (position, line) = next_numbers(text, start, points.len() - 1, count)?;
        for digit in line.chars().filter(|c| !c.is_whitespace()) {
            let step = digit.to_digit(8).map(|direction| FREEMAN[direction as usize]);
            let step = step.ok_or_else(|| {
                text.source.error_at(position, format!("a chain code has the digits 0 to 7, not {digit:?}"))
            })?;
            let [x, y] = points[points.len() - 1];
            points.push([x + step[0], y + step[1]]);
        }
    }
    Ok(points)
}
