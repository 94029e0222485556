//! The rules on requests, collective operations, communicators and windows.

use partitur_otf2::Event::*;
use partitur_otf2::*;

use super::events::*;
use super::fixture::*;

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
