//! Process groups become communicators with ranks, and windows.

use foldhash::HashMap;
use partitur_otf2::*;

use super::catalog::Catalog;
use super::groups::Groups;
use super::output::Output;
use crate::check::Rule;

enum Members {
    /// Every process that is no thread: what events use that name no communicator.
    World,
    /// Every location, as the contingent of threads.
    Threads,
    /// A process group's index, and the rank of each of its members.
    Group(u32, HashMap<u32, u32>),
}

#[derive(Default)]
pub struct Communicators {
    /// By id. They are made on first use, since most process groups are no communicators.
    comms: Vec<Members>,
    world: Option<CommId>,
    threads: Option<CommId>,
    group_comms: HashMap<u32, CommId>,
    /// The communicator of each window.
    windows: Vec<CommId>,
    comm_windows: HashMap<CommId, RmaWinId>,
}

impl Communicators {
    pub fn of_group(&mut self, catalog: &Catalog, group: u32) -> CommId {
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

    pub fn world(&mut self) -> CommId {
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
    pub fn of_token(
        &mut self,
        output: &mut Output,
        catalog: &Catalog,
        stream: u32,
        token: u32,
    ) -> CommId {
        match catalog.process_groups.find(stream, token) {
            Some(group) => return self.of_group(catalog, group),
            None if token == 0 => {}
            None => output.flag(
                Rule::Reference,
                format_args!("process group {token} is not defined"),
            ),
        }
        self.world()
    }

    /// The rank of each process token, if `comm` stands for a process group.
    pub fn ranks(&self, comm: CommId) -> Option<&HashMap<u32, u32>> {
        match &self.comms[comm.0 as usize] {
            Members::Group(_, ranks) => Some(ranks),
            Members::World | Members::Threads => None,
        }
    }

    /// OTF 1 has no windows, so each communicator with remote accesses gets one.
    pub fn window(&mut self, comm: CommId) -> RmaWinId {
        *self.comm_windows.entry(comm).or_insert_with(|| {
            self.windows.push(comm);
            RmaWinId(self.windows.len() as u32 - 1)
        })
    }

    /// Writes the communicators, their windows and the other process groups. `mains` are the
    /// tokens of the processes by rank, and `all` those of their threads too.
    pub fn define(
        &self,
        groups: &mut Groups<'_>,
        catalog: &Catalog,
        mains: &[u32],
        all: &[u32],
    ) -> Result<()> {
        self.define_comms(groups, catalog, mains, all)?;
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
        Ok(())
    }

    fn define_comms(
        &self,
        groups: &mut Groups<'_>,
        catalog: &Catalog,
        mains: &[u32],
        all: &[u32],
    ) -> Result<()> {
        // A group may list threads, which then follow the processes among MPI's locations.
        let mut world = mains.to_vec();
        let mut indices: HashMap<u32, u32> = world.iter().copied().zip(0..).collect();
        let mut lists = Vec::new();
        for members in &self.comms {
            lists.push(match *members {
                Members::World => (
                    "all processes",
                    Paradigm::MPI,
                    (0..mains.len() as u32).collect(),
                ),
                Members::Threads => (
                    "all threads",
                    Paradigm::PTHREAD,
                    (0..all.len() as u32).collect(),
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
                all.to_vec(),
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

fn push(comms: &mut Vec<Members>, members: Members) -> CommId {
    comms.push(members);
    CommId(comms.len() as u32 - 1)
}
