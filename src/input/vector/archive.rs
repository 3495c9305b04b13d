//! Zips: of shapefiles, as maps are downloaded, and of ROIs, as ImageJ's manager saves them.

use std::collections::HashMap;
use std::io::Read;

use zip::ZipArchive;

use super::roi;
use super::shapefile::{Layer, ShapefileReader};
use crate::Result;
use crate::input::record::Key;
use crate::input::sink::{Reader, Sink};
use crate::input::source::{Source, Stream};

/// The most bytes in a member, which is as large as any part of a shapefile can be.
const LARGEST_MEMBER: u64 = 4 << 30;

pub(in crate::input) struct ZipReader<'a> {
    pub shapefiles: ShapefileReader,
    pub layer: Option<&'a str>,
}

impl Reader for ZipReader<'_> {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        let mut archive = Archive::open(source)?;
        let mut layers = archive.stems_of("shp");
        let rois = archive.stems_of("roi");
        if layers.is_empty() && rois.is_empty() {
            return sink.stray("a zip with no shapefile or ImageJ ROI; unpack it");
        }
        let has_several = layers.len() > 1;
        if let Some(wanted) = self.layer.filter(|_| !layers.is_empty()) {
            let known = layers.iter().map(|stem| last_part(stem)).collect::<Vec<_>>().join(", ");
            layers
                .retain(|stem| [stem, last_part(stem)].iter().any(|name| name.eq_ignore_ascii_case(wanted)));
            if layers.is_empty() {
                return Err(source.error(format!("it has no layer {wanted:?}; it has: {known}")));
            }
        }
        for stem in layers {
            let mut part = |ending: &str| archive.member(&stem, ending);
            let shp = part("shp")?.expect("a layer is known by its .shp");
            let name = has_several.then(|| last_part(&stem).to_owned());
            self.shapefiles.read_layer(
                &Layer {
                    shp,
                    shx: part("shx")?,
                    dbf: part("dbf")?,
                    prj: part("prj")?,
                    cpg: part("cpg")?,
                    name,
                },
                sink,
            )?;
        }
        for stem in rois {
            let member = archive.member(&stem, "roi")?.expect("it was listed");
            roi::read(&member, Key::Own(last_part(&stem).to_owned()), sink)?;
        }
        Ok(())
    }
}

struct Archive<'a> {
    source: &'a Source,
    zip: ZipArchive<Box<dyn Stream>>,
    /// In the zip's order, without hidden members.
    names: Vec<String>,
    /// By a name in lower case.
    numbers: HashMap<String, usize>,
}

impl<'a> Archive<'a> {
    fn open(source: &'a Source) -> Result<Self> {
        let zip = ZipArchive::new(source.open()?).map_err(|error| source.error(error))?;
        let mut archive = Self { source, zip, names: Vec::new(), numbers: HashMap::new() };
        for (number, name) in archive.zip.file_names().enumerate() {
            let name = name.map_err(|error| source.error(error))?;
            // A Mac adds a hidden twin of each file.
            if !last_part(&name).starts_with('.') {
                archive.numbers.insert(name.to_lowercase(), number);
                archive.names.push(name.into_owned());
            }
        }
        Ok(archive)
    }

    fn stems_of(&self, ending: &str) -> Vec<String> {
        let split = self.names.iter().filter_map(|name| name.rsplit_once('.'));
        split.filter(|(_, own)| own.eq_ignore_ascii_case(ending)).map(|(stem, _)| stem.to_owned()).collect()
    }

    fn member(&mut self, stem: &str, ending: &str) -> Result<Option<Source>> {
        let Some(&number) = self.numbers.get(&format!("{stem}.{ending}").to_lowercase()) else {
            return Ok(None);
        };
        let name = format!("{}/{stem}.{ending}", self.source.name);
        let member = self.zip.by_index(number).map_err(|error| crate::Error::input(&name, error))?;
        let size = member.size();
        if size > LARGEST_MEMBER {
            return Err(crate::Error::input(
                name,
                format!("it unpacks to {size} bytes, and ridx reads up to {LARGEST_MEMBER}"),
            ));
        }
        // One byte more lets the reader reach its end, where it checks the member's CRC.
        Source::spool(&name, member.take(size + 1)).map(Some)
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
