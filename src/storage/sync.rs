//! Makes files and names durable, as firmly as each system and file system allows.

use std::fs::File;
use std::io;
use std::path::Path;

/// A file's contents and size.
pub(crate) fn file(file: &File) -> io::Result<()> {
    or_weaker(file.sync_all(), || plain_fsync(file))
}

/// Its contents.
pub(super) fn file_data(file: &File) -> io::Result<()> {
    or_weaker(file.sync_data(), || plain_fsync(file))
}

/// The names in a directory. Some shares cannot sync one at all, and order such changes by themselves.
pub(crate) fn directory(path: &Path) -> io::Result<()> {
    match open_directory(path).and_then(|directory| file(&directory)) {
        Err(error) if is_unsupported(&error) => Ok(()),
        // Not every kind of volume lets a directory be opened for writing.
        Err(error) if cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        outcome => outcome,
    }
}

/// Tries a `weaker` sync only if the first was refused. One that was tried and failed may have lost the data.
fn or_weaker(first: io::Result<()>, weaker: impl FnOnce() -> Option<io::Result<()>>) -> io::Result<()> {
    match first {
        Err(error) if is_unsupported(&error) => weaker().unwrap_or(Err(error)),
        outcome => outcome,
    }
}

/// On a Mac the standard library asks for `F_FULLFSYNC`, which SMB shares, exFAT and FUSE volumes refuse. Elsewhere
/// there is nothing weaker to ask for.
#[cfg_attr(not(target_vendor = "apple"), allow(unused_variables))]
fn plain_fsync(file: &File) -> Option<io::Result<()>> {
    #[cfg(target_vendor = "apple")]
    return Some(rustix::fs::fsync(file).map_err(io::Error::from));
    #[cfg(not(target_vendor = "apple"))]
    None
}

#[cfg(unix)]
fn is_unsupported(error: &io::Error) -> bool {
    use rustix::io::Errno;
    let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL];
    Errno::from_io_error(error).is_some_and(|errno| refusals.contains(&errno))
}

#[cfg(windows)]
fn is_unsupported(error: &io::Error) -> bool {
    const ERROR_INVALID_FUNCTION: i32 = 1;
    const ERROR_NOT_SUPPORTED: i32 = 50;
    const ERROR_INVALID_PARAMETER: i32 = 87;
    matches!(
        error.raw_os_error(),
        Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED | ERROR_INVALID_PARAMETER)
    )
}

#[cfg(unix)]
fn open_directory(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// `FlushFileBuffers` needs a handle that may write, and a directory opens only with this flag.
#[cfg(windows)]
fn open_directory(path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

#[cfg(all(test, unix))]
mod tests {
    use rustix::io::Errno;

    use super::*;

    #[test]
    fn a_sync_that_is_refused_falls_back_and_one_that_failed_does_not() {
        for refusal in [Errno::NOTSUP, Errno::NOTTY, Errno::INVAL] {
            assert!(or_weaker(Err(refusal.into()), || Some(Ok(()))).is_ok());
            assert!(or_weaker(Err(refusal.into()), || Some(Err(Errno::IO.into()))).is_err());
            assert!(or_weaker(Err(refusal.into()), || None).is_err());
        }
        for failure in [Errno::IO, Errno::NOSPC] {
            assert!(or_weaker(Err(failure.into()), || Some(Ok(()))).is_err());
        }
    }
}
