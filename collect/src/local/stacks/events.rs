//! Writes the events of a thread anew, with calling contexts.
//!
//! OTF2 allows no Enter or Leave anywhere in a trace that has samples, and its unwind distances
//! count inlined functions, which the recorder does not know. So the recorder writes its usual
//! events, and samples that name nodes of its tree. A sample without a generator says where the
//! next Enter comes from.

use super::Stacks;
use super::functions::stands_for;
use crate::local::rewrite::rewrite;
use crate::merge::{Mapping, Unified};
use partitur_otf2::{CallingContextId, Event, InterruptGeneratorId, RegionId};
use partitur_spool::layout::artificial;
use partitur_spool::{Definition, Kind, NONE};
use std::io;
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
    mapping: &'a Mapping,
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
        let region = self.mapping.get(Kind::Region, region.0)?;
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
                    let program = self.mapping.get(Kind::Region, artificial::PROGRAM)?;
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

/// Makes the second of `files` of the first, which belongs to the location at `place` among the
/// image's. Returns the number of events. `tree` is kept from one location to the next.
pub(in crate::local) fn translate_events(
    stacks: Option<&Stacks>,
    (mapping, place): (&Mapping, usize),
    files: [&Path; 2],
    unified: &mut Unified,
    tree: &mut Vec<(u32, u32)>,
) -> io::Result<u64> {
    let mut translator = Translator {
        mapping,
        of_nodes: stacks.map_or(&[], |stacks| &stacks.contexts[place]),
        contexts: Contexts {
            unified,
            tree,
            previous: NONE,
        },
        open: Vec::new(),
        caller: None,
    };
    rewrite(files, |event| translator.translate(event))
}
