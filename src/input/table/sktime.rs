//! sktime's `.ts`: a header of `@` lines, then a series a line, with colons between channels and label.

use super::cells::{Numbers, class, is_missing};
use super::series::stretched;
use crate::Result;
use crate::input::record::Record;
use crate::input::sink::{Reader, Sink};
use crate::input::source::Source;
use crate::input::text::Text;

pub(in crate::input) struct SktimeReader {
    /// Of the series in the index that the file is for.
    pub length: Option<usize>,
}

pub(in crate::input) fn is_sktime(start: &str) -> bool {
    let has = |tag: &str| {
        start
            .lines()
            .any(|line| line.trim_start().get(..tag.len()).is_some_and(|word| word.eq_ignore_ascii_case(tag)))
    };
    has("@data") && !has("@attribute")
}

impl Reader for SktimeReader {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        let mut text = Text::open(source)?;
        let has_label = read_header(&mut text)?;
        sink.read_as("sktime series");
        while let Some((position, line)) = text.next_line()? {
            if line.starts_with('#') {
                continue;
            }
            let error = |cause: String| source.error_at(position, cause);
            let mut channels: Vec<&str> = line.split(':').collect();
            let mut record = Record::at(position);
            record.label = channels.pop_if(|_| has_label).map(|label| class(label.trim()));
            let lengths = || channels.iter().map(|channel| channel.split(',').count());
            let Some(full) = lengths().min().filter(|&shortest| Some(shortest) == lengths().max()) else {
                return Err(error(
                    "a line needs channels of one length, and then its label if the header promises one"
                        .to_owned(),
                ));
            };
            let mut values = Vec::new();
            for channel in &channels {
                let padding = channel.rsplit(',').take_while(|cell| is_missing(cell.trim())).count();
                let cells = channel.split(',').take(full - padding).zip(values.len()..);
                let own = cells.map(|(cell, column)| Numbers::WITH_POINTS.require(cell.trim(), column));
                let mut own = own.collect::<Result<Vec<_>, _>>().map_err(error)?;
                if padding > 0 {
                    own = stretched(
                        &own,
                        if channels.len() == 1 { self.length.unwrap_or(full) } else { full },
                        &source.place(Some(position)),
                        sink,
                    );
                }
                values.extend(own);
            }
            sink.push_series(record, values, channels.len())?;
        }
        Ok(())
    }
}

/// Returns whether each line ends in a label.
fn read_header(text: &mut Text) -> Result<bool> {
    let mut has_label = false;
    while let Some((position, line)) = text.next_line()? {
        match line.to_ascii_lowercase().split_whitespace().take(2).collect::<Vec<_>>()[..] {
            ["@data", ..] => break,
            ["@classlabel" | "@targetlabel", "true"] => has_label = true,
            ["@timestamps", "true"] => {
                return Err(text
                    .source
                    .error_at(position, "ridx reads evenly spaced series, without timestamps"));
            }
            _ => {}
        }
    }
    Ok(has_label)
}
