//! From a rank in a communicator to its process.

use foldhash::{HashMap, HashSet};
use partitur_otf2::{
    CommId, Definition, Definitions, GroupFlag, GroupId, GroupType, LocationGroupId, LocationId,
    Paradigm, def,
};

/// Finds the process behind a rank.
pub(crate) struct Ranks<'a> {
    trace: &'a Definitions,
    /// For each paradigm's number, the processes that its ranks count in.
    worlds: Vec<Vec<Option<LocationGroupId>>>,
    /// The processes of the first group of each inter-communicator.
    first_sides: HashMap<CommId, HashSet<LocationGroupId>>,
}

impl<'a> Ranks<'a> {
    pub fn of(trace: &'a Definitions) -> Self {
        let mut worlds = vec![Vec::new(); 256];
        for group in trace.all::<def::Group>() {
            let process = |&member: &u64| match group.kind {
                GroupType::COMM_LOCATIONS => Some(trace.location(LocationId(member))?.group),
                _ => member.try_into().ok().map(LocationGroupId),
            };
            let world = &mut worlds[usize::from(group.paradigm.0)];
            if let GroupType::COMM_LOCATIONS | GroupType::COMM_LOCATION_GROUPS = group.kind
                && world.is_empty()
            {
                *world = group.members.iter().map(process).collect();
            }
        }
        Self {
            trace,
            worlds,
            first_sides: HashMap::default(),
        }
    }

    /// The processes of a paradigm, by rank.
    pub fn world(&self, paradigm: Paradigm) -> &[Option<LocationGroupId>] {
        &self.worlds[usize::from(paradigm.0)]
    }

    /// The number of ranks in the group of a communicator.
    pub fn size(&self, group: GroupId) -> usize {
        match self.trace.group(group) {
            Some(group) if group.kind == GroupType::COMM_SELF => 1,
            Some(group) if group.flags.contains(GroupFlag::GLOBAL_MEMBERS) => {
                self.world(group.paradigm).len()
            }
            Some(group) => group.members.len(),
            None => 0,
        }
    }

    #[inline]
    fn member(&self, group: GroupId, rank: u32, own: LocationGroupId) -> Option<LocationGroupId> {
        let group = self.trace.group(group)?;
        let index = match group.kind {
            GroupType::COMM_SELF => return (rank == 0).then_some(own),
            _ if group.flags.contains(GroupFlag::GLOBAL_MEMBERS) => rank.into(),
            _ => *group.members.get(rank as usize)?,
        };
        *self.world(group.paradigm).get(index as usize)?
    }

    /// The process that `own` means by `rank`.
    #[inline]
    pub fn peer(
        &mut self,
        comm: CommId,
        rank: u32,
        own: LocationGroupId,
    ) -> Option<LocationGroupId> {
        let group = match self.trace.get(comm)? {
            Definition::Comm(comm) => comm.group,
            Definition::InterComm(comm) if self.is_on_first_side(comm, own) => comm.group_b,
            Definition::InterComm(comm) => comm.group_a,
            _ => return None,
        };
        self.member(group, rank, own)
    }

    pub fn is_on_first_side(&mut self, comm: &def::InterComm, own: LocationGroupId) -> bool {
        if !self.first_sides.contains_key(&comm.id) {
            let ranks = 0..self.size(comm.group_a) as u32;
            let member = |rank| self.member(comm.group_a, rank, LocationGroupId::UNDEFINED);
            let members = ranks.map_while(member).collect();
            self.first_sides.insert(comm.id, members);
        }
        self.first_sides[&comm.id].contains(&own)
    }
}
