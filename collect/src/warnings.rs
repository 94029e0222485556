//! The reasons for distrust that an experiment carries.

use crate::run::Run;
use crate::text;
use indexmap::IndexMap;
use partitur_spool::layout::{RecordKind, flags};
use partitur_spool::{Definition, ProcessName};
use std::path::Path;

#[derive(Clone)]
pub(crate) struct Warning {
    pub text: String,
    /// How many things it is about, if they were counted.
    count: u64,
    /// Whether the process has said so on stderr.
    pub was_printed: bool,
}

/// By slug. Of several with one slug the first text stands for all.
#[derive(Default, Clone)]
pub(crate) struct Warnings(IndexMap<String, Warning>);

fn sentence(clause: &str) -> String {
    let mut characters = clause.chars();
    characters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(characters)
        .chain((!clause.ends_with('.')).then_some('.'))
        .collect()
}

impl Warnings {
    fn entry(
        &mut self,
        slug: &str,
        was_printed: bool,
        text: impl FnOnce() -> String,
    ) -> &mut Warning {
        // An OTF2 property's name has only these characters.
        let slug = slug.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let slug = if slug.is_empty() {
            "other".into()
        } else {
            slug
        };
        self.0.entry(slug).or_insert_with(|| Warning {
            text: sentence(&text()),
            count: 0,
            was_printed,
        })
    }

    pub fn add(&mut self, slug: &str, count: u64, text: impl FnOnce() -> String) {
        let warning = self.entry(slug, false, text);
        warning.count = warning.count.saturating_add(count);
    }

    pub fn still_running(&mut self, process: &ProcessName) {
        self.add("running_processes", 1, || format!("process {} was still running and is left out; it adds itself when it exits, or else `partitur recover` does", process.pid));
    }

    pub fn unreadable(&mut self, image: &Path, problem: &str) {
        self.add("unreadable_spools", 1, || {
            format!(
                "data is missing because {} cannot be read: {problem}",
                image.display()
            )
        });
    }

    /// Adds what the processes have noted, and those that did not end.
    pub fn add_recorded(&mut self, run: &Run) {
        for (rank, process) in run.processes.iter().enumerate() {
            if process.image.flags & flags::ENDED == 0 {
                self.add("unfinished", 1, || unfinished(run, rank));
            }
            for definition in &process.image.definitions {
                if let Definition::Warning { slug, text: clause } = definition {
                    self.entry(&text(slug), true, || text(clause));
                }
            }
            for &(loss, count) in &process.image.losses {
                self.add(loss.slug(), count, || loss.meaning().into());
            }
        }
    }

    /// As keys and values of a profile's attributes, or of an archive's properties.
    pub fn properties(&self) -> impl Iterator<Item = (String, String)> {
        self.0.iter().flat_map(|(slug, warning)| {
            let count = (warning.count > 0).then(|| {
                (
                    format!("partitur::count::{slug}"),
                    warning.count.to_string(),
                )
            });
            [(format!("partitur::warning::{slug}"), warning.text.clone())]
                .into_iter()
                .chain(count)
        })
    }

    pub fn into_list(self) -> Vec<Warning> {
        self.0.into_values().collect()
    }
}

fn unfinished(run: &Run, rank: usize) -> String {
    const SHOWN: usize = 6;
    let process = &run.processes[rank];
    let until = if process.image.flags & flags::MAPPED != 0 {
        "its last event"
    } else {
        "the last copy of its spool"
    };
    let mut text = format!(
        "process {} did not finish, so its data ends at {until}",
        process.name.pid
    );
    let stacks = run
        .threads()
        .filter(|thread| thread.rank == rank)
        .filter_map(|thread| {
            let is_open = |node: &partitur_spool::image::Node| {
                node.is_open()
                    && matches!(
                        node.kind,
                        RecordKind::Region | RecordKind::Variant | RecordKind::Folded
                    )
            };
            let regions = thread.regions_down_to(thread.location.nodes.iter().rposition(is_open)?);
            let innermost = regions.iter().skip(regions.len().saturating_sub(SHOWN));
            let names: Vec<String> = innermost
                .map(|&region| run.region_name(process, region))
                .collect();
            Some(format!(
                "; {} was in {}{}",
                thread.name(),
                if regions.len() > SHOWN { "... > " } else { "" },
                names.join(" > ")
            ))
        });
    text.extend(stacks.take(SHOWN));
    text
}
