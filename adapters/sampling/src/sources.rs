//! What interrupts a thread.
//!
//! A signal that is pending while a thread is in the kernel makes `poll` fail and `write` stop
//! short, whatever the handler's flags. So both sources raise theirs only on the way to user mode:
//!
//! - A perf event that leaves out the kernel. Its timer has a high resolution.
//! - A timer of the thread's processor time, which the kernel looks at on each scheduler tick. It
//!   finds the time in the kernel, and where perf is denied all of it.

use crate::plan::{Generator, MAX_EVENTS, Plan};
use crate::signal::SIGNAL;
use libc::{c_int, c_void, clockid_t, siginfo_t, timespec};
use std::cell::Cell;
use std::ffi::CStr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::{mem, ptr};

/// The calling thread's time in user mode and in the kernel, by ticks, and the first of the two.
const TICKED_TIME: clockid_t = -4;
const TICKED_USER_TIME: clockid_t = -3;
/// Tells our timers from the program's.
const COOKIE: usize = 0x7061_7274_6974_7572;
const F_SETSIG: c_int = 10;
const F_SETOWN_EX: c_int = 15;
const F_OWNER_TID: c_int = 0;
/// `POLL_IN` to `POLL_HUP`; a socket's urgent data has another code.
const PERF_CODES: std::ops::RangeInclusive<c_int> = 1..=6;

