//! The grammar of filter files.

use super::{Filter, Verdict};
use crate::spelling::closest;
use crate::text::{self, Warnings, quoted};

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Regions,
    Files,
}

#[derive(Clone, Copy, PartialEq)]
enum Keyword {
    Begin(Block),
    End(Block),
    Rule { excludes: bool },
    Names { mangled: bool },
}

const KEYWORDS: [(&str, Keyword); 8] = [
    ("SCOREP_REGION_NAMES_BEGIN", Keyword::Begin(Block::Regions)),
    ("SCOREP_REGION_NAMES_END", Keyword::End(Block::Regions)),
    ("SCOREP_FILE_NAMES_BEGIN", Keyword::Begin(Block::Files)),
    ("SCOREP_FILE_NAMES_END", Keyword::End(Block::Files)),
    ("EXCLUDE", Keyword::Rule { excludes: true }),
    ("INCLUDE", Keyword::Rule { excludes: false }),
    ("MANGLED", Keyword::Names { mangled: true }),
    ("DEMANGLED", Keyword::Names { mangled: false }),
];

#[derive(Default)]
struct Parser {
    filter: Filter,
    block: Option<Block>,
    /// Whether the current rule excludes; `None` before a block's first rule.
    excludes: Option<bool>,
    mangled: bool,
    patterns: usize,
    /// Set once the file has shown that it does not write keywords in capitals.
    any_case: bool,
}

pub fn parse(text: &[u8], warnings: &mut Warnings) -> Result<Filter, String> {
    let mut parser = Parser::default();
    for (number, line) in text::lines(text)? {
        let line = &line[..text::span_until(line, |rest| rest[0] == b'#')];
        for word in text::words(line) {
            match parser.word(word) {
                Ok(None) => {}
                Ok(Some(doubt)) => warnings.at_line(number, &doubt),
                Err(cause) => return Err(format!("line {number}: {cause}")),
            }
        }
    }
    Ok(parser.filter)
}

impl Parser {
    /// Takes one word, and returns a doubt about it, if there is one.
    fn word(&mut self, word: &[u8]) -> Result<Option<String>, String> {
        if word.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            return Err("a backslash ends the line; rules go on over lines without one".into());
        }
        let Some(keyword) = self.as_keyword(word) else {
            return self.pattern(word);
        };
        match (keyword, self.block, self.excludes) {
            (Keyword::Begin(block), None, _) => self.block = Some(block),
            (Keyword::End(block), Some(open), _) if block == open => {
                (self.block, self.excludes) = (None, None);
            }
            (Keyword::Rule { excludes }, Some(_), _) => {
                (self.excludes, self.mangled) = (Some(excludes), false);
            }
            (Keyword::Names { mangled }, Some(Block::Regions), Some(_)) => self.mangled = mangled,
            _ => return Err(self.unexpected(word)),
        }
        Ok(None)
    }

    /// Where a pattern may stand, `include` could be a function's name. Elsewhere it cannot.
    fn as_keyword(&mut self, word: &[u8]) -> Option<Keyword> {
        let &(spelling, keyword) = KEYWORDS
            .iter()
            .find(|(spelling, _)| word.eq_ignore_ascii_case(spelling.as_bytes()))?;
        let in_capitals = word == spelling.as_bytes();
        let marks_block = matches!(keyword, Keyword::Begin(_) | Keyword::End(_));
        self.any_case |= !in_capitals && (marks_block || self.excludes.is_none());
        (in_capitals || self.any_case).then_some(keyword)
    }

    fn pattern(&mut self, word: &[u8]) -> Result<Option<String>, String> {
        let (Some(block), Some(excludes)) = (self.block, self.excludes) else {
            return Err(self.unexpected(word));
        };
        let rules = match block {
            Block::Files => &mut self.filter.files,
            Block::Regions if self.mangled => &mut self.filter.mangled_names,
            Block::Regions => &mut self.filter.names,
        };
        self.patterns += 1;
        let position = self.patterns;
        rules.add(word, Verdict { position, excludes });
        Ok(doubt(word))
    }

    fn unexpected(&self, word: &[u8]) -> String {
        let expected = match (self.block, self.excludes) {
            (None, _) => "SCOREP_REGION_NAMES_BEGIN or SCOREP_FILE_NAMES_BEGIN",
            (Some(Block::Regions), None) => "EXCLUDE, INCLUDE or SCOREP_REGION_NAMES_END",
            (Some(Block::Files), None) => "EXCLUDE, INCLUDE or SCOREP_FILE_NAMES_END",
            (Some(Block::Regions), _) => "a pattern, a rule or SCOREP_REGION_NAMES_END",
            (Some(Block::Files), _) => "a pattern, a rule or SCOREP_FILE_NAMES_END",
        };
        format!("found {} where {expected} should be", quoted(word))
    }
}

/// What else a valid pattern may have been meant as.
fn doubt(word: &[u8]) -> Option<String> {
    let text = str::from_utf8(word).ok()?;
    let keywords = KEYWORDS.map(|(spelling, _)| spelling);
    let like_keyword = text
        .bytes()
        .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        || keywords
            .iter()
            .any(|keyword| keyword.eq_ignore_ascii_case(text));
    let advice = if like_keyword {
        format!(
            "if you meant the keyword, write {}",
            closest(text, keywords)?
        )
    } else if text.starts_with(['"', '\'', '“', '‘']) {
        "quotes do not group words, so write a backslash before each blank".into()
    } else {
        return None;
    };
    Some(format!("{} is read as a pattern; {advice}", quoted(word)))
}
