//! Hands each event of a location to the rules that it concerns.

use std::ops::ControlFlow::{self, Break, Continue};

use partitur_otf2::{Event, MeasurementMode, Paradigm, ParameterType, Record, def};

use super::calls::Calls;
use super::catalog::Catalog;
use super::judge::{Judge, flag};
use super::locks::{LockId, Locks};
use super::messages::{Envelope, Messages, Side, Traffic};
use super::metrics::Metrics;
use super::mpi::Bracket;
use super::process::Process;
use super::program::{self, Span};
use super::tasks::Worker;
use super::threads::{Scope, Stage, Threads};
use super::totals::{Family, FirstUses, Totals};
use super::{Place, Rule, snapshots};

/// An event needs the state of its process, and none was given.
pub struct NeedsProcess;

pub struct Location<'a> {
    definition: &'a def::Location,
    pub judge: Judge<'a>,
    pub calls: Calls,
    pub worker: Worker,
    pub traffic: Traffic,
    pub mpi_collective: Bracket,
    pub rma_collective: Bracket,
    pub first_uses: FirstUses,
    locks: Locks,
    metrics: Metrics,
    threads: Threads,
    span: Span,
}

impl<'a> Location<'a> {
    pub fn new(catalog: &'a Catalog<'a>, definition: &'a def::Location) -> Self {
        let mut judge = Judge::new(catalog);
        judge.now.location = definition.id;
        Self {
            definition,
            judge,
            calls: Calls::default(),
            worker: Worker::default(),
            traffic: Traffic::default(),
            mpi_collective: Bracket::default(),
            rma_collective: Bracket::default(),
            first_uses: FirstUses::default(),
            locks: Locks::new(definition.group),
            metrics: Metrics::default(),
            threads: Threads::default(),
            span: Span {
                group: definition.group,
                ..Span::default()
            },
        }
    }

    #[inline(always)]
    pub fn event(
        &mut self,
        record: &Record<'_>,
        process: Option<&mut Process>,
    ) -> ControlFlow<NeedsProcess> {
        let judge = &mut self.judge;
        let now = judge.advance(record.time);
        if now.number == 1 {
            self.span.first = judge.now;
        }
        if !record.attributes.is_empty() {
            judge.attributes(record.attributes);
        }
        if let Event::Enter { region } | Event::Leave { region } = record.event {
            judge.reference(region);
            self.first_uses.note(Family::Regions, now);
            self.metrics.attach(judge);
            self.calls.step(
                judge,
                now,
                matches!(record.event, Event::Enter { .. }),
                region,
            );
            return Continue(());
        }
        match record.event {
            Event::Metric { metric, values } => self.metrics.record(judge, now, metric, values),
            Event::MpiSend {
                receiver,
                comm,
                tag,
                bytes,
            } => {
                judge.rank(comm, receiver);
                self.traffic.add(
                    Side::Sent,
                    Envelope::new(comm, receiver, tag, bytes),
                    record.time,
                );
            }
            Event::MpiRecv {
                sender,
                comm,
                tag,
                bytes,
            } => {
                judge.rank(comm, sender);
                self.traffic.add(
                    Side::Received,
                    Envelope::new(comm, sender, tag, bytes),
                    record.time,
                );
            }
            Event::MpiIsend { .. }
            | Event::MpiIsendComplete { .. }
            | Event::MpiIrecvRequest { .. }
            | Event::MpiIrecv { .. } => {
                required(process)?.point_to_point_request(self, now, &record.event);
            }
            Event::ThreadAcquireLock {
                paradigm,
                lock,
                order,
            } => {
                self.first_uses.note(Family::ForkJoin, now);
                self.locks
                    .acquire(judge, now, LockId::new(paradigm, lock), order);
            }
            Event::ThreadReleaseLock {
                paradigm,
                lock,
                order,
            } => self.locks.release(now, LockId::new(paradigm, lock), order),
            ref event => return self.rarer_event(event, process),
        }
        Continue(())
    }

