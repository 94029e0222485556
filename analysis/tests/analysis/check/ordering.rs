//! For each rule on events: what it allows, and planted faults.

use partitur_otf2::Event::*;
use partitur_otf2::*;

use super::events::*;
use super::fixture::*;

const NOTHING: [&str; 0] = [];

#[test]
fn nesting() {
    expect(
        &[enter(0), enter(1), enter(1), leave(1), leave(1), leave(0)],
        &[],
    );
    expect(&[enter(0), leave(0), leave(0)], &["nesting 3"]);
    expect(&[enter(0), leave(1), leave(0)], &["nesting 2"]);
    expect(&[enter(0), enter(1), leave(0), leave(1)], &["nesting 3"]);
    expect(
        &[enter(0), enter(1), enter(2), leave(1), leave(0)],
        &["nesting 4", "open-region 3"],
    );
    expect(&[enter(0), enter(1)], &["open-region 1 x2"]);
}

#[test]
fn a_gap_excuses_only_what_follows_it() {
    expect(&[off(), on(), leave(0)], &["?nesting 3", "gap 1"]);
    expect(&[leave(0), off(), on()], &["nesting 1", "gap 2"]);
    expect(&[off(), on(), sent(1)], &["?request 3", "gap 1"]);
    expect(
        &[off(), on(), enter(9), leave(9)],
        &["reference 3 x2", "gap 1"],
    );
}

#[test]
fn a_recorder_can_admit_to_missing_events() {
    let mut fixture = Fixture::new().on(PEER, &[sent(1), release(1)]);
    fixture
        .archive
        .properties_mut()
        .set_bool("OTF2::MPI_COMMUNICATION_COMPLETE", false)
        .unwrap();
    assert_eq!(fixture.found(), ["lock 1:2", "?request 1:1"]);
}

#[test]
fn references_and_ranks() {
    expect(&[enter(3), leave(3)], &["reference 1 x2"]);
    expect(&[enter(u32::MAX), leave(u32::MAX)], &["reference 1 x2"]);
    expect(&[metric(MetricId(3))], &["reference 1"]);
    expect(&[seek(IoHandleId(5))], &["reference 1"]);
    expect(
        &[IoDeleteFile {
            paradigm: IoParadigmId(1),
            file: IoFileId(1),
        }],
        &["reference 1 x2"],
    );
    expect(
        &[
            ProgramBegin {
                name: StringId::UNDEFINED,
                arguments: &[StringId(1)],
            },
            program_end(),
        ],
        &["reference 1"],
    );
    expect(
        &[MpiSend {
            receiver: 0,
            comm: CommId(3),
            tag: 0,
            bytes: 0,
        }],
        &["reference 1"],
    );
    expect(&[send(2)], &["rank 1"]);
    expect(&[receive(u32::MAX)], &["rank 1"]);
    expect(
        &[MpiCollectiveBegin, collective(CollectiveOp::BCAST, 2)],
        &["rank 2"],
    );
    expect(&[put(STATIC_WINDOW, 2, 1), done(1)], &["rank 1"]);
}

#[test]
fn parameters() {
    let [text, signed, unsigned] = [0, 1, 2].map(ParameterId);
    let string = |parameter| ParameterString {
        parameter,
        string: NAME,
    };
    let int = |parameter| ParameterInt {
        parameter,
        value: -1,
    };
    let uint = |parameter| ParameterUnsignedInt {
        parameter,
        value: 1,
    };
    expect(
        &[
            enter(0),
            string(text),
            int(signed),
            uint(unsigned),
            leave(0),
        ],
        &[],
    );
    expect(
        &[
            enter(0),
            string(signed),
            int(unsigned),
            uint(text),
            leave(0),
        ],
        &["parameter 2 x3"],
    );
    expect(&[int(signed)], &["stray-event 1"]);
}

