//! The `EXPERIMENT` argument: from a path, or none, to the files that it stands for.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, bail};
use partitur_analysis::replay::Replayed;
use partitur_analysis::summary::{Selection, Summary, Warning};
use partitur_collect::{SETTINGS_FILE, has_ended, recover, snapshot};
use partitur_cube::Reader;
use partitur_otf2::Archive;
use partitur_spool::SPOOL_FOLDER;
use tempfile::TempDir;

use crate::open_trace::OpenTrace;
use crate::{progress, terminal};

const PROFILE: &str = "profile.cubex";
const TRACE: &str = "traces.otf2";

/// The argument itself; add it to a subcommand with `#[command(flatten)]`.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct ExperimentArg {
    /// A directory, or a .cubex, .otf2 or .otf file [default: the newest experiment here]
    #[arg(value_name = "EXPERIMENT")]
    path: Option<PathBuf>,
}

impl ExperimentArg {
    /// Takes `path` unless one was named.
    pub fn or_else(&mut self, path: impl FnOnce() -> PathBuf) {
        self.path.get_or_insert_with(path);
    }

    /// The experiment that was named, or else the newest in the current directory.
    ///
    /// That of a dead job is recovered first, and that of a live one is read from a copy.
    pub fn find(&self) -> Result<Experiment> {
        self.find_as_it_is()?.made_readable(true)
    }

    /// Like [`find`](Self::find), but spares a live job's trace the copy if there is a profile.
    pub fn find_profile(&self) -> Result<Experiment> {
        self.find_as_it_is()?.made_readable(false)
    }

    /// Like [`find`](Self::find), but leaves the spools alone.
    pub fn find_as_it_is(&self) -> Result<Experiment> {
        match &self.path {
            Some(path) => Experiment::as_it_is(path),
            None => Experiment::newest_in(Path::new(".")),
        }
    }
}

/// The file through which a trace is opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trace {
    /// The anchor of an OTF2 archive.
    Otf2(PathBuf),
    /// The master file of an OTF 1 trace.
    Otf(PathBuf),
}

impl Trace {
    /// Opens it for reading.
    pub fn open(&self) -> Result<OpenTrace> {
        match self {
            Self::Otf2(anchor) => Ok(OpenTrace::Otf2(Archive::open(anchor)?)),
            Self::Otf(master) => OpenTrace::convert(master),
        }
    }
}

/// What one measurement left behind: at least a profile, a trace or a spool.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// The directory or file that was named.
    pub path: PathBuf,
    /// Its CUBE profile.
    pub profile: Option<PathBuf>,
    /// Its trace.
    pub trace: Option<Trace>,
    /// Whether it holds a spool that is newer than its profile and its trace.
    pub unfinished: bool,
    /// Holds the profile and the trace of an experiment that cannot be finished in place, so
    /// keep the experiment for as long as they are read.
    _snapshot: Option<Arc<TempDir>>,
}

impl Experiment {
    /// The experiment in the directory `path`, or the single profile or trace at `path`.
    pub fn at(path: &Path) -> Result<Self> {
        Self::as_it_is(path)?.made_readable(true)
    }

    /// Like [`at`](Self::at), but spares a live job's trace the copy if there is a profile.
    pub fn profile_at(path: &Path) -> Result<Self> {
        Self::as_it_is(path)?.made_readable(false)
    }

    fn made_readable(self, with_trace: bool) -> Result<Self> {
        if !self.unfinished {
            return Ok(self);
        }
        let path = &self.path;
        let say = |text: String| _ = terminal::remark(&text);
        if has_ended(path).unwrap_or(false)
            && let Ok(recovery) = recover(path, false)
        {
            if recovery.processes > 0 {
                say(format!(
                    "{} was unfinished, and is recovered now",
                    path.display()
                ));
            }
            return Ok(Self {
                unfinished: false,
                ..Self::in_directory(path)?
            });
        }
        let copy =
            TempDir::with_prefix("partitur-").context("cannot make a temporary directory")?;
        match snapshot(path, copy.path(), with_trace) {
            Ok(()) => {
                say(format!(
                    "{} is unfinished, and is read as it is now",
                    path.display()
                ));
                let found = Self::in_directory(copy.path())?;
                Ok(Self {
                    path: self.path,
                    _snapshot: Some(Arc::new(copy)),
                    ..found
                })
            }
            // Its job may have finished it meanwhile.
            Err(error) => {
                let now = Self::in_directory(path)?;
                if now.profile.is_some() || now.trace.is_some() {
                    Ok(now)
                } else if error.kind() == std::io::ErrorKind::InvalidData {
                    // Recovering would find the same.
                    Err(error).with_context(|| format!("{} has no results", path.display()))
                } else {
                    Err(error).context(now.unfinished_error())
                }
            }
        }
    }

    /// Like [`at`](Self::at), but leaves the spools alone.
    pub fn as_it_is(path: &Path) -> Result<Self> {
        let metadata =
            fs::metadata(path).with_context(|| format!("cannot open {}", path.display()))?;
        if metadata.is_dir() {
            return Self::in_directory(path);
        }
        let (profile, trace) = match extension(path).as_str() {
            "cubex" => (Some(path.to_owned()), None),
            "otf2" => (None, Some(Trace::Otf2(path.to_owned()))),
            "otf" => (None, Some(Trace::Otf(path.to_owned()))),
            _ => bail!(
                "{} is not an experiment: name a directory, or a .cubex, .otf2 or .otf file",
                path.display()
            ),
        };
        Ok(Self {
            path: path.to_owned(),
            profile,
            trace,
            unfinished: false,
            _snapshot: None,
        })
    }

