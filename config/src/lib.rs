//! Settings and filter files of partitur.
