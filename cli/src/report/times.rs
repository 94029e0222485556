//! The table of times.

use std::io::{Result, Write};

use partitur_analysis::summary::{Activity, Amount, Times};
use partitur_analysis::wording::file_name;

use super::text::Page;
use super::{Report, Row};
use crate::output::number::{self, mark};
use crate::output::table::{Column, LEAST_NAME, ROOMY_NAME, Table};
use crate::terminal::safe;

/// The columns that make way in a narrow terminal, least missed first, and for names how wide.
const DISPENSABLE: [(&[&str], usize); 9] = [
    (&["min", "max"], ROOMY_NAME),
    (&["rank min", "rank mean"], ROOMY_NAME),
    (&["threads"], ROOMY_NAME),
    (&["mean", "samples"], LEAST_NAME),
    (&["rank max", "slowest"], LEAST_NAME),
    (&["source"], LEAST_NAME),
    (&["share"], LEAST_NAME),
    (&["visits"], LEAST_NAME),
    (&["max/mean", "at rank"], LEAST_NAME),
];

impl<W: Write> Page<'_, W> {
    pub fn times(&mut self) -> Result<()> {
        let Report {
            summary,
            tree,
            definitions,
            ..
        } = self.report;
        if summary.run.seconds.is_none() {
            return self.paragraph("This profile stores no times.");
        }
        self.gap()?;
        if summary.run.threads > 1 && !self.room.is_screen {
            let whole = number::seconds(self.whole());
            let spread = if summary.run.outside_mpi.is_some() {
                "a rank's time is the total of its slowest thread"
            } else if summary.run.processes > 1 {
                "a rank is a process, and has the total of its slowest thread"
            } else {
                "slowest is one thread's total"
            };
            self.say(&format!(
                "self and total add up all threads (100% is {whole}); {spread}."
            ))?;
        } else if summary.run.threads > 1 {
            self.explain(&format!(
                "self and total add up all threads (100% is {}).",
                number::seconds(self.whole())
            ))?;
        }
        let rows = self.report.heaviest(self.room.rows.unwrap_or(0));
        let names = self.names(&rows);
        let sources = rows.iter().map(|row| source(row, self.room.is_screen));
        let has_sources = sources.clone().any(|source| !source.is_empty());
        let sources = Column::new("source", sources);
        let sources = has_sources.then_some(&sources);
        let mut table = Table {
            numbers: self.time_columns(&rows),
            names: &names,
            sources,
        };
        let left_out = self.narrow(&mut table);
        table.write(self.out, self.width)?;

        let has_estimates = rows.iter().any(|row| row.costs.times.own_is_estimate);
        if has_estimates && self.report.summary.is_sampled() {
            self.explain(
                "~ marks estimates from samples. A sampled function's visits are unknown.",
            )?;
        } else if has_estimates && self.room.is_screen {
            self.say("~ marks estimates: short, frequent functions were timed in samples.")?;
        } else if has_estimates {
            self.say("~ marks estimates: only a sample of the calls of short, frequent functions was timed. Visits are exact.")?;
        }
        self.mention_rest(self.report.rows.len() - rows.len())?;
        if !left_out.is_empty() && !self.room.is_screen {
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
            self.explain("--tree tells visits apart by their parameters.")?;
        }
        Ok(())
    }

    /// Takes columns out of `table` until it fits, and returns their headers.
    fn narrow(&self, table: &mut Table) -> Vec<String> {
        let mut left_out = Vec::new();
        for (headers, name_width) in DISPENSABLE {
            // In a tree, indented names need the room more than their sources do.
            let is_cramped =
                self.report.tree && name_width == LEAST_NAME && !table.fits(self.width, ROOMY_NAME);
            if is_cramped || (headers == ["source"] && !table.fits(self.width, name_width)) {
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
        let whole = self.whole();
        let mut columns = vec![
            seconds("self", |times| Some(times.own)),
            column("share", &|row| {
                let times = &row.costs.times;
                let is_estimate =
                    times.total_is_estimate || (!self.report.tree && times.own_is_estimate);
                let is_apart = !self.report.tree && row.activity == Activity::Startup;
                (whole > 0.0 && !is_apart)
                    .then(|| mark(is_estimate, number::percent(self.report.time(row) / whole)))
            }),
            seconds("total", |times| Some(times.total)),
        ];
        if self.report.tree {
            columns.reverse();
        }
        let run = &self.report.summary.run;
        let imbalance = column("max/mean", &|row| {
            Some(format!("{:.2}", row.costs.times.imbalance()?))
        });
        if run.processes > 1 {
            columns.extend([
                seconds("rank min", |times| Some(times.ranks?.min)),
                seconds("rank mean", |times| Some(times.ranks?.mean)),
                seconds("rank max", |times| Some(times.ranks?.max)),
                imbalance,
                column("at rank", &|row| {
                    Some(row.costs.times.ranks?.slowest.to_string())
                }),
            ]);
        } else if run.threads > 1 {
            columns.extend([seconds("slowest", |times| Some(times.slowest)), imbalance]);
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
                let visits = Amount::Integer(row.costs.times.visits.into());
                (row.region.paradigm != "sampling").then(|| number::amount(visits))
            };
            columns.extend([column("visits", &visits), seconds("mean", Times::mean)]);
        }
        if let Some(hits) = self.report.samples() {
            columns.push(column("samples", &|row| {
                let split = row.costs.metrics[hits];
                Some(number::amount(if self.report.tree {
                    split.total
                } else {
                    split.own
                }))
            }));
        }
        if any(|times| times.max.is_some()) {
            columns.extend([
                seconds("min", |times| times.min),
                seconds("max", |times| times.max),
            ]);
        }
        columns
    }

    /// The time of which rows show their share. A flat table leaves MPI's start-up out of it.
    fn whole(&self) -> f64 {
        let is_apart = |row: &&Row| !self.report.tree && row.activity == Activity::Startup;
        let apart = self.report.rows.iter().rev().take_while(is_apart);
        self.report.summary.run.thread_seconds - apart.map(|row| row.costs.times.own).sum::<f64>()
    }
}

/// A `brief` one has no folders, and does not repeat the name of an OpenMP construct.
fn source(row: &Row, brief: bool) -> String {
    let file = &row.region.file;
    let file = safe(if brief { file_name(file) } else { file });
    match row.region.first_line {
        Some(line) if brief && row.region.name.ends_with(&format!("{file}:{line}")) => {
            String::new()
        }
        Some(line) if line > 0 && !file.is_empty() => format!("{file}:{line}"),
        // Score-P gives a library's name, such as "MPI", in place of a file.
        _ if file.contains(['.', '/']) => file.into_owned(),
        _ => String::new(),
    }
}
