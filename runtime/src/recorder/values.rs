//! Parameters, user metrics and coordinates.

use super::Recorder;
use crate::handles::{ID_MASK, value_type_of};
use crate::tree::{self, MAX_VALUES, NO_REGION};
use crate::{os, records};
use partitur_spool::layout::{Node, RecordKind, artificial};
use partitur_spool::{Definition, Kind};
use std::sync::atomic::Ordering::Relaxed;

impl Recorder {
    #[inline(always)]
    fn is_defined(&self, kind: Kind, handle: u32, what: &str) -> bool {
        let known = handle > ID_MASK && self.session.registry.knows(kind, handle);
        if !known {
            self.session.bad_call(format_args!(
                "a {what} handle was used that no {what} was defined for"
            ));
        }
        known
    }

    #[inline(always)]
    fn is_recording(&self) -> bool {
        !self.is_paused() && self.untracked.get() == 0
    }

    /// A parameter describes the visit and takes no time, so it reads no clock: it applies from the
    /// thread's previous event on, which is usually the region's Enter.
    #[inline(always)]
    pub(super) fn set_parameter(&self, handle: u32, value: u64) {
        let value_type = value_type_of(handle);
        // In the trace, the parameter of a hidden visit would seem to be its caller's.
        let is_hidden = || tree::kind(self.tree.current.get()) == Some(RecordKind::Hidden);
        if self.is_defined(Kind::Parameter, handle, "parameter")
            && self.is_recording()
            && !is_hidden()
        {
            let (parameter, time) = (handle & ID_MASK, self.location.get().last.load(Relaxed));
            self.move_to_variant(parameter, value);
            self.buffers
                .append(|spare| records::parameter(spare, time, parameter, value_type, value));
        }
    }

    /// Gives the visit of a dynamic region that has just begun its number.
    pub(super) fn number_instance(&self) {
        let earlier = self.tree.current.get().variants.load(Relaxed);
        self.move_to_variant(artificial::INSTANCE_PARAMETER, u64::from(earlier) + 1);
    }

    #[inline(always)]
    fn variant(&self, owner: &'static Node, parameter: u32, value: u64) -> Option<&'static Node> {
        self.tree
            .find(owner, RecordKind::Variant.key(parameter), Some(value))
            .or_else(|| {
                if self.tree.has_room_for_variant(owner) {
                    return self.add_node(owner, RecordKind::Variant, parameter, value);
                }
                self.tree
                    .find(owner, RecordKind::Folded.key(parameter), None)
                    .or_else(|| self.add_node(owner, RecordKind::Folded, parameter, 0))
            })
    }

    #[inline(always)]
    fn move_to_variant(&self, parameter: u32, value: u64) {
        let node = self.tree.current.get();
        if node.ended_by.load(Relaxed) == NO_REGION || node.values.load(Relaxed) > MAX_VALUES {
            return;
        }
        let Some(variant) = self.variant(node, parameter, value) else {
            return;
        };
        let time = self.location.get().last.load(Relaxed);
        // A resumed visit has no count of its own to take along.
        let is_visit = node.is_visit.load(Relaxed);
        self.close_counts(node);
        self.open_counts(variant);
        tree::update(&node.total, |total| total.wrapping_add(time));
        tree::update(&node.visits, |count| count - u64::from(is_visit));
        tree::open(variant, time, is_visit);
        self.tree.current.set(variant);
    }

    #[inline(always)]
    pub(super) fn add_metric(&self, handle: u32, value: u64, time: u64) {
        let value_type = value_type_of(handle);

        if self.is_defined(Kind::Metric, handle, "metric") && self.is_recording() {
            let (metric, time) = (handle & ID_MASK, self.advance(time));
            if let Some(node) = self.child(RecordKind::Metric, metric) {
                tree::update(&node.visits, |count| count + 1);
                tree::update(&node.total, |sum| value_type.add(sum, value));
            }
            self.buffers.append(|spare| {
                records::user_metric(spare, time, self.user_metric_id(metric), value_type, value)
            });
        }
    }

    #[cold]
    pub(super) fn set_coordinate(&self, handle: u32, place: u64) {
        if self.is_defined(Kind::Topology, handle, "topology") {
            let (topology, location) = (handle & ID_MASK, self.location.get().index());
            let coordinate = Definition::Coordinate {
                topology,
                location,
                dimension: (place >> 32) as u32,
                value: place as u32,
            };
            os::shielded(|| self.session.registry.note(&coordinate));
        }
    }
}
