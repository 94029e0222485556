//! Windows and their synchronisation. What goes through them is in `accesses`.

use crate::call::Call;
use crate::communicators::define_next;
use crate::handles::Handles;
use crate::mpi::Mpi;
use partitur_otf2::{
    CollectiveOp, CollectiveRoot, Event, GroupId, LockType, RmaSyncLevel, RmaSyncType, RmaWinId,
};
use partitur_runtime::{Bytes, Notes, define_any};
use partitur_spool::Definition;
use std::collections::BTreeMap;

const FULL_SYNC: RmaSyncLevel = RmaSyncLevel(RmaSyncLevel::PROCESS.0 | RmaSyncLevel::MEMORY.0);
/// In place of a rank.
const ALL_RANKS: u32 = u32::MAX;
/// MPI has one lock for each window and rank.
const LOCK: u64 = 0;

/// Only the windows that are in the trace.
pub(crate) static WINDOWS: Handles<Option<Window>> = Handles::new();

pub(crate) struct Window {
    pub id: RmaWinId,
    rank: u32,
    owns_memory: bool,
    /// The groups of the latest `MPI_Win_start` and `MPI_Win_post`.
    groups: [GroupId; 2],
    /// The accesses that are not complete at their target, by that and their id.
    pub pending: BTreeMap<(u32, u64), Progress>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    /// Once its data is here, the target is done with it too.
    Reading,
    Writing,
    DoneHere,
}

impl Progress {
    /// Notes how far an access has got, and says whether the trace will say no more of it.
    pub fn advance(&mut self, notes: &Notes, win: RmaWinId, matching: u64, reach: Reach) -> bool {
        let before = std::mem::replace(self, Self::DoneHere);
        if before != Self::DoneHere {
            notes.event(Event::RmaOpCompleteNonBlocking { win, matching });
        }
        let is_done_there = reach == Reach::Target || before == Self::Reading;
        if is_done_there {
            notes.event(Event::RmaOpCompleteRemote { win, matching });
        }
        is_done_there || reach == Reach::Epoch
    }
}

/// How far a call completes accesses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Origin,
    Target,
    /// The epoch ends; the trace says no more about the target than that.
    Epoch,
}

/// The two sides of `MPI_Win_start` and `MPI_Win_post`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Epoch {
    Access,
    Exposure,
}

impl Window {
    fn complete(&mut self, notes: &Notes, target: u32, reach: Reach) {
        let win = self.id;
        let (first, last) = if target == ALL_RANKS {
            (0, ALL_RANKS)
        } else {
            (target, target)
        };
        let is_over = |&(_, matching): &_, progress: &mut Progress| {
            progress.advance(notes, win, matching, reach)
        };
        self.pending
            .extract_if((first, 0)..=(last, u64::MAX), is_over)
            .for_each(drop);
    }

    fn end_collective(&self, notes: &Notes, op: CollectiveOp, sync_level: RmaSyncLevel) {
        let (win, root) = (self.id, CollectiveRoot::NONE);
        notes.event(Event::RmaCollectiveEnd {
            op,
            sync_level,
            win,
            root,
            sent: 0,
            received: 0,
        });
    }
}

/// Forwards a call whose last argument is a window, and has `add` say what it did to that.
fn forward(call: &mut Call, mpi: &Mpi, add: impl FnOnce(&Notes, &mut Window)) {
    let [window] = call.last();
    if call.forward() && mpi.is_tracing {
        call.end(|notes| _ = WINDOWS.update(mpi.abi.handle(window), |window| add(notes, window)));
    }
}

pub(crate) fn create(call: &mut Call, mpi: &Mpi, owns_memory: bool) {
    let [before_base, before_window, made] = call.last();
    if !call.forward() || !call.is_recorded() {
        return;
    }
    Bytes::Put.define();
    Bytes::Got.define();
    let comm = mpi.comm(if owns_memory {
        before_base
    } else {
        before_window
    });
    if !comm.is_traced() {
        return;
    }
    // Some ranks may call the large-count form.
    let name = format!("{} window", call.function.name.trim_end_matches("_c"));
    let id = RmaWinId(define_next(|sequence| Definition::MpiWindow {
        comm: comm.id.0,
        sequence,
        name: name.as_bytes(),
    }));
    let window = Window {
        id,
        rank: comm.rank,
        owns_memory,
        groups: Default::default(),
        pending: BTreeMap::new(),
    };
    call.notes_at_begin().event(Event::RmaCollectiveBegin);
    call.end(|notes| {
        notes.event(Event::RmaWinCreate { win: id });
        let op = if owns_memory {
            CollectiveOp::CREATE_HANDLE_AND_ALLOCATE
        } else {
            CollectiveOp::CREATE_HANDLE
        };
        window.end_collective(notes, op, RmaSyncLevel::PROCESS);
    });
    WINDOWS.insert(mpi.abi.handle_behind(made), window);
}

