//! Draws a shape by itself, or with a hit laid on it.

use realfft::num_complex::Complex64 as Point;

use super::card::{Card, Figure};
use super::svg;
use crate::shape::Ring;
use crate::text::short;
use crate::{Geometry, Hit, Outline, Result, Shape, Snapshot, StoredShape};

/// The points of a drawn outline, and the most of a drawn series.
const POINTS: usize = 192;

/// The share of a channel's width that is left empty on each side of its curve.
const CHANNEL_MARGIN: f64 = 0.04;

/// The most points of a drawn hole, and the most holes.
const HOLE_POINTS: usize = 64;
const MOST_HOLES: usize = 200;

/// About the centroid, with y upward, where the outer ring's mean square radius is 1.
struct Rings {
    outer: Vec<Point>,
    holes: Vec<Vec<Point>>,
}

/// A shape as far as it can be drawn.
pub(super) struct Drawable {
    outline: Option<Rings>,
    series: Vec<f32>,
    length: usize,
}

impl Drawable {
    pub fn of_query(snapshot: &Snapshot, shape: &Shape) -> Result<Self> {
        let outline = if let Geometry::Outline(outline) = &shape.geometry { Some(outline) } else { None };
        Ok(Self::new(snapshot, outline, snapshot.signature(shape)?))
    }

    /// As it was read, with no index to give it a signature.
    pub fn of_geometry(geometry: &Geometry) -> Self {
        match geometry {
            Geometry::Outline(outline) => Self { outline: Rings::of(outline), series: Vec::new(), length: 1 },
            Geometry::Series { values, channels } => {
                let series = values.iter().map(|&value| value as f32).collect();
                Self { outline: None, series, length: (values.len() / channels).max(1) }
            }
        }
    }

    pub fn of_id(snapshot: &Snapshot, id: &str) -> Result<Self> {
        Ok(Self::of_stored(snapshot, &snapshot.require(id)?))
    }

    pub fn of_stored(snapshot: &Snapshot, shape: &StoredShape) -> Self {
        Self::new(snapshot, shape.outline.as_ref(), shape.series.clone())
    }

    fn new(snapshot: &Snapshot, outline: Option<&Outline>, series: Vec<f32>) -> Self {
        Self { outline: outline.and_then(Rings::of), series, length: snapshot.length().unwrap_or(1) }
    }

    pub fn alone(&self) -> Figure {
        match &self.outline {
            Some(rings) => Figure { over: rings.path(svg::extent(&rings.outer)), ..Figure::default() },
            None => Figure { under: String::new(), ..self.curves(&self.series) },
        }
    }

    /// A card for a hit, laid on this shape.
    pub fn card_for(&self, snapshot: &Snapshot, hit: &Hit) -> Result<Card> {
        let stored = Self::of_id(snapshot, &hit.id)?;
        let series = stored.posed_series(hit);
        let mut card = Card::new(Figure::default(), &hit.id, hit.label.as_deref(), &hit.metadata);
        if let (Some(under), Some(over)) = (&self.outline, &stored.outline) {
            let angle = if snapshot.fits_angles() {
                hit.angle
            } else {
                self.fitted_angle(&under.outer, &over.outer, hit)
            };
            let over = over.posed(hit.mirrored, angle);
            let extent = svg::extent(&under.outer).max(svg::extent(&over.outer));
            card.figure = Figure { under: under.path(extent), over: over.path(extent), is_series: false };
            // Under an outline there is room for one channel.
            card.curves = Some(self.curves(&series[..self.length]));
        } else {
            card.figure = self.curves(&series);
        }
        card.headline = short(hit.distance);
        // Adding zero takes the sign off a negative zero.
        card.aside =
            format!("{:.0}°{}", hit.angle.round() + 0.0, if hit.mirrored { ", mirrored" } else { "" });
        Ok(card)
    }

    /// For a hit whose own angle is only that of its shift.
    fn fitted_angle(&self, under: &[Point], over: &[Point], hit: &Hit) -> f64 {
        match (Ring::new(under.to_vec(), false), Ring::new(over.to_vec(), hit.mirrored)) {
            (Some(under), Some(over)) => under.angle_at(&over, hit.shift, self.length),
            _ => hit.angle,
        }
    }

    /// Mirrored and shifted as a hit says.
    fn posed_series(&self, hit: &Hit) -> Vec<f32> {
        let n = self.length;
        let source = |t: usize| if hit.mirrored { (n + hit.shift - t) % n } else { (n + t - hit.shift) % n };
        self.series.chunks(n).flat_map(|channel| (0..n).map(|t| channel[source(t)])).collect()
    }

    /// As many channels as `other` has lie side by side, each about this shape's mean, on one scale.
    fn curves(&self, other: &[f32]) -> Figure {
        let own = &self.series[..other.len()];
        let mean = |channel: &[f32]| {
            channel.iter().map(|&value| f64::from(value)).sum::<f64>() / channel.len() as f64
        };
        let means: Vec<f64> = own.chunks(self.length).map(mean).collect();
        let centred = |series: &[f32]| -> Vec<f64> {
            series
                .iter()
                .enumerate()
                .map(|(index, &value)| f64::from(value) - means[index / self.length])
                .collect()
        };
        let under = centred(own);
        let over = centred(other);
        let extent = under.iter().chain(&over).map(|value| value.abs()).fold(f64::MIN_POSITIVE, f64::max);
        Figure {
            under: self.curve_path(&under, extent),
            over: self.curve_path(&over, extent),
            is_series: true,
        }
    }

    fn curve_path(&self, values: &[f64], extent: f64) -> String {
        let channels = values.len() / self.length;
        let last_point = (self.length - 1).max(1) as f64;
        let mut path = String::new();
        for (number, channel) in values.chunks(self.length).enumerate() {
            let point = |(t, value): (usize, &f64)| {
                let along = (1.0 - 2.0 * CHANNEL_MARGIN) * t as f64 / last_point;
                let across = (number as f64 + CHANNEL_MARGIN + along) / channels as f64;
                Point::new(2.0 * across - 1.0, value / extent)
            };
            path += &svg::line(channel.iter().enumerate().step_by(values.len().div_ceil(POINTS)).map(point));
        }
        path
    }
}

impl Rings {
    fn of(outline: &Outline) -> Option<Self> {
        let outer = outline.normalised(POINTS)?;
        let size =
            (outer.as_flattened().iter().map(|value| value * value).sum::<f64>() / POINTS as f64).sqrt();
        let point = |&[x, y]: &[f64; 2]| Point::new(x, y) / size;
        let thinned =
            |hole: &Vec<[f64; 2]>| hole.iter().step_by(hole.len().div_ceil(HOLE_POINTS)).map(point).collect();
        Some(Self {
            outer: outer.iter().map(point).collect(),
            holes: outline.normalised_holes().iter().take(MOST_HOLES).map(thinned).collect(),
        })
    }

    /// Flipped left to right if `mirrored`, and then turned anticlockwise.
    fn posed(&self, mirrored: bool, degrees: f64) -> Self {
        let turn = Point::cis(degrees.to_radians());
        let pose = |ring: &Vec<Point>| {
            ring.iter().map(|point| turn * if mirrored { -point.conj() } else { *point }).collect()
        };
        Self { outer: pose(&self.outer), holes: self.holes.iter().map(pose).collect() }
    }

    fn path(&self, extent: f64) -> String {
        std::iter::once(&self.outer).chain(&self.holes).map(|ring| svg::ring(ring, extent)).collect()
    }
}
