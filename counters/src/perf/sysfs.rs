//! The PMUs that the kernel describes under `/sys/bus/event_source/devices`.

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::event::Event;
use crate::{Metric, Reason};

pub(crate) struct Sysfs {
    root: PathBuf,
}

impl Sysfs {
    pub fn of_this_machine() -> Self {
        Self::at("/sys/bus/event_source/devices")
    }

    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Whether the processor's own PMU is there: `cpu`, or one per kind of core with a file `cpus`.
    pub fn has_core_pmu(&self) -> bool {
        let is_core = |pmu: &String| pmu == "cpu" || self.root.join(pmu).join("cpus").exists();
        list(&self.root).iter().any(is_core)
    }

    /// Every PMU's events as `(pmu, event)`.
    pub fn named_events(&self) -> Vec<(String, String)> {
        let mut events = Vec::new();
        for pmu in list(&self.root) {
            let files = list(&self.root.join(&pmu).join("events")).into_iter();
            // Files such as `energy-pkg.scale` describe the event before the dot.
            events.extend(
                files
                    .filter(|file| !file.contains('.'))
                    .map(|name| (pmu.clone(), name)),
            );
        }
        events
    }

    /// The event `pmu/terms/`, and `metric` with what the PMU says about it.
    pub fn event(
        &self,
        pmu: &str,
        terms: &str,
        mut metric: Metric,
    ) -> Result<(Metric, Event), Reason> {
        let folder = self.root.join(pmu);
        let Some(number) = text(folder.join("type")).and_then(|number| number.parse().ok()) else {
            return Err(if pmu == "cpu" && !self.has_core_pmu() {
                Reason::NoPmu
            } else {
                Reason::Malformed(format!("this machine has no PMU named {pmu:?}"))
            });
        };
        let mut event = Event::new(number, [0; 3]);
        if let Some(cpus) = text(folder.join("cpumask")).and_then(|list| ranges(&list)) {
            event.cpus = cpus.into_iter().flatten().map(i32::from).collect();
        }
        metric.description = format!("Event {terms} of the PMU {pmu}");
        if terms.trim().is_empty() {
            return Err(Reason::Malformed(
                "there is no event between the slashes".into(),
            ));
        }
        for (key, value) in terms.split(',').map(key_and_value) {
            let file = |suffix| text(folder.join("events").join(format!("{key}{suffix}")));
            match (key, value, file("")) {
                ("name", Some(name), _) if !name.is_empty() => {
                    metric.name = name.trim_matches('\'').into()
                }
                (_, None, Some(definition)) => {
                    for (key, value) in definition.split(',').map(key_and_value) {
                        // A question mark leaves the value to the user's own term.
                        if value != Some("?") {
                            set_term(&folder, key, value, &mut event.config)?;
                        }
                    }
                    event.scale = file(".scale").and_then(|scale| scale.parse().ok());
                    metric.unit = file(".unit").unwrap_or(metric.unit);
                }
                _ => set_term(&folder, key, value, &mut event.config)?,
            }
        }
        Ok((metric, event))
    }
}

fn key_and_value(term: &str) -> (&str, Option<&str>) {
    match term.split_once('=') {
        Some((key, value)) => (key.trim(), Some(value.trim())),
        None => (term.trim(), None),
    }
}

/// Spreads a term's value over the bits that the PMU's format gives it, lowest first.
fn set_term(
    pmu: &Path,
    key: &str,
    value: Option<&str>,
    config: &mut [u64; 3],
) -> Result<(), Reason> {
    const WORDS: [&str; 3] = ["config", "config1", "config2"];
    let malformed = |problem: &str| Reason::Malformed(format!("the term {key:?} {problem}"));

    let format = if WORDS.contains(&key) {
        Some(format!("{key}:0-63"))
    } else {
        text(pmu.join("format").join(key))
    };
    let format = format.ok_or_else(|| malformed("is not an event or field of this PMU"))?;
    let (word, bits) = format
        .split_once(':')
        .and_then(|(word, bits)| {
            Some((
                WORDS.iter().position(|&known| known == word)?,
                ranges(bits)?,
            ))
        })
        .filter(|(_, bits)| bits.iter().all(|range| *range.end() < 64))
        .ok_or_else(|| malformed("has a format that partitur cannot fill"))?;

    let mut rest = value
        .map_or(Some(1), number)
        .ok_or_else(|| malformed("needs a number"))?;
    for bit in bits.into_iter().flatten() {
        config[word] = config[word] & !(1 << bit) | (rest & 1) << bit;
        rest >>= 1;
    }
    if rest != 0 {
        return Err(malformed("has a value that does not fit its field"));
    }
    Ok(())
}

fn number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// Reads a list such as `0-7,32-35,40`.
fn ranges(list: &str) -> Option<Vec<RangeInclusive<u16>>> {
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    list.split(',').map(range).collect()
}

fn text(file: PathBuf) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim().into())
}

fn list(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort_unstable();
    names
}
