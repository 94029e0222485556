//! A small archive with a definition of everything, to plant faults in.

use partitur_analysis::check::{Place, Report, Rule, Severity, check};
use partitur_otf2::*;
use tempfile::TempDir;

/// The main thread of process 0.
pub const MAIN: LocationId = LocationId(0);
/// The only thread of process 1.
pub const PEER: LocationId = LocationId(1);
/// The second thread of process 0.
pub const WORKER: LocationId = LocationId(2);

pub const WORLD: CommId = CommId(0);
/// Of `MAIN` and `WORKER`.
pub const TEAM: CommId = CommId(1);
/// Has create and destroy events.
pub const SPLIT: CommId = CommId(2);
/// Has create and destroy events, unlike `RmaWinId(1)`.
pub const WINDOW: RmaWinId = RmaWinId(0);
pub const STATIC_WINDOW: RmaWinId = RmaWinId(1);
pub const FILE: IoHandleId = IoHandleId(0);
pub const COPY: IoHandleId = IoHandleId(1);
pub const STDOUT: IoHandleId = IoHandleId(2);
pub const ALL_FILES: IoHandleId = IoHandleId(3);
pub const SHARED_FILE: IoHandleId = IoHandleId(4);
pub const STRICT: MetricId = MetricId(0);
pub const FREE: MetricId = MetricId(1);
/// An instance that `PEER` records.
pub const INSTANCE: MetricId = MetricId(2);
pub const NAME: StringId = StringId(0);

