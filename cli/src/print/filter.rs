//! Which locations and kinds of record `partitur print` lists.

use anyhow::{Result, bail, ensure};
use partitur_otf2::LocationId;

use crate::ranges::{self, IdRange};

/// Those of `all` that lie in a range, or all of them if there is no range.
pub fn locations(ranges: &[IdRange], mut all: Vec<LocationId>) -> Result<Vec<LocationId>> {
    for IdRange(range) in ranges {
        if !all.iter().any(|id| range.contains(&id.0)) {
            let to = if range.start() == range.end() {
                String::new()
            } else {
                format!(" to {}", range.end())
            };
            bail!(
                "the trace has no location {}{to}; `--show definitions --kind location` lists them",
                range.start()
            );
        }
    }
    all.retain(|id| ranges::allow(ranges, id.0));
    Ok(all)
}

/// The names of the kinds to list, or none to list all.
pub struct Kinds(Vec<&'static str>);

impl Kinds {
    /// Case and underscores do not count, so `MPI_SEND` as `otf2-print` shows it works too.
    pub fn choose(patterns: &[String], known: &[&'static str]) -> Result<Self> {
        let plain = |name: &str| name.trim().replace('_', "").to_lowercase();
        let mut chosen = Vec::new();
        for typed in patterns {
            let (pattern, before) = (plain(typed), chosen.len());
            chosen.extend(known.iter().filter(|name| match pattern.strip_suffix('*') {
                Some(prefix) => plain(name).starts_with(prefix),
                None => plain(name) == pattern,
            }));
            ensure!(
                chosen.len() > before,
                "{typed:?} is none of these kinds: {}",
                known.join(", ")
            );
        }
        Ok(Self(chosen))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.is_empty() || self.0.contains(&name)
    }
}
