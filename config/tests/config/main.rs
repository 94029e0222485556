//! Settings, filters and selections through the public interface.

mod filter;
mod selection;
mod settings;

/// Up to `most` of the `pieces`, joined.
fn jumble(random: &mut fastrand::Rng, pieces: &[&str], most: usize) -> String {
    (0..random.usize(1..=most))
        .map(|_| pieces[random.usize(..pieces.len())])
        .collect()
}
