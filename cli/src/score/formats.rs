//! A score as text, JSON and CSV. The text has the labels and columns of `scorep-score`, which scripts read.

use std::io::{Result, Write};

use partitur_analysis::score::{RegionKind, Tally, Totals, filter};
use serde_json::{Value, json};

use super::Sheet;
use crate::output::{data, number, say};
use crate::terminal::safe;

#[rustfmt::skip]
const FIELDS: [&str; 11] = [
    "region", "mangled", "file", "type", "filtered", "bytes", "max_buf", "visits", "hits", "seconds",
    "overhead_seconds",
];

/// A row of the table: its mark, its type, its numbers and its name.
type Line = (char, &'static str, Tally, String);

/// Whole units of 1,024, as a setting takes them, but enough of them to be within 5 %.
fn size(bytes: f64) -> String {
    let units = [(40, "TB"), (30, "GB"), (20, "MB"), (10, "kB")]
        .map(|(power, name)| (2_f64.powi(power), name));
    let (unit, name) = units
        .into_iter()
        .find(|(unit, _)| bytes >= 10.0 * unit)
        .unwrap_or((1.0, " bytes"));
    format!("{:.0}{name}", bytes / unit)
}

/// Such as `1,234,567`.
fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

impl Sheet<'_> {
    fn memory(&self) -> u64 {
        (self.score.memory / f64::from(1 << 20)).ceil() as u64
    }

    /// Such as `12.0 ms (1.5% of the run)`.
    fn overhead(&self, tally: &Tally) -> String {
        let run = self
            .summary
            .split
            .map(|split| split.seconds)
            .filter(|&seconds| seconds > 0.0);
        let share =
            run.map(|run| format!(" ({} of the run)", number::percent(tally.overhead / run)));
        number::seconds(tally.overhead) + &share.unwrap_or_default()
    }

    fn groups(
        &self,
        totals: &Totals,
        mark: fn(Option<RegionKind>) -> char,
        rest: Option<Line>,
    ) -> Vec<Line> {
        let kinds = totals.kinds.iter().map(|&(kind, tally)| {
            (
                mark(Some(kind)),
                kind.label(),
                tally,
                kind.label().to_owned(),
            )
        });
        let mut lines: Vec<_> = kinds
            .chain(rest)
            .filter(|line| line.2.bytes > 0.0 || line.2.seconds > 0.0)
            .collect();
        lines.sort_by(|a, b| self.args.sort.compare((&a.2, &a.3), (&b.2, &b.3)));
        lines.insert(0, (mark(None), "ALL", totals.all, "ALL".into()));
        lines
    }

    fn blocks(&self) -> Vec<Vec<Line>> {
        let (score, has_filter) = (&self.score, self.args.filter.is_some());
        let mut blocks = Vec::new();
        if has_filter {
            blocks.push(self.groups(&score.unfiltered, |_| '-', None));
            let mark = |kind: Option<RegionKind>| {
                if kind.is_none_or(RegionKind::is_programs) {
                    '*'
                } else {
                    '-'
                }
            };
            blocks.push(self.groups(
                &score.kept,
                mark,
                Some(('+', "FLT", score.filtered, "FLT".into())),
            ));
        } else {
            blocks.push(self.groups(&score.unfiltered, |_| ' ', None));
        }
        if self.args.regions {
            let lines = score.regions.iter().map(|entry| {
                let region = &self.definitions.regions[entry.region];
                let name = if self.args.mangled {
                    filter::pattern(filter::symbol(region))
                } else {
                    region.name.clone()
                };
                let mark = match (has_filter, entry.is_filtered) {
                    (false, _) => ' ',
                    (true, true) => '+',
                    (true, false) => '-',
                };
                (
                    mark,
                    entry.kind.label(),
                    entry.tally,
                    safe(&name).into_owned(),
                )
            });
            blocks.push(lines.collect());
        }
        blocks
    }

    fn rows(&self) -> impl Iterator<Item = [Value; FIELDS.len()]> {
        self.score.regions.iter().map(|entry| {
            let (region, tally) = (&self.definitions.regions[entry.region], entry.tally);
            [
                region.name.as_str().into(),
                filter::symbol(region).into(),
                region.file.as_str().into(),
                entry.kind.label().into(),
                entry.is_filtered.into(),
                whole(tally.bytes).into(),
                whole(tally.max_buf).into(),
                tally.visits.into(),
                tally.hits.into(),
                tally.seconds.into(),
                tally.overhead.into(),
            ]
        })
    }
}

fn whole(bytes: f64) -> u64 {
    bytes.round() as u64
}

