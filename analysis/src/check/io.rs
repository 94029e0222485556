//! The rules for I/O handles and operations.

use foldhash::HashMap;
use partitur_otf2::{IoHandleFlag, IoHandleId, IoOperationFlag, LocationId};

use super::Moment;
use super::judge::{Judge, flag, unpaired};

/// A handle, a matching id and, for a blocking operation, the location: recorders give all of
/// those one id, while several threads may use a handle at once.
type Key = (IoHandleId, u64, Option<LocationId>);

struct Operation {
    is_issued: bool,
    begun: Moment,
}

/// What the threads of one process share.
#[derive(Default)]
pub struct Io {
    /// Whether a handle is active, where events have overridden its definition.
    active: HashMap<IoHandleId, bool>,
    locked: foldhash::HashSet<IoHandleId>,
    operations: HashMap<Key, Operation>,
}

impl Io {
    /// `None` for a handle without a definition, which is reported elsewhere.
    fn is_active(&self, judge: &Judge<'_>, handle: IoHandleId) -> Option<bool> {
        let flags = judge.catalog.definitions.io_handle(handle)?.flags;
        let from_start =
            flags.contains(IoHandleFlag::PRE_CREATED) || flags.contains(IoHandleFlag::ALL_PROXY);
        Some(self.active.get(&handle).copied().unwrap_or(from_start))
    }

    pub fn touch(&self, judge: &mut Judge<'_>, handle: IoHandleId) {
        if self.is_active(judge, handle) == Some(false) {
            unpaired!(
                judge,
                IoHandle,
                "{} is not active",
                judge.catalog.label(handle)
            );
        }
    }

    pub fn change(&self, judge: &mut Judge<'_>, handle: IoHandleId) {
        if !refuse_proxy(judge, handle) {
            self.touch(judge, handle);
        }
    }

    pub fn create(&mut self, judge: &mut Judge<'_>, handle: IoHandleId) {
        if !refuse_proxy(judge, handle) && self.is_active(judge, handle) == Some(true) {
            unpaired!(
                judge,
                IoHandle,
                "{} is active already",
                judge.catalog.label(handle)
            );
        }
        self.active.insert(handle, true);
    }

    pub fn destroy(&mut self, judge: &mut Judge<'_>, handle: IoHandleId) {
        self.change(judge, handle);
        self.active.insert(handle, false);
        self.locked.remove(&handle);
    }

    pub fn duplicate(&mut self, judge: &mut Judge<'_>, old: IoHandleId, new: IoHandleId) {
        self.change(judge, old);
        self.create(judge, new);
        let catalog = judge.catalog;
        if let [Some(one), Some(other)] =
            [old, new].map(|handle| catalog.definitions.io_handle(handle))
            && one.comm != other.comm
        {
            flag!(
                judge,
                IoHandle,
                "{} and its copy {} have different communicators",
                catalog.label(old),
                catalog.label(new)
            );
        }
    }

    pub fn lock(&mut self, judge: &mut Judge<'_>, handle: IoHandleId) {
        self.touch(judge, handle);
        self.locked.insert(handle);
    }

    /// POSIX allows unlocking what is not locked, and one lock can be released in pieces.
    pub fn unlock(&self, judge: &mut Judge<'_>, handle: IoHandleId) {
        self.touch(judge, handle);
        if !self.locked.contains(&handle) {
            flag!(
                judge,
                StrayEvent,
                "{} is unlocked, but was never locked",
                judge.catalog.label(handle)
            );
        }
    }

    pub fn begin(
        &mut self,
        judge: &mut Judge<'_>,
        handle: IoHandleId,
        matching: u64,
        flags: IoOperationFlag,
    ) {
        self.touch(judge, handle);
        let owner = (!flags.contains(IoOperationFlag::NON_BLOCKING)).then_some(judge.now.location);
        let operation = Operation {
            is_issued: false,
            begun: judge.now,
        };
        if self
            .operations
            .insert((handle, matching, owner), operation)
            .is_some()
        {
            out_of_order(judge, handle, matching, "begins while it is pending");
        }
    }

    pub fn issue(&mut self, judge: &mut Judge<'_>, handle: IoHandleId, matching: u64) {
        self.touch(judge, handle);
        match self.operations.get_mut(&(handle, matching, None)) {
            Some(operation) if !operation.is_issued => operation.is_issued = true,
            Some(_) => out_of_order(judge, handle, matching, "is issued twice"),
            None => out_of_order(
                judge,
                handle,
                matching,
                "is issued, but has not begun as non-blocking",
            ),
        }
    }

    pub fn test(&self, judge: &mut Judge<'_>, handle: IoHandleId, matching: u64) {
        self.touch(judge, handle);
        if !self
            .operations
            .get(&(handle, matching, None))
            .is_some_and(|operation| operation.is_issued)
        {
            out_of_order(
                judge,
                handle,
                matching,
                "is tested or cancelled, but has not been issued",
            );
        }
    }

    pub fn cancel(&mut self, judge: &mut Judge<'_>, handle: IoHandleId, matching: u64) {
        self.test(judge, handle, matching);
        self.operations.remove(&(handle, matching, None));
    }

    /// A non-blocking operation that fails at once completes without being issued.
    pub fn complete(&mut self, judge: &mut Judge<'_>, handle: IoHandleId, matching: u64) {
        let mut owners = [Some(judge.now.location), None].into_iter();
        if !owners.any(|owner| self.operations.remove(&(handle, matching, owner)).is_some()) {
            self.touch(judge, handle);
            out_of_order(judge, handle, matching, "completes, but has not begun");
        } else if self.is_active(judge, handle) == Some(false) {
            // Linux keeps a file open for the calls that are under way.
            let label = judge.catalog.label(handle);
            flag!(
                judge,
                StrayEvent,
                "{label} was closed during this operation"
            );
        }
    }

    pub fn finish(self, judge: &mut Judge<'_>) {
        for ((handle, matching, _), operation) in self.operations {
            let label = judge.catalog.label(handle);
            flag!(
                judge.at(operation.begun),
                Unfinished,
                "operation {matching} on {label} never completes"
            );
        }
    }
}

fn refuse_proxy(judge: &mut Judge<'_>, handle: IoHandleId) -> bool {
    let definition = judge.catalog.definitions.io_handle(handle);
    let is_proxy = definition.is_some_and(|handle| handle.flags.contains(IoHandleFlag::ALL_PROXY));
    if is_proxy {
        flag!(
            judge,
            IoHandle,
            "{} stands for all handles, so it has no state to change",
            judge.catalog.label(handle)
        );
    }
    is_proxy
}

fn out_of_order(judge: &mut Judge<'_>, handle: IoHandleId, matching: u64, what: &str) {
    unpaired!(
        judge,
        IoOperation,
        "operation {matching} on {} {what}",
        judge.catalog.label(handle)
    );
}
