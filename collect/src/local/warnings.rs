//! The reasons to distrust one process's data.

use super::{Process, regions_down_to, thread_name};
use crate::merge::Unified;
use crate::text;
use indexmap::IndexMap;

use partitur_spool::layout::flags;
use partitur_spool::{Definition, Fate, Kind, ProcessName, is_crash, signal_name};

/// The slugs that the writer of the experiment acts on.
pub(crate) const FAILED_TRACE: &str = "failed_trace";
pub(crate) const FOLDED_VISITS: &str = "folded_visits";
pub(crate) const MISSING_RANKS: &str = "missing_ranks";
pub(crate) const UNREADABLE: &str = "unreadable_spools";

const UNFINISHED: &str = "unfinished";
const CRASHED: &str = "crashed";

struct Warning {
    text: String,
    count: u64,
    /// Whether the process has said so on stderr.
    was_printed: bool,
}

/// By slug. Of several with one slug the first text stands for all.
#[derive(Default)]
pub(super) struct Warnings(IndexMap<String, Warning>);

impl Warnings {
    fn entry(
        &mut self,
        slug: &str,
        was_printed: bool,
        text: impl FnOnce() -> String,
    ) -> &mut Warning {
        self.0.entry(slug.into()).or_insert_with(|| Warning {
            text: text(),
            count: 0,
            was_printed,
        })
    }

    pub fn add(&mut self, slug: &str, count: u64, text: impl FnOnce() -> String) {
        let warning = self.entry(slug, false, text);
        warning.count = warning.count.saturating_add(count);
    }

    pub fn missing(&mut self, rank: u32) {
        self.add(MISSING_RANKS, 1, || format!("rank {rank} left no data"));
    }

    pub fn unreadable(&mut self, process: &ProcessName, problem: &str) {
        self.add(UNREADABLE, 1, || {
            format!("data is missing because the spool {process} cannot be read: {problem}")
        });
    }

    /// Adds what the process has noted, and whether it did not end.
    pub fn add_recorded(&mut self, process: &Process, unified: &Unified) {
        let image = &process.image;
        if let Some(offset) = image.damaged_at {
            self.unreadable(
                process.name,
                &format!("it is damaged from byte {offset} on"),
            );
        }
        if let Some((slug, text)) = unfinished(process, unified) {
            // One text stands for all processes, and the one that brought the others down matters most.
            if slug == CRASHED {
                self.add(UNFINISHED, 1, || {
                    format!("the job did not finish because of {}", subject(process))
                });
            }
            self.add(slug, 1, || text);
        }
        for definition in &image.definitions {
            if let Definition::Warning { slug, text: clause } = definition {
                self.entry(&text(slug), true, || text(clause));
            }
        }
        for &(loss, count) in &image.losses {
            self.add(loss.slug(), count, || loss.meaning().into());
        }
    }

    pub fn add_to(self, unified: &mut Unified, rank: u32) {
        for (
            slug,
            Warning {
                text,
                count,
                was_printed,
            },
        ) in self.0
        {
            unified.add(&Definition::Distrust {
                rank,
                count,
                was_printed,
                slug: slug.as_bytes(),
                text: text.as_bytes(),
            });
        }
    }
}

fn subject(process: &Process) -> String {
    let rank = process
        .image
        .definitions
        .iter()
        .find_map(|definition| match definition {
            Definition::Rank { rank, .. } => Some(format!("rank {rank}")),
            _ => None,
        });
    rank.unwrap_or_else(|| format!("process {}", process.name.pid))
}

/// The slug and the text for a process that did not end in good order.
fn unfinished(process: &Process, unified: &Unified) -> Option<(&'static str, String)> {
    const SHOWN: usize = 6;
    let image = &process.image;
    let until = match image.flags {
        bits if bits & flags::RESCUED != 0 || image.alive_at > 0 => "",
        bits if bits & flags::MAPPED != 0 => ", so its data ends at its last sign of life",
        _ => ", so its data ends at the last copy of its spool",
    };
    let (slug, what) = match image.fate {
        Fate::Aborted(code) => (CRASHED, format!("called MPI_Abort with error code {code}")),
        Fate::Signal(signal) => {
            let name = signal_name(signal);
            (
                if is_crash(signal) {
                    CRASHED
                } else {
                    UNFINISHED
                },
                format!("was ended by {name}{until}"),
            )
        }
        _ if image.flags & flags::ENDED != 0 => return None,
        Fate::Replaced => return None,
        Fate::Running(0) => (
            "running",
            "is still running, and this is its data so far".into(),
        ),
        Fate::Running(age) => (
            "running",
            format!("may still be running, and this is its data of {age} s ago"),
        ),
        Fate::Unknown => (UNFINISHED, format!("did not finish{until}")),
    };
    let mut text = format!("{} {what}", subject(process));
    let stacks = image.locations.iter().filter_map(|location| {
        let regions = regions_down_to(location, location.innermost()?);
        let innermost = regions
            .iter()
            .skip(regions.len().saturating_sub(SHOWN))
            .filter_map(|&region| process.mapping.get(Kind::Region, region));
        let names: Vec<String> = innermost
            .map(|region| unified.name(Kind::Region, region))
            .collect();
        Some(format!(
            "; {} was in {}{}",
            thread_name(process, location),
            if regions.len() > SHOWN { "... > " } else { "" },
            names.join(" > ")
        ))
    });
    text.extend(stacks.take(SHOWN));
    Some((slug, text))
}
