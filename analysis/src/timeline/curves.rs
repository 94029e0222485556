//! Metrics over time.

use foldhash::HashMap;
use partitur_cube::unit_name;
use partitur_otf2::{Base, Definitions, MetricId, MetricMode, MetricValue, def};

/// Something that a trace measures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quantity {
    /// Its name.
    pub name: String,
    /// Its unit.
    pub unit: String,
    /// Whether it adds up, so that its curves show how fast it does: units for each tick.
    pub is_rate: bool,
}

/// A quantity on one location, as steps.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// An index in the timeline's quantities.
    pub quantity: usize,
    /// Each value holds from its time until the next. Where readings are too many, a rate is the
    /// mean over several, and a level keeps the highest and the last of them.
    pub points: Vec<(u64, f64)>,
    /// When the last value ends.
    pub end: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Total,
    Rise,
    Level,
}

pub(super) struct Metrics {
    pub quantities: Vec<Quantity>,
    /// The quantity behind each value of a Metric event.
    classes: HashMap<MetricId, Vec<Option<(usize, Reading)>>>,
}

impl Metrics {
    pub fn of(trace: &Definitions) -> Self {
        let (mut quantities, mut members) = (Vec::new(), HashMap::default());
        for member in trace.all::<def::MetricMember>() {
            let reading = match member.mode {
                MetricMode::ACCUMULATED_START => Reading::Total,
                MetricMode::ABSOLUTE_POINT
                | MetricMode::ABSOLUTE_LAST
                | MetricMode::ABSOLUTE_NEXT => Reading::Level,
                _ => Reading::Rise,
            };
            members.insert(member.id, (quantities.len(), reading));
            let unit = trace.string(member.unit).unwrap_or_default();
            quantities.push(Quantity {
                name: trace.string(member.name).unwrap_or_default().into(),
                unit: unit_name(unit, member.base == Base::BINARY, member.exponent),
                is_rate: reading != Reading::Level,
            });
        }
        let instances = trace.all::<def::MetricInstance>().map(|it| it.id);
        let ids = trace.all::<def::MetricClass>().map(|class| class.id);
        let class = |id| {
            let listed = trace.metric_class(id)?.members.iter();
            Some((id, listed.map(|it| members.get(it).copied()).collect()))
        };
        Self {
            quantities,
            classes: ids.chain(instances).filter_map(class).collect(),
        }
    }
}

/// The curves of one location.
pub(super) struct Plotter<'a> {
    metrics: &'a Metrics,
    /// The ticks from one point of a curve to the next, at least.
    step: u64,
    /// The window, in the trace's ticks, as are the times of all readings.
    start: u64,
    length: u64,
    pens: Vec<Option<Pen>>,
}

/// A curve under way. For a rate its values are running totals.
struct Pen {
    is_rate: bool,
    points: Vec<(u64, f64)>,
    /// Of the readings since the last point.
    highest: Option<(u64, f64)>,
    latest: (u64, f64),
    /// A reading from this time on makes a point of those before it.
    due: u64,
}

impl<'a> Plotter<'a> {
    pub fn new(metrics: &'a Metrics, start: u64, length: u64, points: usize) -> Self {
        let each = (points / metrics.quantities.len().max(1)).max(4);
        Self {
            metrics,
            step: length.div_ceil(each as u64),
            start,
            length,
            pens: Vec::new(),
        }
    }

    /// A reading before the window only sets where its curve starts.
    pub fn add(&mut self, metric: MetricId, values: &[MetricValue], time: u64) {
        let Some(class) = self.metrics.classes.get(&metric) else {
            return;
        };
        self.pens
            .resize_with(self.metrics.quantities.len(), || None);
        for (member, value) in class.iter().zip(values) {
            let (Some((quantity, reading)), mut value) = (*member, value.to_f64()) else {
                continue;
            };
            if !value.is_finite() {
                continue;
            }
            let pen = &mut self.pens[quantity];
            if let (Some(pen), Reading::Rise) = (&pen, reading) {
                value += pen.latest.1;
            }
            match pen {
                Some(pen) if time >= self.start => pen.add((time, value), self.step),
                Some(pen) => (pen.points[0], pen.latest) = ((time, value), (time, value)),
                None => *pen = Some(Pen::new(reading != Reading::Level, (time, value))),
            }
        }
    }

    /// The curves, cut to the window.
    pub fn finish(self) -> Vec<Curve> {
        let inside = |time: u64| time.saturating_sub(self.start).min(self.length);
        let curve = |(quantity, pen): (usize, Option<Pen>)| {
            let (steps, end) = pen?.finish();
            let steps = steps.into_iter().map(|(time, value)| (inside(time), value));
            let (points, end) = (Vec::from_iter(steps), inside(end));
            (!points.is_empty()).then_some(Curve {
                quantity,
                points,
                end,
            })
        };
        self.pens
            .into_iter()
            .enumerate()
            .filter_map(curve)
            .collect()
    }
}

impl Pen {
    fn new(is_rate: bool, first: (u64, f64)) -> Self {
        Self {
            is_rate,
            points: vec![first],
            highest: None,
            latest: first,
            due: 0,
        }
    }

    #[inline]
    fn add(&mut self, reading: (u64, f64), step: u64) {
        if reading.0 >= self.due {
            self.put_down();
            self.due = reading.0.saturating_add(step);
        }
        self.latest = reading;
        if self.highest.is_none_or(|highest| reading.1 > highest.1) {
            self.highest = Some(reading);
        }
    }

    fn put_down(&mut self) {
        let Some(highest) = self.highest.take() else {
            return;
        };
        if !self.is_rate && highest != self.latest {
            self.points.push(highest);
        }
        self.points.push(self.latest);
    }

    /// The steps, and when the last ends. A level holds for ever.
    fn finish(mut self) -> (Vec<(u64, f64)>, u64) {
        self.put_down();
        if self.is_rate {
            self.points.dedup_by_key(|point| point.0);
            let rate = |pair: &[(u64, f64)]| {
                let (rise, ticks) = (pair[1].1 - pair[0].1, pair[1].0 - pair[0].0);
                (pair[0].0, rise / ticks as f64)
            };
            self.points = self.points.windows(2).map(rate).collect();
        }
        let end = if self.is_rate {
            self.latest.0
        } else {
            u64::MAX
        };
        (self.points, end)
    }
}
