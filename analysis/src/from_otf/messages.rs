//! Converts messages, collective operations and remote memory access.

use foldhash::HashMap;
use partitur_otf2::{CollectiveOp, CollectiveRoot, CommId, Event, Result, RmaWinId};

use super::converter::Converter;
use super::timeline::Timeline;
use crate::check::Rule;

/// What one location has under way.
#[derive(Default)]
pub struct Transfers {
    in_collective: bool,
    /// The event that will end each collective operation. Its number is unique only within its
    /// communicator, which the end does not name, so the latest is ended first.
    collectives: HashMap<u64, Vec<Event<'static>>>,
    /// The window and matching id of the accesses with each communicator and tag.
    accesses: HashMap<(u32, u32), Vec<(RmaWinId, u64)>>,
}

impl Transfers {
    /// Call it for each event that may end a collective operation.
    pub fn note_end(&mut self, end: &Event<'_>) {
        self.in_collective &= !matches!(end, Event::MpiCollectiveEnd { .. });
    }

    pub fn expect_end(&mut self, matching: u64, end: Event<'static>) {
        self.collectives.entry(matching).or_default().push(end);
    }
}

pub struct Collective {
    pub operation: u32,
    pub communicator: u32,
    pub root: u32,
    pub sent: u64,
    pub received: u64,
}

pub struct Access {
    pub target: u32,
    pub communicator: u32,
    pub tag: u32,
    pub bytes: u64,
    pub is_get: bool,
    pub ends_here: bool,
}

impl Converter {
    fn comm(&mut self, token: u32) -> CommId {
        self.processes
            .comms
            .of_token(&mut self.output, &self.catalog, self.stream, token)
    }

    pub fn peer(&mut self, communicator: u32, process: u32) -> (CommId, u32) {
        let comm = self.comm(communicator);
        self.processes.rank(&mut self.output, comm, process)
    }

    /// Returns the event that ends it.
    pub fn begin_collective(
        &mut self,
        timeline: &mut Timeline,
        collective: Collective,
    ) -> Result<Event<'static>> {
        let Collective {
            operation,
            communicator,
            root,
            sent,
            received,
        } = collective;
        let (comm, root) = match root {
            0 => (self.comm(communicator), CollectiveRoot::NONE.0),
            _ => self.peer(communicator, root),
        };
        let root = CollectiveRoot(root);
        let (op, is_non_blocking) = self.operation(operation)?;
        // OTF2's blocking operations cannot overlap.
        if is_non_blocking || timeline.transfers.in_collective {
            let request = timeline.new_id();
            self.write(timeline, Event::NonBlockingCollectiveRequest { request })?;
            return Ok(Event::NonBlockingCollectiveComplete {
                op,
                comm,
                root,
                sent,
                received,
                request,
            });
        }
        timeline.transfers.in_collective = true;
        self.write(timeline, Event::MpiCollectiveBegin)?;
        Ok(Event::MpiCollectiveEnd {
            op,
            comm,
            root,
            sent,
            received,
        })
    }

    /// The operation and whether it is non-blocking: by its name, or else by its pattern.
    fn operation(&mut self, token: u32) -> Result<(CollectiveOp, bool)> {
        let index = self
            .catalog
            .collectives
            .index(&mut self.output, self.stream, token);
        let definition = &self.catalog.collectives.entries[index as usize];
        let name = definition.name.trim_end_matches("()");
        for (prefix, is_non_blocking) in [("", false), ("MPI_", false), ("MPI_I", true)] {
            if let Some((start, rest)) = name.split_at_checked(prefix.len())
                && start.eq_ignore_ascii_case(prefix)
                && let Some(op) = operation_named(rest)
            {
                return Ok((op, is_non_blocking));
            }
        }
        let op = match definition.fields {
            2 => CollectiveOp::BCAST,
            3 => CollectiveOp::GATHER,
            4 => CollectiveOp::ALLTOALL,
            _ => CollectiveOp::BARRIER,
        };
        let name = self.output.string(&definition.name)?;
        self.keep("otf::collective", name)?;
        Ok((op, false))
    }

    pub fn end_collective(&mut self, timeline: &mut Timeline, matching: u64) -> Result<()> {
        let collectives = &mut timeline.transfers.collectives;
        let mut begun = collectives.remove(&matching).unwrap_or_default();
        let Some(end) = begun.pop() else {
            self.output.flag(
                Rule::Collective,
                format_args!("collective operation {matching} ends, but has not begun"),
            );
            return Ok(());
        };
        if !begun.is_empty() {
            collectives.insert(matching, begun);
        }
        timeline.transfers.note_end(&end);
        self.write(timeline, end)
    }

    pub fn access(&mut self, timeline: &mut Timeline, access: Access) -> Result<()> {
        let Access {
            target,
            communicator,
            tag,
            bytes,
            is_get,
            ends_here,
        } = access;
        let (comm, remote) = self.peer(communicator, target);
        let (win, matching) = (self.processes.comms.window(comm), timeline.new_id());
        if ends_here {
            timeline
                .transfers
                .accesses
                .entry((communicator, tag))
                .or_default()
                .push((win, matching));
        }
        self.keep("otf::tag", tag)?;
        let event = match is_get {
            true => Event::RmaGet {
                win,
                remote,
                bytes,
                matching,
            },
            false => Event::RmaPut {
                win,
                remote,
                bytes,
                matching,
            },
        };
        self.write(timeline, event)
    }

    pub fn end_accesses(
        &mut self,
        timeline: &mut Timeline,
        communicator: u32,
        tag: u32,
        is_own: bool,
    ) -> Result<()> {
        self.keep("otf::tag", tag)?;
        let accesses = is_own.then(|| timeline.transfers.accesses.remove(&(communicator, tag)));
        let Some(accesses) = accesses.flatten() else {
            // OTF2 completes an access where it began. This is the nearest for the other side.
            let comm = self.comm(communicator);
            let win = self.processes.comms.window(comm);
            return self.write(timeline, Event::RmaWaitChange { win });
        };
        accesses.into_iter().try_for_each(|(win, matching)| {
            self.write(timeline, Event::RmaOpCompleteNonBlocking { win, matching })
        })
    }
}

fn operation_named(name: &str) -> Option<CollectiveOp> {
    let mut operations = (0..=CollectiveOp::REDUCE_SCATTER_BLOCK.0).map(CollectiveOp);
    operations.find(|op| {
        op.symbol()
            .name()
            .is_some_and(|known| known.eq_ignore_ascii_case(name))
    })
}
