//! The instrument attribute of partitur.
