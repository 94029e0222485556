//! `partitur check` beside `otf2-print --silent`, which only reads: whole processes, on traces
//! with mapping tables and clock offsets as Score-P writes them. The last row is OTF 1, beside
//! `otfprint --silent`.

use std::error::Error;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use fastrand::Rng;
use partitur_benches::{children_cpu_time, median};
use partitur_otf2::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const EVENTS: u64 = 10_000_000;
const RUNS: usize = 5;
const REGIONS: u32 = 300;
const WORLD: CommId = CommId(0);
const LAST_TIME: u64 = 1 << 42;

#[derive(Clone, Copy, PartialEq)]
enum Work {
    /// Random nested calls.
    Calls,
    /// Two counters at each Enter and Leave, and MPI in every innermost call.
    Mix,
    /// Threads of one process, with a lock in every innermost call.
    Locks,
}

struct Player {
    writer: EventWriter,
    work: Work,
    ranks: u32,
    random: Rng,
    time: u64,
    /// Counts the innermost calls.
    turn: u64,
}

impl Player {
    fn write(&mut self, event: Event<'_>) -> Result<()> {
        self.time += self.random.u64(100..250_000);
        if self.work == Work::Mix && matches!(event, Event::Enter { .. } | Event::Leave { .. }) {
            let values = &[(self.time / 3).into(), (self.time / 900).into()];
            self.writer.write(
                self.time,
                Event::Metric {
                    metric: MetricId(0),
                    values,
                },
            )?;
        }
        Ok(self.writer.write(self.time, event)?)
    }

    /// Two non-blocking exchanges and a blocking one, then a reduction, in random steps.
    fn communicate(&mut self) -> Result<()> {
        let (comm, tag, bytes) = (WORLD, 7, self.random.u64(..100_000));
        let (sender, receiver) = (self.random.u32(..self.ranks), self.random.u32(..self.ranks));
        let (step, first) = (self.turn % 11, self.turn / 11 * 4);
        let request = first + step % 4;
        let event = match step {
            0 | 1 => Event::MpiIrecvRequest { request },
            2 | 3 => Event::MpiIsend {
                receiver,
                comm,
                tag,
                bytes,
                request,
            },
            4 | 5 => Event::MpiIrecv {
                sender,
                comm,
                tag,
                bytes,
                request,
            },
            6 | 7 => Event::MpiIsendComplete { request },
            8 => Event::MpiSend {
                receiver,
                comm,
                tag,
                bytes,
            },
            9 => Event::MpiRecv {
                sender,
                comm,
                tag,
                bytes,
            },
            _ => {
                self.write(Event::MpiCollectiveBegin)?;
                let (op, root) = (CollectiveOp::ALLREDUCE, CollectiveRoot::NONE);
                Event::MpiCollectiveEnd {
                    op,
                    comm,
                    root,
                    sent: bytes,
                    received: bytes,
                }
            }
        };
        self.write(event)
    }

    fn innermost(&mut self) -> Result<()> {
        let (paradigm, lock, order) = (
            Paradigm::PTHREAD,
            self.writer.location().0 as u32,
            self.turn as u32,
        );
        match self.work {
            Work::Calls => {}
            Work::Mix => self.communicate()?,
            Work::Locks => {
                self.write(Event::ThreadAcquireLock {
                    paradigm,
                    lock,
                    order,
                })?;
                self.write(Event::ThreadReleaseLock {
                    paradigm,
                    lock,
                    order,
                })?;
            }
        }
        self.turn += 1;
        Ok(())
    }

    fn play(mut self, events: u64) -> Result<u64> {
        let (mut stack, mut is_innermost) = (Vec::new(), false);
        while self.writer.events() < events {
            match stack.pop_if(|_| self.random.bool()) {
                Some(region) => {
                    if std::mem::take(&mut is_innermost) {
                        self.innermost()?;
                    }
                    self.write(Event::Leave { region })?;
                }
                None => {
                    let region = RegionId(self.random.u32(..REGIONS));
                    stack.push(region);
                    is_innermost = true;
                    self.write(Event::Enter { region })?;
                }
            }
        }
        while let Some(region) = stack.pop() {
            self.write(Event::Leave { region })?;
        }
        Ok(self.writer.close()?)
    }
}

