//! Reads an unfinished experiment and leaves it as it is.

use crate::experiment::{MAX_RANKS, collect};
use crate::local::regions_down_to;
use crate::spools::{self, State};
use crate::{Names, text, ticks_per_second, unless_absent};
use foldhash::HashMap;
use partitur_spool::image::Location;
use partitur_spool::layout::{Header, RecordKind, Segment, flags};
use partitur_spool::{Definition, Fate, Image, ProcessName, SPOOL_FOLDER, read_live};
use std::fs::{self, File};
use std::io::{self, Write};
use std::mem::offset_of;
use std::path::Path;

/// Whether every process of an unfinished experiment is known to be over. Silence on another host
/// is not enough: that job may only be suspended.
pub fn has_ended(directory: &Path) -> io::Result<bool> {
    let all = spools::survey(&directory.join(SPOOL_FOLDER))?;
    Ok(all.iter().all(|(_, state)| *state == State::Over))
}

/// The image of one process as it is now, with its fate if it still runs.
fn take(name: &ProcessName, state: State, folder: &Path, with_events: bool) -> io::Result<Vec<u8>> {
    let file = File::open(name.image(folder))?;
    let mut image = read_live(&file, with_events)?;
    let (bits, _, fate) = Image::status(&image);
    if state != State::Over && fate == Fate::Unknown {
        let is_current = state == State::Running && bits & flags::MAPPED != 0;
        let age = if is_current {
            0
        } else {
            spools::age(&file)?.as_secs() as u32 + 1
        };
        Fate::Running(age).put_in(&mut image, is_current);
    }
    Ok(image)
}

/// Writes what the unfinished experiment in `directory` holds so far as a finished one into the
/// empty directory `copy`. Without `with_trace` a process that has a profile gives only that.
pub fn snapshot(directory: &Path, copy: &Path, with_trace: bool) -> io::Result<()> {
    let (folder, copied) = (directory.join(SPOOL_FOLDER), copy.join(SPOOL_FOLDER));
    fs::create_dir(&copied)?;
    let mut all = spools::survey(&folder)?;
    for (name, state) in &mut all {
        let (bits, ..) = spools::status(&File::open(name.image(&folder))?)?;
        let with_events = with_trace || bits & flags::PROFILE == 0;
        let mut image = take(
            name,
            std::mem::replace(state, State::Over),
            &folder,
            with_events,
        )?;
        if with_events {
            // After the image, so that each file has all that the image counts on.
            for location in Image::parse(&image)
                .iter()
                .flat_map(|image| &image.locations)
            {
                let [from, to] = [&folder, &copied].map(|at| name.events(at, location.index));
                unless_absent(
                    File::open(from)
                        .and_then(|mut from| io::copy(&mut from, &mut File::create(to)?))
                        .map(drop),
                )?;
            }
        } else if let Some(low) = image.get_mut(size_of::<Segment>() + offset_of!(Header, flags)) {
            *low &= !flags::TRACE as u8;
        }
        name.save_image(&copied, |file| file.write_all(&image))?;
    }
    collect(copy, all, None)?;
    fs::remove_dir_all(copied)
}

/// What one process of an unfinished experiment is doing.
pub struct ProcessView {
    /// Which it is.
    pub name: ProcessName,
    /// Its rank and the size of its job.
    pub rank: Option<(u32, u32)>,
    /// [`Fate::Running`] unless it has ended or died.
    pub fate: Fate,
    /// Its threads.
    pub threads: Vec<ThreadView>,
}

/// What one thread is doing.
pub struct ThreadView {
    /// Its number in its process; the main thread has 0.
    pub index: u32,

    /// The open regions, the outermost first.
    pub stack: Vec<String>,
    /// The seconds since it entered the innermost.
    pub waited: f64,
    /// The seconds that it has spent in each region itself, in no order.
    pub own_times: Vec<(String, f64)>,
}

/// By region id, in ticks.
fn own_times(location: &Location, end: u64) -> HashMap<u32, u64> {
    // For each node: the region that it counts for, and the one that it is called by.
    let (mut regions, mut times) = (
        Vec::<[Option<u32>; 2]>::new(),
        HashMap::<u32, i128>::default(),
    );
    for node in &location.nodes {
        let owner = regions.get(node.owner).copied().unwrap_or_default();
        let timed = match node.kind {
            RecordKind::Region | RecordKind::Artificial => Some([Some(node.id), owner[0]]),
            RecordKind::Variant | RecordKind::Folded => Some(owner),
            _ => None,
        };
        regions.push(timed.unwrap_or(owner));
        let time = node.total.wrapping_add(u64::from(node.is_open()) * end) as i64;
        for (region, sign) in timed.into_iter().flatten().zip([1, -1]) {
            region.inspect(|&region| {
                *times.entry(region).or_default() += i128::from(time.max(0) * sign)
            });
        }
    }
    times
        .into_iter()
        .map(|(region, time)| (region, time.max(0) as u64))
        .collect()
}

fn view(name: ProcessName, image: &Image) -> ProcessView {
    let (mut regions, mut job) = (Vec::new(), None);
    let names = Names::of(&image.definitions);
    for definition in names.applied_to(&image.definitions) {
        match definition {
            Definition::Region(region) => regions.push(region.name),
            Definition::Rank { rank, size } if rank < size && size <= MAX_RANKS => {
                job = Some((rank, size))
            }
            _ => {}
        }
    }
    let (end, rate) = (
        image.end(),
        ticks_per_second(image.flags, image.start, image.anchor) as f64,
    );
    let name_of = |region: u32| regions.get(region as usize).map(|name| text(name));
    let thread = |location: &Location| {
        let innermost = location.innermost();
        let own_times = own_times(location, location.end(end)).into_iter();
        ThreadView {
            index: location.index,

            stack: regions_down_to(location, innermost.unwrap_or(0))
                .into_iter()
                .filter_map(name_of)
                .collect(),
            waited: innermost.map_or(0, |node| end.saturating_sub(location.nodes[node].entered))
                as f64
                / rate,
            own_times: own_times
                .filter_map(|(region, time)| Some((name_of(region)?, time as f64 / rate)))
                .collect(),
        }
    };
    ProcessView {
        name,
        rank: job,
        fate: image.fate,
        threads: image.locations.iter().map(thread).collect(),
    }
}

/// Every process that has begun to record into the unfinished experiment in `directory`.
pub fn watch(directory: &Path) -> io::Result<Vec<ProcessView>> {
    let (folder, mut views) = (directory.join(SPOOL_FOLDER), Vec::new());
    for (name, state) in spools::survey(&folder)? {
        let bytes = take(&name, state, &folder, false)?;
        // A process that is just starting has no header yet.
        if bytes.is_empty() {
            continue;
        }
        let image = Image::parse(&bytes).map_err(|error| {
            io::Error::other(format!("the spool {name} cannot be read: {error}"))
        })?;
        views.extend((image.anchor != [0; 2]).then(|| view(name, &image)));
    }
    Ok(views)
}
