//! `partitur score` and `scorep-score`: the size of a trace before it is made, and a filter.

mod formats;
mod generate;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;
use partitur_analysis::score::{RegionKind, Score, Tally};
use partitur_analysis::summary::{Selection, Summary};
use partitur_config::Filter;
use partitur_cube::{Definitions, Region};

use crate::experiment::ExperimentArg;
use crate::output::{self, Format};
use crate::terminal;
use generate::{Generated, Request};

/// Estimate the size and the overhead of a trace from a profile, and make a filter
#[derive(Parser)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArg,

    /// List each region
    #[arg(short, long)]
    regions: bool,

    /// Show the effect of this filter file
    #[arg(short, long, value_name = "FILE")]
    filter: Option<PathBuf>,

    /// Write a filter for short, frequent regions to initial_scorep.filter
    ///
    /// CRITERIA is a list such as timepervisit=2,type=both. A region is filtered if it meets all:
    /// bufferpercent (its least share of the trace, default 1), timepervisit (its most
    /// microseconds, default 1), visits (its least), bufferabsolute (its least MiB), type (usr,
    /// com or both; default usr). `all` lists all of the program's regions in max_scorep.filter.
    #[arg(short, long, value_name = "CRITERIA", num_args = 0..=1, default_missing_value = "")]
    generate: Option<OsString>,

    /// Assume that the traced run reads N more counters than this one
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    counters: u8,

    /// Show mangled names, as a filter file has them
    #[arg(short, long)]
    mangled: bool,

    /// The order of the rows
    #[arg(
        short,
        long,
        value_enum,
        value_name = "KEY",
        default_value_t,
        ignore_case = true
    )]
    sort: Order,

    /// How to write it
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
#[value(rename_all = "lower")]
enum Order {
    #[default]
    MaxBuffer,
    TotalTime,
    TimePerVisit,
    Visits,
    Name,
}

impl Order {
    fn compare(
        self,
        (a, a_name): (&Tally, &str),
        (b, b_name): (&Tally, &str),
    ) -> std::cmp::Ordering {
        match self {
            Self::MaxBuffer => b.max_buf.total_cmp(&a.max_buf),
            Self::TotalTime => b.seconds.total_cmp(&a.seconds),
            Self::TimePerVisit => a.per_visit().total_cmp(&b.per_visit()),
            Self::Visits => b.visits.cmp(&a.visits),
            Self::Name => a_name.cmp(b_name),
        }
    }
}

/// What every format shows.
struct Sheet<'a> {
    args: &'a Args,
    definitions: &'a Definitions,
    summary: &'a Summary,
    score: Score,
    generated: Option<Generated>,
}

/// Runs the command line of `scorep-score`.
pub fn run_by_name(args: &[OsString]) -> Result<ExitCode> {
    run(Args::try_parse_from(args)?)
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    // In `-g profile.cubex` the word is the experiment.
    if let Some(word) = args
        .generate
        .as_mut()
        .filter(|word| generate::is_path(word))
    {
        args.experiment.or_else(|| std::mem::take(word).into());
    }
    let request = args
        .generate
        .as_ref()
        .map(|words| Request::parse(&words.to_string_lossy()))
        .transpose()?;
    let filter = args
        .filter
        .as_deref()
        .map(load)
        .transpose()?
        .unwrap_or_default();
    let experiment = args.experiment.find_profile()?;
    let (profile, is_whole) = experiment.read_profile()?;
    let definitions = profile.definitions();
    if definitions.find_metric("visits").is_none() {
        bail!(
            "{} stores no visits, from which a trace's size follows",
            experiment.path.display()
        );
    }
    let summary = experiment.summarise(&profile, &Selection::default())?;
    let score_with = |filter: &Filter| {
        Score::of(&profile, &summary, args.counters.into(), |region| {
            excludes(filter, region)
        })
    };

    let mut score = score_with(&filter)?;
    let name = |region: usize| definitions.regions[region].name.as_str();
    score.regions.sort_by(|a, b| {
        args.sort
            .compare((&a.tally, name(a.region)), (&b.tally, name(b.region)))
    });
    let generated = request
        .map(|request| request.write(definitions, &score, score_with))
        .transpose()?;
    let sheet = Sheet {
        args: &args,
        definitions,
        summary: &summary,
        score,
        generated,
    };

    let mut out = terminal::stdout();
    if args.format != Format::Json {
        output::warn(&summary.warnings)?;
    }
    match args.format {
        Format::Text => formats::text(&mut out, &sheet)?,
        Format::Json => formats::json(&mut out, &sheet)?,
        Format::Csv => formats::csv(&mut out, &sheet)?,
    }
    out.flush()?;
    Ok(output::status(is_whole))
}

/// A filter that a run would ignore is an error here, since its effect was asked for.
fn load(path: &std::path::Path) -> Result<Filter> {
    let (filter, warnings) = Filter::load(path);
    if let (true, Some(problem)) = (filter.is_empty(), warnings.first()) {
        bail!("{problem}");
    }
    for warning in warnings {
        terminal::remark(&format!("warning: {warning}"))?;
    }
    Ok(filter)
}

/// As a run decides it.
fn excludes(filter: &Filter, region: &Region) -> bool {
    let name = region.name.as_bytes();
    match RegionKind::of(region) {
        _ if region.paradigm == "sampling" => false,
        RegionKind::User => {
            filter.excludes(name, region.mangled_name.as_bytes(), region.file.as_bytes())
        }
        RegionKind::Measurement => false,
        _ => filter.excludes_call(name),
    }
}
