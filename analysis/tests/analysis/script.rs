//! Small traces from a line of text per thread. A tick is a second.

use partitur_analysis::replay::Replayed;
use partitur_analysis::summary::Summary;
use partitur_otf2::*;
use tempfile::TempDir;

/// A thread's events, as words `TIME:EVENT`. Regions are single letters.
///
/// | Word | Event |
/// |---|---|
/// | `+a`, `-a` | Enter, Leave |
/// | `{0`, `}0` | begin and end of team 0 (all threads) or team 1 (all but the first) |
/// | `t3`, `T3` | switch to, and completion of, task 3; task 0 is the implicit one |
/// | `f9` | buffer flush until 9 |
/// | `c7` | the counter `cycles` reads 7, and `instructions` twice that |
/// | `w7` | 7 bytes are written |
/// | `l7` | the level `heat` reads -7 |
/// | `begin-p` | ProgramBegin of a program named like the region `p` |
/// | `begin`, `end`, `off`, `on` | ProgramBegin, ProgramEnd, MeasurementOnOff |
pub fn trace(threads: &[&str]) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let mut archive = ArchiveWriter::create(Layout::new(directory.path(), "traces")).unwrap();
    define(&mut archive, threads.len() as u64).unwrap();
    let [app, p] = ["/bin/app", "/bin/p"].map(|name| archive.string(name).unwrap());
    for (id, script) in (0..).map(LocationId).zip(threads) {
        let mut writer = archive.events(id).unwrap();
        for (time, word) in script
            .split_whitespace()
            .map(|word| word.split_once(':').unwrap())
        {
            let program = if word == "begin-p" { p } else { app };
            write(&mut writer, time.parse().unwrap(), word, program).unwrap();
        }
        let events = writer.close().unwrap();
        archive
            .define(def::Location {
                id,
                events,
                ..Default::default()
            })
            .unwrap();
    }
    archive.close().unwrap();
    directory
}

fn define(archive: &mut ArchiveWriter, threads: u64) -> Result<()> {
    archive.define(def::ClockProperties {
        ticks_per_second: 1,
        ..Default::default()
    })?;
    for (id, letter) in (0..).map(RegionId).zip('a'..='y') {
        let name = archive.string(&letter.to_string())?;
        archive.define(def::Region {
            id,
            name,
            ..Default::default()
        })?;
    }
    let kinds = [
        GroupType::COMM_LOCATIONS,
        GroupType::COMM_GROUP,
        GroupType::COMM_GROUP,
    ];
    for ((id, kind), first) in (0..).map(GroupId).zip(kinds).zip([0, 0, 1]) {
        let (members, paradigm) = ((first..threads).collect(), Paradigm::OPENMP);
        archive.define(def::Group {
            id,
            members,
            kind,
            paradigm,
            ..Default::default()
        })?;
    }
    for team in 0..2 {
        archive.define(def::Comm {
            id: CommId(team),
            group: GroupId(team + 1),
            ..Default::default()
        })?;
    }
    let members = vec![MetricMemberId(0), MetricMemberId(1)];
    for (&id, name) in members.iter().zip(["cpu-cycles", "instructions"]) {
        let name = archive.string(name)?;
        archive.define(def::MetricMember {
            id,
            name,
            value_type: Type::UINT64,
            ..Default::default()
        })?;
    }
    archive.define(def::MetricClass {
        id: MetricId(0),
        members,
        ..Default::default()
    })?;
    let (id, name) = (MetricMemberId(2), archive.string("heat")?);
    archive.define(def::MetricMember {
        id,
        name,
        mode: MetricMode::ABSOLUTE_POINT,
        value_type: Type::INT64,
        ..Default::default()
    })?;
    archive.define(def::MetricClass {
        id: MetricId(1),
        members: vec![id],
        ..Default::default()
    })?;
    archive
        .properties_mut()
        .set("PARTITUR::ESTIMATED::CPU_CYCLES", "true")?;
    Ok(())
}

