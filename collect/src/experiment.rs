//! Collects an experiment from its files, and removes its spools once that has succeeded.

use crate::clock::{self, OwnClock};
use crate::local::{Local, Source, UNREADABLE};
use crate::lock::Lock;
use crate::merge::{Group, Member};
use crate::output::{self, Outcome, Plan};
use crate::spools::{self, State};
use crate::{PROFILE, SETTINGS_FILE, SPENT_FOLDER, unless_absent};
use partitur_spool::layout::flags;
use partitur_spool::{Definition, Image, ProcessName, SPOOL_FOLDER, Spool};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::atomic::Ordering::Release;
use std::time::Duration;

pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
/// Far above any real job, so that a damaged rank count cannot make us invent billions of ranks.
pub(crate) const MAX_RANKS: u32 = 1 << 22;

/// The measurement of the calling process, which has stopped recording.
pub struct Recording<'a> {
    /// The process.
    pub process: &'a ProcessName,
    /// Its spool.
    pub spool: &'a Spool,
    /// Where its event files are.
    pub folder: &'a Path,
}

impl Recording<'_> {
    /// Marks the spool as ended, and takes its final image.
    pub(crate) fn seal(&self) -> Vec<u8> {
        self.spool.header().flags.fetch_or(flags::ENDED, Release);
        let mut image = Vec::new();
        // Writing to memory does not fail.
        let _ = self.spool.copy_to(&mut image);
        image
    }

    pub(crate) fn save(&self, image: &[u8]) -> io::Result<()> {
        if self.spool.is_mapped() && self.process.image(self.folder).exists() {
            return Ok(());
        }
        fs::create_dir_all(self.folder)?;
        self.process
            .save_image(self.folder, |file| file.write_all(image))
    }

    /// Leaves the process's data for someone else to collect.
    pub fn deposit(&self) -> io::Result<()> {
        self.save(&self.seal())
    }
}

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

/// Takes the calling process into the experiment in `directory`, through its files.
///
/// The `root`, which made the experiment, collects every process that has ended; if some go on, the
/// last of them collects again. Returns the warnings that nobody has printed yet.
pub fn end_process(directory: &Path, own: &Recording, root: bool) -> io::Result<Vec<String>> {
    let folder = directory.join(SPOOL_FOLDER);
    fs::create_dir_all(&folder)?;
    let lock = Lock::take(directory, PATIENCE);
    // Not before the lock: another process would collect this one and remove its files.
    let image = own.seal();
    let collected = lock.and_then(|_lock| {
        if !root && spools::witness_goes_on(&folder, own.process) {
            return own.save(&image).map(|()| Vec::new());
        }
        let mut all = spools::survey_others(&folder, Some(own.process))?;
        let is_last = !spools::choose_witness(&folder, &all);
        if !is_last {
            own.save(&image)?;
        }
        if !is_last && !root {
            return Ok(Vec::new());
        }
        all.push((own.process.clone(), State::Over));
        for (name, _) in all.iter().filter(|(_, state)| *state == State::Over) {
            let _ = fs::remove_file(name.reserve(&folder));
        }
        let outcome = collect(directory, all, Some((own.process, &image)))?;
        if outcome.is_whole && is_last {
            retire_spools(directory).map(|()| remove_spent(directory))
        } else {
            own.save(&image)
        }?;
        Ok(outcome.news())
    });
    collected.inspect_err(|_| _ = own.save(&image))
}

/// Finishes the experiment of a job that died. It can be repeated and interrupted.
///
/// A process on another host counts as alive for a while after its last sign of life, unless
/// `job_is_dead`. A live process gives an error of the kind `ResourceBusy`.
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
        remove_spent(directory);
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
    for (name, _) in &all {
        unless_absent(fs::remove_file(name.reserve(&folder)))?;
    }
    let outcome = collect(directory, all, None)?;
    if outcome.is_whole {
        sync_results(directory)?;
        retire_spools(directory)?;
        remove_spent(directory);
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

/// What must be known of every process before any is read in full.
struct Outline<'a> {
    name: ProcessName,
    image: Option<&'a [u8]>,
    flags: u64,
    clock: OwnClock,
    /// Rank and size.
    job: Option<(u32, u32)>,
}

