//! The page's one list of regions, which the profile and the trace both refer to.

use std::collections::HashMap;

use partitur_analysis::summary::{Activity, Summary};
use partitur_analysis::timeline::Kind;
use partitur_cube::{Definitions, Region};
use serde_json::{Value, json};

use super::profile;
use crate::output::table::shorten;
use crate::terminal::safe;

/// A longer name loses its middle.
const LONGEST_NAME: usize = 4096;

/// A profile and a trace number their regions differently, and agree on this.
type Identity = (String, String, Option<u32>, bool);

fn identity(region: &Region) -> Identity {
    let is_artificial = region.role == "artificial";
    let line = region.first_line.filter(|&line| line > 0);
    let file = if is_artificial { "" } else { &region.file };
    (region.name.clone(), file.into(), line, is_artificial)
}

pub struct Regions<'a> {
    summary: &'a Summary,
    /// Each region's place in the summary.
    summarised: HashMap<Identity, usize>,
    listed: HashMap<Identity, usize>,
    list: Vec<Value>,
    longest_name: usize,
}

impl<'a> Regions<'a> {
    /// Starts with the first regions of the summary, in its order. `divisor` lowers the limits.
    pub fn new(definitions: &Definitions, summary: &'a Summary, divisor: usize) -> Self {
        let all = (summary.regions.iter()).map(|entry| &definitions.regions[entry.region]);
        let mut regions = Self {
            summary,
            summarised: all.clone().map(identity).zip(0..).collect(),
            listed: HashMap::new(),
            list: Vec::new(),
            longest_name: LONGEST_NAME / divisor,
        };
        for region in all.take(profile::MOST_ROWS / divisor) {
            regions.push(region, Kind::Computation, true);
        }
        regions
    }

    /// The place of `region` in the list, to which it is added if need be.
    pub fn index(&mut self, region: &Region) -> usize {
        let known = self.listed.get(&identity(region)).copied();
        known.unwrap_or_else(|| self.push(region, Activity::of(region).into(), true))
    }

    /// The same for a timeline, which may have very many: a new one comes without its costs.
    pub fn index_as(&mut self, region: &Region, kind: Kind) -> usize {
        let known = self.listed.get(&identity(region)).copied();
        known.unwrap_or_else(|| self.push(region, kind, false))
    }

    /// It is of `kind` unless the profile knows better.
    fn push(&mut self, region: &Region, kind: Kind, with_costs: bool) -> usize {
        let identity = identity(region);
        let entry = with_costs.then(|| self.summarised.remove(&identity));
        let entry = entry.flatten().map(|it| &self.summary.regions[it]);
        let source = match identity.2 {
            Some(line) => format!("{}:{line}", region.file),
            // Such a "file" is only the name of a paradigm.
            None if !region.file.contains(['.', '/']) => String::new(),
            None => region.file.clone(),
        };
        self.list.push(json!({
            "name": shorten(&safe(&region.name), self.longest_name, self.longest_name / 2),
            "isStartup": entry.is_some_and(|entry| entry.activity == Activity::Startup),
            "source": source,
            "kind": entry.map_or(kind, |entry| entry.activity.into()) as u8,
            "costs": entry.map(|entry| profile::costs(self.summary, &entry.costs)),
        }));
        self.listed.insert(identity, self.list.len() - 1);
        self.list.len() - 1
    }

    /// How many of the summary's regions are not in the list with their costs.
    pub fn omitted(&self) -> usize {
        self.summarised.len()
    }

    pub fn into_json(self) -> Value {
        self.list.into()
    }
}
