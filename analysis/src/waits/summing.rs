//! From ticks and the order of discovery to seconds and an order that is the same on every run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use super::critical::Course;
use super::ledger::{Row, UNKNOWN};
use super::meetings::Rest;
use super::{CallPath, CriticalPath, Share, Wait, Waits};
use crate::replay::in_order;
use crate::summary::Warning;
use crate::wording;

pub(super) struct Summing {
    waits: Waits,
    /// The final number of each path.
    numbers: Vec<u32>,
    ticks_per_second: f64,
}

impl Summing {
    pub fn new(waits: Waits, paths: Vec<CallPath>, ticks_per_second: f64) -> Self {
        let (paths, numbers) = in_order(paths);
        Self {
            waits: Waits { paths, ..waits },
            numbers,
            ticks_per_second,
        }
    }

    fn seconds(&self, ticks: u64) -> f64 {
        ticks as f64 / self.ticks_per_second
    }

    fn number(&self, path: u32) -> u32 {
        self.numbers.get(path as usize).copied().unwrap_or(UNKNOWN)
    }

    pub fn add_waits(&mut self, rows: HashMap<Row, (u64, u64)>, lives: &[Option<(u64, u64)>]) {
        let rows = rows.into_iter().map(|(row, (ticks, count))| {
            let (path, cause_path) = (self.number(row.path), self.number(row.cause_path));
            (
                Reverse(ticks),
                Row {
                    path,
                    cause_path,
                    ..row
                },
                count,
            )
        });
        let mut rows: Vec<_> = rows.collect();
        rows.par_sort_unstable();
        let known = |number| (number != UNKNOWN).then_some(number);
        let wait = |(Reverse(ticks), row, count): (_, Row, _)| Wait {
            kind: row.kind,
            thread: row.thread,
            path: row.path,
            cause_thread: known(row.cause_thread),
            cause_path: known(row.cause_path),
            seconds: self.seconds(ticks),
            count,
        };
        self.waits.waits = rows.into_iter().map(wait).collect();

        for (thread, life) in lives.iter().enumerate() {
            self.waits.threads[thread].seconds = self.seconds(life.map_or(0, |it| it.1 - it.0));
        }
        let whole = lives
            .iter()
            .flatten()
            .copied()
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.waits.seconds = self.seconds(whole.map_or(0, |(first, last)| last - first));
    }

    /// Says so if polling between pauses may hide a notable part of the waiting.
    pub fn add_unsure(&mut self, unsure: HashMap<(u32, u32), u64>) {
        const NOTABLE: f64 = 0.05;
        let all = self.seconds(unsure.values().fold(0, |sum, &it| it.saturating_add(sum)));
        let each = unsure
            .into_iter()
            .map(|((path, cause), ticks)| (ticks, self.number(path), cause));
        if let Some((_, path, cause)) = each.max().filter(|_| all >= NOTABLE * self.waits.seconds) {
            let message = format!(
                "threads polled with pauses for {} while their partner was late, longest in {} for \
                 rank {}; that is not counted, since a pause may be sleep or unmarked work",
                wording::seconds(all),
                self.waits.names(path).join(wording::SEPARATOR),
                self.waits.rank(cause)
            );
            let warning = Warning::new("paused_polling", message);
            self.waits.warnings.push(warning);
        }
    }

    pub fn add_critical_path(
        &mut self,
        course: Course,
        shares: Vec<(u32, u32, u64)>,
        totals: &[u128],
    ) {
        // The variants of a dynamic region have one path.
        let mut sums = BTreeMap::<_, u64>::new();
        for (thread, path, ticks) in shares {
            *sums.entry((thread, self.number(path))).or_default() += ticks;
        }
        let share = |((thread, path), ticks)| Share {
            thread,
            path,
            seconds: self.seconds(ticks),
        };
        let mut shares: Vec<_> = sums.into_iter().map(share).collect();
        shares.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let mut mean_seconds = vec![0.0; self.numbers.len()];
        for (&number, &ticks) in self.numbers.iter().zip(totals) {
            mean_seconds[number as usize] =
                ticks as f64 / self.ticks_per_second / self.waits.threads.len() as f64;
        }
        self.waits.critical_path = CriticalPath {
            seconds: self.seconds(course.ticks),
            shares,
            mean_seconds,
            is_coarse: course.grain > 0,
            segments: course.outline.into_iter().rev().collect(),
        };
    }

    pub fn finish(mut self, rest: &Rest, (impossible, by): (u64, u64), folded: u64) -> Waits {
        let damage = &self.waits.damage;
        let [by, lost] = [by, folded].map(|ticks| wording::seconds(self.seconds(ticks)));
        let found = [
            (
                "damaged_trace",
                damage.len() as u64,
                format!(
                    "the trace is damaged, so threads lack their later events: {}",
                    damage.first().map_or("", String::as_str)
                ),
            ),
            (
                "unmatched_messages",
                rest.unmatched,
                "sends or receives have no partner in the trace; waiting for them is not counted, \
                 and later messages with the same tag may be paired wrongly"
                    .into(),
            ),
            (
                "incomplete_collectives",
                rest.incomplete,
                "collective operations or barriers lack a member in the trace; waiting for that \
                 member is not counted"
                    .into(),
            ),
            (
                "impossible_order",
                impossible,
                format!(
                    "calls end up to {by} before what they wait for begins, so clocks disagree or \
                     events are missing; such a call counts as waiting throughout"
                ),
            ),
        ];
        let found = found.into_iter().filter(|&(_, count, _)| count > 0);
        let warning = |(kind, count, message): (&str, _, _)| Warning {
            kind: kind.into(),
            message,
            count: Some(count),
        };
        self.waits.warnings.extend(found.map(warning));
        if folded > 0 {
            self.waits.warnings.push(Warning {
                kind: "folded_causes".into(),
                message: format!(
                    "there are too many pairs of waiter and cause to keep; the shortest, {lost} in \
                     all, are counted without their cause"
                ),
                count: None,
            });
        }
        Waits {
            messages: rest.messages,
            ..self.waits
        }
    }
}