/// None for a process that had not begun to record: the anchor is the last thing that it sets up.
fn outline<'a>(
    name: ProcessName,
    folder: &Path,
    image: Option<&'a [u8]>,
) -> io::Result<Option<Outline<'a>>> {
    let bytes = image.map_or_else(
        || fs::read(name.image(folder)).map(Cow::from),
        |image| Ok(image.into()),
    )?;
    if bytes.iter().all(|&byte| byte == 0) {
        return Ok(None);
    }
    let found = Image::outline(&bytes).map_err(io::Error::other)?;
    let job = found
        .definitions
        .iter()
        .find_map(|definition| match *definition {
            Definition::Rank { rank, size } if rank < size && size <= MAX_RANKS => {
                Some((rank, size))
            }
            _ => None,
        });
    Ok((found.anchor != [0; 2]).then(|| Outline {
        name,
        image,
        flags: found.flags,
        clock: OwnClock::of(&found),
        job,
    }))
}

/// The ranks of the job, if there is one, and then the other processes by age.
fn by_rank(mut outlines: Vec<Outline>) -> (BTreeMap<u32, Outline>, u32) {
    outlines.sort_by_key(|outline| outline.clock.start.1);
    let mut count = outlines
        .iter()
        .filter_map(|outline| Some(outline.job?.1))
        .max()
        .unwrap_or(0);
    let mut ranks = BTreeMap::new();
    for outline in outlines {
        let rank = outline
            .job
            .map(|(rank, _)| rank)
            .filter(|rank| !ranks.contains_key(rank))
            .unwrap_or(count);
        count = count.max(rank + 1);
        ranks.insert(rank, outline);
    }
    (ranks, count)
}

/// Writes the profile and the trace of the processes that are over. `own` stands in for its file.
pub(crate) fn collect(
    directory: &Path,
    all: Vec<(ProcessName, State)>,
    own: Option<(&ProcessName, &[u8])>,
) -> io::Result<Outcome> {
    let (folder, mut warnings, mut outlines) =
        (directory.join(SPOOL_FOLDER), Vec::new(), Vec::new());
    for (name, state) in all {
        if state != State::Over {
            let text = format!(
                "process {} was still running and is left out; it adds itself when it exits, or else `partitur recover` does",
                name.pid
            );
            warnings.push(("running_processes", text));
            continue;
        }
        let image = own.filter(|(own, _)| **own == name).map(|(_, image)| image);
        match outline(name.clone(), &folder, image) {
            Ok(found) => outlines.extend(found),
            Err(error) => warnings.push((
                UNREADABLE,
                format!("data is missing because the spool {name} cannot be read: {error}"),
            )),
        }
    }

    let (ranks, count) = by_rank(outlines);
    let corrections = clock::align(
        &ranks
            .values()
            .map(|outline| &outline.clock)
            .collect::<Vec<_>>(),
    );
    let first = ranks.values().zip(&corrections).next();
    let plan = Plan {
        directory,
        flags: ranks.values().fold(0, |bits, outline| bits | outline.flags),
        ticks_per_second: first.map_or(1, |(_, clock)| clock.ticks_per_second),
        date: first.map_or((0, 0), |(outline, clock)| {
            (clock.time(outline.clock.start.0), outline.clock.start.1)
        }),
        warnings,
    };
    let source = |((rank, outline), clock): ((u32, Outline<'_>), _)| (rank, outline.name, clock);
    let images: BTreeMap<u32, &[u8]> = ranks
        .iter()
        .filter_map(|(&rank, outline)| Some((rank, outline.image?)))
        .collect();
    let mut sources = ranks.into_iter().zip(corrections).map(source).peekable();
    let members = (0..count).map(|rank| {
        let source = sources
            .next_if(|found| found.0 == rank)
            .map(|(_, name, clock)| Source {
                name,
                folder: folder.clone(),
                image: images.get(&rank).copied(),
                clock,
            });
        Box::new(Local::new(directory, rank, source)) as Box<dyn Member>
    });
    output::write(&plan, &mut Group::new(members.collect()))
}

/// Makes sure that the results are on the disk, before the only other copy goes.
fn sync_results(directory: &Path) -> io::Result<()> {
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

/// From here on the experiment counts as finished.
pub(crate) fn retire_spools(directory: &Path) -> io::Result<()> {
    remove_spent(directory);
    fs::rename(directory.join(SPOOL_FOLDER), directory.join(SPENT_FOLDER))
}

pub(crate) fn remove_spent(directory: &Path) {
    // NFS keeps a file that is still mapped; the experiment is finished all the same.
    let _ = fs::remove_dir_all(directory.join(SPENT_FOLDER));
}
