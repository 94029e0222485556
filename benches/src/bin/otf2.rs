//! `partitur-otf2` beside libotf2: CPU time per event, system time included.
//!
//! Both sides play one script of events, and read the same files, which libotf2 wrote. Checksums
//! prove that they see the same events in the same order. Arguments select the rows that hold them.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use partitur_benches::{cpu_time, median};
use partitur_otf2::{
    Archive, ArchiveWriter, CollectiveOp, CollectiveRoot, CommId, Event, EventWriter, IdMap,
    Layout, LocalDefinitionWriter, LocationId, MappingType, MetricId, Record, RegionId, def,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const EVENTS: u64 = 10_000_000;
const RUNS: usize = 3;
const STEPS: usize = 1 << 14;
const REGIONS: u16 = 300;

/// Numbered as in `peers/otf2.c`.
#[derive(Clone, Copy)]
enum Kind {
    Enter,
    Leave,
    Send,
    Recv,
    Isend,
    IsendComplete,
    CollectiveEnd,
    Metric,
}

#[derive(Clone, Copy)]
struct Step {
    kind: Kind,
    delay: u8,
    id: u16,
}

type Script = [Step; STEPS];

/// Random nested calls that repeat after `period` events. In the mix,
/// a Metric precedes each Enter and Leave, as it does when
/// counters are on, and every innermost call holds an MPI event.
fn script(period: usize, is_mix: bool) -> Box<Script> {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut steps, mut stack) = (Vec::new(), Vec::new());
    while steps.len() < period {
        let (kind, id) = match stack.pop_if(|_| random.bool()) {
            Some(id) => (Kind::Leave, id),
            None => {
                let id = random.u16(..REGIONS);
                stack.push(id);
                (Kind::Enter, id)
            }
        };
        let delay = random.u8(1..);
        if !is_mix {
            steps.push(Step { kind, delay, id });
            continue;
        }
        if matches!(
            (steps.last(), kind),
            (
                Some(Step {
                    kind: Kind::Enter,
                    ..
                }),
                Kind::Leave
            )
        ) {
            let mpi = [
                Kind::Send,
                Kind::Recv,
                Kind::Isend,
                Kind::IsendComplete,
                Kind::CollectiveEnd,
            ];
            steps.push(Step {
                kind: mpi[random.usize(..mpi.len())],
                delay,
                id,
            });
        }
        steps.extend([
            Step {
                kind: Kind::Metric,
                delay,
                id,
            },
            Step { kind, delay: 0, id },
        ]);
    }
    Box::new(std::array::from_fn(|index| steps[index % period]))
}

fn write_location(writer: &mut EventWriter, script: &Script, events: u64) -> Result<()> {
    let (location, comm, tag) = (writer.location().0, CommId(1), 7);
    let mut time = location;
    for event in 0..events {
        let Step { kind, delay, id } = script[(event + location * 977) as usize % STEPS];
        let (id, bytes) = (u32::from(id), u64::from(id) * 64);
        time += u64::from(delay) * 1021;
        match kind {
            Kind::Enter => writer.enter(time, RegionId(id)),
            Kind::Leave => writer.leave(time, RegionId(id)),
            Kind::Send => writer.write(
                time,
                Event::MpiSend {
                    receiver: id,
                    comm,
                    tag,
                    bytes,
                },
            ),
            Kind::Recv => writer.write(
                time,
                Event::MpiRecv {
                    sender: id,
                    comm,
                    tag,
                    bytes,
                },
            ),
            Kind::Isend => writer.write(
                time,
                Event::MpiIsend {
                    receiver: id,
                    comm,
                    tag,
                    bytes,
                    request: event,
                },
            ),
            Kind::IsendComplete => writer.write(time, Event::MpiIsendComplete { request: event }),
            Kind::CollectiveEnd => writer.write(
                time,
                Event::MpiCollectiveEnd {
                    op: CollectiveOp::BCAST,
                    comm,
                    root: CollectiveRoot(0),
                    sent: bytes,
                    received: 8,
                },
            ),
            Kind::Metric => writer.write(
                time,
                Event::Metric {
                    metric: MetricId(0),
                    values: &[time, event, id.into()].map(Into::into),
                },
            ),
        }?;
    }
    Ok(())
}

