//! Where the files of an archive lie.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::LocationId;

/// The paths of an archive's files.
///
/// All derive from the anchor's path and from numbers, so no archive can name a file outside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    directory: PathBuf,
    name: OsString,
}

impl Layout {
    /// The archive `name` in `directory`. The usual name is `traces`.
    pub fn new(directory: impl Into<PathBuf>, name: impl Into<OsString>) -> Self {
        Self {
            directory: directory.into(),
            name: name.into(),
        }
    }

    /// The directory that holds the anchor.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// The anchor's file name without `.otf2`.
    pub fn name(&self) -> &std::ffi::OsStr {
        &self.name
    }

    /// `traces.otf2`
    pub fn anchor(&self) -> PathBuf {
        self.beside_anchor(".otf2")
    }

    /// `traces.def`
    pub fn global_definitions(&self) -> PathBuf {
        self.beside_anchor(".def")
    }

    /// `traces.marker`
    pub fn markers(&self) -> PathBuf {
        self.beside_anchor(".marker")
    }

    /// `traces.<number>.thumb`
    pub fn thumbnail(&self, number: u32) -> PathBuf {
        self.beside_anchor(&format!(".{number}.thumb"))
    }

    /// `traces`, the directory of the locations' files.
    pub fn location_directory(&self) -> PathBuf {
        self.beside_anchor("")
    }

    /// `traces/<location>.evt`
    pub fn events(&self, location: LocationId) -> PathBuf {
        self.beside_anchor(&format!("/{location}.evt"))
    }

    /// `traces/<location>.def`
    pub fn local_definitions(&self, location: LocationId) -> PathBuf {
        self.beside_anchor(&format!("/{location}.def"))
    }

    /// `traces/<location>.snap`
    pub fn snapshots(&self, location: LocationId) -> PathBuf {
        self.beside_anchor(&format!("/{location}.snap"))
    }

    /// Whether the name is one path component that stays inside the directory.
    pub(crate) fn has_plain_name(&self) -> bool {
        Path::new(&self.name).file_name() == Some(&self.name)
    }

    fn beside_anchor(&self, suffix: &str) -> PathBuf {
        let mut name = self.name.clone();
        name.push(suffix);
        self.directory.join(name)
    }
}
