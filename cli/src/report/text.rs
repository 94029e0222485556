//! The report for people.

use std::io::{Result, Write};

use partitur_analysis::summary::{Amount, MetricColumn, Ratio, Run, Split, Times, Warning};

use super::table::{Column, LEAST_NAME, ROOMY_NAME, Table};
use super::{Report, Row, number};
use crate::terminal::{self, safe};

/// The columns that make way in a narrow terminal, least missed first, and for names how wide.
const DISPENSABLE: [(&[&str], usize); 7] = [
    (&["min", "max"], ROOMY_NAME),
    (&["threads"], ROOMY_NAME),
    (&["mean"], LEAST_NAME),
    (&["visits"], LEAST_NAME),
    (&["slowest"], LEAST_NAME),
    (&["share"], LEAST_NAME),
    (&["rank min", "rank mean"], LEAST_NAME),
];

/// Deeper call paths show their depth as a number, so that a line stays short at any depth.
const DEEPEST_INDENT: usize = 40;

struct Page<'a, W> {
    out: &'a mut W,
    report: &'a Report<'a>,
    width: usize,
    top: usize,
}

pub fn write(out: &mut impl Write, report: &Report, top: usize) -> Result<()> {
    let mut page = Page {
        out,
        report,
        width: terminal::width().unwrap_or(usize::MAX),
        top,
    };
    for reason in &report.summary.warnings {
        page.say(&warning(reason))?;
    }
    let estimates = report
        .summary
        .metrics
        .iter()
        .filter(|metric| metric.estimated);
    let estimates: Vec<_> = estimates.map(|metric| &*metric.name).collect();
    if !estimates.is_empty() {
        let names = estimates.join(", ");
        page.say(&format!(
            "warning: ~ marks estimates, scaled up from part of the run: {names}."
        ))?;
    }
    if !report.summary.warnings.is_empty() || !estimates.is_empty() {
        writeln!(page.out)?;
    }
    page.say(&headline(&report.summary.run))?;
    let creator = report
        .summary
        .run
        .creator
        .as_ref()
        .map(|creator| format!(", written by {creator}"));
    page.say(&format!(
        "Experiment {}{}",
        report.experiment.display(),
        creator.unwrap_or_default()
    ))?;
    if let Some(ranks) = &report.summary.run.outside_mpi {
        let [min, mean, max] = [ranks.min, ranks.mean, ranks.max].map(number::seconds);
        page.say(&format!(
            "Rank {} is the slowest, with {max} outside MPI (mean {mean}, least {min}).",
            ranks.slowest
        ))?;
    }
    page.times()?;
    page.metrics()
}

pub fn warning(warning: &Warning) -> String {
    let message = safe(&warning.message);
    let mut numbers = message.split(|character: char| !character.is_ascii_digit());
    match warning.count {
        Some(count) if count > 1 && !numbers.any(|number| number.parse() == Ok(count)) => {
            format!("warning: {message} (count: {count})")
        }
        _ => format!("warning: {message}"),
    }
}

fn headline(run: &Run) -> String {
    let program = run.program.as_deref().unwrap_or("The program");
    let length = run
        .seconds
        .map(|seconds| format!(" for {}", number::seconds(seconds)));
    let hosts = match &run.hosts[..] {
        [] => String::new(),
        [only] => format!(" on {only}"),
        [first, second] => format!(" on {first} and {second}"),
        [first, .., last] => format!(" on {} hosts, {first} to {last}", run.hosts.len()),
    };
    let processes = number::of(run.processes, "process", "processes");
    let threads = number::of(run.threads, "thread", "threads");
    format!(
        "{program} ran{}{hosts} ({processes}, {threads})",
        length.unwrap_or_default()
    )
}