pub(crate) fn free(call: &mut Call, mpi: &Mpi) {
    let [pointer] = call.first();
    let handle = mpi.abi.handle_behind(pointer);
    let known = WINDOWS.remove(handle);
    match (call.forward(), known) {
        (true, Some(window)) => {
            call.notes_at_begin().event(Event::RmaCollectiveBegin);
            call.end(|notes| {
                notes.event(Event::RmaWinDestroy { win: window.id });
                let op = if window.owns_memory {
                    CollectiveOp::DESTROY_HANDLE_AND_DEALLOCATE
                } else {
                    CollectiveOp::DESTROY_HANDLE
                };
                window.end_collective(notes, op, RmaSyncLevel::PROCESS);
            });
        }
        (false, Some(window)) => WINDOWS.insert(handle, window),
        (_, None) => {}
    }
}

pub(crate) fn set_name(call: &mut Call, mpi: &Mpi) {
    let [window, name] = call.first();
    if call.forward()
        && let Some(window) = WINDOWS.update(mpi.abi.handle(window), |window| window.id.0)
    {
        define_any(Definition::MpiWindowName {
            window,
            name: name.text(),
        });
    }
}

pub(crate) fn fence(call: &mut Call, mpi: &Mpi) {
    let [_, window] = call.first();
    if call.forward() && WINDOWS.update(mpi.abi.handle(window), |_| ()).is_some() {
        call.notes_at_begin().event(Event::RmaCollectiveBegin);
        call.end(|notes| {
            WINDOWS.update(mpi.abi.handle(window), |window| {
                window.complete(notes, ALL_RANKS, Reach::Epoch);
                window.end_collective(notes, CollectiveOp::BARRIER, FULL_SYNC);
            });
        });
    }
}

/// `MPI_Win_start` and `MPI_Win_post`.
pub(crate) fn open_epoch(call: &mut Call, mpi: &Mpi, epoch: Epoch) {
    let [group, _, window] = call.first();
    if call.forward() && mpi.is_tracing {
        let group = mpi.group_id(mpi.abi.handle(group));
        call.end(|notes| {
            WINDOWS.update(mpi.abi.handle(window), |window| {
                window.groups[epoch as usize] = group;
                notes.event(Event::RmaGroupSync {
                    sync_level: RmaSyncLevel::NONE,
                    win: window.id,
                    group,
                });
            });
        });
    }
}

/// `MPI_Win_complete`, `MPI_Win_wait`, and `MPI_Win_test`, which has a flag.
pub(crate) fn close_epoch(call: &mut Call, mpi: &Mpi, epoch: Epoch) {
    let ([window], [flag]) = (call.first(), call.last());
    if call.forward() && mpi.is_tracing && (call.arguments.len() == 1 || flag.int_behind() != 0) {
        call.end(|notes| {
            WINDOWS.update(mpi.abi.handle(window), |window| {
                if epoch == Epoch::Access {
                    window.complete(notes, ALL_RANKS, Reach::Epoch);
                }
                let group = window.groups[epoch as usize];
                notes.event(Event::RmaGroupSync {
                    sync_level: FULL_SYNC,
                    win: window.id,
                    group,
                });
            });
        });
    }
}

fn request_lock(call: &mut Call, mpi: &Mpi, remote: Option<u32>, lock_type: LockType) {
    let [window] = call.last();
    if let (true, Some(remote)) = (call.forward(), remote)
        && let Some(win) = WINDOWS.update(mpi.abi.handle(window), |window| window.id)
    {
        // MPI may return before it has the lock, so nobody knows when it is granted.
        call.notes_at_begin().event(Event::RmaRequestLock {
            win,
            remote,
            lock: LOCK,
            lock_type,
        });
    }
}

pub(crate) fn lock(call: &mut Call, mpi: &Mpi) {
    let [kind, rank] = call.first();
    let lock_type = if kind.int() == mpi.abi.lock_shared {
        LockType::SHARED
    } else {
        LockType::EXCLUSIVE
    };
    request_lock(call, mpi, rank.int().try_into().ok(), lock_type);
}

pub(crate) fn lock_all(call: &mut Call, mpi: &Mpi) {
    request_lock(call, mpi, Some(ALL_RANKS), LockType::SHARED);
}

/// The rank before the window, unless that is `MPI_PROC_NULL`; all ranks for the `_all` forms.
fn target(call: &Call) -> Option<u32> {
    match *call.arguments {
        [rank, _] => rank.int().try_into().ok(),
        _ => Some(ALL_RANKS),
    }
}

pub(crate) fn unlock(call: &mut Call, mpi: &Mpi) {
    let target = target(call);
    forward(call, mpi, |notes, window| {
        if let Some(remote) = target {
            window.complete(notes, remote, Reach::Target);
            notes.event(Event::RmaReleaseLock {
                win: window.id,
                remote,
                lock: LOCK,
            });
        }
    });
}

pub(crate) fn flush(call: &mut Call, mpi: &Mpi, reach: Reach) {
    let target = target(call);
    forward(call, mpi, |notes, window| {
        _ = target.inspect(|&target| window.complete(notes, target, reach))
    });
}

pub(crate) fn sync(call: &mut Call, mpi: &Mpi) {
    forward(call, mpi, |notes, window| {
        notes.event(Event::RmaSync {
            win: window.id,
            remote: window.rank,
            sync_type: RmaSyncType::MEMORY,
        });
    });
}
