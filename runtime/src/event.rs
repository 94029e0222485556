//! What a thread can ask its recorder to do.

/// The numbers are part of the interface between copies of the runtime.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[repr(u32)]
pub(crate) enum Action {
    /// Only takes note of changes to the gate.
    #[default]
    CatchUp,
    Enter,
    /// Enters without counting a visit.
    Resume,
    Leave,
    Parameter,
    Metric,
    RewindPoint,
    /// Rewinds if the value is not 0.
    RewindCheck,
    /// The value is the dimension times 2^32, plus the coordinate.
    Coordinate,
    /// A function begins or ends, or the stack is cut back: see [`crate::Hook`].
    Call = 32,
    Return,
    Unwind,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[repr(C)]
pub(crate) struct Event {
    pub action: Action,
    pub handle: u32,
    pub value: u64,
}

impl Event {
    /// Catches up, and reads all counters, also those that are not due.
    pub const LAST_READING: Self = Self {
        action: Action::CatchUp,
        handle: 0,
        value: 1,
    };

    #[inline(always)]
    pub fn new(action: Action, handle: u32, value: u64) -> Self {
        Self {
            action,
            handle,
            value,
        }
    }
}
