//! A trace as visits of call paths, for writing it in other formats.
//!
//! Unlike a trace's Enters and Leaves, visits always nest: a task that is interrupted is left and
//! entered again, and what is open at the end is left there.

use std::io;
use std::ops::{ControlFlow, Range};

use foldhash::HashMap;
use partitur_otf2::{
    Archive, Definitions, Event, LocationGroupId, LocationId, LocationType, Record, RegionId, def,
};

use crate::progress::Progress;
use crate::replay::{CallPath, Context, Follower, Stage};

const EVENTS_PER_ADVANCE: u64 = 1 << 16;

/// A location.
pub struct Place<'a> {
    /// Its definition.
    pub location: &'a def::Location,
    /// The rank of its process, as in [`Thread`](crate::waits::Thread).
    pub rank: u32,
    /// Its [number](crate::threads) in the process; `None` if it only records metrics.
    pub thread: Option<u32>,
    /// Its place among the process's threads, by which a [`Follower`] knows it.
    index: Option<usize>,
}

/// Where and when something happened.
#[derive(Clone, Copy)]
pub struct Spot {
    /// An index into [`Tour::places`].
    pub place: u32,
    /// An index into [`Tour::paths`].
    pub path: u32,
    /// Nanoseconds since the trace began.
    pub time: u64,
}

/// What happened.
pub enum Sight<'a> {
    /// A visit begins. The region is undefined for a buffer flush.
    Enter(RegionId),
    /// A visit ends.
    Leave {
        /// When it began.
        start: u64,
        /// Its time without that of the visits inside it.
        own: u64,
        /// How many of the thread's visits are around it.
        depth: u32,
    },
    /// A sample found the thread in this function.
    Sample(RegionId),
    /// Any other event.
    Other(&'a Event<'a>),
}

/// A trace that is ready to be walked, by several threads at once.
pub struct Tour<'a> {
    archive: &'a Archive,
    stage: Stage<'a>,
    /// The locations, rank by rank.
    pub places: Vec<Place<'a>>,
    /// The processes, by rank.
    pub groups: Vec<LocationGroupId>,
    ranks: HashMap<LocationGroupId, u32>,
    start: u64,
    nanoseconds_per_tick: f64,
}

#[derive(Default)]
struct Stack {
    now: u64,
    frames: Vec<Frame>,
    visits: u32,
}

struct Frame {
    node: usize,
    path: u32,
    /// `None` where a worker only passes through its master's call path.
    start: Option<u64>,
    inside: u64,
}

impl<'a> Tour<'a> {
    /// `trace` has the definitions of `archive`.
    pub fn new(archive: &'a Archive, trace: &'a Definitions) -> io::Result<Self> {
        let (context, ticks_per_second) = Context::new(archive, trace)?;
        let stage = Stage::new(context);
        let mut groups: Vec<_> = stage
            .processes
            .iter()
            .map(|process| process.group)
            .collect();
        let mut ranks: HashMap<_, _> = groups.iter().copied().zip(0..).collect();
        let numbers = Vec::from_iter(stage.processes.iter().map(|it| stage.thread_numbers(it)));
        let mut places = Vec::new();
        for location in trace
            .location_ids()
            .into_iter()
            .filter_map(|id| trace.location(id))
        {
            let rank = *ranks.entry(location.group).or_insert_with(|| {
                groups.push(location.group);
                groups.len() as u32 - 1
            });
            let index = (location.kind != LocationType::METRIC).then(|| {
                let threads = &stage.processes[rank as usize].locations;
                threads.partition_point(|&other| other < location.id)
            });
            places.push(Place {
                location,
                rank,
                thread: index.map(|index| numbers[rank as usize][index]),
                index,
            });
        }
        places.sort_by_key(|place| place.rank);
        let start = trace.clock().map_or(0, |clock| clock.global_offset);
        Ok(Self {
            archive,
            stage,
            places,
            groups,
            ranks,
            start,
            nanoseconds_per_tick: 1e9 / ticks_per_second,
        })
    }

