//! Messages and waits, from rank to rank.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use partitur_analysis::timeline::{Traffic, Volume};
use partitur_analysis::waits::{Kind, Wait, Waits};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::places::{Place, Places};

/// With more ranks, neighbours share a row.
const MOST_ROWS: u32 = 128;
/// The largest cells are listed too.
const LISTED: usize = 5;
const MOST_WAITS: usize = 1000;

/// A row, a column and an amount.
type Cell = (u32, u32, f64);

/// `cells` names each pair of ranks at most once.
fn matrix(name: &str, unit: &str, ranks: u32, cells: impl Iterator<Item = Cell>) -> Value {
    let block = ranks.div_ceil(MOST_ROWS).max(1);
    let side = ranks.div_ceil(block);
    let mut sums = vec![0.0; (side * side) as usize];
    let mut largest: Vec<Cell> = Vec::new();
    for cell @ (row, column, value) in cells {
        sums[(row / block * side + column / block) as usize] += value;
        if largest.get(LISTED - 1).is_none_or(|least| value >= least.2) {
            let place = largest.partition_point(|it| (it.2, row, column) > (value, it.0, it.1));
            largest.insert(place, cell);
            largest.truncate(LISTED);
        }
    }
    let cells = (0..).zip(sums).filter(|&(_, sum)| sum > 0.0);
    let cells: Vec<Cell> = cells.map(|(at, sum)| (at / side, at % side, sum)).collect();
    json!({
        "name": name, "unit": unit, "ranks": ranks, "block": block,
        "cells": cells, "largest": largest,
    })
}

pub fn of_messages(traffic: &Traffic, places: &Places) -> Vec<Value> {
    let of = |name, unit, amount: fn(&Volume) -> u64| {
        let cells = traffic.volumes.iter().map(|(&(from, to), volume)| {
            (
                places.rank_of(from),
                places.rank_of(to),
                amount(volume) as f64,
            )
        });
        matrix(name, unit, places.ranks(), cells)
    };
    if traffic.volumes.is_empty() {
        return Vec::new();
    }
    vec![
        of("Bytes", "bytes", |it| it.bytes),
        of("Messages", "", |it| it.messages),
    ]
}

fn place(waits: &Waits, places: &Places, thread: u32) -> Place {
    places.of_location(waits.threads[thread as usize].location)
}

fn label(kind: Kind) -> String {
    kind.name().replace('_', " ")
}

/// One of all waiting, and one for each kind. In a single process they compare threads.
pub fn of_waits(waits: &Waits, places: &Places) -> Vec<Value> {
    let is_threads = places.ranks() == 1;
    let size = if is_threads {
        waits.threads.len() as u32
    } else {
        places.ranks()
    };
    let who = |thread| match place(waits, places, thread) {
        Place {
            thread: Some(number),
            ..
        } if is_threads => number,
        Place { rank, .. } => rank,
    };
    let who: Vec<_> = (0..waits.threads.len() as u32).map(who).collect();
    let caused = waits.waits.iter().filter_map(|wait| {
        let cell = (
            who[wait.thread as usize],
            who[wait.cause_thread? as usize],
            wait.seconds,
        );
        Some((wait.kind, cell))
    });
    let mut parts: Vec<_> = caused.collect();
    parts.par_sort_by_key(|&(_, (row, column, _))| u64::from(row) << 32 | u64::from(column));
    let mut kinds = BTreeSet::new();
    kinds.extend(parts.iter().map(|part| part.0));
    let of = |kind: Option<Kind>| {
        let pairs = parts.chunk_by(|(_, a), (_, b)| (a.0, a.1) == (b.0, b.1));
        let cells = pairs.filter_map(|pair| {
            let own = pair
                .iter()
                .filter(|part| kind.is_none_or(|kind| part.0 == kind));
            own.map(|part| part.1).reduce(|a, b| (a.0, a.1, a.2 + b.2))
        });
        matrix(&kind.map_or("all waiting".into(), label), "s", size, cells)
    };
    let all = (kinds.len() > 1).then_some(None);
    let shown: Vec<_> = all.into_iter().chain(kinds.into_iter().map(Some)).collect();
    shown.into_par_iter().map(of).collect()
}

/// The waiting of each kind in each call path, with who suffered and who caused most of it.
pub fn wait_rows(
    waits: &Waits,
    places: &Places,
    mut region_of: impl FnMut(usize) -> Option<usize>,
) -> Value {
    let mut groups = BTreeMap::<_, Vec<&Wait>>::new();
    for wait in &waits.waits {
        groups.entry((wait.kind, wait.path)).or_default().push(wait);
    }
    let seconds = |group: &[&Wait]| group.iter().map(|wait| wait.seconds).sum::<f64>();
    let mut groups: Vec<_> = groups.into_values().map(|it| (seconds(&it), it)).collect();
    groups.sort_by(|a, b| b.0.total_cmp(&a.0));

    let place = |thread: u32| {
        let place = place(waits, places, thread);
        json!({"rank": place.rank, "thread": place.thread})
    };
    let row = |(seconds, group): (f64, Vec<&Wait>)| {
        let path = group[0].path as usize;
        let cause_path = longest(&group, |wait| wait.cause_path);
        json!({
            "kind": label(group[0].kind),
            "region": region_of(path),
            "caller": waits.paths[path].parent.and_then(&mut region_of),
            "seconds": seconds,
            "waiter": longest(&group, |wait| Some(wait.thread)).map(place),
            "cause": longest(&group, |wait| wait.cause_thread).map(place),
            "causeRegion": cause_path.and_then(|path| region_of(path as usize)),
        })
    };
    groups.into_iter().take(MOST_WAITS).map(row).collect()
}

/// The value of `key` that has the most waiting.
fn longest(waits: &[&Wait], key: impl Fn(&Wait) -> Option<u32>) -> Option<u32> {
    let mut sums = HashMap::<u32, f64>::default();
    for wait in waits {
        if let Some(key) = key(wait) {
            *sums.entry(key).or_default() += wait.seconds;
        }
    }
    let most = sums
        .into_iter()
        .max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
    most.map(|(key, _)| key)
}
