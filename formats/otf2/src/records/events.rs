//! The table of events.

use super::borrowed::{Context, EventField, events};
use crate::enums::*;
use crate::ids::*;
use crate::wire::{ATTRIBUTE_LIST, Input, Output, Put, RawTime, via};
use crate::{Field, MetricValue};

events! { 'a;
    /// The recorder wrote out its buffer from this event's time until `stop_time`.
    10 BufferFlush { stop_time: u64 as RawTime }
    /// Recording was switched on or off.
    11 MeasurementOnOff { mode: MeasurementMode }
    /// The program entered `region`.
    12 Enter { region: RegionId }
    /// The program left `region`.
    13 Leave { region: RegionId }

    /// A blocking send began.
    14 MpiSend { receiver: u32, comm: CommId, tag: u32, bytes: u64 }
    /// A non-blocking send began.
    15 MpiIsend { receiver: u32, comm: CommId, tag: u32, bytes: u64, request: u64 }
    /// A non-blocking send was completed, or its request was freed.
    16 MpiIsendComplete { request: u64 }
    /// A non-blocking receive was posted.
    17 MpiIrecvRequest { request: u64 }
    /// A blocking receive got its message.
    18 MpiRecv { sender: u32, comm: CommId, tag: u32, bytes: u64 }
    /// A non-blocking receive got its message.
    19 MpiIrecv { sender: u32, comm: CommId, tag: u32, bytes: u64, request: u64 }
    /// A test found `request` unfinished.
    20 MpiRequestTest { request: u64 }
    /// `request` ended by being cancelled.
    21 MpiRequestCancelled { request: u64 }
    /// A blocking collective operation began; its end tells which.
    22 MpiCollectiveBegin
    /// A blocking collective operation ended; `sent` and `received` are bytes.
    23 MpiCollectiveEnd {
        op: CollectiveOp, comm: CommId, root: CollectiveRoot, sent: u64, received: u64,
    }

    /// The older form of `ThreadFork`.
    24 OmpFork { threads: u32 }
    /// The older form of `ThreadJoin`.
    25 OmpJoin
    /// The older form of `ThreadAcquireLock`.
    26 OmpAcquireLock { lock: u32, order: u32 }
    /// The older form of `ThreadReleaseLock`.
    27 OmpReleaseLock { lock: u32, order: u32 }
    /// The older form of `ThreadTaskCreate`.
    28 OmpTaskCreate { task: u64 }
    /// The older form of `ThreadTaskSwitch`.
    29 OmpTaskSwitch { task: u64 }
    /// The older form of `ThreadTaskComplete`.
    30 OmpTaskComplete { task: u64 }

    /// One value for each member of `metric`, 255 at most.
    31 Metric { metric: MetricId, values: &'a [MetricValue] }
    /// A string parameter of the current region.
    32 ParameterString { parameter: ParameterId, string: StringId }
    /// A signed parameter of the current region.
    33 ParameterInt { parameter: ParameterId, value: i64 }
    /// An unsigned parameter of the current region.
    34 ParameterUnsignedInt { parameter: ParameterId, value: u64 }

    /// A window for remote memory access was created.
    35 RmaWinCreate { win: RmaWinId }
    /// A window was destroyed.
    36 RmaWinDestroy { win: RmaWinId }
    /// A collective operation on a window began; its end tells which.
    37 RmaCollectiveBegin
    /// A collective operation on a window ended; `sent` and `received` are bytes.
    38 RmaCollectiveEnd {
        op: CollectiveOp, sync_level: RmaSyncLevel, win: RmaWinId, root: CollectiveRoot,
        sent: u64, received: u64,
    }
    /// The location synchronised with `group` on a window.
    39 RmaGroupSync { sync_level: RmaSyncLevel, win: RmaWinId, group: GroupId }
    /// A lock at rank `remote` was asked for.
    40 RmaRequestLock { win: RmaWinId, remote: u32, lock: u64, lock_type: LockType }
    /// A lock at rank `remote` was granted.
    41 RmaAcquireLock { win: RmaWinId, remote: u32, lock: u64, lock_type: LockType }
    /// A lock at rank `remote` was tried in vain.
    42 RmaTryLock { win: RmaWinId, remote: u32, lock: u64, lock_type: LockType }
    /// A lock at rank `remote` was released.
    43 RmaReleaseLock { win: RmaWinId, remote: u32, lock: u64 }
    /// The location synchronised with rank `remote`.
    44 RmaSync { win: RmaWinId, remote: u32, sync_type: RmaSyncType }
    /// A change that the location waited for arrived in its window.
    45 RmaWaitChange { win: RmaWinId }
    /// A write to rank `remote` began; `matching` pairs it with its completion.
    46 RmaPut { win: RmaWinId, remote: u32, bytes: u64, matching: u64 }
    /// A read from rank `remote` began.
    47 RmaGet { win: RmaWinId, remote: u32, bytes: u64, matching: u64 }
    /// An atomic operation at rank `remote` began.
    48 RmaAtomic {
        win: RmaWinId, remote: u32, op: RmaAtomicType, sent: u64, received: u64, matching: u64,
    }
    /// A blocking remote access was completed locally.
    49 RmaOpCompleteBlocking { win: RmaWinId, matching: u64 }
    /// A non-blocking remote access was completed locally.
    50 RmaOpCompleteNonBlocking { win: RmaWinId, matching: u64 }
    /// A test found a remote access unfinished.
    51 RmaOpTest { win: RmaWinId, matching: u64 }
    /// A remote access was completed at its target.
    52 RmaOpCompleteRemote { win: RmaWinId, matching: u64 }

    /// The thread asked for a team of `threads`.
    53 ThreadFork { paradigm: Paradigm, threads: u32 }
    /// The team that the thread forked has ended.
    54 ThreadJoin { paradigm: Paradigm }
    /// The thread began to work in `team`.
    55 ThreadTeamBegin { team: CommId }
    /// The thread stopped working in `team`.
    56 ThreadTeamEnd { team: CommId }
    /// The thread got `lock`; `order` counts that lock's acquisitions.
    57 ThreadAcquireLock { paradigm: Paradigm, lock: u32, order: u32 }
    /// The thread ended the acquisition `order` of `lock`.
    58 ThreadReleaseLock { paradigm: Paradigm, lock: u32, order: u32 }
    /// A task was created. Its team, its creator's thread number and `generation` identify it.
    59 ThreadTaskCreate { team: CommId, creator: u32, generation: u32 }
    /// The thread turned to a task.
    60 ThreadTaskSwitch { team: CommId, creator: u32, generation: u32 }
    /// A task ended.
    61 ThreadTaskComplete { team: CommId, creator: u32, generation: u32 }
    /// A thread was created; its `ThreadBegin` has the same `sequence`.
    62 ThreadCreate { contingent: CommId, sequence: u64 }
    /// A created thread began.
    63 ThreadBegin { contingent: CommId, sequence: u64 }
    /// A thread was joined; its `ThreadEnd` has the same `sequence`.
    64 ThreadWait { contingent: CommId, sequence: u64 }
    /// A created thread ended.
    65 ThreadEnd { contingent: CommId, sequence: u64 }

    /// The program entered `context`; `unwind_distance` tells how much of its path is new.
    66 CallingContextEnter { context: CallingContextId, unwind_distance: u32 }
    /// The program left `context`.
    67 CallingContextLeave { context: CallingContextId }
    /// An interrupt from `generator` found the program in `context`.
    68 CallingContextSample {
        context: CallingContextId, unwind_distance: u32, generator: InterruptGeneratorId,
    }

    /// `handle` was opened.
    69 IoCreateHandle {
        handle: IoHandleId, mode: IoAccessMode, creation_flags: IoCreationFlag,
        status_flags: IoStatusFlag,
    }
    /// `handle` was closed.
    70 IoDestroyHandle { handle: IoHandleId }
    /// `new` was opened as a copy of `old`.
    71 IoDuplicateHandle { old: IoHandleId, new: IoHandleId, status_flags: IoStatusFlag }
    /// A seek by `offset` led to the position `result`.
    72 IoSeek { handle: IoHandleId, offset: i64, whence: IoSeekOption, result: u64 }
    /// `handle` got new status flags.
    73 IoChangeStatusFlags { handle: IoHandleId, status_flags: IoStatusFlag }
    /// `file` was deleted.
    74 IoDeleteFile { paradigm: IoParadigmId, file: IoFileId }
    /// An operation on `bytes` bytes began; `matching` pairs it with its later events.
    75 IoOperationBegin {
        handle: IoHandleId, mode: IoOperationMode, flags: IoOperationFlag, bytes: u64,
        matching: u64,
    }
    /// A test found an I/O operation unfinished.
    76 IoOperationTest { handle: IoHandleId, matching: u64 }
    /// A non-blocking I/O operation was handed over.
    77 IoOperationIssued { handle: IoHandleId, matching: u64 }
    /// An I/O operation ended after moving `bytes` bytes.
    78 IoOperationComplete { handle: IoHandleId, bytes: u64, matching: u64 }
    /// An I/O operation ended by being cancelled.
    79 IoOperationCancelled { handle: IoHandleId, matching: u64 }
    /// A file lock was granted.
    80 IoAcquireLock { handle: IoHandleId, lock_type: LockType }
    /// A file lock was released.
    81 IoReleaseLock { handle: IoHandleId, lock_type: LockType }
    /// A file lock was tried in vain.
    82 IoTryLock { handle: IoHandleId, lock_type: LockType }

    /// The program began.
    83 ProgramBegin { name: StringId, arguments: &'a [StringId] }
    /// The program ended. An `exit_status` of `i64::MIN` is unknown.
    84 ProgramEnd { exit_status: i64 }

    /// A non-blocking collective operation began.
    85 NonBlockingCollectiveRequest { request: u64 }
    /// A non-blocking collective operation was completed.
    86 NonBlockingCollectiveComplete {
        op: CollectiveOp, comm: CommId, root: CollectiveRoot, sent: u64, received: u64,
        request: u64,
    }
    /// `comm` was created.
    87 CommCreate { comm: CommId }
    /// `comm` was marked for destruction.
    88 CommDestroy { comm: CommId }
    /// A probe found a message; `message` identifies it if the probe also matched it.
    89 MpiProbe { sender: u32, comm: CommId, tag: u32, message: u64 }
    /// A matched message was received.
    90 MpiMrecv { message: u64, bytes: u64 }
    /// A non-blocking receive of a matched message was posted.
    91 MpiImrecvRequest { message: u64, request: u64 }
    /// A non-blocking receive of a matched message was completed.
    92 MpiImrecv { request: u64, bytes: u64 }
}
