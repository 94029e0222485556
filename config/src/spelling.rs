//! Finds the word that someone meant to type.

/// The candidate nearest to `typed`, if a slip of the fingers explains the
/// difference. Letter case does not count.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (typed.len() / 4).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(typed.len()) <= allowed)
        .map(|candidate| (slips(typed, candidate), candidate))
        .filter(|&(slips, _)| slips <= allowed)
        .min_by_key(|&(slips, _)| slips)
        .map(|(_, candidate)| candidate)
}

fn slips(typed: &str, word: &str) -> usize {
    strsim::osa_distance(&typed.to_ascii_uppercase(), &word.to_ascii_uppercase())
}
