//! Unifies the definitions of several processes.

use indexmap::IndexSet;
use partitur_spool::{Definition, Metric, Region, ValueType};
use std::collections::HashMap;
use std::hash::Hash;

/// Each distinct definition once. The first process keeps its ids, so that the trace of a single
/// process needs no mapping tables.
#[derive(Default)]
pub(crate) struct Unified<'a> {
    pub strings: IndexSet<&'a [u8]>,
    pub regions: IndexSet<Region<'a>>,
    pub region_groups: HashMap<u32, &'a [u8]>,
    pub parameters: IndexSet<(&'a [u8], ValueType)>,
    pub metrics: IndexSet<Metric<'a>>,
    /// Name and shape.
    pub topologies: IndexSet<(&'a [u8], u32)>,
}

/// The unified id for each id of one process.
#[derive(Default)]
pub(crate) struct Ids(pub Vec<u32>);

impl Ids {
    pub fn get(&self, local: u32) -> Option<u32> {
        self.0.get(local as usize).copied()
    }

    fn add<T: Hash + Eq>(&mut self, all: &mut IndexSet<T>, definition: T) {
        self.0.push(all.insert_full(definition).0 as u32);
    }
}

#[derive(Default)]
pub(crate) struct Mapping {
    pub strings: Ids,
    pub regions: Ids,
    pub parameters: Ids,
    pub metrics: Ids,
    pub topologies: Ids,
}

impl<'a> Unified<'a> {
    pub fn add(&mut self, journal: &[Definition<'a>]) -> Mapping {
        let mut mapping = Mapping::default();
        for &definition in journal {
            match definition {
                Definition::String(text) => mapping.strings.add(&mut self.strings, text),
                Definition::Region(region) => mapping.regions.add(&mut self.regions, region),
                Definition::RegionGroup { region, group } => self
                    .region_groups
                    .extend(mapping.regions.get(region).map(|region| (region, group))),
                Definition::Parameter { name, value_type } => mapping
                    .parameters
                    .add(&mut self.parameters, (name, value_type)),
                Definition::Metric(metric) => mapping.metrics.add(&mut self.metrics, metric),
                Definition::Topology { name, shape } => {
                    mapping.topologies.add(&mut self.topologies, (name, shape))
                }
                _ => {}
            }
        }
        mapping
    }
}
