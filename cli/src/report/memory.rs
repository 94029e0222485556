//! The report's section on allocations.

use std::collections::BTreeMap;
use std::iter;

use anyhow::Result;
use partitur_analysis::summary::{Amount, Costs};
use partitur_analysis::wording;
use partitur_cube::Region;
use serde_json::json;

use super::section::Section;
use super::{Report, Row};
use crate::output::number;

/// In the order of the table's columns. Score-P's profiles lack the number of blocks.
const METRICS: [&str; 5] = [
    "allocation_size",
    "bytes_leaked",
    "allocations",
    "maximum_heap_memory_allocated",
    "deallocation_size",
];

/// A call path is named by its innermost regions.
const NAMED_DEPTH: usize = 6;

/// What a region or a call path did itself, or what the run did.
#[derive(Clone, Copy, Default)]
struct Usage {
    allocated: u64,
    leaked: u64,
    blocks: u64,
    peak: u64,
    freed: u64,
}

impl Usage {
    fn of(costs: &Costs, columns: [Option<usize>; 5]) -> Self {
        let [allocated, leaked, blocks, peak, freed] = columns.map(|column| {
            match column
                .map(|column| costs.metrics[column].own)
                .unwrap_or_default()
            {
                Amount::Integer(count) => count.clamp(0, u64::MAX.into()) as u64,
                Amount::Real(value) => value as u64,
            }
        });
        Self {
            allocated,
            leaked,
            blocks,
            peak,
            freed,
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            allocated: self.allocated.saturating_add(other.allocated),
            leaked: self.leaked.saturating_add(other.leaked),
            blocks: self.blocks.saturating_add(other.blocks),
            peak: self.peak.max(other.peak),
            freed: self.freed.saturating_add(other.freed),
        }
    }

    /// Its largest share in anything, so that a leak is seen beside much churn.
    fn weight(&self, all: &Self) -> f64 {
        let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
        share(self.allocated, all.allocated)
            .max(share(self.leaked, all.leaked))
            .max(share(self.blocks, all.blocks))
    }
}

/// Whether a frame only passes its caller's request on: one of a language's own library, or a region
/// that Score-P makes of `malloc`.
fn is_go_between(region: &Region) -> bool {
    const LIBRARIES: [&str; 6] = [
        "std::",
        "__gnu_cxx::",
        "alloc::",
        "core::",
        "__rust",
        "__rdl_",
    ];
    // A template's name begins with its result.
    let head = region
        .name
        .trim_start_matches('<')
        .split(['<', '('])
        .next()
        .unwrap_or_default();
    let is_library = head.starts_with("operator new")
        || head.starts_with("operator delete")
        || (head.rsplit(' ').next())
            .is_some_and(|name| LIBRARIES.iter().any(|it| name.starts_with(it)));
    region.role.ends_with("allocate") || (region.paradigm == "sampling" && is_library)
}

/// What each call path or region has asked for, itself or through go-betweens.
fn by_requester<'a>(
    report: &Report,
    paths: &'a [Row<'a>],
    columns: [Option<usize>; 5],
) -> Vec<(&'a Row<'a>, Usage)> {
    let mut requesters: Vec<&Row> = Vec::with_capacity(paths.len());
    let mut sums = BTreeMap::<usize, (&Row, Usage)>::new();
    for path in paths {
        let caller = path.parent.filter(|_| is_go_between(path.region));
        let requester = caller.map_or(path, |caller| requesters[caller]);
        requesters.push(requester);
        let usage = Usage::of(path.costs, columns);
        if usage.allocated | usage.blocks | usage.freed != 0 {
            let node = report.summary.call_paths[requester.id].node;
            let key = if report.tree {
                node
            } else {
                report.definitions.call_nodes[node].region
            };
            let (_, sum) = sums.entry(key).or_insert((requester, Usage::default()));
            *sum = sum.and(usage);
        }
    }
    sums.into_values().collect()
}

