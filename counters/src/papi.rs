//! PAPI's presets as perf events.

use crate::Reason;

/// Presets that mean the same as a generic perf event on every processor.
pub(crate) const EXACT: [(&str, &str); 5] = [
    ("PAPI_TOT_CYC", "cycles"),
    ("PAPI_REF_CYC", "ref-cycles"),
    ("PAPI_TOT_INS", "instructions"),
    ("PAPI_BR_INS", "branch-instructions"),
    ("PAPI_BR_MSP", "branch-misses"),
];

/// Presets for which PAPI and the kernel choose different events on some processors. Showing the
/// one under the other's name would make runs look comparable that are not.
const NEAR: [(&str, &str); 17] = [
    ("PAPI_L1_DCA", "L1-dcache-loads"),
    ("PAPI_L1_DCR", "L1-dcache-loads"),
    ("PAPI_L1_DCW", "L1-dcache-stores"),
    ("PAPI_L1_DCM", "L1-dcache-load-misses"),
    ("PAPI_L1_LDM", "L1-dcache-load-misses"),
    ("PAPI_L1_STM", "L1-dcache-store-misses"),
    ("PAPI_L1_ICA", "L1-icache-loads"),
    ("PAPI_L1_ICM", "L1-icache-load-misses"),
    ("PAPI_L3_TCA", "cache-references"),
    ("PAPI_L3_TCM", "cache-misses"),
    ("PAPI_L3_LDM", "LLC-load-misses"),
    ("PAPI_TLB_DM", "dTLB-load-misses"),
    ("PAPI_TLB_IM", "iTLB-load-misses"),
    ("PAPI_LD_INS", "L1-dcache-loads"),
    ("PAPI_SR_INS", "L1-dcache-stores"),
    ("PAPI_RES_STL", "stalled-cycles-backend"),
    ("PAPI_STL_ICY", "stalled-cycles-frontend"),
];

/// The metric's name and the perf event for a preset, or for PAPI's `perf::EVENT`.
pub(crate) fn translate(requested: &str) -> Result<(&str, &str), Reason> {
    if let Some(event) = requested.strip_prefix("perf::") {
        return Ok((requested, event));
    }
    let is_requested = |(preset, _): &(&str, &str)| preset.eq_ignore_ascii_case(requested);
    EXACT
        .into_iter()
        .find(is_requested)
        .ok_or_else(|| Reason::NoEquivalent {
            nearest: NEAR.into_iter().find(is_requested).map(|(_, event)| event),
        })
}