pub type Timed = (u64, Event<'static>);

/// The definitions other than those of locations, which go in after the first five.
#[rustfmt::skip]
fn definitions() -> Vec<Definition> {
    let name = NAME;
    let process = |id| def::LocationGroup { id: LocationGroupId(id), name, kind: LocationGroupType::PROCESS, parent: SystemTreeNodeId(0), ..Default::default() }.into();
    let region = |id| def::Region { id: RegionId(id), name, canonical_name: name, ..Default::default() }.into();
    let group = |id, kind, paradigm, members: [u64; 2]| def::Group { id: GroupId(id), name, kind, paradigm, members: members.into(), flags: GroupFlag::NONE }.into();
    let comm = |id, group, flags| def::Comm { id, name, group: GroupId(group), flags, ..Default::default() }.into();
    let class = |id, occurrence| def::MetricClass { id, members: vec![MetricMemberId(0)], occurrence, ..Default::default() }.into();
    let parameter = |kind: ParameterType| def::Parameter { id: ParameterId(kind.0.into()), name, kind }.into();
    let context = |id, region, parent| def::CallingContext { id: CallingContextId(id), region: RegionId(region), parent: CallingContextId(parent), ..Default::default() }.into();
    let handle = |id, flags, comm| def::IoHandle { id, name, file: IoFileId(0), paradigm: IoParadigmId(0), flags, comm, ..Default::default() }.into();
    vec![
        def::ClockProperties { ticks_per_second: 1000, global_offset: 1, trace_length: 10_000, epoch_nanoseconds: u64::MAX }.into(),
        def::String { id: name, text: "x".into() }.into(),
        def::SystemTreeNode { id: SystemTreeNodeId(0), name, class: name, ..Default::default() }.into(),
        process(0), process(1),
        region(0), region(1), region(2),
        def::Attribute { id: AttributeId(0), name, value_type: Type::UINT64, description: name }.into(),
        def::Attribute { id: AttributeId(1), name, value_type: Type::REGION, description: name }.into(),
        group(0, GroupType::COMM_LOCATIONS, Paradigm::MPI, [MAIN.0, PEER.0]),
        group(1, GroupType::COMM_GROUP, Paradigm::MPI, [0, 1]),
        group(2, GroupType::COMM_LOCATIONS, Paradigm::OPENMP, [MAIN.0, WORKER.0]),
        group(3, GroupType::COMM_GROUP, Paradigm::OPENMP, [0, 1]),
        comm(WORLD, 1, CommFlag::NONE), comm(TEAM, 3, CommFlag::NONE), comm(SPLIT, 1, CommFlag::CREATE_DESTROY_EVENTS),
        def::RmaWin { id: WINDOW, name, comm: WORLD, flags: RmaWinFlag::CREATE_DESTROY_EVENTS }.into(),
        def::RmaWin { id: STATIC_WINDOW, name, comm: WORLD, flags: RmaWinFlag::NONE }.into(),
        def::MetricMember { id: MetricMemberId(0), name, value_type: Type::UINT64, ..Default::default() }.into(),
        class(STRICT, MetricOccurrence::SYNCHRONOUS_STRICT), class(FREE, MetricOccurrence::ASYNCHRONOUS),
        def::MetricInstance { id: INSTANCE, class: FREE, recorder: PEER, scope_kind: MetricScope::LOCATION_GROUP, scope: 1 }.into(),
        parameter(ParameterType::STRING), parameter(ParameterType::INT64), parameter(ParameterType::UINT64),
        // 0 calls 1 calls 2; 3 is 1 at another line; 4 is another root, which calls 5.
        context(0, 0, u32::MAX), context(1, 1, 0), context(2, 2, 1), context(3, 1, 0), context(4, 2, u32::MAX), context(5, 1, 4),
        def::InterruptGenerator { id: InterruptGeneratorId(0), name, ..Default::default() }.into(),
        def::IoParadigm { id: IoParadigmId(0), identification: name, name, ..Default::default() }.into(),
        def::IoRegularFile { id: IoFileId(0), name, scope: SystemTreeNodeId(0) }.into(),
        handle(FILE, IoHandleFlag::NONE, CommId::UNDEFINED), handle(COPY, IoHandleFlag::NONE, CommId::UNDEFINED),
        handle(STDOUT, IoHandleFlag::PRE_CREATED, CommId::UNDEFINED), handle(ALL_FILES, IoHandleFlag::ALL_PROXY, CommId::UNDEFINED),
        handle(SHARED_FILE, IoHandleFlag::NONE, WORLD),
    ]
}

pub struct Fixture {
    pub directory: TempDir,
    pub archive: ArchiveWriter,
    /// The locations are definitions 5 to 7, counted from 0.
    pub definitions: Vec<Definition>,
}

impl Fixture {
    pub fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let archive = ArchiveWriter::create(Layout::new(directory.path(), "traces")).unwrap();
        let locations = [(MAIN, 0), (PEER, 1), (WORKER, 0)].map(|(id, group)| {
            let (kind, group) = (LocationType::CPU_THREAD, LocationGroupId(group));
            def::Location {
                id,
                name: NAME,
                kind,
                events: 0,
                group,
            }
            .into()
        });
        let mut definitions = definitions();
        definitions.splice(5..5, locations);
        Self {
            directory,
            archive,
            definitions,
        }
    }

    pub fn location(&mut self, id: LocationId) -> &mut def::Location {
        match &mut self.definitions[5 + id.0 as usize] {
            Definition::Location(location) => location,
            other => panic!("{other:?}"),
        }
    }

    pub fn write(mut self, id: LocationId, write: impl FnOnce(&mut EventWriter)) -> Self {
        let mut writer = self.archive.events(id).unwrap();
        write(&mut writer);
        self.location(id).events = writer.close().unwrap();
        self
    }

    pub fn timed(self, id: LocationId, events: &[Timed]) -> Self {
        self.write(id, |writer| {
            events
                .iter()
                .for_each(|&(time, event)| writer.write(time, event).unwrap())
        })
    }

    /// At the times 10, 20, ...
    pub fn on(self, id: LocationId, events: &[Event<'static>]) -> Self {
        self.timed(
            id,
            &(1..)
                .map(|step| 10 * step)
                .zip(events.iter().copied())
                .collect::<Vec<_>>(),
        )
    }

    /// Orders `WORLD` so that the messages of `location` to rank 1 go to itself.
    pub fn with_rank_1(mut self, location: LocationId) -> Self {
        for definition in &mut self.definitions {
            if let Definition::Group(group) = definition
                && group.id == GroupId(1)
                && location == MAIN
            {
                group.members.reverse();
            }
        }
        self
    }

    pub fn with(mut self, definition: impl Into<Definition>) -> Self {
        self.definitions.push(definition.into());
        self
    }

    pub fn close(mut self) -> Written {
        self.definitions
            .into_iter()
            .for_each(|record| self.archive.define(record).unwrap());
        Written {
            archive: self.archive.into_reader().unwrap(),
            directory: self.directory,
        }
    }

    pub fn found(self) -> Vec<String> {
        self.close().found()
    }
}

pub struct Written {
    pub directory: TempDir,
    pub archive: Archive,
}

impl Written {
    pub fn report(&self) -> Report {
        check(&Archive::open(self.directory.path()).unwrap())
    }

    pub fn found(&self) -> Vec<String> {
        summary(&self.report())
    }

    pub fn edit(&self, file: &str, edit: impl FnOnce(&mut Vec<u8>)) {
        let path = self.directory.path().join(file);
        let mut bytes = std::fs::read(&path).unwrap();
        edit(&mut bytes);
        std::fs::write(path, bytes).unwrap();
    }

    pub fn edit_anchor(&self, edit: impl FnOnce(&mut Anchor)) {
        let mut anchor = self.archive.anchor().clone();
        edit(&mut anchor);
        self.edit("traces.otf2", |bytes| *bytes = anchor.encode().unwrap());
    }
}

/// Each rule as `name location:event xCOUNT`, with `?` before a fault that counts as a remark.
pub fn summary(report: &Report) -> Vec<String> {
    let line = |rule: Rule, severity: Severity, place, count| {
        let excused = if severity == rule.severity() { "" } else { "?" };
        let place = match place {
            Place::Event(moment) => format!("{}:{}", moment.location, moment.number),
            Place::Snapshot(moment) => format!("snapshot record {}", moment.number),
            other => other.to_string(),
        };
        let times = if count > 1 {
            format!(" x{count}")
        } else {
            String::new()
        };
        format!("{excused}{rule} {place}{times}")
    };
    let tallies = report.findings.tallies();
    tallies
        .map(|tally| {
            line(
                tally.rule,
                tally.severity,
                tally.examples[0].place,
                tally.count,
            )
        })
        .collect()
}

/// Checks the findings for `events` on a thread that is alone in its process, and on one that is not.
#[track_caller]
pub fn expect(events: &[Event<'static>], expected: &[&str]) {
    for location in [MAIN, PEER] {
        let found = Fixture::new()
            .with_rank_1(location)
            .on(location, events)
            .found();
        let found: Vec<_> = found
            .iter()
            .map(|line| line.replace(&format!(" {location}:"), " "))
            .collect();
        assert_eq!(found, expected, "{events:?}");
    }
}

pub const NOTHING: [&str; 0] = [];
