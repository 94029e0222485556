//! Tests of the reader against libotf and its tools, public samples, and damaged input.

mod buffers;
mod libotf;
mod properties;
mod samples;

use partitur_otf::{Entry, Error, Reader, Record, Trace};

/// The entries before the damage, and the error.
fn drain<R: Record>(reader: Reader<'_, R>) -> (Vec<Entry<R>>, Option<Error>) {
    let mut error = None;
    let entries = reader
        .filter_map(|entry| {
            assert!(error.is_none(), "the reader went on after {error:?}");
            entry.map_err(|cause| error = Some(cause)).ok()
        })
        .collect();
    (entries, error)
}

fn parse<R: Record>(text: impl AsRef<[u8]>) -> Vec<Entry<R>> {
    Reader::from_bytes(text.as_ref())
        .map(Result::unwrap)
        .collect()
}

/// The entries of all streams, by time and process.
fn entries<R: Record>(trace: &Trace) -> Vec<Entry<R>> {
    let streams = trace.streams().iter().map(|stream| stream.id);
    let mut all: Vec<_> = [Trace::GLOBAL]
        .into_iter()
        .chain(streams)
        .filter_map(|stream| trace.read::<R>(stream).unwrap())
        .flatten()
        .map(Result::unwrap)
        .collect();
    all.sort_by_key(|entry| (entry.time, entry.process));
    all
}
