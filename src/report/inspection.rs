//! The page of an inspection: each trace on a thumbnail of its picture, and the other shapes as they were read.

use std::fmt::Write;

use base64::Engine;

use super::card::Card;
use super::drawing::Drawable;
use super::page::{Page, Section};
use crate::formats::{Inspection, Preview, Traced};
use crate::text::{counted, terminal_text};

/// The longer side of a plate, in the whole numbers that its paths are written in.
const SIDE: f64 = 2000.0;

/// The most objects that are drawn on one picture, and on all.
const MOST_ON_PLATE: usize = 5000;
const MOST_TRACES: usize = 50_000;

/// A picture with its traces.
pub(super) struct Plate {
    pub name: String,
    pub note: String,
    pub doubt: String,
    /// A JPEG, in base64.
    pub thumbnail: String,
    pub width: u32,
    pub height: u32,
    pub traces: Vec<Trace>,
}

pub(super) struct Trace {
    pub class: &'static str,
    pub path: String,
    /// Shown under the pointer.
    pub hint: String,
}

impl Page {
    /// What was read, with the doubtful pictures first. The inspection must have been made with drawings.
    pub fn inspection(inspection: &Inspection) -> Self {
        let shapes = inspection.lines.iter().filter(|line| line.is_shape());
        let doubted = shapes.clone().filter(|line| line.doubt.is_some()).count();
        let mut summary = format!("{}, {doubted} with a doubt.", counted(shapes.count(), "shape"));
        if !inspection.damaged.is_empty() {
            summary += &format!(" {} could not be read.", counted(inspection.damaged.len(), "file"));
        }
        if !inspection.previews.is_empty() {
            summary += " Point at an outline to see the pick that takes it.";
        }
        let mut page = Self::new("What was read", summary);

        let mut traces = 0;
        for preview in &inspection.previews {
            if traces >= MOST_TRACES {
                break;
            }
            let plate = Plate::of(preview);
            traces += plate.traces.len();
            page.plates.push(plate);
        }
        let mut cards = Vec::new();
        for shape in &inspection.shapes {
            let figure = Drawable::of_geometry(&shape.geometry).alone();
            cards.push(Card::new(figure, &shape.id, shape.label.as_deref(), &shape.metadata));
        }
        if inspection.pictures == 0 {
            page.note_omitted(cards.len(), inspection.summary.shapes, "shapes");
        } else {
            page.note_omitted(page.plates.len(), inspection.pictures, "pictures");
        }
        if !cards.is_empty() {
            page.sections.push(Section { cards, ..Section::default() });
        }
        page
    }
}

impl Plate {
    fn of(preview: &Preview) -> Self {
        let [width, height] = preview.size;
        let true_size = [width * preview.pixel_size[0], height * preview.pixel_size[1]];
        let scale = preview.pixel_size.map(|side| side * SIDE / true_size[0].max(true_size[1]));
        let trace = |traced: &Traced, class| {
            let [x, y] = traced.pick;
            let doubt = traced.doubt.map(|doubt| format!(": {doubt}")).unwrap_or_default();
            Trace { class, path: path(&traced.rings, scale), hint: format!("pick {x},{y}{doubt}") }
        };
        // What is drawn last is on top, and so can be pointed at.
        let mut traces: Vec<Trace> =
            preview.runners_up.iter().map(|traced| trace(traced, "runner-up")).collect();
        for traced in preview.taken.iter().take(MOST_ON_PLATE) {
            traces.push(trace(traced, if traced.doubt.is_some() { "doubted" } else { "taken" }));
        }

        let mut note = format!("{} · {width} × {height} pixels", counted(preview.taken.len(), "shape"));
        if preview.taken.len() > MOST_ON_PLATE {
            note += &format!(" · {MOST_ON_PLATE} are drawn");
        }
        if let (Some(_), Some(Traced { pick: [x, y], .. })) = (preview.doubt(), preview.runners_up.first()) {
            note += &format!(" · the next likeliest is at {x},{y}");
        }
        let doubt = if preview.taken.is_empty() { Some("nothing stands out") } else { preview.doubt() };
        Self {
            name: terminal_text(&preview.name).into(),
            note,
            doubt: doubt.unwrap_or_default().to_owned(),
            thumbnail: base64::engine::general_purpose::STANDARD.encode(&preview.thumbnail),
            width: (width * scale[0]).ceil() as u32,
            height: (height * scale[1]).ceil() as u32,
            traces,
        }
    }
}

fn path(rings: &[Vec<[f64; 2]>], scale: [f64; 2]) -> String {
    let mut path = String::new();
    for ring in rings {
        for (index, [x, y]) in ring.iter().enumerate() {
            let command = if index == 0 { 'M' } else { ' ' };
            write!(path, "{command}{:.0} {:.0}", x * scale[0], y * scale[1])
                .expect("writing to memory cannot fail");
        }
        path.push('z');
    }
    path
}
