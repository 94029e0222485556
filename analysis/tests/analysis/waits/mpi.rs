//! Waiting between ranks.

use std::fmt::Write;

use partitur_analysis::progress::Progress;
use partitur_analysis::waits::{Kind, RankWait, Segment, Waits};
use partitur_otf2::Archive;

use super::{Job, NOTHING, critical, found, ranks, warnings};

#[test]
fn the_cause_is_the_extra_work_and_not_what_ran_during_the_wait() {
    let waits = ranks(&[
        "0 work(100) MPI_Recv(111 recv:1) after(120)",
        "0 extra(10) work(110) MPI_Send(send:0 111)",
    ]);
    assert_eq!(found(&waits), ["late_sender 10 0:MPI_Recv < 1:extra"]);
    assert_eq!(
        critical(&waits),
        ["100 1:work", "10 1:extra", "9 0:after", "1 0:MPI_Recv"]
    );
    let segment = |thread, start, end| Segment { thread, start, end };
    assert_eq!(
        waits.critical_path.segments,
        [segment(1, 0, 110), segment(0, 110, 120)]
    );
    assert_eq!(
        waits.matrix(),
        [RankWait {
            rank: 0,
            cause_rank: 1,
            seconds: 10.0
        }]
    );
    assert_eq!(
        (waits.seconds, waits.events, waits.messages),
        (120.0, 14, 1)
    );
}

#[test]
fn an_old_delay_does_not_answer_for_a_new_one() {
    let waits = ranks(&[
        "0 MPI_Allreduce(50 ALLREDUCE) work(60) MPI_Recv(65 recv:1) MPI_Recv(68 recv:1)",
        "0 old(50) MPI_Allreduce(ALLREDUCE) new(55) work(65) MPI_Send(send:0) last(68) MPI_Send(send:0)",
    ]);
    assert_eq!(
        found(&waits),
        [
            "wait_at_collective 50 0:MPI_Allreduce < 1:old",
            "late_sender 5 0:MPI_Recv < 1:new",
            "late_sender 3 0:MPI_Recv < 1:last"
        ]
    );
}

#[test]
fn a_delay_that_a_message_made_up_for_does_not_answer_for_a_collective() {
    let waits = ranks(&[
        "0 MPI_Recv(50 recv:1) MPI_Allreduce(60 ALLREDUCE)",
        "0 old(50) MPI_Send(send:0) new(60) MPI_Allreduce(ALLREDUCE)",
    ]);
    assert_eq!(
        found(&waits)[1],
        "wait_at_collective 10 0:MPI_Allreduce < 1:new"
    );
    let waits = ranks(&[
        "0 MPI_Recv(50 recv:1) other(90) MPI_Recv(recv:1) MPI_Allreduce(100 ALLREDUCE)",
        "0 old(50) MPI_Send(send:0) MPI_Ssend(send:0 90) new(100) MPI_Allreduce(ALLREDUCE)",
    ]);
    assert_eq!(
        found(&waits)[2],
        "wait_at_collective 10 0:MPI_Allreduce < 1:new"
    );
}

#[test]
fn only_a_send_that_lasts_waits_for_its_receiver() {
    let receiver = "0 work(30) MPI_Recv(32 recv:0)";
    assert_eq!(found(&ranks(&["0 MPI_Send(send:1 1)", receiver])), NOTHING);
    assert_eq!(
        found(&ranks(&["5 MPI_Send(send:1 31)", receiver])),
        ["late_receiver 25 0:MPI_Send < 1:work"]
    );
    let waits = ranks(&[
        "0 MPI_Isend(isend:1:1) 10 MPI_Wait(40 sent:1)",
        "0 work(30) MPI_Irecv(post:1) 39 MPI_Wait(41 irecv:1:0)",
    ]);
    assert_eq!(found(&waits), ["late_receiver 20 0:MPI_Wait < 1:work"]);
}

#[test]
fn a_call_with_several_requests_counts_its_time_once() {
    let waits = ranks(&[
        "0 MPI_Startall(post:1 post:2 isend:3:3) MPI_Waitall(50 irecv:2:2 irecv:1:1 sent:3)",
        "0 a(20) MPI_Send(send:0)",
        "0 b(30) MPI_Send(send:0)",
        "0 c(45) MPI_Recv(50 recv:0)",
    ]);
    assert_eq!(
        found(&waits),
        [
            "late_sender 30 0:MPI_Waitall < 2:b",
            "late_receiver 15 0:MPI_Waitall < 3:c"
        ]
    );
}

