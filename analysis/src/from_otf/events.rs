//! Converts the events of one stream after another.

use foldhash::{HashMap, HashSet};
use partitur_otf::{self as otf, Entry, KeyValue, Trace};
use partitur_otf2::*;

use super::catalog::Catalog;
use super::files::{FileDefinitions, Operation};
use super::messages::{Access, Collective};
use super::output::{AttributeName, Output};
use super::processes::{Groups, Processes};
use super::timeline::Timeline;
use super::{definitions, read};
use crate::check::{Findings, Place, Rule};

/// An event with its attributes must fit a chunk.
const KEY_VALUE_LIMIT: usize = 1024;

pub struct Converter {
    pub output: Output,
    pub catalog: Catalog,
    pub processes: Processes,
    pub files: FileDefinitions,
    /// The stream that is being converted.
    pub stream: u32,
    /// The time of the current record.
    pub time: u64,
    /// For the next event that is written.
    pub attributes: Vec<Attribute>,
    /// The counters with a reading that belongs to no Enter or Leave.
    pub sampled: HashSet<u32>,
    program: StringId,
    /// By token; event comments are markers too, under no token.
    pub markers: HashMap<Option<u32>, MarkerId>,
}

impl Converter {
    pub fn new(
        mut output: Output,
        mut catalog: Catalog,
        trace: &Trace,
        name: &str,
    ) -> Result<Self> {
        definitions::keys(&mut output, &catalog)?;
        Ok(Self {
            processes: Processes::new(&mut output, &mut catalog, trace),
            program: output.string(name)?,
            output,
            catalog,
            files: FileDefinitions::default(),
            stream: Trace::GLOBAL,
            time: 0,
            attributes: Vec::new(),
            sampled: HashSet::default(),
            markers: HashMap::default(),
        })
    }

    pub fn stream(&mut self, trace: &Trace, stream: u32) -> Result<()> {
        self.stream = stream;
        let (mut timelines, mut indices) = (Vec::new(), HashMap::default());
        let mut current = None;
        let damage = read::<otf::Event>(trace, stream, true, |entry| {
            let index = match current {
                Some((process, index)) if process == entry.process => index,
                _ => *indices.entry(entry.process).or_insert(timelines.len()),
            };
            current = Some((entry.process, index));
            if index == timelines.len() {
                timelines.push((entry.process, self.begin_timeline(entry.process)?));
            }
            match &mut timelines[index] {
                (_, Some(timeline)) => self.event(timeline, entry)?,
                (process, None) => {
                    let message = format_args!(
                        "process {process} has events in a second stream, which are left out"
                    );
                    self.output
                        .findings
                        .add(Rule::DuplicateId, Place::Trace, message);
                }
            }
            Ok(())
        })?;
        self.output.unreadable(damage);
        self.output.place = Place::Trace;
        for (process, timeline) in timelines {
            if let Some(timeline) = timeline {
                self.end_timeline(process, timeline)?;
            }
        }
        Ok(())
    }

    fn begin_timeline(&mut self, process: u32) -> Result<Option<Timeline>> {
        self.output.place = Place::Trace;
        let member = self.processes.member(&mut self.output, process);
        if member.events.is_some() {
            return Ok(None);
        }
        let writer = self.output.archive.events(LocationId(process.into()))?;
        Ok(Some(Timeline::new(writer, member.main != process)))
    }

    fn end_timeline(&mut self, process: u32, mut timeline: Timeline) -> Result<()> {
        self.settle_readings(&mut timeline, None)?;
        timeline.catch_up(u64::MAX)?;
        self.output
            .omit("file operations that never end", timeline.files.begun.len());
        if let Some(first) = timeline.first_time {
            self.catalog.header.cover(first, timeline.time);
        }
        self.processes.member(&mut self.output, process).events = Some(timeline.close()?);
        Ok(())
    }

    #[inline]
    fn event(&mut self, timeline: &mut Timeline, entry: &Entry<otf::Event>) -> Result<()> {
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
        self.source(source_of(&entry.record))?;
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
                        contingent: self.processes.contingent(),
                        sequence,
                    },
                    (true, false) => Event::ThreadEnd {
                        contingent: self.processes.contingent(),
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

    /// Writes an event at the current time, with the attributes that have been gathered.
    #[inline(always)]
    pub fn write(&mut self, timeline: &mut Timeline, event: Event<'_>) -> Result<()> {
        let written = timeline.write(self.time, &self.attributes, event);
        self.attributes.clear();
        written
    }

    /// Keeps a field that the next OTF2 event lacks, as its attribute.
    pub fn keep(&mut self, name: &'static str, value: impl Into<Value>) -> Result<()> {
        let attribute = self.output.field(name, value)?;
        self.attach(attribute);
        Ok(())
    }

    pub fn attach(&mut self, attribute: Attribute) {
        match self
            .attributes
            .iter()
            .find(|known| known.id == attribute.id)
        {
            Some(known) if *known == attribute => {}
            None if self.attributes.len() < KEY_VALUE_LIMIT => self.attributes.push(attribute),
            _ => self.output.omit(
                "key-values that repeat a key, or are past 1024 on one event",
                1,
            ),
        }
    }

    fn key_values(&mut self, pairs: &[KeyValue]) -> Result<()> {
        for pair in pairs {
            let index = self
                .catalog
                .keys
                .index(&mut self.output, self.stream, pair.key);
            let (key, value) = (
                &self.catalog.keys.entries[index as usize],
                self.output.value(&pair.value)?,
            );
            let texts = [&key.name[..], &key.fields.description];
            let id = self
                .output
                .attribute(AttributeName::Key(index), value.value_type(), texts)?;
            self.attach(Attribute { id, value });
        }
        Ok(())
    }

    #[inline(always)]
    fn source(&mut self, token: u32) -> Result<()> {
        if token == 0 {
            return Ok(());
        }
        let index = self
            .catalog
            .source_lines
            .index(&mut self.output, self.stream, token);
        self.keep("otf::source", SourceCodeLocationId(index))
    }

    /// Keeps `other` and returns true if it is neither 0 nor the process itself.
    fn third_party(&mut self, name: &'static str, process: u32, other: u32) -> Result<bool> {
        if other == 0 || other == process {
            return Ok(false);
        }
        self.processes.member(&mut self.output, other);
        self.keep(name, LocationId(other.into())).map(|()| true)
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

    /// These definitions come last, since events add stand-ins to them and locations count events.
    pub fn finish(mut self) -> Result<Findings> {
        self.define_files()?;
        let Self {
            mut output,
            mut catalog,
            processes,
            sampled,
            ..
        } = self;
        definitions::header(&mut output, &catalog.header)?;
        let count = processes.define(&mut output, &mut catalog)?;
        definitions::code(
            Groups {
                output: &mut output,
                count,
            },
            &mut catalog,
        )?;
        definitions::counters(&mut output, &mut catalog, &sampled)?;
        output.close()
    }
}

#[inline(always)]
fn source_of(event: &otf::Event) -> u32 {
    use otf::Event::*;
    match *event {
        Enter { source, .. }
        | Leave { source, .. }
        | Send { source, .. }
        | Receive { source, .. }
        | Collective { source, .. }
        | CollectiveBegin { source, .. }
        | FileOperation { source, .. }
        | FileBegin { source, .. }
        | FileEnd { source, .. }
        | OldFileBegin { source, .. }
        | OldFileEnd { source, .. }
        | RmaPut { source, .. }
        | RmaPutRemoteEnd { source, .. }
        | RmaGet { source, .. }
        | RmaEnd { source, .. } => source,
        _ => 0,
    }
}
