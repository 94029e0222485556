//! A process as one rank of an MPI job: one directory, one clock, and one merge at the end.

use crate::clock::{self, Clock};
use crate::config::Config;
use crate::message::say;
use crate::os;
use crate::place::{self, Place};
use crate::process::{Birth, Process};
use partitur_collect::{
    Claim, Communicator, barrier, broadcast, end_job, ticks_per_second, tree_children, tree_parent,
};
use partitur_config::Merge;
use partitur_spool::Definition;
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A comparison with another host's clock takes this many round trips. It ends early once it is
/// precise, which a busy host can prevent for long.
const ROUND_TRIPS: RangeInclusive<usize> = 32..=512;
const PRECISE: Duration = Duration::from_micros(20);
const PATIENCE: Duration = Duration::from_secs(2);
/// Beyond this the user is told.
const IMPRECISE: Duration = Duration::from_micros(500);

/// What the MPI adapter lends the runtime.
pub struct Job {
    /// All ranks.
    pub world: Box<dyn Communicator>,
    /// The ranks on this host, in the order of their ranks in `world`.
    pub host: Box<dyn Communicator>,
    /// For rank 0 of `host`: those of all hosts, in the same order.
    pub leaders: Option<Box<dyn Communicator>>,
    /// The real `MPI_Finalize`.
    pub finalize: fn(),
}

struct Membership {
    job: Job,
    directory: PathBuf,
    clock: Clock,
    birth: Birth,
}

static MEMBERSHIP: Mutex<Option<Membership>> = Mutex::new(None);
/// The process that has joined; a forked child has not.
static MEMBER: AtomicU32 = AtomicU32::new(0);
static HAS_LEFT: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Outside,
    Joined,
    /// The program has called `MPI_Finalize`, and the real call is still to be made.
    Left,
}

pub(crate) fn standing() -> Standing {
    match (
        MEMBER.load(Relaxed) == std::process::id(),
        HAS_LEFT.load(Relaxed),
    ) {
        (false, _) => Standing::Outside,
        (true, false) => Standing::Joined,
        (true, true) => Standing::Left,
    }
}

fn membership() -> MutexGuard<'static, Option<Membership>> {
    MEMBERSHIP.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Rank 0 takes its experiment for the job, or a new one if an earlier job has it.
fn host_job(process: &Process) -> PathBuf {
    let (directory, settings) = (
        process.session.place.get().directory(),
        &process.session.config.settings,
    );
    if let Ok(Some(claim)) = Claim::for_job(directory)
        && let Ok(place) = Place::claimed(&claim, settings)
    {
        process.move_to(place);
    }
    // Recovery learns from this image how many ranks there are.
    process.save_image();
    process.session.place.get().directory().to_owned()
}

/// Says whether the job is measured: it is not if rank 0 has no directory.
pub(crate) fn join(
    config: &Config,
    process: Option<&Process>,
    birth: Birth,
    rank: u32,
    size: u32,
    connect: impl FnOnce() -> Job,
) -> bool {
    process.inspect(|process| {
        os::shielded(|| {
            process
                .session
                .registry
                .note(&Definition::Rank { rank, size })
        })
    });
    if config.settings.merge == Merge::Files {
        if rank == 0 && config.settings.experiment_directory.is_none() {
            say(format_args!(
                "warning: PARTITUR_MERGE=files needs SCOREP_EXPERIMENT_DIRECTORY; without it each rank writes an experiment of its own"
            ));
        }
        process.inspect(|process| os::shielded(|| process.save_image()));
        return true;
    }

    let job = connect();
    let own = process
        .filter(|_| rank == 0)
        .map(|process| os::shielded(|| host_job(process)));
    let directory = PathBuf::from(OsString::from_vec(broadcast(
        &*job.world,
        own.unwrap_or_default().as_os_str().as_bytes().to_vec(),
    )));
    if directory.as_os_str().is_empty() {
        return false;
    }
    if let (Some(process), Ok(place)) = (
        process.filter(|_| rank > 0),
        Place::new(&directory, place::Standing::Guest),
    ) {
        os::shielded(|| process.move_to(place));
    }
    let clock = process.map_or_else(
        || Clock::choose(config.settings.timer),
        |process| process.session.clock,
    );
    let member = Membership {
        job,
        directory,
        clock,
        birth,
    };
    member.synchronise(process);
    *membership() = Some(member);
    MEMBER.store(std::process::id(), Relaxed);
    true
}

/// Says whether the real `MPI_Finalize` is left to [`finalize`].
pub(crate) fn leave(process: Option<&Process>) -> bool {
    let leaves = standing() == Standing::Joined;
    if leaves {
        // The real call waits for all ranks, and what follows it may rely on that.
        await_all();
        membership()
            .as_ref()
            .inspect(|member| member.synchronise(process));
        HAS_LEFT.store(true, Relaxed);
    }
    leaves
}

pub(crate) fn await_all() {
    membership()
        .as_ref()
        .inspect(|member| barrier(&*member.job.world));
}

