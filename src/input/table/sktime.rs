//! sktime's `.ts`: a header of `@` lines, then a series a line, with colons between channels and label.

use crate::input::record::Record;
use crate::input::sink::Sink;
use crate::input::table::cells::{Numbers, class};
use crate::input::text::Text;
use crate::{Geometry, Result};

pub(in crate::input) fn recognises(sample: &str) -> bool {
    let has = |tag: &str| {
        sample.lines().any(|line| {
            line.trim_start().get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag))
        })
    };
    has("@data") && !has("@attribute")
}

pub(in crate::input) fn read(mut text: Text, sink: &mut Sink) -> Result<()> {
    let (file, mut has_label) = (sink.file, false);
    while let Some((position, line)) = text.next_line()? {
        match line.to_ascii_lowercase().split_whitespace().take(2).collect::<Vec<_>>()[..] {
            ["@data", ..] => break,
            ["@classlabel" | "@targetlabel", "true"] => has_label = true,
            ["@timestamps", "true"] => {
                return Err(file.error_at(position, "ridx reads evenly spaced series, without timestamps"));
            }
            _ => {}
        }
    }
    sink.read_as("sktime series");
    while let Some((position, line)) = text.next_line()? {
        if line.starts_with('#') {
            continue;
        }
        let error = |cause: String| file.error_at(position, cause);
        let (mut record, mut channels) = (Record::at(position), line.split(':').collect::<Vec<_>>());
        record.label = channels.pop_if(|_| has_label).map(|label| class(label.trim()));
        let lengths = || channels.iter().map(|channel| channel.split(',').count());
        if channels.is_empty() || lengths().min() != lengths().max() {
            return Err(error(
                "a line needs channels of one length, and then its label if the header promises one"
                    .to_owned(),
            ));
        }
        let cells = channels.iter().flat_map(|channel| channel.split(',')).enumerate();
        let values = cells
            .map(|(column, cell)| Numbers::default().require(cell.trim(), column))
            .collect::<Result<_, _>>();
        sink.push(record, Geometry::Series { values: values.map_err(error)?, channels: channels.len() })?;
    }
    Ok(())
}
