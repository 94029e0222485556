//! Traces of parallel programs from a line of text per thread. A tick is a second, or after the
//! word `µs` a microsecond.

use std::collections::BTreeMap;

use partitur_analysis::progress::Progress;
use partitur_analysis::waits::Waits;
use partitur_otf2::*;
use tempfile::TempDir;

/// `ranks` has the scripts of each process's threads. Communicator 0 is the world, 1 the world
/// backwards, and 2 + r the team of rank r.
///
/// | Word | Meaning |
/// |---|---|
/// | `7` | The time is 7 |
/// | `name(`, `)` | Enter and Leave. `MPI_`, `omp_` and `pthread_` names have their paradigms |
/// | `send:1`, `recv:1` | A message to or from rank 1. A tag may follow, as in `send:1:9` |
/// | `isend:4:1`, `sent:4`, `post:4`, `irecv:4:1`, `cancel:4` | The same with request 4 |
/// | `ALLREDUCE`, `BCAST:1`, `SCAN:0:1` | The end of a collective operation, with root and communicator |
/// | `start:4`, `done:4` | A non-blocking barrier |
/// | `fork`, `{`, `}` | A team's fork, begin and end |
/// | `acquire`, `release` | The lock |
/// | `lock:1`, `share:1`, `unlock:1` | The window's lock at rank 1 |
/// | `create:3`, `switch:3`, `complete:3` | Task 3 |
/// | `spawn`, `begin`, `end`, `join` | A thread's life |
/// | `flush:9` | A buffer flush until 9 |
/// | `@name` | A sample in that function. A trace with samples has calling contexts for Enters |
pub struct Job<'a> {
    pub ranks: &'a [&'a [&'a str]],
    pub was_killed: bool,
}

struct Writer {
    archive: ArchiveWriter,
    is_sampled: bool,
    regions: BTreeMap<String, RegionId>,
    contexts: BTreeMap<(CallingContextId, RegionId), CallingContextId>,
}

impl Job<'_> {
    pub fn write(&self) -> Result<TempDir> {
        let directory = tempfile::tempdir().unwrap();
        let mut writer = Writer {
            archive: ArchiveWriter::create(Layout::new(directory.path(), "traces"))?,
            is_sampled: self.ranks.concat().concat().contains('@'),
            regions: BTreeMap::new(),
            contexts: BTreeMap::new(),
        };
        writer.archive.define(def::ClockProperties {
            ticks_per_second: if self.ranks[0][0].starts_with("µs") {
                1_000_000
            } else {
                1
            },
            ..Default::default()
        })?;
        let (mut all, mut teams) = (Vec::new(), Vec::new());
        for (rank, threads) in (0..).zip(self.ranks) {
            teams.push((all.len() as u64..).take(threads.len()).collect());
            for (thread, script) in (0..).zip(*threads) {
                let id = LocationId(thread << 32 | u64::from(rank));
                all.push(id.0);
                let events = writer.play(id, CommId(2 + rank), script)?;
                // Ranks must not be taken from the order of the processes.
                let group = LocationGroupId(1000 - rank);
                // Nor threads' numbers from theirs.
                let name = match thread {
                    0 => "Master thread".into(),
                    _ => format!("OMP thread {}", threads.len() as u64 - thread),
                };
                let name = writer.archive.string(&name)?;
                writer.archive.define(def::Location {
                    name,
                    id,
                    events,
                    group,
                    ..Default::default()
                })?;
            }
        }
        let world = || 0..self.ranks.len() as u64;
        let comms = [world().collect(), world().rev().collect()].map(|it| (Paradigm::MPI, it));
        let comms = comms
            .into_iter()
            .chain(teams.into_iter().map(|it| (Paradigm::OPENMP, it)));
        let worlds = [(Paradigm::MPI, world().collect()), (Paradigm::OPENMP, all)];
        for (id, (paradigm, members)) in (0_u32..).zip(worlds.into_iter().chain(comms)) {
            let kind = if id < 2 {
                GroupType::COMM_LOCATIONS
            } else {
                GroupType::COMM_GROUP
            };
            let group = GroupId(id);
            writer.archive.define(def::Group {
                id: group,
                members,
                kind,
                paradigm,
                ..Default::default()
            })?;
            if let Some(id) = id.checked_sub(2).map(CommId) {
                writer.archive.define(def::Comm {
                    id,
                    group,
                    ..Default::default()
                })?;
            }
        }
        writer.archive.define(def::RmaWin {
            id: RmaWinId(0),
            comm: CommId(0),
            ..Default::default()
        })?;
        if self.was_killed {
            writer
                .archive
                .properties_mut()
                .set("PARTITUR::WARNING::UNFINISHED", "killed")?;
        }
        writer.archive.close()?;
        Ok(directory)
    }

    pub fn analyse(&self) -> Waits {
        let trace = self.write().unwrap();
        Waits::of(&Archive::open(trace.path()).unwrap(), &Progress::default()).unwrap()
    }
}

impl Writer {
    fn region(&mut self, word: &str) -> Result<RegionId> {
        let id = RegionId(self.regions.len() as u32);
        if let Some(&known) = self.regions.get(word) {
            return Ok(known);
        }
        let paradigm = match word.split_once('_') {
            _ if word.starts_with('@') => Paradigm::SAMPLING,
            Some(("MPI", _)) => Paradigm::MPI,
            Some(("omp", _)) => Paradigm::OPENMP,
            Some(("pthread", _)) => Paradigm::PTHREAD,
            _ => Paradigm::COMPILER,
        };
        let role = match word {
            "omp_barrier" | "MPI_Barrier" => RegionRole::BARRIER,
            "omp_critical" => RegionRole::CRITICAL,
            "omp_ordered" => RegionRole::ORDERED,
            "omp_block" => RegionRole::ORDERED_SBLOCK,
            "omp_task" => RegionRole::TASK,
            "omp_taskloop" => RegionRole::LOOP,
            "omp_taskwait" => RegionRole::TASK_WAIT,
            "MPI_Allreduce" => RegionRole::COLL_ALL2ALL,
            _ => RegionRole::FUNCTION,
        };
        let name = word.replace("omp_taskloop", "!$omp taskloop");
        let name = self.archive.string(name.trim_start_matches('@'))?;
        self.archive.define(def::Region {
            id,
            name,
            paradigm,
            role,
            ..Default::default()
        })?;
        self.regions.insert(word.into(), id);
        Ok(id)
    }