fn write(directory: &Path, script: &Script, locations: u64) -> Result<u64> {
    let archive = ArchiveWriter::create(Layout::new(directory, "traces"))?;
    for location in 0..locations {
        let mut writer = archive.events(LocationId(location))?;
        write_location(&mut writer, script, EVENTS / locations)?;
        writer.close()?;
    }
    archive.close()?;
    Ok(0)
}

#[inline(always)]
fn add(checksum: &mut u64, record: Record<'_>) {
    let fields = match record.event {
        Event::Enter { region } | Event::Leave { region } => region.0.into(),
        Event::MpiSend {
            receiver: peer,
            bytes,
            ..
        }
        | Event::MpiRecv {
            sender: peer,
            bytes,
            ..
        }
        | Event::MpiIsend {
            receiver: peer,
            bytes,
            ..
        } => u64::from(peer) + bytes,
        Event::MpiIsendComplete { request } => request,
        Event::MpiCollectiveEnd { sent, .. } => sent,
        Event::Metric {
            values: [.., last], ..
        } => last.bits,
        _ => 0,
    };
    *checksum = checksum.rotate_left(1) ^ (record.time + fields);
}

fn read(directory: &Path) -> Result<u64> {
    let mut checksum = 0;
    Archive::open(directory)?
        .events(LocationId(0))?
        .for_each(|record| add(&mut checksum, record))?;
    Ok(checksum)
}

fn read_with_next(directory: &Path) -> Result<u64> {
    let (mut checksum, mut events) = (0, Archive::open(directory)?.events(LocationId(0))?);
    while let Some(record) = events.next()? {
        add(&mut checksum, record);
    }
    Ok(checksum)
}

fn merge(directory: &Path, locations: u64) -> Result<u64> {
    let (mut checksum, locations) = (0, Vec::from_iter((0..locations).map(LocationId)));
    Archive::open(directory)?
        .merged_events(&locations)
        .for_each(|record| add(&mut checksum, record))?;
    Ok(checksum)
}

/// Gives each location a table of regions and a drifting clock, as a parallel Score-P run has.
fn add_translation(directory: &Path, locations: u64) -> Result<()> {
    let archive = Archive::open(directory)?;
    for location in 0..locations {
        let chunk_size = archive.anchor().definition_chunk_size;
        let mut writer =
            LocalDefinitionWriter::create(archive.layout(), LocationId(location), chunk_size)?;
        let regions = (0..REGIONS.into()).map(|id| (id + location + 1) % u64::from(REGIONS));
        writer.write(def::MappingTable {
            kind: MappingType::REGION,
            map: IdMap::Dense(regions.collect()),
        })?;
        for (time, offset) in [(0, 500), (1 << 42, 9_000_000 + location as i64)] {
            writer.write(def::ClockOffset {
                time,
                offset,
                deviation: 0.0,
            })?;
        }
        writer.close()?;
    }
    Ok(())
}

struct Bench {
    peer: PathBuf,
    script: PathBuf,
    trace: PathBuf,
}

impl Bench {
    fn new(scratch: &Path) -> Result<Self> {
        let [peer, script, trace, source] =
            ["peer", "script", "trace", "peer.c"].map(|name| scratch.join(name));
        fs::write(&source, include_str!("../../peers/otf2.c"))?;
        let mut compiler = Command::new("cc");
        if !compiler
            .arg("-O2")
            .arg(source)
            .arg("-o")
            .arg(&peer)
            .arg("-lotf2")
            .status()?
            .success()
        {
            return Err("the peer needs libotf2 and its headers".into());
        }
        Ok(Self {
            peer,
            script,
            trace,
        })
    }

