//! A profile made from a trace by the documented rules, with none of the product's code.

use std::collections::BTreeMap;

use fastrand::Rng;
use partitur_tests::{Event, Profile, Trace};

use super::{Case, quietly};

type Parameters = BTreeMap<String, String>;
/// The regions from below the root on, each with its parameters.
type Path = Vec<(String, Parameters)>;
type Table = BTreeMap<(usize, Path), Values>;

#[derive(Clone, Debug, Default)]
struct Values {
    visits: f64,
    time: f64,
    /// The shortest and the longest visit.
    range: Option<(f64, f64)>,
    metric: f64,
}

impl Values {
    fn add_visits(&mut self, visits: f64, shortest: f64, longest: f64) {
        let (min, max) = self.range.unwrap_or((shortest, longest));
        self.range = Some((min.min(shortest), max.max(longest)));
        self.visits += visits;
    }

    fn numbers(&self) -> [f64; 5] {
        let (min, max) = self.range.unwrap_or_default();
        [self.visits, self.time, min, max, self.metric]
    }
}

/// Follows the events of one location.
#[derive(Default)]
struct Walk {
    path: Path,
    /// When each part of the path began.
    starts: Vec<f64>,
    paused: bool,
    instances: BTreeMap<Path, u64>,
    values: BTreeMap<Path, Values>,
}

impl Walk {
    fn here(&mut self) -> &mut Values {
        self.values.entry(self.path.clone()).or_default()
    }

    fn enter(&mut self, region: &str, time: f64) {
        self.path.push((region.into(), Parameters::new()));
        self.starts.push(time);
    }

    /// Charges the innermost node with its time so far, and with the visit if that `ends`.
    fn charge(&mut self, time: f64, ends: bool) {
        let duration = time - std::mem::replace(self.starts.last_mut().unwrap(), time);
        self.here().time += duration;
        if ends {
            self.here().add_visits(1.0, duration, duration);
        }
    }

    fn leave(&mut self, region: &str, time: f64) {
        self.charge(time, true);
        self.starts.pop();
        assert_eq!(self.path.pop().unwrap().0, region);
    }

    fn set_parameter(&mut self, name: &str, value: String, time: f64) {
        if !self.path.is_empty() {
            self.charge(time, false);
            self.path.last_mut().unwrap().1.insert(name.into(), value);
        }
    }

    fn set_paused(&mut self, paused: bool, time: f64) {
        match (std::mem::replace(&mut self.paused, paused), paused) {
            (false, true) => self.enter("MEASUREMENT OFF", time),
            (true, false) => self.leave("MEASUREMENT OFF", time),
            _ => {}
        }
    }

    fn follow(&mut self, event: &Event, ticks_per_second: f64) {
        let (time, region) = (event.seconds, event.region().unwrap_or_default());
        let text = |name: &str| event.fields[name].to_string().replace('"', "");
        match event.kind.as_str() {
            "Enter" => {
                assert!(!self.paused, "{event:?}");
                self.enter(region, time);
                if region.starts_with("dyn") {
                    let count = self.instances.entry(self.path.clone()).or_default();
                    *count += 1;
                    let instance = count.to_string();
                    self.set_parameter("instance", instance, time);
                }
            }
            "Leave" => {
                let paused = self.paused;
                self.set_paused(false, time);
                self.leave(region, time);
                self.set_paused(paused, time);
            }
            "MeasurementOnOff" => self.set_paused(text("measurement_mode") == "OFF", time),
            "ParameterString" => self.set_parameter(&text("parameter"), text("string"), time),
            "ParameterInt" | "ParameterUnsignedInt" => {
                self.set_parameter(&text("parameter"), text("value"), time)
            }
            "Metric" => self.here().metric += event.fields["values"][0].as_f64().unwrap(),
            "BufferFlush" => {
                let ticks = event.fields["stop_time"].as_u64().unwrap() - event.ticks;
                self.enter("TRACE BUFFER FLUSH", time);
                self.leave("TRACE BUFFER FLUSH", time + ticks as f64 / ticks_per_second);
            }
            "ProgramEnd" => self.set_paused(false, time),
            _ => {}
        }
    }
}

