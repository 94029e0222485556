//! The directories and empty files of a new archive.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::block::{self, Position};
use crate::{CHUNK_SIZES, Error, Layout, Result};

/// Makes the directories of a new archive.
pub(crate) fn make_directories(layout: &Layout) -> Result<()> {
    if !layout.has_plain_name() {
        return Err(Error::invalid(format!(
            "the archive name {:?} is not a plain file name",
            layout.name()
        )));
    }
    let anchor = layout.anchor();
    if anchor.symlink_metadata().is_ok() {
        return Err(Error::io(
            &anchor,
            io::Error::new(io::ErrorKind::AlreadyExists, "an archive is there already"),
        ));
    }
    let directory = layout.location_directory();
    fs::create_dir_all(&directory).map_err(|cause| Error::io(&directory, cause))
}

/// Writes a new file without records, which is the same for every chunk size.
pub(crate) fn create_empty(path: &Path) -> io::Result<()> {
    block::finish(
        &File::create_new(path)?,
        *CHUNK_SIZES.start(),
        Position::START,
    )
}

pub(super) fn create_if_missing(path: &Path) -> Result<()> {
    match create_empty(path) {
        Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(Error::io(path, cause)),
        _ => Ok(()),
    }
}

/// Never leaves half a file, nor loses one that is there.
pub(super) fn replace_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    // Left by a run that died; if it cannot be removed, creating it fails.
    let _ = fs::remove_file(&draft);
    File::create_new(&draft)?.write_all(bytes)?;
    fs::rename(draft, path)
}
