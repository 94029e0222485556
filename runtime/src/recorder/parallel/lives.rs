//! Threads that are created and waited for, and their names.

use super::{Recorder, Step};
use crate::tls;
use partitur_otf2::{CommId, Event};
use partitur_spool::layout::{Location, threads};
use partitur_spool::{Definition, NONE};
use std::num::NonZeroU64;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

const CONTINGENT: CommId = CommId(threads::CONTINGENT);

static CREATED: AtomicU64 = AtomicU64::new(0);

/// Lets any thread change the name of one location.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ThreadName(&'static Location);

impl ThreadName {
    /// That of the calling thread, if it has a location.
    pub fn own() -> Option<Self> {
        tls::recorder().map(|recorder| Self(recorder.location.get()))
    }

    /// Takes the kernel's name for the calling thread.
    pub fn read_own(self) {
        self.set(&crate::os::thread_name());
    }

    /// Keeps the first 16 bytes.
    pub fn set(self, name: &[u8]) {
        self.0.set_name(name);
    }
}

impl Step {
    /// The number of a thread that is about to be created, if the trace is to have that.
    pub fn next_thread(&self) -> Option<NonZeroU64> {
        NonZeroU64::new(
            self.is_tracing()
                .then(|| CREATED.fetch_add(1, Relaxed) + 1)?,
        )
    }

    /// The thread has created another.
    pub fn create_thread(&self, sequence: NonZeroU64) {
        self.join_contingent();
        self.write(Event::ThreadCreate {
            contingent: CONTINGENT,
            sequence: sequence.get(),
        });
    }

    /// A created thread begins. Its end is recorded with that of its location.
    pub fn begin_thread(&self, sequence: NonZeroU64) {
        self.join_contingent();
        self.write(Event::ThreadBegin {
            contingent: CONTINGENT,
            sequence: sequence.get(),
        });
        let location = self.recorder.location.get();
        location.sequence.store(sequence.get(), Relaxed);
    }

    /// The thread has waited for the end of another.
    pub fn wait_for_thread(&self, sequence: NonZeroU64) {
        self.join_contingent();
        self.write(Event::ThreadWait {
            contingent: CONTINGENT,
            sequence: sequence.get(),
        });
    }

    fn join_contingent(&self) {
        if !self.state().is_in_contingent.replace(true) {
            let location = self.recorder.location.get().index();
            self.recorder.journal(&Definition::TeamMember {
                team: threads::CONTINGENT,
                parent: NONE,
                index: 0,
                location,
            });
        }
    }
}

impl Recorder {
    /// The last event of a location.
    pub(in crate::recorder) fn end_life(&self, time: u64) {
        let location = self.location.get();
        if let sequence @ 1.. = location.sequence.swap(0, Relaxed) {
            self.advance(time);
            let contingent = CONTINGENT;
            self.note_event(
                &[],
                &Event::ThreadEnd {
                    contingent,
                    sequence,
                },
            );
        }
    }
}
