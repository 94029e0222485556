//! The rules on teams, created threads, locks and tasks.

use partitur_otf2::Event::*;
use partitur_otf2::*;

use super::events::*;
use super::fixture::*;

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
