//! Processes become locations, and those that are no threads get ranks.

use std::collections::BTreeMap;

use partitur_otf::Trace;
use partitur_otf2::*;

use super::catalog::{Catalog, Process};
use super::communicators::Communicators;
use super::groups::Groups;
use super::output::{MACHINE, Output};
use crate::check::Rule;

const IS_COMMUNICATOR: u32 = 7;
const IS_CUDA_THREAD: u32 = 8;

pub struct Member {
    process: Process,
    /// The token of its topmost ancestor; its own if it is no thread.
    pub main: u32,
    /// The rank of `main` among all processes.
    pub rank: u32,
    is_accelerator: bool,
    /// Known once its stream is converted.
    pub events: Option<u64>,
}

#[derive(Default)]
pub struct Processes {
    members: BTreeMap<u32, Member>,
    /// The tokens of the processes that are no threads, by rank.
    mains: Vec<u32>,
    pub comms: Communicators,
}

impl Processes {
    pub fn new(output: &mut Output, catalog: &mut Catalog, trace: &Trace) -> Self {
        let mut defined = std::mem::take(&mut catalog.processes);
        let listed = trace
            .streams()
            .iter()
            .flat_map(|stream| &stream.processes)
            .copied();
        let parents: Vec<_> = defined
            .values()
            .map(|process| process.parent)
            .filter(|&parent| parent != 0)
            .collect();
        for token in listed.chain(parents) {
            defined
                .entry(token)
                .or_insert_with(|| stand_in(output, token));
        }
        let mut processes = Self::default();
        let (mains, mut threads): (BTreeMap<_, _>, _) = defined
            .into_iter()
            .partition(|(_, process)| process.parent == 0);
        for (token, process) in mains {
            processes.insert(token, process);
        }
        while let Some((token, process)) = threads.pop_first() {
            // Ancestors go first. In a cycle, the last finds no parent and becomes a process.
            let mut line = vec![(token, process)];
            while let Some(parent) = line
                .last()
                .and_then(|(_, process)| threads.remove_entry(&process.parent))
            {
                line.push(parent);
            }
            line.into_iter()
                .rev()
                .for_each(|(token, process)| processes.insert(token, process));
        }
        processes.apply_traits(output, catalog);
        processes
    }

    fn insert(&mut self, token: u32, process: Process) {
        let (main, rank) = match self
            .members
            .get(&process.parent)
            .filter(|_| process.parent != 0)
        {
            Some(parent) => (parent.main, parent.rank),
            None => {
                self.mains.push(token);
                (token, self.mains.len() as u32 - 1)
            }
        };
        self.members.insert(
            token,
            Member {
                process,
                main,
                rank,
                is_accelerator: false,
                events: None,
            },
        );
    }

    fn apply_traits(&mut self, output: &mut Output, catalog: &mut Catalog) {
        for (stream, owner, list) in std::mem::take(&mut catalog.traits) {
            let traits = catalog
                .trait_lists
                .optional(output, stream, list)
                .map(|list| list.fields.clone());
            for number in traits.unwrap_or_default() {
                match (number, catalog.process_groups.find(stream, owner)) {
                    (IS_COMMUNICATOR, Some(group)) => drop(self.comms.of_group(catalog, group)),
                    (IS_CUDA_THREAD, _) if self.members.contains_key(&owner) => {
                        self.member(output, owner).is_accelerator = true
                    }
                    _ => output.omit("traits of processes and groups", 1),
                }
            }
        }
    }

    /// The process, or a stand-in for it.
    pub fn member(&mut self, output: &mut Output, token: u32) -> &mut Member {
        if !self.members.contains_key(&token) {
            self.insert(token, stand_in(output, token));
        }
        self.members
            .get_mut(&token)
            .expect("it was just made sure of")
    }

    /// The rank of `peer` or of its process in `comm`; failing that, in the world.
    pub fn rank(&mut self, output: &mut Output, comm: CommId, peer: u32) -> (CommId, u32) {
        if let Some(ranks) = self.comms.ranks(comm) {
            let main = || ranks.get(&self.members.get(&peer)?.main);
            if let Some(&rank) = ranks.get(&peer).or_else(main) {
                return (comm, rank);
            }
            output.flag(
                Rule::Rank,
                format_args!("process {peer} is no member of the communicator"),
            );
        }
        (self.comms.world(), self.member(output, peer).rank)
    }

    /// Writes the locations and all that is made of them. Returns the number of groups.
    pub fn define(mut self, output: &mut Output, catalog: &mut Catalog) -> Result<u32> {
        for &token in catalog
            .process_groups
            .entries
            .iter()
            .flat_map(|group| &group.fields)
        {
            self.member(output, token);
        }
        self.define_locations(output, catalog)?;
        let mut groups = Groups { output, count: 0 };
        let all: Vec<_> = self.members.keys().copied().collect();
        self.comms.define(&mut groups, catalog, &self.mains, &all)?;
        Ok(groups.count)
    }

    fn define_locations(&self, output: &mut Output, catalog: &mut Catalog) -> Result<()> {
        for (main, rank) in self.mains.iter().zip(0..) {
            let name = output.string(&self.members[main].process.name)?;
            let (id, kind) = (LocationGroupId(rank), LocationGroupType::PROCESS);
            output.define(def::LocationGroup {
                id,
                name,
                kind,
                parent: MACHINE,
                ..Default::default()
            })?;
        }
        for (&token, member) in &self.members {
            let (id, name) = (
                LocationId(token.into()),
                output.string(&member.process.name)?,
            );
            let kind = if member.is_accelerator {
                LocationType::ACCELERATOR_STREAM
            } else {
                LocationType::CPU_THREAD
            };
            let (events, group) = (member.events.unwrap_or(0), LocationGroupId(member.rank));
            output.define(def::Location {
                id,
                name,
                kind,
                events,
                group,
            })?;
            for pair in &member.process.key_values {
                let key = catalog.keys.index(output, Trace::GLOBAL, pair.key);
                let (name, value) = (
                    output.string(&catalog.keys.entries[key as usize].name)?,
                    output.value(&pair.value)?,
                );
                output.define(def::LocationProperty {
                    location: id,
                    name,
                    value,
                })?;
            }
        }
        Ok(())
    }
}

fn stand_in(output: &mut Output, token: u32) -> Process {
    output.flag(
        Rule::Reference,
        format_args!("process {token} is not defined"),
    );
    Process {
        name: format!("process {token}"),
        ..Process::default()
    }
}
