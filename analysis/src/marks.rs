//! How an experiment says what it does not know, or knows only roughly.
//!
//! A trace has a profile's attribute keys in upper case, as archive properties.

use partitur_otf2::Anchor;

use crate::summary::Warning;

/// An attribute key, followed by a slug; the value is a full sentence.
pub const WARNING: &str = "partitur::warning::";

/// Followed by the slug of a warning; the value is how often that happened.
pub const COUNT: &str = "partitur::count::";

/// Followed by a metric's name; `true` if its values were scaled up from part of the run. In a
/// trace the name has `_` for every character that is not a letter or digit. `time` is
/// marked region by region, in the attributes of each.
pub const ESTIMATED: &str = "partitur::estimated::";

/// The name of the root of a profile whose trace does not name its program.
pub const UNKNOWN_PROGRAM: &str = "(program)";

/// An attribute key; the value lists the cores that processes could use, as in `0-3:1/4,4-4:2/2`:
/// ranks, the cores of each of them, and the cores of all processes on its host together.
pub const CORES: &str = "partitur::cores";
/// An attribute key; the value is the largest share of its run, in percent, for which a process's
/// main thread was ready and had no core.
pub const CORE_WAIT: &str = "partitur::core_wait";
/// An attribute key, for a single process without MPI or OpenMP. The value is `RAN/LIVED,...`: the
/// nanoseconds on a processor and alive, first of the main thread while it had no others, then of
/// it and of each further thread. Threads that took each other's place count as one. `;NUMBER`
/// follows for each thread that ran at least nine tenths as long as any.
pub const SEATS: &str = "partitur::seats";

/// An attribute key; the value is the seconds of the two clock reads of a visit.
pub const VISIT_COST: &str = "partitur::visit_cost";

/// A key in the attributes of a demoted region; the value is how many of its visits were only
/// counted, and are in no trace.
pub const UNTIMED_VISITS: &str = "partitur::untimed_visits";

/// The value of [`UNTIMED_VISITS`]; `None` unless the region was demoted.
pub(crate) fn untimed_visits(region: &partitur_cube::Region) -> Option<u64> {
    let (_, count) = region
        .attributes
        .iter()
        .find(|(key, _)| key == UNTIMED_VISITS)?;
    count.parse().ok()
}

/// The warnings that the recorder has left in a trace.
pub fn warnings_of(anchor: &Anchor) -> Vec<Warning> {
    let warning = |(name, message): (&str, &str)| {
        let kind = name.to_ascii_lowercase().strip_prefix(WARNING)?.to_owned();
        let count = format!("{COUNT}{kind}").to_ascii_uppercase();
        let count = anchor
            .properties
            .get(&count)
            .and_then(|count| count.parse().ok());
        Some(Warning {
            kind,
            message: message.into(),
            count,
        })
    };
    anchor.properties.iter().filter_map(warning).collect()
}

/// An attribute key that is present if the run also wrote a trace.
pub const TRACED: &str = "partitur::traced";

/// Whether partitur recorded this profile, or the trace that it was computed from.
pub(crate) fn is_ours(definitions: &partitur_cube::Definitions) -> bool {
    definitions
        .attribute("Creator")
        .is_some_and(|creator| creator.contains("partitur"))
}