fn nanoseconds(ask: unsafe extern "C" fn(clockid_t, *mut timespec) -> c_int, clock: c_int) -> u64 {
    let mut time = duration(0);
    // SAFETY: both functions only fill the time.
    unsafe { ask(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn duration(nanoseconds: u64) -> timespec {
    timespec {
        tv_sec: (nanoseconds / 1_000_000_000) as _,
        tv_nsec: (nanoseconds % 1_000_000_000) as _,
    }
}

/// The nanoseconds between two ticks of the scheduler.
pub(crate) fn tick() -> u64 {
    nanoseconds(libc::clock_getres, libc::CLOCK_MONOTONIC_COARSE).max(1_000_000)
}

/// Of the calling thread, in nanoseconds.
pub(crate) fn processor_time() -> u64 {
    nanoseconds(libc::clock_gettime, libc::CLOCK_THREAD_CPUTIME_ID)
}

/// Of all threads, those that have ended included, in nanoseconds.
pub(crate) fn process_time() -> u64 {
    nanoseconds(libc::clock_gettime, libc::CLOCK_PROCESS_CPUTIME_ID)
}

fn kernel_time() -> u64 {
    let user = nanoseconds(libc::clock_gettime, TICKED_USER_TIME);
    nanoseconds(libc::clock_gettime, TICKED_TIME).saturating_sub(user)
}

/// Older kernels raise a timer's signal in the tick itself, so only ticks in user mode may count.
fn defers_timer_signals() -> bool {
    // SAFETY: the call fills the plain data with strings.
    let names = unsafe {
        let mut names: libc::utsname = mem::zeroed();
        libc::uname(&mut names);
        names
    };
    // SAFETY: as above.
    let release = unsafe { CStr::from_ptr(names.release.as_ptr()) }.to_str();
    let mut numbers = release.unwrap_or_default().split(['.', '-']);
    let mut number = || numbers.next().and_then(|it| it.parse().ok()).unwrap_or(0);
    (number(), number()) >= (5, if cfg!(target_arch = "x86_64") { 10 } else { 17 })
}

fn page_size() -> usize {
    // SAFETY: it only reads.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Has `event` signal the calling thread. The mapping keeps it alive, so that no descriptor stays
/// open for the program to close, count or pass on.
fn attach(event: &OwnedFd) -> Option<*mut c_void> {
    let number = event.as_raw_fd();
    // SAFETY: the descriptor is ours, the owner has the kernel's layout, and the kernel picks the
    // mapping's address.
    unsafe {
        let owner = [F_OWNER_TID, libc::gettid()];
        let is_set = libc::fcntl(number, F_SETOWN_EX, &owner) == 0
            && libc::fcntl(number, F_SETSIG, SIGNAL) == 0
            && libc::fcntl(number, libc::F_SETFL, libc::O_ASYNC) == 0;
        let (size, read, shared) = (page_size(), libc::PROT_READ, libc::MAP_SHARED);
        let page = is_set.then(|| libc::mmap(ptr::null_mut(), size, read, shared, number, 0));
        page.filter(|&page| page != libc::MAP_FAILED)
    }
}

fn start_timer() -> Option<c_int> {
    let clock = match defers_timer_signals() {
        true => libc::CLOCK_THREAD_CPUTIME_ID,
        false => TICKED_USER_TIME,
    };
    // Less than a tick, so that none is passed over.
    let interval = duration(tick() / 16);
    let times = libc::itimerspec {
        it_interval: interval,
        it_value: interval,
    };
    let (mut timer, none): (c_int, _) = (0, ptr::null_mut::<c_void>());
    // SAFETY: all pointers are to locals of the kernel's layout. The C library's function may allocate.
    unsafe {
        let mut event: libc::sigevent = mem::zeroed();
        event.sigev_value.sival_ptr = ptr::without_provenance_mut(COOKIE);
        event.sigev_signo = SIGNAL;
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_notify_thread_id = libc::gettid();
        (libc::syscall(libc::SYS_timer_create, clock, &event, &mut timer) == 0).then(|| {
            libc::syscall(libc::SYS_timer_settime, timer, 0, &times, none);
            timer
        })
    }
}

/// Who has raised a signal.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    /// The perf event that had this descriptor.
    Event(c_int),
    Tick,
}

impl Origin {
    /// None if it is not one of ours.
    pub fn of(info: &siginfo_t) -> Option<Self> {
        // SAFETY: for both codes the fields are plain numbers. A descriptor lies where a timer's
        // value does.
        let value = unsafe { info.si_value() }.sival_ptr.addr();
        match info.si_code {
            libc::SI_TIMER if value == COOKIE => Some(Self::Tick),
            code if PERF_CODES.contains(&code) => Some(Self::Event(value as c_int)),
            _ => None,
        }
    }
}

/// Samples that are due.
pub(crate) struct Hits {
    pub generator: Generator,
    pub count: u64,
    pub is_in_kernel: bool,
}

/// The sources of one thread. They are used with the signal blocked.
#[derive(Default)]
pub(crate) struct Sources {
    /// For each event of the plan: the descriptor that its signals name, and its mapping.
    events: [Cell<Option<(c_int, *mut c_void)>>; MAX_EVENTS],
    timer: Cell<Option<c_int>>,
    /// Whether a perf event samples the time in user mode.
    has_clock: Cell<bool>,
    /// The thread's time in the kernel at the latest tick.
    in_kernel: Cell<u64>,
    /// How much of the thread's time in the kernel and in user mode has been sampled.
    paid: [Cell<u64>; 2],
}

impl Sources {
    /// For the calling thread.
    pub fn open(&self, plan: &Plan) {
        // All are open at once, so that their numbers differ.
        let mut descriptors = [const { None }; MAX_EVENTS];
        for (slot, (event, generator)) in descriptors.iter_mut().zip(&plan.events) {
            *slot = event.open(generator.period).ok();
        }
        for (slot, descriptor) in self.events.iter().zip(&descriptors) {
            slot.set((descriptor.as_ref()).and_then(|it| Some((it.as_raw_fd(), attach(it)?))));
        }
        let starts_with_clock = plan.events.first().is_some_and(|it| it.0.is_clock());
        (self.has_clock).set(starts_with_clock && self.events[0].get().is_some());
        self.in_kernel.set(kernel_time());
        self.paid[0].set(self.in_kernel.get());
        self.paid[1].set(processor_time().saturating_sub(self.in_kernel.get()));
        self.timer.set(start_timer());
    }

    pub fn close(&self) {
        self.has_clock.set(false);
        // SAFETY: the mappings and the timer are from `open`, in this process.
        unsafe {
            for (_, page) in self.events.iter().filter_map(Cell::take) {
                libc::munmap(page, page_size());
            }
            (self.timer.take()).map(|timer| libc::syscall(libc::SYS_timer_delete, timer));
        }
    }

    /// Whether the thread's time is sampled.
    pub fn are_open(&self) -> bool {
        self.has_clock.get() || self.timer.get().is_some()
    }

    /// The thread's processor time, and how much of it has had no sample.
    pub fn unsampled(&self) -> (u64, u64) {
        let total = processor_time();
        let paid = self.paid.iter().map(Cell::get).sum();
        (total, total.saturating_sub(paid))
    }

    /// What a signal is worth.
    pub fn hits(&self, plan: &Plan, origin: Origin) -> Option<Hits> {
        let (generator, count, is_in_kernel) = match origin {
            Origin::Event(number) => {
                let is_it =
                    |slot: &Cell<Option<_>>| matches!(slot.get(), Some((own, _)) if own == number);
                let (event, generator) = plan.events.get(self.events.iter().position(is_it)?)?;
                self.paid[1].update(|paid| paid + generator.period * u64::from(event.is_clock()));
                (*generator, 1, false)
            }
            Origin::Tick => {
                let in_kernel = kernel_time();
                // Ticks tell where, and only roughly how much. What perf has passed over is exact.
                let due = || match self.has_clock.get() {
                    true => {
                        (processor_time().saturating_sub(self.paid[1].get())).min(2 * in_kernel)
                    }
                    false => in_kernel,
                };
                if self.in_kernel.replace(in_kernel) < in_kernel
                    && let count @ 1.. = pay(&self.paid[0], due(), plan.kernel.period)
                {
                    (plan.kernel, count, true)
                } else if self.has_clock.get() {
                    return None;
                } else {
                    let in_user = processor_time().saturating_sub(in_kernel);
                    (
                        plan.user,
                        pay(&self.paid[1], in_user, plan.user.period),
                        false,
                    )
                }
            }
        };
        (count > 0).then_some(Hits {
            generator,
            count,
            is_in_kernel,
        })
    }
}

/// The number of periods that bring `paid` nearest to `due`.
fn pay(paid: &Cell<u64>, due: u64, period: u64) -> u64 {
    let count = (due + period / 2).saturating_sub(paid.get()) / period;
    paid.update(|paid| paid + count * period);
    count
}
