//! Global definitions, looked up by id.

use std::collections::HashMap;

use crate::ids::*;
use crate::{Definition, def};

/// The global definitions of an archive. Of two with the same id, the first counts.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    records: Vec<Definition>,
    /// For each id space, the record of each id that was defined in order from 0.
    dense: [Vec<usize>; IdKind::ALL.len()],
    sparse: HashMap<Reference, usize>,
}

macro_rules! lookups {
    ($($method:ident($id:ty) -> $record:ident;)*) => {$(
        #[doc = concat!("The [`def::", stringify!($record), "`] with this id.")]
        #[inline]
        pub fn $method(&self, id: $id) -> Option<&def::$record> {
            self.get(id)?.try_into().ok()
        }
    )*};
}

impl Definitions {
    /// Adds a definition.
    pub fn push(&mut self, definition: Definition) {
        if let Some(id) = definition.id()
            && self.get(id).is_none()
        {
            let dense = &mut self.dense[id.kind as usize];
            if id.id == dense.len() as u64 {
                dense.push(self.records.len());
            } else {
                self.sparse.insert(id, self.records.len());
            }
        }
        self.records.push(definition);
    }

    /// Every definition, in the order of the file.
    pub fn records(&self) -> &[Definition] {
        &self.records
    }

    /// Every definition of one type, as in `definitions.all::<def::Region>()`.
    pub fn all<'a, T: 'a>(&'a self) -> impl Iterator<Item = &'a T>
    where
        &'a T: TryFrom<&'a Definition>,
    {
        self.records
            .iter()
            .filter_map(|record| record.try_into().ok())
    }

    /// The definition with this id, of any kind.
    #[inline]
    pub fn get(&self, id: impl Into<Reference>) -> Option<&Definition> {
        let id = id.into();
        let index = self.dense[id.kind as usize]
            .get(id.id as usize)
            .or_else(|| self.sparse.get(&id))?;
        self.records.get(*index)
    }

    /// The clock.
    pub fn clock(&self) -> Option<&def::ClockProperties> {
        self.all().next()
    }

    /// The text of a string.
    #[inline]
    pub fn string(&self, id: StringId) -> Option<&str> {
        self.text(id.into())
    }

    /// The name of whatever has this id; for a string, its text.
    #[inline]
    pub fn name(&self, id: impl Into<Reference>) -> Option<&str> {
        self.name_of(id.into())
    }

    fn name_of(&self, id: Reference) -> Option<&str> {
        match self.get(id)? {
            Definition::String(string) => Some(&string.text),
            Definition::Region(region) => self.string(region.name),
            Definition::CallingContext(def::CallingContext { region, .. })
            | Definition::Callpath(def::Callpath { region, .. }) => {
                self.string(self.region(*region)?.name)
            }
            other => self.text(other.reference_in("name")?),
        }
    }

    #[inline]
    fn text(&self, id: Reference) -> Option<&str> {
        match self.get(id)? {
            Definition::String(string) => Some(&string.text),
            _ => None,
        }
    }

    /// The class of a metric, whether `id` is that of the class or of an instance.
    pub fn metric_class(&self, id: MetricId) -> Option<&def::MetricClass> {
        match self.get(id)? {
            Definition::MetricInstance(instance) => self.get(instance.class)?.try_into().ok(),
            class => class.try_into().ok(),
        }
    }

    lookups! {
        attribute(AttributeId) -> Attribute;
        system_tree_node(SystemTreeNodeId) -> SystemTreeNode;
        location_group(LocationGroupId) -> LocationGroup;
        location(LocationId) -> Location;
        region(RegionId) -> Region;
        group(GroupId) -> Group;
        metric_member(MetricMemberId) -> MetricMember;
        comm(CommId) -> Comm;
        parameter(ParameterId) -> Parameter;
        rma_win(RmaWinId) -> RmaWin;
        source_code_location(SourceCodeLocationId) -> SourceCodeLocation;
        calling_context(CallingContextId) -> CallingContext;
        io_handle(IoHandleId) -> IoHandle;
    }

    /// The id of every location, ascending and each once.
    pub fn location_ids(&self) -> Vec<LocationId> {
        let mut ids: Vec<_> = self
            .all::<def::Location>()
            .map(|location| location.id)
            .collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

impl FromIterator<Definition> for Definitions {
    fn from_iter<I: IntoIterator<Item = Definition>>(records: I) -> Self {
        let mut definitions = Self::default();
        records
            .into_iter()
            .for_each(|record| definitions.push(record));
        definitions
    }
}
