//! The bytes in use over time, for the trace.
//!
//! Each stretch of time keeps its lowest, its highest and its last level. Stretches grow with the
//! age of the run, so their number grows only with its logarithm.

use crate::os;
use crate::session::Session;
use partitur_spool::Arena;
use partitur_spool::layout::{Node, RecordKind};
use partitur_spool::memory::Link;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A stretch lasts this part of the run so far.
const PARTS: u64 = 1024;

pub(super) struct Curve {
    session: &'static Session,
    root: &'static Node,
    stretch: Link<Node>,
    ends: AtomicU64,
    /// Only ever tried: whoever finds it taken stays in the old stretch.
    arena: Mutex<Arena>,
}

impl Curve {
    pub fn new(session: &'static Session, root: &'static Node, arena: Arena) -> Self {
        Self {
            session,
            root,
            stretch: Link::empty(),
            ends: AtomicU64::new(0),
            arena: Mutex::new(arena),
        }
    }

    pub fn note(&self, level: u64) {
        let now = self.session.clock.now();
        if now >= self.ends.load(Relaxed) {
            self.begin_stretch(now);
        }
        let Some(stretch) = self.stretch.get() else {
            return;
        };
        if level < stretch.min.load(Relaxed) && level < stretch.min.fetch_min(level, Relaxed) {
            stretch.value.store(now, Relaxed);
        }
        if level > stretch.max.load(Relaxed) && level > stretch.max.fetch_max(level, Relaxed) {
            stretch.visits.store(now, Relaxed);
        }
        stretch.total.store(level, Relaxed);
        stretch.entered.store(now, Relaxed);
    }

    #[cold]
    fn begin_stretch(&self, now: u64) -> Option<()> {
        let arena = self.arena.try_lock().ok()?;
        (!self.session.has_stopped()).then_some(())?;
        let [start, ..] = self.session.spool.header().start.read();
        self.ends
            .store(now + now.saturating_sub(start) / PARTS, Relaxed);
        let make = || arena.node(RecordKind::Level.key(0), 0, Some(self.root));
        let stretch = if arena.is_nearly_full() {
            os::shielded(make)
        } else {
            make()
        };
        self.stretch.set(Some(stretch?));
        // After a kill, the process is known to have lived until here.
        self.session.set_anchor();
        Some(())
    }
}
