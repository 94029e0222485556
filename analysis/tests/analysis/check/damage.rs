//! Files whose bytes are changed or cut off.

use std::fs;

use partitur_analysis::check::Severity;
use partitur_otf2::*;

use super::events::*;
use super::fixture::*;

pub fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    let at = bytes
        .windows(old.len())
        .position(|window| window == old)
        .unwrap();
    bytes[at..at + new.len()].copy_from_slice(new);
}

#[test]
fn time_order() {
    let written = Fixture::new()
        .timed(MAIN, &[(100, enter(0)), (777, leave(0))])
        .close();
    written.edit("traces/0.evt", |bytes| {
        replace(bytes, &777u64.to_le_bytes(), &99u64.to_le_bytes())
    });
    assert_eq!(written.found(), ["time-order 0:2"]);
    expect(
        &[
            Event::BufferFlush { stop_time: 10 },
            Event::BufferFlush { stop_time: 19 },
        ],
        &["time-order 2"],
    );
}

#[test]
fn attributes() {
    let written = |list: &[(u32, Value)]| {
        let list: Vec<_> = list
            .iter()
            .map(|&(id, value)| Attribute::new(AttributeId(id), value))
            .collect();
        Fixture::new()
            .write(MAIN, |writer| {
                writer.write_with(1, &list, metric(FREE)).unwrap()
            })
            .close()
    };
    assert_eq!(
        written(&[(1, RegionId::UNDEFINED.into()), (0, Value::U64(1))])
            .found()
            .concat(),
        ""
    );
    assert_eq!(written(&[(2, Value::U64(1))]).found(), ["reference 0:1"]);
    assert_eq!(
        written(&[(1, RegionId(3).into())]).found(),
        ["reference 0:1"]
    );
    assert_eq!(written(&[(0, Value::I64(1))]).found(), ["attribute 0:1"]);
    // The writer refuses a repeated id, so id 77 becomes a second id 1 afterwards.
    let twice = written(&[(1, RegionId(0).into()), (77, RegionId(0).into())]);
    twice.edit("traces/0.evt", |bytes| replace(bytes, &[1, 77], &[1, 1]));
    assert_eq!(twice.found(), ["attribute 0:1"]);
}

pub fn busy() -> Written {
    let events = |peer| -> Vec<_> {
        let isend = Event::MpiIsend {
            receiver: peer,
            comm: WORLD,
            tag: 0,
            bytes: 8,
            request: 1,
        };
        (0..20)
            .flat_map(|n| {
                [
                    enter(0),
                    acquire(n),
                    isend,
                    receive(peer),
                    sent(1),
                    release(n),
                    leave(0),
                ]
            })
            .collect()
    };
    Fixture::new()
        .on(MAIN, &events(1))
        .on(PEER, &events(0))
        .on(WORKER, &[open(FILE), close(FILE)])
        .close()
}

#[test]
fn damage_is_one_finding_with_file_and_offset_after_what_was_read() {
    for location in [MAIN, PEER] {
        let (written, file) = (busy(), format!("traces/{location}.evt"));
        written.edit(&file, |bytes| bytes.truncate(bytes.len() - 45));
        assert_eq!(written.found(), [format!("unreadable {location}:136")]);
        let report = written.report();
        assert_eq!(report.events, 136 + 140 + 2);
        let message = &report.findings.tallies().next().unwrap().examples[0].message;
        assert!(
            message.contains(&format!("{file}: the file is cut off at offset ")),
            "{message}"
        );

        fs::remove_file(written.directory.path().join(file)).unwrap();
        assert_eq!(written.found(), [format!("unreadable location {location}")]);
    }
    let written = busy();
    written.edit("traces.def", |bytes| bytes.truncate(130));
    assert_eq!(written.found(), ["unreadable trace"]);
    assert_eq!(written.report().events, 282);
}

#[test]
fn any_changed_byte_ends_in_a_report() {
    let (written, mut random) = (busy(), fastrand::Rng::with_seed(3));
    let mut faulty = 0;
    for file in ["traces.def", "traces/0.evt", "traces/1.evt"].repeat(200) {
        let mut original = Vec::new();
        written.edit(file, |bytes| {
            original = bytes.clone();
            bytes[random.usize(..original.len())] = random.u8(..);
        });
        faulty += written.report().findings.count(Severity::Fault).min(1);
        written.edit(file, |bytes| *bytes = original);
    }
    assert!(faulty > 300, "{faulty}");
}
