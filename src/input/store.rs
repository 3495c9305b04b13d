//! From inputs into an index.

use std::collections::{HashMap, HashSet};

use super::discovery::{Group, Listing};
use super::pipeline::Pass;
use super::provenance::Planner;
use super::{Input, Inputs, Summary};
use crate::{Metadata, Result, Shape, Value, Writer};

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

        let mut replacer = Replacer::of(&groups);
        let take = |shapes: Vec<Shape>| {
            if replace { replacer.put(&shapes, writer) } else { writer.add_all(&shapes) }
        };
        let summary = Pass::new(&given, summary, damaged, None, take).read(groups)?.finish(inputs)?;
        for source in summary.empty.iter().filter(|source| replace && !replacer.is_keyed(Some(source))) {
            writer.delete_source(source)?;
        }
        planner.save(&summary.joined, writer);
        Ok(summary)
    }
}

/// Puts shapes in the place of what they stand for: a whole file, or with a key, a record.
struct Replacer {
    /// The sources whose shapes have keys. `None` is for shapes with no source.
    keyed: HashSet<Option<String>>,
    /// By a source's name, the one that it had before it moved.
    former_names: HashMap<String, String>,
}

impl Replacer {
    fn of(groups: &[Group]) -> Self {
        let mut replacer = Self { keyed: HashSet::new(), former_names: HashMap::new() };
        for Group { options, items } in groups {
            for item in items {
                let name = options.naming.source_name(item).map(|name| name.to_string());
                let stored = item.whereabouts.as_ref().and_then(|whereabouts| whereabouts.stored.as_ref());
                if options.naming.key.is_some() {
                    replacer.keyed.insert(name);
                } else if let Some((name, stored)) =
                    name.zip(stored).filter(|(name, stored)| *name != stored.name)
                {
                    replacer.former_names.insert(name, stored.name.clone());
                }
            }
        }
        replacer
    }

    fn is_keyed(&self, source: Option<&str>) -> bool {
        self.keyed.contains(&source.map(str::to_owned))
    }

    fn put(&mut self, shapes: &[Shape], writer: &mut Writer) -> Result<()> {
        for shapes in
            shapes.chunk_by(|a, b| self.is_keyed(a.source.as_deref()) == self.is_keyed(b.source.as_deref()))
        {
            if self.is_keyed(shapes[0].source.as_deref()) {
                shapes.iter().try_for_each(|shape| delete_parts(shape, writer))?;
                writer.upsert_all(shapes)?;
            } else {
                writer.replace_all(shapes)?;
            }
        }
        for source in shapes.iter().filter_map(|shape| shape.source.as_deref()) {
            self.former_names.remove(source).map_or(Ok(()), |former| writer.delete_source(&former))?;
        }
        Ok(())
    }
}

/// A record may have had more parts than it has now, or fewer. The first of its shapes takes the place of them all.
fn delete_parts(shape: &Shape, writer: &mut Writer) -> Result<()> {
    let index = writer.before().clone();
    let parts = |metadata: &Metadata| match metadata.get("parts") {
        Some(&Value::Integer(parts)) => parts,
        _ => 1,
    };
    let key = shape.id.strip_suffix("#0").filter(|_| parts(&shape.metadata) > 1).unwrap_or(&shape.id);
    let count = index.get(&format!("{key}#0"))?.map_or(0, |first| parts(&first.metadata));
    let numbered = (0..count).take_while(|_| count > 1).map(|part| format!("{key}#{part}"));
    for id in numbered.chain((key != shape.id).then(|| key.to_owned())) {
        if index.get(&id)?.is_some() {
            writer.delete(&id)?;
        }
    }
    Ok(())
}
