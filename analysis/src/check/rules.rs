//! The table of rules.

use std::fmt;

/// How much a finding weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The trace contradicts the format or itself, so tools may fail or show wrong numbers.
    Fault,
    /// Worth knowing, but a sound recording of a real run can look like this.
    Remark,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fault => "fault",
            Self::Remark => "remark",
        })
    }
}

macro_rules! rules {
    ($($severity:ident $rule:ident $name:literal $text:literal)*) => {
        /// Something that a trace is checked for. It displays as its name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $(#[doc = $text] $rule,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$rule),*];

            fn row(self) -> (Severity, &'static str, &'static str) {
                match self {
                    $(Self::$rule => (Severity::$severity, $name, $text),)*
                }
            }
        }
    };
}

rules! {
    Fault Unreadable "unreadable" "A file is missing, cut off or damaged"
    Fault Anchor "anchor" "The anchor's counts differ from the archive's contents"
    Fault Clock "clock" "The clock is not defined once, with a rate above zero"
    Fault DuplicateId "duplicate-id" "An id is defined twice"
    Fault Reference "reference" "A record refers to something that is not defined"
    Fault DefinitionOrder "definition-order" "A definition refers to a later one, or to itself"
    Fault Definition "definition" "A definition contradicts those that it refers to"
    Fault EventCount "event-count" "A location has more or fewer events than its definition states"
    Fault TimeOrder "time-order" "Time runs backwards"
    Fault Attribute "attribute" "An attribute has the wrong type, or is in a list twice"
    Fault Nesting "nesting" "A Leave does not end the innermost open region"
    Fault MixedCalls "mixed-calls" "The trace has both Enter or Leave and calling context events"
    Fault UnwindDistance "unwind-distance" "An unwind distance does not lead into the previous calling context"
    Fault Parameter "parameter" "A parameter's value has the wrong type"
    Fault Metric "metric" "A Metric event does not fit its definition"
    Fault Rank "rank" "A rank lies outside its communicator"
    Fault Message "message" "Sends and receives do not match, in a trace that claims to have them all"
    Fault Request "request" "A request or matched message is used before it begins, or begins twice"
    Fault Collective "collective" "The begins and ends of collective operations do not alternate"
    Fault CollectiveOrder "collective-order" "The processes of a communicator disagree on its collective operations"
    Fault Communicator "communicator" "A communicator is created or destroyed out of turn"
    Fault RmaWindow "rma-window" "A window is used outside its lifetime"
    Fault RmaOperation "rma-operation" "A remote access is tested or completed before it begins"
    Fault RmaLock "rma-lock" "A window's lock is acquired twice, or released without being held"
    Fault ForkJoin "fork-join" "Forks, joins and thread teams do not nest"
    Fault CreateWait "create-wait" "The creation, begin, end and wait of a thread do not pair up"
    Fault Lock "lock" "A lock is released without being held, or its acquisitions are out of order"
    Fault Task "task" "A task is created twice, never created, run in two places or ended inside a region"
    Fault IoHandle "io-handle" "An I/O handle is used outside its lifetime, or against its definition"
    Fault IoOperation "io-operation" "The events of an I/O operation are out of order"
    Fault Program "program" "ProgramBegin and ProgramEnd do not enclose a process's events exactly once"
    Fault Snapshot "snapshot" "A snapshot contradicts its Start, its End or the events"
    Fault Thumbnail "thumbnail" "A thumbnail's samples do not fit its header"
    Remark RecorderWarning "recorder-warning" "The recorder left a warning"
    Remark Gap "gap" "Measurement was switched off"
    Remark OpenRegion "open-region" "A region is never left"
    Remark Unfinished "unfinished" "Something other than a region begins and never ends"
    Remark Unbalanced "unbalanced" "Messages or collective operations lack their counterparts"
    Remark EarlyArrival "early-arrival" "A message arrives before it is sent, so the clocks disagree"
    Remark ClockRange "clock-range" "An event lies outside the time that the clock's definition states"
    Remark Uncounted "uncounted" "A location's definition does not state its number of events"
    Remark SynchronousMetric "synchronous-metric" "A synchronous metric does not come right before an Enter or Leave"
    Remark StrayEvent "stray-event" "A parameter is set outside any region, or a file is unlocked without a lock or closed while in use"
    Remark Superseded "superseded" "The trace has both Omp events and the Thread events that replace them"
    Remark UnknownRecord "unknown-record" "A record is of an unknown kind and was not checked"
    Remark NotConverted "not-converted" "OTF 1 records have no counterpart in OTF2 and are left out"
}

impl Rule {
    /// What breaking it weighs, unless events are known to be missing.
    pub fn severity(self) -> Severity {
        self.row().0
    }

    /// The name in reports.
    pub fn name(self) -> &'static str {
        self.row().1
    }

    /// What is amiss when it is broken, as a sentence without its full stop.
    pub fn text(self) -> &'static str {
        self.row().2
    }

    /// The archive property by which a recorder admits that events of this rule may be missing.
    pub(super) fn completeness_property(self) -> Option<&'static str> {
        Some(match self {
            Self::Request | Self::CollectiveOrder | Self::Communicator => {
                "OTF2::MPI_COMMUNICATION_COMPLETE"
            }
            Self::ForkJoin | Self::Task => "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE",
            Self::CreateWait => "OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE",
            Self::Lock => "OTF2::THREAD_LOCK_EVENT_COMPLETE",
            _ => return None,
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
