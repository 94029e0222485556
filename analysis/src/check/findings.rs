//! Findings, counted by rule.

use std::collections::BTreeMap;
use std::fmt;

use partitur_otf2::LocationId;

use super::{Rule, Severity};

/// How many findings of a rule are spelled out.
const EXAMPLES: usize = 3;
/// After this many findings, a tally no longer formats each to see whether it says something new.
const PATIENCE: u64 = 1000;

/// One record of a location.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The location.
    pub location: LocationId,
    /// The record's number there, from 1.
    pub number: u64,
    /// Its time in ticks.
    pub time: u64,
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Place::Event(*self).fmt(f)
    }
}

/// Where a finding is. Records are numbered from 1, thumbnails from 0 as their files are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// The trace as a whole.
    Trace,
    /// A global definition.
    Definition(u64),
    /// A location as a whole.
    Location(LocationId),
    /// An event.
    Event(Moment),
    /// A record of a location's snapshots.
    Snapshot(Moment),
    /// A record of the marker file.
    Marker(u64),
    /// A thumbnail.
    Thumbnail(u32),
}

impl From<Moment> for Place {
    fn from(moment: Moment) -> Self {
        Self::Event(moment)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (
            record,
            Moment {
                location,
                number,
                time,
            },
        ) = match self {
            Self::Trace => return f.write_str("trace"),
            Self::Definition(number) => return write!(f, "definition {number}"),
            Self::Location(location) => return write!(f, "location {location}"),
            Self::Marker(number) => return write!(f, "marker record {number}"),
            Self::Thumbnail(number) => return write!(f, "thumbnail {number}"),
            Self::Event(moment) => ("event", moment),
            Self::Snapshot(moment) => ("snapshot record", moment),
        };
        write!(f, "location {location}, {record} {number}, time {time}")
    }
}

/// One breach of a rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// Where it is.
    pub place: Place,
    /// What was found. It may hold the trace's names, control characters included.
    pub message: String,
}

/// All breaches of one rule that have one severity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// The rule.
    pub rule: Rule,
    /// The rule's own, or [`Severity::Remark`] where events are known to be missing.
    pub severity: Severity,
    /// How many there are.
    pub count: u64,
    /// The first few with different messages.
    pub examples: Vec<Finding>,
}

impl Tally {
    fn offer(&mut self, finding: Finding) {
        match self
            .examples
            .iter_mut()
            .find(|kept| kept.message == finding.message)
        {
            Some(kept) => kept.place = kept.place.min(finding.place),
            None => self.examples.push(finding),
        }
        self.examples.sort();
        // Each of a recorder's warnings matters, and the anchor's size bounds their number.
        if !matches!(self.rule, Rule::RecorderWarning | Rule::NotConverted) {
            self.examples.truncate(EXAMPLES);
        }
    }

    fn wants(&self, place: Place) -> bool {
        let has_room = self.examples.len() < EXAMPLES && self.count <= PATIENCE;
        has_room
            || self
                .examples
                .last()
                .is_some_and(|last| place < last.place || place == Place::Trace)
    }
}

/// What a check found, in memory that does not grow with the number of findings.
#[derive(Clone, Debug, Default)]
pub struct Findings(BTreeMap<(Severity, Rule), Tally>);

impl Findings {
    /// Faults first, then remarks.
    pub fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.0.values()
    }

    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> u64 {
        self.tallies()
            .filter(|tally| tally.severity == severity)
            .map(|tally| tally.count)
            .sum()
    }

    /// Adds a finding with its rule's severity.
    pub(crate) fn add(&mut self, rule: Rule, place: impl Into<Place>, message: fmt::Arguments<'_>) {
        self.add_many(rule, rule.severity(), 1, place.into(), message);
    }

    #[cold]
    pub(crate) fn add_many(
        &mut self,
        rule: Rule,
        severity: Severity,
        count: u64,
        place: Place,
        message: fmt::Arguments<'_>,
    ) {
        let tally = self.tally(rule, severity);
        if tally.wants(place) {
            tally.offer(Finding {
                place,
                message: message.to_string(),
            });
        }
        tally.count += count;
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for Tally {
            rule,
            severity,
            count,
            examples,
        } in other.0.into_values()
        {
            let tally = self.tally(rule, severity);
            tally.count += count;
            examples
                .into_iter()
                .for_each(|finding| tally.offer(finding));
        }
    }

    pub(crate) fn remove(&mut self, rule: Rule) {
        self.0.retain(|_, tally| tally.rule != rule);
    }

    fn tally(&mut self, rule: Rule, severity: Severity) -> &mut Tally {
        self.0.entry((severity, rule)).or_insert(Tally {
            rule,
            severity,
            count: 0,
            examples: Vec::new(),
        })
    }
}
