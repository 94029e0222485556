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
        if page.len() <= MOST_BYTES {
            break;
        }
    }
    if page.len() > MOST_BYTES {
        bail!(
            "the page would take over {} MB even with little detail: choose some ranks with --rank",
            MOST_BYTES / 1_000_000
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
        let mut regions = Regions::new(definitions, summary, most_rows);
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