#[test]
fn messages_match_by_tag_and_order_of_posting() {
    let sender = "0 a(10) MPI_Send(send:1) b(30) MPI_Send(send:1)";
    let waits = ranks(&[
        sender,
        "0 MPI_Startall(post:1 post:2) MPI_Wait(31 irecv:2:0) MPI_Wait(32 irecv:1:0)",
    ]);
    assert_eq!(found(&waits), ["late_sender 30 1:MPI_Wait < 0:b"]);
    let waits = ranks(&[
        "0 MPI_Isend(isend:1:1:7) MPI_Wait(cancel:1) MPI_Send(send:1:5) a(20) MPI_Send(send:1:7)",
        "0 MPI_Recv(21 recv:0:7) MPI_Recv(recv:0:5)",
    ]);
    assert_eq!(found(&waits), ["late_sender 20 1:MPI_Recv < 0:a"]);
    assert_eq!(warnings(&waits), []);
}

#[test]
fn a_receive_that_stays_posted_holds_up_no_other() {
    let mut scripts = ["0".to_owned(), "0 MPI_Irecv(post:9)".to_owned()];
    for time in (1..=2000).map(|step| 10 * step) {
        write!(scripts[0], " a({time}) MPI_Send(send:1)").unwrap();
        write!(scripts[1], " MPI_Recv({time} recv:0)").unwrap();
    }
    scripts[0] += " b(20007) MPI_Send(send:1:1)";
    scripts[1] += " MPI_Wait(20007 irecv:9:0:1)";
    assert_eq!(
        found(&ranks(&scripts)),
        [
            "late_sender 20000 1:MPI_Recv < 0:a",
            "late_sender 7 1:MPI_Wait < 0:b"
        ]
    );
}

#[test]
fn a_probe_waits_in_place_of_its_receive() {
    let waits = ranks(&[
        "0 MPI_Probe(21) MPI_Get_count() MPI_Recv(22 recv:1)",
        "0 a(20) MPI_Send(send:0)",
    ]);
    assert_eq!(found(&waits), ["late_sender 20 0:MPI_Probe < 1:a"]);
}

#[test]
fn each_collective_waits_for_those_whose_data_it_needs() {
    let waited = |operation: &str, ends: [u32; 3]| {
        let script = |(start, end)| format!("0 w({start}) MPI_X({end} {operation})");
        let waits = ranks(&Vec::from_iter(
            [10, 40, 20].into_iter().zip(ends).map(script),
        ));
        let row = |it: &partitur_analysis::waits::Wait| {
            (it.thread, it.seconds as u32, it.cause_thread.unwrap())
        };
        waits.waits.iter().map(row).collect::<Vec<_>>()
    };
    assert_eq!(waited("ALLREDUCE", [41; 3]), [(0, 30, 1), (2, 20, 1)]);
    assert_eq!(waited("BCAST:2", [41; 3]), [(0, 10, 2)]);
    assert_eq!(waited("BCAST:0:1", [41; 3]), [(0, 10, 2)]);
    assert_eq!(waited("REDUCE:2", [41; 3]), [(2, 20, 1)]);
    assert_eq!(waited("SCAN", [41; 3]), [(2, 20, 1)]);
    assert_eq!(waited("SCAN:0:1", [41; 3]), [(0, 30, 1)]);
    assert_eq!(waited("ALLTOALLV", [21, 41, 41]), [(2, 20, 1), (0, 10, 2)]);
}

#[test]
fn non_blocking_collectives_match_in_the_order_of_their_start() {
    let waits = ranks(&[
        "0 MPI_Ibarrier(start:1) MPI_Ibarrier(start:2) 5 MPI_Wait(31 done:2) MPI_Wait(done:1)",
        "0 a(10) MPI_Ibarrier(start:1) b(30) MPI_Ibarrier(start:2) MPI_Wait(done:1) MPI_Wait(31 done:2)",
    ]);
    assert_eq!(found(&waits), ["wait_at_collective 25 0:MPI_Wait < 1:b"]);
}

