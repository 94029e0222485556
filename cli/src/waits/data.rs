//! The waits for programs: JSON and CSV.

use std::io::{Result, Write};
use std::path::Path;

use partitur_analysis::waits::Waits;
use partitur_analysis::wording::SEPARATOR;
use serde_json::Value;

use super::{Lives, Table};
use crate::output::data::{object, warning, write_object, write_table};

type Rows<'a> = Box<dyn Iterator<Item = Vec<Value>> + 'a>;

/// The columns and the rows, longest first.
fn table(waits: &Waits, table: Table) -> (&'static [&'static str], Rows<'_>) {
    let place = move |thread: Option<u32>, path: Option<u32>| {
        let thread = thread.map(|thread| &waits.threads[thread as usize]);
        [
            thread.map(|thread| thread.rank).into(),
            thread.map(|thread| thread.number).into(),
            path.map(|path| &*waits.paths[path as usize].name).into(),
            path.map(|path| waits.names(path).join(SEPARATOR)).into(),
        ]
    };
    match table {
        Table::Waits => {
            let rows = waits.waits.iter().map(move |wait| {
                let mut row = vec![wait.kind.name().into()];
                row.extend(place(Some(wait.thread), Some(wait.path)));
                row.extend([Value::from(wait.seconds), wait.count.into()]);
                row.extend(place(wait.cause_thread, wait.cause_path));
                row
            });
            #[rustfmt::skip]
            let columns = &[
                "kind", "rank", "thread", "region", "call_path", "seconds", "count",
                "cause_rank", "cause_thread", "cause_region", "cause_call_path",
            ];
            (columns, Box::new(rows))
        }
        Table::Matrix => {
            let mut cells = waits.matrix();
            cells.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
            let rows = cells
                .into_iter()
                .map(|it| vec![it.rank.into(), it.cause_rank.into(), it.seconds.into()]);
            (&["rank", "cause_rank", "seconds"], Box::new(rows))
        }
        Table::CriticalPath => {
            let rows = waits.critical_path.shares.iter().map(move |share| {
                let mut row = Vec::from(place(Some(share.thread), Some(share.path)));
                let mean = waits.critical_path.mean_seconds[share.path as usize];
                row.extend([share.seconds, mean].map(Value::from));
                row
            });
            (
                &[
                    "rank",
                    "thread",
                    "region",
                    "call_path",
                    "seconds",
                    "mean_seconds",
                ],
                Box::new(rows),
            )
        }
    }
}

pub fn write_csv(out: &mut impl Write, waits: &Waits, which: Table, top: usize) -> Result<()> {
    let (columns, rows) = table(waits, which);
    write_table(out, columns.iter().copied(), rows.take(top))
}

pub fn write_json(
    out: &mut impl Write,
    experiment: &Path,
    waits: &Waits,
    lives: Lives,
    top: usize,
) -> Result<()> {
    let head: [(_, Value); _] = [
        ("warnings", waits.warnings.iter().map(warning).collect()),
        ("experiment", experiment.to_string_lossy().into()),
        ("processes", waits.ranks().into()),
        ("threads", waits.threads.len().into()),
        ("events", waits.events.into()),
        ("messages", waits.messages.into()),
        ("seconds", waits.seconds.into()),
        ("thread_seconds", lives.seconds.into()),
        ("startup_seconds", lives.startup.into()),
        ("waiting_seconds", waits.waiting_seconds().into()),
        ("critical_path_seconds", waits.critical_path.seconds.into()),
    ];
    let lists = [
        ("waits", Table::Waits),
        ("matrix", Table::Matrix),
        ("critical_path", Table::CriticalPath),
    ];
    let list = |(key, which)| {
        let (columns, rows) = table(waits, which);
        (
            key,
            rows.take(top)
                .map(|row| object(columns.iter().copied(), row)),
        )
    };
    write_object(out, head, lists.into_iter().map(list))
}
