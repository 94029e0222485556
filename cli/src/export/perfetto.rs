//! Perfetto's own format: a track for each thread and counter, and a flow for each message.

use std::collections::HashSet;
use std::io::{Result, Write};

use partitur_analysis::messages::{Matcher, Message};
use partitur_analysis::progress::Progress;
use partitur_analysis::tour::{Sight, Spot, Tour};
use partitur_otf2::{Event, MetricId, MetricMemberId, MetricValue, RegionId, def};

use super::protobuf::Encoder;
use super::{Damage, readings};

/// The numbers of fields and values in `perfetto_trace.proto`, by message.
mod packet {
    pub const IN_TRACE: u64 = 1;
    pub const TIMESTAMP: u64 = 8;
    pub const SEQUENCE: u64 = 10;
    pub const EVENT: u64 = 11;
    pub const INTERNED: u64 = 12;
    pub const FLAGS: u64 = 13;
    pub const TRACK: u64 = 60;
    pub const CLEARS_STATE: u64 = 1;
    pub const NEEDS_STATE: u64 = 2;
}

mod interned {
    pub const EVENT_NAMES: u64 = 2;
    pub const ID: u64 = 1;
    pub const NAME: u64 = 2;
}

mod track {
    pub const UUID: u64 = 1;
    pub const NAME: u64 = 2;
    pub const PROCESS: u64 = 3;
    pub const THREAD: u64 = 4;
    pub const PARENT: u64 = 5;
    pub const COUNTER: u64 = 8;
    pub const PID: u64 = 1;
    pub const TID: u64 = 2;
    pub const THREAD_NAME: u64 = 5;
    pub const PROCESS_NAME: u64 = 6;
    pub const UNIT_NAME: u64 = 6;
}

mod event {
    pub const ANNOTATION: u64 = 4;
    pub const TYPE: u64 = 9;
    pub const NAME_ID: u64 = 10;
    pub const TRACK: u64 = 11;
    pub const NAME: u64 = 23;
    pub const VALUE: u64 = 44;
    pub const FLOW: u64 = 47;
    pub const FLOW_END: u64 = 48;
    pub const BEGIN: u64 = 1;
    pub const END: u64 = 2;
    pub const INSTANT: u64 = 3;
    pub const COUNTER: u64 = 4;
    pub const ANNOTATION_VALUE: u64 = 3;
    pub const ANNOTATION_NAME: u64 = 10;
}

/// The ids of our own names. Those of regions follow.
const SEND: u64 = 1;
const RECEIVE: u64 = 2;
const FIRST_REGION: u64 = 3;

const BUFFER: usize = 1 << 18;

struct Writer<'a> {
    tour: &'a Tour<'a>,
    encoder: Encoder,
    counters: HashSet<u64, foldhash::fast::RandomState>,
    flows: u64,
}

/// The packets need not be in order of time: Perfetto sorts them.
pub fn write(out: &mut impl Write, tour: &Tour, progress: &Progress) -> Result<Damage> {
    let mut writer = Writer {
        tour,
        encoder: Encoder::default(),
        counters: HashSet::default(),
        flows: 0,
    };
    writer.names();
    writer.tracks();
    let mut matcher = Matcher::new(tour.trace());
    let damage = tour.walk(0..tour.groups.len() as u32, progress, |spot, sight| {
        let track = thread_track(spot.place);
        match sight {
            Sight::Enter(region) => writer.named(spot, event::BEGIN, region),
            Sight::Leave { .. } => writer.event(spot, track, event::END, |_| {}),
            Sight::Sample(region) => writer.named(spot, event::INSTANT, region),
            Sight::Other(&Event::Metric { metric, values }) => {
                writer.counters(spot, metric, values)
            }
            Sight::Other(event) => {
                let process = tour.places[spot.place as usize].location.group;
                matcher.push(process, event, spot, &mut |message| {
                    writer.message(&message)
                });
            }
        }
        if writer.encoder.0.len() >= BUFFER {
            out.write_all(&writer.encoder.0)?;
            writer.encoder.0.clear();
        }
        Ok(())
    })?;
    matcher.finish(&mut |message| writer.message(&message));
    out.write_all(&writer.encoder.0)?;
    Ok(damage)
}

fn thread_track(place: u32) -> u64 {
    2 * u64::from(place) + 1
}

fn process_track(rank: u32) -> u64 {
    2 * u64::from(rank) + 2
}

