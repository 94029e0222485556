//! The tables of what tools add to a finished trace: markers and thumbnails.

use super::owned::{OwnedRecord, UnknownRecord, records};
use crate::field::{Field, Visitor};
use crate::wire::{Get, Input, Output, Put, via};
use crate::{MarkerId, MarkerScope, MarkerSeverity, ThumbnailType};

records! {
    /// A record of the marker file.
    MarkerRecord,
    /// A record newer than this crate.
    else Unknown(UnknownRecord);

    /// A kind of marker. `group` is usually the tool that sets it.
    5 MarkerDefinition { id: MarkerId, group: String, category: String, severity: MarkerSeverity }
    /// A remark on `duration` ticks from `time`, about `scope`, an id of `scope_kind`.
    6 Marker {
        time: u64, duration: u64, definition: MarkerId, scope_kind: MarkerScope, scope: u64,
        text: String,
    }
}

records! {
    /// A record of a thumbnail file: one header, then its samples.
    ThumbnailRecord,
    /// A record newer than this crate.
    else Unknown(UnknownRecord);

    /// Announces `samples` samples, each with one value for every id in `definitions`.
    10 ThumbnailHeader {
        name: String, description: String, kind: ThumbnailType, samples: u32,
        definitions: Vec<u64>,
    }
    /// One slice of the trace's time. The values are shares of `baseline`, unless that is 0.
    11 ThumbnailSample { baseline: u64, values: Vec<u64> }
}