    #[inline(never)]
    fn rarer_event(
        &mut self,
        event: &Event<'_>,
        process: Option<&mut Process>,
    ) -> ControlFlow<NeedsProcess> {
        let Self {
            judge,
            calls,
            threads,
            ..
        } = self;
        judge.references(event);
        if let Some(family) = Family::of(event) {
            self.first_uses.note(family, judge.now);
            if family == Family::Contexts {
                self.metrics.attach(judge);
            }
        }
        match *event {
            Event::BufferFlush { stop_time } if stop_time < judge.now.time => {
                flag!(
                    judge,
                    TimeOrder,
                    "the flush stops at {stop_time}, before it starts"
                );
            }
            Event::BufferFlush { .. } => {}
            Event::MeasurementOnOff { mode } => {
                judge.after_gap = true;
                if mode == MeasurementMode::OFF {
                    flag!(judge, Gap, "measurement is switched off");
                }
                if let Some(process) = process {
                    process.after_gap = true;
                }
            }
            Event::ProgramBegin { .. } => program::once(judge, &mut self.span.begin, event.name()),
            Event::ProgramEnd { .. } => program::once(judge, &mut self.span.end, event.name()),

            Event::ParameterString { parameter, .. } => {
                calls.parameter(judge, parameter, ParameterType::STRING)
            }
            Event::ParameterInt { parameter, .. } => {
                calls.parameter(judge, parameter, ParameterType::INT64)
            }
            Event::ParameterUnsignedInt { parameter, .. } => {
                calls.parameter(judge, parameter, ParameterType::UINT64)
            }
            Event::CallingContextEnter {
                context,
                unwind_distance,
            } => calls.enter_context(judge, context, unwind_distance),
            Event::CallingContextLeave { context } => calls.leave_context(judge, context),
            Event::CallingContextSample {
                context,
                unwind_distance,
                ..
            } => calls.move_to(judge, context, unwind_distance),

            Event::MpiCollectiveBegin => self.mpi_collective.begin(judge),
            Event::RmaCollectiveBegin => self.rma_collective.begin(judge),

            Event::OmpAcquireLock { lock, order } => {
                self.locks
                    .acquire(judge, judge.now, LockId::new(Paradigm::OPENMP, lock), order)
            }
            Event::OmpReleaseLock { lock, order } => {
                self.locks
                    .release(judge.now, LockId::new(Paradigm::OPENMP, lock), order)
            }
            Event::OmpFork { .. } => threads.open(judge, Scope::Fork(Paradigm::OPENMP)),
            Event::OmpJoin => threads.close(judge, Scope::Fork(Paradigm::OPENMP)),
            Event::ThreadFork { paradigm, .. } => threads.open(judge, Scope::Fork(paradigm)),
            Event::ThreadJoin { paradigm } => threads.close(judge, Scope::Fork(paradigm)),
            Event::ThreadTeamBegin { team } => {
                threads.open(judge, Scope::Team(team));
                self.worker.begin_team();
            }
            Event::ThreadTeamEnd { team } => {
                threads.close(judge, Scope::Team(team));
                self.worker.end_team(&mut calls.stack);
            }
            Event::ThreadCreate {
                contingent,
                sequence,
            } => threads.life(judge, Stage::Create, contingent, sequence),
            Event::ThreadBegin {
                contingent,
                sequence,
            } => threads.life(judge, Stage::Begin, contingent, sequence),
            Event::ThreadEnd {
                contingent,
                sequence,
            } => threads.life(judge, Stage::End, contingent, sequence),
            Event::ThreadWait {
                contingent,
                sequence,
            } => threads.life(judge, Stage::Wait, contingent, sequence),

            Event::Unknown { kind, .. } => flag!(judge, UnknownRecord, "an event of type {kind}"),
            _ => required(process)?.event(self, event),
        }
        Continue(())
    }

    /// Reports the damage after the events that were read.
    pub fn cut_off(&mut self, error: &partitur_otf2::Error) {
        self.span.is_cut = true;
        let now = self.judge.now;
        match now.number {
            0 => self.judge.findings.add(
                Rule::Unreadable,
                Place::Location(now.location),
                format_args!("{error}"),
            ),
            _ => flag!(
                self.judge,
                Unreadable,
                "this is the last event before the damage: {error}"
            ),
        }
    }

    pub fn is_cut(&self) -> bool {
        self.span.is_cut
    }

    pub fn finish(mut self, archive: &partitur_otf2::Archive) -> Totals {
        let judge = &mut self.judge;
        self.span.last = judge.now;
        let (events, stated, place) = (
            judge.now.number,
            self.definition.events,
            Place::Location(self.definition.id),
        );
        // What damage has left unfinished says nothing about the recording.
        if !self.span.is_cut {
            self.calls.finish(judge);
            self.worker.finish(judge);
            self.threads.finish(judge);
            self.metrics.finish(judge);
            self.mpi_collective.finish(judge);
            self.rma_collective.finish(judge);
            if events != stated {
                let rule = if matches!(stated, 0 | u64::MAX) {
                    Rule::Uncounted
                } else {
                    Rule::EventCount
                };
                judge.findings.add(
                    rule,
                    place,
                    format_args!("it has {events} events; its definition states {stated}"),
                );
            }
        }
        let known_events = (!self.span.is_cut).then_some(events);
        let snapshots = snapshots::check(archive, judge, known_events);
        Totals {
            findings: self.judge.findings,
            events,
            snapshots,
            after_gap: self.judge.after_gap,
            is_cut: self.span.is_cut,
            spans: if events > 0 || self.span.is_cut {
                vec![self.span]
            } else {
                Vec::new()
            },
            lives: self.threads.lives,
            locks: self.locks.finish(),
            messages: Messages::of(self.definition.group, self.traffic),
            first_uses: self.first_uses,
            ..Totals::default()
        }
    }
}

#[inline(always)]
fn required(process: Option<&mut Process>) -> ControlFlow<NeedsProcess, &mut Process> {
    process.map_or(Break(NeedsProcess), Continue)
}