fn bytes(count: u64) -> String {
    wording::bytes(count as f64)
}

/// Such as `main > solve (level=2)`.
fn name(report: &Report, row: &Row) -> String {
    if !report.tree {
        return row.region.name.clone();
    }
    let paths = &report.summary.call_paths;
    let callers = iter::successors(row.parent, |&id| paths[id].parent);
    let callers = callers
        .filter(|&id| paths[id].depth > 0)
        .take(NAMED_DEPTH - 1);
    let region = |id: usize| report.definitions.call_nodes[paths[id].node].region;
    let mut names: Vec<_> = callers
        .map(|id| &*report.definitions.regions[region(id)].name)
        .collect();
    names.extend((row.depth > NAMED_DEPTH).then_some("…"));
    names.reverse();
    names.push(&row.region.name);
    match row.parameters {
        [] => names.join(" > "),
        _ => format!("{} ({})", names.join(" > "), row.parameter_list()),
    }
}

fn title(report: &Report, all: &Usage, blocks: Option<u64>) -> String {
    let whose = match report.summary.run.processes {
        0 | 1 => "the heap",
        _ => "the largest heap of a process",
    };
    let blocks =
        blocks.map(|count| format!(" in {}", number::of(count as usize, "block", "blocks")));
    format!(
        "Memory: {whose} reached {}. Of {} allocated{}, {} leaked, that is, was still in use at the end.",
        bytes(all.peak),
        bytes(all.allocated),
        blocks.unwrap_or_default(),
        bytes(all.leaked)
    )
}

pub fn section(report: &Report) -> Result<Option<Section>> {
    let columns = METRICS.map(|name| report.summary.metric(name));
    // A program may have a metric of its own with one of the names.
    let [Some(_), _, blocks, Some(_), _] = columns else {
        return Ok(None);
    };
    let count = |usage: &Usage| blocks.map(|_| usage.blocks);
    let paths = super::call_paths(report.definitions, report.summary);
    let mut rows = by_requester(report, &paths, columns);
    let all = rows
        .iter()
        .map(|row| row.1)
        .fold(Usage::default(), Usage::and);
    rows.sort_by(|(_, a), (_, b)| {
        b.weight(&all)
            .total_cmp(&a.weight(&all))
            .then(b.freed.cmp(&a.freed))
    });
    let in_mpi = rows
        .iter()
        .filter(|(row, _)| row.region.name.starts_with("MPI_Init"));
    let in_mpi = in_mpi
        .fold(Usage::default(), |sum, row| sum.and(row.1))
        .leaked;
    let mut title = title(report, &all, count(&all));
    if in_mpi > 0 {
        title += &format!(" {} of that is the MPI library's own.", bytes(in_mpi));
    }
    let cells = |(row, usage): (&Row, Usage)| {
        let shown =
            |is_known: bool, text: String| if is_known { text } else { number::NONE.into() };
        vec![
            bytes(usage.allocated),
            bytes(usage.leaked),
            shown(
                blocks.is_some(),
                number::amount(Amount::Integer(usage.blocks.into())),
            ),
            shown(usage.peak > 0, bytes(usage.peak)),
            bytes(usage.freed),
            name(report, row),
        ]
    };
    Ok(Some(Section {
        key: "memory",
        json: json!({
            "peak_bytes": all.peak,
            "allocated_bytes": all.allocated,
            "freed_bytes": all.freed,
            "leaked_bytes": all.leaked,
            "allocations": count(&all),
        }),
        title,
        is_conclusion: true,
        headers: match report.tree {
            true => &[
                "allocated",
                "leaked",
                "blocks",
                "heap peak",
                "freed",
                "call path",
            ],
            false => &[
                "allocated",
                "leaked",
                "blocks",
                "heap peak",
                "freed",
                "region",
            ],
        },
        rows: rows.into_iter().map(cells).collect(),
        covers: &METRICS,
    }))
}
