//! Takes a stretch of events back out of the trace. The profile keeps it, as in Score-P.

use super::Recorder;
use crate::message::Quoted;
use crate::{os, records, tree};
use partitur_otf2::block::Position;
use partitur_spool::layout::{Node, RecordKind};
use partitur_spool::{Loss, memory};
use std::cell::Cell;
use std::ptr;

#[derive(Clone, Copy)]
struct Point {
    region: u32,
    position: Position,
    time: u64,
    place: Place,
    paused: bool,
}

/// What tells the open regions apart, and stays as it is when a parameter is set.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    parent: Option<*const Node>,
    region: Option<u32>,
    /// The trace has not entered a region that began in a pause.
    is_hidden: bool,
}

/// The open rewind points, oldest first. They get their room at the first one, since a recorder is
/// made on its thread's stack, which may be tiny.
#[derive(Default)]
pub(super) struct Points(Cell<&'static [Cell<Option<Point>>]>);

impl Points {
    fn next_free(&self) -> Option<&Cell<Option<Point>>> {
        if self.0.get().is_empty() {
            let room = || memory::leak([const { Cell::new(None) }; 32]);
            self.0.set(os::shielded(room)?);
        }
        self.0.get().iter().find(|point| point.get().is_none())
    }

    fn find(&self, region: u32) -> Option<usize> {
        self.0
            .get()
            .iter()
            .position(|point| point.get().is_some_and(|point| point.region == region))
    }

    /// Closes the point at `index`; later ones move up.
    fn remove(&self, index: usize) {
        self.0.get()[index..]
            .iter()
            .rev()
            .fold(None, |later, point| point.replace(later));
    }

    pub fn truncate(&self, len: usize) {
        self.0
            .get()
            .iter()
            .skip(len)
            .for_each(|point| point.set(None));
    }
}

impl Recorder {
    fn place(&self) -> Place {
        let node = self.tree.current.get();
        Place {
            parent: node.parent.get().map(ptr::from_ref),
            region: tree::region_of(node),
            is_hidden: tree::kind(node) == Some(RecordKind::Hidden),
        }
    }

    #[cold]
    pub(super) fn set_rewind_point(&self, region: u32, time: u64) {
        let (true, Some(position)) = (self.is_region(region), self.buffers.position()) else {
            return;
        };
        let points = &self.rewind_points;
        if let Some(earlier) = points.find(region) {
            points.remove(earlier);
        }
        if let Some(free) = points.next_free() {
            free.set(Some(Point {
                region,
                position,
                time: self.advance(time),
                place: self.place(),
                paused: self.is_paused(),
            }));
        }
    }

    #[cold]
    pub(super) fn check_rewind_point(&self, region: u32, rewind: bool, time: u64) {
        if !self.is_region(region) || !self.buffers.is_tracing() {
            return;
        }
        let points = &self.rewind_points;
        let found = points
            .find(region)
            .and_then(|index| Some((index, points.0.get()[index].get()?)));
        match found {
            Some((index, point)) if rewind && point.place == self.place() => {
                points.truncate(index);
                self.rewind_to(&point, self.advance(time));
            }
            _ => {
                found.inspect(|(index, _)| points.remove(*index));
                if rewind && self.session.spool.lose(Loss::Rewind, 1) {
                    let name = Quoted(
                        self.session
                            .registry
                            .region_name(region)
                            .unwrap_or_default(),
                    );
                    let text = format_args!(
                        "the trace cannot rewind to {name}: that point is not open, or other regions are open now than then; the events stay"
                    );
                    self.session.explain(Loss::Rewind, text);
                }
            }
        }
    }

    fn rewind_to(&self, point: &Point, now: u64) {
        if self.buffers.truncate(point.position).is_none() {
            // Its events are overwritten soon, but recovery follows the open regions through them.
            self.switch_buffer(Some(point.position));
        }
        if !point.paused {
            self.buffers
                .append(|spare| records::measurement(spare, point.time, false));
        }
        if !self.is_paused() {
            self.buffers
                .append(|spare| records::measurement(spare, now, true));
        }
    }
}
