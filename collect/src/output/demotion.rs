//! How an experiment says that functions were demoted.

use super::counters::estimate_key;
use crate::merge::Unified;
use partitur_cube as cube;
use partitur_spool::{Definition, Kind};

/// A region and its untimed visits, for each process that has any.
fn demoted(definitions: &Unified) -> impl Iterator<Item = (u32, u64)> {
    definitions
        .all(Kind::Demoted)
        .filter_map(|(_, definition)| match definition {
            Definition::Demoted { region, visits, .. } => Some((region, visits)),
            _ => None,
        })
}

/// Marks the times of demoted regions as estimates, for programs and for people.
pub(super) fn mark_in_profile(definitions: &Unified, regions: &mut [cube::Region]) {
    let mut untimed = foldhash::HashMap::<u32, u64>::default();
    for (region, visits) in demoted(definitions) {
        let sum = untimed.entry(region).or_default();
        *sum = sum.saturating_add(visits);
    }
    for (region, visits) in untimed {
        if let Some(region) = regions.get_mut(region as usize) {
            region.attributes = vec![
                (estimate_key("time"), "true".into()),
                ("partitur::untimed_visits".into(), visits.to_string()),
            ];
            region.description = "Its time is estimated from a sample of its visits.".into();
        }
    }
}

/// The properties that say what the trace lacks.
pub(super) fn trace_properties(definitions: &Unified) -> Vec<(String, String)> {
    let calls = demoted(definitions)
        .map(|(_, visits)| visits)
        .reduce(u64::saturating_add);
    let properties = calls.map(|calls| {
        let text = format!("The trace omits {calls} calls of short, frequent functions; their time counts as their callers'. PARTITUR_DEMOTION=false keeps them.");
        [("warning", text), ("count", calls.to_string())]
    });
    let keyed = |(kind, value)| (format!("partitur::{kind}::demoted_calls"), value);
    properties.into_iter().flatten().map(keyed).collect()
}
