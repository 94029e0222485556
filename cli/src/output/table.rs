//! A table of numbers with a name and a source line to their right, fitted to a width.

use std::borrow::Cow;
use std::io::{Result, Write};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const GAP: usize = 2;

/// The room in which most names can be read, and in which they can still be recognised.
pub const ROOMY_NAME: usize = 48;
pub const LEAST_NAME: usize = 22;

/// The room for the end of a file's name and a line.
const LEAST_SOURCE: usize = 14;

/// Longer names push their own source to the right, not everyone's.
const WIDEST_ALIGNED_NAME: usize = 60;

pub struct Column {
    cells: Vec<String>,
    width: usize,
}

impl Column {
    /// All text must be safe for a terminal.
    pub fn new(header: &str, cells: impl Iterator<Item = String>) -> Self {
        let cells: Vec<_> = [header.to_owned()].into_iter().chain(cells).collect();
        Self {
            width: cells.iter().map(|cell| cell.width()).max().unwrap_or(0),
            cells,
        }
    }

    pub fn header(&self) -> &str {
        &self.cells[0]
    }
}

pub struct Table<'a> {
    pub numbers: Vec<Column>,
    pub names: &'a Column,
    pub sources: Option<&'a Column>,
}

impl Table<'_> {
    /// Whether it fits in `width` with names shortened to `name_width`.
    pub fn fits(&self, width: usize, name_width: usize) -> bool {
        self.numbers_width() + self.names.width.min(name_width) + self.least_source() <= width
    }

    /// Takes columns away from the right until names can be recognised in `width`.
    pub fn narrow_to(&mut self, width: usize) {
        while self.numbers.len() > 1 && !self.fits(width, LEAST_NAME) {
            self.numbers.pop();
        }
    }

    pub fn write(&self, out: &mut impl Write, width: usize) -> Result<()> {
        let room = width.saturating_sub(self.numbers_width());
        let name_limit = room.saturating_sub(self.least_source()).max(LEAST_NAME / 2);
        let name_width = self.names.width.min(name_limit).min(WIDEST_ALIGNED_NAME);
        for (line, name) in self.names.cells.iter().enumerate() {
            for Column { cells, width } in &self.numbers {
                write!(
                    out,
                    "{}{}{}",
                    spaces(width - cells[line].width()),
                    cells[line],
                    spaces(GAP)
                )?;
            }
            // A name may take the room of a source that it does not have.
            let has_source = self.sources.is_some_and(|it| !it.cells[line].is_empty());
            let name_limit = if has_source {
                name_limit
            } else {
                name_limit.max(room)
            };
            let indent = (name.len() - name.trim_start_matches(' ').len()).min(name_limit / 2);
            let name = shorten(name, name_limit, indent.midpoint(name_limit));
            out.write_all(name.as_bytes())?;
            if let Some(source) = self
                .sources
                .map(|s| &s.cells[line])
                .filter(|s| !s.is_empty())
            {
                let start = name.width().max(name_width) + GAP;
                let source = shorten(source, room.saturating_sub(start).max(1), 0);
                write!(out, "{}{source}", spaces(start - name.width()))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    pub fn numbers_width(&self) -> usize {
        self.numbers.iter().map(|column| column.width + GAP).sum()
    }

    fn least_source(&self) -> usize {
        self.sources
            .map_or(0, |sources| GAP + sources.width.min(LEAST_SOURCE))
    }
}

/// A width in a format string may not exceed 65,535, but a metric's name may.
fn spaces(count: usize) -> String {
    " ".repeat(count)
}

/// `text` within `width`: its first `head` columns, an ellipsis, and its end.
pub fn shorten(text: &str, width: usize, head: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return Cow::Borrowed(text);
    }
    let within = |mut room: usize| {
        move |character: &char| {
            let rest = room.checked_sub(character.width().unwrap_or(0));
            rest.map(|rest| room = rest).is_some()
        }
    };
    let start: String = text.chars().take_while(within(head)).collect();
    let room = width.saturating_sub(start.width() + 1);
    let end: usize = text
        .chars()
        .rev()
        .take_while(within(room))
        .map(char::len_utf8)
        .sum();
    Cow::Owned(format!("{start}…{}", &text[text.len() - end..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortening_counts_columns_not_characters() {
        assert_eq!(shorten("solve", 5, 2), "solve");
        assert_eq!(shorten("src/grid/solve.rs:12", 12, 0), "…solve.rs:12");
        assert_eq!(shorten("計算する関数", 8, 3), "計…関数");
    }
}
