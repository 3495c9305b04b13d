//! Settles whether a file's coordinates are degrees, from what the file says and from their values.

use crate::input::record::{Part, Record};
use crate::input::sink::Sink;
use crate::{Frame, Result};

/// Records are held back until this many points have all fitted on the globe.
const PATIENCE: usize = 1 << 19;

pub(in crate::input) struct Locator<'a, 'b> {
    sink: &'a mut Sink<'b>,
    frame: Option<Frame>,
    /// What coordinates are taken for if they all could be degrees. With `None` the user is asked.
    if_in_range: Option<Frame>,
    is_guessed: bool,
    waiting: Vec<(Record, Vec<Part>)>,
    points: usize,
}

impl<'a, 'b> Locator<'a, 'b> {
    /// `stated` is what the file says of itself.
    pub fn new(sink: &'a mut Sink<'b>, stated: Option<Frame>, if_in_range: Option<Frame>) -> Self {
        Self {
            frame: sink.inputs.coordinates.or(stated),
            sink,
            if_in_range,
            is_guessed: false,
            waiting: Vec::new(),
            points: 0,
        }
    }

    /// Takes the file's word, unless the user has given theirs.
    pub fn state(&mut self, frame: Frame) -> Result<()> {
        self.frame.get_or_insert(frame);
        let too_late = "it says only near its end that its coordinates are not degrees; give --coordinates";
        if self.is_guessed { Err(self.sink.file.error(too_late)) } else { Ok(()) }
    }

    /// Has the user asked, if all the coordinates could be degrees.
    pub fn doubt(&mut self) {
        self.if_in_range = None;
    }

    /// `own` is the frame that this record states for itself.
    pub fn push(&mut self, record: Record, parts: Vec<Part>, own: Option<Frame>) -> Result<()> {
        let fits =
            || parts.iter().flat_map(|part| &part.outline.points).all(|&point| Frame::LonLat.holds(point));
        if self.frame.is_none() && own.is_none() && fits() {
            self.points += parts.iter().map(|part| part.outline.points.len()).sum::<usize>() + 16;
            self.waiting.push((record, parts));
            return if self.points < PATIENCE { Ok(()) } else { self.settle() };
        }
        if self.is_guessed && own.is_none() && !fits() {
            let cause = "this is no longitude and latitude, as the records before it seemed to be; give --coordinates";
            return Err(record
                .position
                .map_or(self.sink.file.error(cause), |at| self.sink.file.error_at(at, cause)));
        }
        let frame = *self.frame.get_or_insert(own.unwrap_or(Frame::Planar));
        self.settle()?;
        self.sink.push_parts(record, parts, own.unwrap_or(frame))
    }

    /// `format` is what the file was read as.
    pub fn finish(mut self, format: Option<&'static str>) -> Result<()> {
        format.inspect(|format| self.sink.read_as(format));
        self.settle()
    }

    fn settle(&mut self) -> Result<()> {
        if self.frame.is_none() && self.waiting.iter().any(|(_, parts)| !parts.is_empty()) {
            let doubt = "the coordinates could be degrees or not; give --coordinates lonlat, planar or image";
            (self.frame, self.is_guessed) =
                (Some(self.if_in_range.ok_or_else(|| self.sink.file.error(doubt))?), true);
        }
        let frame = self.frame.unwrap_or(Frame::Planar);
        self.waiting.drain(..).try_for_each(|(record, parts)| self.sink.push_parts(record, parts, frame))
    }
}
