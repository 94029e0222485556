//! `partitur view`: an experiment as one HTML page.
//!
//! The page's code is in `cli/page`, and `src/schema.js` there describes the data written here.

mod destination;
mod files;
mod lanes;
mod matrices;
mod page;
mod places;
mod profile;
mod regions;
mod spread;
mod trace;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use partitur_analysis::io::Files;
use partitur_analysis::summary::{Selection, Summary, Warning};
use partitur_cube::Reader;
use serde_json::{Map, Value, json};

use crate::experiment::{Experiment, ExperimentArg};
use crate::ranges::IdRange;
use crate::time::Time;
use crate::{output, report, terminal};
use destination::Destination;
use page::Sections;
use regions::Regions;
use trace::Traced;

/// A page is at most this large, so that it can be mailed and opens at once.
const MOST_BYTES: usize = 20_000_000;
/// What the amount of detail is divided by, in one attempt after another to stay below that.
const DIVISORS: [usize; 4] = [1, 2, 8, 64];

/// Write one HTML page that shows an experiment, for any browser and without a network
///
/// The page has findings, a flame graph, the call tree, a heat map of ranks and counters; with a
/// trace also a timeline, messages and waits. The timeline of a large trace is summarised, and
/// --from, --to and --rank give a part of it in full.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArg,

    /// Where to write, or - for standard output; only an earlier page is ever replaced [default:
    /// the experiment's name with .html, in this directory]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Begin the timeline at this time, such as 1.5s or 20ms
    #[arg(long, value_name = "TIME")]
    from: Option<Time>,

    /// End the timeline at this time
    #[arg(long, value_name = "TIME")]
    to: Option<Time>,

    /// Give the timeline only these ranks, such as 0,4-7
    #[arg(long, value_name = "RANKS", value_delimiter = ',')]
    rank: Vec<IdRange>,
}

impl Args {
    fn wants_part(&self) -> bool {
        self.from.is_some() || self.to.is_some() || !self.rank.is_empty()
    }
}

/// The fields of the page's data.
type Fields = Map<String, Value>;

fn add(fields: &mut Fields, more: Value) {
    if let Value::Object(more) = more {
        fields.extend(more);
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    write(args, MOST_BYTES)
}

fn write(args: Args, most_bytes: usize) -> Result<ExitCode> {
    let experiment = args.experiment.find()?;
    let destination = Destination::open(args.output.as_deref(), &experiment.path)?;
    let mut damage = Vec::new();
    let mut traced = None;
    if experiment.trace.is_some() || args.wants_part() {
        match trace::open(experiment.require_trace()?) {
            // The profile is worth a page all the same.
            Err(error) if experiment.profile.is_some() && !args.wants_part() => {
                damage.push(format!("the trace cannot be read: {error:#}"));
            }
            opened => traced = Some(Traced::read(opened?, &args)?),
        }
    }
    let (profile, is_whole) = experiment.read_profile()?;
    let summary = experiment.summarise(&profile, &Selection::default())?;
    damage.extend(traced.iter().flat_map(Traced::damage));

    let files = match traced {
        Some(_) => report::files::of(&experiment, profile.definitions())?,
        None => Files::of_profile(profile.definitions()),
    };

    let mut page = Vec::new();
    for divisor in DIVISORS {
        if let (Some(traced), 2..) = (&mut traced, divisor) {
            traced.reduce(divisor);
        }
        let sources = Sources {
            experiment: &experiment,
            profile: &profile,
            summary: &summary,
            traced: traced.as_ref(),
            files: &files,
            damage: &damage,
        };
        page = page::assemble(&sources.sections(divisor)?)?;
        if page.len() <= most_bytes {
            break;
        }
    }
    if page.len() > most_bytes {
        bail!(
            "the page would take over {} MB even with little detail: choose a part with --rank, --from or --to",
            most_bytes / 1_000_000
        );
    }
    destination.write(&page)?;

    for problem in &damage {
        terminal::remark(problem)?;
    }
    if !is_whole || !damage.is_empty() {
        bail!("the trace is damaged; the page shows what could be read, and says so");
    }
    Ok(ExitCode::SUCCESS)
}

/// All that a page is made from.
struct Sources<'a> {
    experiment: &'a Experiment,
    profile: &'a Reader,
    summary: &'a Summary,
    traced: Option<&'a Traced>,
    files: &'a Files,
    damage: &'a [String],
}

