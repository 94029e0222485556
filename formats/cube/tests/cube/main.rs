//! The writer and the reader, against each other and against pycubexr.

mod damage;
mod foreign;
mod generate;
mod outside;
mod round_trip;
