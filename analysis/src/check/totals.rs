//! What is left of the locations once they are read, and the rules that need all of them.

use partitur_otf2::{Event, def};

use super::judge::{Judge, flag};
use super::locks::Unsettled;
use super::messages::Messages;
use super::mpi::Sequences;
use super::program::{self, Span};
use super::threads::{self, LifeEvent};
use super::{Findings, Moment};

/// Events that exclude those of another family.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Regions,
    Contexts,
    Omp,
    ForkJoin,
}

impl Family {
    /// For the rarer events; the frequent ones are noted where they are handled.
    pub fn of(event: &Event<'_>) -> Option<Self> {
        use Event::*;
        Some(match event {
            CallingContextEnter { .. }
            | CallingContextLeave { .. }
            | CallingContextSample { .. } => Self::Contexts,
            OmpFork { .. } | OmpJoin | OmpAcquireLock { .. } | OmpReleaseLock { .. } => Self::Omp,
            OmpTaskCreate { .. } | OmpTaskSwitch { .. } | OmpTaskComplete { .. } => Self::Omp,
            ThreadFork { .. } | ThreadJoin { .. } => Self::ForkJoin,
            ThreadTaskCreate { .. } | ThreadTaskSwitch { .. } | ThreadTaskComplete { .. } => {
                Self::ForkJoin
            }
            _ => return None,
        })
    }
}

/// The first event of each [`Family`].
#[derive(Default)]
pub struct FirstUses([Option<Moment>; 4]);

impl FirstUses {
    #[inline(always)]
    pub fn note(&mut self, family: Family, now: Moment) {
        self.0[family as usize].get_or_insert(now);
    }
}

#[derive(Default)]
pub struct Totals {
    pub findings: Findings,
    pub events: u64,
    pub snapshots: u64,
    pub after_gap: bool,
    pub is_cut: bool,
    pub spans: Vec<Span>,
    pub lives: Vec<LifeEvent>,
    pub locks: Unsettled,
    pub messages: Messages,
    pub sequences: Sequences,
    pub first_uses: FirstUses,
    /// Locations that have yet to be read, together with the others of their process.
    pub postponed: Vec<def::Location>,
}

impl Totals {
    pub fn merge(mut self, other: Self) -> Self {
        self.findings.merge(other.findings);
        self.events += other.events;
        self.snapshots += other.snapshots;
        self.after_gap |= other.after_gap;
        self.is_cut |= other.is_cut;
        self.spans.extend(other.spans);
        self.lives.extend(other.lives);
        self.locks.merge(other.locks);
        self.messages.merge(other.messages);
        self.sequences.merge(other.sequences);
        for (own, other) in self.first_uses.0.iter_mut().zip(other.first_uses.0) {
            *own = own.iter().copied().chain(other).min();
        }
        self.postponed.extend(other.postponed);
        self
    }

    /// Returns the number of matched messages.
    pub fn check(self, judge: &mut Judge<'_>) -> u64 {
        judge.findings.merge(self.findings);
        judge.after_gap = self.after_gap;
        program::check(judge, self.spans);
        let [regions, contexts, omp, fork_join] = self.first_uses.0;
        if let (Some(enter), Some(context)) = (regions, contexts) {
            flag!(
                judge.at(context),
                MixedCalls,
                "this uses a calling context, while there is an Enter or Leave at {enter}"
            );
        }
        if let (Some(old), Some(new)) = (omp, fork_join) {
            flag!(
                judge.at(old),
                Superseded,
                "this is an Omp event, while there is a Thread event at {new}"
            );
        }
        // Next to damage, which is reported, missing partners are no news.
        if self.is_cut || !judge.catalog.is_complete {
            return 0;
        }
        threads::check_lives(judge, self.lives);
        self.locks.check(judge);
        self.sequences.check(judge);
        self.messages.check(judge)
    }
}
