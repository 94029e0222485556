//! The section about files.

use anyhow::Result;
use partitur_analysis::io::{Calls, File, Files, POSIX, Transfers};
use partitur_analysis::wording::{bytes, seconds};
use partitur_cube::Definitions;
use serde_json::{Value, json};

use super::Report;
use super::section::Section;
use crate::experiment::Experiment;
use crate::output::number::NONE;

const METRICS: &[&str] = &["io_bytes_read", "io_bytes_written"];

/// Those that the profile lists. If it has bytes and no files, another tool has written it or it
/// was computed, and the trace has them.
pub fn of(experiment: &Experiment, profile: &Definitions) -> Result<Files> {
    let files = Files::of_profile(profile);
    let has_bytes = METRICS.iter().any(|it| profile.find_metric(it).is_some());
    match &experiment.trace {
        Some(trace) if has_bytes && files.files.is_empty() => Ok(Files::of_trace(&*trace.open()?)?),
        _ => Ok(files),
    }
}

fn data(file: &File) -> Value {
    let transfers = |transfers: &Transfers| {
        let sizes = transfers.sizes.iter();
        let sizes =
            sizes.map(|it| json!({"up_to": it.up_to, "calls": it.calls, "bytes": it.bytes}));
        json!({
            "calls": transfers.calls,
            "bytes": transfers.bytes,
            "seconds": transfers.seconds,
            "bytes_per_second": transfers.bandwidth(),
            "sizes": Value::from_iter(sizes),
        })
    };
    let calls = |calls: Calls| json!({"calls": calls.calls, "seconds": calls.seconds});
    json!({
        "path": file.path,
        "interface": file.interface,
        "processes": file.processes,
        "seconds": file.seconds(),
        "read": transfers(&file.read),
        "write": transfers(&file.write),
        "flush": calls(file.flush),
        "other": calls(file.other),
    })
}

fn row(file: &File) -> Vec<String> {
    let both = |cell: fn(&Transfers) -> Option<String>| {
        let cell = |it: &Transfers| cell(it).filter(|_| it.calls > 0);
        [&file.read, &file.write].map(|it| cell(it).unwrap_or(NONE.into()))
    };
    let name = match &*file.interface {
        POSIX => file.path.clone(),
        interface => format!("{} ({interface})", file.path),
    };
    let calls = [
        file.read.calls,
        file.write.calls,
        file.flush.calls,
        file.other.calls,
    ];
    [seconds(file.seconds())]
        .into_iter()
        .chain(both(|it| Some(bytes(it.bytes as f64))))
        .chain(both(|it| it.bandwidth().map(bytes)))
        .chain(both(|it| {
            Some(format!("≤ {}", power_of_two(it.median_size()?)))
        }))
        .chain([
            calls.into_iter().fold(0, u64::saturating_add).to_string(),
            name,
        ])
        .collect()
}

fn power_of_two(size: u64) -> String {
    let unit = size.trailing_zeros() / 10;
    let name = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][unit as usize];
    format!("{} {name}", size >> (10 * unit))
}

pub(super) fn section(report: &Report) -> Result<Option<Section>> {
    // The sums of a file are those of the whole run.
    if report.selected.is_some() {
        return Ok(None);
    }
    let files = of(report.experiment, report.definitions)?.files;
    let has = |test: &dyn Fn(&File) -> bool| files.iter().any(test);
    let mut title = String::from(
        "Files, by the time in their calls on all threads. A size is that of the median request.",
    );
    if has(&|file| file.interface != POSIX) && has(&|file| file.interface == POSIX) {
        title += " What MPI-IO moves appears again in the row of the system calls beneath it.";
    }
    if has(&|file| file.path.ends_with("/*")) {
        title += " A process had too many files for a row each, so * stands for its later ones.";
    }
    Ok((!files.is_empty()).then(|| Section {
        key: "files",
        json: files.iter().map(data).collect(),
        title,
        is_conclusion: false,
        headers: &[
            "time",
            "read",
            "written",
            "read/s",
            "written/s",
            "read size",
            "write size",
            "calls",
            "file",
        ],
        rows: files.iter().map(row).collect(),
        // Only the counters have them by call path.
        covers: if report.tree { &[] } else { METRICS },
    }))
}
