//! Hands the events whose state the threads of a process share to their rules.

use partitur_otf2::Event;

use super::Moment;
use super::catalog::Catalog;
use super::io::Io;
use super::judge::Judge;
use super::location::Location;
use super::messages::{Envelope, Side};
use super::mpi::{Mpi, Request};
use super::rma::Rma;
use super::tasks::{TaskId, Tasks};
use super::totals::Totals;

#[derive(Default)]
pub struct Process {
    /// Whether measurement has been off on one of its locations.
    pub after_gap: bool,
    mpi: Mpi,
    rma: Rma,
    io: Io,
    tasks: Tasks,
}

impl Process {
    /// The frequent events, which check their own references.
    #[inline(always)]
    pub fn point_to_point_request(
        &mut self,
        location: &mut Location<'_>,
        now: Moment,
        event: &Event<'_>,
    ) {
        let Location { judge, traffic, .. } = location;
        judge.after_gap |= self.after_gap;
        match *event {
            Event::MpiIsend {
                receiver,
                comm,
                tag,
                bytes,
                request,
            } => {
                let envelope = Envelope::new(comm, receiver, tag, bytes);
                judge.rank(comm, receiver);
                traffic.add(Side::Sent, envelope, now.time);
                self.mpi
                    .begin(judge, now, request, Request::Send(Some(envelope)));
            }
            Event::MpiIsendComplete { request } => {
                self.mpi.complete(judge, request, Request::Send(None))
            }
            Event::MpiIrecvRequest { request } => {
                self.mpi.begin(judge, now, request, Request::Receive)
            }
            Event::MpiIrecv {
                sender,
                comm,
                tag,
                bytes,
                request,
            } => {
                judge.rank(comm, sender);
                traffic.add(
                    Side::Received,
                    Envelope::new(comm, sender, tag, bytes),
                    now.time,
                );
                self.mpi.complete(judge, request, Request::Receive);
            }
            _ => {}
        }
    }

