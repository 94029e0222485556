//! Makes up texts, counts their words and ranks them. The argument is the number of texts.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;

#[inline(never)]
fn compose(state: &mut u64) -> String {
    let word = |_| {
        *state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        format!("w{:x} ", (*state >> 50) * (*state >> 60))
    };
    (0..20_000).map(word).collect()
}

#[inline(never)]
fn count(text: &str) -> HashMap<&str, u32> {
    let mut counts = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

#[inline(never)]
fn rank(counts: HashMap<&str, u32>) -> BTreeMap<(u32, &str), usize> {
    let mut words = Vec::from_iter(counts);
    words.sort();
    let places = words.into_iter().enumerate();
    places.map(|(at, (word, n))| ((n, word), at)).collect()
}

fn main() {
    let texts = std::env::args().nth(1).and_then(|it| it.parse().ok());
    let mut state = 1;
    for _ in 0..texts.unwrap_or(1) {
        black_box(rank(count(&compose(&mut state))).len());
    }
}
