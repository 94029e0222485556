//! The partitur command.