pub(crate) fn collect(process: Option<&Process>) {
    let Some(member) = &*membership() else { return };
    let (recording, is_root) = (
        process.map(Process::recording),
        process
            .is_some_and(|process| process.session.place.get().standing != place::Standing::Guest),
    );
    let collected = end_job(
        &member.directory,
        &*member.job.world,
        recording.as_ref(),
        is_root,
    );
    if let Some(process) = process.filter(|_| member.job.world.rank() == 0 || collected.is_err()) {
        process.report(collected);
    }
}

/// The process exits without `MPI_Finalize`, so the other ranks cannot be counted on.
pub(crate) fn desert(process: &Process) {
    let directory = process.session.place.get().directory().display();
    let text =
        format_args!("a rank ended without MPI_Finalize, so the job did not finish its experiment");
    process.session.registry.note(&Definition::Warning {
        slug: b"no_finalize",
        text: crate::message::Line::new(text).as_bytes(),
    });
    match process.recording().deposit() {
        Ok(()) => say(format_args!(
            "warning: {text}; `partitur recover {directory}` does"
        )),
        Err(error) => process.report(Err(error)),
    }
}

pub(crate) fn finalize() {
    if standing() == Standing::Left {
        let member = membership().take();
        member.inspect(|member| (member.job.finalize)());
    }
}

fn encode<const N: usize>(numbers: [u64; N]) -> Vec<u8> {
    numbers.map(u64::to_le_bytes).as_flattened().to_vec()
}

fn decode<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|index| {
        bytes
            .as_chunks()
            .0
            .get(index)
            .copied()
            .map_or(0, u64::from_le_bytes)
    })
}

impl Membership {
    /// One rank of each host compares clocks with the host above it in the tree, and tells its own.
    fn synchronise(&self, process: Option<&Process>) {
        let of_host = self
            .job
            .leaders
            .as_deref()
            .map(|leaders| encode(self.compare_hosts(leaders, process)));
        let [local, global, ticks_per_second] =
            decode(&broadcast(&*self.job.host, of_host.unwrap_or_default()));
        let sync = Definition::ClockSync {
            local,
            global,
            ticks_per_second,
        };
        process.inspect(|process| os::shielded(|| process.session.registry.note(&sync)));
    }

    /// Returns this host's ticks, rank 0's at that moment, and rank 0's rate.
    fn compare_hosts(&self, leaders: &dyn Communicator, process: Option<&Process>) -> [u64; 3] {
        let [ticks, nanoseconds] = self.clock.anchor(self.birth.both);
        let own_rate = ticks_per_second(
            0,
            [ticks, nanoseconds, 0],
            self.clock.anchor(clock::read_both()),
        );
        let now = self.clock.now();
        let [local, global, rate] = tree_parent(leaders.rank())
            .map_or([now, now, own_rate], |parent| {
            let (sync, doubt) = self.ask(leaders, parent, own_rate);
            if let Some(process) = process.filter(|process| doubt > IMPRECISE && process.session.is_tracing()) {
                let text = format_args!(
                    "the clocks of two hosts could be compared only to within {} µs, so messages between them may seem to arrive early; a host is overloaded, or the network slow",
                    doubt.as_micros() / 2
                );
                process.session.warn("clocks", text);
            }
            sync
        });

        for child in tree_children(leaders.rank(), leaders.size()).rev() {
            while !leaders.receive(child).is_empty() {
                let since =
                    self.clock.now().saturating_sub(local) as f64 * (rate as f64 / own_rate as f64);
                leaders.send(child, &encode([global + since as u64, rate]));
            }
        }
        [local, global, rate]
    }

    /// Each answer was given between its question and its arrival. The quickest question and the
    /// quickest answer bound the offset, also when they are of different round trips. Also returns
    /// how far apart the bounds are.
    fn ask(&self, leaders: &dyn Communicator, parent: u32, own_rate: u64) -> ([u64; 3], Duration) {
        let start = self.clock.now();
        // What rank 0's clock showed at `start`.
        let (mut earliest, mut latest, mut global_rate) = (i128::MIN, i128::MAX, own_rate);
        let mut doubt = Duration::MAX;
        for trips in 1..=*ROUND_TRIPS.end() {
            let asked = self.clock.now();
            leaders.send(parent, b"?");
            let [global, rate] = decode(&leaders.receive(parent));
            let answered = self.clock.now();
            let seconds = |time: u64| time.saturating_sub(start) as f64 / own_rate as f64;
            let at_start = |time| i128::from(global) - (seconds(time) * rate as f64) as i128;
            (earliest, latest) = (
                earliest.max(at_start(answered)),
                latest.min(at_start(asked)),
            );
            global_rate = rate;
            doubt = Duration::from_nanos(((latest - earliest) as f64 / rate as f64 * 1e9) as u64);
            if ROUND_TRIPS.contains(&trips)
                && (doubt <= PRECISE || seconds(answered) > PATIENCE.as_secs_f64())
            {
                break;
            }
        }
        leaders.send(parent, &[]);
        (
            [start, earliest.midpoint(latest).max(0) as u64, global_rate],
            doubt,
        )
    }
}
