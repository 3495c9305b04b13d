//! LabelMe's JSON: the shapes that were drawn on one picture.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{self, Members};
use crate::input::coordinates::Coordinates;
use crate::input::picture;
use crate::input::record::{Part, Record};
use crate::input::rings::{self, Figure, Point, Ring};
use crate::input::sink::Sink;
use crate::input::source::Source;
use crate::{Metadata, Position, Result};

#[derive(Deserialize)]
struct Drawn {
    label: Option<Box<RawValue>>,
    points: Vec<Point>,
    /// Files from before there were other types have none.
    shape_type: Option<String>,
    group_id: Option<Box<RawValue>>,
    description: Option<Box<RawValue>>,
    flags: Option<Members>,
    /// A PNG in Base64, whose corner is the first point.
    mask: Option<String>,
}

/// A shape, or all those that share a label and a group.
struct Instance {
    record: Record,
    polygons: Vec<Vec<Ring>>,
    traced: Vec<Part>,
}

pub(super) fn read(source: &Source, members: &Members, sink: &mut Sink) -> Result<()> {
    let shapes: Vec<Box<RawValue>> =
        json::parse(members["shapes"].get().as_bytes()).map_err(|cause| source.error(cause))?;
    let image =
        json::text_of(members.get("imagePath").map(AsRef::as_ref)).map_err(|cause| source.error(cause))?;
    // A shape that has joined an earlier one leaves `None`, so that the others keep their numbers.
    let mut instances = Vec::<Option<Instance>>::new();
    let mut groups = HashMap::new();
    for (shape, position) in shapes.iter().zip((0..).map(Position::Record)) {
        let instance = json::parse(shape.get().as_bytes())
            .and_then(|drawn| Instance::of(drawn, position, image.as_deref()));
        let instance = instance.map_err(|cause| source.error_at(position, cause))?;
        let group = instance
            .record
            .metadata
            .get("group_id")
            .map(|group| (instance.record.label.clone(), group.to_string()));
        let first = group.map_or(instances.len(), |group| *groups.entry(group).or_insert(instances.len()));
        if let Some(Some(earlier)) = instances.get_mut(first) {
            earlier.polygons.extend(instance.polygons);
            earlier.traced.extend(instance.traced);
            instances.push(None);
        } else {
            instances.push(Some(instance));
        }
    }

    sink.read_as("LabelMe");
    for instance in instances {
        match instance {
            None => sink.skip(),
            Some(Instance { record, polygons, traced }) if polygons.is_empty() => {
                sink.push_traced(record, traced, &Coordinates::PIXELS)?;
            }
            Some(Instance { record, mut polygons, traced }) => {
                polygons.extend(traced.into_iter().map(|part| [vec![part.outer], part.holes].concat()));
                sink.push_figure(record, Figure::declared(polygons), &Coordinates::PIXELS)?;
            }
        }
    }
    Ok(())
}

impl Instance {
    fn of(drawn: Drawn, position: Position, image: Option<&str>) -> Result<Self, String> {
        let mut fields = Metadata::new();
        json::flatten("flags", drawn.flags.unwrap_or_default(), &mut fields)?;
        let own = [("label", drawn.label), ("group_id", drawn.group_id), ("description", drawn.description)];
        json::flatten(
            "",
            own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect(),
            &mut fields,
        )?;
        fields.retain(|_, value| *value != "".into());
        fields.extend(image.map(|image| ("image".to_owned(), image.into())));
        let mut instance = Self {
            record: Record::at(position).with_fields(fields),
            polygons: Vec::new(),
            traced: Vec::new(),
        };

        match (drawn.shape_type.as_deref().unwrap_or("polygon"), &drawn.points[..]) {
            ("rectangle", &[corner, opposite]) => {
                instance.polygons.push(vec![rings::rectangle(corner, opposite)])
            }
            ("circle", &[centre, on_edge]) => {
                let radius = rings::distance(centre, on_edge);
                instance.polygons.push(vec![rings::ellipse(centre, [[radius, 0.0], [0.0, radius]])]);
            }
            ("polygon" | "rectangle" | "oriented_rectangle" | "rotation", _) => {
                instance.polygons.push(vec![drawn.points])
            }
            ("linestrip", _) => instance.polygons.extend(super::closed_lines(vec![drawn.points])),
            ("mask", &[[left, top], ..]) => {
                let png = STANDARD
                    .decode(drawn.mask.unwrap_or_default())
                    .map_err(|error| format!("the mask is not Base64: {error}"))?;
                instance.traced = picture::parts_of_mask_file(png)?;
                for part in &mut instance.traced {
                    part.map_points(|[x, y]| [x + left, y + top]);
                    part.fields.clear();
                }
            }
            _ => {}
        }
        Ok(instance)
    }
}
