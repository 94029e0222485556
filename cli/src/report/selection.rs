//! The options that select a part of a profile.

use anyhow::{Result, bail};
use partitur_analysis::summary::{Selection, Summary};
use partitur_analysis::threads;
use partitur_config::{Pattern, closest};
use partitur_cube::Definitions;

use crate::ranges::{self, IdRange};

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionArgs {
    /// Only these ranks, as in 0,4-7
    #[arg(long, alias = "ranks", value_name = "LIST", value_delimiter = ',')]
    rank: Vec<IdRange>,

    /// Only these threads of each process, numbered from 0
    #[arg(long, alias = "threads", value_name = "LIST", value_delimiter = ',')]
    thread: Vec<IdRange>,

    /// Only this region and what it calls; * and ? are wildcards. Can be repeated
    #[arg(long, value_name = "NAME")]
    region: Vec<String>,
}

/// Whether a name is `pattern`, matches it, or is that function with its parameters.
fn matcher(pattern: &str) -> impl Fn(&str) -> bool {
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
        let plain = |ranges: &[IdRange]| ranges.iter().map(|range| range.0.clone()).collect();
        let mut selection = Selection {
            ranks: plain(&self.rank),
            ..Selection::default()
        };
        let ranks = definitions.location_groups.iter().map(|group| group.rank);
        ranges::check("rank", &self.rank, ranks)?;
        let threads = threads::of_profile(definitions)
            .into_iter()
            .zip(selection.locations(definitions));
        let threads = threads.filter_map(|(number, is_chosen)| is_chosen.then_some(number.into()));
        ranges::check("thread", &self.thread, threads)?;
        selection.threads = plain(&self.thread);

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
            ("rank", ranges::list(&self.rank)),
            ("thread", ranges::list(&self.thread)),
            ("inside", self.region.join(" or ")),
        ];
        let parts = parts.iter().filter(|(_, value)| !value.is_empty());
        parts
            .map(|(what, value)| format!("{what} {value}"))
            .reduce(|all, part| format!("{all}, {part}"))
    }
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
