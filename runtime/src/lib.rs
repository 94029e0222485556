//! The recording core of partitur.
