//! One-line messages, made without `malloc`.

use std::fmt::{self, Write};

/// Text that is cut off where the line is full.
pub(crate) struct Line {
    bytes: [u8; 1024],
    len: usize,
}

impl Line {
    pub fn new(text: fmt::Arguments) -> Self {
        let mut line = Self {
            bytes: [0; _],
            len: 0,
        };
        let _ = line.write_fmt(text);
        line
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for c in text.chars() {
            // Users' names must not steer the terminal.
            let c = if c.is_control() {
                char::REPLACEMENT_CHARACTER
            } else {
                c
            };
            // Room for any character, and for the newline that `say` adds.
            let room = self
                .bytes
                .get_mut(self.len..self.len + 5)
                .ok_or(fmt::Error)?;
            self.len += c.encode_utf8(room).len();
        }
        Ok(())
    }
}

/// Shows the beginning of a user's text, which need not be UTF-8.
pub(crate) struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 200;
        f.write_char('"')?;
        for chunk in self.0[..self.0.len().min(SHOWN)].utf8_chunks() {
            f.write_str(chunk.valid())?;
            write!(f, "{}", chunk.invalid().escape_ascii())?;
        }
        f.write_str(if self.0.len() > SHOWN { "...\"" } else { "\"" })
    }
}

/// Prints one line on stderr.
#[cold]
pub(crate) fn say(text: fmt::Arguments) {
    let mut line = Line::new(format_args!("partitur: {text}"));
    line.bytes[line.len] = b'\n';
    crate::os::write_stderr(&line.bytes[..=line.len]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let line = Line::new(format_args!("{}", Quoted(b"a\x1b[2J\xff\n")));
        assert_eq!(line.as_bytes(), "\"a\u{fffd}[2J\\xff\u{fffd}\"".as_bytes());
    }

    #[test]
    fn a_long_line_is_cut_between_characters_and_leaves_room() {
        let line = Line::new(format_args!("{}", "€".repeat(1000)));
        assert!((1000..1024).contains(&str::from_utf8(line.as_bytes()).unwrap().len()));
    }
}
