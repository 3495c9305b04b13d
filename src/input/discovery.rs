//! From the paths that a user gives to the files in them, each with its name, label and format.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::error::At;
use crate::input::Summary;
use crate::{Error, Index, Position, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Image,
    Npy,
    Svg,
    Shapefile,
    Tps,
    Json,
    /// Told apart by what is in it.
    Text,
}

impl Format {
    fn of(path: &Path, was_named: bool) -> Result<Self, &'static str> {
        Ok(match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
            "png" | "jpg" | "jpeg" | "jfif" | "gif" | "bmp" | "tif" | "tiff" | "webp" => Self::Image,
            "npy" => Self::Npy,
            "svg" => Self::Svg,
            "shp" => Self::Shapefile,
            "tps" => Self::Tps,
            "json" | "geojson" | "geojsonl" | "geojsons" | "jsonl" | "ndjson" => Self::Json,
            "" | "txt" | "csv" | "tsv" | "tab" | "dat" | "xy" | "wkt" | "ts" => Self::Text,
            "dbf" | "shx" | "prj" | "cpg" => return Err(SIDECAR),
            _ if was_named => Self::Text,
            _ => return Err(UNKNOWN),
        })
    }
}

/// Whether a file of this name would be read, in a folder of inputs.
pub(crate) fn may_hold_shapes(path: &Path) -> bool {
    Format::of(path, false).is_ok()
}

pub(super) struct InputFile {
    pub path: PathBuf,
    /// The path as `find` would print it, without a leading `./`.
    pub name: Arc<str>,
    /// The subfolder that holds it, if it was found in one.
    pub label: Option<String>,
    pub format: Format,
    pub bytes: u64,
}

impl InputFile {
    pub fn open(&self) -> Result<File> {
        File::open(&self.path).at(&self.path)
    }

    pub fn error_at(&self, position: Position, cause: impl ToString) -> Error {
        Error::input(format!("{}, {position}", self.name), cause)
    }

    pub fn error(&self, cause: impl ToString) -> Error {
        Error::input(&self.name, cause)
    }
}

pub(super) const UNKNOWN: &str = "not a kind of file that holds shapes";
const SIDECAR: &str = "part of a shapefile, which is read through its .shp";

/// Folders are read recursively in sorted order, but for hidden entries and indexes.
pub(super) fn list(inputs: &[PathBuf], summary: &mut Summary) -> Result<Vec<InputFile>> {
    let mut files = Vec::new();
    for input in inputs {
        let mut entries = WalkDir::new(input).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(input).to_owned();
                    // With no cause, it is a link to a folder that is already being read.
                    error.into_io_error().map_or(Ok(()), |cause| Err(cause).at(&path))?;
                    continue;
                }
            };
            let (path, kind) = (entry.path(), entry.file_type());
            let name = name_of(path);
            let format = match Format::of(path, entry.depth() == 0) {
                _ if entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".") => {
                    Err("hidden")
                }
                _ if kind.is_dir() && Index::exists(path) => Err("an index, not a folder of shapes"),
                _ if kind.is_dir() => continue,
                _ if !kind.is_file() => Err("not a regular file"),
                format => format,
            };
            match format {
                Ok(format) => {
                    let folder = path.parent().and_then(Path::file_name).filter(|_| entry.depth() > 1);
                    let (label, bytes) =
                        (folder.map(|name| name.to_string_lossy().into()), path.metadata().at(path)?.len());
                    files.push(InputFile { path: path.to_owned(), name, label, format, bytes });
                }
                // A shell's `*` names every file, so these are no mistake.
                Err(SIDECAR) if path.with_extension("shp").exists() => {}
                Err(why) if entry.depth() == 0 && (inputs.len() == 1 || !kind.is_file()) => {
                    return Err(Error::input(name, why));
                }
                Err(why) => {
                    summary.pass_over(&name, why);
                    if kind.is_dir() {
                        entries.skip_current_dir();
                    }
                }
            }
        }
    }
    Ok(files)
}

fn name_of(path: &Path) -> Arc<str> {
    let whole = path.to_string_lossy();
    let mut name = &*whole;
    while let Some(rest) = name.strip_prefix("./") {
        name = rest.trim_start_matches('/');
    }
    name.into()
}