#[test]
fn starting_mpi_is_no_waiting_but_ending_it_is() {
    let waits = ranks(&[
        "0 MPI_Init(50) a(60) MPI_Finalize(80)",
        "30 MPI_Init(50) b(75) MPI_Finalize(80)",
    ]);
    assert_eq!(found(&waits), ["wait_at_finalize 15 0:MPI_Finalize < 1:b"]);
    assert_eq!(
        critical(&waits),
        ["25 1:b", "20 1:MPI_Init", "5 0:MPI_Finalize"]
    );
}

#[test]
fn samples_and_flushes_are_causes_too() {
    let waits = ranks(&[
        "0 main(10 @common 20 @common MPI_Recv(51 recv:1))",
        "0 main(10 @slow 20 @slow 30 @slow 40 @common 50 @common MPI_Send(send:0))",
    ]);
    assert_eq!(
        found(&waits),
        ["late_sender 30 0:main/MPI_Recv < 1:main/slow"]
    );
    assert_eq!(
        critical(&waits)[..2],
        ["30 1:main/slow", "20 1:main/common"]
    );
    let waits = ranks(&[
        "0 a(10) MPI_Recv(31 recv:1)",
        "0 a(5 flush:25 30) MPI_Send(send:0)",
    ]);
    assert_eq!(
        found(&waits),
        ["late_sender 20 0:MPI_Recv < 1:a/TRACE BUFFER FLUSH"]
    );
}

#[test]
fn a_killed_job_shows_who_is_stuck_and_who_is_not() {
    let closed: &[&[&str]] = &[
        &["0 main(5 MPI_Recv(90))"],
        &["0 main(2 spin(90))"],
        &["0 main(7 MPI_Allreduce(90))"],
    ];
    let open: &[&[&str]] = &[&["0 main(5 MPI_Send(90 send:1"], &["0 main(2 spin(90)"]];
    let waits = Job {
        ranks: closed,
        was_killed: true,
    }
    .analyse();
    assert_eq!(
        found(&waits),
        [
            "unfinished 85 0:main/MPI_Recv < 1:main/spin",
            "unfinished 83 2:main/MPI_Allreduce < 1:main/spin"
        ]
    );
    assert_eq!(critical(&waits), ["88 1:main/spin", "2 1:main"]);
    assert_eq!(
        found(
            &Job {
                ranks: closed,
                was_killed: false
            }
            .analyse()
        ),
        NOTHING
    );
    let waits = Job {
        ranks: open,
        was_killed: false,
    }
    .analyse();
    assert_eq!(
        found(&waits),
        ["unfinished 85 0:main/MPI_Send < 1:main/spin"]
    );
    let deadlock = Job {
        ranks: &[closed[0], closed[0]],
        was_killed: true,
    }
    .analyse();
    assert_eq!(
        found(&deadlock),
        [
            "unfinished 85 0:main/MPI_Recv < ?",
            "unfinished 85 1:main/MPI_Recv < ?"
        ]
    );
}

#[test]
fn what_does_not_fit_is_said() {
    let waits = ranks(&[
        "0 MPI_Recv(10 recv:1) MPI_Recv(20 recv:1:3) MPI_Allreduce(30 ALLREDUCE)",
        "0 a(12) MPI_Send(send:0) MPI_Send(send:77)",
    ]);
    assert_eq!(found(&waits), ["late_sender 10 0:MPI_Recv < 1:a"]);
    assert_eq!(
        warnings(&waits),
        [
            ("unmatched_messages", 2),
            ("incomplete_collectives", 1),
            ("impossible_order", 1)
        ]
    );
}

