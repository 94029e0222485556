//! The `partitur` command, as a user calls it.

mod report;
