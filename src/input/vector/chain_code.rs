//! SHAPE's `.chc`: for each object a name, its first pixel, the area of a pixel, its own area, a chain code, and -1.

use super::pixel_chain::{self, FREEMAN};
use crate::input::coordinates::Coordinates;
use crate::input::record::{MOST_POINTS, Record};
use crate::input::rings::too_many_points;
use crate::input::sink::{Reader, Sink};
use crate::input::source::Source;
use crate::input::text::Text;
use crate::{Position, Result};

pub(in crate::input) struct ChainReader;

/// The numbers between the name and the code.
const NUMBERS: usize = 4;

pub(in crate::input) fn is_chain_code(start: &str) -> bool {
    let words: Vec<&str> = start.split_whitespace().take_while(|&word| word != "-1").collect();
    let code = &words[words.len().min(1 + NUMBERS + 2)..];
    let steps: Option<Vec<_>> = code.iter().map(|word| FREEMAN.get(word.parse::<usize>().ok()?)).collect();
    // A series of small whole numbers does not come back to its start.
    let closes = |steps: Vec<&[f64; 2]>| {
        (0..2).all(|axis| steps.iter().map(|step| step[axis]).sum::<f64>().abs() <= 4.0)
    };
    code.len() >= 8 && start.split_whitespace().nth(words.len()).is_some() && steps.is_some_and(closes)
}

impl Reader for ChainReader {
    fn read(&self, source: &Source, sink: &mut Sink) -> Result<()> {
        let mut text = Text::open(source)?;
        sink.read_as("SHAPE chain codes");
        // An object may run over several lines.
        let mut object: Option<(Position, String)> = None;
        while let Some((position, line)) = text.next_line()? {
            let (start, words) = object.get_or_insert((position, String::new()));
            let steps = (words.len() + line.len()) / "0 ".len();
            if steps > MOST_POINTS {
                return Err(source.error_at(*start, too_many_points(steps)));
            }
            *words += &line;
            words.push(' ');
            if let Some((start, words)) =
                object.take_if(|(_, words)| words.split_whitespace().next_back() == Some("-1"))
            {
                read_object(&words, start, source, sink)?;
            }
        }
        match object {
            Some((start, _)) => Err(source.error_at(start, "the chain code does not end in -1")),
            None => Ok(()),
        }
    }
}

fn read_object(text: &str, position: Position, source: &Source, sink: &mut Sink) -> Result<()> {
    let error = |cause: &str| source.error_at(position, cause);
    let words: Vec<&str> = text.split_whitespace().collect();
    let number = |word: &str| word.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite());
    // A name may have spaces in it.
    let name_length = words.iter().rposition(|word| number(word).is_none()).map_or(1, |last| last + 1);
    let (name, rest) = words.split_at(name_length);
    let numbers: Vec<f64> = rest.iter().filter_map(|word| number(word)).collect();
    let [x, y, pixel_area, _, ref code @ .., _] = numbers[..] else {
        return Err(error("expected a name, x, y, the area of a pixel, an area, and a chain code"));
    };
    let mut pixels = vec![[x, y]];
    for &direction in code {
        let step = FREEMAN.get(direction as usize).filter(|_| direction >= 0.0 && direction.fract() == 0.0);
        let [dx, up] =
            step.ok_or_else(|| error(&format!("a chain code has the digits 0 to 7, not {direction}")))?;
        let [x, y] = pixels[pixels.len() - 1];
        pixels.push([x + dx, y - up]);
    }
    // With no scale marker, SHAPE counts pixels.
    let has_scale = pixel_area > 0.0 && pixel_area != 1.0;
    let (scale, coordinates) =
        if has_scale { (pixel_area.sqrt(), Coordinates::MILLIMETRES) } else { (1.0, Coordinates::PIXELS) };
    pixel_chain::push(Record::at(position).named(Some(name.join(" "))), pixels, scale, &coordinates, sink)
}
