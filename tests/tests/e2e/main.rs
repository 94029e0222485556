//! End-to-end tests: real programs against the installed tree, judged by other people's readers.

mod build_tools;
mod case;
mod check;
mod counters;
mod functions;
mod io;
mod judges;
mod memory;
mod mpi;
mod recording;
mod replay;
mod report;
mod sampling;
mod scripts;
mod survival;
mod threads;
mod user_api;
mod view;
mod waits;