#[test]
fn metrics() {
    const REAL: &[MetricValue] = &[MetricValue {
        value_type: Type::DOUBLE,
        bits: 0,
    }];
    expect(
        &[Metric {
            metric: FREE,
            values: REAL,
        }],
        &["metric 1"],
    );
    expect(
        &[Metric {
            metric: FREE,
            values: &[],
        }],
        &["metric 1"],
    );
    let instance = [metric(INSTANCE)];
    assert_eq!(
        Fixture::new()
            .on(MAIN, &instance)
            .on(PEER, &instance)
            .found(),
        ["metric 0:1"]
    );

    let found = |events: &[Timed]| Fixture::new().timed(PEER, events).found();
    let strict = metric(STRICT);
    assert_eq!(
        found(&[
            (1, strict),
            (1, enter(0)),
            (2, metric(FREE)),
            (3, strict),
            (3, leave(0))
        ]),
        NOTHING
    );
    assert_eq!(
        found(&[(1, strict), (1, enter(0)), (3, leave(0))]),
        ["synchronous-metric 1:3"]
    );
    assert_eq!(
        found(&[(1, strict), (2, enter(0)), (3, strict), (3, leave(0))]),
        ["synchronous-metric 1:1"]
    );
    assert_eq!(
        found(&[(1, strict), (2, strict)]),
        ["synchronous-metric 1:1 x2"]
    );
}

#[test]
fn calling_contexts() {
    expect(
        &[
            enter_context(1, 3),
            sample(2, 2),
            sample(2, 0),
            leave_context(3),
            sample(0, 1),
            sample(5, 3),
        ],
        &[],
    );
    expect(
        &[enter_context(0, 2), leave_context(1)],
        &["nesting 2", "open-region 1"],
    );
    expect(&[sample(2, 5)], &["unwind-distance 1"]);
    expect(&[sample(5, 3), sample(2, 1)], &["unwind-distance 2"]);
    // After a Leave, the previous context is the parent of the one that was left.
    expect(
        &[enter_context(1, 3), leave_context(1), sample(1, 0)],
        &["unwind-distance 3"],
    );
    let mixed = Fixture::new()
        .on(MAIN, &[enter(0), leave(0)])
        .on(PEER, &[sample(0, 2)]);
    assert_eq!(mixed.found(), ["mixed-calls 1:1"]);
}

#[test]
fn requests() {
    let (test, cancel) = (
        MpiRequestTest { request: 1 },
        MpiRequestCancelled { request: 1 },
    );
    expect(
        &[
            isend(1),
            post(2),
            test,
            irecv(2),
            sent(1),
            post(1),
            cancel,
            isend(1),
            cancel,
        ],
        &[],
    );
    expect(
        &[
            NonBlockingCollectiveRequest { request: 1 },
            test,
            ibarrier(1),
        ],
        &[],
    );
    expect(&[sent(1)], &["request 1"]);
    expect(&[send(1), irecv(1)], &["request 2"]);
    expect(&[ibarrier(1)], &["request 1"]);
    expect(&[post(1), sent(1)], &["request 2"]);
    expect(&[post(1), post(1), cancel], &["request 2"]);
    expect(&[post(1), cancel, test, cancel], &["request 3 x2"]);
    expect(&[post(1)], &["unfinished 1"]);
    expect(&[send(1)], &["unbalanced trace"]);
}

#[test]
fn matched_messages() {
    let (take, finish) = (
        MpiMrecv {
            message: 5,
            bytes: 8,
        },
        MpiImrecv {
            request: 1,
            bytes: 8,
        },
    );
    let post_matched = MpiImrecvRequest {
        message: 5,
        request: 1,
    };
    expect(
        &[
            send(1),
            send(1),
            probe(u64::MAX),
            probe(5),
            take,
            probe(5),
            post_matched,
            finish,
        ],
        &[],
    );
    expect(&[take], &["request 1"]);
    expect(
        &[send(1), send(1), probe(5), probe(5), take],
        &["request 4"],
    );
    expect(&[post(1), finish], &["request 2"]);
    expect(&[send(1), probe(5)], &["unfinished 2"]);
}

