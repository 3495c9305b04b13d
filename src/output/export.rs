//! Writes an index's shapes out: signatures as `.npy` or CSV, outlines as GeoJSON.

use std::io::{self, Write};
use std::path::Path;

use npyz::WriterBuilder;
use serde_json::json;

use super::Destination;
use crate::error::At;
use crate::text::spreadsheet_text;
use crate::{Error, Outline, Result, Snapshot, StoredShape};

/// Writes every shape of a snapshot, in the order in which they were added, and returns how many.
///
/// The name's ending chooses the format: `.npy` or `.csv` for signatures, `.geojsonl` (a feature a line) or
/// `.geojson` for outlines. The file appears whole or not at all, in the place of any that has its name.
pub fn export(snapshot: &Snapshot, path: impl AsRef<Path>) -> Result<usize> {
    let path = path.as_ref();
    let write: fn(&Snapshot, &Path, &mut dyn Write) -> Result<()> =
        match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
            "npy" => write_npy,
            "csv" => write_csv,
            "geojsonl" | "geojsons" | "jsonl" | "ndjson" => {
                |snapshot, path, out| write_features(snapshot, path, out, ["", "\n", "\n"])
            }
            "geojson" | "json" => |snapshot, path, out| {
                write_features(
                    snapshot,
                    path,
                    out,
                    ["{\"type\":\"FeatureCollection\",\"features\":[\n", ",\n", "\n]}\n"],
                )
            },
            _ => {
                return Err(Error::Usage(format!(
                    "{}: the name must end in .npy, .csv, .geojsonl or .geojson",
                    path.display()
                )));
            }
        };
    Destination::new(path)?.apart_from(snapshot.path())?.write(|out| write(snapshot, path, out))?;
    Ok(snapshot.len())
}

fn write_npy(snapshot: &Snapshot, path: &Path, out: &mut dyn Write) -> Result<()> {
    let info = snapshot.info();
    let shape = [Some(info.shapes), info.channels.filter(|&channels| channels > 1), info.length.or(Some(0))];
    let shape: Vec<u64> = shape.into_iter().flatten().map(|size| size as u64).collect();
    let mut array =
        npyz::WriteOptions::<f32>::new().default_dtype().shape(&shape).writer(out).begin_nd().at(path)?;
    for stored in snapshot.shapes() {
        array.extend(stored?.series).at(path)?;
    }
    array.finish().at(path)
}

fn write_csv(snapshot: &Snapshot, path: &Path, out: &mut dyn Write) -> Result<()> {
    let info = snapshot.info();
    let (length, channels) = (info.length.unwrap_or(0), info.channels.unwrap_or(1));
    let column = |index: usize| {
        if channels == 1 { format!("t{index}") } else { format!("c{}t{}", index / length, index % length) }
    };
    let mut table = csv::Writer::from_writer(out);
    let header = ["id", "label"].map(str::to_owned).into_iter().chain((0..channels * length).map(column));
    table.write_record(header).map_err(io::Error::from).at(path)?;
    for stored in snapshot.shapes() {
        let StoredShape { id, label, series, .. } = stored?;
        let row = (spreadsheet_text(&id), label.as_deref().map(spreadsheet_text), series);
        table.serialize(row).map_err(io::Error::from).at(path)?;
    }
    table.flush().at(path)
}

fn write_features(
    snapshot: &Snapshot,
    path: &Path,
    out: &mut dyn Write,
    [start, between, end]: [&str; 3],
) -> Result<()> {
    out.write_all(start.as_bytes()).at(path)?;
    for (index, stored) in snapshot.shapes().enumerate() {
        let StoredShape { id, label, mut metadata, outline, .. } = stored?;
        let Outline { points: mut ring, frame } = outline.ok_or_else(|| {
            Error::input(&id, "this is a series, and has no outline; export to .npy or .csv")
        })?;
        ring.push(ring[0]);
        metadata.extend(label.map(|label| ("label".to_owned(), label.into())));
        let feature = json!({"type": "Feature", "id": id, "ridx_coordinates": frame.to_string(), "properties": metadata, "geometry": {"type": "Polygon", "coordinates": [ring]}});
        out.write_all(if index == 0 { b"" } else { between.as_bytes() }).at(path)?;
        serde_json::to_writer(&mut *out, &feature).map_err(io::Error::from).at(path)?;
    }
    out.write_all(end.as_bytes()).at(path)
}
