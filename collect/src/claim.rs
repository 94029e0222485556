//! Finds a starting process its experiment directory, without harming what is there.

use crate::lock::Lock;
use crate::spools;
use crate::{PROFILE, SETTINGS_FILE, TRACE};
use partitur_spool::{ProcessName, SPOOL_FOLDER};
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, process};

const PATIENCE: Duration = Duration::from_secs(2);
/// In the spool folder: a process has joined that is no rank of the job.
const GUESTS: &str = "guests";
/// In the spool folder: an MPI job has joined.
const JOB: &str = "job";
const ANCHOR: &str = "traces.otf2";
const TRACE_FILES: [&str; 3] = [ANCHOR, "traces.def", TRACE];
/// What Score-P leaves in an experiment beside the files that we write too.
const SCOREP_FILES: [&str; 2] = ["MANIFEST.md", "scorep.filter"];

/// A directory with a spool folder, which nobody collects until this is dropped. By then the
/// process must have its image there.
pub struct Claim {
    /// The experiment.
    pub directory: PathBuf,
    /// False if the process has joined its parent's experiment.
    pub is_new: bool,
    /// Whether the user has named this very directory.
    pub is_as_named: bool,
    /// Why not, if they named another.
    pub warning: Option<String>,
    _lock: Lock,
}

/// `<date>_<time>_<process id>`, in UTC: asking for local time would fix the program's time zone.
fn stamp() -> String {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    format!(
        "{}_{}",
        now.replace(['-', ':', 'Z'], "").replace('T', "_"),
        process::id()
    )
}

fn beside(directory: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(directory);
    name.push(format!("-{suffix}"));
    name.into()
}

/// `first`, then the same with `-2`, `-3` and so on, until `make` no longer finds one taken.
fn first_free<T>(first: &Path, make: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let mut number = 1;
    loop {
        let path = if number == 1 {
            first.to_owned()
        } else {
            beside(first, &number.to_string())
        };
        match make(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            result => return result,
        }
    }
}

impl Claim {
    /// A new experiment in the directory that the user has `named`, or else in a fresh one. Both
    /// are relative to `base`.
    pub fn new(base: &Path, named: Option<&Path>, tracing: bool) -> io::Result<Self> {
        let fresh_in = |parent: &Path| Self::fresh(&parent.join(format!("partitur-{}", stamp())));
        let Some(named) = named else {
            return fresh_in(base);
        };
        fs::create_dir_all(base.join(named))?;
        let directory = base.join(named).canonicalize()?;
        let (claim, reason) = match Self::reuse(&directory, tracing) {
            Err(error) if error.kind() == ErrorKind::ResourceBusy => (
                Self::fresh(&beside(&directory, &stamp())).or_else(|_| fresh_in(&directory))?,
                "is in use by another job",
            ),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => (
                fresh_in(&directory)?,
                "holds files of the same names as an experiment's",
            ),
            result => return result,
        };
        let warning = format!(
            "{} {reason}, so this experiment goes to {}",
            directory.display(),
            claim.directory.display()
        );
        Ok(Self {
            warning: Some(warning),
            ..claim
        })
    }

    /// A place for one more process in `directory`, or beside it if that has been collected.
    pub fn join(directory: &Path) -> io::Result<Self> {
        match Lock::take(directory, PATIENCE) {
            Ok(lock) if fs::File::create(directory.join(SPOOL_FOLDER).join(GUESTS)).is_ok() => {
                Ok(Self {
                    is_new: false,
                    ..Self::of(directory, lock)
                })
            }
            _ => Self::fresh(&beside(directory, &stamp())),
        }
    }

    /// A place in the directory that the user has `named` for all ranks, which cannot talk.
    pub fn shared(base: &Path, named: &Path, tracing: bool) -> io::Result<Self> {
        fs::create_dir_all(base.join(named))?;
        let directory = base.join(named).canonicalize()?;
        match Self::reuse(&directory, tracing) {
            Err(error) if error.kind() == ErrorKind::ResourceBusy => Self::join(&directory),
            claim => claim,
        }
    }

    /// A name for a rank's own experiment until it learns the job's. Nothing is made.
    pub fn staging_directory(base: &Path, named: Option<&Path>, host: &str) -> PathBuf {
        let suffix = format!("{}_{host}", stamp());
        named.map_or_else(
            || base.join(format!("partitur-{suffix}")),
            |named| beside(&base.join(named).components().collect::<PathBuf>(), &suffix),
        )
    }

