//! What a spool holds, once it is read.

mod parse;

use crate::counter::CounterState;
use crate::layout::{RecordKind, VERSION, flags};
use crate::{Definition, Fate, Loss};
use std::fmt;

/// Why bytes are not a spool.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ImageError {
    /// They do not begin with a spool's header.
    NoHeader,
    /// A newer partitur wrote them.
    Version(u64),
}

impl fmt::Display for ImageError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoHeader => write!(f, "it has no spool header"),
            Self::Version(version) => write!(
                f,
                "its layout has version {version}, and this partitur reads up to {VERSION}"
            ),
        }
    }
}

impl std::error::Error for ImageError {}

/// The content of a spool. The fields are described in [`crate::layout`].
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Image<'a> {
    pub flags: u64,
    pub exit_status: i64,
    pub fate: Fate,
    pub alive_at: u64,
    pub counters: usize,
    pub start: [u64; 3],
    pub anchor: [u64; 2],
    /// Those that happened.
    pub losses: Vec<(Loss, u64)>,
    pub definitions: Vec<Definition<'a>>,
    /// By ascending index.
    pub locations: Vec<Location<'a>>,
    /// The file offset of the first part that made no sense and was left out.
    pub damaged_at: Option<usize>,
}

impl Image<'_> {
    /// The ticks of the process's last sign of life.
    pub fn end(&self) -> u64 {
        let [ticks, nanoseconds] =
            [0, 1].map(|clock| self.anchor[clock].saturating_sub(self.start[clock]));
        let later = u128::from(self.alive_at.saturating_sub(self.anchor[1])) * u128::from(ticks);
        let seen = self.anchor[0]
            .saturating_add(later.checked_div(nanoseconds.into()).unwrap_or(0) as u64);
        // A killed process has outlived its last event. That tick shows in which region it died.
        let outlived = u64::from(self.flags & flags::ENDED == 0);
        let events = (self.locations.iter()).map(|it| it.last.saturating_add(outlived));
        events.fold(seen.max(self.start[0]), u64::max)
    }
}

/// One thread.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Location<'a> {
    pub index: u32,
    pub name: &'a [u8],
    pub last: u64,
    pub trace_state: u64,
    /// The root first, and every node after its owner. Empty if the process died before the root.
    pub nodes: Vec<Node>,
    /// How far the event file is written; zeros before the first write.
    pub flushed: [u64; 3],
    /// The time there.
    pub flushed_time: u64,
    /// The node that was innermost there.
    pub flushed_at: usize,
    /// What follows in the event file, without a gap.
    pub pending: Vec<Block<'a>>,
    pub counters: CounterState,
    pub team: u64,
    pub team_ended: u64,
    pub sequence: u64,
    pub implicit_task: u64,
}

impl Location<'_> {
    /// When its open visits end, if the process's do at `end`: a worker's end with its team.
    pub fn end(&self, end: u64) -> u64 {
        match self.team_ended {
            0 => end,
            time => time.max(self.last).min(end),
        }
    }

    /// The innermost open visit, as an index into [`Location::nodes`]. A worker between two teams
    /// has none, although it leaves its last barrier only at its next event.
    pub fn innermost(&self) -> Option<usize> {
        use RecordKind::*;
        if self.team_ended != 0 {
            return None;
        }
        let nodes = self.nodes.iter().enumerate();
        let open = nodes
            .filter(|(_, node)| node.is_open() && matches!(node.kind, Region | Variant | Folded));
        // A copy of a running thread can show several branches open.
        Some(open.max_by_key(|(_, node)| node.entered)?.0)
    }
}

/// One call path.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Node {
    pub kind: RecordKind,
    pub id: u32,
    /// An index into [`Location::nodes`]; the root owns itself.
    pub owner: usize,
    /// For a team, the forking location's index times 2^32 plus its node's; all ones if unknown.
    pub value: u64,
    pub visits: u64,
    pub total: u64,
    pub min: u64,
    pub max: u64,
    pub entered: u64,
    /// Sum and reading at entry of each counter.
    pub counters: Vec<[u64; 2]>,
}

impl Node {
    /// Whether a visit had begun and not ended.
    pub fn is_open(&self) -> bool {
        use RecordKind::*;
        !matches!(self.kind, Metric | Counted | Heap | Released | Level) && (self.total as i64) < 0
    }
}

/// Event records that had not reached their file.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Block<'a> {
    pub position: [u64; 3],
    pub records: &'a [u8],
}
