//! What the adapters of parallel libraries need beyond marked regions.

use crate::dispatch::{self, Request, request};
use crate::event::Event;
use crate::handles::{ID_MASK, MetricId, RegionId};
use crate::lifecycle::{self, Role};
use crate::message::Line;
use crate::recorder::Recorder;
use crate::{define_metric, leave, tls};
use partitur_otf2::Attribute;
use partitur_spool::{Definition, ValueType};
use std::fmt;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

/// The handle of any definition, which is added if it is new, or `u32::MAX` if nothing is measured.
///
/// A region's handle goes into a [`RegionId`]. For strings, and for the kinds that only events and
/// other definitions refer to, the handle is the id.
#[cold]
pub fn define_any(definition: Definition) -> u32 {
    request(Request::Define, &definition.to_entry())
}

/// Whether a trace is being recorded, so that what only events refer to is worth defining.
pub fn is_tracing() -> bool {
    matches!(lifecycle::role(), Role::Here(process) if process.session.is_tracing())
}

/// The settings of the measurement, if it is running. This does not start it.
#[inline]
pub fn settings() -> Option<&'static partitur_config::Settings> {
    lifecycle::running().map(|process| &process.session.config.settings)
}

/// Gives a reason to distrust the data, on stderr and in the output. Call it once for each `slug`.
#[cold]
pub fn warn(slug: &str, text: fmt::Arguments) {
    let line = Line::new(text);
    let (slug, text) = (slug.as_bytes(), line.as_bytes());
    request(
        Request::Warn,
        &Definition::Warning { slug, text }.to_entry(),
    );
}

/// The amounts of data that a profile sums by call path, as metrics with Score-P's names.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum Bytes {
    Sent,
    Received,
    Put,
    Got,
    Read,
    Written,
}

static BYTE_METRICS: [AtomicU32; 6] = [const { AtomicU32::new(MetricId::UNDEFINED.0) }; _];

impl Bytes {
    /// Puts the metric into the profile, even if nothing is ever counted.
    #[cold]
    pub fn define(self) -> MetricId {
        let name = match self {
            Self::Sent => "bytes_sent",
            Self::Received => "bytes_received",
            Self::Put => "bytes_put",
            Self::Got => "bytes_get",
            Self::Read => "io_bytes_read",
            Self::Written => "io_bytes_written",
        };
        let metric = define_metric(name.as_bytes(), b"bytes", ValueType::Unsigned);
        // Release: whoever sees the handle must also see its definition.
        BYTE_METRICS[self as usize].store(metric.0, Release);
        metric
    }

    #[inline(always)]
    fn metric(self) -> MetricId {
        match MetricId(BYTE_METRICS[self as usize].load(Acquire)) {
            MetricId::UNDEFINED => self.define(),
            metric => metric,
        }
    }
}

/// Further events and byte counts of the calling thread, all at one moment.
///
/// With [`Notes::since_last_event`] after an enter, and [`Notes::now`] ended by [`Notes::leave`],
/// a call reads the clock only twice, however many events it has. While recording is off, notes
/// take nothing.
///
/// The recorder counts as busy until the notes are dropped, so never keep them across a call that
/// can block or run the program's code.
#[must_use]
pub struct Notes(Option<(&'static Recorder, u64)>);

impl Notes {
    /// Notes that have the time of the thread's latest event.
    #[inline(always)]
    pub fn since_last_event() -> Self {
        Self::begin(false)
    }

    /// Notes that have the present time.
    #[inline(always)]
    pub fn now() -> Self {
        Self::begin(true)
    }

    /// Notes that take nothing.
    #[inline(always)]
    pub fn none() -> Self {
        Self(None)
    }

    #[inline(always)]
    fn begin(reads_clock: bool) -> Self {
        #[cold]
        fn first_recorder() -> Option<&'static Recorder> {
            dispatch::record(Event::default());
            tls::recorder()
        }
        let Some(recorder) = tls::recorder().or_else(first_recorder) else {
            return Self(None);
        };
        let pass = recorder.begin_notes(reads_clock);
        Self(pass.map(|pass| (recorder, pass)))
    }

    /// Whether events reach a trace.
    #[inline(always)]
    pub fn is_tracing(&self) -> bool {
        self.0.is_some_and(|(recorder, _)| recorder.is_tracing())
    }

    /// Adds an event to the trace. Its ids are this process's, and it is no Enter or Leave.
    #[inline(always)]
    pub fn event(&self, event: partitur_otf2::Event) {
        self.event_with(&[], event);
    }

    /// The same with attributes; together they must stay under 500 bytes.
    #[inline(always)]
    pub fn event_with(&self, attributes: &[Attribute], event: partitur_otf2::Event) {
        if let Some((recorder, _)) = self.0 {
            recorder.note_event(attributes, &event);
        }
    }

    /// Adds to what the profile counts for the innermost region.
    #[inline(always)]
    pub fn count(&self, what: Bytes, amount: u64) {
        if let Some((recorder, _)) = self.0.filter(|_| amount > 0) {
            let metric = what.metric();
            if metric != MetricId::IGNORED {
                recorder.note_amount(metric.0 & ID_MASK, amount);
            }
        }
    }

    /// Adds a call that took `ticks` to the sums of a file.
    #[inline(always)]
    pub fn tally(&self, file: u32, class: partitur_spool::io::Class, bytes: u64, ticks: u64) {
        if let Some((recorder, _)) = self.0 {
            recorder.note_file(file, class, bytes, ticks);
        }
    }

    /// Gives the events that follow the present time.
    #[inline(always)]
    pub fn read_clock(&self) {
        if let Some((recorder, _)) = self.0 {
            recorder.read_clock();
        }
    }

    /// Their time in ticks, or 0 if they take nothing.
    #[inline(always)]
    pub fn time(&self) -> u64 {
        self.0.map_or(0, |(recorder, _)| recorder.latest_time())
    }

    /// Ends the innermost visit, like [`leave`], at the time of these notes.
    #[inline(always)]
    pub fn leave(mut self, region: RegionId) {
        match self.0.take_if(|_| region != RegionId::IGNORED) {
            Some((recorder, pass)) => recorder.end_notes_and_leave(pass, region.0),
            None => leave_without_notes(region),
        }
    }
}

#[inline(never)]
fn leave_without_notes(region: RegionId) {
    leave(region);
}

impl Drop for Notes {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some((recorder, pass)) = self.0 {
            recorder.end_notes(pass);
        }
    }
}
