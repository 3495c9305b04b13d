//! How far apart two copies of one outline lie, for each signature and metric.

use crate::{Query, Result, Signature, Snapshot};

/// Under `detailed` and `multiscale`, the Euclidean distance of a copy, at any length.
const DETAILED_DISTANCE: f64 = 0.055;
const MULTISCALE_DISTANCE: f64 = 0.04;

/// Under `radius`, what one value of a copy differs by, as a root mean square.
const RADIUS_DIFFERENCE: f64 = 0.015;

/// The same under `zscore` and `raw`, as a share of a typical shape's standard deviation.
const DEVIATION_SHARE: f64 = 0.05;

/// The largest of many differences is about this many times their root mean square.
const LARGEST_PER_RMS: f64 = 3.0;

/// Their mean size is about this share of it.
const MEAN_PER_RMS: f64 = 0.8;

/// About how many shapes a typical deviation is taken from.
const SAMPLE: usize = 100;

impl Query<'_> {
    /// The distance within which two shapes are, as a rule, one outline drawn or scanned twice.
    pub fn copy_radius(&self) -> Result<f64> {
        let info = self.snapshot().info();
        let values =
            (info.length.unwrap_or(1) * (info.channels.unwrap_or(1) + info.traits.unwrap_or(0))) as f64;
        let rms_difference = match info.signature {
            Some(Signature::Detailed) => DETAILED_DISTANCE / values.sqrt(),
            Some(Signature::Multiscale) => MULTISCALE_DISTANCE / values.sqrt(),
            Some(Signature::Radius) => RADIUS_DIFFERENCE,
            Some(Signature::Raw) => DEVIATION_SHARE * median_deviation(self.snapshot())?,
            _ => DEVIATION_SHARE,
        };
        let p = info.metric.p();
        let distance = rms_difference * values.powf(p.recip()).max(LARGEST_PER_RMS);
        Ok(if p < 2.0 { distance * MEAN_PER_RMS } else { distance })
    }
}

fn median_deviation(snapshot: &Snapshot) -> Result<f64> {
    let length = snapshot.length().unwrap_or(1);
    let points = length * snapshot.info().channels.unwrap_or(1);
    let mut deviations = Vec::new();
    for address in snapshot.addresses().into_iter().step_by(snapshot.len() / SAMPLE + 1) {
        let series = &snapshot.series_at(address)?[..points];
        let squares: f64 = series.chunks(length).map(squares_about_mean).sum();
        deviations.push((squares / series.len() as f64).sqrt());
    }
    deviations.sort_by(f64::total_cmp);
    Ok(deviations.get(deviations.len() / 2).copied().unwrap_or(0.0))
}

fn squares_about_mean(channel: &[f32]) -> f64 {
    let values = channel.iter().map(|&value| f64::from(value));
    let mean = values.clone().sum::<f64>() / channel.len() as f64;
    values.map(|value| (value - mean).powi(2)).sum()
}
