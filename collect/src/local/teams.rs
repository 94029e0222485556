//! The teams of a process's threads, and the contingent of those that it has created.

use super::Process;
use crate::merge::{Mapping, Unified};
use foldhash::{HashMap, HashSet};
use partitur_otf2::{CommId, Event, IdMap, Paradigm, RegionRole};
use partitur_spool::image::{Image, Location, Node};
use partitur_spool::layout::{RecordKind, threads};
use partitur_spool::{Definition, Kind, NONE, ranks};
use std::collections::BTreeMap;

/// Bounds the places that a damaged number could ask for.
pub(crate) const MAX_TEAM_SIZE: u32 = 8192;

/// For each location, the ids of teams in its events, with their ids in the description.
#[derive(Default)]
pub(super) struct Teams(HashMap<u32, Vec<(u32, u32)>>);

impl Teams {
    pub fn new(process: &Process, rank: u32, unified: &mut Unified) -> Self {
        let image = &process.image;
        let mut recorded = BTreeMap::<u32, (u32, Vec<(u32, u32)>)>::new();
        for definition in &image.definitions {
            if let Definition::TeamMember {
                team,
                parent,
                index,
                location,
            } = *definition
                && find(image, location).is_some()
            {
                let (_, members) = recorded.entry(team).or_insert((parent, Vec::new()));
                members.push((index, location));
            }
        }
        let (mut teams, mut ids) = (Self::default(), HashMap::default());
        for (team, (parent, mut members)) in recorded {
            members.sort_unstable();
            members.dedup();
            let all = image.locations.iter().map(|location| location.index);
            let pieces = ranks::encode(by_number(&members, all));
            let list = pieces.iter().fold(NONE, |earlier, runs| {
                unified.add(&Definition::Ranks { earlier, runs })
            });
            let paradigm = match team {
                threads::CONTINGENT => Paradigm::PTHREAD,
                _ => Paradigm::OPENMP,
            };
            let id = unified.add(&Definition::Team {
                paradigm: paradigm.0,
                rank,
                parent: ids.get(&parent).copied().unwrap_or(NONE),
                members: list,
            });
            ids.insert(team, id);
            for (_, location) in members {
                let own = teams.0.entry(location).or_default();
                own.extend((own.last() != Some(&(team, id))).then_some((team, id)));
            }
        }
        if let Some(most) = teams.0.values().map(Vec::len).max() {
            unified.add(&Definition::TeamIds { most: most as u32 });
        }
        teams
    }

    /// The table of communicators for `location`, if it is in a team. In the trace, teams follow
    /// the `mpi_comms` communicators of MPI.
    pub fn id_map(&self, location: u32, mapping: &Mapping, mpi_comms: u32) -> Option<IdMap> {
        let teams = self.0.get(&location)?.iter();
        let teams = teams.map(|&(team, id)| (team, id.saturating_add(mpi_comms)));
        let comms = (0..).zip(mapping.ids(Kind::MpiComm).iter().copied());
        let pairs = comms.chain(teams).map(|(own, id)| (own.into(), id.into()));
        Some(IdMap::Sparse(pairs.collect()))
    }

    pub fn renumber(&mut self, ids: &Mapping) {
        for (_, id) in self.0.values_mut().flatten() {
            *id = ids.get(Kind::Team, *id).unwrap_or(0);
        }
    }
}

/// The locations of `members`, each at its number in the team, which is how events name them. If the
/// process died before some had joined, other threads among `all` hold their places.
fn by_number(members: &[(u32, u32)], all: impl Iterator<Item = u32>) -> Vec<u32> {
    let joined: HashSet<u32> = members.iter().map(|&(_, location)| location).collect();
    let mut others = all.filter(|location| !joined.contains(location));
    let mut locations = Vec::new();
    for &(number, location) in members {
        while locations.len() < number.min(MAX_TEAM_SIZE) as usize {
            locations.push(others.next().unwrap_or(location));
        }
        locations.push(location);
    }
    locations
}

fn find<'a>(image: &'a Image, index: u32) -> Option<&'a Location<'a>> {
    let place = (image.locations).binary_search_by_key(&index, |location| location.index);
    image.locations.get(place.ok()?)
}

/// Each OpenMP worker's number in the first team that it was in, by location.
pub(super) fn workers(image: &Image) -> HashMap<u32, u32> {
    let numbers = image.definitions.iter().filter_map(|it| match *it {
        Definition::Worker { location, number } => Some((location, number)),
        _ => None,
    });
    numbers.collect()
}

/// When the regions end that `location` has left open: a worker's end with its team.
pub(super) fn end_of(process: &Process, location: &Location) -> u64 {
    location.end(process.end)
}

/// Gives what follows the collector's Leave of a region: after a task, the thread turns back to the
/// regions that the task has interrupted.
pub(super) fn after_leaving(
    image: &Image,
    location: &Location,
) -> impl Fn(u32) -> Option<Event<'static>> {
    let implicit = location.implicit_task;
    let definitions = if implicit == 0 {
        &[]
    } else {
        &image.definitions[..]
    };
    let roles = definitions.iter().filter_map(|it| match it {
        Definition::Region(region) => Some(RegionRole(region.role)),
        _ => None,
    });
    let roles: Vec<_> = roles.collect();
    move |region| {
        let is_task = matches!(
            *roles.get(region as usize)?,
            RegionRole::TASK | RegionRole::TASK_UNTIED
        );
        is_task.then_some(Event::ThreadTaskSwitch {
            team: CommId(implicit as u32),
            creator: (implicit >> 32) as u32,
            generation: 0,
        })
    }
}

/// The events that follow the last Leave of `location`, with their times.
pub(super) fn last_events(location: &Location, times: [u64; 2]) -> Vec<(u64, Event<'static>)> {
    let team = CommId(location.team as u32);
    let ended = Event::ThreadEnd {
        contingent: CommId(threads::CONTINGENT),
        sequence: location.sequence,
    };
    let events = [
        (location.team != 0 && location.team_ended != 0).then_some(Event::ThreadTeamEnd { team }),
        (location.sequence != 0).then_some(ended),
    ];
    let timed = times.into_iter().zip(events);
    timed
        .filter_map(|(time, event)| Some((time, event?)))
        .collect()
}

/// The call path in which `team`, a node of that kind, was forked, as nodes that hold no values.
pub(super) fn forking_path(image: &Image, team: &Node) -> Vec<Node> {
    let (mut path, mut link) = (Vec::new(), team.value);
    // Only a damaged image has teams that were forked in each other.
    for _ in 0..=image.locations.len() {
        let Some(forker) = find(image, (link >> 32) as u32) else {
            break;
        };
        let mut place = link as u32 as usize;
        link = u64::MAX;
        while let Some(node) = forker.nodes.get(place).filter(|_| place > 0) {
            if node.kind == RecordKind::Team {
                link = node.value;
                break;
            }
            path.push(Node {
                visits: 0,
                total: 0,
                min: u64::MAX,
                max: 0,
                counters: Vec::new(),
                ..*node
            });
            place = node.owner;
        }
    }
    path.reverse();
    path
}

#[cfg(test)]
mod tests {
    use super::by_number;

    #[test]
    fn members_keep_their_numbers_when_others_never_joined() {
        assert_eq!(by_number(&[(0, 0), (1, 2), (2, 1)], 0..3), [0, 2, 1]);
        assert_eq!(by_number(&[(1, 1)], 0..2), [0, 1]);
        assert_eq!(by_number(&[(0, 0), (2, 1)], 0..2), [0, 1, 1]);
    }
}
