//! Telling a change from the scatter of repeated runs, by Welch's t-test.

/// How sure a change must be.
#[derive(Clone, Copy)]
pub(super) enum Confidence {
    /// For the run as a whole.
    NinetyFive,
    /// For call paths, among many of which some look changed by chance.
    NinetyNine,
}

/// Degrees of freedom, and Student's two-sided quantiles for the two confidences.
#[rustfmt::skip]
const QUANTILES: [(f64, [f64; 2]); 13] = [
    (1.0, [12.706, 63.657]), (2.0, [4.303, 9.925]), (3.0, [3.182, 5.841]), (4.0, [2.776, 4.604]),
    (5.0, [2.571, 4.032]), (6.0, [2.447, 3.707]), (8.0, [2.306, 3.355]), (10.0, [2.228, 3.169]),
    (15.0, [2.131, 2.947]), (20.0, [2.086, 2.845]), (30.0, [2.042, 2.750]), (60.0, [2.000, 2.660]),
    (f64::INFINITY, [1.960, 2.576]),
];

/// Between the table's rows, the logarithm of a quantile is nearly linear in 1 / `freedom`.
fn quantile(freedom: f64, confidence: Confidence) -> f64 {
    let above = QUANTILES
        .partition_point(|&(degrees, _)| degrees <= freedom)
        .clamp(1, QUANTILES.len() - 1);
    let [(x0, y0), (x1, y1)] = [above - 1, above].map(|row| {
        (
            1.0 / QUANTILES[row].0,
            QUANTILES[row].1[confidence as usize].ln(),
        )
    });
    (y0 + (y1 - y0) * (1.0 / freedom - x0) / (x1 - x0)).exp()
}

/// One value before and after.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Change {
    /// The mean over the earlier runs.
    pub before: f64,
    /// The mean over the later ones.
    pub after: f64,
    /// The difference that noise can explain; `None` with one run a side.
    pub noise: Option<f64>,
}

impl Change {
    pub(super) fn of(before: &[f64], after: &[f64], confidence: Confidence) -> Self {
        let moments = |values: &[f64]| {
            let count = values.len() as f64;
            // Measured from the first, equal values have exactly that mean, and no variance.
            let first = values.first().copied().unwrap_or(0.0);
            let mean = first + values.iter().map(|value| value - first).sum::<f64>() / count;
            let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
            (count, mean, squares / (count - 1.0))
        };
        let ((m, before, u), (n, after, v)) = (moments(before), moments(after));
        // A single run is taken to scatter as those of the other side do.
        let error = match (m > 1.0, n > 1.0) {
            (false, false) => None,
            (true, false) => Some((u / m + u, m - 1.0)),
            (false, true) => Some((v / n + v, n - 1.0)),
            (true, true) => {
                let (u, v) = (u / m, v / n);
                Some((
                    u + v,
                    (u + v).powi(2) / (u * u / (m - 1.0) + v * v / (n - 1.0)),
                ))
            }
        };
        let noise = error.map(|(variance, freedom)| {
            if variance > 0.0 {
                quantile(freedom, confidence) * variance.sqrt()
            } else {
                0.0
            }
        });
        Self {
            before,
            after,
            noise,
        }
    }

    /// After, less before.
    pub fn difference(&self) -> f64 {
        self.after - self.before
    }

    /// The difference as a part of what was before; `None` if that was nothing.
    pub fn relative(&self) -> Option<f64> {
        (self.before != 0.0).then(|| self.difference() / self.before.abs())
    }

    /// Whether the difference is more than noise; `None` if the noise is unknown.
    pub fn is_significant(&self) -> Option<bool> {
        Some(self.difference().abs() > self.noise?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_between_the_rows_match_published_tables() {
        for (freedom, expected) in [(1.0, 12.706), (7.0, 2.365), (12.0, 2.179), (120.0, 1.980)] {
            let found = quantile(freedom, Confidence::NinetyFive);
            assert!((found - expected).abs() < 2e-3, "{freedom}: {found}");
        }
    }

    #[test]
    fn equal_scatter_gives_students_interval() {
        let change = Change::of(
            &[9.0, 10.0, 11.0],
            &[12.0, 13.0, 14.0],
            Confidence::NinetyFive,
        );
        assert!((change.noise.unwrap() - 2.776 * (2.0_f64 / 3.0).sqrt()).abs() < 1e-9);
        assert_eq!(change.is_significant(), Some(true));
        let exact = Change::of(&[0.1; 3], &[0.1; 7], Confidence::NinetyNine);
        assert_eq!(exact.is_significant(), Some(false));
    }
}
