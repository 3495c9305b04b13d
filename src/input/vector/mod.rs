//! Maps, drawings and annotations.

pub(super) mod coco;
pub(super) mod geojson;
pub(super) mod json;
pub(super) mod locate;
pub(super) mod shapefile;
pub(super) mod svg;
pub(super) mod tps;
