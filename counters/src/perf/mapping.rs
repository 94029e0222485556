//! Events that are read through a mapping, without a system call.
//!
//! A mapping keeps its event alive, so the descriptor is closed at once: these counters take
//! none from the program, do not mind what it closes, and end at `exec`.

use std::arch::asm;
use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use perf_event::Builder;
use perf_event::events::Software;
use perf_event_open_sys::bindings::perf_event_mmap_page;

use super::descriptor::Descriptor;
use super::estimate::Estimator;
use super::event::Event;
use super::page::{ControlPage, Processor};
use crate::os::{self, Errno, Generation};

/// The pages of an event. A forked child does not have them.
struct Mapping {
    start: NonNull<u8>,
    length: usize,
    generation: Generation,
}

// SAFETY: the mapping belongs to the process, and is only read, through atomics.
unsafe impl Send for Mapping {}

impl Mapping {
    fn open(builder: &mut Builder, pages: usize) -> Result<Self, Errno> {
        let descriptor = Descriptor::open(builder, None, None)?;
        let length = pages * os::page_size();
        Ok(Self {
            start: os::map_shared(descriptor.number(), length)?,
            length,
            generation: Generation::current(),
        })
    }

    /// What lies at `offset` of the first page; `None` in a forked child.
    ///
    /// # Safety
    /// `T` consists of atomics, and the kernel's layout has it at `offset`.
    #[inline]
    unsafe fn at<T>(&self, offset: usize) -> Option<&T> {
        // SAFETY: in this generation the page stays mapped until `self` is dropped.
        self.generation
            .is_current()
            .then(|| unsafe { self.start.add(offset).cast().as_ref() })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // In a forked child, something else may have the address by now.
        if self.generation.is_current() {
            // SAFETY: the mapping is ours, and no reference outlives `self`.
            unsafe { libc::munmap(self.start.as_ptr().cast(), self.length) };
        }
    }
}

/// A software event, counted by how far its records have moved the head of a ring.
///
/// The ring is mapped read-only, so the kernel overwrites old records and never drops one.
pub(crate) struct Ring {
    mapping: Mapping,
    /// The logarithm of the bytes written per event.
    shift: u32,
}

impl Ring {
    pub fn open(event: &Event) -> Result<Self, Errno> {
        let (mut builder, shift);
        if event.is_switches() {
            // Any user may have a bare header written on leaving and on regaining a processor,
            // while the event itself needs the right to observe the kernel.
            (builder, shift) = (Event::generic(Software::DUMMY).builder(), 4);
            builder.context_switch(true);
        } else {
            // A sample without fields is a bare header.
            (builder, shift) = (event.builder(), 3);
            builder.sample_period(1);
        }
        // Nobody waits for the records: have the kernel try to wake someone as seldom as it can.
        builder.wakeup_watermark(os::page_size());
        Ok(Self {
            mapping: Mapping::open(&mut builder, 2)?,
            shift,
        })
    }

    #[inline]
    pub fn read(&self) -> Option<u64> {
        // SAFETY: the head is an aligned 64-bit word.
        let head: &AtomicU64 =
            unsafe { self.mapping.at(offset_of!(perf_event_mmap_page, data_head)) }?;
        Some(head.load(Relaxed) >> self.shift)
    }
}

/// A hardware event that its own thread reads from the processor's register.
pub(crate) struct Register {
    mapping: Mapping,
    estimator: Estimator,
}

impl Register {
    pub fn open(event: &Event) -> Result<Self, Errno> {
        let mut asking = Event::new(event.pmu, event.config);
        asking.modes = event.modes;
        if cfg!(target_arch = "aarch64") {
            // The `rdpmc` field of Arm's PMUs: access must be asked for.
            asking.config[1] |= 2;
        }
        let mapping = Mapping::open(&mut asking.builder(), 1)?;
        if !Self::page(&mapping).is_some_and(ControlPage::shows_register) {
            return Err(libc::EOPNOTSUPP);
        }
        Ok(Self {
            mapping,
            estimator: Estimator::default(),
        })
    }

    #[inline]
    fn page(mapping: &Mapping) -> Option<&ControlPage> {
        // SAFETY: `ControlPage` is the start of the first page, in atomics.
        unsafe { mapping.at(0) }
    }

    #[inline]
    pub fn read(&mut self) -> Option<u64> {
        Self::page(&self.mapping)?.read(&ThisProcessor, &mut self.estimator)
    }

    pub fn is_estimate(&self) -> bool {
        self.estimator.is_estimate()
    }

    pub fn is_blind(&self) -> bool {
        self.estimator.is_blind()
    }
}

/// Only used on a real control page, which names a register only if the thread may read it.
struct ThisProcessor;

#[cfg(target_arch = "x86_64")]
impl Processor for ThisProcessor {
    #[inline]
    fn counter(&self, register: u32) -> u64 {
        let (low, high): (u32, u32);
        // SAFETY: the kernel allows the instruction while the process has the event mapped.
        unsafe {
            asm!("rdpmc", in("ecx") register, out("eax") low, out("edx") high, options(nostack, preserves_flags))
        };
        u64::from(high) << 32 | u64::from(low)
    }

    #[inline]
    fn cycles(&self) -> u64 {
        // SAFETY: every x86-64 processor has the instruction.
        unsafe { std::arch::x86_64::_rdtsc() }
    }
}

#[cfg(target_arch = "aarch64")]
macro_rules! system_register {
    ($($name:tt)*) => {{
        let value: u64;
        // SAFETY: the kernel allows the read, or emulates it for a counter that has just left.
        unsafe { asm!(concat!("mrs {}, ", $($name)*), out(reg) value, options(nostack, preserves_flags)) };
        value
    }};
}

#[cfg(target_arch = "aarch64")]
impl Processor for ThisProcessor {
    #[inline]
    fn counter(&self, register: u32) -> u64 {
        // The register's number is part of the instruction.
        macro_rules! choose {
            ($($number:literal)*) => {
                match register {
                    $($number => system_register!("pmevcntr", $number, "_el0"),)*
                    31 => system_register!("pmccntr_el0"),
                    // PMICNTR_EL0, which older assemblers do not know by name.
                    _ => system_register!("s3_3_c9_c4_0"),
                }
            };
        }
        choose!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30)
    }

    #[inline]
    fn cycles(&self) -> u64 {
        system_register!("cntvct_el0")
    }
}
