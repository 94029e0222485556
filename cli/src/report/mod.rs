//! `partitur report`: where the time went.

mod data;
pub(crate) mod number;
mod table;
mod text;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use partitur_analysis::summary::{Costs, Summary, Warning};
use partitur_cube::{Definitions, Parameter, Region};

use crate::experiment::ExperimentArg;
use crate::terminal;

/// The rows that a terminal gets unless asked for more.
const SCREENFUL: usize = 30;

/// Show where the time went
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArg,

    /// Show call paths and their parameters instead of regions
    #[arg(long)]
    tree: bool,

    /// How to write it
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,

    /// Show only the N rows that took longest [default: 30 for text on a terminal, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Show every row, even on a terminal
    #[arg(long, conflicts_with = "top")]
    all: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

/// What every format shows.
struct Report<'a> {
    experiment: &'a Path,
    definitions: &'a Definitions,
    summary: &'a Summary,
    tree: bool,
    rows: Vec<Row<'a>>,
}

/// A region, or in a tree a call path.
struct Row<'a> {
    /// The numbers of a call path and of its parent.
    id: usize,
    parent: Option<usize>,
    depth: usize,
    region: &'a Region,
    parameters: &'a [Parameter],
    costs: &'a Costs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let experiment = args.experiment.find_profile()?;
    let (profile, is_whole) = experiment.read_profile()?;
    let mut summary = Summary::of(&profile)?;
    if experiment.unfinished {
        let message = experiment.unfinished_error().to_string();
        summary.warnings.insert(
            0,
            Warning {
                kind: "spool".into(),
                message,
                count: None,
            },
        );
    }

    let for_reading = args.format == Format::Text && io::stdout().is_terminal();
    let top = args.top.or((for_reading && !args.all).then_some(SCREENFUL));
    let definitions = profile.definitions();
    let rows = if args.tree {
        call_paths(definitions, &summary)
    } else {
        regions(definitions, &summary)
    };
    let report = Report {
        experiment: &experiment.path,
        definitions,
        summary: &summary,
        tree: args.tree,
        rows,
    };

    let (mut out, top) = (terminal::stdout(), top.unwrap_or(usize::MAX));
    match args.format {
        Format::Text => text::write(&mut out, &report, top)?,
        Format::Json => data::write_json(&mut out, &report, top)?,
        Format::Csv => {
            for warning in &summary.warnings {
                writeln!(io::stderr(), "partitur: {}", text::warning(warning))?;
            }
            data::write_csv(&mut out, &report, top)?;
        }
    }
    out.flush()?;
    Ok(if is_whole {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn regions<'a>(definitions: &'a Definitions, summary: &'a Summary) -> Vec<Row<'a>> {
    let rows = summary.regions.iter().enumerate().map(|(id, entry)| {
        let region = &definitions.regions[entry.region];
        Row {
            id,
            parent: None,
            depth: 0,
            region,
            parameters: &[],
            costs: &entry.costs,
        }
    });
    rows.collect()
}

fn call_paths<'a>(definitions: &'a Definitions, summary: &'a Summary) -> Vec<Row<'a>> {
    let rows = summary.call_paths.iter().enumerate().map(|(id, path)| {
        let node = &definitions.call_nodes[path.node];
        let (region, parameters) = (&definitions.regions[node.region], &node.parameters[..]);
        Row {
            id,
            parent: path.parent,
            depth: path.depth,
            region,
            parameters,
            costs: &path.costs,
        }
    });
    rows.collect()
}

impl Report<'_> {
    /// The time by which a row ranks: in a tree its total, else its self time.
    fn weight(&self, row: &Row) -> f64 {
        if self.tree {
            row.costs.times.total
        } else {
            row.costs.times.own
        }
    }

    /// That time as a part of the time of all threads.
    fn share(&self, row: &Row) -> Option<f64> {
        let whole = self.summary.run.thread_seconds;
        (whole > 0.0).then(|| self.weight(row) / whole)
    }

    /// The `top` heaviest rows, in their order. A call path never comes without its parent.
    fn heaviest(&self, top: usize) -> Vec<&Row<'_>> {
        self.heaviest_of(self.rows.iter().collect(), top)
    }

    fn heaviest_of<'r>(&self, mut rows: Vec<&'r Row<'r>>, top: usize) -> Vec<&'r Row<'r>> {
        if top >= rows.len() {
            return rows;
        }
        let mut weights: Vec<f64> = Vec::with_capacity(self.rows.len());
        for row in &self.rows {
            weights.push(
                self.weight(row)
                    .min(row.parent.map_or(f64::MAX, |parent| weights[parent])),
            );
        }
        rows.sort_by(|a, b| weights[b.id].total_cmp(&weights[a.id]));
        rows.truncate(top);
        rows.sort_by_key(|row| row.id);
        rows
    }
}

impl Row<'_> {
    /// Such as `size=3, kind=odd`.
    fn parameter_list(&self) -> String {
        let pairs: Vec<_> = self
            .parameters
            .iter()
            .map(|p| format!("{}={}", p.name, p.value))
            .collect();
        pairs.join(", ")
    }
}
