//! The reasons for distrust that an experiment carries.

use crate::local::MISSING_RANKS;
use crate::merge::Unified;
use crate::text;
use indexmap::IndexMap;
use partitur_spool::{Definition, Kind};

pub(crate) struct Warning {
    pub text: String,
    /// How many things it is about, if they were counted.
    count: u64,
    /// Whether a process has said so on stderr.
    pub was_printed: bool,
}

/// By slug. Of several with one slug the first text stands for all.
pub(super) struct Warnings(IndexMap<String, Warning>);

fn sentence(clause: &str) -> String {
    let mut characters = clause.chars();
    characters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(characters)
        .chain((!clause.ends_with('.')).then_some('.'))
        .collect()
}

/// Ascending numbers as `1, 4-7, 9`.
pub fn ranges(numbers: &[u32]) -> String {
    const SHOWN: usize = 50;
    let runs = numbers
        .chunk_by(|a, b| a + 1 == *b)
        .enumerate()
        .take(SHOWN + 1)
        .map(|(index, run)| match run {
            _ if index == SHOWN => "...".into(),
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
    runs.collect::<Vec<_>>().join(", ")
}

impl Warnings {
    pub fn new(definitions: &Unified, own: &[(&str, String)]) -> Self {
        let (mut warnings, mut missing) = (Self(IndexMap::new()), Vec::new());
        for (_, definition) in definitions.all(Kind::Distrust) {
            let Definition::Distrust {
                rank,
                count,
                was_printed,
                slug,
                text: clause,
            } = definition
            else {
                continue;
            };
            missing.extend((slug == MISSING_RANKS.as_bytes()).then_some(rank));
            warnings.add(&text(slug), count, was_printed, &text(clause));
        }
        own.iter()
            .for_each(|(slug, clause)| warnings.add(slug, 1, false, clause));
        if let Some(warning) = warnings
            .0
            .get_mut(MISSING_RANKS)
            .filter(|_| missing.len() > 1)
        {
            warning.text = format!("Ranks {} left no data.", ranges(&missing));
        }
        warnings
    }

    fn add(&mut self, slug: &str, count: u64, was_printed: bool, clause: &str) {
        // An OTF2 property's name has only these characters.
        let slug = if slug.is_empty() {
            "other".into()
        } else {
            slug.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        };
        let warning = self.0.entry(slug).or_insert_with(|| Warning {
            text: sentence(clause),
            count: 0,
            was_printed,
        });
        warning.count = warning.count.saturating_add(count);
    }

    pub fn text(&self, slug: &str) -> Option<&str> {
        self.0.get(slug).map(|warning| warning.text.as_str())
    }

    /// As keys and values of a profile's attributes, or of an archive's properties.
    pub fn properties(&self) -> impl Iterator<Item = (String, String)> {
        self.0.iter().flat_map(|(slug, warning)| {
            let count = (warning.count > 0).then(|| {
                (
                    format!("partitur::count::{slug}"),
                    warning.count.to_string(),
                )
            });
            [(format!("partitur::warning::{slug}"), warning.text.clone())]
                .into_iter()
                .chain(count)
        })
    }

    pub fn into_list(mut self) -> Vec<Warning> {
        // Folding is by design, and the profile says so; it is no news for the end of a clean run.
        self.0.shift_remove(crate::local::FOLDED_VISITS);
        self.0.into_values().collect()
    }
}
