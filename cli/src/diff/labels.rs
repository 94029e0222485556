//! The names of call paths in a comparison.

use std::borrow::Cow;
use std::collections::HashMap;

use partitur_analysis::diff::Comparison;
use partitur_analysis::wording::brief_name;
use unicode_width::UnicodeWidthStr;

use crate::terminal::safe;
use crate::waits::SEPARATOR;

/// Longer call paths lose their first names, so that deep recursion does not make output quadratic.
const MOST_NAMES: usize = 32;

/// Such as `… > solve > relax`, from the innermost name outwards; it has the `most` first.
fn tail(names: &[Cow<str>], most: usize) -> String {
    let cut = (names.len() > most).then_some("…");
    let shown = names.iter().take(most).map(|name| &**name).chain(cut);
    Vec::from_iter(shown.rev()).join(SEPARATOR)
}

/// For programs.
pub fn whole(comparison: &Comparison, path: usize) -> String {
    let names = comparison.names(path).take(MOST_NAMES + 1);
    tail(&Vec::from_iter(names.map(Cow::from)), MOST_NAMES)
}

/// For people: within `room` if they can be. The end of a call path matters most, but those that
/// would then read the same also keep the nearest caller that tells them apart.
pub fn fitted(comparison: &Comparison, paths: &[usize], room: usize) -> Vec<String> {
    let names = |&path: &usize| {
        let names = comparison.names(path).take(MOST_NAMES + 1);
        Vec::from_iter(names.map(|name| Cow::from(safe(&brief_name(name)).into_owned())))
    };
    let names: Vec<_> = paths.iter().map(names).collect();
    let fit = |row: usize, most: usize, room: usize| {
        let mut forms = (1..=most.min(names[row].len()))
            .rev()
            .map(|most| tail(&names[row], most));
        forms
            .find(|form| form.width() <= room)
            .unwrap_or_else(|| tail(&names[row], 1))
    };
    let mut labels: Vec<_> = (0..paths.len())
        .map(|row| fit(row, MOST_NAMES, room))
        .collect();

    let mut twins = HashMap::<String, Vec<usize>>::new();
    for (row, label) in labels.iter().enumerate() {
        twins.entry(label.clone()).or_default().push(row);
    }
    for rows in twins.into_values().filter(|rows| rows.len() > 1) {
        for &row in &rows {
            // Against very many, no single name would do.
            let others = rows.iter().filter(|&&other| other != row).take(MOST_NAMES);
            let shared = |&other: &usize| {
                let pairs = names[row].iter().zip(&names[other]);
                pairs.take_while(|(a, b)| a == b).count()
            };
            let depth = others.map(shared).max().unwrap_or(0);
            if let Some(caller) = names[row].get(depth) {
                let start = format!("{caller}{SEPARATOR}");
                let end = fit(row, depth, room.saturating_sub(start.width()));
                labels[row] = start + &end;
            }
        }
    }
    labels
}
