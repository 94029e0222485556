//! The tables of definitions. Each is a struct whose `Default` has every id undefined.
//!
//! Names and descriptions refer to a [`String`], which must be defined before them.

use super::owned::{OwnedRecord, UnknownRecord, records};
use super::{IdMap, legacy};
use crate::Value;
use crate::enums::{self, *};
use crate::field::{Field, Visitor};
use crate::ids::*;
use crate::wire::{Element, Get, Input, Output, Put, RawTime, via};

records! {
    /// A global definition.
    Definition,
    /// A definition newer than this crate.
    else Unknown(UnknownRecord);

    /// The clock. Every event lies in the `trace_length` ticks from `global_offset`, which is
    /// `epoch_nanoseconds` after 1970 began (`u64::MAX` if unknown).
    5 ClockProperties {
        ticks_per_second: u64, global_offset: u64, trace_length: u64,
        epoch_nanoseconds: u64 = u64::MAX,
    }
    /// A parallel programming model that the trace uses.
    6 Paradigm { paradigm: enums::Paradigm, name: StringId, class: ParadigmClass }
    /// A fact about a paradigm.
    7 ParadigmProperty {
        paradigm: enums::Paradigm, property: enums::ParadigmProperty, value: Value,
    }
    /// An I/O library; `identification` is a fixed word such as `POSIX`.
    8 IoParadigm {
        id: IoParadigmId, identification: StringId, name: StringId, class: IoParadigmClass,
        flags: IoParadigmFlag, properties: Vec<(IoParadigmProperty, Value)>,
    }
    /// A string. U+FFFD replaces a NUL when written, and bytes that are not UTF-8 when read.
    10 String { id: StringId, text: std::string::String }
    /// Something that events can carry in their attribute list.
    11 Attribute {
        id: AttributeId, name: StringId, value_type: Type,
        description: StringId = StringId::UNDEFINED,
    }
    /// A part of the machine, such as a rack or a node; `class` names the kind of part.
    12 SystemTreeNode {
        id: SystemTreeNodeId, name: StringId, class: StringId, parent: SystemTreeNodeId,
    }
    /// A process, or an accelerator context that the process `creator` made.
    13 LocationGroup {
        id: LocationGroupId, name: StringId, kind: LocationGroupType, parent: SystemTreeNodeId,
        creator: LocationGroupId = LocationGroupId::UNDEFINED,
    }
    /// A thread or another stream of events; `events` is how many it has.
    14 Location {
        id: LocationId, name: StringId, kind: LocationType, events: u64, group: LocationGroupId,
    }
    /// A piece of code. `canonical_name` is its symbol; a line of 0 is unknown.
    15 Region {
        id: RegionId, name: StringId, description: StringId,
        [old: u8 = legacy::region_kind(*role, *paradigm, *flags)]
        file: StringId, begin_line: u32, end_line: u32,
        canonical_name: StringId = name,
        role: RegionRole = legacy::region(old).0,
        paradigm: enums::Paradigm = legacy::region(old).1,
        flags: RegionFlag = legacy::region(old).2,
    }
    /// A place where one region calls another. OTF2 2.0 gave it up.
    16 Callsite { id: CallsiteId, file: StringId, line: u32, entered: RegionId, left: RegionId }
    /// A node of the call tree.
    17 Callpath { id: CallpathId, parent: CallpathId, region: RegionId }
    /// A set of ids. The members of a `COMM_GROUP` are indices into the `COMM_LOCATIONS` group
    /// of the same paradigm, in the order of their ranks.
    18 Group {
        id: GroupId, name: StringId,
        [old: u8 = legacy::group_kind(*kind, *paradigm, *flags)]
        members: Vec<u64>,
        kind: GroupType = legacy::group(old).0,
        paradigm: enums::Paradigm = legacy::group(old).1,
        flags: GroupFlag = GroupFlag::NONE,
    }
    /// A measured quantity. A value times `base` to the power of `exponent` is in `unit`.
    19 MetricMember {
        id: MetricMemberId, name: StringId, description: StringId, kind: MetricType,
        mode: MetricMode, value_type: Type, base: Base, exponent: i64, unit: StringId,
    }
    /// Up to 255 quantities that are recorded in one event.
    20 MetricClass {
        id: MetricId, members: Vec<MetricMemberId>, occurrence: MetricOccurrence,
        recorder_kind: RecorderKind = RecorderKind::UNKNOWN,
    }
    /// A metric class that `recorder` records on behalf of `scope`, an id of `scope_kind`.
    21 MetricInstance {
        id: MetricId, class: MetricId, recorder: LocationId, scope_kind: MetricScope, scope: u64,
    }
    /// A communicator, a thread team or a thread contingent.
    22 Comm {
        id: CommId, name: StringId, group: GroupId, parent: CommId,
        flags: CommFlag = CommFlag::NONE,
    }
    /// A parameter of regions.
    23 Parameter { id: ParameterId, name: StringId, kind: ParameterType }
    /// A window for remote memory access.
    24 RmaWin {
        id: RmaWinId, name: StringId, comm: CommId,
        flags: RmaWinFlag = RmaWinFlag::CREATE_DESTROY_EVENTS,
    }
    /// States that `recorder` records `metric`.
    25 MetricClassRecorder { metric: MetricId, recorder: LocationId }
    /// A named fact about a system tree node.
    26 SystemTreeNodeProperty {
        node: SystemTreeNodeId, name: StringId,
        [old: StringId = legacy::string(*value)] value: Value = old.into(),
    }
    /// The level of hardware that a system tree node stands for.
    27 SystemTreeNodeDomain { node: SystemTreeNodeId, domain: SystemTreeDomain }
    /// A named fact about a location group.
    28 LocationGroupProperty {
        group: LocationGroupId, name: StringId,
        [old: StringId = legacy::string(*value)] value: Value = old.into(),
    }
    /// A named fact about a location.
    29 LocationProperty {
        location: LocationId, name: StringId,
        [old: StringId = legacy::string(*value)] value: Value = old.into(),
    }
    /// One axis of a Cartesian topology.
    30 CartDimension { id: CartDimensionId, name: StringId, size: u32, periodic: CartPeriodicity }
    /// A grid over the ranks of `comm`.
    31 CartTopology {
        id: CartTopologyId, name: StringId, comm: CommId, dimensions: Vec<CartDimensionId>,
    }
    /// Where a rank lies in a grid.
    32 CartCoordinate { topology: CartTopologyId, rank: u32, coordinates: Vec<u32> }
    /// A line of source code.
    33 SourceCodeLocation { id: SourceCodeLocationId, file: StringId, line: u32 }
    /// A stack frame: `region`, stopped at `source`, called from `parent`.
    34 CallingContext {
        id: CallingContextId, region: RegionId, source: SourceCodeLocationId,
        parent: CallingContextId,
    }
    /// A named fact about a calling context.
    35 CallingContextProperty { context: CallingContextId, name: StringId, value: Value }
    /// A source of samples, one every `period` times `base` to the power of `exponent`.
    36 InterruptGenerator {
        id: InterruptGeneratorId, name: StringId, mode: InterruptGeneratorMode, base: Base,
        exponent: i64, period: u64,
    }
    /// A named fact about a file or directory.
    37 IoFileProperty { file: IoFileId, name: StringId, value: Value }
    /// A file, whose name is valid throughout `scope`.
    38 IoRegularFile { id: IoFileId, name: StringId, scope: SystemTreeNodeId }
    /// A directory, whose name is valid throughout `scope`.
    39 IoDirectory { id: IoFileId, name: StringId, scope: SystemTreeNodeId }
    /// An open file. `parent` is the handle of a higher I/O library that opened it.
    40 IoHandle {
        id: IoHandleId, name: StringId, file: IoFileId, paradigm: IoParadigmId,
        flags: IoHandleFlag, comm: CommId, parent: IoHandleId,
    }
    /// The state of a handle that was open before recording began.
    41 IoPreCreatedHandleState {
        handle: IoHandleId, mode: IoAccessMode, status_flags: IoStatusFlag,
    }
    /// The value that a parameter has on a call path.
    42 CallpathParameter { callpath: CallpathId, parameter: ParameterId, value: Value }
    /// A communicator between two groups, made by way of `common`.
    43 InterComm {
        id: CommId, name: StringId, group_a: GroupId, group_b: GroupId, common: CommId,
        flags: CommFlag,
    }
}

