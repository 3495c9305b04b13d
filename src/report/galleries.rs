//! The pages that are rows of shapes.

use super::card::{Card, CardField};
use super::drawing::Drawable;
use super::page::{Legend, MOST_DRAWINGS, Page, Section};
use crate::analysis::{Confusion, Group, Identification, Mistake, Outlier};
use crate::text::{counted, short, terminal_text};
use crate::{Hit, Metadata, Result, Shape, Snapshot};

/// The most shapes that are drawn for one query or one group.
const MOST_IN_SECTION: usize = 100;

/// The most cards on a page where each draws two shapes.
const MOST_PAIRS: usize = MOST_DRAWINGS / 2;

/// The remark on hits that were ranked by context.
pub const BY_CONTEXT: &str = "In order of context, not of distance:";

/// The remark on the [hits](Identification::hits) of a shape that was named.
pub fn naming_remark(identification: &Identification, is_by_context: bool) -> String {
    let order = if is_by_context { BY_CONTEXT } else { "" };
    format!("Named {identification}. Its voters, then the best shape of each other candidate. {order}")
}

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
        let summary = format!("{} among {}.", counted(total, "search"), counted(snapshot.len(), "shape"));
        let mut page = Self::new("Nearest shapes", summary);
        page.legend = Some(Legend { under: "the query", over: "the hit, turned onto it" });
        for (asked, hits, remark) in answers {
            if page.cards() >= MOST_PAIRS {
                break;
            }
            let (id, query) = match asked {
                Asked::Stored(id) => (id, Drawable::of_id(snapshot, id)?),
                Asked::Shape(shape) => (&shape.id, Drawable::of_query(snapshot, shape)?),
            };
            let own = Card::new(query.alone().greyed(), id, None, &Metadata::new());
            let mut cards = vec![Card { headline: "query".to_owned(), ..own }];
            for hit in hits.iter().take(MOST_IN_SECTION) {
                cards.push(query.card_for(snapshot, hit)?);
            }
            let note = format!("{} {}", terminal_text(remark), how_many(hits.len(), "hit"));
            page.sections.push(Section { heading: terminal_text(id).into(), note, cards });
        }
        page.note_omitted(page.sections.len(), total, "queries");
        Ok(page)
    }

    /// The confusion matrix, and each mistake under the shape that misled it.
    pub fn confusion(snapshot: &Snapshot, confusion: &Confusion) -> Result<Self> {
        let Confusion { total, ref mistakes, .. } = *confusion;
        let right = total - mistakes.len();
        let percent = 100.0 * right as f64 / total.max(1) as f64;
        let summary = format!("{right} of {} are named rightly ({percent:.1}%).", counted(total, "shape"));
        let mut page = Self::new("Each shape named from the others", summary);
        page.matrix = Some(confusion.into());
        if !mistakes.is_empty() {
            let cards = mistakes.iter().take(MOST_PAIRS).map(|mistake| mistake_card(snapshot, mistake));
            page.legend = Some(Legend { under: "the shape", over: "the neighbour that misled it" });
            page.sections.push(Section {
                heading: "Mistakes".to_owned(),
                note: "Each shape's own label, and the one that it was given.".to_owned(),
                cards: cards.collect::<Result<_>>()?,
            });
        }
        page.note_omitted(page.cards(), mistakes.len(), "mistakes");
        Ok(page)
    }

    /// Each group's shapes, turned onto its first.
    pub fn duplicates(snapshot: &Snapshot, groups: &[Group], radius: f64) -> Result<Self> {
        let copies = groups.iter().map(|group| group.members.len() - 1).sum();
        let summary = format!(
            "{} within {}, with {} beyond the first of each.",
            counted(groups.len(), "group"),
            short(radius),
            counted(copies, "shape")
        );
        let mut page = Self::new("Duplicates", summary);
        page.legend = Some(Legend { under: "the first of the group", over: "the copy, turned onto it" });
        for (number, Group { members }) in (1..).zip(groups) {
            if page.cards() >= MOST_PAIRS {
                break;
            }
            let first = snapshot.require(&members[0].id)?;
            let drawable = Drawable::of_stored(snapshot, &first);
            let own = Card::of_stored(drawable.alone().greyed(), &first);
            let mut cards = vec![Card { headline: "first".to_owned(), ..own }];
            for copy in members.iter().take(MOST_IN_SECTION).skip(1) {
                cards.push(drawable.card_for(snapshot, copy)?);
            }
            let note = how_many(members.len(), "shape");
            page.sections.push(Section { heading: format!("Group {number}"), note, cards });
        }
        page.note_omitted(page.sections.len(), groups.len(), "groups");
        Ok(page)
    }

    /// Each outlier under its nearest neighbour.
    pub fn outliers(snapshot: &Snapshot, outliers: &[Outlier]) -> Result<Self> {
        let all = counted(snapshot.len(), "shape");
        let mut page = Self::new(
            "Outliers",
            format!("The {} of {all} that lie farthest from any other.", outliers.len()),
        );
        page.legend = Some(Legend { under: "the outlier", over: "its nearest neighbour" });
        let mut cards = Vec::new();
        for outlier in outliers.iter().take(MOST_PAIRS) {
            cards.push(under_neighbour(snapshot, &outlier.id, Some(&outlier.nearest))?);
        }
        page.sections.push(Section { cards, ..Section::default() });
        page.note_omitted(page.cards(), outliers.len(), "outliers");
        Ok(page)
    }

    /// The shapes as they were stored, or an even sample of them.
    pub fn contact_sheet(snapshot: &Snapshot) -> Result<Self> {
        let info = snapshot.info();
        let mut summary = counted(info.shapes, "shape");
        if let (Some(signature), Some(length)) = (info.signature, info.length) {
            summary += &format!(", by the {signature} signature at {length} points");
        }
        let mut page = Self::new("Contact sheet", summary + ".");
        let addresses = snapshot.addresses_as_added()?;
        let count = addresses.len().min(MOST_DRAWINGS);
        let mut cards = Vec::with_capacity(count);
        for index in 0..count {
            let shape = snapshot.shape_at(addresses[index * addresses.len() / count])?;
            cards.push(Card::of_stored(Drawable::of_stored(snapshot, &shape).alone(), &shape));
        }
        page.sections.push(Section { cards, ..Section::default() });
        page.note_omitted(count, addresses.len(), "shapes");
        Ok(page)
    }
}