/// Far more than one round of reading holds, with a delay on a random rank in each step.
#[test]
fn a_long_run_is_exact_and_a_balanced_one_has_no_waits() {
    for longest_delay in [0, 50] {
        let mut random = fastrand::Rng::with_seed(9);
        let (mut scripts, mut time, mut caused) = (vec![String::new(); 4], 0, [0.0; 4]);
        for _ in 0..6000 {
            let (late, delay) = (random.usize(..4), random.u64(..=longest_delay));
            let end = time + 100 + delay;
            for (rank, script) in scripts.iter_mut().enumerate() {
                let (next, previous) = ((rank + 1) % 4, (rank + 3) % 4);
                let start = time + if rank == late { delay } else { 0 };
                let received = if previous == late { end } else { start + 100 };
                write!(
                    script,
                    " {time} extra({start}) work({}) MPI_Sendrecv(send:{next} {received} recv:{previous}) \
                     MPI_Allreduce({} ALLREDUCE)",
                    start + 100,
                    end + 1,
                )
                .unwrap();
            }
            caused[late] += delay as f64;
            time = end + 1;
        }
        let waits = ranks(&scripts);
        assert_eq!(
            (waits.waiting_seconds(), warnings(&waits)),
            (3.0 * caused.iter().sum::<f64>(), vec![])
        );
        assert_eq!(waits.critical_path.seconds, time as f64);
        let is_extra = |path| waits.names(path) == ["extra"];
        let late_senders = || {
            waits
                .waits
                .iter()
                .filter(|wait| wait.kind == Kind::LateSender)
        };
        assert!(late_senders().all(|wait| is_extra(wait.cause_path.unwrap())));
        for (rank, caused) in (0..).zip(caused) {
            let own = late_senders().filter(|wait| wait.cause_thread == Some(rank));
            assert_eq!(own.map(|wait| wait.seconds).sum::<f64>(), caused);
            let shares = waits
                .critical_path
                .shares
                .iter()
                .filter(|it| it.thread == rank && is_extra(it.path));
            assert_eq!(shares.map(|share| share.seconds).sum::<f64>(), caused);
        }
    }
}

#[test]
fn any_events_give_a_result_that_adds_up() {
    let words = "a( MPI_Recv( MPI_Wait( MPI_Probe( MPI_Finalize( omp_barrier( omp_critical( omp_taskwait( \
        pthread_join( ) ) ) ) ) ) send:0 send:1 recv:0 recv:1 isend:1:0 sent:1 post:1 irecv:1:1 cancel:1 \
        ALLREDUCE BCAST:1 SCAN start:1 done:1 fork { } acquire release create:1 switch:1 switch:0 \
        complete:1 spawn begin end join flush:150";
    let words: Vec<_> = words.split_whitespace().collect();
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let scripts = [(); 4].map(|()| {
            let (mut script, mut time, mut depth) = (String::new(), 0, 0);
            for _ in 0..random.usize(..120) {
                let word = random
                    .choice(&words)
                    .filter(|&&word| word != ")" || depth > 0)
                    .unwrap_or(&"a(");
                depth += i32::from(word.ends_with('(')) - i32::from(*word == ")");
                time += random.u64(..4);
                write!(script, " {time} {word}").unwrap();
            }
            script
        });
        let [a, b, c, d] = scripts.each_ref().map(String::as_str);
        let waits = Job {
            ranks: &[&[a, b], &[c, d]],
            was_killed: seed % 2 == 0,
        }
        .analyse();
        let shares: f64 = waits
            .critical_path
            .shares
            .iter()
            .map(|share| share.seconds)
            .sum();
        assert!(
            shares == waits.critical_path.seconds && shares <= waits.seconds,
            "seed {seed}"
        );
        assert!(
            waits.waits.iter().all(|wait| wait.seconds > 0.0),
            "seed {seed}"
        );
    }
}

#[test]
fn scoreps_traces_match_completely() {
    let Some(shared) = crate::shared() else {
        return;
    };
    for (trace, messages, kind) in [
        ("samples/pipit-ping-pong-otf2", 16, Kind::LateSender),
        ("reference/mpi/scorep-6.0", 8, Kind::Collective),
        ("reference/openmp/scorep-6.0", 0, Kind::Barrier),
        ("reference/pthread/scorep-6.0", 0, Kind::Condition),
    ] {
        let archive = Archive::open(shared.join(trace)).unwrap();
        let waits = Waits::of(&archive, &Progress::default()).unwrap();
        assert_eq!(
            (waits.messages, warnings(&waits)),
            (messages, vec![]),
            "{trace}"
        );
        assert!(waits.waits.iter().any(|wait| wait.kind == kind), "{trace}");
    }
}