impl Writer<'_> {
    #[inline(always)]
    fn packet(&mut self, fill: impl FnOnce(&mut Encoder)) {
        self.encoder
            .message(packet::IN_TRACE, |it| fill(it.number(packet::SEQUENCE, 1)));
    }

    fn names(&mut self) {
        let trace = self.tour.trace();
        let regions = trace.all::<def::Region>().map(|region| {
            (
                FIRST_REGION + u64::from(region.id.0),
                trace.name(region.id).unwrap_or_default(),
            )
        });
        self.packet(|it| {
            it.number(packet::FLAGS, packet::CLEARS_STATE)
                .message(packet::INTERNED, |it| {
                    for (id, name) in [(SEND, "send"), (RECEIVE, "receive")]
                        .into_iter()
                        .chain(regions)
                    {
                        it.message(interned::EVENT_NAMES, |it| {
                            it.number(interned::ID, id).text(interned::NAME, name);
                        });
                    }
                });
        });
    }

    fn track(&mut self, uuid: u64, fill: impl FnOnce(&mut Encoder)) {
        self.packet(|it| _ = it.message(packet::TRACK, |it| fill(it.number(track::UUID, uuid))));
    }

    /// Perfetto takes process 0 for the idle task, and the thread with its process's id for the main one.
    fn tracks(&mut self) {
        let Self { tour, .. } = *self;
        for (rank, &group) in (0..).zip(&tour.groups) {
            let name = tour.trace().name(group).unwrap_or("Process");
            self.track(process_track(rank), |it| {
                it.message(track::PROCESS, |it| {
                    it.number(track::PID, u64::from(rank) + 1)
                        .text(track::PROCESS_NAME, name);
                });
            });
        }
        for (index, place) in (0..).zip(&tour.places) {
            let pid = u64::from(place.rank) + 1;
            let tid = match place.thread {
                Some(0) => pid,
                Some(_) => tour.groups.len() as u64 + u64::from(index) + 1,
                None => continue,
            };
            let name = tour.trace().string(place.location.name).unwrap_or_default();
            self.track(thread_track(index), |it| {
                it.message(track::THREAD, |it| {
                    it.number(track::PID, pid)
                        .number(track::TID, tid)
                        .text(track::THREAD_NAME, name);
                });
            });
        }
    }

    #[inline(always)]
    fn event(&mut self, spot: Spot, track: u64, kind: u64, fill: impl FnOnce(&mut Encoder)) {
        self.packet(|it| {
            it.number(packet::TIMESTAMP, spot.time)
                .number(packet::FLAGS, packet::NEEDS_STATE);
            it.message(packet::EVENT, |it| {
                fill(it.number(event::TYPE, kind).number(event::TRACK, track))
            });
        });
    }

    fn named(&mut self, spot: Spot, kind: u64, region: RegionId) {
        let is_defined = self.tour.trace().region(region).is_some();
        self.event(spot, thread_track(spot.place), kind, |it| {
            match region.defined() {
                _ if is_defined => it.number(event::NAME_ID, FIRST_REGION + u64::from(region.0)),
                None if kind == event::BEGIN => it.text(event::NAME, "TRACE BUFFER FLUSH"),
                _ => it.text(event::NAME, &format!("(undefined region {region})")),
            };
        });
    }

    fn message(&mut self, message: &Message<Spot>) {
        self.flows += 1;
        let (flow, tag) = (self.flows, message.channel.tag.into());
        let (sent, received) = (message.sent, message.received);
        for (spot, name, field) in [
            (sent, SEND, event::FLOW),
            (received, RECEIVE, event::FLOW_END),
        ] {
            self.event(spot, thread_track(spot.place), event::INSTANT, |it| {
                it.number(event::NAME_ID, name).fixed(field, flow);
                for (name, value) in [("bytes", message.bytes), ("tag", tag)] {
                    it.message(event::ANNOTATION, |it| {
                        it.text(event::ANNOTATION_NAME, name)
                            .number(event::ANNOTATION_VALUE, value);
                    });
                }
            });
        }
    }

    fn counters(&mut self, spot: Spot, metric: MetricId, values: &[MetricValue]) {
        for (member, value) in readings(self.tour.trace(), metric, values) {
            let uuid = (u64::from(member.0) + 1) << 32 | u64::from(spot.place);
            if self.counters.insert(uuid) {
                self.counter_track(uuid, spot.place, member);
            }
            self.event(spot, uuid, event::COUNTER, |it| {
                _ = it.fixed(event::VALUE, value.to_bits())
            });
        }
    }

    #[cold]
    fn counter_track(&mut self, uuid: u64, index: u32, member: MetricMemberId) {
        let (trace, place) = (self.tour.trace(), &self.tour.places[index as usize]);
        let parent = place
            .thread
            .map_or(process_track(place.rank), |_| thread_track(index));
        let unit = trace
            .metric_member(member)
            .and_then(|member| trace.string(member.unit));
        self.track(uuid, |it| {
            it.number(track::PARENT, parent)
                .text(track::NAME, trace.name(member).unwrap_or_default());
            it.message(track::COUNTER, |it| {
                _ = it.text(track::UNIT_NAME, unit.unwrap_or_default())
            });
        });
    }
}
