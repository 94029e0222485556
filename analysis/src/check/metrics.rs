//! The rules for Metric events.

use partitur_otf2::{MetricId, MetricOccurrence, MetricValue};

use super::catalog::Metric;
use super::judge::{Judge, flag};
use super::{Moment, Rule};

#[derive(Default)]
pub struct Metrics {
    /// The synchronous Metric event that waits for its Enter or Leave.
    waiting: Option<Moment>,
    /// Whether the location has a metric that must come with every Enter and Leave.
    is_strict: bool,
}

impl Metrics {
    #[inline(always)]
    pub fn record(
        &mut self,
        judge: &mut Judge<'_>,
        now: Moment,
        id: MetricId,
        values: &[MetricValue],
    ) {
        let Some(metric) = judge.catalog.metrics.get(id.0) else {
            return judge.reference(id);
        };
        let fits = values.len() == metric.types.len()
            && values
                .iter()
                .zip(&metric.types)
                .all(|(value, stated)| value.value_type == *stated);
        if !fits
            || metric
                .recorder
                .is_some_and(|recorder| recorder != judge.now.location)
        {
            misfit(judge, id, metric, values);
        }
        if metric.occurrence != MetricOccurrence::ASYNCHRONOUS {
            self.is_strict |= metric.occurrence == MetricOccurrence::SYNCHRONOUS_STRICT;
            if self
                .waiting
                .is_some_and(|earlier| earlier.time != judge.now.time)
            {
                self.abandon(judge);
            }
            self.waiting = Some(now);
        }
    }

    /// At each Enter, Leave and sample.
    #[inline(always)]
    pub fn attach(&mut self, judge: &mut Judge<'_>) {
        match self.waiting {
            Some(metric) if metric.time == judge.now.time => self.waiting = None,
            None if !self.is_strict => {}
            _ => self.abandon(judge),
        }
    }

    pub fn finish(mut self, judge: &mut Judge<'_>) {
        if self.waiting.is_some() {
            self.abandon(judge);
        }
    }

    #[cold]
    fn abandon(&mut self, judge: &mut Judge<'_>) {
        let (moment, message) = match self.waiting.take() {
            Some(metric) => (
                metric,
                "no Enter or Leave follows this Metric event at the same time",
            ),
            None => (judge.now, "the strictly synchronous metric is missing here"),
        };
        judge
            .findings
            .add(Rule::SynchronousMetric, moment, format_args!("{message}"));
    }
}

#[cold]
fn misfit(judge: &mut Judge<'_>, id: MetricId, metric: &Metric, values: &[MetricValue]) {
    let found: Vec<_> = values.iter().map(|value| value.value_type).collect();
    if found != metric.types {
        flag!(
            judge,
            Metric,
            "Metric {id} has the values {:?}, not {found:?}",
            metric.types
        );
    } else if let Some(recorder) = metric.recorder {
        flag!(
            judge,
            Metric,
            "Metric {id} is an instance that location {recorder} records"
        );
    }
}
