//! The tables of counters and metrics.

use std::io::{Result, Write};

use partitur_analysis::summary::{Amount, MetricColumn, Ratio, Split};

use super::selection::Quantity;
use super::text::Page;
use super::{Report, Row};
use crate::output::number::{self, mark};
use crate::output::table::{Column, LEAST_NAME, Table};
use crate::terminal::safe;

/// What MPI runs have unasked. One screen has better use for its lines.
const VOLUMES: [&str; 4] = ["bytes_sent", "bytes_received", "bytes_put", "bytes_get"];

impl<W: Write> Page<'_, W> {
    /// The indices of the metrics that get a column.
    fn shown_metrics(&self) -> Vec<usize> {
        let report = self.report;
        let is_shown = |&index: &usize| {
            let name = &report.summary.metrics[index].name.as_str();
            if !report.quantities.is_empty() {
                return report.shows(Quantity::Metric(index));
            }
            let is_covered = self
                .sections
                .iter()
                .any(|section| section.covers.contains(name));
            let is_elsewhere = report.samples() == Some(index) || is_covered;
            !(is_elsewhere || self.room.is_screen && VOLUMES.contains(name))
        };
        (0..report.summary.metrics.len()).filter(is_shown).collect()
    }

    /// As many tables as the columns need.
    pub fn metrics(&mut self) -> Result<()> {
        let Report { summary, tree, .. } = self.report;
        let metrics = self.shown_metrics();
        let has_ratios =
            (0..summary.ratios.len()).any(|index| self.report.shows(Quantity::Ratio(index)));
        if !metrics.is_empty() || has_ratios {
            let scope = if *tree { "including" } else { "without" };
            self.paragraph(&format!(
                "Counters and metrics, {scope} the regions that each calls:"
            ))?;
            let has_values = |row: &&Row| {
                let mut splits = row.costs.metrics.iter().enumerate();
                splits.any(|(index, split)| {
                    (has_ratios || metrics.contains(&index)) && self.value(split).to_f64() != 0.0
                })
            };
            let mut rows: Vec<_> = self.report.rows.iter().filter(has_values).collect();
            let with_values = rows.len();
            if rows.is_empty() {
                // Zeros are results too, and need a row to stand in.
                rows.extend(self.report.rows.first());
            }
            let rows = self.report.heaviest_of(rows, self.further_rows());
            self.metric_tables(&metrics, &rows)?;
            self.mention_rest(with_values.saturating_sub(rows.len()))?;
        }
        if !summary.compound_metrics.is_empty() && self.report.quantities.is_empty() {
            let names = summary.compound_metrics.join(", ");
            self.paragraph(&format!(
                "Not shown, since each value is several numbers: {names}."
            ))?;
        }
        Ok(())
    }

    fn metric_tables(&mut self, metrics: &[usize], rows: &[&Row]) -> Result<()> {
        let summary = self.report.summary;
        let ratios = summary
            .ratios
            .iter()
            .enumerate()
            .filter(|&(index, _)| self.report.shows(Quantity::Ratio(index)))
            .map(|(_, ratio)| self.ratio_column(ratio, rows));
        let metrics = metrics.iter().map(|&index| {
            let metric = &summary.metrics[index];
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
                self.gap()?;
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
