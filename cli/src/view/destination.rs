//! Where the page goes.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::page::SIGNATURE;
use crate::terminal::safe;

pub enum Destination {
    Stdout,
    /// A device or a pipe.
    Stream(PathBuf),
    /// An earlier page stays until the new one is whole.
    File {
        named: PathBuf,
        real: PathBuf,
    },
}

/// The name of an experiment's directory, or of its file if that is not one of the usual two.
pub fn name_of(experiment: &Path) -> String {
    let path = fs::canonicalize(experiment).unwrap_or_else(|_| experiment.to_owned());
    let name = if path.ends_with("profile.cubex") || path.ends_with("traces.otf2") {
        path.parent().and_then(Path::file_name)
    } else if path.is_dir() {
        path.file_name()
    } else {
        path.file_stem()
    };
    name.map_or("partitur".into(), |name| name.to_string_lossy().into())
}

impl Destination {
    /// Fails at once where writing would fail after a long analysis.
    pub fn open(wanted: Option<&Path>, experiment: &Path) -> Result<Self> {
        let named = match wanted {
            Some(path) if path == Path::new("-") => return Ok(Self::Stdout),
            Some(path) => path.to_owned(),
            None => format!("{}.html", name_of(experiment)).into(),
        };
        let shown = named.display();
        if let Ok(existing) = fs::metadata(&named) {
            ensure!(!existing.is_dir(), "{shown} is a directory: name a file");
            if !existing.is_file() {
                return Ok(Self::Stream(named));
            }
            ensure!(
                existing.len() == 0 || is_page(&named).with_context(|| cannot_write(&named))?,
                "{shown} exists, and is no page of partitur's: name another file with -o"
            );
        }
        let real = fs::canonicalize(&named).unwrap_or_else(|_| named.clone());
        draft_beside(&real).with_context(|| cannot_write(&named))?;
        Ok(Self::File { named, real })
    }

    pub fn write(self, page: &[u8]) -> Result<()> {
        match self {
            Self::Stdout => Ok(io::stdout().write_all(page)?),
            Self::Stream(path) => fs::write(&path, page).with_context(|| cannot_write(&path)),
            Self::File { named, real } => {
                replace(&real, page).with_context(|| cannot_write(&named))?;
                Ok(writeln!(
                    io::stdout(),
                    "{}",
                    safe(&named.to_string_lossy())
                )?)
            }
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn is_page(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(512).read_to_end(&mut start)?;
    Ok(String::from_utf8_lossy(&start).contains(SIGNATURE))
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        // The umask applies, as to any new file.
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(Path::new(".")))
        // The error would name the draft, which means nothing to the user.
        .map_err(|error| error.kind().into())
}

fn replace(path: &Path, page: &[u8]) -> io::Result<()> {
    let mut draft = draft_beside(path)?;
    if let Ok(earlier) = fs::metadata(path) {
        draft.as_file().set_permissions(earlier.permissions())?;
    }
    draft.as_file_mut().write_all(page)?;
    draft.persist(path)?;
    Ok(())
}
