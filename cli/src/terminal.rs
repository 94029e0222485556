//! Writing to a terminal or a pipe.

use std::borrow::Cow;
use std::io::{self, BufWriter, StdoutLock};

/// Buffered standard output. Write to it with `writeln!(..)?` and end with `flush()?`:
/// a closed pipe then ends the command quietly, where `println!` would panic.
pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// The columns that output may fill: `COLUMNS`, or else the terminal's. A pipe has no limit.
pub fn width() -> Option<usize> {
    let set = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok());
    let real = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    set.filter(|&columns| columns > 0).or_else(real)
}

/// The lines of one screen: `LINES`, or else the terminal's. A pipe has no limit, unless both
/// `LINES` and `COLUMNS` are set.
pub fn height() -> Option<usize> {
    width()?;
    let set = std::env::var("LINES")
        .ok()
        .and_then(|lines| lines.parse().ok());
    let real = || terminal_size::terminal_size_of(io::stdout()).map(|(_, height)| height.0.into());
    set.filter(|&lines| lines > 0).or_else(real)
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
fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
