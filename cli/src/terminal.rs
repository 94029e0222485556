//! Writing to a terminal or a pipe.

use std::borrow::Cow;
use std::io::{self, BufWriter, StdoutLock, Write};

/// Buffered standard output. Write to it with `writeln!(..)?` and end with `flush()?`:
/// a closed pipe then ends the command quietly, where `println!` would panic.
pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// Writes a line of the command's own to stderr. It may hold users' text.
pub fn remark(text: &str) -> io::Result<()> {
    writeln!(io::stderr(), "partitur: {}", safe(text))
}

/// The columns that output may fill: `COLUMNS`, or else the terminal's. A pipe has no limit.
pub fn width() -> Option<usize> {
    let real = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    size_in("COLUMNS").or_else(real)
}

/// The lines of one screen: `LINES`, or else the terminal's. A pipe has no limit, unless both
/// `LINES` and `COLUMNS` are set.
pub fn height() -> Option<usize> {
    width()?;
    let real = || terminal_size::terminal_size_of(io::stdout()).map(|(_, height)| height.0.into());
    size_in("LINES").or_else(real)
}

fn size_in(variable: &str) -> Option<usize> {
    std::env::var(variable)
        .ok()?
        .parse()
        .ok()
        .filter(|&size| size > 0)
}

/// Users' text as one line that cannot move the cursor, set colours or reorder its neighbours.
///
/// ```
/// assert_eq!(partitur_cli::terminal::safe("größe\n\x1b[2J"), r"größe\n\u{1b}[2J");
/// ```
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if steers_terminal(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

/// Control characters, line and paragraph separators, and bidirectional overrides.
pub(crate) fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
