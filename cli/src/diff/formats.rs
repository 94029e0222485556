//! A comparison as text, JSON and CSV.

use std::io::{Result, Write};
use std::path::PathBuf;

use partitur_analysis::diff::{Change, PathChange};
use partitur_analysis::summary::Amount;
use partitur_analysis::wording::SEPARATOR;
use serde_json::{Value, json};

use super::Diff;
use crate::output::table::{Column, LEAST_NAME, Table};
use crate::output::{data, number, paths, say, warning};
use crate::terminal::{self, safe};

/// Unasked, text shows a call path whose change is this part of the run.
const MATTERS: f64 = 0.005;
const MOST_ROWS: usize = 15;
/// Longer call paths lose their first names, so that deep recursion does not make output quadratic.
const MOST_NAMES: usize = 32;

#[rustfmt::skip]
const FIELDS: [&str; 16] = [
    "id", "parent", "path", "region", "file", "line", "status",
    "self_before", "self_after", "self_change", "self_noise", "significant",
    "total_before", "total_after", "visits_before", "visits_after",
];

impl Diff<'_> {
    /// The indices of the call paths, the largest change first, and real changes before noise.
    fn ranked(&self) -> Vec<usize> {
        let paths = &self.comparison.paths;
        let is_noise = |path: usize| paths[path].own.is_significant() == Some(false);
        let size = |path: usize| paths[path].own.difference().abs();
        let mut order = Vec::from_iter(0..paths.len());
        order.sort_by(|&a, &b| {
            is_noise(a)
                .cmp(&is_noise(b))
                .then(size(b).total_cmp(&size(a)))
        });
        order.truncate(self.args.top.unwrap_or(usize::MAX));
        order
    }

    /// Those on a call path, the outermost first.
    fn names(&self, path: usize) -> Vec<&str> {
        let mut names = Vec::from_iter(self.comparison.names(path).take(MOST_NAMES + 1));
        if let Some(rest) = names.get_mut(MOST_NAMES) {
            *rest = paths::GAP;
        }
        names.reverse();
        names
    }

    fn is_time(&self) -> bool {
        self.args.metric.eq_ignore_ascii_case("time")
    }

    fn value(&self, value: f64) -> String {
        if self.is_time() {
            number::seconds(value)
        } else {
            count(value)
        }
    }

    fn signed(&self, value: f64) -> String {
        format!(
            "{}{}",
            if value > 0.0 { "+" } else { "" },
            self.value(value)
        )
    }

    fn fields(&self, index: usize) -> [Value; FIELDS.len()] {
        let path = &self.comparison.paths[index];
        [
            index.into(),
            path.parent.into(),
            self.names(index).join(SEPARATOR).into(),
            path.name.as_str().into(),
            path.file.as_str().into(),
            path.line.into(),
            status(path).into(),
            path.own.before.into(),
            path.own.after.into(),
            path.own.difference().into(),
            path.own.noise.into(),
            path.own.is_significant().into(),
            path.total.before.into(),
            path.total.after.into(),
            path.visits.before.into(),
            path.visits.after.into(),
        ]
    }
}

fn count(value: f64) -> String {
    number::amount(if value.fract() == 0.0 {
        Amount::Integer(value as i128)
    } else {
        Amount::Real(value)
    })
}

fn status(path: &PathChange) -> &'static str {
    match path.occurs {
        [false, _] => "new",
        [_, false] => "gone",
        _ => "both",
    }
}

fn relative(change: &Change) -> String {
    match change.relative() {
        None => number::NONE.into(),
        Some(share @ 10.0..) => format!("×{:.0}", share + 1.0),
        Some(share) => format!("{:+.1}%", 100.0 * share),
    }
}

fn side(runs: &[PathBuf]) -> String {
    match runs {
        [first, .., last] => format!(
            "{} runs, {} to {}",
            runs.len(),
            first.display(),
            last.display()
        ),
        _ => runs.iter().map(|run| run.display().to_string()).collect(),
    }
}

fn verdict(diff: &Diff) -> String {
    let run = diff.comparison.run;
    let what = if diff.is_time() {
        "Run time"
    } else {
        &diff.args.metric
    };
    let selected = diff.args.selection.describe().map(|it| format!(", {it}"));
    let noise = run.noise.map(|noise| diff.value(noise)).unwrap_or_default();
    let judgement = match (run.is_significant(), run.difference() > 0.0, diff.is_time()) {
        (None, _, true) => "One run a side cannot tell this from noise.".into(),
        (None, _, false) => String::new(),
        (Some(false), ..) => format!("That is within the noise of ±{noise}."),
        (Some(true), true, true) => format!("That is slower, beyond the noise of ±{noise}."),
        (Some(true), false, true) => format!("That is faster, beyond the noise of ±{noise}."),
        (Some(true), _, false) => format!("That is beyond the noise of ±{noise}."),
    };
    let [before, after] = [run.before, run.after].map(|value| diff.value(value));
    format!(
        "{what}{}: {before} → {after} ({}). {judgement}",
        selected.unwrap_or_default(),
        relative(&run)
    )
}