records! {
    /// A definition that holds for one location.
    LocalDefinition,
    /// One of the kinds that are usually global, or an unknown one.
    else Other(Definition);

    /// Translates the location's own ids of one kind into global ids.
    5 MappingTable { kind: MappingType, map: IdMap }
    /// At `time` on its own clock, the location was `offset` ticks behind the global clock.
    ///
    /// Readers interpolate between these, so one alone has no effect.
    6 ClockOffset { time: u64 as RawTime, offset: i64, deviation: f64 }
}

impl Definition {
    /// The id that the record defines, if it defines one.
    #[inline]
    pub fn id(&self) -> Option<Reference> {
        self.reference_in("id")
    }

    #[inline]
    pub(crate) fn reference_in(&self, wanted: &str) -> Option<Reference> {
        let mut found = None;
        self.fields(|name, field| {
            if name == wanted {
                found = field.reference();
            }
        });
        found
    }
}

impl From<Definition> for LocalDefinition {
    #[inline]
    fn from(definition: Definition) -> Self {
        Self::Other(definition)
    }
}

impl Get for (IoParadigmProperty, Value) {
    fn get(input: &mut Input<'_>) -> Self {
        (Get::get(input), Get::get(input))
    }
}

impl Put for (IoParadigmProperty, Value) {
    fn put(&self, output: &mut Output<'_>) {
        self.0.put(output);
        self.1.put(output);
    }

    fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
        visitor(name, Field::List(2));
        self.0.show(name, visitor);
        self.1.show(name, visitor);
    }
}

impl Element for (IoParadigmProperty, Value) {
    const BYTE_COUNT: bool = true;
}
