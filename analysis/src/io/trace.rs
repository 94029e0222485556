//! The files of a trace, whoever wrote it.

use super::{File, Files, POSIX};
use foldhash::{HashMap, HashSet};
use partitur_otf2::{
    Archive, Definitions, Event, IoFileId, IoHandleId, IoOperationFlag, IoOperationMode,
    IoParadigmId, LocationGroupId, LocationId, Record, RegionId, RegionRole, def,
};
use partitur_spool::io::{Access, Class, Tally};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::io;

/// An interface and a path.
type Name<'a> = (&'a str, &'a str);

/// Calls, bytes and ticks, by the row of a file and the word of a class.
type Sums = HashMap<(usize, u64), [u64; 3]>;

/// Which row of the result an event counts for.
#[derive(Default)]
struct Rows<'a> {
    names: Vec<Name<'a>>,
    by_name: HashMap<Name<'a>, usize>,
    of_handle: HashMap<IoHandleId, usize>,
    of_file: HashMap<(IoParadigmId, IoFileId), usize>,
    io_regions: HashSet<RegionId>,
}

impl<'a> Rows<'a> {
    fn of(trace: &'a Definitions) -> Self {
        // The C library's own calls beneath a stream are never seen, so the two do not overlap.
        let interface = |paradigm: &def::IoParadigm| match trace.string(paradigm.identification) {
            Some("ISOC") | None => POSIX,
            Some(name) => name,
        };
        let paradigms = trace.all::<def::IoParadigm>();
        let interfaces: BTreeMap<_, _> = paradigms.map(|it| (it.id, interface(it))).collect();
        let mut rows = Self::default();
        for handle in trace.all::<def::IoHandle>() {
            let names = [trace.name(handle.file), trace.string(handle.name)];
            let path = names.into_iter().flatten().find(|name| !name.is_empty());
            let interface = interfaces.get(&handle.paradigm).unwrap_or(&POSIX);
            let row = rows.row((interface, path.unwrap_or("(unnamed)")));
            rows.of_handle.insert(handle.id, row);
        }
        let files = trace.all::<def::IoRegularFile>().map(|file| file.id);
        for file in files.chain(trace.all::<def::IoDirectory>().map(|it| it.id)) {
            for (&paradigm, interface) in &interfaces {
                let row = rows.row((interface, trace.name(file).unwrap_or_default()));
                rows.of_file.insert((paradigm, file), row);
            }
        }
        let roles = [RegionRole::FILE_IO, RegionRole::FILE_IO_METADATA];
        let regions = trace.all::<def::Region>();
        rows.io_regions = (regions
            .filter(|it| roles.contains(&it.role))
            .map(|it| it.id))
        .collect();
        rows
    }

    fn row(&mut self, name: Name<'a>) -> usize {
        *self.by_name.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }
}

struct Begun {
    time: u64,
    mode: IoOperationMode,
    bytes: u64,
}

/// An open visit of an I/O function.
struct Visit {
    region: RegionId,
    entered: u64,
    /// The file that it has opened, closed or the like.
    row: Option<usize>,
    has_transferred: bool,
}

/// Follows the threads of one process, since one may complete what another has begun.
struct Process<'a> {
    trace: &'a Definitions,
    rows: &'a Rows<'a>,
    sums: Sums,
    /// A blocking operation also has its location in the key, and no id of its own.
    begun: HashMap<(IoHandleId, u64, Option<LocationId>), Begun>,
    visits: HashMap<LocationId, Vec<Visit>>,
}