    pub fn event(&mut self, location: &mut Location<'_>, event: &Event<'_>) {
        let Self {
            mpi,
            rma,
            io,
            tasks,
            ..
        } = self;
        let Location {
            judge,
            traffic,
            worker,
            calls,
            mpi_collective,
            rma_collective,
            ..
        } = location;
        judge.after_gap |= self.after_gap;
        let stack = &mut calls.stack;
        let in_team = |team, creator, generation| TaskId::Thread {
            team,
            creator,
            generation,
        };
        match *event {
            Event::MpiRequestTest { request } => mpi.test(judge, request),
            Event::MpiRequestCancelled { request } => mpi.cancel(judge, request, traffic),
            Event::MpiProbe {
                sender,
                comm,
                tag,
                message,
            } => {
                judge.member(comm, sender);
                // A plain probe has no message id, and leaves the message for a receive.
                if message != u64::MAX {
                    traffic.add(
                        Side::Received,
                        Envelope {
                            comm,
                            peer: sender,
                            tag,
                            bytes: None,
                        },
                        judge.now.time,
                    );
                    mpi.match_message(judge, message);
                }
            }
            Event::MpiMrecv { message, .. } => mpi.take_message(judge, message),
            Event::MpiImrecvRequest { message, request } => {
                mpi.take_message(judge, message);
                mpi.begin(judge, judge.now, request, Request::MatchedReceive);
            }
            Event::MpiImrecv { request, .. } => {
                mpi.complete(judge, request, Request::MatchedReceive)
            }
            Event::MpiCollectiveEnd { op, comm, root, .. } => {
                judge.root(comm, root);
                mpi_collective.end(judge);
                mpi.collective(judge, comm, op, root);
            }
            Event::NonBlockingCollectiveRequest { request } => {
                mpi.begin(judge, judge.now, request, Request::Collective)
            }
            Event::NonBlockingCollectiveComplete {
                comm,
                root,
                request,
                ..
            } => {
                judge.root(comm, root);
                mpi.complete(judge, request, Request::Collective);
            }
            Event::CommCreate { comm } => mpi.create_comm(judge, comm, mpi_collective.is_open()),
            Event::CommDestroy { comm } => mpi.destroy_comm(judge, comm, mpi_collective.is_open()),

            Event::RmaWinCreate { win } => rma.create(judge, win),
            Event::RmaWinDestroy { win } => rma.destroy(judge, win),
            Event::RmaCollectiveEnd { op, win, root, .. } => {
                rma_collective.end(judge);
                rma.collective(judge, win, op, root);
            }
            Event::RmaGroupSync { win, .. } | Event::RmaWaitChange { win } => {
                rma.touch(judge, win, None)
            }
            Event::RmaTryLock { win, remote, .. } | Event::RmaSync { win, remote, .. } => {
                rma.touch(judge, win, Some(remote))
            }
            Event::RmaRequestLock {
                win, remote, lock, ..
            } => rma.lock(judge, win, remote, lock, false),
            Event::RmaAcquireLock {
                win, remote, lock, ..
            } => rma.lock(judge, win, remote, lock, true),
            Event::RmaReleaseLock { win, remote, lock } => rma.unlock(judge, win, remote, lock),
            Event::RmaPut {
                win,
                remote,
                matching,
                ..
            }
            | Event::RmaGet {
                win,
                remote,
                matching,
                ..
            }
            | Event::RmaAtomic {
                win,
                remote,
                matching,
                ..
            } => rma.access(judge, win, remote, matching),
            Event::RmaOpTest { win, matching } => rma.test(judge, win, matching),
            Event::RmaOpCompleteBlocking { win, matching }
            | Event::RmaOpCompleteNonBlocking { win, matching } => {
                rma.complete(judge, win, matching);
            }
            Event::RmaOpCompleteRemote { win, matching } => {
                rma.complete_remotely(judge, win, matching)
            }

            Event::OmpTaskCreate { task } => tasks.create(judge, TaskId::Omp(task)),
            Event::OmpTaskSwitch { task } => tasks.switch(judge, worker, stack, TaskId::Omp(task)),
            Event::OmpTaskComplete { task } => {
                tasks.complete(judge, worker, stack, TaskId::Omp(task))
            }
            Event::ThreadTaskCreate {
                team,
                creator,
                generation,
            } => {
                judge.member(team, creator);
                tasks.create(judge, in_team(team, creator, generation));
            }
            Event::ThreadTaskSwitch {
                team,
                creator,
                generation,
            } => {
                tasks.switch(judge, worker, stack, in_team(team, creator, generation));
            }
            Event::ThreadTaskComplete {
                team,
                creator,
                generation,
            } => {
                tasks.complete(judge, worker, stack, in_team(team, creator, generation));
            }

            Event::IoCreateHandle { handle, .. } => io.create(judge, handle),
            Event::IoDestroyHandle { handle } => io.destroy(judge, handle),
            Event::IoDuplicateHandle { old, new, .. } => io.duplicate(judge, old, new),
            Event::IoChangeStatusFlags { handle, .. } => io.change(judge, handle),
            Event::IoSeek { handle, .. } | Event::IoTryLock { handle, .. } => {
                io.touch(judge, handle)
            }
            Event::IoAcquireLock { handle, .. } => io.lock(judge, handle),
            Event::IoReleaseLock { handle, .. } => io.unlock(judge, handle),
            Event::IoOperationBegin {
                handle,
                flags,
                matching,
                ..
            } => io.begin(judge, handle, matching, flags),
            Event::IoOperationIssued { handle, matching } => io.issue(judge, handle, matching),
            Event::IoOperationTest { handle, matching } => io.test(judge, handle, matching),
            Event::IoOperationCancelled { handle, matching } => io.cancel(judge, handle, matching),
            Event::IoOperationComplete {
                handle, matching, ..
            } => io.complete(judge, handle, matching),
            _ => {}
        }
    }

    pub fn finish(mut self, catalog: &Catalog<'_>, is_cut: bool) -> Totals {
        let mut judge = Judge::new(catalog);
        judge.after_gap = self.after_gap;
        if !is_cut {
            self.mpi.finish(&mut judge);
            self.rma.finish(&mut judge);
            self.io.finish(&mut judge);
            self.tasks.finish(&mut judge);
        }
        Totals {
            findings: judge.findings,
            sequences: self.mpi.into_sequences(),
            ..Totals::default()
        }
    }
}
