//! Waiting between threads.

use super::{Job, NOTHING, critical, found, threads, warnings};

#[test]
fn a_barrier_waits_for_its_last_thread_under_the_forking_call_path() {
    let waits = threads(&[
        "0 main(serial(10) fork { p(work(30) omp_barrier(45)) } 50)",
        "12 { p(slow(25) work(45) omp_barrier()) }",
    ]);
    assert_eq!(
        found(&waits),
        ["wait_at_barrier 15 0:main/p/omp_barrier < 1:main/p/slow"]
    );
    assert_eq!(
        critical(&waits),
        [
            "20 1:main/p/work",
            "13 1:main/p/slow",
            "10 0:main/serial",
            "5 0:main",
            "2 1:main"
        ]
    );
    let team = "{ p(work(30) omp_barrier(31)) }";
    assert_eq!(found(&threads(&[&format!("0 fork {team}"), team])), NOTHING);
}

#[test]
fn tasks_in_a_barrier_are_work() {
    let waits = threads(&[
        "0 fork { p(produce(10) create:1 other(20) omp_barrier(51)) }",
        "0 { p(omp_barrier(11 switch:1 task(50) complete:1 switch:0 51)) }",
    ]);
    assert_eq!(
        found(&waits),
        [
            "wait_at_barrier 30 0:p/omp_barrier < 1:p/omp_barrier/task",
            "wait_at_barrier 10 1:p/omp_barrier < 0:p/produce"
        ]
    );
    assert_eq!(
        critical(&waits)[..2],
        ["39 1:p/omp_barrier/task", "10 0:p/produce"]
    );
    let waits = threads(&[
        "0 fork { create:1 5 omp_taskwait(41) omp_barrier() }",
        "0 { omp_barrier(switch:1 task(40) complete:1 switch:0 41) }",
    ]);
    assert_eq!(
        found(&waits)[0],
        "wait_for_task 35 0:omp_taskwait < 1:omp_barrier/task"
    );
}

#[test]
fn a_lock_is_blamed_on_what_its_holder_did() {
    let holder = "0 omp_critical(acquire update(20) release) 22 omp_critical(acquire release)";
    let waits = threads(&[
        holder,
        "5 omp_set_lock(21 acquire) omp_unset_lock(release) after(30)",
    ]);
    assert_eq!(
        found(&waits),
        ["wait_for_lock 15 1:omp_set_lock < 0:omp_critical/update"]
    );
    assert_eq!(critical(&waits)[0], "20 0:omp_critical/update");
    // The release is recorded after the next acquisition.
    let waits = threads(&[
        "0 acquire update(20) 22 release",
        "5 omp_critical(20 acquire 30 release)",
    ]);
    assert_eq!(
        found(&waits),
        ["wait_for_lock 15 1:omp_critical < 0:update"]
    );
}

#[test]
fn conditions_and_joins_lead_to_the_other_thread() {
    let waits = threads(&[
        "0 setup(4) spawn acquire pthread_cond_wait(release 21 acquire) release pthread_join(41 join)",
        "5 begin fill(20) acquire release drain(40) end",
    ]);
    assert_eq!(
        found(&waits),
        [
            "wait_for_thread 19 0:pthread_join < 1:drain",
            "wait_for_condition 16 0:pthread_cond_wait < 1:fill"
        ]
    );
    assert_eq!(
        critical(&waits)[..3],
        ["20 1:drain", "15 1:fill", "4 0:setup"]
    );
}

#[test]
fn the_critical_path_crosses_threads_and_ranks() {
    let ranks: &[&[&str]] = &[
        &["0 a(5) MPI_Recv(31 recv:1) b(40)"],
        &[
            "0 fork { c(10) omp_barrier(30) } MPI_Send(send:0)",
            "0 { d(30) omp_barrier() }",
        ],
    ];
    let waits = Job {
        ranks,
        was_killed: false,
    }
    .analyse();
    assert_eq!(
        found(&waits),
        [
            "late_sender 25 0:MPI_Recv < 1:omp_barrier",
            "wait_at_barrier 20 1:omp_barrier < 2:d"
        ]
    );
    assert_eq!(critical(&waits), ["30 2:d", "9 0:b", "1 0:MPI_Recv"]);
    assert_eq!(
        waits
            .threads
            .iter()
            .map(|it| (it.rank, it.number))
            .collect::<Vec<_>>(),
        [(0, 0), (1, 0), (1, 1)]
    );
}

#[test]
fn a_barrier_that_a_thread_never_reaches_is_unfinished() {
    let ranks: &[&[&str]] = &[&["0 fork { 10 omp_barrier(90) }", "0 { spin(90) }"]];
    let waits = Job {
        ranks,
        was_killed: true,
    }
    .analyse();
    assert_eq!(found(&waits), ["unfinished 80 0:omp_barrier < 1:spin"]);
    assert_eq!(
        warnings(&waits),
        [("unfinished", 0), ("incomplete_collectives", 1)]
    );
}

#[test]
fn workers_have_their_numbers_in_the_team() {
    let waits = threads(&["0 MPI_Init(3) 5", "0 work(5)", "0 work(5)"]);
    let shown = waits
        .threads
        .iter()
        .map(|it| (it.number, it.startup_seconds));
    assert_eq!(Vec::from_iter(shown), [(0, 3.0), (2, 0.0), (1, 0.0)]);
}

