//! The messages of a timeline: all in sums, and as many single ones as the budget allows.

use std::hash::BuildHasher;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use partitur_otf2::{Definitions, LocationGroupId, LocationId};

use super::Request;
use crate::messages::Delivery;

/// What one process sent to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Volume {
    pub messages: u64,
    pub bytes: u64,
}

/// Takes in messages one by one.
pub struct Traffic {
    /// By sender and receiver, over the whole trace.
    pub volumes: HashMap<(LocationGroupId, LocationGroupId), Volume>,
    /// How many messages touch the window and have both ends on the locations of the request.
    pub wanted: u64,
    /// Those, or an even sample of them; in no order.
    pub kept: Vec<Delivery>,
    /// Each location's process, and whether it is asked for.
    locations: HashMap<LocationId, (LocationGroupId, bool)>,
    window: RangeInclusive<u64>,
    most: usize,
    /// A message is kept if its lot is no higher.
    highest_lot: u64,
}

impl Traffic {
    /// None yet.
    pub fn new(trace: &Definitions, request: &Request) -> Self {
        let defined = trace.all::<partitur_otf2::def::Location>();
        let mut locations: HashMap<_, _> = defined.map(|it| (it.id, (it.group, false))).collect();
        for id in &request.locations {
            locations.entry(*id).and_modify(|it| it.1 = true);
        }
        Self {
            volumes: HashMap::default(),
            wanted: 0,
            kept: Vec::new(),
            locations,
            window: request.window.clone(),
            most: request.budget.messages,
            highest_lot: u64::MAX,
        }
    }

    /// Counts `message`, and perhaps keeps it.
    pub fn add(&mut self, message: Delivery) {
        let ends = [message.from, message.to].map(|end| self.locations.get(&end).copied());
        let [Some((sender, has_sender)), Some((receiver, has_receiver))] = ends else {
            return;
        };
        let volume = self.volumes.entry((sender, receiver)).or_default();
        volume.messages += 1;
        volume.bytes = volume.bytes.saturating_add(message.bytes);

        let (sent, received) = (message.sent, message.received);
        let is_inside =
            sent.max(received) >= *self.window.start() && sent.min(received) <= *self.window.end();
        if has_sender && has_receiver && is_inside {
            self.wanted += 1;
            if lot(&message) <= self.highest_lot {
                self.kept.push(message);
                self.limit(self.most);
            }
        }
    }

    /// Keeps at most `most` messages from now on.
    pub fn limit(&mut self, most: usize) {
        self.most = most;
        while self.kept.len() > most {
            self.highest_lot = self.highest_lot / 4 * 3;
            self.kept.retain(|message| lot(message) < self.highest_lot);
        }
    }
}

/// As good as random, but the same in every run.
fn lot(message: &Delivery) -> u64 {
    FixedState::default().hash_one(message)
}
