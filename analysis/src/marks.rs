//! How an experiment says what it does not know, or knows only roughly.
//!
//! A trace has a profile's attribute keys in upper case, as archive properties.

/// An attribute key, followed by a slug; the value is a full sentence.
pub const WARNING: &str = "partitur::warning::";

/// Followed by the slug of a warning; the value is how often that happened.
pub const COUNT: &str = "partitur::count::";

/// Followed by a metric's name; `true` if its values were scaled up from part of the run. In a
/// trace the name has `_` for every character that is not a letter or digit. `time` is
/// marked region by region, in the attributes of each.
pub const ESTIMATED: &str = "partitur::estimated::";

/// The name of the root of a profile whose trace does not name its program.
pub const UNKNOWN_PROGRAM: &str = "(program)";