#[test]
fn a_thread_that_is_read_ahead_is_blamed_for_what_it_did_in_time() {
    let waits = threads(&[
        "0 fork { p(produce(10) create:1 other(20) produce(21) other(90) omp_barrier(91)) }",
        "0 { p(omp_barrier(11 switch:1 task(90) complete:1 switch:0 91)) }",
    ]);
    assert_eq!(
        found(&waits),
        ["wait_at_barrier 10 1:p/omp_barrier < 0:p/produce"]
    );
}

#[test]
fn an_ordered_block_waits_for_the_one_before() {
    let waits = threads(&[
        "0 fork { omp_ordered(omp_block(slow(30))) }",
        "0 { 5 omp_ordered(31 omp_block(32)) }",
    ]);
    assert_eq!(
        found(&waits),
        ["wait_for_lock 25 1:omp_ordered < 0:omp_ordered/omp_block/slow"]
    );
}

#[test]
fn a_thread_that_wakes_late_may_run_a_later_task_inside_the_barrier() {
    let waits = threads(&[
        "0 fork { p(slow(10) omp_barrier(11) produce(12) create:1 13 omp_taskwait(51) omp_barrier(53)) }",
        "0 { p(fast(4) omp_barrier(14 switch:1 task(50) complete:1 switch:0 51) omp_barrier(53)) }",
    ]);
    assert_eq!(warnings(&waits), []);
    assert_eq!(
        found(&waits),
        [
            "wait_for_task 37 0:p/omp_taskwait < 1:p/omp_barrier/task",
            "wait_at_barrier 6 1:p/omp_barrier < 0:p/slow"
        ]
    );
    assert_eq!(
        critical(&waits)[..2],
        ["36 1:p/omp_barrier/task", "10 0:p/slow"]
    );
    assert!(critical(&waits).contains(&"1 0:p/produce".into()));
}

#[test]
fn a_barrier_is_over_when_the_first_thread_leaves_it() {
    // The runtime frees a task after it has let the others go.
    let waits = threads(&[
        "0 fork { create:1 5 omp_barrier(21) other(60) }",
        "0 { omp_barrier(switch:1 task(20) complete:1 switch:0 free(40)) }",
    ]);
    assert_eq!(warnings(&waits), []);
    assert_eq!(
        found(&waits),
        ["wait_at_barrier 16 0:omp_barrier < 1:omp_barrier/task"]
    );
}

#[test]
fn the_tasks_of_a_taskloop_need_no_events_of_their_own() {
    let waits = threads(&[
        "0 fork { serial(30) omp_taskloop(31 omp_task(40)) omp_barrier(50) }",
        "0 { omp_barrier(32 omp_task(50)) }",
    ]);
    assert_eq!(
        found(&waits),
        [
            "wait_at_barrier 30 1:omp_barrier < 0:serial",
            "wait_at_barrier 10 0:omp_barrier < 1:omp_barrier/omp_task"
        ]
    );
    // The worker is still in the barrier before the loop.
    let waits = threads(&[
        "0 fork { slow(10) omp_barrier(11) omp_taskloop(50) omp_barrier() }",
        "0 { omp_barrier(12 omp_task(50)) omp_barrier() }",
    ]);
    assert_eq!(warnings(&waits), []);
    assert_eq!(found(&waits), ["wait_at_barrier 10 1:omp_barrier < 0:slow"]);
}

#[test]
fn a_taskloop_waits_for_its_tasks_with_or_without_its_group() {
    let worker = "0 { omp_barrier(omp_task(50) 60) }";
    for (creator, place) in [
        ("omp_taskloop(omp_task(10) 51)", "!$omp taskloop"),
        (
            "omp_taskloop() omp_taskwait(omp_task(10) 51)",
            "omp_taskwait",
        ),
    ] {
        let creator = format!("0 fork {{ {creator} omp_barrier(60) }}");
        assert_eq!(
            found(&threads(&[&creator, worker]))[0],
            format!("wait_for_task 40 0:{place} < 1:omp_barrier/omp_task")
        );
    }
}

#[test]
fn work_without_a_region_of_its_own_does_not_prolong_a_barrier() {
    // A filter has removed the task around it.
    let waits = threads(&[
        "0 fork { slow(10) omp_barrier(11) other(50) omp_barrier(51) }",
        "0 { omp_barrier(12 work(50)) omp_barrier(51) }",
    ]);
    assert_eq!(warnings(&waits), []);
}

#[test]
fn a_condition_waits_for_a_signal_that_follows_the_release() {
    let waits = threads(&[
        "0 acquire pthread_cond_wait(release 31 acquire) release",
        "5 acquire release slow(30) pthread_cond_signal()",
    ]);
    assert_eq!(
        found(&waits),
        ["wait_for_condition 30 0:pthread_cond_wait < 1:slow"]
    );
}

#[test]
fn the_sends_of_threads_match_in_the_order_of_their_start() {
    let ranks: &[&[&str]] = &[
        &[
            "0 MPI_Sendrecv(send:1 31 recv:1)",
            "0 slow(15) MPI_Send(send:1)",
        ],
        &["0 MPI_Recv(1 recv:0) MPI_Recv(16 recv:0) other(30) MPI_Send(send:0)"],
    ];
    let was_killed = false;
    let waits = Job { ranks, was_killed }.analyse();
    assert_eq!(warnings(&waits), []);
    assert_eq!(found(&waits)[1], "late_sender 14 2:MPI_Recv < 1:slow");
}