fn from_trace(trace: &Trace) -> Table {
    let mut walks = BTreeMap::<usize, Walk>::new();
    let ticks_per_second = trace.clock["timer_resolution"].as_f64().unwrap();
    for event in &trace.events {
        walks
            .entry(event.location)
            .or_default()
            .follow(event, ticks_per_second);
    }
    let mut table = Table::new();
    for (location, walk) in walks {
        assert_eq!(walk.path, [], "never left on location {location}");
        table.extend(
            walk.values
                .into_iter()
                .map(|(path, values)| ((location, path), values)),
        );
    }
    table
}

fn from_profile(profile: &Profile) -> Table {
    let (mut table, mut path) = (Table::new(), Path::new());
    for node in &profile.nodes {
        if !node.path.is_empty() {
            path.truncate(node.path.matches('/').count());
            path.push((node.region.clone(), node.parameters.clone()));
        }
        for location in 0..profile.locations.len() {
            let value = |metric: &str| node.stored.get(metric).map_or(0.0, |row| row[location]);
            let values = table.entry((location, path.clone())).or_default();
            values.metric += value("metric");
            if !path.is_empty() {
                values.time += value("time");
                if value("visits") > 0.0 {
                    values.add_visits(value("visits"), value("min_time"), value("max_time"));
                }
            }
        }
    }
    table
}

/// Compares every value of every call path and location, to the nanosecond.
#[track_caller]
pub fn assert_equal(profile: &Profile, trace: &Trace) {
    let (recorded, rebuilt) = (from_profile(profile), from_trace(trace));
    for key in recorded.keys().chain(rebuilt.keys()) {
        let [recorded, rebuilt] =
            [&recorded, &rebuilt].map(|table| table.get(key).cloned().unwrap_or_default());
        let mut pairs = recorded.numbers().into_iter().zip(rebuilt.numbers());
        assert!(
            pairs.all(|(a, b)| (a - b).abs() < 1e-9),
            "at {key:?}\nthe profile has {recorded:?}\nthe trace has {rebuilt:?}"
        );
    }
    let moment = |kind| trace.of_kind(kind).next().unwrap().seconds;
    let duration = moment("ProgramEnd") - moment("ProgramBegin");
    assert!((profile.node("").stored["time"][0] - duration).abs() < 1e-9);
    assert_eq!(profile.node("").visits(), 1);
}

/// Well-nested visits with all that a profile keeps. No visit gets one parameter twice.
///
/// There are `pauses` or dynamic regions: instances count anew inside a region that began in a pause.
fn random_visits(random: &mut Rng, depth: usize, pauses: bool, script: &mut Vec<String>) {
    let mut parameters = vec!["int=", "text=t"];
    for _ in 0..random.usize(..depth + 3) {
        match random.usize(..12) {
            0 if pauses => script.push(random.choice(["off", "on", "on", "on"]).unwrap().into()),
            1 => script.push(format!("metric={}", random.usize(..9) as i64 - 4)),
            2 | 3 => script.extend(
                parameters
                    .pop()
                    .map(|word| format!("{word}{}", random.usize(..2))),
            ),
            _ if depth > 0 => {
                let name = random
                    .choice(["a", "a", "b", "b", if pauses { "c" } else { "dyn" }])
                    .unwrap();
                script.push(format!("+{name}"));
                random_visits(random, depth - 1, pauses, script);
                script.push(format!("-{name}"));
            }
            _ => {}
        }
    }
}

#[test]
fn the_profile_of_random_programs_follows_from_their_trace() {
    let mut random = Rng::with_seed(1);
    for (case, pauses) in Case::both()
        .chain(Case::both())
        .zip([true, false, false, true])
    {
        let mut script = Vec::new();
        for (before, after) in [("{ 5[", "] }"), ("{ 5[", "] }"), ("5[", "] join")] {
            script.push(before.into());
            (0..24).for_each(|_| random_visits(&mut random, 3, pauses, &mut script));
            script.push(after.into());
        }
        quietly(
            case.script(&script.join(" "))
                .env("SCOREP_TOTAL_MEMORY", "64k"),
        );
        let (profile, trace) = case.profile_and_trace();
        assert!(profile.nodes.len() > 50 && trace.events.len() > 500);
    }
}

#[test]
fn a_difference_is_noticed() {
    let case = Case::new("mapped");
    quietly(case.script("+a int=1 +b -b -a"));
    let (profile, mut trace) = case.profile_and_trace();
    let leave = trace.events.iter_mut().find(|event| event.kind == "Leave");
    leave.unwrap().seconds -= 1e-8;
    assert!(std::panic::catch_unwind(|| assert_equal(&profile, &trace)).is_err());
}
