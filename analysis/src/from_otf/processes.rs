//! Processes become locations, and process groups become communicators with ranks.

use std::collections::BTreeMap;

use foldhash::HashMap;
use partitur_otf::Trace;
use partitur_otf2::*;

use super::catalog::{Catalog, Process};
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

enum Members {
    /// Every process that is no thread: what events use that name no communicator.
    World,
    /// Every location, as the contingent of threads.
    Threads,
    /// A process group's index, and the rank of each of its members.
    Group(u32, HashMap<u32, u32>),
}

#[derive(Default)]
pub struct Processes {
    members: BTreeMap<u32, Member>,
    /// The tokens of the processes that are no threads, by rank.
    mains: Vec<u32>,
    /// By id. They are made on first use, since most process groups are no communicators.
    comms: Vec<Members>,
    world: Option<CommId>,
    threads: Option<CommId>,
    group_comms: HashMap<u32, CommId>,
    /// The communicator of each window.
    windows: Vec<CommId>,
    comm_windows: HashMap<CommId, RmaWinId>,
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
                    (IS_COMMUNICATOR, Some(group)) => drop(self.group_comm(catalog, group)),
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

    fn group_comm(&mut self, catalog: &Catalog, group: u32) -> CommId {
        *self.group_comms.entry(group).or_insert_with(|| {
            let members = catalog.process_groups.entries[group as usize]
                .fields
                .iter()
                .copied();
            push(
                &mut self.comms,
                Members::Group(group, members.zip(0..).collect()),
            )
        })
    }

    fn world(&mut self) -> CommId {
        *self
            .world
            .get_or_insert_with(|| push(&mut self.comms, Members::World))
    }

    pub fn contingent(&mut self) -> CommId {
        *self
            .threads
            .get_or_insert_with(|| push(&mut self.comms, Members::Threads))
    }

    /// The communicator for a process group's token; the world if there is no such group.
    pub fn comm(
        &mut self,
        output: &mut Output,
        catalog: &Catalog,
        stream: u32,
        token: u32,
    ) -> CommId {
        match catalog.process_groups.find(stream, token) {
            Some(group) => return self.group_comm(catalog, group),
            None if token == 0 => {}
            None => output.flag(
                Rule::Reference,
                format_args!("process group {token} is not defined"),
            ),
        }
        self.world()
    }

    /// The rank of `peer` or of its process in `comm`; failing that, in the world.
    pub fn rank(&mut self, output: &mut Output, comm: CommId, peer: u32) -> (CommId, u32) {
        if let Members::Group(_, ranks) = &self.comms[comm.0 as usize] {
            let main = || ranks.get(&self.members.get(&peer)?.main);
            if let Some(&rank) = ranks.get(&peer).or_else(main) {
                return (comm, rank);
            }
            output.flag(
                Rule::Rank,
                format_args!("process {peer} is no member of the communicator"),
            );
        }
        (self.world(), self.member(output, peer).rank)
    }

    /// OTF 1 has no windows, so each communicator with remote accesses gets one.
    pub fn window(&mut self, comm: CommId) -> RmaWinId {
        *self.comm_windows.entry(comm).or_insert_with(|| {
            self.windows.push(comm);
            RmaWinId(self.windows.len() as u32 - 1)
        })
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
        self.define_comms(&mut groups, catalog)?;
        for (group, index) in catalog.process_groups.entries.iter().zip(0..) {
            if !self.group_comms.contains_key(&index) {
                groups.add(
                    &group.name,
                    GroupType::LOCATIONS,
                    Paradigm::UNKNOWN,
                    group.fields.iter().copied(),
                )?;
            }
        }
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

    fn define_comms(&self, groups: &mut Groups<'_>, catalog: &Catalog) -> Result<()> {
        // A group may list threads, which then follow the processes among MPI's locations.
        let mut world = self.mains.clone();
        let mut indices: HashMap<u32, u32> = world.iter().copied().zip(0..).collect();
        let mut lists = Vec::new();
        for members in &self.comms {
            lists.push(match *members {
                Members::World => (
                    "all processes",
                    Paradigm::MPI,
                    (0..self.mains.len() as u32).collect(),
                ),
                Members::Threads => (
                    "all threads",
                    Paradigm::PTHREAD,
                    (0..self.members.len() as u32).collect(),
                ),
                Members::Group(index, _) => {
                    let group = &catalog.process_groups.entries[index as usize];
                    let index_of = |&token: &u32| {
                        *indices.entry(token).or_insert_with(|| {
                            world.push(token);
                            world.len() as u32 - 1
                        })
                    };
                    (
                        &group.name[..],
                        Paradigm::MPI,
                        group.fields.iter().map(index_of).collect::<Vec<_>>(),
                    )
                }
            });
        }
        for (paradigm, name, class, locations) in [
            (Paradigm::MPI, "MPI", ParadigmClass::PROCESS, world),
            (
                Paradigm::PTHREAD,
                "Threads",
                ParadigmClass::THREAD_CREATE_WAIT,
                self.members.keys().copied().collect(),
            ),
        ] {
            if lists.iter().any(|list| list.1 == paradigm) {
                groups.add(name, GroupType::COMM_LOCATIONS, paradigm, locations)?;
                let name = groups.output.string(name)?;
                groups.output.define(def::Paradigm {
                    paradigm,
                    name,
                    class,
                })?;
            }
        }
        let mut names = Vec::new();
        for ((name, paradigm, members), id) in lists.into_iter().zip(0..) {
            let group = groups.add(name, GroupType::COMM_GROUP, paradigm, members)?;
            let name = groups.output.string(name)?;
            groups.output.define(def::Comm {
                id: CommId(id),
                name,
                group,
                ..Default::default()
            })?;
            names.push(name);
        }
        for (&comm, id) in self.windows.iter().zip(0..) {
            let name = names[comm.0 as usize];
            groups.output.define(def::RmaWin {
                id: RmaWinId(id),
                name,
                comm,
                flags: RmaWinFlag::NONE,
            })?;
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

fn push(comms: &mut Vec<Members>, members: Members) -> CommId {
    comms.push(members);
    CommId(comms.len() as u32 - 1)
}

/// Writes groups with ids that count up.
pub struct Groups<'a> {
    pub output: &'a mut Output,
    pub count: u32,
}

impl Groups<'_> {
    pub fn add(
        &mut self,
        name: &str,
        kind: GroupType,
        paradigm: Paradigm,
        members: impl IntoIterator<Item = u32>,
    ) -> Result<GroupId> {
        let (id, name) = (GroupId(self.count), self.output.string(name)?);
        self.count += 1;
        let members = members.into_iter().map(u64::from).collect();
        self.output.define(def::Group {
            id,
            name,
            members,
            kind,
            paradigm,
            flags: GroupFlag::NONE,
        })?;
        Ok(id)
    }
}
