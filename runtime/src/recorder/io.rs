//! What a recorder does for [`crate::io`].

use super::Recorder;
use crate::{Notes, RegionId, gate, interruption, tree};
use partitur_otf2::{Event, IoHandleId};
use partitur_spool::io::Class;
use partitur_spool::layout::{Node, RecordKind};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// The innermost I/O call of a thread.
#[derive(Clone, Copy)]
pub(crate) struct IoCall {
    /// An address on the stack, or 0 outside any call.
    pub frame: usize,
    pub region: RegionId,
    /// Defined while the trace awaits the end of an operation.
    pub handle: IoHandleId,
    pub matching: u32,
}

impl Default for IoCall {
    fn default() -> Self {
        Self {
            frame: 0,
            region: RegionId::IGNORED,
            handle: IoHandleId::UNDEFINED,
            matching: 0,
        }
    }
}

impl IoCall {
    #[inline(always)]
    pub fn inner_matching(self) -> u32 {
        self.matching.wrapping_add(2)
    }
}

#[derive(Default)]
pub(crate) struct State {
    pub call: Cell<IoCall>,
    pub parent: Cell<Option<IoHandleId>>,
    root: Cell<Option<&'static Node>>,
}

impl State {
    pub fn restart(&self) {
        self.call.take();
        self.parent.take();
        self.root.take();
    }
}

impl Recorder {
    /// A metric plugin runs, and may read files, while the recorder is busy.
    #[inline(always)]
    pub fn is_in_plugin(&self) -> bool {
        self.pass.load(Relaxed) == gate::BUSY
            && self.meter.is_some()
            && !interruption::has_interrupted_event()
    }

    /// Returns the call that was the innermost.
    #[inline(always)]
    pub fn begin_io_call(&self, region: RegionId, frame: usize) -> IoCall {
        self.io.call.replace(IoCall {
            frame,
            region,
            handle: IoHandleId::UNDEFINED,
            matching: self.io.call.get().inner_matching(),
        })
    }

    #[cold]
    pub fn abandon_io_call(&self, outer: IoCall) {
        let (call, notes) = (self.io.call.replace(outer), Notes::now());
        if let Some(handle) = call.handle.defined() {
            notes.event(Event::IoOperationComplete {
                handle,
                bytes: u64::MAX,
                matching: call.matching.into(),
            });
        }
        notes.leave(call.region);
    }

    #[inline(always)]
    pub fn note_file(&self, file: u32, class: Class, bytes: u64, ticks: u64) {
        let (key, class) = (RecordKind::File.key(file), class.to_word());
        let known = (self.io.root.get()).and_then(|root| self.tree.find(root, key, Some(class)));
        if let Some(node) = known.or_else(|| self.add_file(file, class)) {
            tree::update(&node.visits, |count| count + 1);
            tree::update(&node.entered, |sum| sum.wrapping_add(bytes));
            tree::update(&node.total, |sum| sum.wrapping_add(ticks));
        }
    }

    #[cold]
    fn add_file(&self, file: u32, class: u64) -> Option<&'static Node> {
        let root = (self.io.root.get()).or_else(|| tree::path(self.tree.current.get()).last())?;
        self.io.root.set(Some(root));
        self.add_node(root, RecordKind::File, file, class)
    }
}
