//! Writes an index's shapes out: signatures as `.npy` or CSV, outlines as GeoJSON.

use std::io::{self, Write};
use std::path::Path;

use npyz::WriterBuilder;
use serde_json::{Value as Json, json};

use super::Destination;
use crate::error::At;
use crate::input::signed_area;
use crate::text::spreadsheet_text;
use crate::{Crs, Error, Outline, Result, Snapshot, StoredShape, Units};

/// Writes every shape of a snapshot, in the order in which they were added, and returns how many.
///
/// The name's ending chooses the format: `.npy` or `.csv` for signatures, `.geojsonl` (a feature a line) or
/// `.geojson` for outlines. The file appears whole or not at all, in the place of any that has its name,
/// unless the index was made from that.
pub fn export(snapshot: &Snapshot, path: impl AsRef<Path>) -> Result<usize> {
    let path = path.as_ref();
    let write: fn(&Snapshot, &Path, &mut dyn Write) -> Result<()> =
        match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
            "npy" => write_npy,
            "csv" => write_csv,
            "geojsonl" | "geojsons" | "jsonl" | "ndjson" => write_feature_lines,
            "geojson" | "json" => write_collection,
            _ => {
                return Err(Error::Usage(format!(
                    "{}: the name must end in .npy, .csv, .geojsonl or .geojson",
                    path.display()
                )));
            }
        };
    Destination::new(path)?.apart_from_sources(snapshot)?.write(|out| write(snapshot, path, out))?;
    Ok(snapshot.len())
}

fn write_npy(snapshot: &Snapshot, path: &Path, out: &mut dyn Write) -> Result<()> {
    let info = snapshot.info();
    let shape = [Some(info.shapes), info.channels.filter(|&channels| channels > 1), info.length.or(Some(0))];
    let shape: Vec<u64> = shape.into_iter().flatten().map(|size| size as u64).collect();
    match &info.offsets {
        None => write_rows(snapshot, &shape, path, out, |series| series),
        Some(offsets) => write_rows(snapshot, &shape, path, out, |series| with_offsets(&series, offsets)),
    }
}

fn write_rows<T: npyz::AutoSerialize>(
    snapshot: &Snapshot,
    shape: &[u64],
    path: &Path,
    out: &mut dyn Write,
    row_of: impl Fn(Vec<f32>) -> Vec<T>,
) -> Result<()> {
    let mut array =
        npyz::WriteOptions::<T>::new().default_dtype().shape(shape).writer(out).begin_nd().at(path)?;
    for stored in snapshot.shapes() {
        array.extend(row_of(stored?.series)).at(path)?;
    }
    array.finish().at(path)
}

/// A raw series as it was given, which takes `f64`.
fn with_offsets(series: &[f32], offsets: &[f64]) -> Vec<f64> {
    let channels = series.chunks(series.len() / offsets.len()).zip(offsets);
    channels
        .flat_map(|(channel, offset)| channel.iter().map(move |&value| f64::from(value) + offset))
        .collect()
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
        let names = (spreadsheet_text(&id), label.as_deref().map(spreadsheet_text));
        let written = match &info.offsets {
            None => table.serialize((names, series)),
            Some(offsets) => table.serialize((names, with_offsets(&series, offsets))),
        };
        written.map_err(io::Error::from).at(path)?;
    }
    table.flush().at(path)
}

/// Each feature names the map, since there is no collection to do so.
fn write_feature_lines(snapshot: &Snapshot, path: &Path, out: &mut dyn Write) -> Result<()> {
    for stored in snapshot.shapes() {
        serde_json::to_writer(&mut *out, &feature(stored?, None)?).map_err(io::Error::from).at(path)?;
        writeln!(out).at(path)?;
    }
    Ok(())
}

fn write_collection(snapshot: &Snapshot, path: &Path, out: &mut dyn Write) -> Result<()> {
    let crs = snapshot.crs();
    let member =
        crs.as_ref().and_then(crs_member).map(|member| format!("\"crs\":{member},")).unwrap_or_default();
    write!(out, "{{\"type\":\"FeatureCollection\",{member}\"features\":[").at(path)?;
    for (index, stored) in snapshot.shapes().enumerate() {
        out.write_all(if index == 0 { b"\n" } else { b",\n" }).at(path)?;
        serde_json::to_writer(&mut *out, &feature(stored?, crs.as_ref())?)
            .map_err(io::Error::from)
            .at(path)?;
    }
    out.write_all(b"\n]}\n").at(path)
}

/// `of_collection` is the map that the collection round it names.
fn feature(stored: StoredShape, of_collection: Option<&Crs>) -> Result<Json> {
    let StoredShape { id, label, mut metadata, outline, .. } = stored;
    let Some(Outline { points, holes, frame, crs, units, .. }) = outline else {
        return Err(Error::input(&id, "this is a series, and has no outline; export to .npy or .csv"));
    };
    // GeoJSON closes each ring, and has holes run against the outer one.
    let is_anticlockwise = runs_anticlockwise(&points);
    let mut rings = vec![points];
    for mut hole in holes {
        if runs_anticlockwise(&hole) == is_anticlockwise {
            hole.reverse();
        }
        rings.push(hole);
    }
    for ring in &mut rings {
        ring.extend(ring.first().copied());
    }
    metadata.extend(label.map(|label| ("label".to_owned(), label.into())));
    let mut feature = json!({"type": "Feature", "id": id, "ridx_coordinates": frame.to_string()});
    if let Some(units) = units.filter(|&units| units != Units::Metres) {
        feature["ridx_units"] = units.to_string().into();
    }
    if let Some(member) = crs.filter(|crs| Some(crs) != of_collection).as_ref().and_then(crs_member) {
        feature["crs"] = member;
    }
    feature["properties"] = json!(metadata);
    feature["geometry"] = json!({"type": "Polygon", "coordinates": rings});
    Ok(feature)
}

fn runs_anticlockwise(ring: &[[f64; 2]]) -> bool {
    signed_area(ring) > 0.0
}

/// As GeoJSON had it before its standard, and as GDAL still reads it. WGS 84 needs none.
fn crs_member(crs: &Crs) -> Option<Json> {
    let text = crs.to_string();
    let name =
        text.strip_prefix("EPSG:").map_or(text.clone(), |code| format!("urn:ogc:def:crs:EPSG::{code}"));
    (*crs != Crs::wgs_84()).then(|| json!({"type": "name", "properties": {"name": name}}))
}
