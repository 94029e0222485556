//! Lists of ranks, stored as runs with a constant stride.
//!
//! The world, a row or a column of a grid, and their reverses take 12 bytes however long they are.
//! A run is its first rank, its stride and its length, each in four bytes.

/// A piece stays below the length at which the texts of definitions are cut.
const RUNS_IN_PIECE: usize = 4096;

/// The pieces of a list: one or more, each the text of a [`crate::Definition::Ranks`].
pub fn encode(ranks: impl IntoIterator<Item = u32>) -> Vec<Vec<u8>> {
    let mut runs: Vec<[u32; 3]> = Vec::new();
    for rank in ranks {
        match runs.last_mut() {
            Some([first, stride, len @ 1]) => (*stride, *len) = (rank.wrapping_sub(*first), 2),
            Some([first, stride, len]) if first.wrapping_add(stride.wrapping_mul(*len)) == rank => {
                *len += 1
            }
            _ => runs.push([rank, 0, 1]),
        }
    }
    let bytes = |piece: &[[u32; 3]]| {
        piece
            .as_flattened()
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect()
    };
    let mut pieces: Vec<Vec<u8>> = runs.chunks(RUNS_IN_PIECE).map(bytes).collect();
    pieces.resize(pieces.len().max(1), Vec::new());
    pieces
}

/// The ranks of one piece. A damaged one can claim billions, so take only as many as can be right.
pub fn decode(piece: &[u8]) -> impl Iterator<Item = u32> {
    piece
        .as_chunks::<4>()
        .0
        .as_chunks::<3>()
        .0
        .iter()
        .flat_map(|run| {
            let [first, stride, len] = run.map(u32::from_le_bytes);
            (0..len).map(move |index| first.wrapping_add(stride.wrapping_mul(index)))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored_size(ranks: &[u32]) -> usize {
        let pieces = encode(ranks.iter().copied());
        assert!(pieces.iter().all(|piece| piece.len() < 60_000));
        assert_eq!(
            pieces
                .iter()
                .flat_map(|piece| decode(piece))
                .collect::<Vec<_>>(),
            ranks
        );
        pieces.concat().len()
    }

    #[test]
    fn regular_lists_are_one_run() {
        assert_eq!(stored_size(&(0..100_000).collect::<Vec<_>>()), 12);
        assert_eq!(
            stored_size(&(7..100_000).step_by(316).rev().collect::<Vec<_>>()),
            12
        );
        assert_eq!(encode([]), [[]]);
    }

    #[test]
    fn any_list_comes_back() {
        let mut state = 1_u32;
        for (len, range) in [(1, 9), (2, 9), (3, 9), (500, 3), (100_000, 1 << 20)] {
            let mut next = |_| {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                (state >> 8) % range
            };
            let ranks: Vec<u32> = (0..len).map(&mut next).collect();
            assert!(stored_size(&ranks) <= 6 * (len + 1));
        }
    }
}
