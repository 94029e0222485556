//! `partitur check`: reads all of a trace and says what is wrong with it.

use std::io::{self, Write};
use std::process::ExitCode;

use partitur_analysis::check::{Place, Report, Severity, Tally, check};
use partitur_analysis::from_otf::Converted;
use partitur_otf2::Archive;

use crate::experiment::{ExperimentArg, Trace};
use crate::output::{self, number};
use crate::terminal::{self, safe};

/// Read all of a trace and check its consistency
///
/// A fault makes the exit status 1. A remark points at something that a sound recording can
/// contain, such as a region that the program never left.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArg,
    /// Fail on remarks too
    #[arg(long)]
    strict: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let report = match args.experiment.find()?.require_trace()? {
        Trace::Otf2(anchor) => check(&Archive::open(anchor)?),
        Trace::Otf(master) => Converted::new(master)?.check(),
    };
    output::unless_closed(write_report(&mut terminal::stdout(), &report))?;
    let fails = |severity| severity == Severity::Fault || args.strict;
    let failed = report.findings.tallies().any(|tally| fails(tally.severity));
    Ok(ExitCode::from(u8::from(failed)))
}

fn write_report(out: &mut impl Write, report: &Report) -> io::Result<()> {
    write!(
        out,
        "Read {} on {}",
        counted(report.events, "event"),
        counted(report.locations, "location")
    )?;
    for (count, noun) in [
        (report.definitions, "definition"),
        (report.messages, "matched message"),
        (report.snapshots, "snapshot"),
        (report.markers, "marker"),
        (report.thumbnails, "thumbnail"),
    ] {
        if count > 0 {
            write!(out, ", {}", counted(count, noun))?;
        }
    }
    writeln!(out, ".")?;
    report
        .findings
        .tallies()
        .try_for_each(|tally| write_tally(out, tally))?;
    let [faults, remarks] = [Severity::Fault, Severity::Remark]
        .map(|s| counted(report.findings.count(s), &s.to_string()));
    writeln!(out, "{faults}, {remarks}.")?;
    out.flush()
}

pub fn write_tally(out: &mut impl Write, tally: &Tally) -> io::Result<()> {
    let times = if tally.count > 1 {
        format!(" ({} times)", tally.count)
    } else {
        String::new()
    };
    writeln!(
        out,
        "{} [{}]: {}{times}",
        tally.severity,
        tally.rule,
        tally.rule.text()
    )?;
    for finding in &tally.examples {
        match finding.place {
            Place::Trace => writeln!(out, "  {}", safe(&finding.message))?,
            place => writeln!(out, "  {place}: {}", safe(&finding.message))?,
        }
    }
    Ok(())
}

fn counted(count: u64, noun: &str) -> String {
    number::of(count as usize, noun, &format!("{noun}s"))
}
