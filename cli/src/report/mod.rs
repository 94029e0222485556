//! `partitur report`: where the time went.

mod counters;
mod data;
pub(crate) mod files;
mod lines;
mod memory;
mod next;
mod overview;
mod section;
pub(crate) mod selection;
mod text;
mod times;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use partitur_analysis::summary::{Activity, Costs, Summary};
use partitur_cube::{Definitions, Parameter, Region};

use crate::experiment::{Experiment, ExperimentArg};
use crate::output::{self, Format};
use crate::terminal;
use selection::{Quantity, SelectionArgs};

/// Show where the time went, and what is worth changing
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

    /// Show only the N rows that took longest [default: what fits a terminal, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Show every row, even on a terminal
    #[arg(long, conflicts_with = "top")]
    all: bool,

    /// Show no rows, only the split of the time, the efficiencies and the findings
    #[arg(long, conflicts_with_all = ["top", "all", "tree"])]
    summary: bool,

    #[command(flatten)]
    selection: SelectionArgs,

    /// Only these counters, metrics or ratios, or time or visits. The first ranks the rows
    #[arg(long, value_name = "NAME")]
    metric: Vec<String>,
}

/// What every format shows.
struct Report<'a> {
    experiment: &'a Experiment,
    /// The selection in words.
    selected: Option<String>,
    /// What `--metric` names.
    quantities: Vec<Quantity>,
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
    activity: Activity,
    parameters: &'a [Parameter],
    costs: &'a Costs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let experiment = args.experiment.find_profile()?;
    let (profile, is_whole) = experiment.read_profile()?;
    let definitions = profile.definitions();
    let selection = args.selection.resolve(definitions)?;
    let summary = experiment.summarise(&profile, &selection)?;

    let quantities = args
        .metric
        .iter()
        .map(|name| Quantity::named(name, &summary));
    let mut report = Report {
        experiment: &experiment,
        selected: args.selection.describe(),
        quantities: quantities.collect::<Result<_>>()?,
        definitions,
        summary: &summary,
        tree: args.tree,
        rows: if args.tree {
            call_paths(definitions, &summary)
        } else {
            regions(definitions, &summary)
        },
    };
    report.rank_rows(args.format == Format::Text);
    let sections = section::all(&report)?;

    let mut out = terminal::stdout();
    let top = args.top.or(args.all.then_some(usize::MAX));
    let rows = (!args.summary).then(|| top.unwrap_or(usize::MAX));
    match args.format {
        Format::Text => {
            let height = terminal::height().filter(|_| top.is_none());
            text::write(&mut out, &report, &sections, rows, height)?;
        }
        Format::Json => data::write_json(&mut out, &report, &sections, rows)?,
        Format::Csv => {
            output::warn(summary.distrust())?;
            match rows {
                Some(top) => data::write_csv(&mut out, &report, top)?,
                None => data::write_summary_csv(&mut out, &report, &sections)?,
            }
        }
    }
    out.flush()?;
    Ok(output::status(is_whole))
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
            activity: entry.activity,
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
            activity: path.activity,
            costs: &path.costs,
        }
    });
    rows.collect()
}

impl Report<'_> {
    /// The time that stands for a row: in a tree its total, else its self time.
    fn time(&self, row: &Row) -> f64 {
        if self.tree {
            row.costs.times.total
        } else {
            row.costs.times.own
        }
    }

    /// That time as a part of the time of all threads.
    fn share(&self, row: &Row) -> Option<f64> {
        let whole = self.summary.run.thread_seconds;
        (whole > 0.0).then(|| self.time(row) / whole)
    }

    /// The value by which a row ranks.
    fn weight(&self, row: &Row) -> f64 {
        let split = |index: usize| row.costs.metrics[index];
        match self.quantities.first() {
            Some(Quantity::Visits) => row.costs.times.visits as f64,
            Some(&Quantity::Metric(index)) if self.tree => split(index).total.to_f64(),
            Some(&Quantity::Metric(index)) => split(index).own.to_f64(),
            _ => self.time(row),
        }
    }

    /// Puts regions in the order of their weight, and for people MPI's start-up last.
    fn rank_rows(&mut self, for_people: bool) {
        if self.tree {
            return;
        }
        let mut rows = std::mem::take(&mut self.rows);
        if self.selected.is_some() {
            rows.retain(|row| row.costs.times.threads > 0 || row.costs.times.total != 0.0);
        }
        let is_last = |row: &Row| for_people && row.activity == Activity::Startup;
        rows.sort_by(|a, b| {
            is_last(a)
                .cmp(&is_last(b))
                .then(self.weight(b).total_cmp(&self.weight(a)))
        });
        self.rows = rows;
    }

    /// Whether `--metric` leaves this in.
    fn shows(&self, quantity: Quantity) -> bool {
        self.quantities.is_empty() || self.quantities.contains(&quantity)
    }

    /// The index of the metric that counts samples.
    fn samples(&self) -> Option<usize> {
        self.summary.metric("hits")
    }

    /// The `top` heaviest rows, in their order. A call path never comes without its parent.
    fn heaviest(&self, top: usize) -> Vec<&Row<'_>> {
        self.heaviest_of(self.rows.iter().collect(), top)
    }

    fn heaviest_of<'r>(&self, mut rows: Vec<&'r Row<'r>>, top: usize) -> Vec<&'r Row<'r>> {
        if top >= rows.len() || !self.tree {
            rows.truncate(top);
            return rows;
        }
        // A caller ranks as high as its heaviest callee, which it precedes in a tie.
        let mut weights: Vec<_> = self.rows.iter().map(|row| self.weight(row)).collect();
        for row in self.rows.iter().rev() {
            if let Some(parent) = row.parent {
                weights[parent] = weights[parent].max(weights[row.id]);
            }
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
