//! Numbers at the precision that people compare.

use partitur_analysis::summary::Amount;
use partitur_analysis::wording::three_digits;
pub use partitur_analysis::wording::{of, percent, seconds};

/// What stands for a number that does not exist, such as the mean of no visits.
pub const NONE: &str = "-";

/// A count is exact up to nine digits.
pub fn amount(amount: Amount) -> String {
    let value = amount.to_f64();
    match amount {
        Amount::Integer(count) if count.abs() < 1_000_000_000 => count.to_string(),
        _ if value == 0.0 => "0".into(),
        _ if (0.1..1e9).contains(&value.abs()) => three_digits(value),
        _ => format!("{value:.2e}"),
    }
}

/// With `~` in front if it is an estimate.
pub fn mark(estimated: bool, value: String) -> String {
    if estimated {
        format!("~{value}")
    } else {
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_moves_to_the_next_unit() {
        let shown = [
            0.0, 4e-10, 9.996e-6, 0.99949e-3, 0.9996e-3, 0.2, 12345.6, -0.0025,
        ]
        .map(seconds);
        let expected = [
            "0", "0.400 ns", "10.0 µs", "999 µs", "1.00 ms", "200 ms", "12346 s", "-2.50 ms",
        ];
        assert_eq!(shown, expected);
    }

    #[test]
    fn small_counts_are_exact() {
        let counts = [-9, 999_999_999, 12_345_000_001]
            .map(Amount::Integer)
            .map(amount);
        assert_eq!(counts, ["-9", "999999999", "1.23e10"]);
        assert_eq!(
            [1.5, 0.0123].map(Amount::Real).map(amount),
            ["1.50", "1.23e-2"]
        );
    }
}
