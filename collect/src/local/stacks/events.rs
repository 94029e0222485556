//! Writes the events of a sampled thread anew, with calling contexts.
//!
//! OTF2 allows no Enter or Leave beside a sample, and its unwind distances count inlined functions,
//! which the recorder does not know. So the recorder writes its usual events, and samples that name
//! nodes of its tree. A sample without a generator says where the next Enter comes from.

use super::Stacks;
use super::functions::stands_for;
use crate::merge::Unified;
use partitur_otf2::block::{self, Decoder, Position};
use partitur_otf2::{CallingContextId, Event, InterruptGeneratorId, Record, RegionId};
use partitur_spool::layout::{CHUNK_SIZE, artificial};
use partitur_spool::{Definition, Kind, NONE};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The contexts of a description, with the way from one to the next.
struct Contexts<'a> {
    unified: &'a mut Unified,
    /// The parent and the depth of each.
    tree: &'a mut Vec<(u32, u32)>,
    /// Where the latest event has left the thread.
    previous: u32,
}

impl Contexts<'_> {
    fn parent_and_depth(&mut self, context: u32) -> (u32, u32) {
        while context != NONE
            && self.tree.len() <= context as usize
            && let Some(Definition::Context { parent, .. }) =
                self.unified.get(Kind::Context, self.tree.len() as u32)
        {
            let depth = self.tree.get(parent as usize).map_or(0, |outer| outer.1);
            self.tree.push((parent, depth + 1));
        }
        self.tree
            .get(context as usize)
            .copied()
            .unwrap_or((NONE, 0))
    }

    /// Goes to `context`: one more than the number of its frames that are new.
    fn move_to(&mut self, context: u32) -> u32 {
        let (mut old, mut new) = (std::mem::replace(&mut self.previous, context), context);
        let mut distance = 1;
        while old != new {
            let (outer_old, outer_new) = (self.parent_and_depth(old), self.parent_and_depth(new));
            if outer_old.1 > outer_new.1 {
                old = outer_old.0;
            } else {
                (new, distance) = (outer_new.0, distance + 1);
            }
        }
        distance
    }

    fn child(&mut self, parent: u32, region: u32) -> u32 {
        self.unified.add(&Definition::Context {
            parent,
            region,
            line: NONE,
        })
    }
}

struct Translator<'a> {
    stacks: &'a Stacks,
    of_nodes: &'a [u32],
    contexts: Contexts<'a>,
    /// The regions that are open, with their contexts.
    open: Vec<(RegionId, u32)>,
    caller: Option<u32>,
}

impl Translator<'_> {
    fn inside(&mut self, region: RegionId) -> Option<(u32, u32)> {
        let innermost = self.open.last().map_or(NONE, |open| open.1);
        let caller = self.caller.take().unwrap_or(innermost);
        let region = self.stacks.mapping.get(Kind::Region, region.0)?;
        let unified = &*self.contexts.unified;
        let parent = match unified.get(Kind::Context, caller) {
            Some(Definition::Context {
                parent,
                region: frame,
                ..
            }) if stands_for(unified, region, frame) => parent,
            _ => caller,
        };
        Some((parent, self.contexts.child(parent, region)))
    }

    fn translate<'e>(&mut self, event: Event<'e>) -> Option<Event<'e>> {
        Some(match event {
            Event::CallingContextSample {
                context, generator, ..
            } => {
                let context = self.of_nodes.get(context.0 as usize).copied();
                if generator == InterruptGeneratorId::UNDEFINED {
                    self.caller = context;
                    return None;
                }
                // One that has found no function at all lies in the program.
                let context = context.filter(|&context| context != NONE).or_else(|| {
                    let program = self.stacks.mapping.get(Kind::Region, artificial::PROGRAM)?;
                    Some(self.contexts.child(NONE, program))
                })?;
                Event::CallingContextSample {
                    context: CallingContextId(context),
                    unwind_distance: self.contexts.move_to(context),
                    generator,
                }
            }
            Event::Enter { region } => {
                let (parent, context) = self.inside(region)?;
                let unwind_distance = self.contexts.move_to(parent) + 1;
                self.contexts.previous = context;
                self.open.push((region, context));
                Event::CallingContextEnter {
                    context: CallingContextId(context),
                    unwind_distance,
                }
            }
            Event::Leave { region } => {
                let context = match self.open.pop_if(|open| open.0 == region) {
                    Some((_, context)) => context,
                    None => self.inside(region)?.1,
                };
                self.contexts.previous = self.contexts.parent_and_depth(context).0;
                Event::CallingContextLeave {
                    context: CallingContextId(context),
                }
            }
            event => event,
        })
    }
}

/// An event file that is written a chunk at a time.
struct Output {
    file: File,
    at: Position,
    chunk: Vec<u8>,
    len: usize,
    events: u64,
    time: Option<u64>,
}

impl Output {
    fn try_put(&mut self, record: &Record, event: &Event) -> Option<()> {
        let room = self.at.room(CHUNK_SIZE) as usize;
        let (spare, mut len) = (self.chunk.get_mut(self.len..room)?, 0);
        if self.time != Some(record.time) {
            len += block::encode_timestamp(spare, record.time)?;
        }
        len += block::encode_attributes(&mut spare[len..], record.attributes)?;
        len += block::encode_event(&mut spare[len..], event)?;
        (self.len, self.events, self.time) = (self.len + len, self.events + 1, Some(record.time));
        Some(())
    }

    fn put(&mut self, record: &Record, event: &Event) -> io::Result<()> {
        if self.try_put(record, event).is_none() {
            self.at = self.flush()?.next_chunk(CHUNK_SIZE);
            self.try_put(record, event)
                .ok_or(io::ErrorKind::InvalidData)?;
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<Position> {
        let records = &self.chunk[..self.len];
        block::write_block(&self.file, CHUNK_SIZE, self.at, records, self.events)?;
        let end = self.at.advanced(self.len as u64, self.events);
        (self.len, self.events, self.time) = (0, 0, None);
        Ok(end)
    }
}

impl Stacks {
    /// Makes `to` of the complete event file `from`, which belongs to the location at `place` among
    /// the image's. Returns the number of events. `tree` is kept from one location to the next.
    pub fn translate_events(
        &self,
        place: usize,
        [from, to]: [&Path; 2],
        unified: &mut Unified,
        tree: &mut Vec<(u32, u32)>,
    ) -> io::Result<u64> {
        let mut translator = Translator {
            stacks: self,
            of_nodes: &self.contexts[place],
            contexts: Contexts {
                unified,
                tree,
                previous: NONE,
            },
            open: Vec::new(),
            caller: None,
        };
        // An earlier attempt may have linked it into an archive.
        crate::unless_absent(std::fs::remove_file(to))?;
        let mut output = Output {
            file: File::create(to)?,
            at: Position::START,
            chunk: vec![0; CHUNK_SIZE as usize],
            len: 0,
            events: 0,
            time: None,
        };
        let (input, mut chunk) = (File::open(from)?, Vec::with_capacity(CHUNK_SIZE as usize));
        while (&input).take(CHUNK_SIZE).read_to_end(&mut chunk)? > 0 {
            let records = chunk.get(Position::START.offset as usize..);
            let mut decoder = Decoder::new(records.unwrap_or_default());
            while let Some(record) = decoder.next()? {
                if let Some(event) = translator.translate(record.event) {
                    output.put(&record, &event)?;
                }
            }
            chunk.clear();
        }
        let end = output.flush()?;
        block::finish(&output.file, CHUNK_SIZE, end)?;
        Ok(end.events)
    }
}
