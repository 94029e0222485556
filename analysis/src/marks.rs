//! How an experiment says that its numbers are not to be trusted.
//!
//! These are the beginnings of attribute keys in a profile. A trace has the same keys in upper
//! case, as archive properties.

/// Followed by a slug; the value is a full sentence.
pub const WARNING: &str = "partitur::warning::";

/// Followed by the slug of a warning; the value is how often that happened.
pub const COUNT: &str = "partitur::count::";

/// Followed by a metric's name; `true` if its values were scaled up from part of the run. In a
/// trace the name has `_` for every character that is not a letter or digit.
pub const ESTIMATED: &str = "partitur::estimated::";
