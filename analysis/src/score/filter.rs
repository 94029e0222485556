//! Choosing regions to leave out, and the filter file that says so.

use std::fmt::Write;

use partitur_cube::{Definitions, Region};

use super::{RegionKind, RegionScore, Score};
use crate::wording;

/// What a region must be like to be left out. The defaults are those of `scorep-score -g`.
#[derive(Clone, Debug, PartialEq)]
pub struct Criteria {
    /// Its least part of the largest process's trace, from 0 to 1.
    pub share: f64,
    /// Its least bytes in one process's trace.
    pub bytes: f64,
    /// Its longest mean self time, in seconds.
    pub per_visit: f64,
    /// Its least visits.
    pub visits: u64,
    /// The kinds that it may be of.
    pub kinds: Vec<RegionKind>,
}

impl Default for Criteria {
    fn default() -> Self {
        Self {
            share: 0.01,
            bytes: 0.0,
            per_visit: 1e-6,
            visits: 0,
            kinds: vec![RegionKind::User],
        }
    }
}

impl Criteria {
    /// Any of the program's own regions.
    pub fn all() -> Self {
        let kinds = vec![RegionKind::User, RegionKind::Communicating];
        Self {
            share: 0.0,
            per_visit: f64::INFINITY,
            kinds,
            ..Self::default()
        }
    }

    /// The regions that meet them, and those that the score's filter leaves out already.
    pub fn choose<'a>(&self, score: &'a Score) -> impl Iterator<Item = &'a RegionScore> {
        let least = self.bytes.max(self.share * score.kept.all.max_buf);
        score.regions.iter().filter(
            move |RegionScore {
                      kind,
                      tally,
                      is_filtered,
                      ..
                  }| {
                let is_frequent = tally.max_buf >= least && tally.visits >= self.visits.max(1);
                *is_filtered
                    || (self.kinds.contains(kind)
                        && is_frequent
                        && tally.per_visit() <= self.per_visit)
            },
        )
    }
}

/// The text of a filter file that excludes `regions`, each under a comment that describes it.
pub fn file<'a>(
    definitions: &Definitions,
    regions: impl IntoIterator<Item = &'a RegionScore>,
) -> String {
    let mut text = String::from(
        "# Written by partitur score. Delete the entry of any region that you want to see;\n\
         # the time of those that stay here will count for their callers.\n\
         SCOREP_REGION_NAMES_BEGIN\n  EXCLUDE\n",
    );
    for RegionScore {
        region,
        kind,
        tally,
        ..
    } in regions
    {
        let region = &definitions.regions[*region];
        let about = format!("{}  {}", region.name, region.file).replace(char::is_control, " ");
        let (bytes, length) = (
            wording::bytes(tally.bytes),
            wording::seconds(tally.per_visit()),
        );
        let _ = writeln!(text, "\n    # {}", about.trim_end());
        let _ = writeln!(
            text,
            "    # {}, {bytes}, {} visits of {length}",
            kind.label(),
            tally.visits
        );
        let _ = writeln!(text, "    MANGLED {}", pattern(symbol(region)));
    }
    text + "SCOREP_REGION_NAMES_END\n"
}

/// The name that `MANGLED` patterns are compared with.
pub fn symbol(region: &Region) -> &str {
    if region.mangled_name.is_empty() {
        &region.name
    } else {
        &region.mangled_name
    }
}

/// A word of a filter file that matches `name`.
pub fn pattern(name: &str) -> String {
    let is_like_keyword = name.to_ascii_uppercase().ends_with("CLUDE")
        || name.to_ascii_uppercase().ends_with("MANGLED")
        || name.starts_with("SCOREP_");
    let mut word = String::from(
        if is_like_keyword && name.starts_with(char::is_alphabetic) {
            "\\"
        } else {
            ""
        },
    );
    for character in name.chars() {
        match character {
            // The file cannot hold the first, and the profile has lost what the second stood for.
            _ if character.is_control() || (character.is_whitespace() && character != ' ') => {
                word.extend(std::iter::repeat_n('?', character.len_utf8()))
            }
            char::REPLACEMENT_CHARACTER => word.push_str("?*"),
            ' ' | '*' | '?' | '[' | ']' | '#' | '"' | '\'' | '“' | '‘' => {
                word.extend(['\\', character])
            }
            // A backslash must not end the word, nor be taken to escape a later one.
            '\\' => word.push_str("[\\\\]"),
            _ => word.push(character),
        }
    }
    word
}
