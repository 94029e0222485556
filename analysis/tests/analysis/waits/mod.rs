//! Planted delays are found exactly.

mod mpi;
mod polling;
mod script;
mod threads;

use partitur_analysis::waits::Waits;

use script::Job;

fn ranks(scripts: &[impl AsRef<str>]) -> Waits {
    let scripts: Vec<_> = scripts.iter().map(|script| [script.as_ref()]).collect();
    let ranks: Vec<_> = scripts.iter().map(|threads| &threads[..]).collect();
    Job {
        ranks: &ranks,
        was_killed: false,
    }
    .analyse()
}

fn threads(scripts: &[&str]) -> Waits {
    Job {
        ranks: &[scripts],
        was_killed: false,
    }
    .analyse()
}

/// Each wait as `KIND SECONDS THREAD:PATH < THREAD:PATH`.
fn found(waits: &Waits) -> Vec<String> {
    let place = |thread: Option<u32>, path: Option<u32>| {
        let path = path.map_or("?".into(), |path| waits.names(path).join("/"));
        thread.map_or("?".into(), |thread| format!("{thread}:{path}"))
    };
    let lines = waits.waits.iter().map(|wait| {
        let waiter = place(Some(wait.thread), Some(wait.path));
        let cause = place(wait.cause_thread, wait.cause_path);
        format!("{} {} {waiter} < {cause}", wait.kind.name(), wait.seconds)
    });
    lines.collect()
}

/// Each share of the critical path as `SECONDS THREAD:PATH`.
fn critical(waits: &Waits) -> Vec<String> {
    let shares = waits.critical_path.shares.iter();
    shares
        .map(|it| {
            format!(
                "{} {}:{}",
                it.seconds,
                it.thread,
                waits.names(it.path).join("/")
            )
        })
        .collect()
}

fn warnings(waits: &Waits) -> Vec<(&str, u64)> {
    waits
        .warnings
        .iter()
        .map(|it| (&*it.kind, it.count.unwrap_or(0)))
        .collect()
}

const NOTHING: [&str; 0] = [];
