//! The waits for people.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::io::{Result, Write};
use std::path::Path;

use partitur_analysis::waits::{Kind, Wait, Waits};
use partitur_analysis::wording::{of, percent, seconds};

use super::Lives;
use crate::output::paths;
use crate::output::table::{Column, Table};
use crate::output::warning;
use crate::terminal::{self, safe};

/// How many runs of ranks a list names.
const MOST_RUNS: usize = 4;
const INDENT: &str = "          ";
/// What a line of a wait has beside its call path.
const WORDS: usize = 56;

struct Page<'a, W> {
    out: &'a mut W,
    waits: &'a Waits,
    width: usize,
    top: usize,
    /// The time of all threads that are shown.
    lives: Lives,
}

fn label(kind: Kind) -> &'static str {
    match kind {
        Kind::LateSender => "late sender",
        Kind::LateReceiver => "late receiver",
        Kind::Collective => "wait at collective",
        Kind::Finalize => "wait at the end",
        Kind::Barrier => "wait at OpenMP barrier",
        Kind::Task => "wait for task",
        Kind::Lock => "wait for lock",
        Kind::Condition => "wait for condition",
        Kind::Join => "wait for thread",
        Kind::Unfinished => "unfinished wait",
    }
}

/// The sum for each key, largest first.
fn sums<K: Ord + Hash>(parts: impl Iterator<Item = (K, f64)>) -> Vec<(K, f64)> {
    let mut sums = foldhash::HashMap::<K, f64>::default();
    parts.for_each(|(key, seconds)| *sums.entry(key).or_default() += seconds);
    let mut sums = Vec::from_iter(sums);
    sums.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    sums
}

