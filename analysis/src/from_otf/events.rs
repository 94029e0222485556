//! Hands each event to its conversion.

use partitur_otf::{self as otf, Entry};
use partitur_otf2::{Event, RegionId, Result};

use super::converter::Converter;
use super::files::Operation;
use super::messages::{Access, Collective};
use super::timeline::Timeline;
use crate::check::Rule;

impl Converter {
    #[inline]
    pub fn event(&mut self, timeline: &mut Timeline, entry: &Entry<otf::Event>) -> Result<()> {
        use otf::Event as E;
        self.time = entry.time;
        match entry.record {
            E::Counter { counter, .. } => self.expect_reading(timeline, counter)?,
            ref other => self.settle_readings(timeline, Some(other))?,
        }
        timeline.catch_up(entry.time)?;
        self.output.place = timeline.moment(entry.time).into();
        if entry.time < timeline.time {
            self.output.flag(
                Rule::TimeOrder,
                format_args!("the event before has the later time {}", timeline.time),
            );
            self.keep("otf::time", entry.time)?;
        }
        if !entry.key_values.is_empty() {
            self.key_values(&entry.key_values)?;
        }
        self.source(&entry.record)?;
        match entry.record {
            E::Enter { function, .. } => {
                let region = self.region(function);
                self.enter(timeline, region)
            }
            E::Leave { function, .. } => self.leave(timeline, function),
            E::Counter { counter, bits } => self.reading(timeline, counter, bits),
            E::Send {
                receiver,
                bytes,
                tag,
                communicator,
                ..
            } => {
                let (comm, receiver) = self.peer(communicator, receiver);
                self.write(
                    timeline,
                    Event::MpiSend {
                        receiver,
                        comm,
                        tag,
                        bytes,
                    },
                )
            }
            E::Receive {
                sender,
                bytes,
                tag,
                communicator,
                ..
            } => {
                let (comm, sender) = self.peer(communicator, sender);
                self.write(
                    timeline,
                    Event::MpiRecv {
                        sender,
                        comm,
                        tag,
                        bytes,
                    },
                )
            }
            ref rarer => self.rarer_event(timeline, entry.process, rarer),
        }?;
        if !self.attributes.is_empty() {
            self.output.omit(
                "key-values and source locations of records that are no events in OTF2",
                self.attributes.len(),
            );
            self.attributes.clear();
        }
        Ok(())
    }

    #[inline(never)]
    fn rarer_event(
        &mut self,
        timeline: &mut Timeline,
        process: u32,
        event: &otf::Event,
    ) -> Result<()> {
        use otf::Event as E;
        match *event {
            E::Collective {
                operation,
                communicator,
                root,
                sent,
                received,
                duration,
                ..
            } => {
                let end = self.begin_collective(
                    timeline,
                    Collective {
                        operation,
                        communicator,
                        root,
                        sent,
                        received,
                    },
                )?;
                timeline.write_later(self.time.saturating_add(duration), end);
            }
            E::CollectiveBegin {
                operation,
                matching,
                communicator,
                root,
                sent,
                received,
                ..
            } => {
                let end = self.begin_collective(
                    timeline,
                    Collective {
                        operation,
                        communicator,
                        root,
                        sent,
                        received,
                    },
                )?;
                timeline.transfers.expect_end(matching, end);
            }
            E::CollectiveEnd { matching } => self.end_collective(timeline, matching)?,
            E::RmaPut {
                origin,
                target,
                communicator,
                tag,
                bytes,
                ..
            }
            | E::RmaPutRemoteEnd {
                origin,
                target,
                communicator,
                tag,
                bytes,
                ..
            }
            | E::RmaGet {
                origin,
                target,
                communicator,
                tag,
                bytes,
                ..
            } => {
                self.third_party("otf::origin", process, origin)?;
                let (is_get, ends_here) = (
                    matches!(event, E::RmaGet { .. }),
                    !matches!(event, E::RmaPutRemoteEnd { .. }),
                );
                self.access(
                    timeline,
                    Access {
                        target,
                        communicator,
                        tag,
                        bytes,
                        is_get,
                        ends_here,
                    },
                )?;
            }
            E::RmaEnd {
                remote,
                communicator,
                tag,
                ..
            } => {
                let is_own = !self.third_party("otf::remote", process, remote)?;
                self.end_accesses(timeline, communicator, tag, is_own)?;
            }
            E::FileOperation {
                file,
                handle,
                operation,
                bytes,
                duration,
                ..
            } => {
                let (begin, end) = (self.time, self.time.saturating_add(duration));
                self.file_operation(
                    timeline,
                    Operation {
                        file,
                        handle,
                        code: operation,
                        bytes,
                    },
                    begin,
                    end,
                )?;
            }
            E::FileBegin { matching, .. } | E::OldFileBegin { matching, .. } => {
                self.begin_file_operation(timeline, matching)
            }
            E::FileEnd {
                file,
                matching,
                handle,
                operation,
                bytes,
                ..
            } => {
                self.end_file_operation(
                    timeline,
                    matching,
                    Operation {
                        file,
                        handle,
                        code: operation,
                        bytes,
                    },
                )?;
            }
            E::OldFileEnd {
                file,
                matching,
                operation,
                bytes,
                ..
            } => {
                self.end_file_operation(
                    timeline,
                    matching,
                    Operation {
                        file,
                        handle: 0,
                        code: operation,
                        bytes,
                    },
                )?;
            }
            E::ProcessBegin | E::ProcessEnd => {
                // OTF 1 does not record who created or joined a thread.
                let sequence = u64::MAX;
                let event = match (timeline.is_thread, *event == E::ProcessBegin) {
                    (false, true) => Event::ProgramBegin {
                        name: self.program,
                        arguments: &[],
                    },
                    (false, false) => Event::ProgramEnd {
                        exit_status: i64::MIN,
                    },
                    (true, true) => Event::ThreadBegin {
                        contingent: self.processes.comms.contingent(),
                        sequence,
                    },
                    (true, false) => Event::ThreadEnd {
                        contingent: self.processes.comms.contingent(),
                        sequence,
                    },
                };
                self.write(timeline, event)?;
            }
            E::Comment { ref text } => self.mark(None, self.time, process, text.clone())?,
            E::NoOp => self.output.omit("NoOp events", 1),
            _ => self.output.omit("unknown lines", 1),
        }
        Ok(())
    }

    #[inline(always)]
    fn region(&mut self, function: u32) -> RegionId {
        RegionId(
            self.catalog
                .functions
                .index(&mut self.output, self.stream, function),
        )
    }

    #[inline(always)]
    fn leave(&mut self, timeline: &mut Timeline, function: u32) -> Result<()> {
        let innermost = timeline.stack.pop();
        match if function == 0 {
            innermost
        } else {
            Some(self.region(function))
        } {
            Some(region) => return self.write(timeline, Event::Leave { region }),
            None => self.output.flag(
                Rule::Nesting,
                format_args!("a function is left while none is open"),
            ),
        }
        Ok(())
    }
}
