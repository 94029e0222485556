//! The functions that adapters call.

use crate::dispatch::{self, Request, request};
use crate::event::{Action, Event};
use crate::handles::{ID_MASK, MetricId, ParameterId, RegionId, RegionInfo, TopologyId};
use crate::message::Line;
use crate::{define_any, lifecycle, tls};
use partitur_spool::{Definition, Metric, ValueType};
use std::ffi::CStr;
use std::fmt;
use std::hash::BuildHasher;

/// The most dimensions of a topology; OTF2 counts them in one byte.
pub const MAX_DIMENSIONS: usize = 255;

fn ask(question: Request) -> u32 {
    request(question, &Definition::String(&[]).to_entry())
}

/// Records anything but the beginning or the end of a visit.
#[inline(always)]
fn record(action: Action, handle: u32, value: u64) {
    if handle != RegionId::IGNORED.0 {
        let event = Event::new(action, handle, value);
        match tls::recorder() {
            Some(recorder) => recorder.record_inline(event),
            None => dispatch::record(event),
        }
    }
}

/// Whether it is settled that nothing is measured. Lets a caller skip the work of naming a region.
#[inline(always)]
pub fn is_off() -> bool {
    lifecycle::is_off()
}

/// The region that is described in just this way. Keep the handle: this hashes every text.
#[cold]
pub fn define_region(region: &RegionInfo) -> RegionId {
    RegionId(define_any(Definition::Region(region.definition())))
}

/// The region called `name`, quickly enough to ask at every visit. `describe` gives the rest when
/// the name is new.
#[inline(always)]
pub fn region_by_name<'a>(name: &'a [u8], describe: impl FnOnce() -> RegionInfo<'a>) -> RegionId {
    let known = lifecycle::running().and_then(|process| {
        process
            .session
            .registry
            .find_text(Definition::RegionName(name))
    });
    RegionId(known.unwrap_or_else(|| {
        let region = RegionInfo { name, ..describe() }.definition();
        request(
            Request::DefineByName,
            &Definition::Region(region).to_entry(),
        )
    }))
}

/// Puts a region into a named group.
#[cold]
pub fn set_region_group(region: RegionId, group: &[u8]) {
    if region != RegionId::IGNORED {
        define_any(Definition::RegionGroup {
            region: region.0 & ID_MASK,
            group,
        });
    }
}

/// Begins a visit of `region` on the calling thread.
///
/// This inlines the whole fast path, so call it from a function that is not inlined itself.
#[inline(always)]
pub fn enter(region: RegionId) {
    if region != RegionId::IGNORED {
        match tls::recorder() {
            Some(recorder) => recorder.enter(region.0, true),
            None => dispatch::record(Event::new(Action::Enter, region.0, 0)),
        }
    }
}

/// Like [`enter`], but continues a visit that was counted before, perhaps on another thread.
#[inline(always)]
pub fn resume(region: RegionId) {
    if region != RegionId::IGNORED {
        match tls::recorder() {
            Some(recorder) => recorder.enter(region.0, false),
            None => dispatch::record(Event::new(Action::Resume, region.0, 0)),
        }
    }
}

/// Ends the calling thread's innermost visit, which should be of `region`. Inlines like [`enter`].
#[inline(always)]
pub fn leave(region: RegionId) {
    if region != RegionId::IGNORED {
        match tls::recorder() {
            Some(recorder) => recorder.leave(region.0),
            None => dispatch::record(Event::new(Action::Leave, region.0, 0)),
        }
    }
}

/// A parameter whose values are signed, unsigned or text.
#[cold]
pub fn define_parameter(name: &[u8], value_type: ValueType) -> ParameterId {
    ParameterId(define_any(Definition::Parameter { name, value_type }))
}

/// Says that the innermost visit has this value, as a bit pattern, for a parameter of a number type.
pub fn set_parameter(parameter: ParameterId, value: u64) {
    record(Action::Parameter, parameter.0, value);
}

/// The same for a parameter of the type [`ValueType::Text`].
pub fn set_text_parameter(parameter: ParameterId, text: &[u8]) {
    if parameter != ParameterId::IGNORED {
        set_parameter(parameter, text_value(text));
    }
}

/// The number that stands for `text` in [`set_parameter`], for a caller that sets it many times.
pub fn text_value(text: &[u8]) -> u64 {
    let string = Definition::String(text);
    let known = lifecycle::running().and_then(|process| process.session.registry.find_text(string));
    known.unwrap_or_else(|| define_any(string)).into()
}

