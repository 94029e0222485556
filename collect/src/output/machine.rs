//! The cores that the processes could use, how much their threads ran, and what a visit cost.

use super::Experiment;
use foldhash::HashMap;
use partitur_spool::layout::flags;
use partitur_spool::{Definition, Kind};

/// Cores as bits, by the number of their word.
type Cores = HashMap<u32, u64>;

fn count(cores: &Cores) -> u32 {
    cores.values().map(|word| word.count_ones()).sum()
}

/// As keys and values of a profile's attributes, or of an archive's properties.
pub(super) fn properties(
    Experiment {
        plan,
        definitions,
        system,
        ..
    }: &Experiment,
) -> Vec<(String, String)> {
    /// Keeps an anchor file small, whatever the job.
    const MOST_RANGES: usize = 4096;
    let mut processes = vec![Cores::default(); system.processes.len()];
    let mut hosts = vec![Cores::default(); system.hosts.len()];
    let mut costs = Vec::new();
    for (_, definition) in definitions.all(Kind::MachineSummary) {
        if let Definition::MachineSummary {
            rank,
            word,
            cores,
            visit_cost,
        } = definition
            && let Ok(process) = system.processes.binary_search_by_key(&rank, |it| it.rank)
        {
            *processes[process].entry(word).or_default() |= cores;
            *hosts[system.processes[process].host]
                .entry(word)
                .or_default() |= cores;
            costs.push(visit_cost);
        }
    }
    costs.sort_unstable();
    let Some(&ticks) = costs.get(costs.len() / 2) else {
        return Vec::new();
    };
    let hosts: Vec<_> = hosts.iter().map(count).collect();
    let known = system
        .processes
        .iter()
        .zip(&processes)
        .filter(|(_, cores)| !cores.is_empty());
    let known: Vec<_> = known
        .map(|(process, cores)| (process.rank, count(cores), hosts[process.host]))
        .collect();
    let ranges = known
        .chunk_by(|a, b| (a.0 + 1, a.1, a.2) == *b)
        .map(|range| {
            let ((first, own, host), last) = (range[0], range[range.len() - 1].0);
            format!("{first}-{last}:{own}/{host}")
        });
    let seconds = ticks as f64 / 1000.0 / plan.ticks_per_second.max(1) as f64;
    let is_traced = plan.flags & flags::TRACE != 0;
    let mut properties = vec![
        (
            "partitur::cores".into(),
            ranges.take(MOST_RANGES).collect::<Vec<_>>().join(","),
        ),
        ("partitur::visit_cost".into(), format!("{seconds:.2e}")),
    ];
    properties.extend(is_traced.then(|| ("partitur::traced".into(), "true".into())));
    let waits = definitions
        .all(Kind::CoreWaitSummary)
        .filter_map(|(_, it)| match it {
            Definition::CoreWaitSummary { percent, .. } => Some(percent),
            _ => None,
        });
    properties.extend(
        waits
            .max()
            .map(|most| ("partitur::core_wait".into(), most.to_string())),
    );
    // Whatever other processes ran meanwhile would be missing from the efficiencies.
    if let (Some(Definition::Seats { text, .. }), [_]) =
        (definitions.get(Kind::Seats, 0), &system.processes[..])
    {
        properties.push(("partitur::seats".into(), crate::text(text)));
    }
    properties
}