    /// The trace's definitions.
    pub fn trace(&self) -> &'a Definitions {
        self.stage.trace()
    }

    /// The rank of a process that has locations.
    pub fn rank(&self, group: LocationGroupId) -> Option<u32> {
        self.ranks.get(&group).copied()
    }

    /// The indices of the places of some ranks.
    pub fn places_of(&self, ranks: Range<u32>) -> Range<usize> {
        let first = |rank| self.places.partition_point(|place| place.rank < rank);
        first(ranks.start)..first(ranks.end)
    }

    /// The call paths that walks have met so far.
    pub fn paths(&self) -> Vec<CallPath> {
        self.stage.paths()
    }

    /// Shows `see` what some ranks did, in order of time, and advances `progress` by their events.
    /// Returns why locations end early.
    pub fn walk(
        &self,
        ranks: Range<u32>,
        progress: &Progress,
        mut see: impl FnMut(Spot, Sight) -> io::Result<()>,
    ) -> io::Result<Vec<String>> {
        let range = self.places_of(ranks.clone());
        let ids: Vec<_> = self.places[range.clone()]
            .iter()
            .map(|it| it.location.id)
            .collect();
        let indices: HashMap<LocationId, _> = ids.iter().copied().zip(0..).collect();
        let processes = self
            .stage
            .processes
            .iter()
            .skip(ranks.start as usize)
            .take(ranks.len());
        let mut followers: Vec<_> = processes.map(|it| Follower::new(&self.stage, it)).collect();
        let mut stacks: Vec<_> = ids.iter().map(|_| Stack::default()).collect();
        let mut count = 0;
        let mut apply = |record: &Record| {
            let index: usize = if ids.len() == 1 {
                0
            } else {
                indices[&record.location]
            };
            let (place, stack) = (&self.places[range.start + index], &mut stacks[index]);
            stack.now = stack.now.max(self.nanoseconds(record.time));
            let spot = stack.spot((range.start + index) as u32);
            count += 1;
            if count % EVENTS_PER_ADVANCE == 0 {
                progress.advance(EVENTS_PER_ADVANCE);
            }
            let seen = match place.index {
                Some(thread) => {
                    let follower = &mut followers[(place.rank - ranks.start) as usize];
                    self.step(follower, thread, stack, spot, record, &mut see)
                }
                None => see(spot, Sight::Other(&record.event)),
            };
            seen.map_or_else(ControlFlow::Break, ControlFlow::Continue)
        };
        let readers = ids.len() * rayon::current_num_threads();
        let (mut events, mut damage) =
            (self.archive.merged_events_among(&ids, readers), Vec::new());
        loop {
            match events.try_for_each(|record| apply(&record)) {
                Ok(ControlFlow::Continue(())) => break,
                Ok(ControlFlow::Break(error)) => return Err(error),
                Err(error) => damage.push(error.to_string()),
            }
        }
        progress.advance(count % EVENTS_PER_ADVANCE);
        for (place, stack) in (range.start as u32..).zip(&mut stacks) {
            while !stack.frames.is_empty() {
                stack.pop(place, &mut see)?;
            }
        }
        Ok(damage)
    }

    #[inline]
    fn nanoseconds(&self, ticks: u64) -> u64 {
        let exact =
            ticks.saturating_sub(self.start).cast_signed() as f64 * self.nanoseconds_per_tick;
        // Readers take times as signed.
        ((exact + 0.5) as i64).max(0).cast_unsigned()
    }

    #[inline(never)]
    fn step(
        &self,
        follower: &mut Follower,
        thread: usize,
        stack: &mut Stack,
        spot: Spot,
        record: &Record,
        see: &mut impl FnMut(Spot, Sight) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut last = 0;
        follower.apply(thread, record, |node, _| last = node);
        let depth = follower.depth(thread);
        while stack.frames.last().is_some_and(|top| {
            stack.frames.len() > depth || follower.frame(thread, stack.frames.len()).0 != top.node
        }) {
            stack.pop(spot.place, see)?;
        }
        while stack.frames.len() < depth {
            let (node, region) = follower.frame(thread, stack.frames.len() + 1);
            stack.push(
                spot.place,
                node,
                follower.path(thread, node),
                region.defined(),
                see,
            )?;
        }
        match record.event {
            Event::Enter { .. } | Event::Leave { .. } => Ok(()),
            Event::BufferFlush { stop_time } => {
                let path = follower.path(thread, last);
                stack.push(spot.place, last, path, Some(RegionId::UNDEFINED), see)?;
                stack.now = stack.now.max(self.nanoseconds(stop_time));
                stack.pop(spot.place, see)
            }
            Event::CallingContextSample { context, .. } => {
                let region = self.trace().calling_context(context).map(|it| it.region);
                let path = follower.path(thread, last);
                see(
                    Spot { path, ..spot },
                    Sight::Sample(region.unwrap_or_default()),
                )
            }
            ref event => see(spot, Sight::Other(event)),
        }
    }
}

impl Stack {
    #[inline]
    fn spot(&self, place: u32) -> Spot {
        Spot {
            place,
            path: self.frames.last().map_or(0, |frame| frame.path),
            time: self.now,
        }
    }

    #[inline]
    fn push(
        &mut self,
        place: u32,
        node: usize,
        path: u32,
        region: Option<RegionId>,
        see: &mut impl FnMut(Spot, Sight) -> io::Result<()>,
    ) -> io::Result<()> {
        self.frames.push(Frame {
            node,
            path,
            start: region.map(|_| self.now),
            inside: 0,
        });
        self.visits += u32::from(region.is_some());
        region.map_or(Ok(()), |region| see(self.spot(place), Sight::Enter(region)))
    }

    #[inline]
    fn pop(
        &mut self,
        place: u32,
        see: &mut impl FnMut(Spot, Sight) -> io::Result<()>,
    ) -> io::Result<()> {
        let spot = self.spot(place);
        let Some(Frame { start, inside, .. }) = self.frames.pop() else {
            return Ok(());
        };
        let length = start.map_or(inside, |start| self.now - start);
        if let Some(outer) = self.frames.last_mut() {
            outer.inside += length;
        }
        let Some(start) = start else {
            return Ok(());
        };
        self.visits -= 1;
        see(
            spot,
            Sight::Leave {
                start,
                own: length - inside,
                depth: self.visits,
            },
        )
    }
}
