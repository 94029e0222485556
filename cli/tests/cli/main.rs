//! The `partitur` command, as a user calls it.

mod calling;
mod diagnosis;
mod diff;
mod doubts;
mod export;
mod print;
mod profiles;
mod report;
mod score;
mod view;
mod waits;
