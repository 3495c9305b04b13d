//! The definition of every distance, as plainly as it can be written. It shares no code with ridx.

/// A list of channels.
pub type Series = Vec<Vec<f32>>;

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub p: f64,
    pub mirror: bool,
    pub degrees: f64,
    /// As a percentage.
    pub band: Option<f64>,
}

impl Rules {
    pub const PLAIN: Self = Self { p: 2.0, mirror: false, degrees: 180.0, band: None };

    pub fn allows(self, n: usize, shift: usize, mirrored: bool) -> bool {
        (self.mirror || !mirrored) && (shift.min(n - shift) * 360) as f64 <= self.degrees * n as f64
    }

    /// The least distance over every pose that is allowed.
    pub fn distance(self, query: &Series, stored: &Series) -> f64 {
        let n = query[0].len();
        let mut least = f64::INFINITY;
        for mirrored in [false, true] {
            for shift in (0..n).filter(|&shift| self.allows(n, shift, mirrored)) {
                least = least.min(self.inner(query, &posed(stored, shift, mirrored)));
            }
        }
        least
    }

    pub fn inner(self, query: &Series, stored: &Series) -> f64 {
        if let Some(band) = self.band {
            return warped(query, stored, (band * query[0].len() as f64 / 100.0) as usize);
        }
        let pairs = query.iter().flatten().zip(stored.iter().flatten());
        let gaps = pairs.map(|(&a, &b)| (f64::from(a) - f64::from(b)).abs());
        if self.p == 2.0 {
            return gaps.map(|gap| gap * gap).sum::<f64>().sqrt();
        }
        let largest = gaps.clone().fold(0.0, f64::max);
        if self.p.is_infinite() || largest == 0.0 {
            return largest;
        }
        largest * gaps.map(|gap| (gap / largest).powf(self.p)).sum::<f64>().powf(1.0 / self.p)
    }
}

/// `numpy.roll(series, shift)`, after `series[t]` has become `series[-t]` if it is mirrored.
pub fn posed(series: &Series, shift: usize, mirrored: bool) -> Series {
    let n = series[0].len();
    let from = |t: usize| if mirrored { (n + shift - t) % n } else { (n + t - shift) % n };
    series.iter().map(|channel| (0..n).map(|t| channel[from(t)]).collect()).collect()
}

fn warped(query: &Series, stored: &Series, band: usize) -> f64 {
    let n = query[0].len();
    let top = query[0].iter().copied().fold(f32::MIN, f32::max);
    let backs = (0..n).filter(|&t| query[0][t] == top).map(|t| (n - t) % n);
    let back =
        backs.reduce(|a, b| if posed(query, b, false) > posed(query, a, false) { b } else { a }).unwrap();
    let (query, stored) = (posed(query, back, false), posed(stored, back, false));

    let mut cost = vec![f64::INFINITY; (n + 1) * (n + 1)];
    let at = |i: usize, j: usize| i * (n + 1) + j;
    cost[0] = 0.0;
    for i in 0..n {
        for j in i.saturating_sub(band)..n.min(i + band + 1) {
            let here: f64 =
                query.iter().zip(&stored).map(|(q, x)| (f64::from(q[i]) - f64::from(x[j])).powi(2)).sum();
            cost[at(i + 1, j + 1)] = here + cost[at(i, j)].min(cost[at(i, j + 1)]).min(cost[at(i + 1, j)]);
        }
    }
    cost[at(n, n)].sqrt()
}
