//! Puts threads that come and go on as few seats as there were threads at once.

use super::Process;
use crate::merge::Unified;
use partitur_spool::{Definition, Kind};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::once;

/// Keeps an anchor file small.
const MOST_SEATS: usize = 4096;

/// In nanoseconds: the beginning, the end, and the time on a processor.
type Life = [u64; 3];

/// Adds the times of a process that has neither MPI nor OpenMP, if those of all its threads are known.
pub(super) fn add_seats(process: &Process, rank: u32, unified: &mut Unified) {
    let (mut lives, mut beside) = (foldhash::HashMap::default(), Vec::new());
    for definition in &process.image.definitions {
        match *definition {
            Definition::ThreadLife {
                location,
                began,
                ended,
                ran,
            } => _ = lives.insert(location, [began, ended, ran]),
            Definition::MainBeside { before, after } => beside.push([before, after]),
            _ if matches!(definition.kind(), Kind::Rank | Kind::Worker) => return,
            _ => {}
        }
    }
    let locations = process.image.locations.iter();
    let lives: Option<Vec<_>> = locations.map(|it| lives.remove(&it.index)).collect();
    if let Some(text) = lives.and_then(|lives| describe(&lives, length(beside))) {
        let text = text.as_bytes();
        unified.add(&Definition::Seats { rank, text });
    }
}

/// `;NUMBER` for each thread that ran about as long as any, apart from the main thread's `serial` code.
fn busiest(main: Life, others: &[Life], serial: u64) -> String {
    let ran = once(main[2].saturating_sub(serial)).chain(others.iter().map(|&life| times(life)[0]));
    let least = ran.clone().max().map_or(0, |most| most - most / 10);
    let numbers = ran.enumerate().filter(|it| it.1 >= least).take(MOST_SEATS);
    numbers.map(|(number, _)| format!(";{number}")).collect()
}

/// How much some intervals cover.
fn length(mut intervals: Vec<[u64; 2]>) -> u64 {
    intervals.sort_unstable();
    let (mut sum, mut covered) = (0, 0);
    for [start, end] in intervals {
        sum += end.saturating_sub(start.max(covered));
        covered = covered.max(end);
    }
    sum
}

/// The time on a processor, and the length.
fn times([began, ended, ran]: Life) -> [u64; 2] {
    let lived = ended.saturating_sub(began);
    [ran.min(lived), lived]
}

fn add(seats: &mut Vec<[u64; 2]>, seat: usize, times: [u64; 2]) {
    seats.resize(seats.len().max(seat + 1), [0; 2]);
    for (sum, time) in seats[seat].iter_mut().zip(times) {
        *sum = sum.saturating_add(time);
    }
}

/// Threads have no identity from batch to batch, so the busiest of each share a seat, and so on.
fn add_batch(seats: &mut Vec<[u64; 2]>, batch: &mut Vec<[u64; 2]>) {
    batch.sort_unstable_by_key(|&times| Reverse(times));
    for (seat, times) in batch.drain(..).enumerate() {
        add(seats, seat + 1, times);
    }
}

/// `RAN/LIVED,...` in nanoseconds: the main thread without others, then its seat and each other.
/// Then come the [`busiest`]. The main thread is the first, and ran for `beside` while others lived.
fn describe(all: &[Life], beside: u64) -> Option<String> {
    let (main, mut others) = (*all.first()?, all[1..].to_vec());
    let lives = others.iter().map(|life| [life[0], life[1].min(main[1])]);
    let mut seats = vec![times(main)];
    let alone = seats[0][1].saturating_sub(length(lives.collect()));
    let serial = seats[0][0].saturating_sub(beside).min(alone);
    let busiest = busiest(main, &others, serial);
    let (mut batch, mut free) = (Vec::new(), Vec::new());
    // The end, length and seat of each thread that lives.
    let mut taken = BinaryHeap::<Reverse<(u64, u64, usize)>>::new();
    others.sort_unstable();
    for life @ [began, ended, _] in others {
        let lived = times(life)[1];
        // A thread that is not joined may still be on its way out when its successor begins.
        while let Some(&Reverse((end, length, seat))) = taken.peek()
            && end.saturating_sub(began) <= length.min(lived) / 2
        {
            taken.pop();
            free.push(seat);
        }
        if taken.is_empty() {
            add_batch(&mut seats, &mut batch);
            free.clear();
        }
        let seat = free.pop().unwrap_or(batch.len());
        add(&mut batch, seat, times(life));
        taken.push(Reverse((ended, lived, seat)));
    }
    add_batch(&mut seats, &mut batch);
    let each = seats.iter().map(|[ran, lived]| format!(",{ran}/{lived}"));
    (seats.len() <= MOST_SEATS)
        .then(|| format!("{serial}/{alone}") + &each.collect::<String>() + &busiest)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_second_batch_takes_the_seats_of_the_first() {
        let batches = [[50, 60, 7], [10, 52, 30], [51, 90, 39], [11, 20, 99]];
        let text = super::describe(&[&[[0, 100, 25]], &batches[..]].concat(), 10).unwrap();
        assert_eq!(text, "15/20,25/100,69/81,16/19;3");
    }
}