pub fn text(out: &mut impl Write, diff: &Diff) -> Result<()> {
    let width = terminal::width().unwrap_or(usize::MAX);
    for reason in &diff.warnings {
        say(out, &warning(reason))?;
    }
    say(out, &format!("Before: {}", side(&diff.sides[0])))?;
    say(out, &format!("After:  {}", side(&diff.sides[1])))?;
    say(out, &verdict(diff))?;
    if let Some((is_over, percent)) = diff.is_over_threshold().zip(diff.args.threshold) {
        let outcome = if is_over {
            "FAILED: it has grown by more than"
        } else {
            "Passed: it is not shown to have grown by more than"
        };
        say(out, &format!("{outcome} {percent}%."))?;
    }
    writeln!(out)?;

    let (paths, run) = (&diff.comparison.paths, diff.comparison.run);
    let mut rows = diff.ranked();
    if !diff.args.all && diff.args.top.is_none() {
        let least = MATTERS * run.before.abs().min(run.after.abs());
        rows.retain(|&row| {
            paths[row].own.difference().abs() > least
                && paths[row].own.is_significant() != Some(false)
        });
        rows.truncate(MOST_ROWS);
        if rows.is_empty() {
            return say(
                out,
                "No call path has changed by more than noise and 0.5% of the run; --all lists them.",
            );
        }
    }
    if diff.is_time() {
        say(
            out,
            "The self time of each call path, on the thread that has the most:",
        )?;
    }
    table(out, diff, &rows, width)?;
    match paths.len() - rows.len() {
        0 => Ok(()),
        rest => say(
            out,
            &format!(
                "--all shows {}.",
                number::of(rest, "more call path", "more call paths")
            ),
        ),
    }
}

fn table(out: &mut impl Write, diff: &Diff, rows: &[usize], width: usize) -> Result<()> {
    let paths = &diff.comparison.paths;
    let column = |header, cell: &dyn Fn(&PathChange) -> String| {
        Column::new(header, rows.iter().map(|&row| cell(&paths[row])))
    };
    let mut numbers = vec![
        column("change", &|path| diff.signed(path.own.difference())),
        column("by", &|path| match status(path) {
            "both" => relative(&path.own),
            status => status.into(),
        }),
        column("before", &|path| diff.value(path.own.before)),
        column("after", &|path| diff.value(path.own.after)),
    ];
    if diff.comparison.run.noise.is_some() {
        numbers.push(column("noise", &|path| {
            format!("±{}", diff.value(path.own.noise.unwrap_or(0.0)))
        }));
    }
    let has_other_visits =
        |path: &PathChange| status(path) == "both" && path.visits.difference() != 0.0;
    if rows.iter().any(|&row| has_other_visits(&paths[row])) {
        numbers.push(column("visits", &|path| {
            if has_other_visits(path) {
                relative(&path.visits)
            } else {
                String::new()
            }
        }));
    }
    let placeholder = Column::new(&" ".repeat(LEAST_NAME), std::iter::empty());
    let mut table = Table {
        numbers,
        names: &placeholder,
        sources: None,
    };
    table.narrow_to(width);
    let room = width.saturating_sub(table.numbers_width());
    let brief = Vec::from_iter(rows.iter().map(|&row| paths::brief(diff.names(row))));
    let fitted = |row: usize| paths::fitted(&brief[row], paths::near(&brief, row), room);
    let names = Column::new(
        "call path",
        (0..rows.len()).map(|row| safe(&fitted(row)).into_owned()),
    );
    table.names = &names;
    table.write(out, width)
}

pub fn json(out: &mut impl Write, diff: &Diff) -> Result<()> {
    let run = diff.comparison.run;
    let [before, after] = diff
        .sides
        .each_ref()
        .map(|runs| Value::from_iter(runs.iter().map(|run| run.to_string_lossy())));
    let head = [
        (
            "warnings",
            diff.warnings.iter().map(data::warning).collect(),
        ),
        ("before", before),
        ("after", after),
        ("metric", json!(diff.args.metric)),
        (
            "run",
            json!({
                "before": run.before, "after": run.after, "change": run.difference(),
                "relative": run.relative(), "noise": run.noise, "significant": run.is_significant(),
            }),
        ),
        ("over_threshold", json!(diff.is_over_threshold())),
    ];
    let row = |row| data::object(FIELDS, diff.fields(row));
    data::write_object(
        out,
        head,
        Some(("call_paths", diff.ranked().into_iter().map(row))),
    )
}

pub fn csv(out: &mut impl Write, diff: &Diff) -> Result<()> {
    data::write_table(
        out,
        FIELDS,
        diff.ranked().into_iter().map(|row| diff.fields(row)),
    )
}