impl<W: Write> Page<'_, W> {
    fn say(&mut self, text: &str) -> Result<()> {
        writeln!(self.out, "{}", textwrap::fill(&safe(text), self.width))
    }

    fn paragraph(&mut self, text: &str) -> Result<()> {
        writeln!(self.out)?;
        self.say(text)
    }

    fn times(&mut self) -> Result<()> {
        let Report {
            summary,
            tree,
            definitions,
            ..
        } = self.report;
        if summary.run.seconds.is_none() {
            return self.paragraph("This profile stores no times.");
        }
        writeln!(self.out)?;
        if summary.run.threads > 1 {
            let whole = number::seconds(summary.run.thread_seconds);
            let spread = if summary.run.processes > 1 {
                "a rank's time is the total of its slowest thread"
            } else {
                "slowest is one thread's total"
            };
            self.say(&format!(
                "self and total add up all threads (100% is {whole}); {spread}."
            ))?;
        }
        let rows = self.report.heaviest(self.top);
        let names = self.names(&rows);
        let sources = Column::new("source", rows.iter().map(|row| source(row)));
        let sources = rows
            .iter()
            .any(|row| !source(row).is_empty())
            .then_some(&sources);
        let mut table = Table {
            numbers: self.time_columns(&rows),
            names: &names,
            sources,
        };
        let left_out = self.narrow(&mut table);
        table.write(self.out, self.width)?;

        if rows.iter().any(|row| row.costs.times.own_is_estimate) {
            self.say("~ marks estimates: only a sample of the calls of short, frequent functions was timed. Visits are exact.")?;
        }
        self.mention_rest(self.report.rows.len() - rows.len())?;
        if !left_out.is_empty() {
            self.say(&format!(
                "A wider terminal also shows {}.",
                left_out.join(", ")
            ))?;
        }
        if !tree
            && definitions
                .call_nodes
                .iter()
                .any(|node| !node.parameters.is_empty())
        {
            self.say("--tree tells visits apart by their parameters.")?;
        }
        Ok(())
    }

    /// Takes columns out of `table` until it fits, and returns their headers.
    fn narrow(&self, table: &mut Table) -> Vec<String> {
        let mut left_out = Vec::new();
        for (headers, name_width) in DISPENSABLE {
            // In a tree, indented names need the room more than their sources do.
            if self.report.tree && name_width == LEAST_NAME && !table.fits(self.width, ROOMY_NAME) {
                left_out.extend(
                    table
                        .sources
                        .take()
                        .map(|column| column.header().to_owned()),
                );
            }
            if !table.fits(self.width, name_width) {
                let columns = table
                    .numbers
                    .extract_if(.., |column| headers.contains(&column.header()));
                left_out.extend(columns.map(|column| column.header().to_owned()));
            }
        }
        left_out
    }

    fn time_columns(&self, rows: &[&Row]) -> Vec<Column> {
        let column = |header, cell: &dyn Fn(&Row) -> Option<String>| {
            Column::new(
                header,
                rows.iter()
                    .map(|row| cell(row).unwrap_or_else(|| number::NONE.into())),
            )
        };
        let seconds = |header, time: fn(&Times) -> Option<f64>| {
            column(header, &|row| {
                let times = &row.costs.times;
                let is_estimate =
                    times.total_is_estimate || (header == "self" && times.own_is_estimate);
                Some(mark(is_estimate, number::seconds(time(times)?)))
            })
        };
        let mut columns = vec![
            seconds("self", |times| Some(times.own)),
            column("share", &|row| {
                let times = &row.costs.times;
                let is_estimate =
                    times.total_is_estimate || (!self.report.tree && times.own_is_estimate);
                Some(mark(is_estimate, number::percent(self.report.share(row)?)))
            }),
            seconds("total", |times| Some(times.total)),
        ];
        if self.report.tree {
            columns.reverse();
        }
        let run = &self.report.summary.run;
        if run.processes > 1 {
            columns.extend([
                seconds("rank min", |times| Some(times.ranks?.min)),
                seconds("rank mean", |times| Some(times.ranks?.mean)),
                seconds("rank max", |times| Some(times.ranks?.max)),
                column("at rank", &|row| {
                    Some(row.costs.times.ranks?.slowest.to_string())
                }),
            ]);
        } else if run.threads > 1 {
            columns.push(seconds("slowest", |times| Some(times.slowest)));
        }
        if run.threads > run.processes {
            columns.push(column("threads", &|row| {
                Some(row.costs.times.threads.to_string())
            }));
        }
        let any =
            |has: fn(&Times) -> bool| self.report.rows.iter().any(|row| has(&row.costs.times));
        if any(|times| times.visits > 0) {
            let visits = |row: &Row| {
                Some(number::amount(Amount::Integer(
                    row.costs.times.visits.into(),
                )))
            };
            columns.extend([column("visits", &visits), seconds("mean", Times::mean)]);
        }
        if any(|times| times.max.is_some()) {
            columns.extend([
                seconds("min", |times| times.min),
                seconds("max", |times| times.max),
            ]);
        }
        columns
    }

    /// As many tables as the columns need.
    fn metrics(&mut self) -> Result<()> {
        let Report { summary, tree, .. } = self.report;
        if !summary.metrics.is_empty() {
            let scope = if *tree { "including" } else { "without" };
            self.paragraph(&format!(
                "Counters and metrics, {scope} the regions that each calls:"
            ))?;
            let has_values = |row: &&Row| {
                row.costs
                    .metrics
                    .iter()
                    .any(|split| self.value(split).to_f64() != 0.0)
            };
            let mut rows: Vec<_> = self.report.rows.iter().filter(has_values).collect();
            let with_values = rows.len();
            if rows.is_empty() {
                // Zeros are results too, and need a row to stand in.
                rows.extend(self.report.rows.first());
            }
            let rows = self.report.heaviest_of(rows, self.top);
            self.metric_tables(&rows)?;
            self.mention_rest(with_values.saturating_sub(rows.len()))?;
        }
        if !summary.compound_metrics.is_empty() {
            let names = summary.compound_metrics.join(", ");
            self.paragraph(&format!(
                "Not shown, since each value is several numbers: {names}."
            ))?;
        }
        Ok(())
    }

    fn metric_tables(&mut self, rows: &[&Row]) -> Result<()> {
        let summary = self.report.summary;
        let ratios = summary
            .ratios
            .iter()
            .map(|ratio| self.ratio_column(ratio, rows));
        let metrics = summary.metrics.iter().enumerate().map(|(index, metric)| {
            let cell = |row: &&Row| {
                mark(
                    metric.estimated,
                    number::amount(self.value(&row.costs.metrics[index])),
                )
            };
            Column::new(&metric_header(metric), rows.iter().map(cell))
        });
        let columns: Vec<_> = ratios.chain(metrics).collect();

        let names = self.names(rows);
        let mut table = Table {
            numbers: Vec::new(),
            names: &names,
            sources: None,
        };
        for column in columns {
            table.numbers.push(column);
            if table.numbers.len() > 1 && !table.fits(self.width, LEAST_NAME) {
                let overflow = table.numbers.split_off(table.numbers.len() - 1);
                table.write(self.out, self.width)?;
                writeln!(self.out)?;
                table.numbers = overflow;
            }
        }
        table.write(self.out, self.width)
    }

    fn ratio_column(&self, ratio: &Ratio, rows: &[&Row]) -> Column {
        let of = if self.report.tree {
            Ratio::total
        } else {
            Ratio::own
        };
        let cell = |row: &&Row| match of(ratio, &row.costs.metrics) {
            Some(value) if ratio.is_share => mark(ratio.estimated, number::percent(value)),
            Some(value) => mark(ratio.estimated, format!("{value:.2}")),
            None => number::NONE.into(),
        };
        Column::new(ratio.name, rows.iter().map(cell))
    }

    fn value(&self, split: &Split) -> Amount {
        if self.report.tree {
            split.total
        } else {
            split.own
        }
    }

    fn names(&self, rows: &[&Row]) -> Column {
        let deepest = DEEPEST_INDENT.min(self.width / 16);
        let name = |row: &&Row| {
            let mut name = "  ".repeat(row.depth.min(deepest));
            if row.depth > deepest {
                name += &format!("[{}] ", row.depth);
            }
            name += &safe(&row.region.name);
            if !row.parameters.is_empty() {
                name += &format!(" ({})", safe(&row.parameter_list()));
            }
            name
        };
        Column::new(
            if self.report.tree {
                "call path"
            } else {
                "region"
            },
            rows.iter().map(name),
        )
    }

    fn mention_rest(&mut self, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        self.say(&format!(
            "--all shows {}.",
            number::of(count, "more row", "more rows")
        ))
    }
}

fn source(row: &Row) -> String {
    let file = safe(&row.region.file);
    match row.region.first_line {
        Some(line) if line > 0 && !file.is_empty() => format!("{file}:{line}"),
        // Score-P gives a library's name, such as "MPI", in place of a file.
        _ if file.contains(['.', '/']) => file.into_owned(),
        _ => String::new(),
    }
}

fn metric_header(metric: &MetricColumn) -> String {
    let MetricColumn { name, unit, .. } = metric;
    let header = if name.contains(unit.as_str()) {
        name.clone()
    } else {
        format!("{name} ({unit})")
    };
    safe(&header).into_owned()
}

fn mark(estimated: bool, value: String) -> String {
    if estimated {
        format!("~{value}")
    } else {
        value
    }
}
