//! `partitur diff`: what changed between runs.

mod formats;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use partitur_analysis::diff::{Comparison, Measure, Runs};
use partitur_analysis::progress::Progress;
use partitur_analysis::summary::{Summary, Warning};

use crate::experiment::Experiment;
use crate::output::{self, Format, number};
use crate::report::selection::{Quantity, SelectionArgs};
use crate::{progress, terminal};

/// Differs from the statuses of an error and of a wrong command line.
const OVER_THRESHOLD: u8 = 3;

/// The kinds of warning that mean that a run lacks some of its work.
const INCOMPLETE: [&str; 7] = [
    "spool",
    "crashed",
    "unfinished",
    "running",
    "missing_ranks",
    "unreadable_spools",
    "damaged_trace",
];

/// Show what changed between two runs, or two sets of runs
#[derive(clap::Args)]
#[command(
    override_usage = "partitur diff [OPTIONS] BEFORE AFTER\n       partitur diff [OPTIONS] BEFORE... --vs AFTER..."
)]
pub struct Args {
    /// Experiments, or directories that hold several runs of one version
    #[arg(value_name = "EXPERIMENT", required = true)]
    before: Vec<PathBuf>,

    /// The runs after the change; all others are from before it
    #[arg(long, value_name = "AFTER", num_args = 1..)]
    vs: Vec<PathBuf>,

    /// End with status 3 if the run has grown by more than this percentage, and by more than noise
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    threshold: Option<f64>,

    /// How to write it
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,

    /// Show the N call paths that changed most [default: in text those that matter, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Show every call path
    #[arg(long, conflicts_with = "top")]
    all: bool,

    #[command(flatten)]
    selection: SelectionArgs,

    /// Compare visits, a counter or a metric instead of time
    #[arg(long, value_name = "NAME", default_value = "time")]
    metric: String,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').parse::<f64>().ok();
    let number = number.filter(|number| number.is_finite() && *number >= 0.0);
    number.ok_or("write a percentage, such as 5")
}

/// What every format shows.
struct Diff<'a> {
    args: &'a Args,
    /// The experiments before and after.
    sides: [Vec<PathBuf>; 2],
    warnings: Vec<Warning>,
    comparison: Comparison,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (before, after) = match (&args.before[..], &args.vs[..]) {
        ([_, _], []) => args.before.split_at(1),
        (_, []) => bail!(
            "name two experiments, or several a side as in `partitur diff old-1 old-2 --vs new-1 new-2`"
        ),
        sides => sides,
    };
    let sides = [runs_in(before)?, runs_in(after)?];
    let (comparison, warnings) = progress::show("reading the profiles", |progress| {
        compare(&args, &sides, progress)
    })?;
    let diff = Diff {
        args: &args,
        sides,
        warnings,
        comparison,
    };

    let mut out = terminal::stdout();
    let written = match args.format {
        Format::Text => formats::text(&mut out, &diff),
        Format::Json => formats::json(&mut out, &diff),
        Format::Csv => {
            output::warn(&diff.warnings)?;
            formats::csv(&mut out, &diff)
        }
    };
    output::unless_closed(written.and_then(|()| out.flush()))?;
    if args.threshold.is_some() && diff.is_incomplete() {
        bail!(
            "the threshold cannot be applied, since a run is incomplete and so looks faster than it is"
        );
    }
    Ok(if diff.is_over_threshold() == Some(true) {
        ExitCode::from(OVER_THRESHOLD)
    } else {
        ExitCode::SUCCESS
    })
}

impl Diff<'_> {
    fn is_incomplete(&self) -> bool {
        self.warnings
            .iter()
            .any(|it| INCOMPLETE.contains(&it.kind.as_str()))
    }

    /// `None` without a threshold, or if it cannot be applied.
    fn is_over_threshold(&self) -> Option<bool> {
        let (run, percent) = (
            self.comparison.run,
            self.args.threshold.filter(|_| !self.is_incomplete())?,
        );
        Some(
            run.difference() > percent / 100.0 * run.before.abs()
                && run.is_significant() != Some(false),
        )
    }
}

/// Each path itself, or if it is a directory of experiments, those.
fn runs_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut runs = Vec::new();
    for path in paths {
        let Err(error) = Experiment::as_it_is(path) else {
            runs.push(path.clone());
            continue;
        };
        let entries = path
            .read_dir()
            .into_iter()
            .flatten()
            .filter_map(|entry| Some(entry.ok()?.path()));
        let mut inside: Vec<_> = entries
            .filter(|entry| Experiment::as_it_is(entry).is_ok())
            .collect();
        if inside.is_empty() {
            return Err(error);
        }
        inside.sort();
        runs.extend(inside);
    }
    Ok(runs)
}

fn compare(
    args: &Args,
    sides: &[Vec<PathBuf>; 2],
    progress: &Progress,
) -> Result<(Comparison, Vec<Warning>)> {
    let (mut runs, mut warnings, mut sizes) = (Runs::default(), Vec::<Warning>::new(), Vec::new());
    progress.expect(sides.iter().map(|side| side.len() as u64).sum());
    for (is_after, side) in [false, true].into_iter().zip(sides) {
        for path in side {
            let summary = add_run(args, path, is_after, &mut runs)?;
            sizes.push((summary.run.processes, summary.run.threads));
            for reason in summary.warnings.into_iter().chain(summary.doubts) {
                if warnings.iter().all(|known| known.kind != reason.kind) {
                    let message = format!("{}: {}", path.display(), reason.message);
                    warnings.push(Warning { message, ..reason });
                }
            }
            progress.advance(1);
        }
    }
    if let Some((other, first)) = sizes
        .iter()
        .find(|&&size| size != sizes[0])
        .zip(sizes.first())
    {
        let describe = |&(processes, threads)| {
            let threads = number::of(threads, "thread", "threads");
            format!(
                "{threads} in {}",
                number::of(processes, "process", "processes")
            )
        };
        let message = format!(
            "The runs differ in size: {}, against {}.",
            describe(first),
            describe(other)
        );
        warnings.push(Warning::new("other_size", message));
    }
    Ok((runs.compare(), warnings))
}

fn add_run(args: &Args, path: &Path, is_after: bool, runs: &mut Runs) -> Result<Summary> {
    let experiment = Experiment::profile_at(path)?;
    let (profile, is_whole) = experiment.read_profile()?;
    let name = || path.display().to_string();
    let selection = args
        .selection
        .resolve(profile.definitions())
        .with_context(name)?;
    let mut summary = experiment.summarise(&profile, &selection)?;
    if !is_whole && !summary.warns_of("damaged_trace") {
        let warning = Warning::new("damaged_trace", "Only a part of it could be read.");
        summary.warnings.push(warning);
    }
    let measure = match Quantity::named(&args.metric, &summary).with_context(name)? {
        Quantity::Time if summary.split.is_none() => bail!(
            "{} stores no times: name another metric with --metric",
            name()
        ),
        Quantity::Time => Measure::Time,
        Quantity::Visits => Measure::Visits,
        Quantity::Metric(index) => Measure::Metric(index),
        Quantity::Ratio(_) => bail!("a ratio cannot be compared: name one of its two counters"),
    };
    runs.add(is_after, profile.definitions(), &summary, measure);
    Ok(summary)
}
