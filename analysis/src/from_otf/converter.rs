//! Goes through one stream after another, and holds what their conversion shares.

use foldhash::{HashMap, HashSet};
use partitur_otf::{self as otf, Trace};
use partitur_otf2::{Attribute, Event, LocationId, MarkerId, Result, StringId};

use super::catalog::Catalog;
use super::files::FileDefinitions;
use super::groups::Groups;
use super::output::Output;
use super::processes::Processes;
use super::timeline::Timeline;
use super::{definitions, read};
use crate::check::{Findings, Place, Rule};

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
    pub program: StringId,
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

    /// Writes an event at the current time, with the attributes that have been gathered.
    #[inline(always)]
    pub fn write(&mut self, timeline: &mut Timeline, event: Event<'_>) -> Result<()> {
        let written = timeline.write(self.time, &self.attributes, event);
        self.attributes.clear();
        written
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