    /// The experiment written last among `directory` and the directories in it.
    fn newest_in(directory: &Path) -> Result<Self> {
        let newest = entries(directory)?
            .into_iter()
            .chain([directory.to_owned()])
            .filter_map(|candidate| Some((last_written(&candidate)?, candidate)))
            .max();
        let Some((_, path)) = newest else {
            bail!(
                "there is no experiment in this directory: run a measured program first, \
                 or name a directory, or a .cubex, .otf2 or .otf file"
            );
        };
        let plain = path
            .strip_prefix(".")
            .ok()
            .filter(|rest| *rest != Path::new(""));
        Self::in_directory(plain.unwrap_or(&path))
    }

    /// The recorded profile, or else one computed from the trace; and whether that is whole.
    /// If it is not, its warnings say why.
    pub fn read_profile(&self) -> Result<(Reader, bool)> {
        if let Some(profile) = &self.profile {
            let reader = Reader::open(profile).map_err(|error| match &self.trace {
                Some(Trace::Otf2(trace) | Trace::Otf(trace)) => {
                    anyhow!(
                        "{error}; name {} to have a profile computed from the trace",
                        trace.display()
                    )
                }
                None => error.into(),
            });
            return Ok((reader?, true));
        }
        let trace = self.require_trace()?.open()?;
        let replayed = progress::show("reading the trace", |progress| {
            Replayed::with_progress(&trace, progress)
        })?;
        Ok((
            replayed.to_reader()?,
            replayed.damage.is_empty() && trace.damage().is_empty(),
        ))
    }

    /// The summary of a part of its `profile`, which also warns if the experiment is unfinished.
    pub(crate) fn summarise(&self, profile: &Reader, selection: &Selection) -> Result<Summary> {
        let mut summary = progress::show("reading the profile", |progress| {
            Summary::of_selection(profile, selection, progress)
        })?;
        // Filtered regions cost something too, and the profile has not counted their visits.
        summary
            .overhead
            .take_if(|it| !it.distorts() && self.was_filtered());
        if self.unfinished {
            let warning = Warning::new("spool", self.unfinished_error().to_string());
            summary.warnings.insert(0, warning);
        }
        Ok(summary)
    }

    fn was_filtered(&self) -> bool {
        let file = self
            .profile
            .as_ref()
            .map(|it| it.with_file_name(SETTINGS_FILE));
        let settings = file.and_then(|file| fs::read_to_string(file).ok());
        let mut filters = settings
            .iter()
            .flat_map(|it| it.lines())
            .filter_map(|line| line.split_once("_FILTERING_FILE="));
        filters.any(|(_, file)| !file.trim_matches(['\'', '"']).is_empty())
    }

    /// Its path as an argument in a shell.
    pub(crate) fn shell_word(&self) -> String {
        let path = self.path.to_string_lossy();
        let start = if path.starts_with('-') { "./" } else { "" };
        format!("{start}{}", shlex::try_quote(&path).unwrap_or_default())
    }

    /// The trace, or an error that says how to get one.
    pub fn require_trace(&self) -> Result<&Trace> {
        self.trace.as_ref().ok_or_else(|| {
            if self.unfinished {
                return self.unfinished_error();
            }
            let advice = if self.path.ends_with(PROFILE) && self.path.with_file_name(TRACE).exists()
            {
                "name its directory, which has one"
            } else {
                "run the program with PARTITUR_ENABLE_TRACING=true"
            };
            anyhow!(
                "{} has a profile but no trace: {advice}",
                self.path.display()
            )
        })
    }

    /// The error for an experiment whose data is still in its spool.
    pub fn unfinished_error(&self) -> anyhow::Error {
        anyhow!(
            "{0} is unfinished: its job is still running, or died. \
             Once it has ended, `partitur recover {0}` writes the results",
            self.path.display()
        )
    }

    fn in_directory(path: &Path) -> Result<Self> {
        let files = entries(path)?;
        let trace = match choose(&files, "otf2", Some(TRACE))? {
            Some(anchor) => Some(Trace::Otf2(anchor)),
            None => choose(&files, "otf", None)?.map(Trace::Otf),
        };
        let profile = choose(&files, "cubex", Some(PROFILE))?;
        let unfinished = path.join(SPOOL_FOLDER).exists();
        if profile.is_none() && trace.is_none() && !unfinished {
            bail!(
                "{} is not an experiment: it holds no .cubex, .otf2 or .otf file",
                path.display()
            );
        }
        Ok(Self {
            path: path.to_owned(),
            profile,
            trace,
            unfinished,
            _snapshot: None,
        })
    }
}

fn entries(directory: &Path) -> Result<Vec<PathBuf>> {
    fs::read_dir(directory)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .with_context(|| format!("cannot list {}", directory.display()))
}

fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase()
}

/// The file with the `usual` name, or else the only one of its kind.
fn choose(files: &[PathBuf], kind: &str, usual: Option<&str>) -> Result<Option<PathBuf>> {
    let mut found: Vec<_> = files
        .iter()
        .filter(|f| extension(f) == kind && !f.is_dir())
        .collect();
    if let Some(file) = usual.and_then(|name| found.iter().find(|file| file.ends_with(name))) {
        return Ok(Some(file.to_path_buf()));
    }
    found.sort();
    match found[..] {
        [] => Ok(None),
        [only] => Ok(Some(only.clone())),
        [first, second, ..] => bail!(
            "there are {} .{kind} files to choose from: name one, such as {} or {}",
            found.len(),
            first.display(),
            second.display()
        ),
    }
}

/// The files' times count, not the directory's, which changes when a user adds a note.
fn last_written(directory: &Path) -> Option<SystemTime> {
    [PROFILE, TRACE, SPOOL_FOLDER]
        .iter()
        .filter_map(|name| {
            fs::metadata(directory.join(name))
                .and_then(|m| m.modified())
                .ok()
        })
        .max()
}
