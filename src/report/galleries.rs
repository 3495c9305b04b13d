//! The pages that are rows of shapes.

use super::drawing::{Card, Sketch};
use super::{MOST_DRAWINGS, Page, Section};
use crate::analysis::{Confusion, Group, Outlier};
use crate::text::{counted, short, terminal_text};
use crate::{Geometry, Hit, Metadata, Result, Shape, Snapshot};

/// The most shapes that are drawn for one query or one group.
const MOST_IN_SECTION: usize = 100;

/// What a query asked about.
#[derive(Clone, Debug)]
pub enum Asked {
    /// A shape from outside the index.
    Shape(Shape),
    /// The id of a stored one.
    Stored(String),
}

impl Page {
    /// Each hit turned onto its query, with the two signatures. Each query may have a remark. `total` counts
    /// the queries, of which these may be only the first.
    pub fn hits(snapshot: &Snapshot, answers: &[(Asked, Vec<Hit>, String)], total: usize) -> Result<Self> {
        let mut page = Self {
            title: "Nearest shapes",
            legend: Some(["the query", "the hit, turned onto it"]),
            ..Self::default()
        };
        page.summary = format!("{} among {}.", counted(total, "search"), counted(snapshot.len(), "shape"));
        for (asked, hits, remark) in answers {
            let (id, sketch) = match asked {
                Asked::Stored(id) => (id, Sketch::stored(snapshot, id)?),
                Asked::Shape(shape) => {
                    let outline =
                        if let Geometry::Outline(outline) = &shape.geometry { Some(outline) } else { None };
                    (&shape.id, Sketch::new(snapshot, outline, snapshot.signature(shape)?))
                }
            };
            let own = Card {
                headline: "query".to_owned(),
                ..Card::new(sketch.alone().greyed(), id, None, &Metadata::new())
            };
            let cards = [Ok(own)]
                .into_iter()
                .chain(hits.iter().take(MOST_IN_SECTION).map(|hit| sketch.meet(snapshot, hit)));
            let note = format!("{} {}", terminal_text(remark), how_many(hits.len(), "hit"));
            if !page.add(Section {
                heading: terminal_text(id).into(),
                note,
                cards: cards.collect::<Result<_>>()?,
            }) {
                break;
            }
        }
        page.omit(page.sections.len(), total, "queries");
        Ok(page)
    }

    /// The confusion matrix, and each mistake under the shape that misled it.
    pub fn confusion(snapshot: &Snapshot, confusion: &Confusion) -> Result<Self> {
        let (total, errors) = (confusion.total, confusion.mistakes.len());
        let mut page = Self {
            title: "Each shape named from the others",
            matrix: Some(confusion.into()),
            ..Self::default()
        };
        page.summary = format!(
            "{} of {} are named rightly ({:.1}%).",
            total - errors,
            counted(total, "shape"),
            100.0 * (total - errors) as f64 / total.max(1) as f64
        );
        let mut cards = Vec::new();
        for mistake in confusion.mistakes.iter().take(MOST_DRAWINGS / 2) {
            let misleading = mistake.vote.hits.iter().find(|hit| hit.label == mistake.vote.label);
            let mut card = beside(snapshot, &mistake.id, misleading)?;
            card.label = terminal_text(&format!(
                "{} → {}",
                mistake.label,
                mistake.vote.label.as_deref().unwrap_or("nothing")
            ))
            .into();
            cards.push(card);
        }
        page.omit(cards.len(), errors, "mistakes");
        if errors > 0 {
            page.legend = Some(["the shape", "the neighbour that misled it"]);
            page.add(Section {
                heading: "Mistakes".to_owned(),
                note: "Each shape's own label, and the one that it was given.".to_owned(),
                cards,
            });
        }
        Ok(page)
    }

