//! From the inputs that a user gives to the things to read in them, each with its name and label.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use walkdir::{DirEntry, WalkDir};

use super::format::{Ending, UNKNOWN};
use super::source::Source;
use super::{Array, Format, Input, Inputs, Summary};
use crate::error::At;
use crate::index::StoredSource;
use crate::shape::Origin;
use crate::{Error, Index, Result};

/// The name of the source that `-` stands for.
pub(super) const STANDARD_INPUT: &str = "stdin";

const NAME_IS_NOT_UTF8: &str = "its name is not UTF-8, and so cannot be an id; rename it";

/// One thing to read.
#[derive(Clone)]
pub(super) struct Item<'a> {
    pub source: Source,
    pub kind: Kind<'a>,
    /// The user's word, or else what its ending declares. With neither, its contents tell.
    pub format: Option<Format>,
    /// The subfolder that holds it, if it was found in one.
    pub label: Option<String>,
    /// Whether the user gave it by itself, and not within a folder.
    pub is_listed: bool,
    /// The folder that the user gave, if it was found in one.
    pub folder: Option<Arc<Path>>,
    /// For a file that is to be stored.
    pub whereabouts: Option<Whereabouts>,
}

/// A file's [`Origin`], whose fingerprint waits until the file is read.
#[derive(Clone)]
pub(super) struct Whereabouts {
    place: String,
    reading: usize,
    fingerprint: OnceLock<u32>,
    /// What the index has of it.
    pub stored: Option<StoredSource>,
}

impl Whereabouts {
    pub fn new(place: String, reading: usize, stored: Option<StoredSource>) -> Self {
        Self { place, reading, fingerprint: OnceLock::new(), stored }
    }
}

impl<'a> Item<'a> {
    fn listed(source: Source, kind: Kind<'a>, format: Option<Format>) -> Self {
        Self { source, kind, format, label: None, is_listed: true, folder: None, whereabouts: None }
    }

    /// Takes a word on the format of all the files in a folder.
    pub fn read_as(&mut self, told: Option<Format>) {
        self.format = format_of(Ending::of(&self.source.name), told, false).unwrap_or(told);
    }

    pub fn take_fingerprint(&self) -> Result<()> {
        if let Some(whereabouts) = &self.whereabouts {
            _ = whereabouts.fingerprint.set(self.source.fingerprint()?);
        }
        Ok(())
    }

    /// Once the fingerprint is taken.
    pub fn origin(&self) -> Option<Origin> {
        let Whereabouts { place, reading, fingerprint, .. } = self.whereabouts.as_ref()?;
        Some(Origin { place: place.clone(), reading: *reading, fingerprint: *fingerprint.get()? })
    }
}

/// Items that are read with the same options.
pub(super) struct Group<'a> {
    pub options: Inputs,
    pub items: Vec<Item<'a>>,
}

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    /// The source is a file, or stands for one, and its name starts the ids.
    File,
    /// The source is empty.
    Array(&'a dyn Array),
    /// The source is GeoJSON that a program made of its geometries, which were on this map.
    Geometry(Option<&'a str>),
    /// The source is a GeoJSON document with no name.
    GeoJson,
    /// The source is a table with no name.
    Table,
}

/// The items, and the errors of those that cannot even be named.
#[derive(Default)]
pub(super) struct Listing<'a> {
    pub items: Vec<Item<'a>>,
    pub damaged: Vec<Error>,
    pub summary: Summary,
    /// What the path in hand was typed relative to, if not to this process's own folder.
    current_folder: Option<&'a Path>,
}

