//! Exported traces, read by Perfetto's message definitions and by DuckDB.

use std::path::Path;

use serde::Deserialize;

use super::ask_python;

/// What an exported trace holds. Times are in nanoseconds, and threads are `process/thread`.
#[derive(Debug, Deserialize, PartialEq)]
pub struct Exported {
    /// Thread, region, start and end.
    pub calls: Vec<(String, String, u64, u64)>,
    /// Tag, bytes, and the times of the send and the receive.
    pub messages: Vec<(u32, u64, u64, u64)>,
    /// `process/thread/counter`, time and value.
    pub counters: Vec<(String, u64, f64)>,
}

impl Exported {
    /// Reads a Perfetto trace.
    #[track_caller]
    pub fn perfetto(file: impl AsRef<Path>) -> Self {
        ask_python::<Self>("read_perfetto.py", file.as_ref()).sorted()
    }

    /// Reads a directory of Parquet tables.
    #[track_caller]
    pub fn parquet(directory: impl AsRef<Path>) -> Self {
        ask_python::<Self>("read_parquet.py", directory.as_ref()).sorted()
    }

    fn sorted(mut self) -> Self {
        self.calls.sort();
        self.messages.sort_unstable();
        self.counters.sort_by(|a, b| a.partial_cmp(b).unwrap());
        self
    }
}