    fn context(&mut self, stack: &[RegionId]) -> Result<CallingContextId> {
        stack
            .iter()
            .try_fold(CallingContextId::UNDEFINED, |parent, &region| {
                let new = CallingContextId(self.contexts.len() as u32);
                let id = *self.contexts.entry((parent, region)).or_insert(new);
                if id == new {
                    self.archive.define(def::CallingContext {
                        id,
                        region,
                        parent,
                        ..Default::default()
                    })?;
                }
                Ok(id)
            })
    }

    fn play(&mut self, location: LocationId, team: CommId, script: &str) -> Result<u64> {
        let (mut events, mut time, mut stack) = (self.archive.events(location)?, 0, Vec::new());
        for word in script
            .replace('(', "( ")
            .replace(')', " ) ")
            .split_whitespace()
        {
            let unwind_distance = u32::MAX;
            let event = if let Ok(now) = word.parse() {
                time = now;
                continue;
            } else if word == "µs" {
                continue;
            } else if let Some(name) = word.strip_suffix('(') {
                let region = self.region(name)?;
                stack.push(region);
                match self.is_sampled {
                    true => Event::CallingContextEnter {
                        context: self.context(&stack)?,
                        unwind_distance,
                    },
                    false => Event::Enter { region },
                }
            } else if word == ")" {
                let (context, region) = (self.context(&stack)?, stack.pop().unwrap());
                if self.is_sampled {
                    Event::CallingContextLeave { context }
                } else {
                    Event::Leave { region }
                }
            } else if word.starts_with('@') {
                let frames = [&stack[..], &[self.region(word)?]].concat();
                let (context, generator) =
                    (self.context(&frames)?, InterruptGeneratorId::UNDEFINED);
                Event::CallingContextSample {
                    context,
                    unwind_distance,
                    generator,
                }
            } else {
                event(word, team)
            };
            events.write(time, event)?;
        }
        events.close()
    }
}

#[rustfmt::skip]
fn event(word: &str, team: CommId) -> Event<'static> {
    let mut parts = word.split(':');
    let name = parts.next().unwrap();
    let [a, b, c] = [(); 3].map(|()| parts.next().map_or(0, |number| number.parse::<u32>().unwrap()));
    let (comm, bytes, request, paradigm) = (CommId(0), 8, a.into(), Paradigm::OPENMP);
    let (contingent, sequence, creator, generation, win) = (team, 1, 0, a, RmaWinId(0));
    let collective = |op| Event::MpiCollectiveEnd { op, comm: CommId(b), root: CollectiveRoot(a), sent: 8, received: 8 };
    match name {
        "send" => Event::MpiSend { receiver: a, comm, tag: b, bytes },
        "recv" => Event::MpiRecv { sender: a, comm, tag: b, bytes },
        "isend" => Event::MpiIsend { receiver: b, comm, tag: c, bytes, request },
        "irecv" => Event::MpiIrecv { sender: b, comm, tag: c, bytes, request },
        "sent" => Event::MpiIsendComplete { request },
        "post" => Event::MpiIrecvRequest { request },
        "cancel" => Event::MpiRequestCancelled { request },
        "ALLREDUCE" => collective(CollectiveOp::ALLREDUCE),
        "ALLTOALLV" => collective(CollectiveOp::ALLTOALLV),
        "BCAST" => collective(CollectiveOp::BCAST),
        "REDUCE" => collective(CollectiveOp::REDUCE),
        "SCAN" => collective(CollectiveOp::SCAN),
        "start" => Event::NonBlockingCollectiveRequest { request },
        "done" => Event::NonBlockingCollectiveComplete {
            op: CollectiveOp::BARRIER, comm, root: CollectiveRoot::NONE, sent: 0, received: 0, request,
        },
        "fork" => Event::ThreadFork { paradigm, threads: 0 },
        "{" => Event::ThreadTeamBegin { team },
        "}" => Event::ThreadTeamEnd { team },
        "acquire" => Event::ThreadAcquireLock { paradigm, lock: 0, order: 0 },
        "release" => Event::ThreadReleaseLock { paradigm, lock: 0, order: 0 },
        "lock" => Event::RmaRequestLock { win, remote: a, lock: 0, lock_type: LockType::EXCLUSIVE },
        "share" => Event::RmaRequestLock { win, remote: a, lock: 0, lock_type: LockType::SHARED },
        "unlock" => Event::RmaReleaseLock { win, remote: a, lock: 0 },
        "create" => Event::ThreadTaskCreate { team, creator, generation },
        "switch" => Event::ThreadTaskSwitch { team, creator, generation },
        "complete" => Event::ThreadTaskComplete { team, creator, generation },
        "spawn" => Event::ThreadCreate { contingent, sequence },
        "begin" => Event::ThreadBegin { contingent, sequence },
        "end" => Event::ThreadEnd { contingent, sequence },
        "join" => Event::ThreadWait { contingent, sequence },
        "flush" => Event::BufferFlush { stop_time: request },
        _ => panic!("{word}"),
    }
}
