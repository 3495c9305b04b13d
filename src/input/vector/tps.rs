//! TPS files, from the tpsDig digitiser: each specimen's outlines and closed curves, with y upward.

use std::collections::HashSet;

use crate::input::record::{MOST_POINTS, Part, Record};
use crate::input::sink::Sink;
use crate::input::table::cells::Numbers;
use crate::input::text::Text;
use crate::{Frame, Position, Result};

/// A curve is closed if the gap between its ends is at most this many of its longest steps...
const CLOSING_STEPS: f64 = 2.5;
/// ...and at most this share of its length.
const CLOSING_SHARE: f64 = 0.34;

pub(in crate::input) fn recognises(sample: &str) -> bool {
    sample
        .lines()
        .take(20)
        .filter_map(|line| line.split_once('='))
        .any(|(key, _)| key.trim().eq_ignore_ascii_case("lm"))
}

#[derive(Default)]
struct Specimen {
    record: Record,
    rings: Vec<Vec<[f64; 2]>>,
    id: Option<String>,
    image: Option<String>,
    scale: Option<f64>,
    /// Whether the next `POINTS` are a curve, which may be open.
    in_curves: bool,
}

pub(in crate::input) fn read(mut text: Text, sink: &mut Sink) -> Result<()> {
    let (file, mut numbers, mut specimens) = (sink.file, Numbers::default(), Vec::<Specimen>::new());
    while let Some((position, line)) = text.next_line()? {
        let error = |cause: String| file.error_at(position, cause);
        let Some((key, value)) =
            line.split_once('=').map(|(key, value)| (key.trim().to_ascii_uppercase(), value.trim()))
        else {
            // Landmarks are not used, so their count need not be right.
            match specimens.last().is_none_or(|last| last.rings.is_empty()) || line.starts_with('#') {
                true => continue,
                false => {
                    return Err(error(format!(
                        "{line:?} is no KEY=value, and is beyond the count of points above"
                    )));
                }
            }
        };
        if key == "LM" || key == "LM3" {
            specimens.push(Specimen { record: Record::at(position), ..Specimen::default() });
        }
        let Some(specimen) = specimens.last_mut() else { continue };
        match &*key {
            "LM" | "LM3" | "POINTS" => {
                let count = value.parse().ok().filter(|&count| count <= MOST_POINTS);
                let count = count.ok_or_else(|| {
                    error(format!("{key} must be a count up to {MOST_POINTS}, not {value:?}"))
                })?;
                let points = read_points(&mut text, count, position, &mut numbers, sink)?;
                if key == "POINTS" && (!specimen.in_curves || is_closed(&points)) {
                    specimen.rings.push(points);
                }
            }
            "CURVES" | "OUTLINES" => specimen.in_curves = key == "CURVES",
            "ID" => specimen.id = Some(value.to_owned()).filter(|id| !id.is_empty()),
            "IMAGE" => specimen.image = Some(value.to_owned()).filter(|image| !image.is_empty()),
            "SCALE" => {
                let scale = crate::input::table::cells::number(value)
                    .filter(|scale| scale.is_finite() && *scale > 0.0);
                specimen.scale = Some(
                    scale.ok_or_else(|| error(format!("SCALE must be a number above 0, not {value:?}")))?,
                );
            }
            "CHAIN" | "RADII" | "RADIIXY" => {
                return Err(error(format!("ridx reads outlines as POINTS, not as {key}")));
            }
            _ => drop(specimen.record.metadata.insert(key.to_ascii_lowercase(), value.into())),
        }
    }
    numbers.doubt().map_or(Ok(()), |doubt| Err(file.error(doubt)))?;
    sink.read_as("TPS");

    // Files that were joined repeat their IDs.
    let names: [fn(&Specimen) -> Option<String>; 2] =
        [|specimen| specimen.id.clone(), |specimen| specimen.image.clone()];
    let name = names
        .into_iter()
        .find(|name| specimens.iter().filter_map(name).collect::<HashSet<_>>().len() == specimens.len());
    for specimen in specimens {
        let (key, scale) = (name.and_then(|name| name(&specimen)), specimen.scale.unwrap_or(1.0));
        let mut record = specimen.record.named(key);
        let fields = [
            ("ID", specimen.id.map(Into::into)),
            ("image", specimen.image.map(Into::into)),
            ("scale", specimen.scale.map(Into::into)),
        ];
        record
            .metadata
            .extend(fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        let part = |ring: &Vec<[f64; 2]>| {
            Part::new(ring.iter().map(|point| point.map(|value| value * scale)).collect(), 0)
        };
        sink.push_parts(record, specimen.rings.iter().map(part).collect(), Frame::Planar)?;
    }
    Ok(())
}

fn read_points(
    text: &mut Text,
    count: usize,
    start: Position,
    numbers: &mut Numbers,
    sink: &Sink,
) -> Result<Vec<[f64; 2]>> {
    let mut points = Vec::new();
    while points.len() < count {
        let short = || {
            sink.file.error_at(start, format!("this promises {count} points, and {} follow", points.len()))
        };
        let (position, line) = text.next_line()?.filter(|(_, line)| !line.contains('=')).ok_or_else(short)?;
        let mut cells = line.split_whitespace();
        let [x, y] = [0, 1].map(|column| {
            numbers
                .require(cells.next().unwrap_or_default(), column)
                .map_err(|cause| sink.file.error_at(position, cause))
        });
        points.push([x?, y?]);
    }
    Ok(points)
}

fn is_closed(curve: &[[f64; 2]]) -> bool {
    let apart = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]);
    let [first, _, .., last] = *curve else { return false };
    let steps = curve.windows(2).map(|edge| apart(edge[0], edge[1]));
    apart(first, last)
        <= (CLOSING_STEPS * steps.clone().fold(0.0, f64::max)).min(CLOSING_SHARE * steps.sum::<f64>())
}