fn write_otf2(directory: &Path, work: Work, locations: u32, events: u64) -> Result<PathBuf> {
    let layout = Layout::new(directory, "traces");
    let options = ArchiveWriter::options().definition_chunk_size(*CHUNK_SIZES.start());
    let mut archive = options.create(layout.clone())?;
    archive.define(def::ClockProperties {
        ticks_per_second: 2_500_000_000,
        trace_length: LAST_TIME,
        ..Default::default()
    })?;
    let name = archive.string("name")?;
    for id in 0..locations {
        let (location, group) = (
            LocationId(id.into()),
            LocationGroupId(if work == Work::Locks { 0 } else { id }),
        );
        let (writer, random) = (archive.events(location)?, Rng::with_seed(location.0));
        let events = Player {
            writer,
            work,
            ranks: locations,
            random,
            time: 0,
            turn: 0,
        }
        .play(events / u64::from(locations))?;
        let mut local = archive.local_definitions(location)?;
        let map = IdMap::Dense((0..REGIONS.into()).rev().collect());
        local.write(def::MappingTable {
            kind: MappingType::REGION,
            map,
        })?;
        for (time, offset) in [(0, 500), (LAST_TIME, 9_000_000)] {
            local.write(def::ClockOffset {
                time,
                offset,
                deviation: 0.0,
            })?;
        }
        local.close()?;
        if group.0 == id {
            archive.define(def::LocationGroup {
                id: group,
                name,
                kind: LocationGroupType::PROCESS,
                ..Default::default()
            })?;
        }
        archive.define(def::Location {
            id: location,
            name,
            kind: LocationType::CPU_THREAD,
            events,
            group,
        })?;
    }
    for id in (0..REGIONS).map(RegionId) {
        archive.define(def::Region {
            id,
            name,
            canonical_name: name,
            ..Default::default()
        })?;
    }
    for (id, kind) in [(0, GroupType::COMM_LOCATIONS), (1, GroupType::COMM_GROUP)] {
        let members = (0..locations.into()).collect();
        archive.define(def::Group {
            id: GroupId(id),
            name,
            members,
            kind,
            paradigm: Paradigm::MPI,
            ..Default::default()
        })?;
        archive.define(def::MetricMember {
            id: MetricMemberId(id),
            name,
            value_type: Type::UINT64,
            ..Default::default()
        })?;
    }
    archive.define(def::Comm {
        id: WORLD,
        name,
        group: GroupId(1),
        ..Default::default()
    })?;
    let members = vec![MetricMemberId(0), MetricMemberId(1)];
    archive.define(def::MetricClass {
        id: MetricId(0),
        members,
        ..Default::default()
    })?;
    archive.close()?;
    Ok(layout.anchor())
}

fn write_otf(directory: &Path, events: u64) -> Result<PathBuf> {
    let functions = (1..=REGIONS).map(|id| format!("DF{id:x}G0NM\"name\"\n"));
    fs::write(
        directory.join("old.0.def"),
        "DP1NM\"name\"\n".to_owned() + &functions.collect::<String>(),
    )?;
    let mut file = BufWriter::new(File::create(directory.join("old.1.events"))?);
    let (mut random, mut time) = (Rng::with_seed(1), 0);
    for _ in 0..events / 2 {
        let function = random.u32(1..=REGIONS);
        for keyword in ["E", "L"] {
            time += random.u64(100..250_000);
            writeln!(file, "{time:x}\n*1\n{keyword}{function:x}")?;
        }
    }
    file.flush()?;
    fs::write(directory.join("old.otf"), "1:1\n")?;
    Ok(directory.join("old.otf"))
}

/// CPU and wall seconds.
fn time(command: &mut Command) -> Result<[f64; 2]> {
    let (cpu, wall) = (children_cpu_time(), Instant::now());
    let output = command.output()?;
    if !output.status.success() {
        return Err(format!("{command:?} failed: {output:?}").into());
    }
    Ok([children_cpu_time() - cpu, wall.elapsed()].map(|spent| spent.as_secs_f64()))
}

fn compare(label: &str, events: u64, partitur: &Path, peer: &str, trace: &Path) -> Result<()> {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let theirs = time(Command::new(peer).arg("--silent").arg(trace))?;
        runs.push([
            theirs,
            time(Command::new(partitur).arg("check").arg(trace))?,
        ]);
    }
    print!("{label:<32}");
    for clock in 0..2 {
        let [theirs, ours] = [0, 1]
            .map(|side| median(runs.iter().map(|run| run[side][clock])) * 1e9 / events as f64);
        print!("{theirs:>10.1}{ours:>10.1}{:>7.1}x", theirs / ours);
    }
    println!();
    Ok(())
}

fn main() -> Result<()> {
    let prefix =
        std::env::var_os("PARTITUR_PREFIX").ok_or("run this through `cargo xtask bench check`")?;
    let partitur = Path::new(&prefix).join("bin/partitur");
    println!(
        "{:<32}{:>28}{:>28}",
        "ns per event", "CPU: peer, partitur, ratio", "wall: peer, partitur, ratio"
    );
    for (label, work, locations, events) in [
        ("calls, 1 location", Work::Calls, 1, EVENTS),
        ("calls, 64 locations", Work::Calls, 64, EVENTS),
        ("calls, 1000 locations", Work::Calls, 1000, EVENTS),
        ("MPI and metrics, 1 location", Work::Mix, 1, EVENTS),
        ("MPI and metrics, 64 locations", Work::Mix, 64, EVENTS),
        ("locks, 8 threads", Work::Locks, 8, EVENTS),
        ("a small trace, 4 locations", Work::Mix, 4, 10_000),
    ] {
        let directory = tempfile::tempdir()?;
        let anchor = write_otf2(directory.path(), work, locations, events)?;
        compare(label, events, &partitur, "otf2-print", &anchor)?;
    }
    let directory = tempfile::tempdir()?;
    compare(
        "OTF 1 calls, 1 process",
        EVENTS,
        &partitur,
        "otfprint",
        &write_otf(directory.path(), EVENTS)?,
    )
}
