//! Encodes a timeline. The decoders are in `page/src/timeline`.

use foldhash::HashMap;
use partitur_analysis::messages::Delivery;
use partitur_analysis::timeline::{Curve, Lane, Timeline};
use partitur_analysis::waits::Waits;
use partitur_otf2::LocationId;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::places::Places;
use super::regions::Regions;

fn put<const N: usize>(section: &mut Vec<u8>, numbers: [u64; N]) {
    numbers
        .into_iter()
        .for_each(|number| crate::varint::put(section, number));
}

/// `to - from`, with its sign in the lowest bit.
fn difference(from: u64, to: u64) -> u64 {
    let signed = to.wrapping_sub(from).cast_signed();
    ((signed << 1) ^ (signed >> 63)).cast_unsigned()
}

/// The lanes that run code.
fn threads<'a>(timeline: &'a Timeline, places: &Places) -> impl Iterator<Item = &'a Lane> {
    (timeline.lanes.iter()).filter(|lane| places.of_location(lane.location).thread.is_some())
}

fn lane_numbers(timeline: &Timeline, places: &Places) -> HashMap<LocationId, u64> {
    let locations = threads(timeline, places).map(|lane| lane.location);
    locations.zip(0..).collect()
}

/// The lane, start and end of those of its segments that the timeline has.
pub fn critical_path(timeline: &Timeline, places: &Places, waits: &Waits) -> Vec<[u64; 3]> {
    let lanes = lane_numbers(timeline, places);
    let inside = |time: u64| time.saturating_sub(timeline.start).min(timeline.length);
    let segments = waits.critical_path.segments.iter().filter_map(|segment| {
        let lane = *lanes.get(&waits.threads[segment.thread as usize].location)?;
        Some([lane, inside(segment.start), inside(segment.end)])
    });
    segments.filter(|[_, start, end]| start < end).collect()
}

pub fn write_lanes(
    timeline: &Timeline,
    places: &Places,
    regions: &mut Regions,
    section: &mut Vec<u8>,
) -> Value {
    let mut indices = vec![None; timeline.regions.len()];
    let mut on_page = |region: u32| {
        let region = region as usize;
        let add = || regions.index_as(&timeline.regions[region], timeline.kinds[region]) as u64;
        *indices[region].get_or_insert_with(add)
    };
    let write = |lane: &Lane| {
        let (offset, mut end, mut slice) = (section.len(), 0, 0);
        for call in &lane.calls {
            let (step, depth) = (call.start + call.length - end, call.depth.into());
            put(section, [step, call.length, on_page(call.region), depth]);
            end += step;
        }
        let parts = lane.slices.as_ref().map_or(&[][..], |it| &it.parts);
        for part in parts {
            let step = part.slice - std::mem::replace(&mut slice, part.slice);
            put(
                section,
                [step.into(), on_page(part.region), part.share.into()],
            );
        }
        let place = places.of_location(lane.location);
        json!({
            "rank": place.rank,
            "thread": place.thread,
            "offset": offset,
            "calls": lane.calls.len(),
            "visits": lane.visits,
            "shortest": lane.shortest,
            "sliceWidth": lane.slices.as_ref().map_or(0, |it| it.width),
            "parts": parts.len(),
        })
    };
    threads(timeline, places).map(write).collect()
}

/// The quantities that have curves. A rate becomes one per second.
pub fn write_curves(
    timeline: &Timeline,
    places: &Places,
    ticks_per_second: f64,
    section: &mut Vec<u8>,
) -> Value {
    let mut heads = vec![Vec::new(); timeline.quantities.len()];
    for lane in &timeline.lanes {
        let place = places.of_location(lane.location);
        for Curve {
            quantity,
            points,
            end,
        } in &lane.curves
        {
            heads[*quantity].push(json!({
                "rank": place.rank,
                "thread": place.thread,
                "offset": section.len(),
                "points": points.len(),
                "end": end,
            }));
            let is_rate = timeline.quantities[*quantity].is_rate;
            let (scale, mut before) = (if is_rate { ticks_per_second } else { 1.0 }, 0);
            for &(time, value) in points {
                put(section, [time - std::mem::replace(&mut before, time)]);
                section.extend(((value * scale) as f32).to_le_bytes());
            }
        }
    }
    let drawn = (timeline.quantities.iter().zip(heads)).filter(|(_, curves)| !curves.is_empty());
    drawn
        .map(|(it, curves)| {
            json!({"name": it.name, "unit": it.unit, "isRate": it.is_rate, "curves": curves})
        })
        .collect()
}

/// Returns how many it wrote.
pub fn write_arrows(
    timeline: &Timeline,
    places: &Places,
    messages: &[Delivery],
    section: &mut Vec<u8>,
) -> usize {
    let lanes = lane_numbers(timeline, places);
    let ends = |it: &Delivery| Some((it.sent, *lanes.get(&it.from)?, *lanes.get(&it.to)?));
    let mut arrows: Vec<_> = (messages.iter().filter_map(|it| Some((ends(it)?, it)))).collect();
    arrows.par_sort_unstable_by_key(|arrow| arrow.0);
    let mut before = timeline.start;
    for &((sent, from, to), message) in &arrows {
        let (step, flight) = (difference(before, sent), difference(sent, message.received));
        put(
            section,
            [step, flight, from, to, message.bytes, message.tag.into()],
        );
        before = sent;
    }
    arrows.len()
}
