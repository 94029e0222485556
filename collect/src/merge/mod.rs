//! Makes many processes look like one.
//!
//! Whoever writes the experiment asks a [`Member`] for what it needs. A member is one process, a
//! [`Group`] of members, or a member on another rank. Groups nest in any way and give the same
//! answers, so files and MPI differ only in how the members are put together.

mod group;
mod unified;
mod wire;

pub(crate) use group::Group;
pub(crate) use unified::{Mapping, Unified};
pub(crate) use wire::{decode_definitions, encode_definition};

/// Which values of the profile are asked for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Quantity {
    Visits,
    Time,
    MinTime,
    MaxTime,
    /// With its unified id.
    Metric(u32),
    /// With its unified id.
    Counter(u32),
    /// Bytes allocated, freed and leaked, blocks, and the high-water mark, counted from 0.
    Heap(u32),
}

/// In the order in which they come.
#[derive(Clone, PartialEq, Debug)]
pub(crate) enum Request {
    /// Complete your event files. The answer is your encoded definitions and summaries. It is asked
    /// again, `with_contexts`, if only some processes turn out to be sampled.
    Describe { with_contexts: bool },
    /// These are the final ids of what you described. With a definition chunk size, put your files
    /// into the trace. The answer is empty, or says what failed.
    Assign {
        ids: Mapping,
        chunk_size: Option<u64>,
        /// How many communicators MPI has; the ids of teams follow theirs.
        mpi_comms: u32,
    },
    /// The answer has `rows` eight-byte values for each of your locations in turn; `row_of_path`
    /// says which of them a call path is, if it is below `rows`.
    Values {
        quantity: Quantity,
        rows: u32,
        row_of_path: Vec<u32>,
    },
    /// The last. Remove your spool if the experiment is `complete`, and else keep it on disk.
    Close { complete: bool },
}

/// Asking and answering are apart so that members on other ranks work at the same time.
pub(crate) trait Member {
    fn ask(&mut self, _request: &Request) {}

    /// Appends the answer to the request that it was just asked.
    fn answer(&mut self, request: &Request, answer: &mut Vec<u8>);

    fn call(&mut self, request: &Request) -> Vec<u8> {
        let mut answer = Vec::new();
        self.ask(request);
        self.answer(request, &mut answer);
        answer
    }
}
