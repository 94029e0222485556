//! Reads the input as every kind of OTF 1 file; each record must survive being printed.

#![no_main]

use std::fmt::{Debug, Display};

use partitur_otf::{Definition, Event, Marker, Reader, Record, Snapshot, Statistic, Trace};

fn reread<R: Record + Display + Debug + PartialEq>(reader: Reader<'_, R>) {
    for entry in reader.take(1_000).flatten() {
        for line in [
            format!("{}\n", entry.record),
            format!("{:#}\n", entry.record),
        ] {
            let again = Reader::<R>::from_bytes(line.as_bytes()).next();
            assert_eq!(again.unwrap().unwrap().record, entry.record);
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match input {
        [] => {}
        [kind, text @ ..] => match kind % 7 {
            0 => reread::<Definition>(Reader::from_bytes(text)),
            1 => reread::<Event>(Reader::from_bytes(text)),
            2 => reread::<Marker>(Reader::from_bytes(text)),
            3 => reread::<Snapshot>(Reader::from_bytes(text)),
            4 => reread::<Statistic>(Reader::from_bytes(text)),
            5 => reread::<Event>(Reader::compressed(text)),
            _ => drop(Trace::with_master("trace.otf", text)),
        },
    }
});