    /// Each group's shapes, turned onto its first.
    pub fn duplicates(snapshot: &Snapshot, groups: &[Group], radius: f64) -> Result<Self> {
        let mut page = Self {
            title: "Duplicates",
            legend: Some(["the first of the group", "the copy, turned onto it"]),
            ..Self::default()
        };
        let copies = groups.iter().map(|group| group.members.len() - 1).sum();
        page.summary = format!(
            "{} within {}, with {} beyond the first of each.",
            counted(groups.len(), "group"),
            short(radius),
            counted(copies, "shape")
        );
        for (number, Group { members }) in (1..).zip(groups) {
            let (first, sketch) = (&members[0], Sketch::stored(snapshot, &members[0].id)?);
            let own = Card {
                headline: "first".to_owned(),
                ..Card::new(sketch.alone().greyed(), &first.id, first.label.as_deref(), &first.metadata)
            };
            let cards = [Ok(own)]
                .into_iter()
                .chain(members.iter().take(MOST_IN_SECTION).skip(1).map(|hit| sketch.meet(snapshot, hit)));
            if !page.add(Section {
                heading: format!("Group {number}"),
                note: how_many(members.len(), "shape"),
                cards: cards.collect::<Result<_>>()?,
            }) {
                break;
            }
        }
        page.omit(page.sections.len(), groups.len(), "groups");
        Ok(page)
    }

    /// Each outlier under its nearest neighbour.
    pub fn outliers(snapshot: &Snapshot, outliers: &[Outlier]) -> Result<Self> {
        let mut page = Self {
            title: "Outliers",
            legend: Some(["the outlier", "its nearest neighbour"]),
            ..Self::default()
        };
        page.summary = format!(
            "The {} of {} that lie farthest from any other.",
            outliers.len(),
            counted(snapshot.len(), "shape")
        );
        let cards = outliers
            .iter()
            .take(MOST_DRAWINGS / 2)
            .map(|outlier| beside(snapshot, &outlier.id, Some(&outlier.nearest)));
        page.add(Section { cards: cards.collect::<Result<_>>()?, ..Section::default() });
        page.omit(MOST_DRAWINGS / 2, outliers.len(), "outliers");
        Ok(page)
    }

    /// The shapes as they were stored, or an even sample of them.
    pub fn contact_sheet(snapshot: &Snapshot) -> Result<Self> {
        let (info, places, mut page) =
            (snapshot.info(), snapshot.places()?, Self { title: "Contact sheet", ..Self::default() });
        let signature = info
            .signature
            .zip(info.length)
            .map(|(signature, length)| format!(", by the {signature} signature at {length} points"));
        page.summary = format!("{}{}.", counted(info.shapes, "shape"), signature.unwrap_or_default());
        let count = places.len().min(MOST_DRAWINGS);
        let card = |index: usize| {
            let shape = snapshot.at(places[index * places.len() / count])?;
            Ok(Card::new(
                Sketch::of(snapshot, &shape).alone(),
                &shape.id,
                shape.label.as_deref(),
                &shape.metadata,
            ))
        };
        page.add(Section { cards: (0..count).map(card).collect::<Result<_>>()?, ..Section::default() });
        page.omit(count, places.len(), "shapes");
        Ok(page)
    }

    /// Returns whether there is room for more.
    fn add(&mut self, section: Section) -> bool {
        self.sections.push(section);
        self.sections.iter().map(|section| section.cards.len()).sum::<usize>() < MOST_DRAWINGS / 2
    }
}

fn how_many(count: usize, noun: &str) -> String {
    let cut = if count > MOST_IN_SECTION {
        format!(", of which {MOST_IN_SECTION} are drawn")
    } else {
        String::new()
    };
    format!("{}{cut}.", counted(count, noun))
}

/// A card about a stored shape, with a neighbour drawn over it.
fn beside(snapshot: &Snapshot, id: &str, neighbour: Option<&Hit>) -> Result<Card> {
    let shape = snapshot.require(id)?;
    let sketch = Sketch::of(snapshot, &shape);
    let mut card = Card::new(sketch.alone().greyed(), id, shape.label.as_deref(), &shape.metadata);
    if let Some(met) = neighbour.map(|hit| sketch.meet(snapshot, hit)).transpose()? {
        card.fields.insert(0, ("neighbour".to_owned(), met.id));
        (card.figure, card.curves, card.headline) = (met.figure, met.curves, met.headline);
    }
    Ok(card)
}