/// A metric whose values are signed, unsigned or floating-point numbers.
#[cold]
pub fn define_metric(name: &[u8], unit: &[u8], value_type: ValueType) -> MetricId {
    MetricId(define_any(Definition::Metric(Metric {
        name,
        unit,
        value_type,
    })))
}

/// Records one value, as the bit pattern of the metric's type. The profile sums them by call path.
pub fn record_metric(metric: MetricId, value: u64) {
    record(Action::Metric, metric.0, value);
}

/// Marks the place in this thread's trace that [`check_rewind_point`] can go back to.
#[cold]
pub fn set_rewind_point(point: RegionId) {
    record(Action::RewindPoint, point.0, 0);
}

/// Closes a rewind point. With `rewind`, the events since then leave the trace, not the profile.
#[cold]
pub fn check_rewind_point(point: RegionId, rewind: bool) {
    record(Action::RewindCheck, point.0, rewind.into());
}

/// One axis of a Cartesian topology.
#[derive(Clone, Copy, Hash, Debug)]
pub struct Dimension<'a> {
    /// Its name.
    pub name: &'a [u8],
    /// The number of points on it.
    pub size: u32,
    /// Whether its ends are neighbours.
    pub periodic: bool,
}

/// A grid on which threads can take places.
#[cold]
pub fn define_topology(name: &[u8], dimensions: &[Dimension]) -> TopologyId {
    if !(1..=MAX_DIMENSIONS).contains(&dimensions.len()) {
        bad_call(format_args!(
            "a topology must have 1 to {MAX_DIMENSIONS} dimensions"
        ));
        return TopologyId::IGNORED;
    }
    let topology = define_any(Definition::Topology {
        name,
        shape: foldhash::fast::FixedState::default().hash_one(dimensions) as u32,
    });
    for (
        index,
        &Dimension {
            name,
            size,
            periodic,
        },
    ) in (0..).zip(dimensions)
    {
        define_any(Definition::Dimension {
            topology: topology & ID_MASK,
            index,
            size,
            periodic,
            name,
        });
    }
    TopologyId(topology)
}

/// Places the calling thread. The caller checks the coordinates against the dimensions.
#[cold]
pub fn set_coordinates(topology: TopologyId, coordinates: &[u32]) {
    for (dimension, &coordinate) in (0_u64..).zip(coordinates) {
        record(
            Action::Coordinate,
            topology.0,
            dimension << 32 | u64::from(coordinate),
        );
    }
}

/// Switches recording on or off, for every thread of the process.
#[cold]
pub fn set_recording(on: bool) {
    ask(if on {
        Request::SwitchOn
    } else {
        Request::SwitchOff
    });
}

/// Whether events are being recorded.
pub fn is_recording() -> bool {
    ask(Request::IsRecording) == 1
}

/// Counts a call that an adapter ignores; the first is reported with `what` was wrong.
#[cold]
pub fn bad_call(what: fmt::Arguments) {
    request(
        Request::BadCall,
        &Definition::String(Line::new(what).as_bytes()).to_entry(),
    );
}

/// Starts to measure the calling thread now if the settings ask for counters, which unlike time
/// cannot be made up for at the first region.
#[cold]
pub fn start_if_counting() {
    if partitur_config::asks_for_counters() {
        dispatch::record(Event::default());
    }
}

/// The absolute path of the experiment, unless nothing is measured. Starts the measurement.
pub fn experiment_directory() -> Option<&'static CStr> {
    dispatch::directory()
}

/// Makes this process a rank of a job, right after MPI is initialised. Every rank must call it.
///
/// `connect` is called, on every rank or on none, if the ranks are to be merged by messages.
#[cold]
pub fn join_job(rank: u32, size: u32, connect: impl FnOnce() -> crate::Job) {
    lifecycle::join_job(rank, size, connect);
}

/// Synchronises the clocks in the program's `MPI_Finalize`. If this returns true, the runtime calls
/// [`crate::Job::finalize`] when the process exits; if not, the caller must finalise now.
#[cold]
pub fn leave_job() -> bool {
    lifecycle::leave_job()
}

/// Ends the measurement and writes the experiment now, instead of when the process exits.
#[cold]
pub fn finish() {
    ask(Request::Finish);
}
