//! The rules for remote memory access.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use partitur_otf2::{CollectiveOp, CollectiveRoot, RmaWinFlag, RmaWinId};

use super::Moment;
use super::judge::{Judge, flag, unpaired};

/// A rank that stands for all ranks of a window.
const ALL_RANKS: u32 = u32::MAX;

#[derive(Default)]
struct Window {
    /// A count, since each location of a process may create its own view of a window.
    creations: u32,
    was_destroyed: bool,
    /// The least and greatest matching id so far. A remote completion can follow the local one at
    /// any distance or not at all, so keeping each id for it would take memory without bound.
    matching: Option<(u64, u64)>,
}

/// Accesses that share a matching id. One completion may end one of them, or all.
struct Accesses {
    count: u64,
    /// The latest, unless a completion has followed it.
    unanswered: Option<Moment>,
}

struct Lock {
    is_acquired: bool,
    since: Moment,
}

/// What the threads of one process share.
#[derive(Default)]
pub struct Rma {
    windows: HashMap<RmaWinId, Window>,
    accesses: HashMap<(RmaWinId, u64), Accesses>,
    locks: HashMap<(RmaWinId, u32, u64), Lock>,
}

impl Rma {
    pub fn create(&mut self, judge: &mut Judge<'_>, win: RmaWinId) {
        require_lifetime(judge, win);
        self.windows.entry(win).or_default().creations += 1;
    }

    pub fn destroy(&mut self, judge: &mut Judge<'_>, win: RmaWinId) {
        require_lifetime(judge, win);
        let window = self.windows.entry(win).or_default();
        window.was_destroyed = true;
        match window.creations.checked_sub(1) {
            Some(left) => window.creations = left,
            None => unpaired!(
                judge,
                RmaWindow,
                "{} is destroyed, but does not exist",
                judge.catalog.label(win)
            ),
        }
    }

    /// Any event that needs the window to exist, and perhaps names one of its ranks.
    pub fn touch(&mut self, judge: &mut Judge<'_>, win: RmaWinId, remote: Option<u32>) {
        let Some(definition) = judge.catalog.definitions.rma_win(win) else {
            return;
        };
        if let Some(rank) = remote.filter(|&rank| rank != ALL_RANKS) {
            judge.member(definition.comm, rank);
        }
        // Before OTF2 3.0 a definition could not say that its window has no such events.
        let promised = definition.flags.contains(RmaWinFlag::CREATE_DESTROY_EVENTS)
            && judge.catalog.anchor.version.0 >= 3;
        let window = self.windows.entry(win).or_default();
        if window.creations == 0 && (promised || window.was_destroyed) {
            unpaired!(
                judge,
                RmaWindow,
                "{} is used, but does not exist",
                judge.catalog.label(win)
            );
        }
    }

    pub fn collective(
        &mut self,
        judge: &mut Judge<'_>,
        win: RmaWinId,
        op: CollectiveOp,
        root: CollectiveRoot,
    ) {
        if let Some(definition) = judge.catalog.definitions.rma_win(win) {
            judge.root(definition.comm, root);
        }
        // The operations on handles and memory lie around the window's creation and destruction.
        if op.0 < CollectiveOp::CREATE_HANDLE.0 {
            self.touch(judge, win, None);
        }
    }

    pub fn access(&mut self, judge: &mut Judge<'_>, win: RmaWinId, remote: u32, matching: u64) {
        self.touch(judge, win, Some(remote));
        let range = self
            .windows
            .entry(win)
            .or_default()
            .matching
            .get_or_insert((matching, matching));
        *range = (range.0.min(matching), range.1.max(matching));
        let accesses = self.accesses.entry((win, matching)).or_insert(Accesses {
            count: 0,
            unanswered: None,
        });
        accesses.count += 1;
        accesses.unanswered = Some(judge.now);
    }

    pub fn test(&self, judge: &mut Judge<'_>, win: RmaWinId, matching: u64) {
        if !self.accesses.contains_key(&(win, matching)) {
            not_pending(judge, win, matching);
        }
    }

    pub fn complete(&mut self, judge: &mut Judge<'_>, win: RmaWinId, matching: u64) {
        match self.accesses.entry((win, matching)) {
            Entry::Occupied(only) if only.get().count == 1 => drop(only.remove()),
            Entry::Occupied(mut several) => {
                *several.get_mut() = Accesses {
                    count: several.get().count - 1,
                    unanswered: None,
                };
            }
            Entry::Vacant(_) => not_pending(judge, win, matching),
        }
    }

    pub fn complete_remotely(&mut self, judge: &mut Judge<'_>, win: RmaWinId, matching: u64) {
        if let Some(accesses) = self.accesses.get_mut(&(win, matching)) {
            accesses.unanswered = None;
        }
        let range = self.windows.get(&win).and_then(|window| window.matching);
        if !range.is_some_and(|(least, greatest)| (least..=greatest).contains(&matching)) {
            not_pending(judge, win, matching);
        }
    }

    pub fn lock(
        &mut self,
        judge: &mut Judge<'_>,
        win: RmaWinId,
        remote: u32,
        id: u64,
        is_acquired: bool,
    ) {
        self.touch(judge, win, Some(remote));
        let earlier = self.locks.insert(
            (win, remote, id),
            Lock {
                is_acquired,
                since: judge.now,
            },
        );
        if let Some(Lock {
            is_acquired: true,
            since,
        }) = earlier
        {
            let label = judge.catalog.label(win);
            unpaired!(
                judge,
                RmaLock,
                "lock {id} of {label} at rank {remote} is held already, since {since}"
            );
        }
    }

    pub fn unlock(&mut self, judge: &mut Judge<'_>, win: RmaWinId, remote: u32, id: u64) {
        self.touch(judge, win, Some(remote));
        if self.locks.remove(&(win, remote, id)).is_none() {
            let label = judge.catalog.label(win);
            unpaired!(
                judge,
                RmaLock,
                "lock {id} of {label} at rank {remote} is released, but not held"
            );
        }
    }

    pub fn finish(self, judge: &mut Judge<'_>) {
        let catalog = judge.catalog;
        for ((win, matching), accesses) in self.accesses {
            if let Some(begun) = accesses.unanswered {
                flag!(
                    judge.at(begun),
                    Unfinished,
                    "access {matching} to {} never completes",
                    catalog.label(win)
                );
            }
        }
        for ((win, _, id), lock) in self.locks {
            flag!(
                judge.at(lock.since),
                Unfinished,
                "lock {id} of {} is never released",
                catalog.label(win)
            );
        }
    }
}

fn require_lifetime(judge: &mut Judge<'_>, win: RmaWinId) {
    let definition = judge.catalog.definitions.rma_win(win);
    if definition.is_some_and(|window| !window.flags.contains(RmaWinFlag::CREATE_DESTROY_EVENTS)) {
        flag!(
            judge,
            RmaWindow,
            "{} is not flagged as having create and destroy events",
            judge.catalog.label(win)
        );
    }
}

fn not_pending(judge: &mut Judge<'_>, win: RmaWinId, matching: u64) {
    unpaired!(
        judge,
        RmaOperation,
        "access {matching} to {} is not pending",
        judge.catalog.label(win)
    );
}
