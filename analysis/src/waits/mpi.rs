//! What the reader of a process notes of its calls of MPI.

use partitur_otf2::{Event, LockType};

use super::calls::Class;
use super::notes::{Note, Stay};
use super::reader::{Open, Scribe};
use super::windows::Epoch;
use crate::messages::{Operation, Verb};

/// Bounds the work for each call, where a trace lacks its unlocks.
const MOST_EPOCHS: usize = 64;

/// Stands for the request of a thread's blocking send.
fn own_request(index: usize) -> u64 {
    u64::MAX - index as u64
}

impl Scribe<'_> {
    /// Sends match in the order of their start, but are noted when their call ends. So the last
    /// sender's are noted now, if its call still lasts, and only their ends stay with the call.
    #[cold]
    pub fn change_sender(&mut self, next: usize) {
        let index = std::mem::replace(&mut self.sender, next);
        let Some(call) = self.threads[index].call else {
            return;
        };
        let (before, request) = (self.batch.operations.len(), own_request(index));
        self.threads[index].operations.retain_mut(|it| {
            match it.verb {
                Verb::BeginSend => self.batch.operations.push(*it),
                Verb::Send => {
                    (it.verb, it.request) = (Verb::EndSend, request);
                    let verb = Verb::BeginSend;
                    self.batch.operations.push(Operation { verb, ..*it });
                }
                _ => {}
            }
            it.verb != Verb::BeginSend
        });
        let (stay, count) = (self.stay(index, call), self.batch.operations.len() - before);
        if count > 0 {
            self.batch.notes.push(Note::Call(stay, Class::Mpi, count));
        }
    }

    pub fn end_call(&mut self, index: usize, call: Open) {
        if self.threads[index].polling.has_begun() || call.class.is_poll() {
            return self.end_call_while_polling(index, call);
        }
        let stay = self.stay(index, call);
        self.note_call(index, call, stay, false);
    }

    #[inline(always)]
    fn note_call(&mut self, index: usize, call: Open, stay: Stay, is_unsure: bool) {
        let thread = &mut self.threads[index];
        if call.class == Class::Init {
            thread.startup += stay.ticks();
        }
        let is_unproven =
            |it: &Operation| it.verb == Verb::Send || it.request == own_request(index);
        if call.class.blocks() && thread.operations.iter().all(is_unproven) {
            thread.doubtful = Some((stay, call.class));
        }
        if thread.operations.is_empty() && call.class.needs_operations() {
            thread.lap.spend(call.node, stay.end);
            if call.class == Class::OneSided && !thread.epochs.is_empty() {
                self.add_to_epochs(index, stay);
            }
            return;
        }
        let class = if is_unsure {
            Class::Pausing
        } else {
            call.class
        };
        let count = thread.operations.len();
        self.batch.notes.push(Note::Call(stay, class, count));
        self.batch.operations.append(&mut thread.operations);
        self.add_lap(index, stay.path, stay.end);
    }

    #[inline(never)]
    fn end_call_while_polling(&mut self, index: usize, call: Open) {
        let (limits, is_poll) = (self.limits, call.class.is_poll());
        if !self.threads[index].polling.has_begun() {
            // What it did before must not be taken for part of the loop.
            self.close_lap(index);
        }
        let thread = &mut self.threads[index];
        let (polling, operations) = (&mut thread.polling, &mut thread.operations);
        // The call's own Enter and Leave are among the crossings.
        let has_regions = polling.has_regions_before(thread.crossings.saturating_sub(2));
        if is_poll {
            polling.bridge(call.start, has_regions, limits);
            polling.add(thread.now, call.node, thread.crossings, limits);
            operations.retain(|it| it.verb != Verb::Peek);
            if operations.is_empty() {
                polling.probe = (call.class == Class::Iprobe)
                    .then_some(call.node)
                    .or(polling.probe);
                return thread.lap.spend(call.node, thread.now);
            }
        } else if operations.is_empty() && call.class.needs_operations() {
            let stay = self.stay(index, call);
            return self.note_call(index, call, stay, false);
        }
        let receives =
            (operations.iter()).any(|it| matches!(it.verb, Verb::Receive | Verb::BeginReceive));
        let (mut polling, mut stay) = (std::mem::take(polling), self.stay(index, call));
        let mut is_unsure = false;
        if is_poll {
            (stay, is_unsure) = polling.stay(stay.thread, stay.path, limits);
        } else if let Some(node) = polling.probe.filter(|_| receives && polling.repeats()) {
            let (probes, is_unsure) =
                polling.stay(stay.thread, self.follower.path(index, node), limits);
            let class = if is_unsure {
                Class::PausingProbe
            } else {
                Class::Probe
            };
            self.batch.notes.push(Note::Call(probes, class, 0));
        } else if call.class == Class::Blocking
            && polling.repeats()
            && polling.bridge(call.start, true, limits)
        {
            // It has given up polling, with no time for work since. A send begins when it does, whatever came before.
            let mut operations = self.threads[index].operations.iter();
            if let (before, false) = polling.stay(stay.thread, stay.path, limits)
                && operations.all(|it| {
                    matches!(
                        it.verb,
                        Verb::EndSend | Verb::EndReceive | Verb::EndCollective
                    )
                })
            {
                stay.start = before.start;
            }
        }
        self.note_call(index, call, stay, is_unsure);
    }

    /// The loop that a thread still spun in when its process was last seen, at `end`.
    pub fn last_loop(&mut self, index: usize, end: u64) -> Option<Stay> {
        let thread = &mut self.threads[index];
        let mut polling = std::mem::take(&mut thread.polling);
        // The collector has left the regions that were open, which says nothing.
        let spins = polling.repeats() && polling.bridge(end, false, self.limits);
        let (stay, is_unsure) = polling.stay(
            self.number(index),
            self.follower.path(index, polling.node),
            self.limits,
        );
        (spins && !is_unsure).then_some(stay)
    }

    /// Takes in a request for the lock of a window, or its release.
    pub fn apply_lock(&mut self, index: usize, event: &Event) {
        let (number, thread) = (self.number(index), &mut self.threads[index]);
        let (start, end) = (thread.now, thread.now);
        match *event {
            Event::RmaRequestLock {
                win,
                remote,
                lock_type,
                ..
            } if thread.epochs.len() < MOST_EPOCHS => {
                thread.epochs.push(Epoch {
                    window: win,
                    target: remote,
                    is_exclusive: lock_type == LockType::EXCLUSIVE,
                    longest: Stay {
                        thread: number,
                        path: 0,
                        start,
                        end,
                    },
                    locked: 0,
                    unlock: None,
                });
            }
            Event::RmaReleaseLock { win, remote, .. } => {
                let mut epochs = thread.epochs.iter_mut();
                if let Some(epoch) = epochs.find(|it| (it.window, it.target) == (win, remote)) {
                    epoch.unlock = Some([start, end]);
                }
            }
            _ => {}
        }
        self.close_lap(index);
    }

    fn add_to_epochs(&mut self, index: usize, call: Stay) {
        self.threads[index].epochs.retain_mut(|epoch| {
            if epoch.locked == 0 {
                epoch.locked = call.end;
            }
            if call.ticks() >= epoch.longest.ticks() {
                epoch.longest = call;
            }
            if let Some(unlock) = &mut epoch.unlock {
                *unlock = [call.start, call.end];
                self.batch.epochs.push(*epoch);
            }
            epoch.unlock.is_none()
        });
    }
}
