//! Lists of ranks, threads or locations on the command line, such as `0,4-7`.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Result, bail};

/// One number, or `first-last`.
#[derive(Clone)]
pub struct IdRange(pub RangeInclusive<u64>);

impl FromStr for IdRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) if first <= last => Ok(Self(first..=last)),
            _ => Err("write a number, or a rising range such as 4-7"),
        }
    }
}

impl fmt::Display for IdRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.0.start(), self.0.end()) {
            (first, last) if first == last => write!(f, "{first}"),
            (first, last) => write!(f, "{first}-{last}"),
        }
    }
}

/// The list as the command line takes it.
pub fn list(ranges: &[IdRange]) -> String {
    Vec::from_iter(ranges.iter().map(IdRange::to_string)).join(",")
}

/// An empty list allows every number.
pub fn allow(ranges: &[IdRange], number: u64) -> bool {
    ranges.is_empty() || ranges.iter().any(|range| range.0.contains(&number))
}

/// An error if a range has none of the numbers that are `present`, each of which is a `noun`.
pub fn check(
    noun: &str,
    ranges: &[IdRange],
    present: impl Iterator<Item = u64> + Clone,
) -> Result<()> {
    let is_absent = |range: &&IdRange| !present.clone().any(|number| range.0.contains(&number));
    if let Some(absent) = ranges.iter().find(is_absent) {
        let all = IdRange(present.clone().min().unwrap_or(0)..=present.max().unwrap_or(0));
        bail!("there is no {noun} {absent}: this experiment has {noun} {all}");
    }
    Ok(())
}
