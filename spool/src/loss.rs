//! What a measurement can lose, and how the output says so.

macro_rules! losses {
    ($($name:ident, $slug:literal, $meaning:literal;)*) => {
        /// A kind of loss that is counted. The order is part of the layout: only append.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Loss {
            $(#[doc = $meaning] $name,)*
        }

        impl Loss {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Its name in the output.
            pub fn slug(self) -> &'static str {
                match self { $(Self::$name => $slug,)* }
            }

            /// What one unit of its count stands for.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$name => $meaning,)* }
            }
        }
    };
}

losses! {
    Nesting, "nesting", "Region ends that did not match the innermost open region";
    BadCall, "bad_calls", "Calls that were ignored for a bad handle or argument";
    TraceMemory, "untraced_threads", "Threads that are missing from the trace for lack of buffer memory";
    TraceWrite, "lost_events", "Events that are missing from the trace because it could not be written";
    SignalQueue, "lost_signal_events", "Events of signal handlers that were dropped because they interrupted the recorder";
    CallPaths, "lost_visits", "Visits that count as their caller's time because there was no room for more call paths";
    Definitions, "lost_definitions", "Names that were ignored because there was no room for more definitions";
    Threads, "lost_threads", "Threads that were not measured for lack of memory";
    Rewind, "failed_rewinds", "Rewinds that left the trace as it was";
    SpoolSpace, "spool_space", "Parts of the spool that found no room on disk and stayed in memory";
    SpoolCopy, "spool_copies", "Copies of the spool that could not be saved";
    Counters, "lost_counters", "Counters that a thread lacked, or lost on the way";
    Jump, "interrupted_events", "Events that a signal handler interrupted and jumped out of";
    MissingEnd, "missing_ends", "Visits of a region that was open inside itself when its thread ended";
    Blocks, "lost_allocations", "Allocations that are missing, or lack their call path, because there was no room to follow them";
}

impl Loss {
    /// How many kinds the header has room for.
    pub const ROOM: usize = 32;
}
