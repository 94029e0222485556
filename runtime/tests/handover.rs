//! Model-checks the hand-over of buffers between recording threads and the writer.
//!
//! Timeouts are left out of the model, so a lost wake-up shows as a deadlock.

#![allow(unsafe_code)]

use handover::{Doorbell, Queue};
use loom::cell::UnsafeCell;
use loom::thread;
use std::sync::Arc;
use std::time::Duration;

#[path = "../src/handover.rs"]
mod handover;

mod sync {
    pub use loom::sync::atomic::{AtomicU8, AtomicU32};
    use loom::sync::{Condvar, Mutex};
    use std::sync::atomic::Ordering::Relaxed;

    /// The kernel compares the word and goes to sleep under one lock, which a waker takes too.
    #[derive(Default)]
    pub struct Futex {
        pub word: AtomicU32,
        lock: Mutex<()>,
        sleepers: Condvar,
    }

    impl Futex {
        pub fn wait(&self, seen: u32, _: std::time::Duration) {
            let lock = self.lock.lock().unwrap();
            if self.word.load(Relaxed) == seen {
                drop(self.sleepers.wait(lock));
            }
        }

        pub fn wake_all(&self) {
            drop(self.lock.lock().unwrap());
            self.sleepers.notify_all();
        }
    }
}

/// Loom reports any access to a buffer that is not ordered after the other side's.
#[derive(Default)]
struct Channel {
    queue: Queue,
    buffers: [UnsafeCell<u32>; 2],
}

// SAFETY: this is the claim that the model checks.
unsafe impl Sync for Channel {}

fn record(channel: &Channel, doorbell: &Doorbell, slots: usize, blocks: u32) {
    for block in 0..blocks {
        let slot = loop {
            let away = channel.queue.away();
            match (0..slots).find(|slot| away & 1 << slot == 0) {
                Some(slot) => break slot,
                None => channel.queue.wait(away, Duration::MAX),
            }
        };
        // SAFETY: see `Channel`.
        channel.buffers[slot].with_mut(|buffer| unsafe { *buffer = block });
        channel.queue.push(slot);
        doorbell.ring();
    }
}

fn check(threads: usize, slots: usize, blocks: u32) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(2);
    model.check(move || {
        let shared = Arc::new((
            Doorbell::default(),
            Vec::from_iter((0..threads).map(|_| Channel::default())),
        ));
        let recorders = Vec::from_iter((0..threads).map(|thread| {
            let shared = shared.clone();
            thread::spawn(move || record(&shared.1[thread], &shared.0, slots, blocks))
        }));

        let mut files = vec![Vec::new(); threads];
        while shared.0.serve(|| {
            for (channel, file) in shared.1.iter().zip(&mut files) {
                channel.queue.drain(|slot| {
                    // SAFETY: see `Channel`.
                    file.push(channel.buffers[slot].with(|buffer| unsafe { *buffer }))
                });
            }
            files
                .iter()
                .any(|file| file.len() < blocks as usize)
                .then_some(Duration::MAX)
        }) {}
        recorders
            .into_iter()
            .for_each(|recorder| recorder.join().unwrap());
        assert_eq!(files, vec![Vec::from_iter(0..blocks); threads]);
    });
}

#[test]
fn a_thread_with_one_buffer_waits_for_it_and_is_woken() {
    check(1, 1, 3);
}

#[test]
fn recycled_buffers_arrive_once_and_in_order() {
    check(1, 2, 3);
}

#[test]
fn two_threads_share_the_doorbell() {
    check(2, 1, 1);
}
