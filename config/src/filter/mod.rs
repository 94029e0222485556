//! Filter files: which regions are left out of the measurement.

mod parse;
mod pattern;

use std::collections::BTreeMap;
use std::path::Path;

use crate::text::Format;
pub use pattern::Pattern;

/// The rules of a filter file. The default excludes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    files: Rules,
    names: Rules,
    mangled_names: Rules,
}

/// What a rule says, ordered by its place in the file: the last rule that matches decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Verdict {
    position: usize,
    excludes: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Rules {
    /// Generated filters list thousands of plain names, so these are looked up, not tried in turn.
    exact: BTreeMap<Vec<u8>, Verdict>,
    wildcards: Vec<(Pattern, Verdict)>,
}

impl Rules {
    fn add(&mut self, word: &[u8], verdict: Verdict) {
        let pattern = Pattern::new(word);
        match pattern.as_plain_text() {
            Some(text) => _ = self.exact.insert(text, verdict),
            None => self.wildcards.push((pattern, verdict)),
        }
    }

    fn verdict(&self, text: &[u8]) -> Option<Verdict> {
        self.verdict_of(text, |_, _| true)
    }

    fn verdict_of(
        &self,
        text: &[u8],
        counts: impl Fn(&Pattern, &Verdict) -> bool,
    ) -> Option<Verdict> {
        let exact = self.exact.get(text).copied();
        self.wildcards
            .iter()
            .rev()
            .take_while(|(_, verdict)| Some(*verdict) > exact)
            .find(|(pattern, verdict)| counts(pattern, verdict) && pattern.matches(text))
            .map(|(_, verdict)| *verdict)
            .or(exact)
    }

    fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.wildcards.is_empty()
    }
}

const FORMAT: Format<Filter> = Format {
    kind: "filter file",
    without: "nothing is filtered",
    read: parse::parse,
};

impl Filter {
    /// Reads a filter file.
    ///
    /// One that is unreadable or malformed gives a warning and excludes nothing:
    /// half of a filter could drop the very regions that its other half keeps.
    pub fn load(path: &Path) -> (Self, Vec<String>) {
        FORMAT.load(path)
    }

    /// Reads a filter file's content. `file_name` is for the warnings.
    pub fn parse(text: &[u8], file_name: &str) -> (Self, Vec<String>) {
        FORMAT.parse(text, file_name)
    }

    /// Whether the filter has no rules.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.names.is_empty() && self.mangled_names.is_empty()
    }

    /// Whether a region is left out, by its file or by its name. Allocates nothing.
    ///
    /// `mangled` and `file` are empty for a region that has none.
    pub fn excludes(&self, name: &[u8], mangled: &[u8], file: &[u8]) -> bool {
        let mangled = if mangled.is_empty() { name } else { mangled };
        let by_name = self.names.verdict(name);
        excludes(by_name.max(self.mangled_names.verdict(mangled)))
            || !file.is_empty() && !self.files.is_empty() && self.excludes_file(file)
    }

    /// Whether a call of a parallel library is left out. A rule must name it: one that begins with
    /// a wildcard, as `EXCLUDE *` does, was written for the program's own regions.
    pub fn excludes_call(&self, name: &[u8]) -> bool {
        let counts =
            |pattern: &Pattern, verdict: &Verdict| !verdict.excludes || pattern.has_plain_start();
        excludes(
            self.names
                .verdict_of(name, counts)
                .max(self.mangled_names.verdict_of(name, counts)),
        )
    }

    // Not inlined, so that only filters with file rules put the buffer on the program's stack.
    #[inline(never)]
    fn excludes_file(&self, file: &[u8]) -> bool {
        let mut buffer = [0; 4096];
        excludes(
            self.files
                .verdict(simplify(file, &mut buffer).unwrap_or(file)),
        )
    }
}

fn excludes(verdict: Option<Verdict>) -> bool {
    verdict.is_some_and(|verdict| verdict.excludes)
}

/// The path without `.`, `dir/..` and doubled slashes, if it fits the buffer.
fn simplify<'a>(path: &[u8], buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let root = usize::from(path.starts_with(b"/"));
    buffer.get_mut(..root)?.fill(b'/');
    // Every kept part is followed by a slash; `..` removes nothing before `fixed`.
    let (mut length, mut fixed) = (root, root);
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." if length > fixed => {
                let slash = buffer[..length - 1].iter().rposition(|&byte| byte == b'/');
                length = slash.map_or(0, |at| at + 1);
            }
            _ => {
                let (slash, name) = buffer
                    .get_mut(length..=length + part.len())?
                    .split_last_mut()?;
                name.copy_from_slice(part);
                *slash = b'/';
                length += part.len() + 1;
                if part == b".." {
                    fixed = length;
                }
            }
        }
    }
    (length > root).then(|| &buffer[..length - 1])
}