impl Process<'_> {
    fn add(&mut self, row: usize, access: Access, request: u64, bytes: u64, ticks: u64) {
        let class = Class::new(false, access, request).to_word();
        let sums = self.sums.entry((row, class)).or_default();
        for (sum, more) in sums.iter_mut().zip([1, bytes, ticks]) {
            *sum = sum.saturating_add(more);
        }
    }

    fn innermost(&mut self, location: LocationId) -> Option<&mut Visit> {
        self.visits.get_mut(&location)?.last_mut()
    }

    fn enter(&mut self, record: &Record, region: RegionId) -> Option<()> {
        self.rows.io_regions.contains(&region).then(|| {
            self.visits.entry(record.location).or_default().push(Visit {
                region,
                entered: record.time,
                row: None,
                has_transferred: false,
            });
        })
    }

    fn leave(&mut self, record: &Record, region: RegionId) -> Option<()> {
        let visits = self.visits.get_mut(&record.location)?;
        let visit = visits.pop_if(|visit| visit.region == region)?;
        let row = visit.row.filter(|_| !visit.has_transferred)?;
        let ticks = record.time.saturating_sub(visit.entered);
        self.add(row, Access::Other, 0, 0, ticks);
        Some(())
    }

    fn complete(&mut self, record: &Record, key: (IoHandleId, u64), bytes: u64) -> Option<()> {
        let mut owners = [Some(record.location), None].into_iter();
        let begun = owners.find_map(|owner| self.begun.remove(&(key.0, key.1, owner)))?;
        // All ones stand for a failure, and for a size that was not known.
        let known = |bytes| Some(bytes).filter(|&bytes| bytes != u64::MAX);
        let bytes = known(bytes).unwrap_or(0);
        let request = known(begun.bytes).unwrap_or(bytes);
        let (row, ticks) = (
            *self.rows.of_handle.get(&key.0)?,
            record.time.saturating_sub(begun.time),
        );
        match begun.mode {
            IoOperationMode::READ => self.add(row, Access::Read, request, bytes, ticks),
            IoOperationMode::WRITE => self.add(row, Access::Write, request, bytes, ticks),
            _ => self.add(row, Access::Flush, 0, 0, ticks),
        }
        Some(())
    }

    fn apply(&mut self, record: &Record) -> Option<()> {
        let region_of = |context| Some(self.trace.calling_context(context)?.region);
        let row = match record.event {
            Event::Enter { region } => return self.enter(record, region),
            Event::Leave { region } => return self.leave(record, region),
            Event::CallingContextEnter { context, .. } => {
                return self.enter(record, region_of(context)?);
            }
            Event::CallingContextLeave { context } => {
                return self.leave(record, region_of(context)?);
            }
            Event::IoOperationBegin {
                handle,
                mode,
                flags,
                bytes,
                matching,
            } => {
                let is_blocking = !flags.contains(IoOperationFlag::NON_BLOCKING);
                let key = (handle, matching, is_blocking.then_some(record.location));
                let time = record.time;
                self.begun.insert(key, Begun { time, mode, bytes });
                self.innermost(record.location)?.has_transferred = true;
                return None;
            }
            Event::IoOperationComplete {
                handle,
                bytes,
                matching,
            } => {
                return self.complete(record, (handle, matching), bytes);
            }
            Event::IoOperationCancelled { handle, matching } => {
                return self.begun.remove(&(handle, matching, None)).map(drop);
            }
            Event::IoCreateHandle { handle, .. }
            | Event::IoDestroyHandle { handle }
            | Event::IoDuplicateHandle { new: handle, .. }
            | Event::IoSeek { handle, .. }
            | Event::IoChangeStatusFlags { handle, .. }
            | Event::IoAcquireLock { handle, .. }
            | Event::IoReleaseLock { handle, .. }
            | Event::IoTryLock { handle, .. } => self.rows.of_handle.get(&handle),
            Event::IoDeleteFile { paradigm, file } => self.rows.of_file.get(&(paradigm, file)),
            _ => return None,
        };
        self.innermost(record.location)?.row = row.copied();
        None
    }
}

impl Files {
    /// From the I/O events of a trace. Without I/O definitions no event is read. A damaged
    /// location counts up to its damage, which [`crate::replay`] and [`crate::check`] report.
    pub fn of_trace(archive: &Archive) -> io::Result<Self> {
        let trace = &archive.definitions()?;
        let rows = &Rows::of(trace);
        let rate = trace.clock().map_or(0, |clock| clock.ticks_per_second);
        if rows.names.is_empty() || rate == 0 {
            return Ok(Self::default());
        }
        let mut groups = BTreeMap::<LocationGroupId, Vec<LocationId>>::new();
        for location in trace.all::<def::Location>() {
            groups.entry(location.group).or_default().push(location.id);
        }
        let read = |(_, locations): (_, Vec<LocationId>)| {
            let mut process = Process {
                trace,
                rows,
                sums: Sums::default(),
                begun: HashMap::default(),
                visits: HashMap::default(),
            };
            let mut events = archive.merged_events(&locations);
            // The other locations go on after an error in one.
            while events
                .for_each(|record| _ = process.apply(&record))
                .is_err()
            {}
            process.sums
        };
        let mut files = BTreeMap::<usize, File>::new();
        for sums in groups.into_par_iter().map(read).collect::<Vec<_>>() {
            let mut used = HashSet::default();
            for ((row, class), [calls, bytes, ticks]) in sums {
                let Class { access, size, .. } = Class::of_word(class);
                let nanoseconds = (ticks as f64 * 1e9 / rate as f64).round() as u64;
                let file = files.entry(row).or_default();
                file.processes += u64::from(used.insert(row));
                file.add(&Tally {
                    access,
                    size,
                    calls,
                    bytes,
                    nanoseconds,
                });
            }
        }
        let named = files.into_iter().map(|(row, file)| File {
            interface: rows.names[row].0.into(),
            path: rows.names[row].1.into(),
            ..file
        });
        Ok(Self::sorted(named.collect()))
    }
}
