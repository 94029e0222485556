//! Lanes, slices, curves and the sample of messages.

use std::ops::RangeInclusive;
use std::path::Path;

use partitur_analysis::messages::Delivery;
use partitur_analysis::replay::Replayed;
use partitur_analysis::summary::{ByThread, Summary};
use partitur_analysis::timeline::{Budget, Part, Request, Timeline, Traffic};
use partitur_otf2::*;

use crate::script::trace;

const ALL: RangeInclusive<u64> = 0..=u64::MAX;

fn read(directory: &Path, window: RangeInclusive<u64>, budget: Budget) -> Timeline {
    let archive = Archive::open(directory).unwrap();
    let trace = archive.definitions().unwrap();
    let request = Request {
        window,
        budget,
        ..Request::whole(&trace)
    };
    Timeline::of(&archive, &trace, &request, &Default::default())
}

/// The first lane's calls as `name@depth:start-end`, in the trace's ticks.
fn listing(timeline: &Timeline) -> String {
    let calls = timeline.lanes[0].calls.iter().map(|call| {
        let (name, start) = (
            &timeline.regions[call.region as usize].name,
            timeline.start + call.start,
        );
        format!("{name}@{}:{start}-{}", call.depth, start + call.length)
    });
    Vec::from_iter(calls).join(" ")
}

fn calls(script: &str, window: RangeInclusive<u64>) -> String {
    listing(&read(trace(&[script]).path(), window, Budget::default()))
}

#[test]
fn a_window_cuts_the_calls_that_cross_it() {
    let script = "10:begin 11:+a 12:+b 14:-b 16:+c 22:-c 24:+d 26:-d 30:-a 31:end";
    assert_eq!(
        calls(script, ALL),
        "b@2:12-14 c@2:16-22 d@2:24-26 a@1:11-30 app@0:10-31"
    );
    assert_eq!(
        calls(script, 18..=25),
        "c@2:18-22 d@2:24-25 a@1:18-25 app@0:18-25"
    );
    assert_eq!(calls(script, 18..=19), "c@2:18-19 a@1:18-19 app@0:18-19");
}

#[test]
fn flushes_pauses_and_mistakes_become_calls() {
    assert_eq!(
        calls(
            "0:+a 1:f3 4:+b 5:off 6:-b 7:on 8:+c 9:-x 10:-a 11:+d 12:w1",
            ALL
        ),
        "TRACE BUFFER FLUSH@1:1-3 MEASUREMENT OFF@2:5-6 b@1:4-6 MEASUREMENT OFF@1:6-7 \
         c@1:8-10 a@0:0-10 d@0:11-12"
    );
}

/// Calls of twelve regions, nested up to five deep, and the region that is innermost in each tick.
fn random_script(rng: &mut fastrand::Rng) -> (String, Vec<Option<char>>) {
    let (mut script, mut open, mut ticks) = (String::new(), Vec::new(), Vec::new());
    while ticks.len() < 20_000 || !open.is_empty() {
        if open.is_empty() || open.len() < 5 && rng.bool() {
            open.push(rng.char('a'..='l'));
            script += &format!("{}:+{} ", ticks.len(), open[open.len() - 1]);
        } else {
            script += &format!("{}:-{} ", ticks.len(), open.pop().unwrap());
        }
        let most = if rng.u8(..200) == 0 { 2000 } else { 8 };
        ticks.extend(vec![open.last().copied(); rng.usize(..most)]);
    }
    (script, ticks)
}

#[test]
fn a_summary_has_the_longest_calls_and_true_shares() {
    for seed in 0..10 {
        let (script, ticks) = random_script(&mut fastrand::Rng::with_seed(seed));
        let directory = trace(&[&script]);
        let budget = Budget {
            calls: 100,
            slices: 64,
            ..Budget::default()
        };
        let [full, summary] = [Budget::default(), budget].map(|it| read(directory.path(), ALL, it));
        let (all, lane) = (&full.lanes[0], &summary.lanes[0]);
        assert!(all.slices.is_none() && all.calls.len() as u64 == lane.visits);

        let long = all.calls.iter().filter(|call| call.length >= lane.shortest);
        assert_eq!(lane.calls, Vec::from_iter(long.copied()), "seed {seed}");
        assert!((50..=100).contains(&lane.calls.len()), "seed {seed}");

        let slices = lane.slices.as_ref().unwrap();
        for (number, slice) in (0..).zip(ticks.chunks(slices.width as usize)) {
            let share = |ticks: usize| ticks as f64 * f64::from(Part::WHOLE) / slices.width as f64;
            let (mut sum, mut named) = (0.0, 0);
            for part in slices.parts.iter().filter(|part| part.slice == number) {
                sum += f64::from(part.share);
                if let Ok(letter) = summary.regions[part.region as usize].name.parse::<char>() {
                    let truth = share(slice.iter().filter(|&&it| it == Some(letter)).count());
                    assert!((f64::from(part.share) - truth).abs() <= 1.0, "seed {seed}");
                    named += 1;
                }
            }
            assert!(
                (sum - share(slice.iter().flatten().count())).abs() <= 0.5,
                "seed {seed}"
            );
            assert_eq!(named == 0, sum == 0.0);
        }
    }
}