fn write(writer: &mut EventWriter, time: u64, word: &str, program: StringId) -> Result<()> {
    let region = || RegionId((word.as_bytes()[1] - b'a').into());
    let number: u32 = word[1..].parse().unwrap_or(0);
    let (team, creator, generation) = (CommId(0), 0, number);
    let values = [1, 2].map(|factor| MetricValue {
        value_type: Type::UINT64,
        bits: factor * u64::from(number),
    });
    let level = [MetricValue {
        value_type: Type::INT64,
        bits: (-i64::from(number)).cast_unsigned(),
    }];
    let (handle, bytes, matching) = (IoHandleId(0), number.into(), 0);
    let event = match (word, word.as_bytes()[0]) {
        ("begin" | "begin-p", _) => Event::ProgramBegin {
            name: program,
            arguments: &[],
        },
        ("end", _) => Event::ProgramEnd { exit_status: 0 },
        ("off", _) => Event::MeasurementOnOff {
            mode: MeasurementMode::OFF,
        },
        ("on", _) => Event::MeasurementOnOff {
            mode: MeasurementMode::ON,
        },
        (_, b'+') => Event::Enter { region: region() },
        (_, b'-') => Event::Leave { region: region() },
        (_, b'{') => Event::ThreadTeamBegin {
            team: CommId(number),
        },
        (_, b'}') => Event::ThreadTeamEnd {
            team: CommId(number),
        },
        (_, b't') => Event::ThreadTaskSwitch {
            team,
            creator,
            generation,
        },
        (_, b'T') => Event::ThreadTaskComplete {
            team,
            creator,
            generation,
        },
        (_, b'f') => Event::BufferFlush {
            stop_time: number.into(),
        },
        (_, b'c') => Event::Metric {
            metric: MetricId(0),
            values: &values,
        },
        (_, b'l') => Event::Metric {
            metric: MetricId(1),
            values: &level,
        },
        (_, b'w') => {
            let (mode, flags) = (IoOperationMode::WRITE, IoOperationFlag::NONE);
            writer.write(
                time,
                Event::IoOperationBegin {
                    handle,
                    mode,
                    flags,
                    bytes: 99,
                    matching,
                },
            )?;
            Event::IoOperationComplete {
                handle,
                bytes,
                matching,
            }
        }
        _ => panic!("{word}"),
    };
    writer.write(time, event)
}

/// The summary of a trace, and the names of its call paths and regions.
pub struct Outcome {
    pub summary: Summary,
    pub paths: Vec<String>,
    pub regions: Vec<String>,
}

impl Outcome {
    pub fn of(threads: &[&str]) -> Self {
        Self::at(trace(threads).path())
    }

    pub fn at(trace: &std::path::Path) -> Self {
        Self::from(
            &Replayed::of(&Archive::open(trace).unwrap())
                .unwrap()
                .to_reader()
                .unwrap(),
        )
    }

    pub fn from(profile: &partitur_cube::Reader) -> Self {
        let (summary, definitions) = (Summary::of(profile).unwrap(), profile.definitions());
        let name = |region: usize| definitions.regions[region].name.clone();
        let paths = summary
            .call_paths
            .iter()
            .map(|path| name(definitions.call_nodes[path.node].region));
        let regions = summary.regions.iter().map(|entry| name(entry.region));
        Self {
            paths: paths.collect(),
            regions: regions.collect(),
            summary,
        }
    }

    /// Each call path as `NAME VISITS×TOTAL`, with a dot per level in front.
    pub fn tree(&self) -> String {
        let lines = self
            .summary
            .call_paths
            .iter()
            .zip(&self.paths)
            .map(|(path, name)| {
                let times = path.costs.times;
                format!(
                    "{}{name} {}×{}",
                    ".".repeat(path.depth),
                    times.visits,
                    times.total
                )
            });
        lines.collect::<Vec<_>>().join(" ")
    }

    pub fn region(&self, name: &str) -> &partitur_analysis::summary::Costs {
        &self.summary.regions[self
            .regions
            .iter()
            .position(|region| region == name)
            .unwrap()]
        .costs
    }

    pub fn warnings(&self) -> Vec<(&str, u64)> {
        self.summary
            .warnings
            .iter()
            .map(|w| (&*w.kind, w.count.unwrap()))
            .collect()
    }
}
