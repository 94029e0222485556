//! The tree that a command from `cargo install` carries, and its copy in the user's cache.
//!
//! All ranks of a job may unpack it at once, on a file system without locks. That is safe because
//! the folder's name stands for its content, a file appears whole or not at all, a whole file is
//! never replaced, and the file that tells of success comes last.

use std::env;
use std::fs::{self, File, Permissions};
use std::io::{self, Cursor, ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Made by `build.rs`.
static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/carried.tar"));
const NAME: &str = include_str!(concat!(env!("OUT_DIR"), "/carried.name"));

pub const SHARED_LIBRARY: &str = "lib/libpartitur.so.1";

/// How closely to look at a copy that is already there.
#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    /// One look, which each rank of a large job can afford.
    LastFile,
    EveryFile,
}

/// The prefix of the unpacked tree, if this command carries one.
pub fn unpacked(check: Check) -> Result<Option<PathBuf>> {
    if ARCHIVE.is_empty() {
        return Ok(None);
    }
    const ADVICE: &str = "set XDG_CACHE_HOME to a directory that you can write and all nodes see";
    let prefix = cache()
        .with_context(|| format!("there is no home to unpack the libraries in; {ADVICE}"))?
        .join("partitur")
        .join(NAME);
    if check == Check::EveryFile || !prefix.join(SHARED_LIBRARY).exists() {
        unpack(ARCHIVE, &prefix, &env::current_exe()?).map_err(|error| {
            let prefix = prefix.display();
            anyhow::anyhow!("cannot unpack the libraries into {prefix}: {error}; {ADVICE}")
        })?;
    }
    Ok(Some(prefix))
}

/// The XDG specification says to ignore relative paths.
fn cache() -> Option<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let usual = env::home_dir().map(|home| home.join(".cache"));
    named
        .into_iter()
        .chain(usual)
        .find(|path| path.is_absolute())
}

enum Content<'a> {
    File { bytes: &'a [u8], mode: u32 },
    Link(PathBuf),
}

/// Adds to `prefix` what it lacks. `bin/partitur`, to which the other names lead, links to `command`.
fn unpack(archive: &[u8], prefix: &Path, command: &Path) -> io::Result<()> {
    let mut files = list(archive)?;
    files.push(("bin/partitur".into(), Content::Link(command.into())));
    files.sort_by_key(|(name, _)| name == Path::new(SHARED_LIBRARY));
    fs::create_dir_all(prefix)?;
    // Where there are locks, they spare all but one process the work.
    let lock = File::open(prefix)?;
    let _ = lock.lock();
    for (name, content) in files {
        content.provide(&prefix.join(name))?;
    }
    Ok(())
}

fn list(archive: &[u8]) -> io::Result<Vec<(PathBuf, Content<'_>)>> {
    let mut files = Vec::new();
    for entry in tar::Archive::new(Cursor::new(archive)).entries_with_seek()? {
        let entry = entry?;
        let content = match entry.link_name()? {
            Some(target) => Content::Link(target.into()),
            None => Content::File {
                bytes: &archive[entry.raw_file_position() as usize..][..entry.size() as usize],
                mode: entry.header().mode()?,
            },
        };
        files.push((entry.path()?.into(), content));
    }
    Ok(files)
}

impl Content<'_> {
    fn provide(&self, path: &Path) -> io::Result<()> {
        let found = fs::symlink_metadata(path).ok();
        let is_there = match self {
            Self::File { bytes, .. } => found
                .as_ref()
                .is_some_and(|f| f.len() == bytes.len() as u64),
            Self::Link(target) => fs::read_link(path).is_ok_and(|found| found == *target),
        };
        if is_there {
            return Ok(());
        }
        let fresh = self.write_beside(path)?;
        let placed = match found {
            Some(_) => fresh.persist(path),
            // On NFS, replacing a library would kill the ranks of other hosts that have loaded it.
            None => fresh.persist_noclobber(path),
        };
        match placed {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
            _ => Ok(()),
        }
    }

    fn write_beside(&self, path: &Path) -> io::Result<tempfile::TempPath> {
        let folder = path.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut builder = tempfile::Builder::new();
        Ok(match *self {
            Self::Link(ref target) => builder
                .make_in(folder, |link| symlink(target, link))?
                .into_temp_path(),
            Self::File { bytes, mode } => {
                let builder = builder.permissions(Permissions::from_mode(mode));
                let mut file = builder.tempfile_in(folder)?;
                file.write_all(bytes)?;
                // Other hosts, and this one after a crash, must not find it empty.
                if path.ends_with(SHARED_LIBRARY) {
                    file.as_file().sync_all()?;
                }
                file.into_temp_path()
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;
    use std::thread;

    use super::*;

    const HEADER: &str = "share/after/the/library.h";

    fn archive() -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for name in [SHARED_LIBRARY, HEADER] {
            let mut header = tar::Header::new_gnu();
            header.set_size(name.len() as u64);
            header.set_mode(0o644);
            builder
                .append_data(&mut header, name, name.as_bytes())
                .unwrap();
        }
        builder.into_inner().unwrap()
    }

    #[test]
    fn what_is_lost_or_cut_comes_back_and_the_rest_stays() {
        let (archive, folder) = (archive(), tempfile::tempdir().unwrap());
        let at = |name| folder.path().join(name);
        unpack(&archive, folder.path(), "/old".as_ref()).unwrap();
        let library = File::open(at(SHARED_LIBRARY)).unwrap();
        for damage in [fs::remove_file, |path| fs::write(path, "")] {
            damage(at(HEADER)).unwrap();
            unpack(&archive, folder.path(), "/new".as_ref()).unwrap();
            assert_eq!(fs::read_to_string(at(HEADER)).unwrap(), HEADER);
        }
        assert_eq!(library.metadata().unwrap().nlink(), 1);
        assert_eq!(
            fs::read_link(at("bin/partitur")).unwrap(),
            Path::new("/new")
        );
    }

    #[test]
    fn a_tree_that_could_not_be_finished_has_no_library() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("share"), "in the way").unwrap();
        unpack(&archive(), folder.path(), "/command".as_ref()).unwrap_err();
        assert!(!folder.path().join(SHARED_LIBRARY).exists());
    }

    #[test]
    fn without_a_lock_all_get_the_same_whole_file() {
        let folder = tempfile::tempdir().unwrap();
        let (path, bytes) = (folder.path().join("lib/file"), &vec![7; 1 << 20]);
        let provide = || {
            Content::File { bytes, mode: 0o644 }.provide(&path).unwrap();
            assert_eq!(&fs::read(&path).unwrap(), bytes);
            File::open(&path).unwrap()
        };
        thread::scope(|scope| {
            let ranks = [(); 16].map(|()| scope.spawn(provide));
            for opened in ranks.map(|rank| rank.join().unwrap()) {
                assert_eq!(opened.metadata().unwrap().nlink(), 1);
            }
        });
        assert_eq!(fs::read_dir(folder.path().join("lib")).unwrap().count(), 1);
    }
}