#[test]
fn a_counter_becomes_a_rate_and_a_level_keeps_its_peak() {
    let directory = trace(&["0:c0 10:c50 10:c50 20:c60 40:c60"]);
    let timeline = read(directory.path(), ALL, Budget::default());
    let cycles = &timeline.lanes[0].curves[0];
    assert!(timeline.quantities[cycles.quantity].is_rate);
    assert_eq!(
        (&cycles.points[..], cycles.end),
        (&[(0, 5.0), (10, 1.0), (20, 0.0)][..], 40)
    );

    let levels = (0..1000).map(|time| format!("{time}:l{} ", if time == 333 { 1 } else { 9 }));
    let directory = trace(&[&levels.collect::<String>()]);
    let budget = Budget {
        points: 30,
        ..Budget::default()
    };
    let points = &read(directory.path(), ALL, budget).lanes[0].curves[0].points;
    assert!(
        points.len() < 30 && points.contains(&(333, -1.0)),
        "{points:?}"
    );
}

#[test]
fn a_window_inside_one_long_call_has_its_rate() {
    let directory = trace(&["0:c0 10:c50 110:c250 120:c900"]);
    let timeline = read(directory.path(), 40..=60, Budget::default());
    let cycles = &timeline.lanes[0].curves[0];
    assert_eq!((&cycles.points[..], cycles.end), (&[(0, 2.0)][..], 20));
}

#[test]
fn samples_and_marked_regions_make_one_stack() -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let mut archive = ArchiveWriter::create(Layout::new(directory.path(), "traces"))?;
    archive.define(def::ClockProperties {
        ticks_per_second: 1,
        ..Default::default()
    })?;
    let generator = InterruptGeneratorId(0);
    archive.define(def::InterruptGenerator {
        id: generator,
        period: 2,
        ..Default::default()
    })?;
    let frames = [
        ("main", u32::MAX),
        ("work", 0),
        ("MPI_Wait", 1),
        ("loop", 3),
    ];
    for (id, (text, parent)) in (0..).zip(frames) {
        let (region, name) = (RegionId(id), archive.string(text)?);
        let paradigm = if id == 2 {
            Paradigm::MPI
        } else {
            Paradigm::SAMPLING
        };
        archive.define(def::Region {
            id: region,
            name,
            paradigm,
            ..Default::default()
        })?;
        let (id, parent) = (CallingContextId(id), CallingContextId(parent));
        archive.define(def::CallingContext {
            id,
            region,
            parent,
            ..Default::default()
        })?;
    }
    let sample = |context| Event::CallingContextSample {
        context: CallingContextId(context),
        unwind_distance: 1,
        generator,
    };
    let (context, unwind_distance) = (CallingContextId(2), 1);
    let (enter, leave) = (
        Event::CallingContextEnter {
            context,
            unwind_distance,
        },
        Event::CallingContextLeave { context },
    );
    let mut writer = archive.events(LocationId(0))?;
    let events = [
        (0, sample(0)),
        (2, sample(1)),
        (4, sample(1)),
        (5, enter),
        (6, sample(u32::MAX)),
        (7, sample(2)),
        (20, leave),
        (21, sample(0)),
        (40, sample(1)),
        (41, sample(3)),
    ];
    events
        .into_iter()
        .try_for_each(|(time, event)| writer.write(time, event))?;
    let events = writer.close()?;
    archive.define(def::Location {
        id: LocationId(0),
        events,
        ..Default::default()
    })?;
    archive.close()?;

    let timeline = read(directory.path(), ALL, Budget::default());
    assert_eq!(timeline.lanes[0].samples, 8);
    // The last sample is its own parent, and must merely end.
    let expected =
        "MPI_Wait@2:5-20 work@1:2-21 (no samples)@1:25-40 work@1:40-41 main@0:0-41 loop@";
    assert!(
        listing(&timeline).starts_with(expected),
        "{:.200}",
        listing(&timeline)
    );
    Ok(())
}

#[test]
fn all_messages_are_counted_and_an_even_sample_is_kept() {
    let directory = trace(&["0:+a", "0:+a"]);
    let trace = Archive::open(directory.path())
        .unwrap()
        .definitions()
        .unwrap();
    let budget = Budget {
        messages: 1000,
        ..Budget::default()
    };
    let request = Request {
        window: 0..=79_999,
        budget,
        ..Request::whole(&trace)
    };
    let mut traffic = Traffic::new(&trace, &request);
    for sent in 0..100_000 {
        let (from, to) = (LocationId(sent % 2), LocationId(1 - sent % 2));
        traffic.add(Delivery {
            from,
            to,
            sent,
            received: sent + 5,
            bytes: 8,
            tag: 0,
        });
    }
    let bytes: u64 = traffic.volumes.values().map(|volume| volume.bytes).sum();
    assert_eq!((bytes, traffic.wanted), (800_000, 80_000));
    assert!((700..=1000).contains(&traffic.kept.len()));
    let early = traffic
        .kept
        .iter()
        .filter(|it| it.sent < 40_000 && it.from.0 == 0);
    assert!((0.2..0.3).contains(&(early.count() as f64 / traffic.kept.len() as f64)));
}

#[test]
fn rows_by_thread_count_recursion_once() {
    let directory = trace(&["0:+a 1:+b 2:+a 5:-a 7:-b 8:-a", "0:+b 4:-b"]);
    let replayed = Replayed::of(&Archive::open(directory.path()).unwrap()).unwrap();
    let profile = replayed.to_reader().unwrap();
    let summary = Summary::of(&profile).unwrap();
    let regions = [0, 1].map(|place| summary.regions[place].region);
    let found = ByThread::of(&profile, &regions, &[summary.call_paths[0].node]).unwrap();
    let (b, a) = (
        [vec![3.0, 4.0], vec![6.0, 4.0]],
        [vec![5.0, 0.0], vec![8.0, 0.0]],
    );
    assert_eq!(
        (found.regions, found.nodes),
        (vec![b, a], vec![vec![8.0, 4.0]])
    );
}
