//! Writes `profile.cubex`.

use super::{Experiment, metrics, topologies};
use crate::merge::{Member, Quantity, Request, Unified};
use crate::{CREATOR, PROFILE, text};
use partitur_cube as cube;
use partitur_spool::{Definition, Kind, NONE, SPOOL_FOLDER, ValueType};
use std::fs::{self, File};
use std::io;

/// The most values that are fetched at once, so that no process ever holds the whole profile.
const BATCH: usize = 4 << 20;
/// More than a recorder ever chains, so that a damaged spool stays linear.
const MAX_ARGUMENTS: usize = 64;

fn regions(definitions: &Unified) -> Vec<cube::Region> {
    let regions = super::regions(definitions).map(|(_, region, group)| {
        let paradigm = cube::paradigm_name(region.paradigm);
        let paradigm = partitur_spool::io::paradigm_name(paradigm, cube::role_name(region.role));
        cube::Region {
            name: text(region.name),
            mangled_name: text(region.canonical_name()),
            paradigm: group.map_or_else(
                || paradigm.into(),
                |group| format!("{paradigm}:{}", text(group)),
            ),
            role: cube::role_name(region.role).into(),
            file: text(region.file),
            first_line: Some(region.line).filter(|&line| line > 0),
            ..cube::Region::default()
        }
    });
    let mut regions: Vec<_> = regions.collect();
    super::contexts::mark_in_profile(&mut regions);
    super::demotion::mark_in_profile(definitions, &mut regions);
    regions
}

/// The chain of arguments that ends in `id`, in the order in which they were set.
fn parameters(definitions: &Unified, mut id: u32) -> Vec<cube::Parameter> {
    let mut parameters = Vec::new();
    while parameters.len() < MAX_ARGUMENTS
        && let Some(Definition::Argument {
            earlier,
            parameter,
            string,
            value,
            is_folded,
        }) = definitions.get(Kind::Argument, id)
        && let Some(Definition::Parameter { name, value_type }) =
            definitions.get(Kind::Parameter, parameter)
    {
        let value = match value_type {
            _ if is_folded => cube::ParameterValue::String("(others)".into()),
            ValueType::Text => cube::ParameterValue::String(definitions.name(Kind::String, string)),
            ValueType::Signed => cube::ParameterValue::Integer(value.cast_signed().into()),
            _ => cube::ParameterValue::Integer(value.into()),
        };
        parameters.push(cube::Parameter {
            name: text(name),
            value,
        });
        id = earlier;
    }
    parameters.reverse();
    parameters
}

fn call_nodes(
    Experiment {
        definitions,
        system,
        ..
    }: &Experiment,
) -> Vec<cube::CallNode> {
    let nodes = definitions
        .all(Kind::CallPath)
        .filter_map(|(_, definition)| {
            let Definition::CallPath {
                parent,
                region,
                arguments,
            } = definition
            else {
                return None;
            };
            let node = match parent {
                NONE => cube::CallNode::new(None, system.program as usize),
                parent => cube::CallNode::new(Some(parent as usize), region as usize),
            };
            Some(cube::CallNode {
                parameters: parameters(definitions, arguments),
                ..node
            })
        });
    nodes.collect()
}

fn describe(experiment: &Experiment, metrics: Vec<cube::Metric>) -> cube::Definitions {
    let system = &experiment.system;
    let machine = cube::SystemNode {
        attributes: vec![("platform".into(), "Linux".into())],
        ..cube::SystemNode::new(None, "machine", &system.machine)
    };
    let mut definitions = cube::Definitions {
        attributes: [("Creator".into(), CREATOR.into())]
            .into_iter()
            .chain(experiment.warnings.properties())
            .chain(super::machine::properties(experiment))
            .collect(),
        metrics,
        regions: regions(experiment.definitions),
        call_nodes: call_nodes(experiment),
        system_nodes: vec![machine],
        topologies: topologies::all(experiment),
        ..cube::Definitions::default()
    };
    // Only what has data: zeros for a missing rank would pass for measured.
    let (mut node_of_host, mut last_process) = (vec![None; system.hosts.len()], None);
    for thread in system.measured() {
        let process = &system.processes[thread.process];
        if last_process.replace(thread.process) != Some(thread.process) {
            let node = *node_of_host[process.host].get_or_insert_with(|| {
                definitions.system_nodes.push(cube::SystemNode::new(
                    Some(0),
                    "node",
                    &system.hosts[process.host],
                ));
                definitions.system_nodes.len() - 1
            });
            definitions
                .location_groups
                .push(cube::LocationGroup::process(
                    node,
                    process.rank.into(),
                    &process.name,
                ));
        }
        definitions.locations.push(cube::Location::thread(
            definitions.location_groups.len() - 1,
            thread.index.into(),
            &thread.name,
        ));
    }
    definitions
}

/// Fetches rows in batches, in the order in which they are written.
struct Rows<'a> {
    all: &'a mut dyn Member,
    quantity: Quantity,
    order: Vec<usize>,
    /// The places in `order` that `values` holds, and the next one to be written.
    fetched: std::ops::Range<usize>,
    next: usize,
    values: Vec<u8>,
}

impl Rows<'_> {
    fn fill(&mut self, row: &mut [[u8; 8]]) -> io::Result<()> {
        if self.next == self.fetched.end {
            self.fetched = self.next..self.order.len().min(self.next + (BATCH / row.len()).max(1));
            let mut row_of_path = vec![NONE; self.order.len()];
            self.order[self.fetched.clone()]
                .iter()
                .zip(0..)
                .for_each(|(&path, row)| row_of_path[path] = row);
            self.values = self.all.call(&Request::Values {
                quantity: self.quantity,
                rows: self.fetched.len() as u32,
                row_of_path,
            });
            if self.values.len() != 8 * self.fetched.len() * row.len() {
                return Err(io::Error::other(
                    "the processes disagree about their locations",
                ));
            }
        }
        let values = self.values.as_chunks().0[self.next - self.fetched.start..]
            .iter()
            .step_by(self.fetched.len());
        row.iter_mut()
            .zip(values)
            .for_each(|(cell, value)| *cell = *value);
        self.next += 1;
        Ok(())
    }
}

pub(super) fn write(experiment: &Experiment, all: &mut dyn Member) -> io::Result<()> {
    let (metrics, quantities, estimates) = metrics::in_profile(experiment.definitions);
    let (mut definitions, directory) = (describe(experiment, metrics), experiment.plan.directory);
    definitions.attributes.extend(estimates);
    (definitions.attributes).extend(super::files::in_profile(experiment.definitions));
    (definitions.attributes).extend(super::contexts::hot_lines(experiment.definitions));
    let sampled = super::contexts::estimate_keys(experiment.definitions);
    (definitions.attributes).extend(sampled.map(|key| (key, "true".into())));
    let draft = directory.join(SPOOL_FOLDER).join(PROFILE);
    let mut writer = cube::Writer::new(File::create(&draft)?, &definitions)?;
    for (index, (metric, quantity)) in definitions.metrics.iter().zip(quantities).enumerate() {
        let mut rows = Rows {
            all,
            quantity,
            order: writer.row_order(metric.kind),
            fetched: 0..0,
            next: 0,
            values: Vec::new(),
        };
        writer.write_metric_bytes(index, &mut |_, row| rows.fill(row.as_chunks_mut().0))?;
    }
    writer.finish()?;
    fs::rename(draft, directory.join(PROFILE))
}
