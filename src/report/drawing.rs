//! Shapes and signatures as SVG paths.

use std::fmt::Write;

use realfft::num_complex::Complex64 as Point;

use crate::text::{short, terminal_text};
use crate::{Hit, Metadata, Outline, Result, Snapshot, StoredShape, Value};

/// The points of a drawn outline, and the most of a drawn series.
const POINTS: usize = 192;

/// Drawings reach this far from the middle of their box, which is 1,000 wide.
const REACH: f64 = 460.0;

/// A shape as far as it can be drawn.
pub(super) struct Sketch {
    /// About the centroid, with y upward and a mean square radius of 1.
    outline: Option<Vec<Point>>,
    series: Vec<f32>,
    length: usize,
}

/// Paths in a box from -500 to 500: one shape, or one in colour over another in grey.
#[derive(Default)]
pub(super) struct Figure {
    pub under: String,
    pub over: String,
    pub is_series: bool,
}

#[derive(Default)]
pub(super) struct Card {
    pub figure: Figure,
    /// The two signatures, if the figure shows outlines.
    pub curves: Option<Figure>,
    pub headline: String,
    pub aside: String,
    pub label: String,
    pub id: String,
    pub fields: Vec<(String, String)>,
}

impl Sketch {
    pub fn new(snapshot: &Snapshot, outline: Option<&Outline>, series: Vec<f32>) -> Self {
        let outline = outline.and_then(|outline| outline.normalised(POINTS)).map(|points| {
            let size =
                (points.as_flattened().iter().map(|value| value * value).sum::<f64>() / POINTS as f64).sqrt();
            points.iter().map(|&[x, y]| Point::new(x, y) / size).collect()
        });
        Self { outline, series, length: snapshot.length().unwrap_or(1) }
    }

    pub fn stored(snapshot: &Snapshot, id: &str) -> Result<Self> {
        Ok(Self::of(snapshot, &snapshot.require(id)?))
    }

    pub fn of(snapshot: &Snapshot, shape: &StoredShape) -> Self {
        Self::new(snapshot, shape.outline.as_ref(), shape.series.clone())
    }

    pub fn alone(&self) -> Figure {
        match &self.outline {
            Some(points) => Figure { over: ring(points, reach(points)), ..Figure::default() },
            None => Figure { under: String::new(), ..self.curves(&self.series) },
        }
    }

    /// A card for a hit, laid on this shape.
    pub fn meet(&self, snapshot: &Snapshot, hit: &Hit) -> Result<Card> {
        let (other, n) = (Self::stored(snapshot, &hit.id)?, self.length);
        let from = |t: usize| if hit.mirrored { n + hit.shift - t } else { n + t - hit.shift } % n;
        let aligned: Vec<f32> =
            other.series.chunks(n).flat_map(|channel| (0..n).map(|t| channel[from(t)])).collect();
        // Under an outline there is room for one channel.
        let shown = if self.outline.is_some() && other.outline.is_some() { n } else { aligned.len() };
        let (mut figure, mut curves) = (self.curves(&aligned[..shown]), None);
        if let (Some(under), Some(over)) = (&self.outline, &other.outline) {
            let over = laid_on(under, over, hit);
            let reach = reach(under).max(reach(&over));
            curves = Some(std::mem::replace(
                &mut figure,
                Figure { under: ring(under, reach), over: ring(&over, reach), is_series: false },
            ));
        }
        let aside = format!("{:.0}°{}", hit.angle + 0.0, if hit.mirrored { ", mirrored" } else { "" });
        Ok(Card {
            curves,
            headline: short(hit.distance),
            aside,
            ..Card::new(figure, &hit.id, hit.label.as_deref(), &hit.metadata)
        })
    }

    /// As many channels as `other` has lie side by side, each about this shape's mean, on one scale.
    fn curves(&self, other: &[f32]) -> Figure {
        let means: Vec<f64> = self.series[..other.len()]
            .chunks(self.length)
            .map(|channel| channel.iter().map(|&value| f64::from(value)).sum::<f64>() / channel.len() as f64)
            .collect();
        let centred = |series: &[f32]| -> Vec<f64> {
            series
                .iter()
                .enumerate()
                .map(|(index, &value)| f64::from(value) - means[index / self.length])
                .collect()
        };
        let both = [centred(&self.series[..other.len()]), centred(other)];
        let reach = both.iter().flatten().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
        let [under, over] = both.map(|values| {
            let (mut path, step) = (String::new(), values.len().div_ceil(POINTS));
            for (channel, values) in values.chunks(self.length).enumerate() {
                let across = |t: usize| {
                    (channel as f64 + 0.04 + 0.92 * t as f64 / (self.length - 1).max(1) as f64)
                        / means.len() as f64
                };
                line(
                    &mut path,
                    values
                        .iter()
                        .enumerate()
                        .step_by(step)
                        .map(|(t, value)| Point::new(2.0 * across(t) - 1.0, value / reach)),
                );
            }
            path
        });
        Figure { under, over, is_series: true }
    }
}

impl Figure {
    /// One shape, in grey.
    pub fn greyed(self) -> Self {
        Self { under: self.over, over: String::new(), ..self }
    }
}

impl Card {
    pub fn new(figure: Figure, id: &str, label: Option<&str>, metadata: &Metadata) -> Self {
        let shown = |value: &Value| match *value {
            Value::Number(number) if number.fract() != 0.0 => short(number),
            _ => terminal_text(&value.to_string()).chars().take(200).collect(),
        };
        let fields = metadata
            .iter()
            .take(40)
            .map(|(name, value)| (terminal_text(name).into(), shown(value)))
            .collect();
        Self {
            figure,
            id: terminal_text(id).into(),
            label: terminal_text(label.unwrap_or_default()).into(),
            fields,
            ..Self::default()
        }
    }
}

/// A hit's angle is good to a whole shift. Among the shifts near it, the points' own best fit gives the rest.
fn laid_on(under: &[Point], over: &[Point], hit: &Hit) -> Vec<Point> {
    let at =
        |t: usize| if hit.mirrored { -over[(POINTS - t % POINTS) % POINTS].conj() } else { over[t % POINTS] };
    let shift = (hit.angle / 360.0 * POINTS as f64).round().rem_euclid(POINTS as f64) as usize;
    let fit = |shift: usize| {
        under.iter().enumerate().map(|(t, point)| point * at(t + 3 * POINTS - shift).conj()).sum::<Point>()
    };
    let best =
        (shift + POINTS - 2..=shift + POINTS + 2).map(fit).max_by(|a, b| a.norm().total_cmp(&b.norm()));
    let turn = Point::cis(best.unwrap_or_default().arg());
    (0..POINTS).map(|t| at(t) * turn).collect()
}

fn reach(points: &[Point]) -> f64 {
    points.iter().fold(f64::MIN_POSITIVE, |most, point| most.max(point.re.abs()).max(point.im.abs()))
}

fn ring(points: &[Point], reach: f64) -> String {
    let mut path = String::new();
    line(&mut path, points.iter().map(|point| point / reach));
    path + "z"
}

/// Through points from -1 to 1 with y upward, in whole steps from each to the next, which are short to write.
fn line(path: &mut String, points: impl Iterator<Item = Point>) {
    let mut last = None;
    for point in points {
        let [x, y] = [point.re, -point.im].map(|value| (value * REACH).round() as i32);
        let _ = match last.replace([x, y]) {
            None => write!(path, "M{x} {y}l"),
            Some([from_x, from_y]) => write!(path, " {} {}", x - from_x, y - from_y),
        };
    }
    path.push_str(" 0 0");
}
