//! The protocol against a simulated kernel and PMU.

use std::cell::{Cell, RefCell};

use super::*;

const WIDTH: u32 = 48;

/// Keeps a page as the kernel does. A cycle lasts half a nanosecond.
struct Machine {
    page: ControlPage,
    width: u32,
    registers: RefCell<[u64; 4]>,
    /// The true state, of which the page shows the last update.
    truth: Cell<Reading>,
    /// Moves to another register, which strike just before the next register reads.
    interruptions: Cell<u32>,
    register_reads: Cell<u32>,
}

impl Machine {
    /// So late that cycles times the multiplier overflows 64 bits.
    const BOOT: u64 = 1 << 50;

    fn new(width: u32, capabilities: u64) -> Self {
        let machine = Self {
            page: ControlPage::default(),
            width,
            registers: RefCell::new([0xbad; 4]),
            truth: Cell::default(),
            interruptions: Cell::new(0),
            register_reads: Cell::new(0),
        };
        machine
            .page
            .capabilities
            .store(CAN_READ_REGISTER | capabilities, Relaxed);
        machine.page.pmc_width.store(width as u16, Relaxed);
        machine.page.time_shift.store(31, Relaxed);
        machine.page.time_mult.store(1 << 30, Relaxed);
        machine.page.time_mask.store(u32::MAX.into(), Relaxed);
        machine
    }

    fn now(&self) -> u64 {
        Self::BOOT + self.truth.get().enabled
    }

    /// Puts the event on register `index - 1`, `period` counts before it overflows; 0 takes it off.
    fn schedule(&self, index: u32, period: u64) {
        let (page, truth) = (&self.page, self.truth.get());
        let mut registers = [0xbad; 4];
        let mut offset = truth.count;
        if index != 0 {
            registers[index as usize - 1] = period.wrapping_neg();
            offset = offset.wrapping_add(period);
        }
        self.registers.replace(registers);
        page.lock.fetch_add(2, Relaxed);
        page.index.store(index, Relaxed);
        page.offset.store(offset, Relaxed);
        page.time_enabled.store(truth.enabled, Relaxed);
        page.time_running.store(truth.running, Relaxed);
        page.time_offset.store(self.now().wrapping_neg(), Relaxed);
        page.time_cycles.store(2 * self.now(), Relaxed);
    }

    fn run(&self, nanoseconds: u64, events: u64) {
        let mut truth = self.truth.get();
        truth.enabled += nanoseconds;
        if let Some(register) = self.page.index.load(Relaxed).checked_sub(1) {
            truth.running += nanoseconds;
            truth.count += events;
            let register = &mut self.registers.borrow_mut()[register as usize];
            *register = register.wrapping_add(events);
        }
        self.truth.set(truth);
    }

    fn read(&self, estimator: &mut Estimator) -> u64 {
        self.page.read(self, estimator).unwrap()
    }
}

impl Processor for Machine {
    fn counter(&self, register: u32) -> u64 {
        self.register_reads.set(self.register_reads.get() + 1);
        if let Some(left) = self.interruptions.get().checked_sub(1) {
            self.interruptions.set(left);
            self.schedule((register + 1) % 4 + 1, 5000);
        }
        self.registers.borrow()[register as usize] & u64::MAX >> (64 - self.width)
    }

    fn cycles(&self) -> u64 {
        let is_short = self.page.capabilities.load(Relaxed) & TIME_IS_SHORT != 0;
        (2 * self.now()) & if is_short { u32::MAX.into() } else { u64::MAX }
    }
}

#[test]
fn counts_exactly_across_the_wrap_at_any_width() {
    for width in [32, 40, 48, 64] {
        let (machine, mut estimator) = (Machine::new(width, HAS_TIME), Estimator::default());
        machine.schedule(3, 250);
        for step in 1..=5 {
            machine.run(10, 100);
            assert_eq!(machine.read(&mut estimator), step * 100, "width {width}");
        }
        assert!(!estimator.is_estimate());
    }
}

#[test]
fn counts_past_the_width_of_the_register() {
    let (machine, mut estimator) = (Machine::new(32, 0), Estimator::default());
    let period = (1 << 31) - 1;
    for round in 1..=10 {
        machine.schedule(1, period);
        machine.run(1000, period);
        assert_eq!(machine.read(&mut estimator), round * period);
    }
}