fn how_many(count: usize, noun: &str) -> String {
    let all = counted(count, noun);
    if count > MOST_IN_SECTION { format!("{all}, of which {MOST_IN_SECTION} are drawn.") } else { all + "." }
}

fn mistake_card(snapshot: &Snapshot, Mistake { id, label, vote }: &Mistake) -> Result<Card> {
    let misleading = vote.hits.iter().find(|hit| hit.label == vote.label);
    let given = vote.label.as_deref().unwrap_or("nothing");
    let label = terminal_text(&format!("{label} → {given}")).into();
    Ok(Card { label, ..under_neighbour(snapshot, id, misleading)? })
}

/// A card about a stored shape, with a neighbour drawn over it.
fn under_neighbour(snapshot: &Snapshot, id: &str, neighbour: Option<&Hit>) -> Result<Card> {
    let shape = snapshot.require(id)?;
    let drawable = Drawable::of_stored(snapshot, &shape);
    let mut card = Card::of_stored(drawable.alone().greyed(), &shape);
    if let Some(hit) = neighbour {
        let pair = drawable.card_for(snapshot, hit)?;
        card.fields.insert(0, CardField { name: "neighbour".to_owned(), value: pair.id });
        card.figure = pair.figure;
        card.curves = pair.curves;
        card.headline = pair.headline;
    }
    Ok(card)
}
