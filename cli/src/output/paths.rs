//! Call paths in as few words as tell them apart.

use std::borrow::Cow;

use partitur_analysis::wording::{SEPARATOR, brief_name};
use unicode_width::UnicodeWidthStr;

pub const GAP: &str = "…";

/// The names of a path's regions, outermost first.
pub type Names<'a> = Vec<Cow<'a, str>>;

pub fn brief<'a>(names: impl IntoIterator<Item = &'a str>) -> Names<'a> {
    names.into_iter().map(brief_name).collect()
}

fn shared_start(one: &[Cow<str>], other: &[Cow<str>]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

/// `path` without the callers that it has in common with `known`, but for the innermost.
pub fn beside<'a>(mut path: Names<'a>, known: &[Cow<str>]) -> Names<'a> {
    let callers = shared_start(&path, known).min(path.len().saturating_sub(1));
    if callers > 1 {
        path.splice(..callers - 1, [GAP.into()]);
    }
    path
}

/// The rows that a reader sees together with the one at `index`.
pub fn near<T>(rows: &[T], index: usize) -> &[T] {
    const LINES: usize = 20;
    &rows[index.saturating_sub(LINES)..rows.len().min(index + LINES)]
}

/// Leaves out callers of `path`, outermost first, until it fits `room`. Its own caller stays, and
/// so do the names at which it parts from those of the `others` that end alike.
pub fn fitted(path: &[Cow<str>], others: &[Names], room: usize) -> String {
    let mut shown = Vec::from_iter(path.iter().map(|name| &**name));
    let ending = path.len().saturating_sub(2);
    let alike = others.iter().filter(|it| it.ends_with(&path[ending..]));
    let partings: Vec<_> = alike.map(|other| shared_start(path, other)).collect();
    let join = |shown: &[&str]| {
        let mut shown = shown.to_vec();
        shown.dedup_by(|a, b| *a == GAP && *b == GAP);
        shown.join(SEPARATOR)
    };
    for index in (0..ending).filter(|index| !partings.contains(index)) {
        if join(&shown).width() <= room {
            break;
        }
        shown[index] = GAP;
    }
    join(&shown)
}
