//! What a thread allocates and frees, by call path.
//!
//! A thread writes only its own records. So bytes that it frees are noted under the number of the
//! *site* that allocated them, and the collector works out what each site has left.

use super::Recorder;
use crate::heap::{Heap, Lag};
use crate::{gate, tree};
use partitur_spool::layout::{Node, RecordKind};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub(super) struct State {
    root: Cell<Option<&'static Node>>,
    lag: Lag,
}

impl Recorder {
    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        self.pass.load(Relaxed) == gate::BUSY
    }

    /// Runs `work` on a recorder that is not busy. It reads no clock and ends no fast path.
    #[inline(always)]
    fn quietly<T>(&self, work: impl FnOnce() -> Option<T>) -> Option<T> {
        let pass = self.pass.load(Relaxed);
        self.set_busy();
        let result = if self.session.has_stopped() {
            None
        } else {
            work()
        };
        self.set_idle(pass);
        result
    }

    /// The call path that the thread is in, even if the trace does not know of it.
    #[inline(always)]
    fn present_path(&self) -> &'static Node {
        let node = self
            .pause
            .get()
            .flatten()
            .or_else(|| self.calls.untimed_node());
        node.unwrap_or_else(|| self.caller())
    }

    #[inline(always)]
    fn record_under(
        &self,
        owner: &'static Node,
        kind: RecordKind,
        id: u32,
    ) -> Option<&'static Node> {
        (self.tree.find(owner, kind.key(id), None)).or_else(|| self.add_node(owner, kind, id, 0))
    }

    #[inline(always)]
    fn released_record(&self, site: u32) -> Option<&'static Node> {
        let root = self.heap.root.get().or_else(|| self.find_root())?;
        self.record_under(root, RecordKind::Released, site)
    }

    #[cold]
    fn find_root(&self) -> Option<&'static Node> {
        let root = tree::path(self.tree.current.get()).last();
        self.heap.root.set(root);
        root
    }

    #[cold]
    fn add_site(&self, heap: &Heap, record: &Node) -> Option<u32> {
        let (site, link) = heap.new_site()?;
        link.set(Some(self.released_record(site)?));
        record.min.store(site.into(), Relaxed);
        Some(site)
    }

    /// Gives the block's site, unless it could not be counted here.
    #[inline(always)]
    pub fn count_allocation(&self, heap: &Heap, size: u64) -> Option<u32> {
        self.quietly(
            #[inline(always)]
            || {
                let record = self.record_under(self.present_path(), RecordKind::Heap, 0)?;
                let site = match record.min.load(Relaxed) {
                    u64::MAX => self.add_site(heap, record)?,
                    site => site as u32,
                };
                let level = heap.change_level(&self.heap.lag, size as i64, false);
                tree::update(&record.visits, |count| count + 1);
                tree::update(&record.total, |sum| sum.wrapping_add(size));
                tree::update(&record.max, |max| max.max(level));
                Some(site)
            },
        )
    }

    /// None if it could not be counted here.
    #[inline(always)]
    pub fn count_release(&self, heap: &Heap, site: u32, size: u64) -> Option<()> {
        self.quietly(
            #[inline(always)]
            || {
                let record = self.record_under(self.present_path(), RecordKind::Heap, 0)?;
                let released = self.released_record(site)?;
                tree::update(&record.entered, |sum| sum.wrapping_add(size));
                tree::update(&released.total, |sum| sum.wrapping_add(size));
                heap.change_level(&self.heap.lag, -(size as i64), false);
                Some(())
            },
        )
    }

    /// The thread ends.
    pub(super) fn end_heap(&self) {
        self.heap.root.set(None);
        Heap::current().inspect(|heap| _ = heap.publish(&self.heap.lag));
        self.heap.lag.restart();
    }
}
