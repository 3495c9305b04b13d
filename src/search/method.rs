//! The ways to search.

use std::fmt;
use std::str::FromStr;

use crate::error::choose;
use crate::{Error, Result};

/// How to search. Every method but the last is exact, and gives the same hits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Every bound that pays. This is the one to use; the others are there to be compared with.
    #[default]
    Auto,
    /// The published search alone: the RL walk, the DL walk and early abandon.
    Paper,
    /// Every shape, each as fast as can be: by FFT, or many shifts at a time with early abandon.
    Scan,
    /// Every shift of every shape, one at a time, with early abandon.
    Abandon,
    /// Every shift of every shape, to the end.
    Brute,
    /// Approximate, and by another distance: see [`Polynomial`](crate::Polynomial). The index must keep them.
    Polynomial,
}

impl Method {
    /// Every exact method.
    pub const EXACT: [Self; 5] = [Self::Auto, Self::Paper, Self::Scan, Self::Abandon, Self::Brute];

    /// The name that the command line uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Paper => "paper",
            Self::Scan => "scan",
            Self::Abandon => "abandon",
            Self::Brute => "brute",
            Self::Polynomial => "polynomial",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = Self::EXACT.into_iter().chain([Self::Polynomial]);
        choose("methods", name, &all.map(|method| (method.name(), method)).collect::<Vec<_>>())
    }
}
