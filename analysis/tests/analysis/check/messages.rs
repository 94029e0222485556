//! Sends and receives of two processes.

use partitur_otf2::Event::{MpiRecv, MpiSend};
use partitur_otf2::{CommId, Event, GroupId, GroupType, Paradigm, def};

use super::events::{off, on};
use super::fixture::*;

const BRIDGE: CommId = CommId(3);

fn send(comm: CommId, receiver: u32, tag: u32, bytes: u64) -> Event<'static> {
    MpiSend {
        receiver,
        comm,
        tag,
        bytes,
    }
}

fn receive(comm: CommId, sender: u32, tag: u32, bytes: u64) -> Event<'static> {
    MpiRecv {
        sender,
        comm,
        tag,
        bytes,
    }
}

/// The matched messages and the findings. `BRIDGE` joins the two processes.
fn outcome(is_complete: bool, main: &[Event<'static>], peer: &[Event<'static>]) -> String {
    let side = |rank: u64| def::Group {
        id: GroupId(4 + rank as u32),
        name: NAME,
        kind: GroupType::COMM_GROUP,
        paradigm: Paradigm::MPI,
        members: vec![rank],
        ..Default::default()
    };
    let bridge = def::InterComm {
        id: BRIDGE,
        name: NAME,
        group_a: GroupId(4),
        group_b: GroupId(5),
        ..Default::default()
    };
    let mut fixture = Fixture::new()
        .with(side(0))
        .with(side(1))
        .with(bridge)
        .on(MAIN, main)
        .on(PEER, peer);
    fixture
        .archive
        .properties_mut()
        .set_bool("OTF2::MPI_COMMUNICATION_COMPLETE", is_complete)
        .unwrap();
    let report = fixture.close().report();
    [vec![report.messages.to_string()], summary(&report)]
        .concat()
        .join(", ")
}

#[test]
fn each_part_of_the_envelope_must_agree() {
    let sent = [send(WORLD, 1, 5, 8)];
    assert_eq!(outcome(true, &sent, &[receive(WORLD, 0, 5, 8)]), "1");
    for wrong in [
        receive(SPLIT, 0, 5, 8),
        receive(WORLD, 1, 5, 8),
        receive(WORLD, 0, 6, 8),
    ] {
        assert_eq!(outcome(true, &sent, &[wrong]), "0, message trace x2");
    }
    assert_eq!(
        outcome(true, &sent, &[receive(WORLD, 0, 5, 4)]),
        "1, message trace"
    );
}

#[test]
fn a_missing_end_is_a_fault_only_against_a_promise() {
    let sent = send(WORLD, 1, 0, 8);
    assert_eq!(outcome(true, &[sent], &[]), "0, message trace");
    assert_eq!(outcome(false, &[sent], &[]), "0, unbalanced trace");
    assert_eq!(
        outcome(true, &[sent], &[off(), on()]),
        "0, gap 1:1, unbalanced trace"
    );
}

#[test]
fn messages_may_complete_in_any_order_but_not_before_they_are_sent() {
    let sent = [
        send(WORLD, 1, 1, 8),
        send(WORLD, 1, 1, 4),
        send(WORLD, 1, 2, 8),
    ];
    let [first, second, third] =
        [(1, 8), (1, 4), (2, 8)].map(|(tag, bytes)| receive(WORLD, 0, tag, bytes));
    assert_eq!(outcome(true, &sent, &[second, first, third]), "3");
    assert_eq!(
        outcome(true, &sent, &[third, first, second]),
        "3, early-arrival trace"
    );
}

#[test]
fn ranks_of_an_inter_communicator_are_those_of_the_other_side() {
    let (sent, received) = (send(BRIDGE, 0, 0, 8), receive(BRIDGE, 0, 0, 8));
    assert_eq!(outcome(true, &[sent, received], &[received, sent]), "2");
    assert_eq!(outcome(true, &[sent, received], &[]), "0, message trace x2");
}