#[test]
fn retries_when_the_kernel_moves_the_event_during_the_read() {
    let (machine, mut estimator) = (Machine::new(WIDTH, HAS_TIME), Estimator::default());
    machine.schedule(1, 1 << 40);
    machine.run(10, 777);
    machine.interruptions.set(3);
    assert_eq!(machine.read(&mut estimator), 777);
    assert_eq!(machine.register_reads.get(), 4);
}

#[test]
fn gives_up_when_every_attempt_is_interrupted() {
    let machine = Machine::new(WIDTH, HAS_TIME);
    machine.schedule(1, 1000);
    machine.interruptions.set(u32::MAX);
    assert_eq!(machine.page.read(&machine, &mut Estimator::default()), None);
}

#[test]
fn touches_no_register_at_index_zero_or_without_the_right() {
    let (machine, mut estimator) = (Machine::new(WIDTH, HAS_TIME), Estimator::default());
    machine.schedule(2, 1000);
    machine.run(100, 42);
    machine.schedule(0, 0);
    assert_eq!(machine.read(&mut estimator), 42);

    machine.schedule(2, 1000);
    machine.page.capabilities.store(HAS_TIME, Relaxed);
    assert_eq!(machine.page.read(&machine, &mut estimator), None);
    assert_eq!(machine.register_reads.get(), 0);
}

#[test]
fn scales_a_multiplexed_counter_in_every_step() {
    for capabilities in [HAS_TIME, HAS_TIME | TIME_IS_SHORT] {
        let (machine, mut estimator) = (Machine::new(WIDTH, capabilities), Estimator::default());
        for step in 0..300 {
            if step % 10 == 0 {
                machine.schedule(u32::from(step % 30 == 0), 1 << 40);
            }
            machine.run(100_000, 300_000);
            assert_eq!(
                machine.read(&mut estimator),
                (step + 1) * 300_000,
                "step {step}"
            );
        }
        assert!(estimator.is_estimate() && !estimator.is_blind());
    }
}

#[test]
fn catches_up_at_the_next_turn_where_the_page_has_no_clock() {
    let (machine, mut estimator) = (Machine::new(WIDTH, 0), Estimator::default());
    for index in [1, 0, 0] {
        machine.schedule(index, 1 << 40);
        machine.run(1_000_000, 500);
        machine.read(&mut estimator);
    }
    machine.schedule(1, 1 << 40);
    assert_eq!(machine.read(&mut estimator), 1500);
}

#[test]
fn an_estimate_follows_the_phases_and_never_falls() {
    let (machine, mut estimator) = (Machine::new(WIDTH, HAS_TIME), Estimator::default());
    let (mut previous, mut total) = (0, 0);
    for rate in [1_000_000, 10, 50_000, 0] {
        for index in [1, 0, 2, 0] {
            machine.schedule(index, 1 << 40);
            machine.run(1_000_000, rate);
            total += rate;
            let value = machine.read(&mut estimator);
            assert!(
                value >= previous && value.abs_diff(total) < 10,
                "{value} for {total}"
            );
            previous = value;
        }
    }
}

#[test]
fn a_counter_that_has_not_run_is_blind_until_it_does() {
    let (machine, mut estimator) = (Machine::new(WIDTH, HAS_TIME), Estimator::default());
    machine.schedule(0, 0);
    machine.run(3_000_000, 0);
    assert_eq!(machine.read(&mut estimator), 0);
    assert!(estimator.is_blind());

    machine.schedule(1, 1 << 40);
    machine.run(1_000_000, 250_000);
    assert_eq!(machine.read(&mut estimator), 1_000_000);
    assert!(!estimator.is_blind());
}

#[test]
fn an_event_that_runs_without_naming_its_register_is_not_read_directly() {
    let machine = Machine::new(32, HAS_TIME);
    machine.run(100, 0);
    machine.schedule(0, 0);
    assert!(machine.page.shows_register(), "it waits for its first turn");
    machine.schedule(1, 5000);
    machine.run(100, 70);
    machine.schedule(1, 5000);
    assert!(machine.page.shows_register());
    machine.page.index.store(0, Relaxed);
    assert!(!machine.page.shows_register());
}
