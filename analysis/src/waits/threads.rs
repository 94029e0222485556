//! Waiting among the threads of a process, whose shared events come in order of time.

use std::mem;

use foldhash::HashMap;
use partitur_otf2::{CommId, Event, Paradigm, Record, RegionId};

use super::Kind;
use super::calls::Class;
use super::notes::{Delay, Meeting, Note, Stay};
use super::reader::{Open, Scribe};

/// Something that a thread did, for which another may have waited.
#[derive(Clone, Copy)]
struct Deed {
    index: usize,
    time: u64,
}

/// An open barrier or task wait. It starts anew after a task in it.
struct Idle {
    open: Open,
    depth: usize,
    /// A barrier's team and number, until the thread has passed it.
    barrier: Option<(CommId, u64)>,
}

/// What the threads of a process share.
#[derive(Default)]
pub(super) struct Shared {
    /// The number of each team's latest barrier that a thread has passed, and when the first did.
    passed: HashMap<CommId, (u64, u64)>,
    /// The latest holder of each lock, and its release. The time is the greatest while it is held.
    locks: HashMap<(Paradigm, u32), Deed>,
    /// The creation of each task that has not begun.
    tasks: HashMap<(CommId, u32, u32), Deed>,
    /// The latest end of a task, and start of a `taskloop`, in each team.
    completions: HashMap<Option<CommId>, Deed>,
    taskloops: HashMap<Option<CommId>, Deed>,
    /// The creation of each thread that has not begun, and the end of each that is not joined.
    created: HashMap<(CommId, u64), Deed>,
    ended: HashMap<(CommId, u64), Deed>,
}

impl Shared {
    /// When the barrier ended, if it has. A thread that wakes late is still inside it.
    fn end_of(&self, idle: &Idle) -> Option<u64> {
        let (team, number) = idle.barrier?;
        let &(passed, time) = self.passed.get(&team)?;
        (passed == number).then_some(time)
    }
}

/// The state of one thread.
#[derive(Default)]
pub(super) struct Threading {
    /// A call that waits for a lock, a condition or a thread.
    blocked: Option<Open>,
    idle: Vec<Idle>,
    /// The teams that it is in, with the number of each one's next barrier.
    teams: Vec<(CommId, u64)>,
    /// How often it has begun each team.
    begun: HashMap<CommId, u64>,
    fork: Option<u64>,
    /// When it last signalled a condition.
    signalled: u64,
    /// Whether a thread that waits for a task may close its lap, so that it must not run ahead.
    pub has_tasks: bool,
}

impl Threading {
    #[inline(always)]
    pub fn may_be_idle(&self) -> bool {
        !self.idle.is_empty()
    }

    fn team(&self) -> Option<CommId> {
        self.teams.last().map(|team| team.0)
    }

    /// The call that it is blocked in.
    pub fn open(&self) -> Option<Open> {
        self.blocked
    }
}

