//! Shell wildcards over bytes, as `fnmatch` without flags has them in the C locale.
//!
//! `fnmatch` itself needs terminated strings, depends on the program's locale and may allocate.

/// A name with the wildcards of a [filter](crate::Filter) file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// The text before the first wildcard. Most names fail here, in one comparison.
    start: Vec<u8>,
    tokens: Vec<Token>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Token {
    Byte(u8),
    AnyByte,
    AnyRun,
    Set(Box<ByteSet>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct ByteSet([u128; 2]);

impl ByteSet {
    fn extend(&mut self, bytes: impl Iterator<Item = u8>) {
        for byte in bytes {
            self.0[usize::from(byte / 128)] |= 1 << (byte % 128);
        }
    }

    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 128)] >> (byte % 128) & 1 == 1
    }
}

impl Pattern {
    /// Any text is a pattern.
    pub fn new(mut word: &[u8]) -> Self {
        let (mut start, mut tokens) = (Vec::new(), Vec::new());
        // After one unclosed bracket, looking again at each later one would take quadratic time.
        let mut sets_close = true;
        loop {
            let token;
            (token, word) = match word {
                [] => return Self { start, tokens },
                [b'*', rest @ ..] => (Token::AnyRun, rest),
                [b'?', rest @ ..] => (Token::AnyByte, rest),
                [b'[', rest @ ..] if sets_close => set(rest).unwrap_or_else(|| {
                    sets_close = false;
                    (Token::Byte(b'['), rest)
                }),
                [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (Token::Byte(*byte), rest),
            };
            match token {
                Token::Byte(byte) if tokens.is_empty() => start.push(byte),
                token => tokens.push(token),
            }
        }
    }

    /// The one text that matches, if the pattern has no wildcards.
    pub(super) fn as_plain_text(&self) -> Option<Vec<u8>> {
        self.tokens.is_empty().then(|| self.start.clone())
    }

    pub(super) fn has_plain_start(&self) -> bool {
        !self.start.is_empty()
    }

    /// Whether all of `text` matches.
    pub fn matches(&self, text: &[u8]) -> bool {
        let Some(mut text) = text.strip_prefix(self.start.as_slice()) else {
            return false;
        };
        let mut tokens = self.tokens.as_slice();
        // Only the latest `*` ever needs to take more, so one place to resume at is enough.
        let mut resume = None;
        loop {
            match (tokens, text) {
                ([], []) | ([Token::AnyRun], _) => return true,
                ([Token::AnyRun, rest @ ..], _) => (tokens, resume) = (rest, Some((rest, text))),
                ([token, rest @ ..], [byte, tail @ ..]) if token.accepts(*byte) => {
                    (tokens, text) = (rest, tail);
                }
                _ => {
                    let Some((rest, [_, tail @ ..])) = resume else {
                        return false;
                    };
                    (tokens, text, resume) = (rest, tail, Some((rest, tail)));
                }
            }
        }
    }
}

impl Token {
    fn accepts(&self, byte: u8) -> bool {
        match self {
            Self::Byte(own) => *own == byte,
            Self::AnyByte | Self::AnyRun => true,
            Self::Set(set) => set.contains(byte),
        }
    }
}

/// Reads what follows `[`, up to its `]`. Without one, the bracket is an ordinary character.
fn set(word: &[u8]) -> Option<(Token, &[u8])> {
    let (negated, mut rest) = match word {
        [b'!' | b'^', rest @ ..] => (true, rest),
        _ => (false, word),
    };
    let mut set = ByteSet::default();
    loop {
        if let Some((is_member, tail)) = class(rest) {
            set.extend((0..=u8::MAX).filter(is_member));
            rest = tail;
        } else {
            let (low, tail) = member(rest)?;
            let high;
            (high, rest) = match tail {
                [b'-', tail @ ..] if !tail.starts_with(b"]") => member(tail)?,
                _ => (low, tail),
            };
            set.extend(low..=high);
        }
        if let [b']', rest @ ..] = rest {
            if negated {
                set.0 = set.0.map(|bits| !bits);
            }
            return Some((Token::Set(Box::new(set)), rest));
        }
    }
}

fn member(word: &[u8]) -> Option<(u8, &[u8])> {
    match word {
        [b'\\', byte, rest @ ..] | [byte, rest @ ..] => Some((*byte, rest)),
        [] => None,
    }
}

type Class = fn(&u8) -> bool;

fn class(word: &[u8]) -> Option<(Class, &[u8])> {
    const CLASSES: [(&str, Class); 12] = [
        ("[:alnum:]", u8::is_ascii_alphanumeric),
        ("[:alpha:]", u8::is_ascii_alphabetic),
        ("[:blank:]", |byte| b" \t".contains(byte)),
        ("[:cntrl:]", u8::is_ascii_control),
        ("[:digit:]", u8::is_ascii_digit),
        ("[:graph:]", u8::is_ascii_graphic),
        ("[:lower:]", u8::is_ascii_lowercase),
        ("[:print:]", |byte| (b' '..=b'~').contains(byte)),
        ("[:punct:]", u8::is_ascii_punctuation),
        ("[:space:]", |byte| b" \t\n\x0b\x0c\r".contains(byte)),
        ("[:upper:]", u8::is_ascii_uppercase),
        ("[:xdigit:]", u8::is_ascii_hexdigit),
    ];
    CLASSES
        .iter()
        .find_map(|(name, class)| Some((*class, word.strip_prefix(name.as_bytes())?)))
}
