//! The one error type.

use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in ridx that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and where. After any error but [`Error::CommitUncertain`], the index is unchanged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields hold")]
pub enum Error {
    /// The operating system refused to read or write a file.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },

    /// A file or a shape cannot be used. `place` is its path with the line or row, or the shape's id.
    #[error("{place}: {cause}")]
    Input { place: String, cause: String },

    /// An input can be read in more than one way. `option` is the method of `formats::Inputs` that settles it, and
    /// `values` are what it might be given.
    #[error("{place}: {cause}; set {option} to {}", values.join(" or "))]
    Undecided { place: String, cause: String, option: &'static str, values: Vec<String> },

    /// Some of the files to be read are damaged. Each has its own error.
    #[error("{}", .0.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"))]
    Unreadable(Vec<Error>),

    /// An option is out of range, or does not go with another.
    #[error("{0}")]
    Usage(String),

    /// A file of the index is missing, cut short or altered.
    #[error(
        "{}{}: the index is damaged: {cause}",
        path.display(),
        page.map(|page| format!(", page {page}")).unwrap_or_default()
    )]
    Damaged { path: PathBuf, page: Option<u64>, cause: String },

    /// The index was written by a later release.
    #[error(
        "{}: this index has format version {found}, and this ridx reads up to version {supported}; \
         upgrade ridx to open it",
        path.display()
    )]
    NewerFormat { path: PathBuf, found: u32, supported: u32 },

    /// The path exists, but holds none of an index's files.
    #[error("{}: not a ridx index", path.display())]
    NotAnIndex { path: PathBuf },

    /// Creating an index would overwrite something.
    #[error("{}: already exists; choose another name, or append to it if it is an index", path.display())]
    Exists { path: PathBuf },

    /// Two shapes have the same id.
    #[error("{}: the id {id:?} is already taken; replace that shape, or give this one another id", path.display())]
    RepeatedId { path: PathBuf, id: String },

    /// No shape has this id.
    #[error("{}: no shape has the id {id:?}", path.display())]
    UnknownId { path: PathBuf, id: String },

    /// A filter names a field that no shape was ever given.
    #[error("{}: there is no field {field:?}; the fields are {}", path.display(), known.join(", "))]
    UnknownField { path: PathBuf, field: String, known: Vec<String> },

    /// A filter would delete every shape, and the [`Deletion`](crate::Deletion) does not allow that.
    #[error("{}: the filter takes every shape ({shapes}), so nothing is deleted", path.display())]
    WouldDeleteAll { path: PathBuf, shapes: usize },

    /// A [`Watcher`](crate::Watcher) asked for the work to stop.
    #[error("interrupted")]
    Interrupted,

    /// The disk failed during the commit itself. The index is whole, with or without the change.
    #[error(
        "{}: the disk failed during the commit ({cause}); the index is whole, but the change may or may \
         not be in it",
        path.display()
    )]
    CommitUncertain { path: PathBuf, cause: io::Error },
}

impl Error {
    /// The message, with any option written by `spell` from its name and a value, as the caller's users would give it.
    pub fn describe(&self, spell: &dyn Fn(&str, &str) -> String) -> String {
        match self {
            Self::Undecided { place, cause, option, values } => {
                let choices: Vec<String> = values.iter().map(|value| spell(option, value)).collect();
                format!("{place}: {cause}; give {}", choices.join(" or "))
            }
            Self::Unreadable(errors) => {
                errors.iter().map(|error| error.describe(spell)).collect::<Vec<_>>().join("\n")
            }
            other => other.to_string(),
        }
    }

    #[cfg(feature = "formats")]
    pub(crate) fn undecided(
        place: impl ToString,
        cause: impl ToString,
        option: &'static str,
        values: &[&str],
    ) -> Self {
        let values = values.iter().map(|&value| value.to_owned()).collect();
        Self::Undecided { place: place.to_string(), cause: cause.to_string(), option, values }
    }

    pub(crate) fn damaged(path: &Path, page: Option<u64>, cause: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), page, cause: cause.to_string() }
    }

    pub(crate) fn input(place: impl ToString, cause: impl ToString) -> Self {
        Self::Input { place: place.to_string(), cause: cause.to_string() }
    }
}

/// Attaches a path to an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}

/// The one of `all` that has this name, in any letter case.
pub(crate) fn choose<T: Copy>(plural: &str, name: &str, all: &[(&str, T)]) -> Result<T> {
    all.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, choice)| choice).ok_or_else(
        || {
            let names: Vec<_> = all.iter().map(|&(known, _)| known).collect();
            Error::Usage(format!("the {plural} are {}, not {name:?}", names.join(", ")))
        },
    )
}