pub fn text(out: &mut impl Write, sheet: &Sheet) -> Result<()> {
    let (score, all) = (&sheet.score, &sheet.score.kept.all);
    let estimates = [
        ("aggregate size of event trace:", size(all.bytes)),
        (
            "requirements for largest trace buffer (max_buf):",
            size(all.max_buf),
        ),
        (
            "memory requirements (SCOREP_TOTAL_MEMORY):",
            format!("{}MB", sheet.memory()),
        ),
        ("overhead of tracing:", sheet.overhead(all)),
    ];
    for (label, value) in estimates {
        writeln!(out, "Estimated {label:48} {value}")?;
    }
    let mut notes = Vec::new();
    if sheet.args.filter.is_some() {
        let before = &score.unfiltered.all;
        notes.push(format!(
            "Without the filter: {}, and {}.",
            size(before.bytes),
            sheet.overhead(before)
        ));
    }
    if score.untraced_visits > 0 {
        notes.push(format!(
            "{} visits of short functions are only counted, and take no room in the trace.",
            grouped(score.untraced_visits)
        ));
    }
    notes.iter().try_for_each(|note| say(out, note))?;
    table(out, sheet)?;

    let Some(generated) = &sheet.generated else {
        return Ok(());
    };
    let (file, effect) = (generated.file, &generated.effect);
    writeln!(out)?;
    if let Some(backup) = &generated.moved_to {
        say(out, &format!("The earlier {file} is now {backup}."))?;
    }
    if generated.regions == 0 {
        return say(
            out,
            &format!(
                "No region is short and frequent enough, so {file} excludes nothing. `-g timepervisit=10,type=both` takes more."
            ),
        );
    }
    let regions = number::of(generated.regions, "region", "regions");
    say(
        out,
        &format!(
            "{file} excludes {regions}. With it the trace takes {}, and tracing {}. To use it:",
            size(effect.bytes),
            sheet.overhead(effect)
        ),
    )?;
    writeln!(out, "export SCOREP_FILTERING_FILE=\"$PWD/{file}\"")
}

fn table(out: &mut impl Write, sheet: &Sheet) -> Result<()> {
    let all = sheet.score.unfiltered.all;
    let cells = |(mark, kind, tally, _): &Line| {
        let share = if all.seconds > 0.0 {
            100.0 * tally.seconds / all.seconds
        } else {
            0.0
        };
        [
            format!("{mark} "),
            (*kind).into(),
            grouped(whole(tally.max_buf)),
            grouped(tally.visits),
            grouped(tally.hits),
            format!("{:.2}", tally.seconds),
            format!("{share:.1}"),
            format!("{:.2}", 1e6 * tally.per_visit()),
        ]
    };
    let header = [
        "flt",
        "type",
        "max_buf[B]",
        "visits",
        "hits",
        "time[s]",
        "time[%]",
        "time/visit[us]",
    ]
    .map(String::from);
    let blocks = sheet.blocks();
    let mut widths = header.each_ref().map(String::len);
    for cells in blocks.iter().flatten().map(cells) {
        widths
            .iter_mut()
            .zip(cells)
            .for_each(|(width, cell)| *width = cell.len().max(*width));
    }
    let line = |cells: [String; 8], name: &str| {
        let columns = cells.iter().zip(widths).zip(&header);
        let shown = columns.filter(|(_, header)| all.hits > 0 || *header != "hits");
        shown
            .map(|((cell, width), _)| format!("{cell:>width$} "))
            .chain([" ".into(), name.into()])
            .collect::<String>()
    };
    for (index, block) in blocks.iter().enumerate() {
        writeln!(out)?;
        if index == 0 {
            writeln!(out, "{}", line(header.clone(), "region"))?;
        }
        block
            .iter()
            .try_for_each(|row| writeln!(out, "{}", line(cells(row), &row.3)))?;
    }
    Ok(())
}

pub fn json(out: &mut impl Write, sheet: &Sheet) -> Result<()> {
    let score = &sheet.score;
    let tally = |it: &Tally| {
        json!({
            "bytes": whole(it.bytes), "max_buf": whole(it.max_buf), "visits": it.visits, "hits": it.hits,
            "seconds": it.seconds, "overhead_seconds": it.overhead,
        })
    };
    let generated = sheet
        .generated
        .as_ref()
        .map(|it| json!({"file": it.file, "regions": it.regions, "trace": tally(&it.effect)}));
    let head = [
        (
            "warnings",
            sheet.summary.warnings.iter().map(data::warning).collect(),
        ),
        ("trace", tally(&score.kept.all)),
        ("unfiltered", tally(&score.unfiltered.all)),
        ("total_memory", json!(sheet.memory() << 20)),
        ("untraced_visits", json!(score.untraced_visits)),
        (
            "types",
            score
                .kept
                .kinds
                .iter()
                .map(|(kind, it)| (kind.label(), tally(it)))
                .collect(),
        ),
        ("generated", generated.into()),
    ];
    let rows = sheet.rows().map(|row| data::object(FIELDS, row));
    data::write_object(out, head, Some(("regions", rows)))
}

pub fn csv(out: &mut impl Write, sheet: &Sheet) -> Result<()> {
    data::write_table(out, FIELDS, sheet.rows())
}