impl Sources<'_> {
    fn sections(&self, divisor: usize) -> Result<Sections> {
        let (definitions, summary) = (self.profile.definitions(), self.summary);
        let (mut fields, mut sections) = (Fields::new(), Sections::default());
        let most_rows = profile::MOST_ROWS / divisor;
        let mut regions = Regions::new(definitions, summary, divisor);
        let paths = profile::heaviest_paths(summary, most_rows);

        let title = summary.run.program.clone();
        let head = json!({
            "experiment": self.experiment.shell_word(),
            "title": title.unwrap_or_else(|| destination::name_of(&self.experiment.path)),
            "warnings": self.warnings(),
            "paths": profile::paths(definitions, summary, &paths, &mut regions),
            "spread": spread::write(self.profile, summary, &paths, divisor, &mut sections.spread)?,
            "processes": places::names(definitions),
            "timeline": null, "messageMatrices": [], "waitMatrices": [], "waits": [],
        });
        add(&mut fields, head);
        add(
            &mut fields,
            profile::run(definitions, summary, &mut regions),
        );
        if let Some(traced) = self.traced {
            add(&mut fields, traced.fields(&mut regions, &mut sections));
        }
        add(&mut fields, files::fields(self.files, most_rows));
        let omitted = json!({
            "regions": regions.omitted(),
            "paths": summary.call_paths.len() - paths.len(),
            "files": self.files.files.len().saturating_sub(most_rows),
        });
        fields.insert("omitted".into(), omitted);
        fields.insert("regions".into(), regions.into_json());
        sections.data = serde_json::to_vec(&fields)?;
        Ok(sections)
    }

    /// The reasons for distrust, each once, though the profile and the trace may both state it.
    fn warnings(&self) -> Vec<String> {
        let mut all = self.damage.to_vec();
        let own = self.summary.distrust();
        let is_new = |new: &&Warning| own.clone().all(|known| known.kind != new.kind);
        let traced = self.traced.into_iter().flat_map(Traced::warnings);
        all.extend(own.clone().chain(traced.filter(is_new)).map(output::reason));
        all
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasher, RandomState};

    use clap::Parser;
    use partitur_otf2::{ArchiveWriter, Layout, LocationId, RegionId, def};

    use super::*;
    use crate::{Cli, Command};

    #[test]
    fn a_page_that_is_too_large_is_made_again_with_less() -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let mut writer = ArchiveWriter::create(Layout::new(scratch.path(), "traces"))?;
        let (mut events, noise) = (writer.events(LocationId(0))?, RandomState::new());
        // Their names take 200 kB, however they are packed.
        for region in 0..100 {
            let name: String = (0..250)
                .map(|n| format!("{:016x}", noise.hash_one((region, n))))
                .collect();
            let (id, name) = (RegionId(region), writer.string(&name)?);
            writer.define(def::Region {
                id,
                name,
                ..Default::default()
            })?;
            events.enter((2 * region).into(), id)?;
            events.leave((2 * region + 1).into(), id)?;
        }
        let (id, events, name) = (LocationId(0), events.close()?, writer.string("thread")?);
        writer.define(def::Location {
            id,
            name,
            events,
            ..Default::default()
        })?;
        writer.define(def::ClockProperties {
            ticks_per_second: 1,
            ..Default::default()
        })?;
        writer.close()?;

        let (experiment, page) = (
            scratch.path().to_str().unwrap(),
            scratch.path().join("page"),
        );
        let size_within = |most_bytes| {
            let line = ["partitur", "view", experiment, "-o", page.to_str().unwrap()];
            let Command::View(args) = Cli::parse_from(line).command else {
                unreachable!()
            };
            write(args, most_bytes).and_then(|_| Ok(page.metadata()?.len() as usize))
        };
        let limit = size_within(MOST_BYTES)? - 200_000;
        assert!(size_within(limit)? <= limit);
        assert!(size_within(1000).is_err_and(|error| error.to_string().contains("--from")));
        Ok(())
    }
}
