//! The options that select a part of a profile.

use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use partitur_analysis::summary::{Selection, Summary, thread_number};
use partitur_config::{Pattern, closest};
use partitur_cube::Definitions;

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionArgs {
    /// Only these ranks, as in 0,4-7
    #[arg(long, alias = "ranks", value_name = "LIST", value_delimiter = ',', value_parser = range)]
    rank: Vec<RangeInclusive<u64>>,

    /// Only these threads of each process, numbered from 0
    #[arg(long, alias = "threads", value_name = "LIST", value_delimiter = ',', value_parser = range)]
    thread: Vec<RangeInclusive<u64>>,

    /// Only this region and what it calls; * and ? are wildcards. Can be repeated
    #[arg(long, value_name = "NAME")]
    region: Vec<String>,
}

fn range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("write a number, or a rising range such as 4-7"),
    }
}

fn list(ranges: &[RangeInclusive<u64>]) -> String {
    let text = |range: &RangeInclusive<u64>| match (range.start(), range.end()) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    };
    ranges.iter().map(text).collect::<Vec<_>>().join(",")
}

/// Whether a name is `pattern`, matches it, or is that function with its parameters.
pub fn matcher(pattern: &str) -> impl Fn(&str) -> bool {
    let wildcards = Pattern::new(pattern.as_bytes());
    move |name| {
        let rest = name.strip_prefix(pattern);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('('))
            || wildcards.matches(name.as_bytes())
    }
}

impl SelectionArgs {
    /// What the options select in this profile; an error if one of them selects nothing.
    pub fn resolve(&self, definitions: &Definitions) -> Result<Selection> {
        let mut selection = Selection {
            ranks: self.rank.clone(),
            ..Selection::default()
        };
        let ranks = definitions.location_groups.iter().map(|group| group.rank);
        check("rank", &self.rank, ranks.collect())?;
        let locations = definitions
            .locations
            .iter()
            .zip(selection.locations(definitions));
        let threads = locations
            .filter_map(|(location, is_chosen)| is_chosen.then_some(thread_number(location)));
        check("thread", &self.thread, threads.collect())?;
        selection.threads = self.thread.clone();

        for pattern in &self.region {
            let matches = matcher(pattern);
            let found: Vec<_> = definitions
                .regions
                .iter()
                .map(|region| matches(&region.name) || region.mangled_name == *pattern)
                .collect();
            let called = definitions.call_nodes.iter().map(|node| node.region);
            if !called.clone().any(|region| found[region]) {
                let names = called.map(|region| &*definitions.regions[region].name);
                let near = closest(pattern, names.clone())
                    .or_else(|| names.clone().find(|name| name.contains(pattern.as_str())));
                bail!(
                    "no region that ran matches \"{pattern}\": {}",
                    near.map_or("`partitur report --all` lists them".into(), |name| format!(
                        "did you mean \"{name}\"?"
                    ))
                );
            }
            let all = selection.regions.get_or_insert_with(|| found.clone());
            all.iter_mut()
                .zip(found)
                .for_each(|(any, this)| *any |= this);
        }
        Ok(selection)
    }

    /// Such as `rank 0-3, inside solve`; `None` if nothing is selected.
    pub fn describe(&self) -> Option<String> {
        let parts = [
            ("rank", list(&self.rank)),
            ("thread", list(&self.thread)),
            ("inside", self.region.join(" or ")),
        ];
        let parts = parts.iter().filter(|(_, value)| !value.is_empty());
        parts
            .map(|(what, value)| format!("{what} {value}"))
            .reduce(|all, part| format!("{all}, {part}"))
    }
}

fn check(what: &str, wanted: &[RangeInclusive<u64>], present: Vec<u64>) -> Result<()> {
    let is_absent =
        |range: &&RangeInclusive<u64>| !present.iter().any(|number| range.contains(number));
    if let Some(absent) = wanted.iter().find(is_absent) {
        let [least, most] =
            [present.iter().min(), present.iter().max()].map(|it| *it.unwrap_or(&0));
        bail!(
            "there is no {what} {}: this experiment has {what} {}",
            list(std::slice::from_ref(absent)),
            list(&[least..=most])
        );
    }
    Ok(())
}

/// What `--metric` names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    Time,
    Visits,
    /// An index in the summary's metrics.
    Metric(usize),
    /// An index in its ratios.
    Ratio(usize),
}

impl Quantity {
    pub fn named(name: &str, summary: &Summary) -> Result<Self> {
        let metrics = summary
            .metrics
            .iter()
            .enumerate()
            .map(|(index, it)| (&*it.name, Self::Metric(index)));
        let ratios = summary
            .ratios
            .iter()
            .enumerate()
            .map(|(index, it)| (it.name, Self::Ratio(index)));
        let all: Vec<_> = [("time", Self::Time), ("visits", Self::Visits)]
            .into_iter()
            .chain(metrics)
            .chain(ratios)
            .collect();
        let exact = all.iter().find(|(known, _)| *known == name);
        match exact.or_else(|| {
            all.iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(name))
        }) {
            Some(&(_, quantity)) => Ok(quantity),
            None => {
                let names: Vec<_> = all.iter().map(|(name, _)| *name).collect();
                bail!(
                    "there is no metric \"{name}\": this experiment has {}",
                    names.join(", ")
                )
            }
        }
    }
}
