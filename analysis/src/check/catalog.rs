//! The global definitions, arranged for the questions that each event asks.

use std::fmt;

use foldhash::HashMap;
use partitur_otf2::*;

/// Values by id, found by index where the ids count up from 0.
pub struct Table<T> {
    dense: Vec<T>,
    sparse: HashMap<u32, T>,
}

impl<T> Table<T> {
    fn new() -> Self {
        Self {
            dense: Vec::new(),
            sparse: HashMap::default(),
        }
    }

    /// Of two values with one id the first counts, as in [`Definitions`].
    fn insert(&mut self, id: u32, value: T) {
        match self.get(id) {
            Some(_) => {}
            None if id as usize == self.dense.len() => self.dense.push(value),
            None => drop(self.sparse.insert(id, value)),
        }
    }

    #[inline]
    pub fn get(&self, id: u32) -> Option<&T> {
        self.dense.get(id as usize).or_else(|| self.sparse.get(&id))
    }
}

pub struct Comm {
    /// Ranks are below this.
    pub ranks: u64,
    pub has_lifetime: bool,
    /// Whether all its processes see the same collective operations with the same roots.
    pub is_shared: bool,
}

pub struct Metric {
    pub types: Vec<Type>,
    pub occurrence: MetricOccurrence,
    /// The only location that may record it, if it is an instance.
    pub recorder: Option<LocationId>,
}

#[derive(Clone, Copy)]
pub struct Context {
    pub region: RegionId,
    pub parent: CallingContextId,
    /// 1 for a root.
    pub depth: u32,
}

pub struct Catalog<'a> {
    pub anchor: &'a Anchor,
    pub definitions: &'a Definitions,
    pub comms: Table<Comm>,
    pub metrics: Table<Metric>,
    pub contexts: Table<Context>,
    /// False if the definitions are cut off, so that an unknown id proves nothing.
    pub is_complete: bool,
    /// In each id space, all ids below this are defined.
    defined_below: [u64; IdKind::ALL.len()],
    /// The locations that each paradigm's ranks count in.
    worlds: HashMap<Paradigm, &'a def::Group>,
}

impl<'a> Catalog<'a> {
    pub fn new(anchor: &'a Anchor, definitions: &'a Definitions, is_complete: bool) -> Self {
        let mut catalog = Self {
            anchor,
            definitions,
            comms: Table::new(),
            metrics: Table::new(),
            contexts: Table::new(),
            is_complete,
            defined_below: std::array::from_fn(|index| {
                let kind = IdKind::ALL[index];
                (0..)
                    .take_while(|&id| definitions.get(Reference { kind, id }).is_some())
                    .count() as u64
            }),
            worlds: HashMap::default(),
        };
        for group in definitions.all::<def::Group>() {
            if matches!(
                group.kind,
                GroupType::COMM_LOCATIONS | GroupType::COMM_LOCATION_GROUPS
            ) {
                catalog.worlds.entry(group.paradigm).or_insert(group);
            }
        }
        definitions
            .records()
            .iter()
            .for_each(|record| catalog.add(record));
        catalog
    }

    fn add(&mut self, record: &Definition) {
        match *record {
            Definition::Comm(def::Comm {
                id, group, flags, ..
            }) => {
                let is_shared = self
                    .definitions
                    .group(group)
                    .is_some_and(|g| g.kind != GroupType::COMM_SELF);
                let has_lifetime = flags.contains(CommFlag::CREATE_DESTROY_EVENTS);
                self.comms.insert(
                    id.0,
                    Comm {
                        ranks: self.ranks(group),
                        has_lifetime,
                        is_shared,
                    },
                );
            }
            Definition::InterComm(def::InterComm {
                id,
                group_a,
                group_b,
                flags,
                ..
            }) => {
                let ranks = self.ranks(group_a).max(self.ranks(group_b));
                let has_lifetime = flags.contains(CommFlag::CREATE_DESTROY_EVENTS);
                self.comms.insert(
                    id.0,
                    Comm {
                        ranks,
                        has_lifetime,
                        is_shared: false,
                    },
                );
            }
            Definition::MetricClass(ref class) => self.add_metric(class.id, None),
            Definition::MetricInstance(ref instance) => {
                self.add_metric(instance.id, Some(instance.recorder))
            }
            Definition::CallingContext(def::CallingContext {
                id, region, parent, ..
            }) => {
                // A parent that comes later is reported, and dropped here so that there is no cycle.
                let (parent, depth) = match self.contexts.get(parent.0) {
                    Some(above) if parent.defined().is_some() => (parent, above.depth + 1),
                    _ => (CallingContextId::UNDEFINED, 1),
                };
                if id.defined().is_some() {
                    self.contexts.insert(
                        id.0,
                        Context {
                            region,
                            parent,
                            depth,
                        },
                    );
                }
            }
            _ => {}
        }
    }

    fn add_metric(&mut self, id: MetricId, recorder: Option<LocationId>) {
        let Some(class) = self.definitions.metric_class(id) else {
            return;
        };
        let types = class
            .members
            .iter()
            .map(|&id| Some(self.definitions.metric_member(id)?.value_type));
        let occurrence = recorder.map_or(class.occurrence, |_| MetricOccurrence::ASYNCHRONOUS);
        if let Some(types) = types.collect() {
            self.metrics.insert(
                id.0,
                Metric {
                    types,
                    occurrence,
                    recorder,
                },
            );
        }
    }

    /// Without its group, which is reported, no rank of a communicator is wrong.
    pub fn ranks(&self, group: GroupId) -> u64 {
        match self.definitions.group(group) {
            Some(group) if group.kind == GroupType::COMM_SELF => 1,
            Some(group) if group.flags.contains(GroupFlag::GLOBAL_MEMBERS) => self
                .world(group.paradigm)
                .map_or(u64::MAX, |world| world.len() as u64),
            Some(group) => group.members.len() as u64,
            None => u64::MAX,
        }
    }

    pub fn world(&self, paradigm: Paradigm) -> Option<&'a [u64]> {
        Some(&self.worlds.get(&paradigm)?.members)
    }

    /// Whether the definitions show that `location` is no member of `team`.
    pub fn excludes(&self, team: CommId, location: LocationId) -> bool {
        let group = self
            .definitions
            .comm(team)
            .and_then(|team| self.definitions.group(team.group));
        group
            .filter(|group| group.kind == GroupType::COMM_GROUP)
            .is_some_and(|group| {
                let mut members = group.members.iter();
                self.world(group.paradigm).is_some_and(|world| {
                    !members.any(|&index| world.get(index as usize) == Some(&location.0))
                })
            })
    }

    /// Whether `id` is certain to have no definition.
    #[inline]
    pub fn lacks(&self, id: Reference) -> bool {
        id.id >= self.defined_below[id.kind as usize]
            && self.is_complete
            && self.definitions.get(id).is_none()
    }

    /// Shows an id with its kind and name. The name is looked up only if it is shown.
    pub fn label(&self, id: impl Into<Reference>) -> Label<'a> {
        Label(self.definitions, id.into())
    }
}

#[derive(Clone, Copy)]
pub struct Label<'a>(&'a Definitions, Reference);

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(definitions, id) = *self;
        match definitions.name(id) {
            _ if id.is_undefined() => write!(f, "{:?} UNDEFINED", id.kind),
            None | Some("") => write!(f, "{:?} {}", id.kind, id.id),
            Some(name) => write!(f, "{:?} {} \"{name}\"", id.kind, id.id),
        }
    }
}
