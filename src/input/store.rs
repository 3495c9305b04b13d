//! From inputs into an index.

use super::discovery::Listing;
use super::pipeline::Pass;
use super::provenance::Planner;
use super::{Input, Inputs, Summary};
use crate::{Result, Shape, Writer};

impl Inputs {
    /// Adds every shape to a writer. With `replace`, each takes the place of any with its id, and a file's shapes
    /// take the place of all that came from it before.
    ///
    /// The index remembers where each file is and how it was read. A file that it has keeps its name however its path
    /// is typed, and is read as before but for the options that are set here.
    pub fn store(&self, writer: &mut Writer, replace: bool) -> Result<Summary> {
        self.store_from(&self.path_inputs(), writer, replace)
    }

    /// The same for these inputs, in the place of the paths. A shape with no id gets the index's next free number.
    pub fn store_from(&self, inputs: &[Input], writer: &mut Writer, replace: bool) -> Result<Summary> {
        let mut given = self.clone().suiting(writer.before());
        given.paths.clear();
        given.naming.index = Some(writer.before().clone());
        let mut planner = Planner::new(&given, writer.before())?;
        let Listing { items, damaged, mut summary, .. } = Listing::of(inputs, self.format)?;
        let groups = planner.plan(items, replace, &mut summary)?;

        let has_key = groups.iter().any(|group| group.options.naming.key.is_some());
        let stands_for_file = |shape: &Shape| !has_key || is_named_by_source(shape);
        let take = |shapes: Vec<Shape>| match replace {
            false => writer.add_all(&shapes),
            true => shapes.chunk_by(|a, b| stands_for_file(a) == stands_for_file(b)).try_for_each(|shapes| {
                if stands_for_file(&shapes[0]) {
                    writer.replace_all(shapes)
                } else {
                    writer.upsert_all(shapes)
                }
            }),
        };
        let summary = Pass::new(&given, summary, damaged, None, take).read(groups)?.finish(inputs)?;
        if replace && !has_key {
            summary.empty.iter().try_for_each(|source| writer.delete_source(source))?;
        }
        planner.save(&summary.joined, writer);
        Ok(summary)
    }
}

/// A shape that is named by a key of its own says nothing of the others from its file.
fn is_named_by_source(shape: &Shape) -> bool {
    let key = shape.source.as_deref().and_then(|source| shape.id.strip_prefix(source));
    key.is_some_and(|key| key.is_empty() || key.starts_with('#'))
}
