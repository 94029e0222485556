//! Lines and words of the small text files that users write.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Far above the largest generated filter, and small enough to refuse a wrong file at once.
const MAX_FILE_SIZE: u64 = 64 << 20;

/// A kind of file. One that cannot be used gives the default value and a warning.
pub struct Format<T> {
    pub kind: &'static str,
    /// What it means for the run to go without the file.
    pub without: &'static str,
    pub read: fn(&[u8], &mut Warnings) -> Result<T, String>,
}

impl<T: Default> Format<T> {
    pub fn load(&self, path: &Path) -> (T, Vec<String>) {
        self.attempt(&path.to_string_lossy(), |warnings| {
            (self.read)(&read(path)?, warnings)
        })
    }

    pub fn parse(&self, text: &[u8], file_name: &str) -> (T, Vec<String>) {
        self.attempt(file_name, |warnings| (self.read)(text, warnings))
    }

    fn attempt(
        &self,
        file_name: &str,
        read: impl FnOnce(&mut Warnings) -> Result<T, String>,
    ) -> (T, Vec<String>) {
        let subject = format!("{} {}", self.kind, quoted(file_name.as_bytes()));
        let mut warnings = Warnings {
            subject,
            list: Vec::new(),
        };
        let value = read(&mut warnings).unwrap_or_else(|cause| {
            warnings.push(&format!(" is ignored, so {}: {cause}", self.without));
            T::default()
        });
        (value, warnings.list)
    }
}

/// The file's bytes, or the reason why it cannot be used.
fn read(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_FILE_SIZE {
        return Err(format!("it is larger than {} MiB", MAX_FILE_SIZE >> 20));
    }
    Ok(bytes)
}

/// The lines with their numbers, whichever system's line ends they have.
pub fn lines(text: &[u8]) -> Result<impl Iterator<Item = (usize, &[u8])>, String> {
    if text.contains(&0) {
        return Err("it holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8".into());
    }
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let lines = text
        .split(|&byte| byte == b'\n')
        .map(|line| line.strip_suffix(b"\r").unwrap_or(line))
        .flat_map(|line| line.split(|&byte| byte == b'\r'));
    Ok((1..).zip(lines))
}

/// The length of `text` up to the first place where `stop` holds and that no backslash escapes.
pub fn span_until(text: &[u8], stop: impl Fn(&[u8]) -> bool) -> usize {
    let mut at = 0;
    while at < text.len() && !stop(&text[at..]) {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}

/// The line's words, backslashes included. An escaped blank belongs to its word.
pub fn words(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        while let width @ 1.. = blank_width(line) {
            line = &line[width..];
        }
        let word;
        (word, line) = line.split_at(span_until(line, |rest| blank_width(rest) > 0));
        (!word.is_empty()).then_some(word)
    })
}

/// No-break spaces count: they come with text pasted from a web page, and nobody can see them.
fn blank_width(text: &[u8]) -> usize {
    match text {
        [b' ' | b'\t' | b'\x0c', ..] => 1,
        [0xc2, 0xa0, ..] => 2,
        _ => 0,
    }
}

/// A user's word as it appears in a message: quoted, short, and harmless to a terminal.
pub fn quoted(word: &[u8]) -> String {
    const LONGEST: usize = 200;
    let shown = String::from_utf8_lossy(&word[..word.len().min(LONGEST)]);
    format!("{shown:?}{}", if word.len() > LONGEST { "..." } else { "" })
}

/// The warnings about one file. A wrong file would otherwise give one for each of its lines.
pub struct Warnings {
    subject: String,
    list: Vec<String>,
}

impl Warnings {
    const MOST: usize = 10;

    pub fn at_line(&mut self, line: usize, message: &str) {
        match self.list.len() {
            ..Self::MOST => self.push(&format!(", line {line}: {message}")),
            Self::MOST => self.push(&format!(" has further doubts from line {line} on")),
            _ => {}
        }
    }

    /// Adds a warning that continues the file's name.
    fn push(&mut self, rest: &str) {
        self.list.push(format!("{}{rest}", self.subject));
    }
}