impl Scribe<'_> {
    pub fn enter_threading(&mut self, index: usize, open: Open) {
        let (time, depth) = (open.start, self.follower.depth(index));
        let threading = &mut self.threads[index].threading;
        match open.class {
            Class::Barrier | Class::TaskWait | Class::Taskloop => {
                if open.class == Class::Taskloop {
                    threading.has_tasks = true;
                    let start = Deed { index, time };
                    self.shared.taskloops.insert(threading.team(), start);
                }
                let team = threading.teams.last_mut();
                let team = team.filter(|_| open.class == Class::Barrier);
                threading.idle.push(Idle {
                    open,
                    depth,
                    barrier: team.map(|(team, next)| (*team, mem::replace(next, *next + 1))),
                });
                self.close_lap(index);
            }
            Class::Signal => threading.signalled = time,
            Class::Task => {
                if let Some(&creation) = self.shared.taskloops.get(&threading.team()) {
                    self.begin_task(index, depth.saturating_sub(1), creation);
                }
            }
            _ => threading.blocked = Some(open),
        }
    }

    pub fn leave_threading(&mut self, index: usize, region: RegionId) {
        let threading = &mut self.threads[index].threading;
        let blocked = threading.blocked.take_if(|open| open.region == region);
        let idle = || {
            let idle = threading.idle.pop_if(|idle| idle.open.region == region)?;
            Some((idle.open, idle.barrier))
        };
        let Some((open, barrier)) = blocked.map(|open| (open, None)).or_else(idle) else {
            return;
        };
        self.threads[index].doubtful = Some((self.stay(index, open), open.class));
        if let Some(barrier) = barrier {
            self.pass(index, open, barrier);
        } else if matches!(open.class, Class::TaskWait | Class::Taskloop) {
            self.wait(index, Kind::Task, open, self.completion(index));
        }
    }

    pub fn end_task(&mut self, index: usize) {
        let thread = &mut self.threads[index];
        let (team, time) = (thread.threading.team(), thread.now);
        thread.threading.has_tasks = true;
        self.shared.completions.insert(team, Deed { index, time });
    }

    /// The latest end of a task in the thread's team.
    fn completion(&self, index: usize) -> Option<Deed> {
        let team = self.threads[index].threading.team();
        self.shared.completions.get(&team).copied()
    }

    fn pass(&mut self, index: usize, open: Open, (team, number): (CommId, u64)) {
        let stay = self.stay(index, open);
        let passed = self.shared.passed.entry(team).or_default();
        if number > passed.0 {
            *passed = (number, stay.end);
        }
        self.batch.notes.push(Note::Barrier(stay, team, number));
        self.close_lap(index);
    }

    /// After a Leave or a task switch: a thread that is back in a barrier is idle from now on.
    pub fn come_back(&mut self, index: usize) {
        let (depth, thread) = (self.follower.depth(index), &mut self.threads[index]);
        let idle = &mut thread.threading.idle;
        while idle.pop_if(|idle| idle.depth > depth).is_some() {}
        if let Some(idle) = idle.last_mut().filter(|idle| idle.depth == depth) {
            // What it did after the barrier's end held nobody up.
            let since = self.shared.end_of(idle).unwrap_or(thread.now);
            idle.open.start = idle.open.start.max(since.min(thread.now));
            self.close_lap(index);
        }
    }

    /// The thread, which was at `depth`, begins a task.
    fn begin_task(&mut self, index: usize, depth: usize, creation: Deed) {
        let thread = &mut self.threads[index];
        let idle = thread.threading.idle.last_mut();
        let Some(idle) = idle.filter(|idle| idle.depth == depth) else {
            return;
        };
        let (open, is_over) = (idle.open, self.shared.end_of(idle).is_some());
        idle.open.start = thread.now;
        // libgomp looks for tasks before it sees that a barrier is over, and so can find one that
        // was created after it.
        if let Some(barrier) = idle.barrier.take_if(|_| is_over) {
            self.pass(index, open, barrier);
            return self.start(index, creation, Meeting::Handover);
        }
        // A task that was there already must have depended on another.
        let cause = Some(creation).filter(|it| it.time > open.start);
        let kind = match open.class {
            Class::Barrier => Kind::Barrier,
            _ => Kind::Task,
        };
        self.wait(index, kind, open, cause.or_else(|| self.completion(index)));
    }

    pub fn apply_threading(&mut self, index: usize, record: &Record) {
        let (time, depth) = (self.threads[index].now, self.follower.depth(index));
        let deed = Deed { index, time };
        if let Event::ThreadTeamBegin { team } = record.event {
            self.begin_team(index, team);
        }
        self.follow(index, record);
        let threading = &mut self.threads[index].threading;
        match record.event {
            Event::ThreadFork { .. } => threading.fork = Some(time),
            Event::ThreadTeamEnd { .. } => {
                threading.teams.pop();
                threading.has_tasks &= !threading.teams.is_empty();
            }
            Event::ThreadAcquireLock { paradigm, lock, .. } => {
                self.acquire(index, (paradigm, lock))
            }
            Event::OmpAcquireLock { lock, .. } => self.acquire(index, (Paradigm::OPENMP, lock)),
            Event::ThreadReleaseLock { paradigm, lock, .. } => self.release(deed, (paradigm, lock)),
            Event::OmpReleaseLock { lock, .. } => self.release(deed, (Paradigm::OPENMP, lock)),
            Event::ThreadTaskCreate {
                team,
                creator,
                generation,
            } => {
                threading.has_tasks = true;
                self.shared.tasks.insert((team, creator, generation), deed);
            }
            Event::ThreadTaskSwitch {
                team,
                creator,
                generation,
            } => {
                if let Some(creation) = self.shared.tasks.remove(&(team, creator, generation)) {
                    self.begin_task(index, depth, creation);
                }
                if self.follower.depth(index) < depth {
                    self.come_back(index);
                }
            }
            Event::ThreadTaskComplete { .. } => self.end_task(index),
            Event::ThreadCreate {
                contingent,
                sequence,
            } => {
                self.shared.created.insert((contingent, sequence), deed);
            }
            Event::ThreadBegin {
                contingent,
                sequence,
            } => {
                if let Some(creation) = self.shared.created.remove(&(contingent, sequence)) {
                    self.start(index, creation, Meeting::Handover);
                }
            }
            Event::ThreadEnd {
                contingent,
                sequence,
            } => {
                self.shared.ended.insert((contingent, sequence), deed);
            }
            Event::ThreadWait {
                contingent,
                sequence,
            } => {
                let end = self.shared.ended.remove(&(contingent, sequence));
                if let Some(open) = threading.blocked.take() {
                    self.wait(index, Kind::Join, open, end);
                }
            }
            _ => {}
        }
    }

    fn begin_team(&mut self, index: usize, team: CommId) {
        let threading = &mut self.threads[index].threading;
        let begun = threading.begun.entry(team).or_default();
        *begun += 1;
        threading.teams.push((team, *begun << 32));
        let master = self.stage.master(team);
        let master = master.and_then(|master| self.process.locations.binary_search(&master).ok());
        match master {
            Some(master) if master != index => {
                if let Some(time) = self.threads[master].threading.fork {
                    self.idle_until(index, time);
                    self.start(
                        index,
                        Deed {
                            index: master,
                            time,
                        },
                        Meeting::Group,
                    );
                }
            }
            _ => self.close_lap(index),
        }
    }

    /// The blocks of a team's `ordered` loop follow each other as if they took a lock.
    pub fn take_turn(&mut self, index: usize, begins: bool) {
        let thread = &self.threads[index];
        let (time, team) = (thread.now, thread.threading.teams.last());
        match team.map(|(team, _)| (Paradigm::NONE, team.0)) {
            Some(lock) if begins => self.acquire(index, lock),
            Some(lock) => self.release(Deed { index, time }, lock),
            None => {}
        }
    }

    fn acquire(&mut self, index: usize, lock: (Paradigm, u32)) {
        let last = self.shared.locks.insert(
            lock,
            Deed {
                index,
                time: u64::MAX,
            },
        );
        if let Some(open) = self.threads[index].threading.blocked.take() {
            if open.class == Class::Condition {
                // The signal may follow the release.
                let last = last.map(|Deed { index, time }| Deed {
                    index,
                    time: time.max(self.threads[index].threading.signalled),
                });
                self.wait(index, Kind::Condition, open, last);
            } else {
                self.wait(index, Kind::Lock, open, last);
            }
        }
        self.close_lap(index);
    }

    fn release(&mut self, deed: Deed, lock: (Paradigm, u32)) {
        // The next holder's event can come first.
        if let Some(last) = self
            .shared
            .locks
            .get_mut(&lock)
            .filter(|last| last.index == deed.index)
        {
            *last = deed;
        }
        self.close_lap(deed.index);
    }

    /// The thread goes on now. It has waited, if `cause` happened since it came to `open`.
    fn wait(&mut self, index: usize, kind: Kind, open: Open, cause: Option<Deed>) {
        let now = self.threads[index].now;
        if let Some(cause) = cause.filter(|it| it.index != index && it.time.min(now) > open.start) {
            self.close_lap(cause.index);
            let stay = self.stay(index, open);
            self.batch.notes.push(Note::Delay(Delay {
                kind: Some(kind),
                stay: stay.until(cause.time.min(stay.end)),
                cause: self.number(cause.index),
                meeting: Meeting::Handover,
            }));
        }
    }

    /// The thread could not begin before `cause`.
    fn start(&mut self, index: usize, cause: Deed, meeting: Meeting) {
        self.batch.notes.push(Note::Delay(Delay {
            kind: None,
            stay: Stay {
                thread: self.number(index),
                path: 0,
                start: cause.time,
                end: cause.time,
            },
            cause: self.number(cause.index),
            meeting,
        }));
    }
}