impl<'a> Listing<'a> {
    /// `format` is the user's word on what the inputs are.
    pub fn of(inputs: &[Input<'a>], format: Option<Format>) -> Result<Self> {
        let mut listing = Self { summary: Summary::detailed(), ..Self::default() };
        for (number, input) in inputs.iter().enumerate() {
            let name = |noun: &str| {
                if inputs.len() == 1 { format!("the {noun}") } else { format!("{noun} {number}") }
            };
            let (source, kind, format) = match *input {
                Input::Path(path) if path == Path::new("-") => {
                    if format.is_none() {
                        let cause = "it has no name to tell its format";
                        return Err(Error::undecided("standard input", cause, "format", &["FORMAT"]));
                    }
                    (Source::spool(STANDARD_INPUT, std::io::stdin().lock())?, Kind::File, format)
                }
                Input::Path(path) => {
                    listing.walk(path, format, inputs.len() == 1)?;
                    continue;
                }
                Input::PathFrom { folder, path } => {
                    listing.current_folder = path.is_relative().then_some(folder);
                    listing.walk(&folder.join(path), format, inputs.len() == 1)?;
                    listing.current_folder = None;
                    continue;
                }
                Input::Bytes { name, bytes } => {
                    let declared =
                        format_of(Ending::of(name), format, true).map_err(|why| Error::input(name, why))?;
                    (Source::from_bytes(name, bytes), Kind::File, declared)
                }
                Input::Array(array) => (Source::from_bytes(name("array"), []), Kind::Array(array), format),
                Input::Table(text) => {
                    (Source::from_bytes(name("table"), text.as_bytes()), Kind::Table, format)
                }
                Input::Geometry { geojson, crs } => {
                    (Source::from_bytes(name("geometry"), geojson.as_bytes()), Kind::Geometry(crs), None)
                }
                Input::GeoJson(text) => {
                    (Source::from_bytes(name("GeoJSON"), text.as_bytes()), Kind::GeoJson, None)
                }
            };
            listing.items.push(Item::listed(source, kind, format));
        }
        Ok(listing)
    }

    /// Folders are read recursively in sorted order, but for hidden entries and indexes.
    fn walk(&mut self, root: &Path, format: Option<Format>, is_only_input: bool) -> Result<()> {
        let shared_root = Arc::from(root);
        let mut entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    self.pass_over_link(error, root, is_only_input)?;
                    continue;
                }
            };
            let path = entry.path();
            let is_folder = entry.file_type().is_dir();
            let is_listed = entry.depth() == 0;
            let ending = Ending::of(&entry.file_name().to_string_lossy());
            let declared = if !is_listed && entry.file_name().as_encoded_bytes().starts_with(b".") {
                Err("hidden")
            } else if is_folder && Index::exists(path) {
                Err("an index, not a folder of shapes")
            } else if is_folder || (ending == Ending::Sidecar && has_shapefile(path)) {
                // A shell's `*` names a shapefile's every part, so those are no mistake.
                continue;
            } else if !entry.file_type().is_file() {
                Err("not a regular file")
            } else {
                format_of(ending, format, is_listed)
            };
            match declared {
                Ok(format) => self.add_file(&entry, format, &shared_root)?,
                Err(why) if is_listed && (is_only_input || !entry.file_type().is_file()) => {
                    return Err(Error::input(shown(path), why));
                }
                Err(why) => {
                    self.summary.pass_over(shown(path), why);
                    self.summary.listed_without_shape.extend(is_listed.then(|| shown(path)));
                    if is_folder {
                        entries.skip_current_dir();
                    }
                }
            }
        }
        Ok(())
    }

    fn add_file(&mut self, entry: &DirEntry, format: Option<Format>, root: &Arc<Path>) -> Result<()> {
        let path = entry.path();
        let typed = self.current_folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        let Some(name) = typed.to_str() else {
            self.damaged.push(Error::input(shown(path), NAME_IS_NOT_UTF8));
            return Ok(());
        };
        let folder = path.parent().and_then(Path::file_name).filter(|_| entry.depth() > 1);
        self.items.push(Item {
            source: Source::file(path, without_dot(name))?,
            kind: Kind::File,
            format,
            label: folder.map(|name| name.to_string_lossy().into()),
            is_listed: entry.depth() == 0,
            folder: (entry.depth() > 0).then(|| root.clone()),
            whereabouts: None,
        });
        Ok(())
    }

    /// Passes over a link that leads nowhere, or to a folder that is already being read. Other errors stand.
    fn pass_over_link(&mut self, error: walkdir::Error, root: &Path, is_only_input: bool) -> Result<()> {
        let path = error.path().unwrap_or(root).to_owned();
        let is_listed = error.depth() == 0;
        let Some(cause) = error.into_io_error() else { return Ok(()) };
        let is_dangling = path.is_symlink() && cause.kind() != std::io::ErrorKind::PermissionDenied;
        if !is_dangling || (is_listed && is_only_input) {
            return Err(cause).at(&path);
        }
        self.summary.pass_over(shown(&path), "a link that leads nowhere");
        self.summary.listed_without_shape.extend(is_listed.then(|| shown(&path)));
        Ok(())
    }
}

/// Within a folder, the user's word is for the files whose endings declare nothing.
fn format_of(ending: Ending, told: Option<Format>, is_listed: bool) -> Result<Option<Format>, &'static str> {
    let tells_of_arrays = matches!(told, Some(Format::Series | Format::Outlines | Format::Picture));
    match ending {
        _ if is_listed && told.is_some() => Ok(told),
        Ending::Declares(Format::Npy) if tells_of_arrays => Ok(told),
        Ending::Declares(format) => Ok(Some(format)),
        Ending::Text => Ok(told),
        Ending::Sidecar => Err("part of a shapefile, which is read through its .shp"),
        Ending::Unread(advice) => Err(advice),
        Ending::Unknown if is_listed => Ok(None),
        Ending::Unknown => Err(UNKNOWN),
    }
}

fn has_shapefile(sidecar: &Path) -> bool {
    ["shp", "SHP"].iter().any(|ending| sidecar.with_extension(ending).exists())
}

/// Whether a file of this name would be read, in a folder of inputs.
pub(crate) fn may_hold_shapes(path: &Path) -> bool {
    format_of(Ending::of(&path.to_string_lossy()), None, false).is_ok()
}

/// A path for a message, with any bytes that are not UTF-8 spelled out.
fn shown(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    let name: String =
        chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect();
    without_dot(&name).to_owned()
}

fn without_dot(mut name: &str) -> &str {
    while let Some(rest) = name.strip_prefix("./") {
        name = rest.trim_start_matches('/');
    }
    name
}
