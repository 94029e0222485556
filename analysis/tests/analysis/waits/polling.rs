//! Waiting in loops of tests and probes, and for the locks of windows.

use super::{Job, NOTHING, critical, found, ranks, warnings};

const LATE: &str = "0 extra(1000) MPI_Send(send:0)";

/// Calls of 1 µs that begin every `step` µs, with `between` before the next.
fn polls(call: &str, times: std::ops::Range<u64>, step: usize, between: &str) -> String {
    let poll = |time| format!("{time} {call}({}) {between} ", time + 1);
    times.step_by(step).map(poll).collect()
}

fn tests(script: &str, end: u64) -> String {
    format!(
        "µs 0 MPI_Irecv(post:1) {script} {end} MPI_Test({} irecv:1:1)",
        end + 1
    )
}

#[test]
fn a_tight_loop_waits_throughout() {
    for between in ["", "wrapper()", "MPI_Wtime()"] {
        let waits = ranks(&[&tests(&polls("MPI_Test", 0..1002, 3, between), 1002), LATE]);
        assert_eq!(found(&waits), ["late_sender 0.001 0:MPI_Test < 1:extra"]);
        assert_eq!(critical(&waits)[0], "0.001 1:extra");
    }
    let probes = polls("MPI_Iprobe", 0..1003, 2, "");
    for receive in ["MPI_Recv(recv:1)", "MPI_Irecv(post:1) MPI_Wait(irecv:1:1)"] {
        let waits = ranks(&[&format!("µs {probes} MPI_Get_count() {receive}"), LATE]);
        assert_eq!(found(&waits), ["late_sender 0.001 0:MPI_Iprobe < 1:extra"]);
    }
}

#[test]
fn a_loop_that_gives_up_waits_on_in_the_blocking_call() {
    let spin = polls("MPI_Test", 0..400, 2, "");
    let script = format!("µs 0 MPI_Irecv(post:1) {spin} 400 MPI_Wait(1001 irecv:1:1)");
    assert_eq!(
        found(&ranks(&[&script, LATE])),
        ["late_sender 0.001 0:MPI_Wait < 1:extra"]
    );
}

#[test]
fn polling_for_a_send_waits_for_the_receiver() {
    let spin = polls("MPI_Test", 0..1002, 2, "");
    let sender = format!("µs 0 MPI_Isend(isend:1:1) {spin} 1002 MPI_Test(1003 sent:1)");
    let waits = ranks(&[&sender, "0 extra(1000) MPI_Recv(1002 recv:0)"]);
    assert_eq!(found(&waits), ["late_receiver 0.001 0:MPI_Test < 1:extra"]);
}

#[test]
fn only_a_loop_that_has_spun_is_taken_to_have_lost_its_core() {
    let spin = |times| polls("MPI_Test", times, 2, "");
    let waits = ranks(&[&tests(&(spin(0..300) + &spin(900..1002)), 1002), LATE]);
    assert_eq!(found(&waits), ["late_sender 0.001 0:MPI_Test < 1:extra"]);
    let waits = ranks(&[
        &tests(&(spin(0..300) + "work(899)" + &spin(900..1002)), 1002),
        LATE,
    ]);
    assert_eq!(found(&waits), ["late_sender 0.000399 0:MPI_Test < 1:extra"]);
}

#[test]
fn unmarked_work_after_spinning_is_no_waiting() {
    let spin = |times| polls("MPI_Test", times, 2, "");
    let script = format!(
        "µs 0 MPI_Irecv(post:1) {} 999 MPI_Wait(1001 irecv:1:1)",
        spin(0..300)
    );
    let waits = ranks(&[&script, LATE]);
    assert_eq!(found(&waits), ["late_sender 0.000001 0:MPI_Wait < 1:extra"]);
    let waits = ranks(&[&tests(&(spin(0..250) + &spin(990..1002)), 1002), LATE]);
    assert!(found(&waits) == NOTHING && warnings(&waits) == [("paused_polling", 0)]);
}

#[test]
fn small_pieces_of_work_between_polls_are_no_waiting() {
    let polls = (0..1002)
        .step_by(3)
        .map(|time| format!("{time} MPI_Test() "));
    let waits = ranks(&[&tests(&polls.collect::<String>(), 1002), LATE]);
    assert!(found(&waits) == NOTHING && warnings(&waits) == [("paused_polling", 0)]);
}

#[test]
fn work_between_polls_is_no_waiting_and_pauses_are_a_warning() {
    let waits = ranks(&[
        &tests(&polls("MPI_Test", 0..1050, 50, "work()"), 1050),
        LATE,
    ]);
    assert!(found(&waits) == NOTHING && warnings(&waits).is_empty());
    let waits = ranks(&[&tests(&polls("MPI_Test", 0..1050, 50, ""), 1050), LATE]);
    assert!(found(&waits) == NOTHING && warnings(&waits) == [("paused_polling", 0)]);
    let message = &waits.warnings[0].message;
    assert!(
        message.contains("1.00 ms") && message.contains("MPI_Test for rank 1"),
        "{message}"
    );
}

#[test]
fn polling_for_a_message_that_is_under_way_is_no_waiting() {
    let script = tests(&polls("MPI_Test", 10..1000, 2, ""), 1000);
    assert_eq!(found(&ranks(&[&script, "5 MPI_Send(send:0)"])), NOTHING);
}

#[test]
fn a_job_can_die_polling() {
    let script = format!(
        "µs 0 MPI_Irecv(post:1) {} 999",
        polls("MPI_Test", 0..1000, 3, "")
    );
    let job = Job {
        ranks: &[&[&script], &["0 stuck(1000)"]],
        was_killed: true,
    };
    assert_eq!(
        found(&job.analyse()),
        ["unfinished 0.001 0:MPI_Test < 1:stuck"]
    );
}

#[test]
fn a_windows_lock_is_awaited_in_whichever_call_takes_it() {
    let holder = "0 MPI_Win_lock(lock:0 1) held(100) MPI_Win_unlock(101 unlock:0)";
    let eager = "10 MPI_Win_lock(lock:0 102) next(150) MPI_Win_unlock(151 unlock:0)";
    let lazy = "20 MPI_Win_lock(share:0) MPI_Get() MPI_Win_unlock(152 unlock:0)";
    assert_eq!(
        found(&ranks(&[holder, eager, lazy])),
        [
            "wait_for_lock 130 2:MPI_Win_unlock < 1:MPI_Win_lock",
            "wait_for_lock 90 1:MPI_Win_lock < 0:held"
        ]
    );
    let shared = |script: &str| script.replace("(lock", "(share");
    assert_eq!(found(&ranks(&[shared(holder), shared(eager)])), NOTHING);
    assert_eq!(
        found(&ranks(&[holder, &eager.replace(":0", ":1")])),
        NOTHING
    );
    // Both wait for a target that is busy outside MPI.
    let first = "0 MPI_Win_lock(lock:2) MPI_Win_unlock(100 unlock:2)";
    let second = "0 MPI_Win_lock(lock:2) MPI_Win_unlock(101 unlock:2)";
    assert_eq!(found(&ranks(&[first, second, "0 busy(100)"])), NOTHING);
}
