//! The syntax of `SCOREP_SAMPLING_EVENTS`.

use partitur_counters::Interrupt;

/// In nanoseconds.
pub(crate) const DEFAULT_INTERVAL: u64 = 1_000_000;
/// Below these a thread would do little else than take samples.
const LEAST_INTERVAL: u64 = 50_000;
const LEAST_HARDWARE_PERIOD: u64 = 10_000;
/// Score-P's, for an event without a period.
const BARE_INTERVAL: u64 = 10_000_000;
const BARE_PERIOD: u64 = 10_000_000;
/// The kernel takes no more.
const MOST: u64 = i64::MAX as u64;

#[derive(Debug)]
pub(crate) enum Wish {
    /// A sample for each so many nanoseconds of processor time.
    Time(u64),
    /// A sample for each `period` events.
    Count {
        name: String,
        event: Interrupt,
        period: u64,
    },
}

fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Reads `EVENT` or `EVENT@PERIOD`, or says what is wrong with it.
pub(crate) fn parse(text: &str) -> Result<Wish, String> {
    let (name, period) = match text.split_once('@') {
        Some((name, period)) => {
            let number = period.trim().parse::<u64>().ok();
            let number = number.filter(|number| (1..=MOST).contains(number));
            let problem = "its period is not a whole number above 0";
            (name.trim(), Some(number.ok_or(problem)?))
        }
        None => (text.trim(), None),
    };
    let time = |nanoseconds: u64| match nanoseconds {
        LEAST_INTERVAL.. => Ok(Wish::Time(nanoseconds.min(MOST))),
        _ => Err(format!(
            "its period is under {} microseconds",
            LEAST_INTERVAL / 1000
        )),
    };
    let event = if name.eq_ignore_ascii_case("timer") {
        return time(period.map_or(BARE_INTERVAL, |micros| micros.saturating_mul(1000)));
    } else if let Some(event) = after(name, "perf_") {
        Interrupt::of_perf(event)
    } else if after(name, "PAPI_").is_some() {
        Interrupt::of_papi(name)
    } else {
        return Err("it is none of timer, perf_<event> and PAPI_<preset>".into());
    };
    let event = event.map_err(|reason| reason.to_string())?;
    match period.unwrap_or(BARE_PERIOD) {
        period if event.is_clock() => time(period),
        ..LEAST_HARDWARE_PERIOD if !event.is_software() => {
            Err(format!("its period is under {LEAST_HARDWARE_PERIOD}"))
        }
        period => Ok(Wish::Count {
            name: name.into(),
            event,
            period,
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period(text: &str) -> Option<(bool, u64)> {
        Some(match parse(text).ok()? {
            Wish::Time(nanoseconds) => (true, nanoseconds),
            Wish::Count { period, .. } => (false, period),
        })
    }

    #[test]
    fn periods_have_the_units_and_defaults_of_scorep() {
        assert_eq!(period("timer"), Some((true, 10_000_000)));
        assert_eq!(period(" Timer @ 2000\r"), Some((true, 2_000_000)));
        assert_eq!(period("perf_cpu-clock@500000"), Some((true, 500_000)));
        assert_eq!(period("perf_cycles"), Some((false, 10_000_000)));
        assert_eq!(period("PAPI_TOT_CYC@2000000"), Some((false, 2_000_000)));
        assert_eq!(period("perf_page-faults@1"), Some((false, 1)));
        let bad = "timer@ timer@0 timer@-1 timer@1ms timer@1 cycles perf_ perf_cycles@5 \
            perf_context-switches PAPI_NONE @5";
        for text in bad.split_whitespace() {
            assert_eq!(period(text), None, "{text}");
        }
    }

    #[test]
    fn whatever_is_accepted_has_a_period_that_the_kernel_takes() {
        let pieces = [
            "timer",
            "perf_",
            "faults",
            "@",
            "@9",
            "999999999",
            "0",
            "é",
            " ",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..3000 {
            let text: String = (0..random.usize(1..6))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            assert!(period(&text).is_none_or(|(_, period)| (1..=MOST).contains(&period)));
        }
    }
}
