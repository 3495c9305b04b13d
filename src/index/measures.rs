//! The fields that an index gives every outline: its area, perimeter, position and source.

use super::space::{Measures, PLACE_MARK, SIZE_MARK};
use crate::Shape;
use crate::codec::ValueRef;

/// A field, before its name has a number in the manifest.
#[derive(Clone, Copy)]
pub(super) struct NamedValue<'a> {
    pub name: &'a str,
    pub value: ValueRef<'a>,
}

/// A shape's metadata, and what is measured of it if it is an outline.
pub(super) fn fields_of<'a>(shape: &'a Shape, measures: Option<&'a Measures>) -> Vec<NamedValue<'a>> {
    let given = shape.metadata.iter().map(|(name, value)| NamedValue { name, value: value.into() });
    let mut fields: Vec<NamedValue> = given.collect();
    let Some(measures) = measures else { return fields };

    // A given field that has a measure's name is kept under another, so that a filter on a measure means the same for
    // every shape.
    let mut add = |name: &'static str, name_if_given: &'static str, value: ValueRef<'a>| {
        if shape.metadata.contains_key(name) {
            fields.retain(|field| field.name != name_if_given);
            for field in fields.iter_mut().filter(|field| field.name == name) {
                field.name = name_if_given;
            }
        }
        fields.push(NamedValue { name, value });
    };
    let [x, y] = measures.centroid;
    add("area", "given_area", ValueRef::Number(measures.area));
    add("perimeter", "given_perimeter", ValueRef::Number(measures.perimeter));
    add("x", "given_x", ValueRef::Number(x));
    add("y", "given_y", ValueRef::Number(y));
    if let Some(source) = &shape.source {
        add("source", "given_source", ValueRef::Text(source));
    }
    for (name, name_if_given, mark) in [
        (SIZE_MARK, "given_size_in", &measures.size_mark),
        (PLACE_MARK, "given_place_in", &measures.place_mark),
    ] {
        if let Some(mark) = mark {
            add(name, name_if_given, ValueRef::Text(mark));
        }
    }
    fields
}
