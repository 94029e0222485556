//! The rules for the anchor and the global definitions.

use foldhash::HashSet;
use partitur_otf2::*;

use super::Place;
use super::judge::{Judge, flag};

pub fn check(judge: &mut Judge<'_>) {
    judge.place = |moment| Place::Definition(moment.number);
    let mut seen = HashSet::default();
    for record in judge.catalog.definitions.records() {
        judge.advance(0);
        references(judge, record, &seen);
        consistency(judge, record);
        if let Some(id) = record.id()
            && !seen.insert(id)
        {
            flag!(
                judge,
                DuplicateId,
                "{} is defined again",
                judge.catalog.label(id)
            );
        }
    }
    judge.place = |_| Place::Trace;
    for (name, text) in judge.catalog.anchor.properties.iter() {
        if name.to_ascii_lowercase().starts_with(crate::marks::WARNING) {
            flag!(judge, RecorderWarning, "{text}");
        }
    }
    if judge.catalog.is_complete {
        totals(judge);
    }
}

fn totals(judge: &mut Judge<'_>) {
    let (anchor, definitions) = (judge.catalog.anchor, judge.catalog.definitions);
    for (what, stated, found) in [
        (
            "global definitions",
            anchor.global_definitions,
            definitions.records().len(),
        ),
        (
            "locations",
            anchor.locations,
            definitions.all::<def::Location>().count(),
        ),
    ] {
        if stated != found as u64 {
            flag!(
                judge,
                Anchor,
                "the anchor states {stated} {what}, but there are {found}"
            );
        }
    }
    let clocks = definitions.all::<def::ClockProperties>().count();
    if clocks != 1 {
        flag!(
            judge,
            Clock,
            "there are {clocks} ClockProperties definitions"
        );
    }
}

fn references(judge: &mut Judge<'_>, record: &Definition, seen: &HashSet<Reference>) {
    let (catalog, owner) = (judge.catalog, record.name());
    let mut require = |field: &str, id: Reference| {
        if id.is_undefined() || seen.contains(&id) {
            return;
        }
        let label = catalog.label(id);
        if catalog.definitions.get(id).is_some() {
            flag!(
                judge,
                DefinitionOrder,
                "{owner}'s {field} is {label}, which is not defined before it"
            );
        } else if catalog.is_complete {
            flag!(
                judge,
                Reference,
                "{owner}'s {field} is {label}, which is not defined"
            );
        }
    };
    record.fields(|name, field| {
        if let Some(id) = field.reference().filter(|_| name != "id") {
            require(name, id);
        }
    });
    // The kind of these ids depends on another field.
    let (field, kind, ids) = match record {
        Definition::Group(group) => ("member", member_kind(group.kind), &group.members[..]),
        Definition::MetricInstance(instance) => (
            "scope",
            scope_kind(instance.scope_kind),
            std::slice::from_ref(&instance.scope),
        ),
        _ => return,
    };
    if let Some(kind) = kind {
        ids.iter()
            .for_each(|&id| require(field, Reference { kind, id }));
    }
}

fn member_kind(group: GroupType) -> Option<IdKind> {
    Some(match group {
        GroupType::LOCATIONS | GroupType::COMM_LOCATIONS => IdKind::Location,
        GroupType::COMM_LOCATION_GROUPS => IdKind::LocationGroup,
        GroupType::REGIONS => IdKind::Region,
        GroupType::METRIC => IdKind::MetricMember,
        _ => return None,
    })
}

pub fn scope_kind(scope: MetricScope) -> Option<IdKind> {
    Some(match scope {
        MetricScope::LOCATION => IdKind::Location,
        MetricScope::LOCATION_GROUP => IdKind::LocationGroup,
        MetricScope::SYSTEM_TREE_NODE => IdKind::SystemTreeNode,
        MetricScope::GROUP => IdKind::Group,
        _ => return None,
    })
}

fn consistency(judge: &mut Judge<'_>, record: &Definition) {
    let (catalog, definitions) = (judge.catalog, judge.catalog.definitions);
    match record {
        Definition::ClockProperties(clock) if clock.ticks_per_second == 0 => {
            flag!(judge, Clock, "the clock has 0 ticks per second");
        }
        Definition::Group(group) if group.kind == GroupType::COMM_GROUP => ranks(judge, group),
        Definition::Comm(comm) => group_of_ranks(judge, comm.group),
        Definition::InterComm(comm) => {
            group_of_ranks(judge, comm.group_a);
            group_of_ranks(judge, comm.group_b);
        }
        Definition::MetricInstance(instance) => {
            if let Some(Definition::MetricInstance(_)) = definitions.get(instance.class) {
                flag!(
                    judge,
                    Definition,
                    "{} is an instance, not a class",
                    catalog.label(instance.class)
                );
            }
        }
        Definition::CartCoordinate(point) => coordinates(judge, point),
        Definition::IoPreCreatedHandleState(state) => {
            let handle = definitions.io_handle(state.handle);
            if handle.is_some_and(|handle| !handle.flags.contains(IoHandleFlag::PRE_CREATED)) {
                flag!(
                    judge,
                    Definition,
                    "{} is not flagged as pre-created",
                    catalog.label(state.handle)
                );
            }
        }
        Definition::Unknown(unknown) => flag!(
            judge,
            UnknownRecord,
            "a definition of type {}",
            unknown.kind
        ),
        _ => {}
    }
}

fn ranks(judge: &mut Judge<'_>, group: &def::Group) {
    let (label, paradigm) = (judge.catalog.label(group.id), group.paradigm);
    let size = judge.catalog.world(paradigm).map(<[u64]>::len);
    if size.is_none() && !judge.catalog.is_complete {
        return;
    }
    let size = size.unwrap_or(0) as u64;
    if let Some(member) = group.members.iter().find(|&&member| member >= size) {
        flag!(
            judge,
            Definition,
            "{label} has the member {member}, but {paradigm} has {size} COMM_LOCATIONS"
        );
    }
}

fn group_of_ranks(judge: &mut Judge<'_>, id: GroupId) {
    if let Some(def::Group { kind, .. }) = judge.catalog.definitions.group(id)
        && !matches!(*kind, GroupType::COMM_GROUP | GroupType::COMM_SELF)
    {
        flag!(
            judge,
            Definition,
            "a communicator's {} is of type {kind}",
            judge.catalog.label(id)
        );
    }
}

fn coordinates(judge: &mut Judge<'_>, point: &def::CartCoordinate) {
    let definitions = judge.catalog.definitions;
    let Some(Definition::CartTopology(grid)) = definitions.get(point.topology) else {
        return;
    };
    judge.member(grid.comm, point.rank);
    let outside = |(&axis, &coordinate): (&CartDimensionId, &u32)| matches!(definitions.get(axis), Some(Definition::CartDimension(axis)) if coordinate >= axis.size);
    if point.coordinates.len() != grid.dimensions.len()
        || grid.dimensions.iter().zip(&point.coordinates).any(outside)
    {
        flag!(
            judge,
            Definition,
            "{:?} lies outside {}",
            point.coordinates,
            judge.catalog.label(grid.id)
        );
    }
}
