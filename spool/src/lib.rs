//! The image that holds a partitur measurement while it is recorded.
