//! Cards: a drawing of one shape, or of two, with what is known of it.

use crate::text::{short, terminal_text};
use crate::{Metadata, StoredShape, Value};

/// The most fields that a card lists, and the most characters of each.
const MOST_FIELDS: usize = 40;
const LONGEST_VALUE: usize = 200;

/// Paths in a box from -500 to 500: one shape, or one in colour over another in grey.
#[derive(Default)]
pub(super) struct Figure {
    pub under: String,
    pub over: String,
    pub is_series: bool,
}

impl Figure {
    /// One shape, in grey.
    pub fn greyed(self) -> Self {
        Self { under: self.over, over: String::new(), ..self }
    }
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
    pub fields: Vec<CardField>,
}

pub(super) struct CardField {
    pub name: String,
    pub value: String,
}

impl Card {
    pub fn new(figure: Figure, id: &str, label: Option<&str>, metadata: &Metadata) -> Self {
        let field = |(name, value): (&String, &Value)| CardField {
            name: terminal_text(name).into(),
            value: shown(value),
        };
        Self {
            figure,
            id: terminal_text(id).into(),
            label: terminal_text(label.unwrap_or_default()).into(),
            fields: metadata.iter().take(MOST_FIELDS).map(field).collect(),
            ..Self::default()
        }
    }

    pub fn of_stored(figure: Figure, shape: &StoredShape) -> Self {
        Self::new(figure, &shape.id, shape.label.as_deref(), &shape.metadata)
    }
}

fn shown(value: &Value) -> String {
    match *value {
        Value::Number(number) if number.fract() != 0.0 => short(number),
        _ => terminal_text(&value.to_string()).chars().take(LONGEST_VALUE).collect(),
    }
}
