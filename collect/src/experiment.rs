//! Decides who collects an experiment, and removes its spools once that has succeeded.

use crate::lock::Lock;
use crate::run::Run;
use crate::spools::{self, State};
use crate::warnings::{Warning, Warnings};
use crate::{PROFILE, SETTINGS_FILE, profile, trace, unless_absent};
use partitur_spool::layout::flags;
use partitur_spool::{Image, ProcessName, SPOOL_FOLDER, Spool};
use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::atomic::Ordering::Release;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(60);
/// The spool folder while it is removed: half of it must never be taken for the whole.
const SPENT_FOLDER: &str = "partitur.spool.spent";

/// What [`recover`] did.
#[derive(Debug, Default)]
pub struct Recovery {
    /// How many processes it collected; 0 if the experiment was finished already.
    pub processes: usize,
    /// The reasons for distrust that the experiment carries, as sentences.
    pub warnings: Vec<String>,
    /// Whether the spools are still there, because one could not be read.
    pub kept_spools: bool,
}

/// Takes the spool of the calling process, which has stopped recording, into its experiment.
///
/// The `root`, which made the experiment, collects every process that has ended; if some go on, the
/// last of them collects again. Returns the warnings that nobody has printed yet.
pub fn end_process(
    directory: &Path,
    process: &ProcessName,
    spool: &Spool,
    root: bool,
) -> io::Result<Vec<String>> {
    let folder = directory.join(SPOOL_FOLDER);
    fs::create_dir_all(&folder)?;
    let lock = Lock::take(directory, PATIENCE);
    // Not before the lock: another process would collect this one and remove its files.
    spool.header().flags.fetch_or(flags::ENDED, Release);
    let mut image = Vec::new();
    spool.copy_to(&mut image)?;
    let save = || {
        if spool.is_mapped() && process.image(&folder).exists() {
            Ok(())
        } else {
            process.save_image(&folder, |file| file.write_all(&image))
        }
    };

    let collected = lock.and_then(|_lock| {
        let mut all = spools::survey(&folder)?;
        all.retain(|(name, _)| name != process);
        let is_last = all.iter().all(|(_, state)| *state == State::Over);
        if !is_last {
            save()?;
        }
        if !is_last && !root {
            return Ok(Vec::new());
        }
        all.push((process.clone(), State::Over));
        all.sort_by(|a, b| a.0.cmp(&b.0));
        let outcome = collect(directory, &all, Some((process, &image)))?;
        if outcome.is_whole && is_last {
            remove_spools(directory)
        } else {
            save()
        }?;
        Ok(outcome
            .warnings
            .into_iter()
            .filter(|warning| !warning.was_printed)
            .map(|warning| warning.text)
            .collect())
    });
    collected.inspect_err(|_| _ = save())
}

/// Finishes the experiment of a job that died. It can be repeated and interrupted.
///
/// A process on another host counts as alive for a while after its last sign of life, unless
/// `job_is_dead`.
pub fn recover(directory: &Path, job_is_dead: bool) -> io::Result<Recovery> {
    let _lock = Lock::take(directory, PATIENCE)?;
    let folder = directory.join(SPOOL_FOLDER);
    if !folder.exists() {
        if !directory.join(SETTINGS_FILE).exists() && !directory.join(PROFILE).exists() {
            return Err(io::Error::new(
                ErrorKind::NotFound,
                "it is not an experiment directory",
            ));
        }
        unless_absent(fs::remove_dir_all(directory.join(SPENT_FOLDER)))?;
        return Ok(Recovery::default());
    }

    let mut all = spools::survey(&folder)?;
    for (ProcessName { pid, host, .. }, state) in &mut all {
        let busy = |text: String| Err(io::Error::new(ErrorKind::ResourceBusy, text));
        match *state {
            State::Running => {
                return busy(format!(
                    "process {pid} is still running and recording into it"
                ));
            }
            State::RunningUnlessQuietFor(time) if !job_is_dead => {
                let seconds = time.as_secs() + 1;
                return busy(format!(
                    "process {pid} on {host} may still be running; try again in {seconds} s, or pass --force if the job is dead"
                ));
            }
            _ => *state = State::Over,
        }
    }
    let outcome = collect(directory, &all, None)?;
    if outcome.is_whole {
        sync_tree(directory)?;
        remove_spools(directory)?;
    }
    let warnings = outcome
        .warnings
        .into_iter()
        .map(|warning| warning.text)
        .collect();
    Ok(Recovery {
        processes: outcome.processes,
        warnings,
        kept_spools: !outcome.is_whole,
    })
}

struct Outcome {
    processes: usize,
    warnings: Vec<Warning>,
    /// Nothing in the spools was left out as unreadable.
    is_whole: bool,
}

/// Writes the profile and the trace of the processes that are over. `own` stands in for its file.
fn collect(
    directory: &Path,
    all: &[(ProcessName, State)],
    own: Option<(&ProcessName, &[u8])>,
) -> io::Result<Outcome> {
    let (folder, mut warnings) = (directory.join(SPOOL_FOLDER), Warnings::default());
    let mut files = Vec::new();
    for (name, state) in all {
        match own.filter(|(own, _)| *own == name) {
            Some((_, image)) => files.push((name, Cow::Borrowed(image))),
            None if *state == State::Over => {
                files.push((name, fs::read(name.image(&folder))?.into()))
            }
            None => warnings.still_running(name),
        }
    }
    let (mut images, mut is_whole) = (Vec::new(), true);
    for (name, bytes) in &files {
        let image = Image::parse(bytes);
        let problem = image.as_ref().map_or_else(
            |error| Some(error.to_string()),
            |image| {
                image
                    .damaged_at
                    .map(|at| format!("it is damaged from byte {at} on"))
            },
        );
        if let Some(problem) = problem {
            warnings.unreadable(&name.image(Path::new(SPOOL_FOLDER)), &problem);
            is_whole = false;
        }
        images.extend(image.ok().map(|image| (*name, image)));
    }

    let Some(run) = Run::new(images) else {
        let reason = warnings
            .into_list()
            .pop()
            .map_or("no process has left data in it".into(), |warning| {
                warning.text
            });
        return Err(io::Error::new(ErrorKind::InvalidData, reason));
    };
    warnings.add_recorded(&run);
    // A trace that finds no room on the disk must not cost the profile.
    let traced = if run.wants(flags::TRACE) {
        trace::write(directory, &run, &mut warnings)
    } else {
        Ok(())
    };
    if run.wants(flags::PROFILE) {
        profile::write(directory, &run, &warnings)?;
    }
    traced.map(|()| Outcome {
        processes: run.processes.len(),
        warnings: warnings.into_list(),
        is_whole,
    })
}

/// Makes sure that the results are on the disk, before the only other copy goes.
fn sync_tree(directory: &Path) -> io::Result<()> {
    let layout = partitur_otf2::Layout::new(directory, crate::TRACE);
    let locations = fs::read_dir(layout.location_directory())
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let others = [
        directory.join(PROFILE),
        layout.anchor(),
        layout.global_definitions(),
        layout.location_directory(),
        directory.to_owned(),
    ];
    locations
        .chain(others)
        .try_for_each(|path| unless_absent(File::open(path).and_then(|file| file.sync_all())))
}

fn remove_spools(directory: &Path) -> io::Result<()> {
    let spent = directory.join(SPENT_FOLDER);
    unless_absent(fs::remove_dir_all(&spent))?;
    fs::rename(directory.join(SPOOL_FOLDER), &spent)?;
    // NFS keeps a file that is still mapped; the experiment is finished all the same.
    let _ = fs::remove_dir_all(spent);
    Ok(())
}
