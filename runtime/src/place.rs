//! The experiment that a process records into. A rank changes it once, when it learns its job's.

use crate::message::say;
use partitur_collect::{Claim, SETTINGS_FILE};
use partitur_config::{INHERITED_EXPERIMENT, Merge, Settings, launcher_rank};
use partitur_spool::memory::Link;
use partitur_spool::{ProcessName, SPOOL_FOLDER, Spool};
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// The process made the experiment. The user knows where, or has to be told.
    Root { is_known: bool },
    /// Another process made it.
    Guest,
    /// The directory is the process's own, and is only made when something must be written.
    Staged,
}

pub(crate) struct Place {
    /// Absolute.
    directory: CString,
    /// Where the process's spool and event files are.
    pub folder: PathBuf,
    pub standing: Standing,
}

impl Place {
    pub fn new(directory: &Path, standing: Standing) -> io::Result<Self> {
        Ok(Self {
            directory: CString::new(directory.as_os_str().as_bytes())?,
            folder: directory.join(SPOOL_FOLDER),
            standing,
        })
    }

    pub fn claimed(claim: &Claim, settings: &Settings) -> io::Result<Self> {
        claim
            .warning
            .as_ref()
            .inspect(|warning| say(format_args!("warning: {warning}")));
        if !claim.is_new {
            return Self::new(&claim.directory, Standing::Guest);
        }
        let place = Self::new(
            &claim.directory,
            Standing::Root {
                is_known: claim.is_as_named || claim.warning.is_some(),
            },
        )?;
        place.describe(settings).map(|()| place)
    }

    /// Where a process that starts in `base` begins to record.
    pub fn first(base: &Path, settings: &Settings) -> io::Result<(Self, Option<Claim>)> {
        let (named, tracing) = (
            settings.experiment_directory.as_deref(),
            settings.enable_tracing,
        );
        let claim = match (named, env::var_os(INHERITED_EXPERIMENT)) {
            (None, Some(inherited)) => Claim::join(inherited.as_ref())?,
            (Some(named), _) if settings.merge == Merge::Files => {
                let claim = Claim::shared(base, named, tracing)?;
                // No rank is the root: the last one to end collects.
                return Ok((
                    Self {
                        standing: Standing::Guest,
                        ..Self::claimed(&claim, settings)?
                    },
                    Some(claim),
                ));
            }
            _ if launcher_rank().is_some_and(|rank| rank > 0) => {
                let directory = Claim::staging_directory(
                    base,
                    named,
                    &nix::unistd::gethostname()?
                        .to_string_lossy()
                        .replace('/', "-"),
                );
                return Ok((Self::new(&directory, Standing::Staged)?, None));
            }
            _ => Claim::new(base, named, tracing)?,
        };
        Ok((Self::claimed(&claim, settings)?, Some(claim)))
    }

    pub fn directory_name(&self) -> &CStr {
        &self.directory
    }

    pub fn directory(&self) -> &Path {
        OsStr::from_bytes(self.directory.as_bytes()).as_ref()
    }

    /// The folder, ready to be written in.
    pub fn made_folder(&self) -> io::Result<&Path> {
        if self.standing == Standing::Staged {
            fs::create_dir_all(&self.folder)?;
        }
        Ok(&self.folder)
    }

    /// Runs `write`, and once more if the folder had to be made first: someone may have removed it.
    pub fn in_folder<T>(&self, write: impl Fn() -> io::Result<T>) -> io::Result<T> {
        write().or_else(|error| match error.kind() {
            io::ErrorKind::NotFound => fs::create_dir_all(&self.folder).and_then(|()| write()),
            _ => Err(error),
        })
    }

    pub fn describe(&self, settings: &Settings) -> io::Result<()> {
        fs::write(self.directory().join(SETTINGS_FILE), settings.to_cfg())
    }

    fn files_of(&self, process: &ProcessName) -> Vec<PathBuf> {
        let prefix = format!("{process}.");
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().as_bytes().starts_with(prefix.as_bytes()))
            .map(|entry| entry.path())
            .collect()
    }

    /// Removes the process's files, and the directory if that was all.
    pub fn abandon(&self, process: &ProcessName) {
        self.files_of(process)
            .iter()
            .for_each(|file| _ = fs::remove_file(file));
        if self.standing != Standing::Guest && fs::remove_dir(&self.folder).is_ok() {
            let _ = fs::remove_file(self.directory().join(SETTINGS_FILE));
            let _ = fs::remove_dir(self.directory());
        }
    }
}

/// The current place, which threads read without a lock.
pub(crate) struct Places {
    first: Place,
    later: Link<Place>,
}

impl Places {
    pub fn new(first: Place) -> Self {
        Self {
            first,
            later: Link::empty(),
        }
    }

    pub fn get(&self) -> &Place {
        self.later.get().unwrap_or(&self.first)
    }

    /// Moves the process's files to `new`. Nobody may write them meanwhile, but the spool can grow.
    pub fn change(&self, mut new: Place, process: &ProcessName, spool: &Spool) {
        let old = self.get();
        if old.folder != new.folder {
            let link = |file: &PathBuf| {
                fs::hard_link(file, new.folder.join(file.file_name().unwrap_or_default()))
            };
            let linked = fs::create_dir_all(&new.folder)
                .and_then(|()| old.files_of(process).iter().try_for_each(link));
            if linked
                .and_then(|()| spool.moved_to(&process.image(&new.folder)))
                .is_ok()
            {
                old.abandon(process);
            } else {
                // The files stay where they are, and are copied when the job ends.
                new.files_of(process)
                    .iter()
                    .for_each(|file| _ = fs::remove_file(file));
                new.folder = old.made_folder().unwrap_or(&old.folder).to_owned();
            }
        }
        self.later.set(Some(Box::leak(Box::new(new))));
    }
}