    /// None if the experiment in `directory` takes an MPI job. It holds at most one, because events
    /// name ranks, so a second job gets a directory of its own.
    pub fn for_job(directory: &Path) -> io::Result<Option<Self>> {
        match fs::File::create_new(directory.join(SPOOL_FOLDER).join(JOB)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                Self::fresh(&beside(directory, &stamp())).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(crate) fn has_guests(directory: &Path) -> bool {
        directory.join(SPOOL_FOLDER).join(GUESTS).exists()
    }

    fn of(directory: &Path, lock: Lock) -> Self {
        Self {
            directory: directory.to_owned(),
            is_new: true,
            is_as_named: false,
            warning: None,
            _lock: lock,
        }
    }

    fn fresh(first_choice: &Path) -> io::Result<Self> {
        first_free(first_choice, |directory| {
            fs::create_dir(directory)?;
            let lock = Lock::take(directory, PATIENCE)?;
            fs::create_dir(directory.join(SPOOL_FOLDER))?;
            Ok(Self::of(directory, lock))
        })
    }

    fn reuse(directory: &Path, tracing: bool) -> io::Result<Self> {
        let lock = Lock::take(directory, PATIENCE)?;
        let folder = directory.join(SPOOL_FOLDER);
        let names: Vec<OsString> = fs::read_dir(directory)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<_>>()?;
        let has = |name: &str| names.iter().any(|found| found == name);
        if has(SPOOL_FOLDER) {
            let (all, own) = (spools::survey(&folder)?, ProcessName::current(u64::MAX)?);
            // A program that replaces a measured one goes on with its experiment.
            if all.iter().any(|(name, _)| name.became(&own)) {
                fs::File::create(folder.join(GUESTS))?;
                return Ok(Self {
                    is_as_named: true,
                    ..Self::of(directory, lock)
                });
            }
            if all.iter().any(|(_, state)| !state.is_past()) {
                return Err(ErrorKind::ResourceBusy.into());
            }
        }

        let was_experiment = has(SETTINGS_FILE) || has(SPOOL_FOLDER);
        // Only a run that traced can have left part of a trace; otherwise `traces` is the user's.
        let has_trace = has(ANCHOR) || (has(SPOOL_FOLDER) && was_tracing(directory));
        let is_earlier = |name: &OsString| {
            let is_trace = has_trace && TRACE_FILES.iter().any(|file| name == file);
            was_experiment
                && (is_trace
                    || [SETTINGS_FILE, SPOOL_FOLDER, PROFILE]
                        .iter()
                        .any(|file| name == file))
        };
        let (mut earlier, others): (Vec<_>, Vec<_>) =
            names.iter().partition(|name| is_earlier(name));
        if others.iter().any(|&name| {
            name == PROFILE || (tracing && TRACE_FILES.iter().any(|file| name == file))
        }) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        if was_experiment {
            let only_experiment = others
                .iter()
                .all(|&name| SCOREP_FILES.iter().any(|file| name == file));
            if only_experiment {
                earlier.extend(others);
            }
            move_aside(directory, &earlier, only_experiment)?;
        }
        fs::create_dir(folder).map_err(|error| {
            if error.kind() == ErrorKind::AlreadyExists {
                ErrorKind::ResourceBusy.into()
            } else {
                error
            }
        })?;
        Ok(Self {
            is_as_named: true,
            ..Self::of(directory, lock)
        })
    }
}

fn was_tracing(directory: &Path) -> bool {
    fs::read_to_string(directory.join(SETTINGS_FILE))
        .is_ok_and(|settings| settings.contains("ENABLE_TRACING=true"))
}

/// Moves files, not the directory, which may be a mount point, a link's target, or the user's.
fn move_aside(directory: &Path, names: &[&OsString], may_go_beside: bool) -> io::Result<()> {
    let move_to = |first_choice: PathBuf| {
        let target = first_free(&first_choice, |target| {
            fs::create_dir(target).map(|()| target.to_owned())
        })?;
        let moved = names
            .iter()
            .try_for_each(|name| fs::rename(directory.join(name), target.join(name)));
        moved.inspect_err(|_| _ = fs::remove_dir(&target))
    };
    let name = format!("before-{}", stamp());
    if may_go_beside && move_to(beside(directory, &name)).is_ok() {
        Ok(())
    } else {
        move_to(directory.join(name))
    }
}
