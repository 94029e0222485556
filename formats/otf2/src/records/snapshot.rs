//! Snapshot records. Most repeat an event, so the table of events supplies their fields.

use super::{Context, Event};
use crate::Field;
use crate::wire::{Get, Input, Output, Put};

const START: u8 = 10;
const END: u8 = 11;
const FIRST_EVENT: u8 = 12;
/// The event type behind each snapshot type from [`FIRST_EVENT`] on.
const EVENT_KINDS: [u8; 18] = [
    11, 12, 14, 15, 16, 18, 17, 19, 22, 23, 24, 26, 28, 29, 31, 32, 33, 34,
];
const FIRST_UNKNOWN: u8 = FIRST_EVENT + EVENT_KINDS.len() as u8;

/// A record of a snapshot, which lets a reader start in the middle of a trace.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each record's text covers its fields")]
#[non_exhaustive]
pub enum Snapshot<'a> {
    /// A snapshot of `records` records begins.
    Start { records: u64 },
    /// The snapshot ends. Reading goes on with the event numbered `resume_at`, counted from 1.
    End { resume_at: u64 },
    /// An event from `original_time` that is still in effect.
    ///
    /// Only MeasurementOnOff, Enter, Metric, the Parameter events, the MPI events up to
    /// MpiCollectiveEnd other than tests and cancellations, OmpFork, OmpAcquireLock,
    /// OmpTaskCreate and OmpTaskSwitch can be written here.
    Event {
        original_time: u64,
        event: Event<'a>,
    },
    /// A record newer than this crate, with its type number and its fields as stored.
    Unknown { kind: u8, payload: &'a [u8] },
}

impl<'a> Snapshot<'a> {
    /// The name of the record, or of the event in it.
    #[inline]
    pub fn name(&self) -> &'static str {
        match self {
            Self::Start { .. } => "SnapshotStart",
            Self::End { .. } => "SnapshotEnd",
            Self::Event { event, .. } => event.name(),
            Self::Unknown { .. } => "Unknown",
        }
    }

    /// Calls `visit` with the name and value of each field.
    pub fn fields(&self, mut visit: impl FnMut(&'static str, Field<'_>)) {
        match *self {
            Self::Start { records } => records.show("records", &mut visit),
            Self::End { resume_at } => resume_at.show("resume_at", &mut visit),
            Self::Event {
                original_time,
                event,
            } => {
                original_time.show("original_time", &mut visit);
                event.fields(visit);
            }
            Self::Unknown { kind, payload } => Event::Unknown { kind, payload }.fields(visit),
        }
    }

    #[inline]
    pub(crate) fn get(kind: u8, input: &mut Input<'a>, context: Context<'a>) -> Self {
        match kind {
            START => Self::Start {
                records: Get::get(input),
            },
            END => Self::End {
                resume_at: Get::get(input),
            },
            FIRST_EVENT..FIRST_UNKNOWN => Self::Event {
                original_time: input.raw_u64(),
                event: Event::get(EVENT_KINDS[usize::from(kind - FIRST_EVENT)], input, context),
            },
            _ => Self::Unknown {
                kind,
                payload: input.rest(),
            },
        }
    }

    fn kind(&self) -> Option<u8> {
        match *self {
            Self::Start { .. } => Some(START),
            Self::End { .. } => Some(END),
            Self::Event { event, .. } => (FIRST_EVENT..)
                .zip(EVENT_KINDS)
                .find(|(_, kind)| *kind == event.kind())
                .map(|(kind, _)| kind),
            Self::Unknown { kind, .. } => {
                matches!(kind, 7..START | FIRST_UNKNOWN..).then_some(kind)
            }
        }
    }

    #[inline]
    pub(crate) fn put(&self, output: &mut Output<'_>) {
        let Some(kind) = self.kind() else {
            return output.fail();
        };
        let start = output.begin_record(kind);
        match self {
            Self::Start { records: number } | Self::End { resume_at: number } => number.put(output),
            Self::Event {
                original_time,
                event,
            } => {
                output.bytes(&original_time.to_le_bytes());
                event.put_as::<false>(output);
            }
            Self::Unknown { payload, .. } => output.bytes(payload),
        }
        output.end_record(start);
    }
}
