//! A small copy of a photograph, on which candidates are found and compared.

use crate::input::Background;
use crate::input::picture::photograph::measure::{Measure, Tone};
use crate::input::picture::pixels::{Colour, Pixels, brightness, difference, median_colour, to_byte};
use crate::input::picture::plane::{Plane, Window, quantile};
use crate::vector::vectorised;

pub(super) struct Scene {
    /// How many of the photograph's pixels lie along the side of one here.
    pub factor: usize,
    pub colours: Plane<Colour>,
    /// The change of colour across two pixels, in the direction in which it is greatest.
    pub gradient: Plane<u8>,
    /// The gradient where there is no edge.
    pub grain: f32,
    /// The median colour, which is most often the ground's.
    usual: Colour,
}

impl Scene {
    pub fn new(pixels: &Pixels, most_pixels: usize) -> Self {
        let factor = (pixels.whole().area() as f64 / most_pixels as f64).sqrt().ceil() as usize;
        let colours = pixels.reduced(factor);
        let gradient = vectorised!(_simd => gradient(&colours));
        let whole = Window::whole(colours.width, colours.height());
        let mut sample: Vec<u8> = whole.sample(1024).map(|pixel| gradient[pixel]).collect();
        let grain = quantile(&mut sample, 0.25).into();
        let usual = median_colour(whole.sample(1024).map(|pixel| colours[pixel]));
        Self { factor, colours, gradient, grain, usual }
    }

    pub fn whole(&self) -> Window {
        Window::whole(self.colours.width, self.colours.height())
    }

    /// No shading or texture makes an edge as strong as this.
    pub fn sharp_edge(&self) -> f64 {
        8.0 + 4.0 * f64::from(self.grain)
    }

    /// The measures that are worth trying. The ground is most of the picture or most of its border; both are tried.
    pub fn measures(&self, background: Option<Background>) -> Vec<Measure> {
        /// Grounds that differ by less than this give the same candidates.
        const ALIKE: u8 = 12;

        let border = self.whole().border().map(|pixel| self.colours[pixel]);
        let by_brightness = |a: &Colour, b: &Colour| brightness(*a).total_cmp(&brightness(*b));
        let mut measures = Vec::new();
        let mut grounds = Vec::new();
        match background {
            Some(Background::Dark) => {
                measures.push(Measure::Lighter);
                grounds.extend(border.min_by(by_brightness));
            }
            Some(Background::Light) => {
                measures.push(Measure::Darker);
                grounds.extend(border.max_by(by_brightness));
            }
            None => {
                measures.extend([Measure::Lighter, Measure::Darker]);

                grounds.push(self.usual);
                grounds.push(median_colour(border));
                grounds.dedup_by(|a, b| difference(*a, *b) < ALIKE);
            }
        }
        let grounds: Vec<Tone> = grounds.into_iter().map(Tone::of).collect();
        for &ground in &grounds {
            measures.extend([Measure::From(ground), Measure::TintFrom(ground)]);
        }
        measures.extend(self.third_ground(&grounds).map(Measure::TintFrom));
        measures
    }

    /// The commonest smooth tint besides these, if it covers enough to be a coloured sheet on a table.
    fn third_ground(&self, grounds: &[Tone]) -> Option<Tone> {
        const SAMPLES: usize = 256;
        const ALIKE: f32 = 25.0;
        let is_smooth = |pixel: &[usize; 2]| f32::from(self.gradient[*pixel]) <= 2.0 * self.grain + 2.0;
        let tones = self.whole().sample(SAMPLES).filter(is_smooth).map(|pixel| Tone::of(self.colours[pixel]));
        let is_new = |tone: &Tone| grounds.iter().all(|ground| ground.tint_distance(*tone) > ALIKE);
        let tones: Vec<Tone> = tones.filter(is_new).collect();
        let count = |tone: &Tone| tones.iter().filter(|other| other.tint_distance(*tone) < ALIKE).count();
        tones.iter().copied().max_by_key(count).filter(|tone| 16 * count(tone) > SAMPLES)
    }
}

/// By Sobel's weights, as the root mean square over the channels.
#[inline(always)]
fn gradient(colours: &Plane<Colour>) -> Plane<u8> {
    let height = colours.height();
    let length = 3 * colours.width;
    let mut gradient = Plane::filled(colours.width, height, 0);
    // Each has a pixel to spare at both ends.
    let mut sums = vec![0_i16; length + 6];
    let mut steps = vec![0_i16; length + 6];
    let mut squares = vec![0.0_f32; length];
    for y in 0..height {
        let [above, own, below] =
            [y.saturating_sub(1), y, (y + 1).min(height - 1)].map(|y| colours.row(y).as_flattened());
        let columns = above.iter().zip(own).zip(below);
        for (((&above, &own), &below), (sum, step)) in columns.zip(sums[3..].iter_mut().zip(&mut steps[3..]))
        {
            *sum = i16::from(above) + 2 * i16::from(own) + i16::from(below);
            *step = i16::from(below) - i16::from(above);
        }
        for row in [&mut sums, &mut steps] {
            row.copy_within(3..6, 0);
            row.copy_within(length..length + 3, length + 3);
        }
        let across = sums.iter().zip(&sums[6..]).map(|(left, right)| right - left);
        let down =
            steps.iter().zip(&steps[3..]).zip(&steps[6..]).map(|((left, own), right)| left + 2 * own + right);
        for (square, (across, down)) in squares.iter_mut().zip(across.zip(down)) {
            *square = f32::from(across).powi(2) + f32::from(down).powi(2);
        }
        for (size, [red, green, blue]) in gradient.row_mut(y).iter_mut().zip(squares.as_chunks().0) {
            *size = to_byte(((red + green + blue) / 48.0).sqrt());
        }
    }
    gradient
}
