//! Short ways to write events.

use partitur_otf2::Event::*;
use partitur_otf2::*;

use super::fixture::*;

type E = Event<'static>;

macro_rules! shorthands {
    ($($name:ident($($argument:ident: $type:ty),*) = $event:expr;)*) => {
        $(pub fn $name($($argument: $type),*) -> E { $event })*
    };
}

const ONE: &[MetricValue] = &[MetricValue {
    value_type: Type::UINT64,
    bits: 1,
}];
const EXCLUSIVE: LockType = LockType::EXCLUSIVE;
const OPENMP: Paradigm = Paradigm::OPENMP;

shorthands! {
    enter(id: u32) = Enter { region: RegionId(id) };
    leave(id: u32) = Leave { region: RegionId(id) };
    off() = MeasurementOnOff { mode: MeasurementMode::OFF };
    on() = MeasurementOnOff { mode: MeasurementMode::ON };
    metric(metric: MetricId) = Metric { metric, values: ONE };
    program_begin() = ProgramBegin { name: NAME, arguments: &[NAME] };
    program_end() = ProgramEnd { exit_status: 0 };
    enter_context(id: u32, unwind_distance: u32) = CallingContextEnter { context: CallingContextId(id), unwind_distance };
    leave_context(id: u32) = CallingContextLeave { context: CallingContextId(id) };
    sample(id: u32, unwind_distance: u32) =
        CallingContextSample { context: CallingContextId(id), unwind_distance, generator: InterruptGeneratorId(0) };

    send(receiver: u32) = MpiSend { receiver, comm: WORLD, tag: 0, bytes: 8 };
    receive(sender: u32) = MpiRecv { sender, comm: WORLD, tag: 0, bytes: 8 };
    isend(request: u64) = MpiIsend { receiver: 1, comm: WORLD, tag: 0, bytes: 8, request };
    sent(request: u64) = MpiIsendComplete { request };
    post(request: u64) = MpiIrecvRequest { request };
    irecv(request: u64) = MpiIrecv { sender: 1, comm: WORLD, tag: 0, bytes: 8, request };
    probe(message: u64) = MpiProbe { sender: 1, comm: WORLD, tag: 0, message };
    collective(op: CollectiveOp, root: u32) = MpiCollectiveEnd { op, comm: WORLD, root: CollectiveRoot(root), sent: 0, received: 0 };
    barrier() = collective(CollectiveOp::BARRIER, u32::MAX);
    ibarrier(request: u64) = NonBlockingCollectiveComplete {
        op: CollectiveOp::BARRIER, comm: WORLD, root: CollectiveRoot::NONE, sent: 0, received: 0, request,
    };

    fence(win: RmaWinId, op: CollectiveOp) =
        RmaCollectiveEnd { op, sync_level: RmaSyncLevel::PROCESS, win, root: CollectiveRoot::NONE, sent: 0, received: 0 };
    put(win: RmaWinId, remote: u32, matching: u64) = RmaPut { win, remote, bytes: 8, matching };
    done(matching: u64) = RmaOpCompleteNonBlocking { win: STATIC_WINDOW, matching };
    lock_window(remote: u32) = RmaAcquireLock { win: STATIC_WINDOW, remote, lock: 0, lock_type: EXCLUSIVE };
    unlock_window(remote: u32) = RmaReleaseLock { win: STATIC_WINDOW, remote, lock: 0 };

    fork() = ThreadFork { paradigm: OPENMP, threads: 2 };
    join() = ThreadJoin { paradigm: OPENMP };
    team_begin() = ThreadTeamBegin { team: TEAM };
    team_end() = ThreadTeamEnd { team: TEAM };
    acquire(order: u32) = ThreadAcquireLock { paradigm: OPENMP, lock: 0, order };
    release(order: u32) = ThreadReleaseLock { paradigm: OPENMP, lock: 0, order };
    task(generation: u32) = ThreadTaskCreate { team: TEAM, creator: 0, generation };
    switch(generation: u32) = ThreadTaskSwitch { team: TEAM, creator: 0, generation };
    task_done(generation: u32) = ThreadTaskComplete { team: TEAM, creator: 0, generation };
    create(sequence: u64) = ThreadCreate { contingent: TEAM, sequence };
    begin(sequence: u64) = ThreadBegin { contingent: TEAM, sequence };
    end(sequence: u64) = ThreadEnd { contingent: TEAM, sequence };
    wait(sequence: u64) = ThreadWait { contingent: TEAM, sequence };

    open(handle: IoHandleId) = IoCreateHandle {
        handle, mode: IoAccessMode::READ_WRITE, creation_flags: IoCreationFlag::NONE, status_flags: IoStatusFlag::NONE,
    };
    close(handle: IoHandleId) = IoDestroyHandle { handle };
    duplicate(old: IoHandleId, new: IoHandleId) = IoDuplicateHandle { old, new, status_flags: IoStatusFlag::NONE };
    seek(handle: IoHandleId) = IoSeek { handle, offset: 0, whence: IoSeekOption::FROM_END, result: 9 };
    write(flags: IoOperationFlag) = IoOperationBegin { handle: STDOUT, mode: IoOperationMode::WRITE, flags, bytes: 8, matching: 1 };
    issued() = IoOperationIssued { handle: STDOUT, matching: 1 };
    written() = IoOperationComplete { handle: STDOUT, bytes: 8, matching: 1 };
}
