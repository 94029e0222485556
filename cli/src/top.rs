//! `partitur top`: what every thread of a running job is in now.

use crate::experiment::ExperimentArg;
use crate::output::number;
use crate::terminal::{self, safe};
use anyhow::{Context, Result, ensure};
use partitur_collect::{ProcessView, ThreadView, ranges, watch};
use partitur_spool::{Fate, SPOOL_FOLDER, signal_name};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

const HOTTEST: usize = 3;
const INNERMOST: usize = 8;
const LISTED: usize = 6;

/// Show what every thread of a running job is in now
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArg,

    /// Show one whole view and end, as in a pipe
    #[arg(long)]
    once: bool,

    /// The time between two views on a terminal
    #[arg(long, value_name = "SECONDS", default_value_t = 2, value_parser = clap::value_parser!(u64).range(1..))]
    interval: u64,
}

type Member<'a> = (&'a ProcessView, &'a ThreadView);

pub fn run(args: Args) -> Result<ExitCode> {
    let path = args.experiment.find_as_it_is()?.path;
    let name = path.display().to_string();
    let is_unfinished = || path.join(SPOOL_FOLDER).exists();
    ensure!(
        is_unfinished(),
        "{name} is finished; `partitur report` shows where its time went"
    );
    let (mut out, repeats) = (terminal::stdout(), !args.once && io::stdout().is_terminal());
    loop {
        let views = match watch(&path) {
            Err(_) if !is_unfinished() => {
                writeln!(out, "{} is finished now.", safe(&name))?;
                break;
            }
            views => views.with_context(|| format!("cannot read {name}"))?,
        };
        let lines = describe(&path, &views);
        let screen = terminal_size::terminal_size().filter(|_| repeats);
        let rows = screen.map_or(usize::MAX, |(_, height)| {
            usize::from(height.0).saturating_sub(2)
        });
        if repeats {
            write!(out, "\x1b[H\x1b[2J")?;
        }
        lines
            .iter()
            .take(rows)
            .try_for_each(|line| writeln!(out, "{}", safe(line)))?;
        if lines.len() > rows {
            writeln!(out, "... --once shows all {} lines", lines.len())?;
        }
        let is_over = |view: &ProcessView| !matches!(view.fate, Fate::Running(_));
        if !repeats || (!views.is_empty() && views.iter().all(is_over)) {
            break;
        }
        out.flush()?;
        std::thread::sleep(Duration::from_secs(args.interval));
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn describe(path: &Path, views: &[ProcessView]) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<Member>>::new();
    for view in views {
        for thread in &view.threads {
            groups
                .entry((state(view.fate), &thread.stack))
                .or_default()
                .push((view, thread));
        }
    }
    let mut lines = vec![format!(
        "{}: {}, {}",
        path.display(),
        number::of(views.len(), "process", "processes"),
        number::of(groups.values().map(Vec::len).sum(), "thread", "threads")
    )];
    let ages = views.iter().filter_map(|view| match view.fate {
        Fate::Running(age @ 1..) => Some(age),
        _ => None,
    });
    lines.extend(ages.max().map(|age| {
        format!("This view is up to {age} s old: processes save it every PARTITUR_SPOOL_INTERVAL.")
    }));
    let ranks: BTreeMap<u32, u32> = views.iter().filter_map(|view| view.rank).collect();
    let size = ranks.values().copied().max().unwrap_or(0);
    let missing = Vec::from_iter((0..size).filter(|rank| !ranks.contains_key(rank)));
    if !missing.is_empty() {
        lines.push(format!(
            "No data yet from {}.",
            numbered("rank", "ranks", &missing)
        ));
    }

    // The odd one out is what a deadlock turns on, so small groups come first; idle threads last.
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|((_, stack), members)| (stack.is_empty(), members.len()));
    for ((state, stack), members) in groups {
        lines.push(String::new());
        lines.push(format!("{}{state}", who(&members)));
        lines.push(format!("  {}", position(stack, &members)));
        lines.extend(hottest(&members));
    }
    lines
}

fn state(fate: Fate) -> String {
    match fate {
        Fate::Running(_) => String::new(),
        Fate::Signal(signal) => format!(" (ended by {})", signal_name(signal)),
        Fate::Aborted(_) => " (called MPI_Abort)".into(),
        Fate::Replaced | Fate::Unknown => " (no longer running)".into(),
    }
}

fn numbered(one: &str, several: &str, ascending: &[u32]) -> String {
    format!(
        "{} {}",
        if ascending.len() == 1 { one } else { several },
        ranges(ascending)
    )
}

/// Such as `ranks 0, 2-7, threads 1-3`: processes with the same threads are named together.
fn who(members: &[Member]) -> String {
    let mut threads = BTreeMap::<_, Vec<u32>>::new();
    for (view, thread) in members {
        let process = view
            .rank
            .map_or((false, view.name.pid), |(rank, _)| (true, rank));
        threads
            .entry((process, &view.name))
            .or_default()
            .push(thread.index);
    }
    let mut processes = BTreeMap::<_, BTreeSet<u32>>::new();
    for (((is_rank, number), _), threads) in threads {
        processes
            .entry((is_rank, threads))
            .or_default()
            .insert(number);
    }
    let parts = processes.iter().map(|((is_rank, threads), numbers)| {
        let (one, several) = if *is_rank {
            ("rank", "ranks")
        } else {
            ("process", "processes")
        };
        let numbers = Vec::from_iter(numbers.iter().copied());
        format!(
            "{}, {}",
            numbered(one, several, &numbers),
            numbered("thread", "threads", threads)
        )
    });
    let more = (processes.len() > LISTED).then(|| "...".into());
    Vec::from_iter(parts.take(LISTED).chain(more)).join("; ")
}

fn position(stack: &[String], members: &[Member]) -> String {
    if stack.is_empty() {
        return "in no region".into();
    }
    let waits = members.iter().map(|(_, thread)| thread.waited);
    let [least, most] =
        [f64::min, f64::max].map(|pick| number::seconds(waits.clone().reduce(pick).unwrap_or(0.0)));
    let time = if least == most {
        most
    } else {
        format!("{least} to {most}")
    };
    let hidden = stack.len().saturating_sub(INNERMOST);
    let outer = if hidden > 0 {
        format!("({hidden} more) > ")
    } else {
        String::new()
    };
    format!("in {outer}{} for {time}", stack[hidden..].join(" > "))
}

fn hottest(members: &[Member]) -> Option<String> {
    let mut sums = BTreeMap::<&str, f64>::new();
    for (region, time) in members.iter().flat_map(|(_, thread)| &thread.own_times) {
        *sums.entry(region).or_default() += time;
    }
    let whole: f64 = sums.values().sum();
    let mut sums = Vec::from_iter(sums);
    sums.sort_by(|a, b| b.1.total_cmp(&a.1));
    let shares = sums
        .iter()
        .take(HOTTEST)
        .map(|(region, time)| format!("{region} {}", number::percent(time / whole)));
    (whole > 0.0).then(|| format!("  hottest: {}", Vec::from_iter(shares).join(", ")))
}
