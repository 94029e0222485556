//! Waiting for the lock of a window.
//!
//! MPI does not say when it grants a lock: that may be in any call up to the unlock. So an epoch
//! has waited if the epoch that excluded it began to unlock during its longest call.

use foldhash::HashMap;
use partitur_otf2::RmaWinId;

use super::Kind;
use super::notes::{Delay, Meeting, Stay};

/// The target of `MPI_Win_lock_all`.
const ALL: u32 = u32::MAX;

/// From a lock to its unlock.
#[derive(Clone, Copy)]
pub(super) struct Epoch {
    pub window: RmaWinId,
    pub target: u32,
    pub is_exclusive: bool,
    pub longest: Stay,
    /// When its first call ended.
    pub locked: u64,
    /// The start and the end of the unlock, once it has one.
    pub unlock: Option<[u64; 2]>,
}

/// A lock was surely held, by one after another, from `since` until `thread` let go.
#[derive(Clone, Copy)]
struct Hold {
    until: u64,
    since: u64,
    thread: u32,
}

#[derive(Default)]
pub(super) struct Windows {
    pub ended: Vec<Epoch>,
    /// The latest hold, by window, target, and whether it was exclusive. The exclusive one of
    /// [`ALL`] is the latest at any target.
    holds: HashMap<(RmaWinId, u32, bool), Hold>,
    /// The end of each thread's latest wait, since one call can belong to several epochs.
    waited: HashMap<u32, u64>,
}

impl Windows {
    /// Judges the epochs that have ended before `time`, all of which must be known by now.
    pub fn settle(&mut self, time: u64, delays: &mut Vec<Delay>) {
        let end = |epoch: &Epoch| epoch.unlock.map_or(0, |[_, end]| end);
        let mut due: Vec<_> = self.ended.extract_if(.., |it| end(it) < time).collect();
        due.sort_by_key(|epoch| (end(epoch), epoch.longest.thread));
        for epoch in due {
            delays.extend(self.judge(epoch));
        }
    }

    fn judge(&mut self, epoch: Epoch) -> Option<Delay> {
        let Epoch {
            window,
            target,
            is_exclusive,
            longest: call,
            ..
        } = epoch;
        let [unlock, _] = epoch.unlock?;
        let rivals = [(target, true), (target, false), (ALL, false)];
        let rivals = rivals[..if is_exclusive { 3 } else { 1 }].iter();
        let rival = rivals
            .filter_map(|&(target, is_exclusive)| self.holds.get(&(window, target, is_exclusive)))
            .filter(|hold| {
                hold.thread != call.thread && (call.start..=call.end).contains(&hold.until)
            })
            .max_by_key(|hold| hold.until)
            .copied();
        // The longest call may have waited for a target that was outside MPI. If that is the unlock,
        // it shows nothing about the time before.
        let granted = if call.start < unlock {
            call.end
        } else {
            epoch.locked
        };
        let hold = Hold {
            until: rival.map_or(unlock, |rival| rival.until.max(unlock)),
            since: rival.map_or(granted, |rival| rival.since),
            thread: call.thread,
        };
        for target in [Some(target), is_exclusive.then_some(ALL)]
            .into_iter()
            .flatten()
        {
            self.holds.insert((window, target, is_exclusive), hold);
        }
        let (rival, waited) = (rival?, self.waited.entry(call.thread).or_default());
        let start = call.start.max(rival.since).max(*waited);
        *waited = rival.until.max(*waited);
        (start < rival.until).then_some(Delay {
            kind: Some(Kind::Lock),
            stay: Stay {
                start,
                ..call.until(rival.until)
            },
            cause: rival.thread,
            meeting: Meeting::Handover,
        })
    }
}
