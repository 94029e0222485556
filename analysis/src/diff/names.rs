//! What makes two regions the same when lines have moved.

use foldhash::HashMap;

/// A name without the folders and the line or address that an OpenMP construct's has; and that number.
pub(super) fn stem(name: &str) -> (String, Option<i64>) {
    let place = name.rsplit_once(" @").and_then(|(construct, place)| {
        let (file, number) = match place.rsplit_once("0x") {
            Some((file, address)) if file.is_empty() || file.ends_with('+') => {
                ("", i64::from_str_radix(address, 16).ok()?)
            }
            _ => place
                .rsplit_once(':')
                .and_then(|(file, line)| Some((file, line.parse::<u32>().ok()?.into())))?,
        };
        Some((
            format!("{construct} @{}", file.rsplit('/').next()?),
            Some(number),
        ))
    });
    place.unwrap_or_else(|| (name.to_owned(), None))
}

/// For each of the `new` lines, the index of the `old` one that it was. Both lists ascend.
pub(super) fn align(old: &[i64], new: &[i64]) -> Vec<Option<usize>> {
    /// Trying every shift is quadratic. One caller has far fewer constructs of one kind.
    const MOST_PAIRS: usize = 1 << 16;
    if old.len() == new.len() {
        return (0..new.len()).map(Some).collect();
    }
    // Some were added or removed. The others have mostly moved by the same distance.
    let mut votes = HashMap::<i64, usize>::default();
    if old.len().saturating_mul(new.len()) <= MOST_PAIRS {
        for shift in old
            .iter()
            .flat_map(|old| new.iter().map(move |new| new.wrapping_sub(*old)))
        {
            *votes.entry(shift).or_default() += 1;
        }
    }
    let best = votes
        .into_iter()
        .max_by_key(|&(shift, votes)| (votes, std::cmp::Reverse(shift.unsigned_abs()), shift));
    let shift = best.map_or(0, |(shift, _)| shift);
    let mut found: Vec<_> = new
        .iter()
        .map(|line| old.binary_search(&line.wrapping_sub(shift)).ok())
        .collect();

    // Between two of those, equally many on both sides are the same too.
    let (mut first_old, mut first_new) = (0, 0);
    for index in 0..=new.len() {
        let Some(anchor) = found.get(index).copied().unwrap_or(Some(old.len())) else {
            continue;
        };
        if anchor.checked_sub(first_old) == Some(index - first_new) {
            found[first_new..index]
                .iter_mut()
                .zip(first_old..)
                .for_each(|(place, old)| *place = Some(old));
        }
        (first_old, first_new) = (anchor + 1, index + 1);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_places_are_taken_off() {
        assert_eq!(
            stem("!$omp for @/b/x.c:12"),
            ("!$omp for @x.c".into(), Some(12))
        );
        assert_eq!(stem("!$omp task @0x1f"), ("!$omp task @".into(), Some(31)));
        for name in ["!$omp parallel @grid::relax", "step:3", "a @ b"] {
            assert_eq!(stem(name), (name.into(), None));
        }
    }

    #[test]
    fn constructs_are_followed_past_one_that_is_new() {
        // The first has moved onto the line that the second had.
        assert_eq!(align(&[10, 20], &[20, 30]), [Some(0), Some(1)]);
        assert_eq!(
            align(&[10, 20, 50, 90], &[3, 15, 25, 55, 99]),
            [None, Some(0), Some(1), Some(2), Some(3)]
        );
        assert_eq!(align(&[10, 20, 45], &[10, 45]), [Some(0), Some(2)]);
        assert_eq!(align(&[], &[4]), [None]);
    }
}
