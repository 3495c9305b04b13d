//! Pictures: label masks, silhouettes and photographs.
//!
//! `decode` gives a file's pages as it declares them, and `find` tells what each shows. Every edge is followed by
//! `trace`, and `placement` takes it to the coordinates that are stored.

mod decode;
mod distance;
mod find;
mod ink;
mod labels;
mod options;
mod photograph;
mod pixels;
mod placement;
mod plane;
mod polygon;
mod preview;
mod silhouette;
mod split;
mod staircase;
mod stencil;
mod trace;
mod view;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

pub(super) use decode::check_size;
pub(super) use options::{COLUMNS, Options};
pub use preview::{Preview, Traced};

use super::Objects;
use super::record::{Key, Part, Record};
use super::sink::{Reader, Sink};
use super::source::Source;
use crate::Result;
use decode::{Pages, Picture};
use find::{Found, Kind, Wanted};
use placement::Placement;
use plane::{Plane, Window};
use watch::Watch;

pub(super) struct PictureReader {
    pub objects: Objects,
    pub options: Options,
}

/// What is kept of a picture once its pixels are gone.
struct Page {
    found: Found,
    placement: Placement,
    thumbnail: Option<Vec<u8>>,
}

impl Reader for PictureReader {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        let is_stopped = sink.stop_signal();
        let watch = Watch { is_stopped: &is_stopped };
        let mut pages = Pages::open(source.open()?, watch).map_err(|cause| watch.error(source, cause))?;
        for number in 0..pages.count {
            sink.frame = (pages.count > 1).then_some(number);
            let failure = |cause: String| match sink.frame {
                Some(frame) => watch.error(source, format!("frame {frame}: {cause}")),
                None => watch.error(source, cause),
            };
            let picture = pages.next_page().map_err(|cause| failure(cause.to_string()))?;
            let page = self.look_at(picture, sink, watch).map_err(failure)?;
            self.push(page, source, sink)?;
        }
        Ok(())
    }
}

impl PictureReader {
    /// A mask or a grey picture from an array, row after row. `load` is called only if the size is within the limit.
    pub fn read_values(
        &self,
        [width, height]: [usize; 2],
        load: impl FnOnce() -> Result<Vec<f64>>,
        source: &Source,
        sink: &mut Sink,
    ) -> Result<()> {
        let is_stopped = sink.stop_signal();
        let watch = Watch { is_stopped: &is_stopped };
        let [width, height] = [width, height].map(|side| side.try_into().unwrap_or(u32::MAX));
        let share = decode::admit(width, height, std::mem::size_of::<f64>(), watch)
            .map_err(|cause| watch.error(source, cause))?;
        let picture = Picture::from_values(width, height, load()?.iter().copied());
        let page = self.look_at(picture, sink, watch).map_err(|cause| watch.error(source, cause))?;
        drop(share);
        self.push(page, source, sink)
    }

    /// The picture's share of memory is given back here, before the sink starts work that may wait for another.
    fn look_at(&self, mut picture: Picture, sink: &Sink, watch: Watch) -> Result<Page, String> {
        let thumbnail = sink.wants_previews().then(|| preview::thumbnail(&picture)).transpose()?;
        let placement = Placement::of(&picture, &self.options)?;
        if placement.window != picture.pixels.whole() {
            picture.crop(placement.window);
        }
        let wanted = Wanted {
            objects: self.objects,
            background: self.options.background,
            pick: self.options.pick.map(|pick| placement.traced_point(pick)).transpose()?,
            split: self.options.split,
            runners_up: sink.wants_previews(),
            is_in_stack: sink.frame.is_some(),
        };
        let mut found = find::objects(&mut picture, wanted, watch)?;
        if let Some([x, y]) = self.options.pick.filter(|_| found.objects.is_empty() && sink.frame.is_none()) {
            return Err(format!("nothing stands out at the pick, {x},{y}"));
        }
        // An upright plane is traced in this order anyway.
        if found.kind == Kind::Photograph || self.options.split || !placement.is_upright() {
            placement.sort(&mut found.objects);
        }
        Ok(Page { found, placement, thumbnail })
    }

    fn push(&self, page: Page, source: &Source, sink: &mut Sink) -> Result<()> {
        let Page { found, placement, thumbnail } = page;
        let name =
            sink.frame.map_or_else(|| source.name.to_string(), |frame| format!("{}#{frame}", source.name));
        if let Some(thumbnail) = thumbnail {
            sink.show(Preview::new(name.clone(), thumbnail, &found, placement, self.objects == Objects::All));
        }
        if !found.objects.is_empty() || sink.summary.files.is_empty() {
            sink.read_as(found.kind.name());
        }
        if found.objects.is_empty() {
            let why = if self.options.pick.is_some() { "nothing at the pick" } else { "a blank image" };
            sink.summary.pass_over(name, why);
            return Ok(());
        }
        sink.summary.objects += found.rivals;
        sink.summary.furniture += found.furniture;
        for doubt in found.objects.iter().filter_map(|object| object.doubt).collect::<BTreeSet<_>>() {
            sink.summary.doubt(&name, doubt);
        }

        let mut records = BTreeMap::<Option<u32>, Vec<Part>>::new();
        for object in &found.objects {
            let label = (found.kind == Kind::Labels).then_some(object.class);
            records.entry(label).or_default().push(placement.part(object));
        }
        for (label, parts) in records {
            let mut record = Record { key: label.map_or(Key::File, Key::Value), ..Record::default() };
            record
                .metadata
                .extend(label.or(found.value).map(|value| ("value".to_owned(), i64::from(value).into())));
            record.metadata.extend(self.options.scale.map(|scale| ("scale".to_owned(), scale.into())));
            sink.push_traced(record, parts, &placement.coordinates())?;
        }
        Ok(())
    }
}

/// The objects of a mask from another format, whose pixels are 0 or 1, row after row.
pub(super) fn parts_of_mask(width: usize, values: Vec<u8>) -> Result<Vec<Part>, String> {
    let mask = Plane { width, values };
    let placement = Placement::plain(Window::whole(width, mask.height()));
    Ok(trace::labelled(&mask, Watch::NONE)?.iter().map(|object| placement.part(object)).collect())
}

/// The same for an image file, in which whatever is not black is the mask.
pub(super) fn parts_of_mask_file(bytes: Vec<u8>) -> Result<Vec<Part>, String> {
    let picture = Pages::open(Cursor::new(bytes), Watch::NONE).and_then(|mut pages| pages.next_page());
    let picture = picture.map_err(|cause| cause.to_string())?;
    let mask = picture.pixels.map(|colour, _| u8::from(colour != [0; 3]));
    parts_of_mask(mask.width, mask.values)
}

/// A picture's width and height as it is seen, from its header alone.
pub(super) fn size_of(source: &Source) -> Result<[u32; 2]> {
    use image::ImageDecoder;
    use image::metadata::Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};

    let reader = image::ImageReader::new(std::io::BufReader::new(source.open()?)).with_guessed_format();
    let mut decoder =
        reader.map_err(|error| source.error(error))?.into_decoder().map_err(|error| source.error(error))?;
    let (width, height) = decoder.dimensions();
    Ok(match decoder.orientation().map_err(|error| source.error(error))? {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => [height, width],
        _ => [width, height],
    })
}
