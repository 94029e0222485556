//! Turns the stack frames of a sampled process into call paths and calling contexts.
//!
//! A recorded frame is an address. Here it becomes the function there and those inlined into it,
//! or nothing if it is only plumbing. The trees are rewritten, so that the rest of the collector
//! finds a [`RecordKind::Frame`] for each function, with a region for its id.

mod events;
mod functions;
mod tree;

use super::warnings::Warnings;
use crate::merge::{Mapping, Unified};
use crate::sampled::{HITS, OFF_CPU};
pub(super) use events::translate_events;
use functions::Functions;
use partitur_spool::image::Node;
use partitur_spool::layout::{RecordKind, flags};
use partitur_spool::{Definition, Image, Kind, Metric, NONE, ValueType};
use std::collections::BTreeMap;
use tree::{Generator, Rewriter, Spot, Tree, is_frame};

/// The result for one process.
pub(super) struct Stacks {
    /// The process's ids, with those that the new nodes use.
    pub mapping: Mapping,
    /// The process's id of [`OFF_CPU`].
    pub off_cpu: u32,
    /// By location and the number of a recorded node: the calling context there.
    contexts: Vec<Vec<u32>>,
}

fn generators(image: &Image, functions: &mut Functions, seconds_per_tick: f64) -> Vec<Generator> {
    let generator = |definition: &Definition| {
        let Definition::Generator {
            period,
            is_time,
            name,
        } = *definition
        else {
            return None;
        };
        let ticks = (period as f64 / 1e9 / seconds_per_tick).round() as u64;
        let (name, amount, ticks) = match is_time {
            true => (HITS.as_bytes(), 1, ticks),
            false => (name, period, 0),
        };
        let metric = functions.add(&Definition::Metric(Metric {
            name,
            unit: b"occ",
            value_type: ValueType::Unsigned,
        }));
        Some(Generator {
            metric,
            amount,
            ticks,
        })
    };
    image.definitions.iter().filter_map(generator).collect()
}

/// Events name a node by the number that its thread gave it, which is at most its place.
fn contexts_by_number(recorded: &[Node], spots: &[Spot]) -> Vec<u32> {
    let mut contexts = vec![NONE; recorded.len()];
    let numbered = |(node, _): &(&Node, _)| is_frame(node) || node.kind == RecordKind::Hits;
    for (node, spot) in recorded.iter().zip(spots).filter(numbered) {
        if let Some(context) = contexts.get_mut(node.entered as usize) {
            *context = spot.context;
        }
    }
    contexts
}

impl Stacks {
    /// Rewrites the trees of `image`, if it was sampled.
    pub fn of(
        image: &mut Image,
        mapping: &Mapping,
        unified: &mut Unified,
        (rank, seconds_per_tick): (u32, f64),
        warnings: &mut Warnings,
    ) -> Option<Self> {
        mapping.ids(Kind::Generator).first()?;
        let is_traced = image.flags & flags::TRACE != 0;
        let mut functions = Functions::new(&image.definitions, mapping.clone(), unified);
        let off_cpu = functions.placeholder(OFF_CPU.as_bytes());
        let mut rewriter = Rewriter {
            generators: generators(image, &mut functions, seconds_per_tick),
            functions,
            is_traced,
            lines: BTreeMap::new(),
        };
        let trees = rewriter.rewrite(&image.locations);
        let mut contexts = Vec::new();
        for (location, Tree { nodes, spots }) in image.locations.iter_mut().zip(trees) {
            location.flushed_at = spots.get(location.flushed_at).map_or(0, |spot| spot.node);
            let recorded = std::mem::replace(&mut location.nodes, nodes);
            contexts.push(contexts_by_number(&recorded, &spots));
        }
        for ((line, region), ticks) in rewriter.lines {
            let sum = Definition::SampledLine {
                line,
                region,
                rank,
                ticks,
            };
            rewriter.functions.unified.add(&sum);
        }
        for failure in rewriter.functions.failures.into_values() {
            let text =
                || format!("some functions have an address for their name, because {failure}");
            warnings.add("unnamed_functions", 1, text);
        }
        Some(Self {
            mapping: rewriter.functions.mapping,
            off_cpu,
            contexts,
        })
    }
}
