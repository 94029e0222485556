//! Seeded random input.

use std::fmt::Write as _;
use std::io::{self, Read, Write};

use fastrand::Rng;
use flate2::{Compression, write::ZlibEncoder};
use partitur_otf::*;

use crate::{drain, parse};

fn wide(rng: &mut Rng) -> u64 {
    [0, u64::MAX, rng.u64(..) >> rng.u32(..64)][rng.usize(..8).min(2)]
}

fn event(rng: &mut Rng) -> Event {
    let [a, b, c, source] = [(); 4].map(|()| wide(rng) as u32);
    let [x, y, z] = [(); 3].map(|()| wide(rng));
    match rng.u8(..8) {
        0 => Event::Enter {
            function: a,
            source,
        },
        1 => Event::Leave {
            function: a,
            source,
        },
        2 => Event::Counter {
            counter: a,
            bits: x,
        },
        3 => Event::Send {
            receiver: a,
            bytes: x,
            tag: b,
            communicator: c,
            source,
        },
        4 => Event::CollectiveBegin {
            operation: a,
            matching: x,
            communicator: b,
            root: c,
            sent: y,
            received: z,
            source,
        },
        5 => Event::FileEnd {
            file: a,
            matching: x,
            handle: y,
            operation: b,
            bytes: z,
            source,
        },
        6 => Event::ProcessEnd,
        _ => Event::Comment {
            text: (0..rng.u8(..20)).map(|_| rng.char('#'..'я')).collect(),
        },
    }
}

/// Events, and their text in a mix of spellings and line ends.
fn stream(rng: &mut Rng, length: usize) -> (Vec<Entry<Event>>, String) {
    let (mut time, mut process, mut text) = (0, 0, String::new());
    let entries = (0..length).map(|_| {
        if rng.bool() {
            (time, process) = (wide(rng), wide(rng) as u32);
            writeln!(text, "{time:x}\n*{process:x}").unwrap();
        }
        let key_values = (0..rng.u32(..6).saturating_sub(3)).map(|key| {
            let value = wide(rng) as i64;
            writeln!(text, "K{key:x}Y7V{value:x}").unwrap();
            KeyValue {
                key,
                value: Value::I64(value),
            }
        });
        let key_values = key_values.collect();
        let record = event(rng);
        if rng.bool() {
            writeln!(text, "{record}")
        } else {
            writeln!(text, "{record:#}\r")
        }
        .unwrap();
        Entry {
            time,
            process,
            key_values,
            record,
        }
    });
    (entries.collect(), text)
}

/// Hands out a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8], Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.1.usize(1..40).min(buffer.len());
        self.0.read(&mut buffer[..length])
    }
}

#[test]
fn events_survive_any_spelling_chunking_and_compression() {
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let (expected, text) = stream(&mut rng, 5_000);
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.flush().unwrap();
        let flushed = encoder.get_ref().clone();
        let finished = encoder.finish().unwrap();
        for reader in [
            Reader::from_bytes(text.as_bytes()),
            Reader::new(Trickle(text.as_bytes(), rng.fork())),
            Reader::compressed(Trickle(&flushed, rng.fork())),
            Reader::compressed(&finished[..]),
        ] {
            let (events, error) = drain(reader);
            assert!(
                error.is_none() && events == expected,
                "seed {seed}: {error:?}"
            );
        }
    }
}

#[test]
fn a_cut_never_changes_a_record() {
    let (expected, text) = stream(&mut Rng::with_seed(7), 60);
    for length in 0..text.len() {
        let kept = &text.as_bytes()[..length];
        let (events, error) = drain(Reader::from_bytes(kept));
        assert!(expected.starts_with(&events), "cut at {length}");
        let whole_line = matches!(kept.trim_ascii_end(), [] | [.., b'"']) || kept.ends_with(b"\n");
        assert!(whole_line || error.is_some(), "cut at {length}");
    }
}

#[test]
fn damage_spares_the_lines_before_it() {
    let mut rng = Rng::with_seed(8);
    for _ in 0..1_000 {
        let mut text = stream(&mut rng, 20).1.into_bytes();
        let place = rng.usize(..text.len());
        let line = text[..place]
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |end| end + 1);
        let (before, _) = drain(Reader::<Event>::from_bytes(&text[..line]));
        text[place] = rng.u8(..);
        let (events, error) = drain(Reader::<Event>::from_bytes(&text));
        assert!(events.starts_with(&before));
        if let Some(error) = error {
            assert!((line..=text.len()).contains(&(error.position().unwrap().offset as usize)));
        }
        for Entry { record, .. } in events {
            assert_eq!(parse::<Event>(format!("{record:#}\n"))[0].record, record);
        }
    }
}
