//! The `partitur` command, as a user calls it.

mod diagnosis;
mod diff;
mod print;
mod profiles;
mod report;
mod score;
mod waits;