    /// The CPU nanoseconds and the checksum of libotf2.
    fn run_peer(&self, mode: &str, locations: u64) -> Result<(f64, u64)> {
        let mut command = Command::new(&self.peer);
        command
            .arg(mode)
            .arg(&self.trace)
            .arg(locations.to_string());
        if mode.starts_with("write") {
            self.remove_trace();
            command
                .arg((EVENTS / locations).to_string())
                .arg(&self.script);
        }
        let output = command.output()?;
        let text = String::from_utf8(output.stdout)?;
        let failure = || format!("libotf2: {}", String::from_utf8_lossy(&output.stderr));
        let (time, checksum) = text.trim().split_once(' ').ok_or_else(failure)?;
        Ok((time.parse()?, checksum.parse()?))
    }

    fn remove_trace(&self) {
        let _ = fs::remove_dir_all(&self.trace);
    }

    fn row(
        &self,
        work: &str,
        target: Option<u32>,
        (mode, locations): (&str, u64),
        ours: impl Fn(&Path) -> Result<u64>,
    ) -> Result<()> {
        if !std::env::args().skip(1).all(|word| work.contains(&word)) {
            return Ok(());
        }
        let (mut our_times, mut peer_times) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            if mode.starts_with("write") {
                self.remove_trace();
            }
            let start = cpu_time();
            let checksum = ours(&self.trace)?;
            our_times.push((cpu_time() - start).as_nanos() as f64);
            let (time, expected) = self.run_peer(mode, locations)?;
            assert_eq!(
                checksum, expected,
                "{work}: the two sides read different events"
            );
            peer_times.push(time);
        }
        let [ours, peer] = [our_times, peer_times].map(|times| median(times) / EVENTS as f64);
        let target = target.map_or(String::new(), |times| times.to_string());
        println!(
            "{work:<58}{ours:>9.2}{peer:>9.2}{:>7.1}{target:>7}",
            peer / ours
        );
        Ok(())
    }

    fn workload(&self, name: &str, period: usize, is_mix: bool) -> Result<()> {
        let script = script(period, is_mix);
        let bytes = |step: &Step| [[step.kind as u8, step.delay], step.id.to_ne_bytes()].concat();
        fs::write(
            &self.script,
            script.iter().flat_map(bytes).collect::<Vec<_>>(),
        )?;
        let target = |times| (!is_mix).then_some(times);

        self.remove_trace();
        write(&self.trace, &script, 1)?;
        let written = self.run_peer("read", 1)?.1;
        let ours = |trace: &Path| write(trace, &script, 1);
        self.row(&format!("{name}: write"), target(2), ("write", 1), ours)?;
        self.row(
            &format!("{name}: write, libotf2 recycling one chunk"),
            None,
            ("write-recycling", 1),
            ours,
        )?;
        self.run_peer("write-recycling", 1)?;
        assert_eq!(
            read(&self.trace)?,
            written,
            "the two sides wrote different events"
        );

        for locations in [1, 64, 1000] {
            self.run_peer("write-recycling", locations)?;
            for variant in ["", ", mapped and corrected"] {
                if !variant.is_empty() {
                    add_translation(&self.trace, locations)?;
                }
                if locations == 1 {
                    self.row(
                        &format!("{name}: read{variant}"),
                        target(5),
                        ("read", 1),
                        read,
                    )?;
                    self.row(
                        &format!("{name}: read with next(){variant}"),
                        target(5),
                        ("read", 1),
                        read_with_next,
                    )?;
                }
                self.row(
                    &format!("{name}: merge {locations}{variant}"),
                    target(4),
                    ("merge", locations),
                    |trace| merge(trace, locations),
                )?;
            }
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let bench = Bench::new(scratch.path())?;
    println!(
        "{:<58}{:>9}{:>9}{:>7}{:>7}",
        "CPU ns per event", "partitur", "libotf2", "times", "target"
    );
    bench.workload("Calls in a loop", 64, false)?;
    bench.workload("Random calls", STEPS, false)?;
    bench.workload("MPI and metrics", STEPS, true)
}
