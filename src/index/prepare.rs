//! The work on a new shape that needs no turn at the writer: its signature, its measures and its id's look-up.

use std::sync::Arc;

use super::ids::{IdHash, IdSet};
use super::snapshot::find_live;
use super::space::{Measures, Space};
use crate::codec::polynomial;
use crate::segment::Segment;
use crate::shape::{Measured, Recipe};
use crate::storage::Manifest;
use crate::{Polynomial, Result, RowAddress, Shape, Value};

/// All that can be worked out about a new shape without changing the writer, and so on any thread.
pub(super) struct Prepared {
    pub measured: Measured,
    pub measures: Option<Measures>,
    pub polynomial: Vec<f32>,
    pub id_hash: IdHash,
    /// The live row that has the same id.
    pub same_id: Option<RowAddress>,
}

/// What a thread needs of the writer to prepare shapes.
pub(super) struct Preparer<'a> {
    pub recipe: Recipe,
    pub space: &'a Space,
    pub manifest: &'a Manifest,
    pub segments: &'a [Arc<Segment>],
    pub staged_ids: &'a IdSet,
}

impl Preparer<'_> {
    pub fn prepare(&self, shape: &Shape) -> Result<Prepared> {
        for (name, value) in &shape.metadata {
            if matches!(value, Value::Number(number) if !number.is_finite()) {
                return Err(shape.error(format!("the field {name:?} is {value}; a number must be finite")));
            }
        }
        let measured = self.space.apply(self.recipe, self.manifest.projection(), shape)?;
        if let Some(rounding) = measured.ruinous_rounding {
            return Err(shape.error(format!(
                "the raw signature keeps about seven digits, and would move these values by {rounding:.1e}, which is \
                 much for how little they vary; scale or centre all series alike, or use the zscore signature"
            )));
        }
        let outline = shape.geometry.outline().zip(measured.outline.as_ref());
        let measures = outline.map(|(outline, measured)| self.space.measure(outline, &measured.contour));
        let readers = self.segments.iter().map(|segment| segment.reader(None));
        let same_id = find_live(readers, &self.manifest.segments, &shape.id)?;
        let mut words = Vec::new();
        if let Some(degree) = self.manifest.settings.degree {
            let fitted = Polynomial::of(&*shape.outline_for_polynomial(self.recipe.trim)?, degree)
                .map_err(|cause| shape.error(cause))?;
            words = polynomial::encode(&fitted);
        }
        Ok(Prepared {
            measured,
            measures,
            polynomial: words,
            id_hash: self.staged_ids.hash(&shape.id),
            same_id,
        })
    }
}