/// As in `ranks 0, 2-5`.
fn list(noun: &str, numbers: impl Iterator<Item = u32>) -> String {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_unstable();
    numbers.dedup();
    let runs: Vec<_> = numbers.chunk_by(|a, b| a + 1 == *b).collect();
    if runs.len() > MOST_RUNS {
        return format!("{} {noun}s", numbers.len());
    }
    let run = |run: &&[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let plural = if numbers.len() == 1 { "" } else { "s" };
    format!(
        "{noun}{plural} {}",
        runs.iter().map(run).collect::<Vec<_>>().join(", ")
    )
}

pub fn write(
    out: &mut impl Write,
    experiment: &Path,
    waits: &Waits,
    lives: Lives,
    top: usize,
) -> Result<()> {
    let width = terminal::width().unwrap_or(usize::MAX);
    let mut page = Page {
        out,
        waits,
        width,
        top,
        lives,
    };
    for reason in &waits.warnings {
        page.say("", &warning(reason))?;
    }
    let run = format!(
        "{}: {} on {} with {}; {}, {}",
        experiment.display(),
        seconds(waits.seconds),
        of(waits.ranks() as usize, "process", "processes"),
        of(waits.threads.len(), "thread", "threads"),
        of(waits.events as usize, "event", "events"),
        of(waits.messages as usize, "message", "messages"),
    );
    page.say("", &run)?;
    if waits.waits.is_empty() {
        page.heading("No thread waits for another in a recorded call.")?;
        if waits.threads.len() > waits.ranks() as usize {
            page.say(
                "",
                "Locks and channels that are not recorded, such as Rust's, count as work.",
            )?;
        }
    } else {
        page.kinds()?;
        page.longest()?;
        page.culprits()?;
    }
    page.critical_path()
}

impl<W: Write> Page<'_, W> {
    fn say(&mut self, start: &str, text: &str) -> Result<()> {
        let indent = if start.is_empty() { "" } else { INDENT };
        let options = textwrap::Options::new(self.width)
            .initial_indent(start)
            .subsequent_indent(indent);
        writeln!(self.out, "{}", textwrap::fill(&safe(text), options))
    }

    fn heading(&mut self, text: &str) -> Result<()> {
        writeln!(self.out)?;
        self.say("", text)
    }

    fn rest(&mut self, rows: usize) -> Result<()> {
        match rows.saturating_sub(self.top) {
            0 => Ok(()),
            more => self.say("", &format!("… and {more} more (--top N, --all)")),
        }
    }

    fn table(
        &mut self,
        numbers: Vec<Column>,
        header: &str,
        names: impl Iterator<Item = String>,
    ) -> Result<()> {
        let names = &Column::new(header, names.map(|name| safe(&name).into_owned()));
        Table {
            numbers,
            names,
            sources: None,
        }
        .write(self.out, self.width)
    }

    /// Names some threads by their ranks, their numbers or both, as the run needs it.
    fn who(&self, threads: impl Iterator<Item = u32> + Clone) -> String {
        let threads = threads.map(|thread| &self.waits.threads[thread as usize]);
        let ranks = || list("rank", threads.clone().map(|thread| thread.rank));
        let numbers = || list("thread", threads.clone().map(|thread| thread.number));
        match self.waits.ranks() as usize {
            1 => numbers(),
            count if count == self.waits.threads.len() => ranks(),
            _ => format!("{}, {}", ranks(), numbers()),
        }
    }

    /// The thread with the most of `parts`, and its share unless it has all.
    fn mostly(&self, parts: &[(u32, f64)], all: f64) -> String {
        match parts {
            [] => "an unknown cause".into(),
            [(only, _)] => self.who([*only].into_iter()),
            [(first, most), ..] => format!(
                "{} ({}) and {}",
                self.who([*first].into_iter()),
                percent(most / all),
                of(parts.len() - 1, "other", "others")
            ),
        }
    }

    fn times<K>(rows: &[(K, f64)], whole: f64) -> Vec<Column> {
        vec![
            Column::new("time", rows.iter().map(|row| seconds(row.1))),
            Column::new("share", rows.iter().map(|row| percent(row.1 / whole))),
        ]
    }

    fn kinds(&mut self) -> Result<()> {
        let waiting = self.waits.waiting_seconds();
        let whole = self.lives.seconds - self.lives.startup;
        let (time, share) = (seconds(waiting), percent(waiting / whole));
        let apart = if self.lives.startup > 0.0 {
            " outside MPI_Init"
        } else {
            ""
        };
        self.heading(&format!(
            "Waiting takes {time}, {share} of the time of all threads{apart}:"
        ))?;
        let kinds = sums(
            self.waits
                .waits
                .iter()
                .map(|wait| (wait.kind, wait.seconds)),
        );
        self.table(
            Self::times(&kinds, whole),
            "kind",
            kinds.iter().map(|row| label(row.0).into()),
        )
    }

    fn longest(&mut self) -> Result<()> {
        let mut groups = BTreeMap::<_, (f64, Vec<&Wait>)>::new();
        for wait in &self.waits.waits {
            let group = groups
                .entry((wait.kind, wait.path, wait.cause_path))
                .or_default();
            group.0 += wait.seconds;
            group.1.push(wait);
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
        self.heading("The longest waits:")?;
        let shown = &groups[..groups.len().min(self.top)];
        let names = Vec::from_iter(
            shown
                .iter()
                .map(|((_, path, _), _)| paths::brief(self.waits.names(*path))),
        );
        let room = self.width.saturating_sub(WORDS);
        for (index, ((kind, path, cause_path), (time, waits))) in shown.iter().enumerate() {
            let near = paths::near(&names, index);
            let count = waits.iter().map(|wait| wait.count as usize).sum();
            let what = format!(
                "{} in {}: {}, {}",
                label(*kind),
                paths::fitted(&names[index], near, room),
                self.who(waits.iter().map(|wait| wait.thread)),
                of(count, "time", "times"),
            );
            self.say(&format!("{:>8}  ", seconds(*time)), &what)?;
            let causes = sums(
                waits
                    .iter()
                    .filter_map(|wait| Some((wait.cause_thread?, wait.seconds))),
            );
            let place = cause_path.map(|cause| {
                if cause == *path {
                    return " in the same place".into();
                }
                let cause = paths::beside(paths::brief(self.waits.names(cause)), &names[index]);
                format!(" in {}", paths::fitted(&cause, &[], room))
            });
            let why = format!(
                "caused by {}{}",
                self.mostly(&causes, *time),
                place.unwrap_or_default()
            );
            self.say(INDENT, &why)?;
        }
        self.rest(groups.len())
    }

    fn culprits(&mut self) -> Result<()> {
        let all = &self.waits.waits;
        let causes = sums(
            all.iter()
                .filter_map(|wait| Some((wait.cause_thread?, wait.seconds))),
        );
        if causes.is_empty() {
            return Ok(());
        }
        let mut waited = vec![0.0; self.waits.threads.len()];
        all.iter()
            .for_each(|wait| waited[wait.thread as usize] += wait.seconds);
        let shown = &causes[..causes.len().min(self.top)];
        let mut numbers = Self::times(shown, self.waits.waiting_seconds());
        numbers.push(Column::new(
            "itself waits",
            shown.iter().map(|row| seconds(waited[row.0 as usize])),
        ));
        let names: Vec<_> = shown
            .iter()
            .map(|row| self.who([row.0].into_iter()))
            .collect();
        self.heading("Who makes the others wait:")?;
        self.table(numbers, "who", names.into_iter())?;
        self.rest(causes.len())
    }

    fn critical_path(&mut self) -> Result<()> {
        let critical = &self.waits.critical_path;
        let all = sums(critical.shares.iter().map(|it| (it.path, it.seconds)));
        let (startup, paths): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|row| self.waits.is_startup(row.0));
        let startup = startup.iter().fold(0.0, |sum, row| sum + row.1);
        if paths.is_empty() {
            return Ok(());
        }
        let mut threads = BTreeMap::<_, Vec<_>>::new();
        for share in &critical.shares {
            threads
                .entry(share.path)
                .or_default()
                .push((share.thread, share.seconds));
        }
        let shown = &paths[..paths.len().min(self.top)];
        let excess = |&(path, time): &(u32, f64)| match time - critical.mean_seconds[path as usize]
        {
            excess if excess > time * 1e-9 => seconds(excess),
            _ => seconds(0.0),
        };
        let mut numbers = Self::times(shown, critical.seconds - startup);
        numbers.push(Column::new("above mean", shown.iter().map(excess)));
        numbers.push(Column::new(
            "mostly on",
            shown.iter().map(|(path, time)| {
                let (thread, most) = threads[path][0];
                format!(
                    "{} {:>6}",
                    self.who([thread].into_iter()),
                    percent(most / time)
                )
            }),
        ));
        let names = Vec::from_iter(
            shown
                .iter()
                .map(|row| paths::brief(self.waits.names(row.0))),
        );
        let table = Table {
            numbers,
            names: &Column::new("", std::iter::empty()),
            sources: None,
        };
        let (room, numbers) = (
            self.width.saturating_sub(table.numbers_width()),
            table.numbers,
        );
        let name = |index: usize| paths::fitted(&names[index], paths::near(&names, index), room);
        let mut length = seconds(critical.seconds - startup);
        if startup > 0.0 {
            length += &format!(", after {} in MPI_Init", seconds(startup));
        }
        self.heading(&format!(
            "The critical path takes {length}. Only time saved on it shortens the run:"
        ))?;
        self.table(numbers, "call path", (0..names.len()).map(name))?;
        self.rest(paths.len())
    }
}