#[test]
fn collectives() {
    expect(&[MpiCollectiveBegin, barrier()], &[]);
    expect(&[barrier()], &["collective 1"]);
    expect(
        &[MpiCollectiveBegin, MpiCollectiveBegin, barrier()],
        &["collective 2"],
    );
    expect(&[MpiCollectiveBegin], &["unfinished 1"]);
    expect(
        &[
            RmaCollectiveBegin,
            barrier(),
            fence(STATIC_WINDOW, CollectiveOp::BARRIER),
        ],
        &["collective 2"],
    );
    expect(
        &[fence(STATIC_WINDOW, CollectiveOp::BARRIER)],
        &["collective 1"],
    );
}

#[test]
fn processes_agree_on_collectives() {
    let found = |own: &[Event<'static>], other: &[Event<'static>]| {
        let calls = |ends: &[Event<'static>]| {
            ends.iter()
                .flat_map(|&end| [MpiCollectiveBegin, end])
                .collect::<Vec<_>>()
        };
        let found = Fixture::new()
            .on(MAIN, &calls(own))
            .on(PEER, &calls(other))
            .found();
        found
            .iter()
            .map(|line| line.split(' ').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let bcast = |root| collective(CollectiveOp::BCAST, root);
    assert_eq!(
        found(&[barrier(), bcast(1)], &[barrier(), bcast(1)]),
        NOTHING
    );
    assert_eq!(
        found(&[barrier(), bcast(1)], &[bcast(1), barrier()]),
        ["collective-order"]
    );
    assert_eq!(found(&[bcast(0)], &[bcast(1)]), ["collective-order"]);
    assert_eq!(found(&[barrier(), barrier()], &[barrier()]), ["unbalanced"]);
}

#[test]
fn communicators() {
    let (create, destroy, begin) = (
        CommCreate { comm: SPLIT },
        CommDestroy { comm: SPLIT },
        MpiCollectiveBegin,
    );
    expect(&[begin, create, barrier(), begin, destroy, barrier()], &[]);
    expect(
        &[
            NonBlockingCollectiveRequest { request: 1 },
            create,
            ibarrier(1),
        ],
        &[],
    );
    expect(&[create], &["communicator 1"]);
    expect(&[begin, destroy, barrier()], &["communicator 2"]);
    expect(
        &[begin, CommCreate { comm: WORLD }, barrier()],
        &["communicator 2"],
    );
}

#[test]
fn windows() {
    let (create, destroy) = (RmaWinCreate { win: WINDOW }, RmaWinDestroy { win: WINDOW });
    let sync = RmaSync {
        win: WINDOW,
        remote: 1,
        sync_type: RmaSyncType::MEMORY,
    };
    let group_sync = RmaGroupSync {
        sync_level: RmaSyncLevel::PROCESS,
        win: WINDOW,
        group: GroupId(1),
    };
    let free = fence(WINDOW, CollectiveOp::DESTROY_HANDLE);
    expect(
        &[create, sync, group_sync, RmaCollectiveBegin, destroy, free],
        &[],
    );
    expect(&[sync, create], &["rma-window 1"]);
    expect(
        &[create, destroy, RmaWaitChange { win: WINDOW }, group_sync],
        &["rma-window 3 x2"],
    );
    expect(&[destroy], &["rma-window 1"]);
    expect(&[RmaWinCreate { win: STATIC_WINDOW }], &["rma-window 1"]);
}

#[test]
fn remote_accesses() {
    let (win, remote, matching) = (STATIC_WINDOW, 1, 1);
    let (put, get) = (
        put(win, remote, matching),
        RmaGet {
            win,
            remote,
            bytes: 8,
            matching,
        },
    );
    let atomic = RmaAtomic {
        win,
        remote,
        op: RmaAtomicType::SWAP,
        sent: 8,
        received: 8,
        matching,
    };
    let (test, arrived) = (
        RmaOpTest { win, matching },
        RmaOpCompleteRemote { win, matching },
    );
    expect(
        &[
            put,
            test,
            done(1),
            arrived,
            get,
            RmaOpCompleteBlocking { win, matching },
            atomic,
            arrived,
        ],
        &[],
    );
    expect(&[put, put, done(1)], &[]);
    expect(&[done(1), test, arrived], &["rma-operation 1 x3"]);
    expect(&[put, done(1), done(1)], &["rma-operation 3"]);
    expect(&[put], &["unfinished 1"]);
}

#[test]
fn window_locks() {
    let (win, remote, lock, lock_type) = (STATIC_WINDOW, 1, 0, LockType::EXCLUSIVE);
    let (ask, fail) = (
        RmaRequestLock {
            win,
            remote,
            lock,
            lock_type,
        },
        RmaTryLock {
            win,
            remote,
            lock,
            lock_type,
        },
    );
    expect(
        &[ask, lock_window(1), unlock_window(1), ask, unlock_window(1)],
        &[],
    );
    expect(&[lock_window(u32::MAX), unlock_window(u32::MAX)], &[]);
    expect(&[fail, unlock_window(1)], &["rma-lock 2"]);
    expect(
        &[lock_window(1), lock_window(1), unlock_window(1)],
        &["rma-lock 2"],
    );
    expect(
        &[lock_window(0), unlock_window(1)],
        &["rma-lock 2", "unfinished 1"],
    );
}

#[test]
fn forks_and_teams() {
    let found = |location, events: &[Event<'static>]| Fixture::new().on(location, events).found();
    assert_eq!(
        found(
            MAIN,
            &[fork(), team_begin(), fork(), join(), team_end(), join()]
        ),
        NOTHING
    );
    assert_eq!(
        found(MAIN, &[fork(), team_begin(), join(), team_end()]),
        ["fork-join 0:3 x2"]
    );
    assert_eq!(found(PEER, &[team_begin(), team_end()]), ["fork-join 1:1"]);
    expect(&[join()], &["fork-join 1"]);
    expect(&[OmpJoin], &["fork-join 1"]);
    expect(
        &[
            fork(),
            ThreadJoin {
                paradigm: Paradigm::PTHREAD,
            },
        ],
        &["fork-join 2"],
    );
    expect(&[fork()], &["unfinished 1"]);
    expect(
        &[fork(), join(), OmpFork { threads: 2 }, OmpJoin],
        &["superseded 3"],
    );
}

#[test]
fn created_threads() {
    let found = |main: &[Event<'static>], worker: &[Event<'static>]| {
        Fixture::new().on(MAIN, main).on(WORKER, worker).found()
    };
    assert_eq!(
        found(
            &[create(1), wait(1), create(2)],
            &[begin(1), end(1), begin(2), end(u64::MAX)]
        ),
        NOTHING
    );
    assert_eq!(found(&[], &[begin(1), end(1)]), ["create-wait 2:1"]);
    assert_eq!(
        found(&[create(1), create(1)], &[begin(1), end(1)]),
        ["create-wait 0:2"]
    );
    assert_eq!(
        found(&[create(1), wait(1)], &[begin(1)]),
        ["create-wait 0:2", "unfinished 2:1"]
    );
    assert_eq!(
        found(&[create(1), create(2)], &[begin(1), begin(2), end(2)]),
        ["create-wait 2:2"]
    );
    assert_eq!(found(&[], &[end(1)]), ["create-wait 2:1"]);
    assert_eq!(found(&[create(1)], &[]), ["unfinished 0:1"]);
}

#[test]
fn locks() {
    expect(
        &[
            acquire(u32::MAX),
            acquire(u32::MAX),
            release(u32::MAX),
            release(u32::MAX),
            acquire(0),
            release(0),
        ],
        &[],
    );
    expect(
        &[
            OmpAcquireLock { lock: 1, order: 1 },
            OmpReleaseLock { lock: 1, order: 1 },
        ],
        &[],
    );
    expect(&[OmpReleaseLock { lock: 1, order: 1 }], &["lock 1"]);
    expect(&[acquire(1), release(2)], &["lock 2", "unfinished 1"]);
    expect(
        &[acquire(2), release(2), acquire(1), release(1)],
        &["lock 3"],
    );
    let found = |order| {
        let main = Fixture::new().timed(MAIN, &[(1, acquire(1)), (3, release(1))]);
        main.timed(WORKER, &[(2, acquire(order)), (4, release(order))])
            .found()
    };
    assert_eq!(found(2), NOTHING);
    assert_eq!(found(1), ["lock 2:1"]);
    let across = |main: &[Event<'static>], other, events: &[Event<'static>]| {
        Fixture::new().on(MAIN, main).on(other, events).found()
    };
    let (first, third) = ([acquire(1), release(1)], [acquire(3), release(3)]);
    assert_eq!(
        across(&[first, third].concat(), WORKER, &third),
        ["lock 2:1"]
    );
    assert_eq!(across(&[first, third].concat(), PEER, &third), NOTHING);
    assert_eq!(across(&[acquire(1)], WORKER, &[release(1)]), NOTHING);
    assert_eq!(
        across(&[acquire(1)], PEER, &[release(1)]),
        ["lock 1:1", "unfinished 0:1"]
    );
}

#[test]
fn tasks() {
    expect(
        &[
            enter(0),
            task(1),
            switch(1),
            enter(1),
            switch(0),
            leave(0),
            switch(1),
            leave(1),
            task_done(1),
            switch(0),
        ],
        &[],
    );
    let (create, run, finish) = (
        OmpTaskCreate { task: 7 },
        OmpTaskSwitch { task: 7 },
        OmpTaskComplete { task: 7 },
    );
    expect(
        &[
            enter(0),
            create,
            run,
            enter(1),
            leave(1),
            finish,
            OmpTaskSwitch { task: 0 },
            leave(0),
        ],
        &[],
    );
    expect(&[create, run, enter(1), finish], &["task 4"]);
    expect(
        &[
            enter(0),
            task(1),
            switch(1),
            leave(0),
            task_done(1),
            switch(0),
        ],
        &["nesting 4", "open-region 1"],
    );
    expect(&[switch(1), task_done(1)], &["task 1"]);
    expect(&[task(1), task(1), task_done(1)], &["task 2"]);
    expect(&[task(1), switch(1), task_done(1), switch(1)], &["task 4"]);
    expect(&[task(1)], &["unfinished 1"]);
}

#[test]
fn a_task_takes_its_stack_to_another_thread() {
    let found = |suspended| {
        let main = [
            (1, task(1)),
            (2, switch(1)),
            (3, enter(1)),
            (suspended, switch(0)),
        ];
        let worker = [(5, switch(1)), (7, leave(1)), (8, task_done(1))];
        Fixture::new()
            .timed(MAIN, &main)
            .timed(WORKER, &worker)
            .found()
    };
    assert_eq!(found(4), NOTHING);
    assert_eq!(found(6), ["nesting 2:2", "task 2:1"]);
    // Within one tick, the creation may be read last.
    let same_tick = Fixture::new()
        .timed(MAIN, &[(1, switch(1)), (1, task_done(1))])
        .timed(WORKER, &[(1, task(1))]);
    assert_eq!(same_tick.found(), NOTHING);
}

#[test]
fn threads_share_requests_and_handles_but_processes_do_not() {
    let found = |other| {
        let main = Fixture::new()
            .with_rank_1(MAIN)
            .timed(MAIN, &[(1, open(FILE)), (2, isend(1)), (2, receive(1))]);
        main.timed(other, &[(3, sent(1)), (4, close(FILE))]).found()
    };
    assert_eq!(found(WORKER), NOTHING);
    assert_eq!(
        found(PEER),
        ["request 1:1", "io-handle 1:2", "unfinished 0:2"]
    );
}

#[test]
fn io_handles() {
    let change = |handle| IoChangeStatusFlags {
        handle,
        status_flags: IoStatusFlag::APPEND,
    };
    let lock_type = LockType::SHARED;
    let (lock, unlock) = (
        IoAcquireLock {
            handle: FILE,
            lock_type,
        },
        IoReleaseLock {
            handle: FILE,
            lock_type,
        },
    );
    expect(
        &[
            open(FILE),
            lock,
            unlock,
            duplicate(FILE, COPY),
            close(FILE),
            change(COPY),
            open(FILE),
            seek(STDOUT),
        ],
        &[],
    );
    expect(
        &[
            seek(FILE),
            change(FILE),
            IoTryLock {
                handle: FILE,
                lock_type,
            },
        ],
        &["io-handle 1 x3"],
    );
    expect(&[open(FILE), open(FILE)], &["io-handle 2"]);
    expect(&[close(STDOUT), close(STDOUT)], &["io-handle 2"]);
    expect(&[duplicate(FILE, COPY)], &["io-handle 1"]);
    expect(&[duplicate(STDOUT, SHARED_FILE)], &["io-handle 1"]);
    expect(&[seek(ALL_FILES), change(ALL_FILES)], &["io-handle 2"]);
    expect(&[open(FILE), unlock], &["stray-event 2"]);
}

#[test]
fn io_operations() {
    let (blocking, start) = (
        write(IoOperationFlag::NONE),
        write(IoOperationFlag::NON_BLOCKING),
    );
    let (test, cancel) = (
        IoOperationTest {
            handle: STDOUT,
            matching: 1,
        },
        IoOperationCancelled {
            handle: STDOUT,
            matching: 1,
        },
    );
    expect(
        &[
            blocking,
            written(),
            start,
            issued(),
            test,
            test,
            written(),
            start,
            issued(),
            cancel,
        ],
        &[],
    );
    expect(&[written()], &["io-operation 1"]);
    expect(&[blocking, blocking, written()], &["io-operation 2"]);
    expect(&[blocking, issued(), written()], &["io-operation 2"]);
    expect(&[start, test, cancel], &["io-operation 2 x2"]);
    expect(&[start, issued(), issued(), written()], &["io-operation 3"]);
    expect(&[blocking, close(STDOUT), written()], &["io-handle 3"]);
    expect(&[blocking], &["unfinished 1"]);
    let at_once = [blocking, written()];
    assert_eq!(
        Fixture::new()
            .on(MAIN, &at_once)
            .on(WORKER, &at_once)
            .found(),
        NOTHING
    );
}

#[test]
fn program_begin_and_end() {
    let (begin, end) = (program_begin(), program_end());
    expect(&[begin, enter(0), leave(0), end], &[]);
    expect(&[begin], &["program 1"]);
    expect(&[end], &["program 1"]);
    expect(&[begin, begin, end], &["program 2"]);
    expect(&[enter(0), begin, end, leave(0)], &["program 1 x2"]);
    let found = |main: &[Timed], worker: &[Timed]| {
        Fixture::new()
            .timed(MAIN, main)
            .timed(WORKER, worker)
            .found()
    };
    assert_eq!(
        found(&[(1, begin)], &[(1, enter(0)), (2, leave(0)), (2, end)]),
        NOTHING
    );
    assert_eq!(
        found(&[(1, begin), (2, end)], &[(2, enter(0)), (3, leave(0))]),
        ["program 2:2"]
    );
    assert_eq!(found(&[(1, begin), (2, end)], &[(2, end)]), ["program 2:1"]);

    let mut device = Fixture::new().on(PEER, &[begin, end]);
    device.definitions[4] = def::LocationGroup {
        id: LocationGroupId(1),
        kind: LocationGroupType::ACCELERATOR,
        ..Default::default()
    }
    .into();
    assert_eq!(device.found(), ["program 1:1"]);
}

#[test]
fn unknown_events_are_remarked_on() {
    expect(
        &[Unknown {
            kind: 200,
            payload: &[1],
        }],
        &["unknown-record 1"],
    );
}
