//! Puts files under a prefix without harming anyone else's.
//!
//! A record in the tree holds a fingerprint of each installed file. A file is ours
//! only while it still has that fingerprint, so one that was edited, or that another
//! package has since replaced, is safe too.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub const RECORD: &str = "share/partitur/installed-files";

/// Contents by their path below the prefix.
pub type Files = BTreeMap<String, Content>;

pub enum Content {
    Data(Vec<u8>),
    Program(Vec<u8>),
    Link(PathBuf),
}

impl Content {
    pub fn mode(&self) -> u32 {
        match self {
            Self::Data(_) => 0o644,
            Self::Program(_) | Self::Link(_) => 0o755,
        }
    }

    fn fingerprint(&self) -> String {
        match self {
            Self::Data(bytes) | Self::Program(bytes) => {
                format!(
                    "{} bytes, crc32 {:08x}",
                    bytes.len(),
                    crc32fast::hash(bytes)
                )
            }
            Self::Link(target) => format!("link to {target:?}"),
        }
    }

    /// Replaces the file in one step, so that a job that has the old library mapped keeps it.
    fn write(&self, path: &Path) -> Result<()> {
        let folder = path.parent().context("no folder")?;
        fs::create_dir_all(folder)?;
        let fresh = folder.join(format!(".partitur-{}", std::process::id()));
        match self {
            Self::Data(bytes) | Self::Program(bytes) => fs::write(&fresh, bytes)
                .and_then(|()| fs::set_permissions(&fresh, Permissions::from_mode(self.mode()))),
            Self::Link(target) => symlink(target, &fresh),
        }
        .and_then(|()| fs::rename(&fresh, path))
        .inspect_err(|_| _ = fs::remove_file(&fresh))
        .with_context(|| format!("cannot write {}", path.display()))
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// All files below `folder`, to be installed in `place`.
pub fn read_folder(folder: &Path, place: &str) -> Result<Files> {
    let (mut files, mut pending) = (Files::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(path)? {
                pending.push(entry?.path());
            }
        } else {
            let name = format!("{place}/{}", path.strip_prefix(folder)?.display());
            files.insert(name, Content::Data(read(&path)?));
        }
    }
    Ok(files)
}

/// What [`RECORD`] holds once `files` are installed.
pub fn record(files: &Files) -> Content {
    let lines = files
        .iter()
        .map(|(name, content)| format!("{name}\t{}\n", content.fingerprint()));
    Content::Data(String::from_iter(lines).into())
}

/// The fingerprint of what is at `path` now, if anything is.
fn fingerprint_at(path: &Path) -> Result<Option<String>> {
    let found = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => Err(error),
        Ok(found) if found.is_symlink() => fs::read_link(path).map(Content::Link),
        Ok(found) if found.is_file() => fs::read(path).map(Content::Data),
        Ok(_) => return Ok(Some("no file".into())),
    };
    Ok(Some(
        found
            .with_context(|| format!("cannot read {}", path.display()))?
            .fingerprint(),
    ))
}

/// Installs all of `files`, or none if any would overwrite a stranger's.
pub fn install(files: &Files, prefix: &Path) -> Result<()> {
    fs::create_dir_all(prefix).with_context(|| format!("cannot create {}", prefix.display()))?;
    // Test processes install the same tree at the same time. Not every file system has locks.
    let lock = File::open(prefix)?;
    let _ = lock.lock();
    let earlier = fs::read_to_string(prefix.join(RECORD)).unwrap_or_default();
    let mut earlier: BTreeMap<_, _> = earlier
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .collect();

    let (mut changed, mut foreign) = (Vec::new(), Vec::new());
    for (name, content) in files {
        let (ours, wanted) = (earlier.remove(name.as_str()), content.fingerprint());
        match fingerprint_at(&prefix.join(name))? {
            Some(found) if found == wanted => {}
            Some(found) if Some(found.as_str()) != ours => foreign.push(name.as_str()),
            _ => changed.push((name, content)),
        }
    }
    ensure!(
        foreign.is_empty(),
        "nothing was installed, because these files in {} are not partitur's: {}; \
         choose another prefix",
        prefix.display(),
        foreign.join(", ")
    );

    for (name, content) in changed {
        content.write(&prefix.join(name))?;
    }
    for (obsolete, ours) in earlier {
        let path = prefix.join(obsolete);
        if fingerprint_at(&path)?.as_deref() == Some(ours) {
            fs::remove_file(path)?;
        }
    }
    record(files).write(&prefix.join(RECORD))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Files {
        Files::from([
            ("bin/partitur".into(), Content::Program(text.into())),
            ("bin/scorep".into(), Content::Link("partitur".into())),
            (format!("include/{text}.h"), Content::Data(text.into())),
        ])
    }

    #[test]
    fn a_later_version_replaces_ours() {
        let prefix = tempfile::tempdir().unwrap();
        let prefix = prefix.path();
        install(&version("old"), prefix).unwrap();
        install(&version("new"), prefix).unwrap();
        assert_eq!(fs::read(prefix.join("bin/scorep")).unwrap(), b"new");
        assert!(!prefix.join("include/old.h").exists());
    }

    #[test]
    fn a_strangers_file_stops_everything_even_where_ours_once_was() {
        let prefix = tempfile::tempdir().unwrap();
        let prefix = prefix.path();
        install(&version("old"), prefix).unwrap();
        fs::remove_file(prefix.join("bin/scorep")).unwrap();
        fs::write(prefix.join("bin/scorep"), "theirs").unwrap();

        let error = install(&version("new"), prefix).unwrap_err().to_string();
        assert!(error.contains("not partitur's: bin/scorep;"), "{error}");
        assert_eq!(fs::read(prefix.join("bin/scorep")).unwrap(), b"theirs");
        assert_eq!(fs::read(prefix.join("bin/partitur")).unwrap(), b"old");
    }
}
