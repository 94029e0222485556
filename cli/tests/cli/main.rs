//! The `partitur` command, as a user calls it.

mod print;
mod report;
mod waits;
