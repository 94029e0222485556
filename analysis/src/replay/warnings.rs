//! The reasons to distrust a replayed profile: the trace's own, and those that the replay finds.

use partitur_cube::{Attribute, Metric};
use partitur_otf2::{Anchor, Error};

use crate::marks;

/// What the events of some locations did not allow to be put in a profile exactly.
#[derive(Default)]
pub(super) struct Oddities {
    pub left_open: u64,
    pub unmatched: u64,
    pub folded: u64,
}

impl Oddities {
    pub fn add(&mut self, other: &Self) {
        self.left_open += other.left_open;
        self.unmatched += other.unmatched;
        self.folded += other.folded;
    }
}

/// All attributes of the profile.
pub(super) fn attributes(
    anchor: &Anchor,
    metrics: &[Metric],
    oddities: &Oddities,
    damage: &[Error],
) -> Vec<Attribute> {
    let mut attributes = vec![("Creator".to_owned(), anchor.creator.clone())];
    let first_damage = damage.first().map(Error::to_string).unwrap_or_default();
    let found = [
        (
            "damaged_trace",
            damage.len() as u64,
            &*format!("the trace is damaged, so threads lack their later events: {first_damage}"),
        ),
        (
            "left_open",
            oddities.left_open,
            "regions are never left in the trace; they end with the last event of their thread",
        ),
        (
            "unmatched_leaves",
            oddities.unmatched,
            "the trace leaves regions that are not the innermost; regions open inside them end there too, and a leave of no open region is ignored",
        ),
        (
            "folded_visits",
            oddities.folded,
            "a parameter has too many values for a call path each; the visits with later values are added up under \"(others)\"",
        ),
    ];
    for (slug, count, message) in found.into_iter().filter(|&(_, count, _)| count > 0) {
        attributes.push((format!("{}{slug}", marks::WARNING), message.into()));
        attributes.push((format!("{}{slug}", marks::COUNT), count.to_string()));
    }

    for (name, value) in anchor.properties.iter() {
        let key = name.to_ascii_lowercase();
        let carried = [
            marks::WARNING,
            marks::COUNT,
            marks::CORES,
            marks::CORE_WAIT,
            marks::SEATS,
            marks::VISIT_COST,
            marks::TRACED,
        ];
        if carried.iter().any(|mark| key.starts_with(mark)) {
            attributes.push((key, value.into()));
        }
    }
    for metric in metrics {
        let spelling = metric
            .name
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let property = format!("{}{spelling}", marks::ESTIMATED).to_ascii_uppercase();
        if anchor.properties.get_bool(&property) == Some(true) {
            attributes.push((
                format!("{}{}", marks::ESTIMATED, metric.name),
                "true".into(),
            ));
        }
    }
    attributes
}
