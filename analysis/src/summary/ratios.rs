//! The quotients of counters that people otherwise compute by hand.

use super::{MetricColumn, Split};

/// A quotient of two metrics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ratio {
    /// Such as `IPC` or `cache miss rate`.
    pub name: &'static str,
    /// Whether it is a part of a whole, to be shown as a percentage.
    pub is_share: bool,
    /// Whether either metric is an estimate.
    pub estimated: bool,
    numerator: usize,
    denominator: usize,
}

const CYCLES: &[&str] = &["cycles", "cpu-cycles", "PAPI_TOT_CYC"];
const BRANCHES: &[&str] = &[
    "branches",
    "branch-instructions",
    "PAPI_BR_INS",
    "PAPI_BR_CN",
];

/// Each ratio, with perf's and PAPI's names for its numerator and for its denominator.
#[rustfmt::skip]
const RATIOS: [(&str, &[&str], &[&str]); 15] = [
    ("IPC", &["instructions", "PAPI_TOT_INS"], CYCLES),
    ("cache miss rate", &["cache-misses"], &["cache-references"]),
    ("branch miss rate", &["branch-misses", "PAPI_BR_MSP"], BRANCHES),
    ("L1 load miss rate", &["L1-dcache-load-misses"], &["L1-dcache-loads"]),
    ("L1 load miss rate", &["PAPI_L1_LDM"], &["PAPI_L1_DCR", "PAPI_LD_INS"]),
    ("L1 data miss rate", &["PAPI_L1_DCM"], &["PAPI_L1_DCA", "PAPI_LST_INS"]),
    ("L2 data miss rate", &["PAPI_L2_DCM"], &["PAPI_L2_DCA"]),
    ("L2 miss rate", &["PAPI_L2_TCM"], &["PAPI_L2_TCA"]),
    ("L3 miss rate", &["PAPI_L3_TCM"], &["PAPI_L3_TCA"]),
    ("LLC load miss rate", &["LLC-load-misses"], &["LLC-loads"]),
    ("LLC store miss rate", &["LLC-store-misses"], &["LLC-stores"]),
    ("dTLB load miss rate", &["dTLB-load-misses"], &["dTLB-loads"]),
    ("frontend stall rate", &["stalled-cycles-frontend", "idle-cycles-frontend"], CYCLES),
    ("backend stall rate", &["stalled-cycles-backend", "idle-cycles-backend"], CYCLES),
    ("stall rate", &["PAPI_RES_STL"], CYCLES),
];

impl Ratio {
    pub(super) fn among(metrics: &[MetricColumn]) -> Vec<Self> {
        let find = |names: &[&str]| {
            let position = |name: &&str| {
                metrics
                    .iter()
                    .position(|m| m.name.eq_ignore_ascii_case(name))
            };
            names.iter().find_map(position)
        };
        let ratio = |&(name, numerator, denominator): &(&'static str, _, _)| {
            let (numerator, denominator) = (find(numerator)?, find(denominator)?);
            let estimated = metrics[numerator].estimated || metrics[denominator].estimated;
            Some(Self {
                name,
                is_share: name.ends_with("rate"),
                estimated,
                numerator,
                denominator,
            })
        };
        let mut ratios: Vec<_> = RATIOS.iter().filter_map(ratio).collect();
        ratios.dedup_by_key(|ratio| ratio.name);
        ratios
    }

    /// The ratio of the values without the regions that were called; `None` if nothing was counted.
    pub fn own(&self, metrics: &[Split]) -> Option<f64> {
        self.of(|metric| metrics[metric].own.to_f64())
    }

    /// The ratio of the values with them.
    pub fn total(&self, metrics: &[Split]) -> Option<f64> {
        self.of(|metric| metrics[metric].total.to_f64())
    }

    fn of(&self, value: impl Fn(usize) -> f64) -> Option<f64> {
        let denominator = value(self.denominator);
        (denominator > 0.0).then(|| value(self.numerator) / denominator)
    }
}
